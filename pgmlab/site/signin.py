"""Signing in by a personal link, signing out, and the token for a notebook."""

from typing import Any

from flask import Blueprint, abort, g, redirect, render_template, request, session, url_for

from pgmlab.record.accounts import Purpose, Role, account_of_token, new_token
from pgmlab.site.access import allow, me, public, sign_in
from pgmlab.site.state import site

pages = Blueprint("signin", __name__)


@pages.route("/signin", methods=["GET", "POST"])
@public
def with_token() -> Any:
    token = request.values.get("token", "").rpartition("=")[2]  # a whole link will do
    if not token:
        return render_template("signin.html.j2", other=None)
    account = account_of_token(site.gradebook, token, Purpose.LINK)
    if account is None:
        abort(401, "This link is not valid. It may have been replaced by a newer one.")
    if request.method != "POST" and g.account and g.account.id != account.id:
        # Or someone could lead them to hand their work in to another's account.
        return render_template("signin.html.j2", other=account, token=token)
    sign_in(account)
    return redirect(url_for("student.home"), 303)


@pages.post("/signout")
@allow(*Role)
def sign_out() -> Any:
    session.clear()
    return redirect(url_for(".with_token"), 303)


@pages.route("/token", methods=["GET", "POST"])
@allow(Role.STUDENT)
def notebook_token() -> str:
    if "hub_token" in session:  # such a token would outlast their place in the hub's group
        abort(403, "On JupyterHub, the notebook needs no token. Elsewhere, upload your files here.")
    is_asked = request.method == "POST"
    token = new_token(site.gradebook, me().id, Purpose.NOTEBOOK) if is_asked else None
    return render_template("token.html.j2", token=token)
