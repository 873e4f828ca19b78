"""Who is asking, and whether they may. A route that states no rule is refused to everyone."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from flask import abort, current_app, g, request, session
from flask_wtf.csrf import CSRFProtect
from werkzeug.exceptions import Forbidden

from pgmlab.limits import MB
from pgmlab.record.accounts import (
    TOKEN_START,
    Account,
    Purpose,
    Role,
    account_of_token,
    find_account,
)
from pgmlab.site.state import site

View = TypeVar("View", bound=Callable[..., Any])
STAFF = (Role.MARKER, Role.INSTRUCTOR)
csrf = CSRFProtect()


@dataclass(frozen=True)
class Rule:
    roles: tuple[Role, ...] | None  # None lets strangers in too
    takes_files: bool = False


def allow(*roles: Role, takes_files: bool = False) -> Callable[[View], View]:
    """Put it under the route's own decorator. The view still checks whose work it is asked for."""

    def with_rule(view: View) -> View:
        view.rule = Rule(roles, takes_files)  # type: ignore[attr-defined]
        return view

    return with_rule


def public(view: View) -> View:
    view.rule = Rule(None)  # type: ignore[attr-defined]
    return view


def me() -> Account:
    """Who is signed in, in a view that is not public."""
    account: Account = g.account
    return account


def sign_in(account: Account) -> None:
    """The one way into a session, whatever proved who they are."""
    if account.is_revoked:
        abort(403, "Your access has been revoked. Ask your instructor.")
    session.clear()
    session.update(account=account.id, stamp=account.stamp)
    session.permanent = True
    g.account = account


def check_access() -> None:
    """Before every request, and before its body is read."""
    g.account = None
    if request.endpoint in (None, "static"):
        return
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    by_token = scheme.lower() == "bearer"
    g.account = _account_of_bearer(token) if by_token else _account_of_session()
    rule: Rule = getattr(current_app.view_functions[request.endpoint], "rule", Rule(()))
    if rule.roles is not None and g.account is None:
        abort(401, "This token is not valid." if by_token else "You are not signed in.")
    if rule.roles is not None and g.account.role not in rule.roles:
        abort(403, f"This is not open to your role, which is {g.account.role}.")
    if rule.takes_files:
        request.max_content_length = int(site.settings.upload_mb * MB)
    if not by_token:  # a browser never adds a token by itself, so that needs no such check
        csrf.protect(apply_exemptions=True)


def _account_of_bearer(token: str) -> Account | None:
    # Any notebook can read its server's hub token, so that opens the students' API alone.
    if site.hub and request.blueprint == "api" and not token.strip().startswith(TOKEN_START):
        return site.hub.account_of(site.gradebook, site.settings.hub, token)
    purposes = list(Purpose) if request.blueprint == "api" else [Purpose.LINK]
    return account_of_token(site.gradebook, token, *purposes)


def _account_of_session() -> Account | None:
    if "hub_token" in session:
        account = _account_at_hub(session["hub_token"])
    else:
        account = find_account(site.gradebook, session["account"]) if "account" in session else None
    return account if account and hmac.compare_digest(account.stamp, session["stamp"]) else None


def _account_at_hub(token: str) -> Account | None:
    """The hub is asked again, so the session ends with their groups, or with their login there."""
    login = request.cookies.get("jupyterhub-session-id", "")
    if site.hub is None:
        return None
    try:
        return site.hub.account_of(site.gradebook, site.settings.hub, token, login)
    except Forbidden:
        session.clear()  # or nobody else could sign in with this browser
        raise
