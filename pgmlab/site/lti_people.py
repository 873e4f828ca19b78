"""The instructor's page of the platform's users: who waits, and who is matched to whom."""

from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for

from pgmlab.errors import UserError
from pgmlab.record import accounts
from pgmlab.record.accounts import Role
from pgmlab.record.lti_registration import registration_of
from pgmlab.record.lti_users import platform_users
from pgmlab.site.access import allow, me
from pgmlab.site.staff import tell
from pgmlab.site.state import site
from pgmlab.workflow import lti_people as workflow
from pgmlab.workflow.class_list import class_list

pages = Blueprint("lti_people", __name__, url_prefix="/staff/platform")


@pages.app_template_global()
def waiting_on_platform() -> int | None:
    """None if no platform is registered."""
    if (registration := registration_of(site.gradebook)) is None:
        return None
    return sum(not user.account for user in platform_users(site.gradebook, registration.issuer))


@pages.get("")
@allow(Role.INSTRUCTOR)
def everyone() -> str:
    registration = workflow.required_registration(site.gradebook)
    users = platform_users(site.gradebook, registration.issuer)
    matched = {user.account: user for user in users if user.account}
    names = {person.id: person.name for person in class_list(site.course)}
    names |= {account.id: account.role for account in accounts.staff(site.gradebook)}
    return render_template(
        "lti_people.html.j2",
        registration=registration,
        waiting=workflow.waiting(site.gradebook),
        matched=matched,
        free={id_: name for id_, name in names.items() if id_ not in matched},
    )


@pages.post("/class-list")
@allow(Role.INSTRUCTOR)
def fetch_class_list() -> Any:
    platform = workflow.platform_of(site.course, site.gradebook)
    done = workflow.fetch_class_list(site.gradebook, platform, may_add=True)
    return _back(
        f"The class list is read: {done.matched} matched, {done.added} added, "
        f"{done.waiting} waiting."
    )


@pages.post("/match")
@allow(Role.INSTRUCTOR)
def match() -> Any:
    sub, change = request.form["sub"], request.form["change"]
    if change == "undo":
        workflow.unmatch(site.gradebook, sub, me().id)
        return _back("The match is undone. That account is signed out, and its link has ended.")
    label = None if change == "add" else request.form.get("id", "").strip()
    if label == "":
        raise UserError("Say who they are.")
    user = workflow.match_by_hand(site.gradebook, sub, label, me().id)
    return _back(f"{user.name or user.sub} is {user.account}, and can click the link again.")


def _back(line: str) -> Any:
    tell(line)
    return redirect(url_for(".everyone"), 303)
