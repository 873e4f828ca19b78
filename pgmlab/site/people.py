"""The instructor's page of the class list, the staff, and their links."""

from collections import Counter
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for

from pgmlab.errors import UserError
from pgmlab.record import accounts
from pgmlab.record.accounts import Role
from pgmlab.site import replies
from pgmlab.site.access import allow, me
from pgmlab.site.staff import tell, uploaded
from pgmlab.site.state import site
from pgmlab.workflow import links
from pgmlab.workflow.class_list import class_list, import_class_list

pages = Blueprint("people", __name__, url_prefix="/staff/people")


@pages.get("")
@allow(Role.INSTRUCTOR)
def everyone() -> str:
    return render_template(
        "people.html.j2",
        students=class_list(site.course),
        staff=accounts.staff(site.gradebook),
        linked=accounts.with_link(site.gradebook),
        revoked=accounts.revoked(site.gradebook),
    )


@pages.post("/class-list")
@allow(Role.INSTRUCTOR, takes_files=True)
def add_class_list() -> Any:
    done = import_class_list(site.course, uploaded())
    changes = ", ".join(f"{n} {kind}" for kind, n in Counter(done.changes.values()).items())
    return _back(f"The class list is read: {changes}.", *(r.in_words() for r in done.remarks))


@pages.post("/links")
@allow(Role.INSTRUCTOR)
def new_links() -> Any:
    if made := links.new_links(site.gradebook, replies.own_address()):
        return replies.download("links.csv", links.links_as_csv(made))
    return _back("Everyone has a link already.")


@pages.post("/access")
@allow(Role.INSTRUCTOR)
def change_access() -> Any:
    id_, change = request.form["id"].strip(), request.form["change"]
    if id_ == me().id:
        raise UserError("Your own access is changed by another instructor, or with a command.")
    match change:
        case "renew":
            (link,) = links.new_links(site.gradebook, replies.own_address(), [id_])
            return render_template("link.html.j2", link=link)
        case "revoke":
            links.revoke(site.gradebook, [id_])
            return _back(f"{id_} cannot come in until you give them a new link.")
        case "remove":
            accounts.remove_staff(site.gradebook, id_)
            return _back(f"{id_} is no longer on the staff. The marks that they gave stay.")
        case Role.MARKER | Role.INSTRUCTOR:
            accounts.add_staff(site.gradebook, id_, Role(change))
            return _back(f"{id_} is on the staff, with the role {change}.")
    raise UserError("Choose what to do.")


def _back(*lines: str) -> Any:
    tell(*lines)
    return redirect(url_for(".everyone"), 303)
