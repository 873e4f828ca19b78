"""JupyterHub, when the site is one of its services: it says whose a token is, and their groups."""

import logging
import os
import re
import secrets
import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlencode

from flask import abort
from nbgrader.api import Gradebook
from tornado.web import HTTPError

from pgmlab.course.site_settings import HubGroups, SiteSettings
from pgmlab.errors import UserError
from pgmlab.record.accounts import Account, Role, vouched_account

# The hub sets these for a service that it starts.
VARIABLES = tuple(
    f"JUPYTERHUB_{name}" for name in ("SERVICE_NAME", "CLIENT_ID", "API_TOKEN", "API_URL")
)
REMEMBERED_SECONDS = 60  # so a change of groups holds within a minute
log = logging.getLogger("pgmlab.site")


class Hub:
    def __init__(self, prefix: str) -> None:
        from jupyterhub.services.auth import HubOAuth  # an extra

        self.auth = HubOAuth(base_url=prefix, cache_max_age=REMEMBERED_SECONDS)
        self.lock = threading.Lock()  # HubOAuth starts its thread on first use, unguarded
        self.address = f"{self.auth.hub_host}{self.auth.hub_prefix}"

    def start_sign_in(self) -> tuple[str, dict[str, str]]:
        """Where to send the browser, and what it must come back with."""
        state = secrets.token_urlsafe()
        verifier, challenge, method = self.auth.generate_pkce_code_challenge()
        query = {"state": state, "code_challenge": challenge, "code_challenge_method": method}
        return f"{self.auth.login_url}&{urlencode(query)}", {"state": state, "verifier": verifier}

    def token_for(self, code: str, verifier: str) -> str:
        return self._ask(self.auth.token_for_code, code, code_verifier=verifier)

    def account_of(
        self, gradebook: Gradebook, groups: HubGroups | None, token: str, hub_session: str = ""
    ) -> Account | None:
        """None if the hub does not know the token. A user who may not come in is told why.

        Answers are remembered for each `hub_session`, so logging out of the hub holds at once.
        """
        if groups is None or not re.fullmatch(r"[!-~]{1,200}", token):
            return None
        user = self._ask(self.auth.user_for_token, token, session_id=hub_session)
        if not user or user["kind"] != "user":
            return None
        role = _role(groups, set(user.get("groups", ())))
        if role is None:
            abort(403, f"{user['name']} is in none of this course's groups. Ask your instructor.")
        if not self.auth.check_scopes(self.auth.access_scopes, user):
            abort(
                403,
                "JupyterHub does not let this token use the site. Stop and start your server. "
                "If that does not help, the hub's administrator must grant the scope "
                f"{max(self.auth.access_scopes, key=len)}.",
            )
        try:
            account = vouched_account(gradebook, user["name"], role)
        except UserError as error:
            abort(403, f"You cannot come in yet. Show this to your instructor: {error}")
        if account.is_revoked:
            abort(403, "Your access has been revoked. Ask your instructor.")
        return account

    def _ask(self, question: Callable[..., Any], *arguments: str, **options: str) -> Any:
        try:
            with self.lock:
                return question(*arguments, **options)
        except HTTPError as error:
            log.error("JupyterHub: %s", error)
            abort(503, "JupyterHub could not say who you are, so nothing was done. Try again.")


def hub_of(settings: SiteSettings) -> Hub | None:
    """None for a site that stands alone."""
    if settings.hub is None:
        return None
    if not find_spec("jupyterhub"):
        raise UserError("[site.hub] needs JupyterHub: install pgmlab with its extra, pgmlab[hub].")
    if missing := [name for name in VARIABLES if not os.environ.get(name)]:
        raise UserError(
            "course.toml has [site.hub], so the site runs as a service of JupyterHub. "
            f"Let the hub start it, or set {', '.join(missing)}."
        )
    base = os.environ.get("JUPYTERHUB_BASE_URL", "").rstrip("/")
    prefix = f"{base}/services/{os.environ['JUPYTERHUB_SERVICE_NAME']}"
    if settings.prefix != prefix:
        raise UserError(
            f"JupyterHub serves the site under {prefix}. In course.toml, set `url` under [site] "
            f"to its whole address, like https://hub.example.edu{prefix}"
        )
    return Hub(prefix)


def _role(groups: HubGroups, theirs: set[str]) -> Role | None:
    highest_first = {
        Role.INSTRUCTOR: groups.instructors,
        Role.MARKER: groups.markers,
        Role.STUDENT: groups.students,
    }
    return next((role for role, names in highest_first.items() if theirs & set(names)), None)
