"""Begin a login, and verify the launch that ends it.

The library checks the state's cookie, the signature, the issuer, the client, the deployment and
the form of the message. It never spends a nonce, accepts a token with no expiry, and looks at
neither a second audience, the target nor the course. Those are checked here.
"""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from flask import request
from jwt import PyJWTError
from pylti1p3.contrib.flask import FlaskMessageLaunch, FlaskOIDCLogin, FlaskRequest
from pylti1p3.contrib.flask.session import FlaskSessionService
from pylti1p3.deployment import Deployment
from pylti1p3.exception import LtiException, LtiKeyException, OIDCException
from pylti1p3.tool_config import ToolConfAbstract
from werkzeug.exceptions import Forbidden

from pgmlab.errors import UserError
from pgmlab.record.lti_registration import Registration
from pgmlab.site.replies import own_address
from pgmlab.site.state import site
from pgmlab.transports.lti import tool
from pgmlab.transports.lti.claims import LTI, Claims, text_at

LOGIN_SECONDS = 300  # as long as the library's cookie lasts
MOST_LOGINS = 20_000
AGAIN = "Go back to your learning platform, load its page again, and click the link there."


class LaunchRefused(Forbidden):
    def __init__(self, why: str) -> None:
        super().__init__(f"{why}\n{AGAIN}")


@dataclass(frozen=True)
class Login:
    nonce: str
    began: float
    is_for_picking: bool  # in the platform's frame, with no cookie. It signs no one in.


class Logins:
    """Those under way, by their state. Anyone can begin one, so they are few, and in memory."""

    def __init__(self) -> None:
        self.open: OrderedDict[str, Login] = OrderedDict()
        self.lock = threading.Lock()

    def add(self, state: str, login: Login) -> None:
        with self.lock:
            self.open[state] = login
            if len(self.open) > MOST_LOGINS:
                self.open.popitem(last=False)

    def take(self, state: str) -> Login | None:
        """Once."""
        with self.lock:
            login = self.open.pop(state, None)
        return login if login and time.monotonic() < login.began + LOGIN_SECONDS else None


logins = Logins()


class OnePlatform(ToolConfAbstract):
    def __init__(self, registration: Registration) -> None:
        self.registered = registration

    def find_registration_by_issuer(self, iss: str, *_: Any, **__: Any) -> Any:
        is_ours = iss == self.registered.issuer
        return tool.for_library(site.course.root, self.registered) if is_ours else None

    def find_deployment(self, iss: str, deployment_id: str) -> Deployment | None:
        return Deployment() if deployment_id == self.registered.deployment_id else None

    def find_registration_by_params(self, iss: str, *_: Any, **__: Any) -> Any:
        return self.find_registration_by_issuer(iss)

    def find_deployment_by_params(self, iss: str, deployment_id: str, *_: Any, **__: Any) -> Any:
        return self.find_deployment(iss, deployment_id)


class OneLogin(FlaskSessionService):
    def __init__(self, asked: FlaskRequest, login: Login) -> None:
        super().__init__(asked)
        self.login = login

    def check_nonce(self, nonce: str) -> bool:
        return nonce == self.login.nonce

    def check_state_is_valid(self, state: str, id_token_hash: str) -> bool:
        """If not, the library looks for the state's cookie."""
        return self.login.is_for_picking


def is_for_picking() -> bool:
    return request.values.get("target_link_uri") == own_address() + tool.PICK


def begin_login(registration: Registration) -> Any:
    """The redirect to the platform."""
    try:
        login = FlaskOIDCLogin(_request(), OnePlatform(registration))
        redirect = login.get_redirect_object(own_address() + tool.LAUNCH)
    except OIDCException as error:
        raise UserError("This is not a login from the registered platform.") from error
    asked = dict(parse_qsl(urlsplit(redirect.get_redirect_url()).query))
    logins.add(asked["state"], Login(asked["nonce"], time.monotonic(), is_for_picking()))
    return redirect.do_redirect()


def verified_launch(registration: Registration) -> FlaskMessageLaunch:
    login = logins.take(request.form.get("state", ""))
    if complaint := request.form.get("error"):
        raise LaunchRefused(f"The platform did not sign you in. It says: {complaint[:60]}.")
    if login is None:
        raise LaunchRefused("This launch has been used already, or is too old.")
    asked = _request()
    launch = FlaskMessageLaunch(
        asked,
        OnePlatform(registration),
        session_service=OneLogin(asked, login),
        requests_session=tool.PlatformSession(),
    )
    # The nonce shows that it is fresh, and the platform's clock may be a second ahead of ours.
    launch.set_jwt_verify_options(
        {"verify_aud": False, "verify_iat": False, "require": ["exp", "iat"]}
    )
    try:
        launch.validate()
    except LtiKeyException as error:  # its words may quote whatever the keyset's address returned
        raise LaunchRefused("The key of this launch could not be had from the platform.") from error
    except (LtiException, PyJWTError) as error:
        raise LaunchRefused(f"This launch is not valid: {str(error)[:120]}") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise LaunchRefused("This launch is malformed.") from error
    if not (
        launch.is_deep_link_launch() or (launch.is_resource_launch() and not login.is_for_picking)
    ):
        raise LaunchRefused("The site does not take this kind of launch at this address.")
    _require_ours(registration, launch.get_launch_data())
    return launch


def _require_ours(registration: Registration, claims: Claims) -> None:
    client, target = registration.client_id, text_at(claims, f"{LTI}/target_link_uri")
    is_for_us = claims["aud"] in (client, [client]) and claims.get("azp", client) == client
    if not (is_for_us and f"{target.partition('?')[0]}/".startswith(f"{own_address()}/")):
        raise LaunchRefused("This launch is addressed to another tool.")
    course, title = (text_at(claims, f"{LTI}/context", key) for key in ("id", "title"))
    if not course:
        raise LaunchRefused("This launch does not come from a course.")
    if course != registration.course:
        raise Forbidden(
            f"The site is not registered for the course “{title}”. If it should be, its "
            f"instructor gives this id to `pgmlab lti --course`:\n{course}"
        )


def _request() -> FlaskRequest:
    """The library gets a session to throw away, as it would put a whole launch in the cookie."""
    return FlaskRequest(session={}, request_is_secure=site.settings.is_https)
