"""Signing in by JupyterHub's OAuth."""

import hmac
from typing import Any

from flask import Blueprint, abort, g, redirect, request, session, url_for

from pgmlab.site.access import public, sign_in
from pgmlab.site.state import site

pages = Blueprint("hub", __name__)


def to_the_hub() -> Any:
    """Sends a stranger to sign in, and then back to this page. None where that cannot work."""
    is_page = request.method == "GET" and request.blueprint not in ("api", "signin")
    if site.hub is None or g.account or not is_page or "Authorization" in request.headers:
        return None
    if request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate":
        return None  # a script cannot follow
    address, expected = site.hub.start_sign_in()
    session.clear()
    session["hub_sign_in"] = expected | {"next": request.script_root + request.full_path}
    return redirect(address)


@pages.get("/oauth_callback")
@public
def callback() -> Any:
    hub = site.hub or abort(400, "This site is not part of a JupyterHub.")
    expected = session.get("hub_sign_in")
    state, code = request.args.get("state", ""), request.args.get("code")
    if not (expected and code and hmac.compare_digest(state.encode(), expected["state"].encode())):
        if g.account:  # by another tab, meanwhile
            return redirect(url_for("student.home"), 303)
        abort(400, "This sign-in was cancelled, or was not started in this tab. Try again.")
    token = hub.token_for(code, expected["verifier"])
    account = hub.account_of(site.gradebook, site.settings.hub, token)
    sign_in(account or abort(403, "JupyterHub does not know you."))
    session["hub_token"] = token  # it can only say who they are
    return redirect(expected["next"].removesuffix("?"), 303)
