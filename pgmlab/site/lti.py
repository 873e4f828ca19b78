"""The routes that a learning platform calls: login, launch, picking an assignment, and keys."""

from typing import Any

from flask import Blueprint, Response, abort, g, redirect, render_template, request, url_for
from pylti1p3.contrib.flask import FlaskMessageLaunch
from pylti1p3.deep_link_resource import DeepLinkResource

from pgmlab.errors import UserError
from pgmlab.record.accounts import Role
from pgmlab.record.lti_marks import known_columns, note_column
from pgmlab.record.lti_registration import note_services
from pgmlab.record.lti_users import PlatformUser, find_user
from pgmlab.record.publications import is_on_site, on_site
from pgmlab.site.access import csrf, public, sign_in
from pgmlab.site.lti_launch import begin_login, is_for_picking, verified_launch
from pgmlab.site.replies import own_address
from pgmlab.site.state import site
from pgmlab.transports.lti import claims as lti
from pgmlab.transports.lti import tool
from pgmlab.transports.lti.platform import line_item
from pgmlab.workflow.lti_people import account_of, admit, required_registration

# These pages may be framed, and post to the platform. None of them acts on a session.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "base-uri 'none'"
)
HINTS = ("iss", "login_hint", "lti_message_hint", "target_link_uri")
UNRELEASED_POINTS = 100  # any maximum will do, as marks are scaled to it
pages = Blueprint("lti", __name__)
csrf.exempt(pages)


class LinkToWindow(DeepLinkResource):
    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"window": {"targetName": "_blank"}}


@pages.before_request
def _ignore_the_session() -> None:
    g.account = None


@pages.after_request
def _allow_frames(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = POLICY
    return response


@pages.get(tool.KEYS)
@public
def keys() -> Any:
    return tool.key_set(site.course.root)


@pages.get(tool.CANVAS_SETTINGS)
@public
def canvas_settings() -> Any:
    return tool.canvas_settings(site.settings.title, own_address())


@pages.route(tool.LOGIN, methods=["GET", "POST"])
@public
def login() -> Any:
    registration = required_registration(site.gradebook)
    if request.headers.get("Sec-Fetch-Dest", "document") != "document" and not is_for_picking():
        # A frame may get no cookies. The platform's hint works once, so it is not spent here.
        hints: dict[str, Any] = {key: request.values.get(key) for key in HINTS}
        return render_template("lti_window.html.j2", link=url_for(".login", **hints))
    return begin_login(registration)


@pages.post(tool.LAUNCH)
@public
def launch() -> Any:
    gradebook = site.gradebook
    registration = required_registration(gradebook)
    message = verified_launch(registration)
    claims = message.get_launch_data()
    note_services(gradebook, lti.services_of_launch(claims))
    launched = lti.user_of_launch(registration, claims)
    if launched is None:
        abort(403, "The site is open only to the students and the teachers of this course.")
    if message.is_deep_link_launch():
        return _picker(message, launched)
    name, user = _assignment_of(claims), admit(site.course, gradebook, launched)
    if user.account is None:
        return render_template("lti_waiting.html.j2", user=user), 403
    account = account_of(gradebook, user, launched.role)
    sign_in(account or abort(403, "You no longer have access to the site. Ask the instructor."))
    return redirect(_first_page(g.account.role, name), 303)


def _assignment_of(claims: lti.Claims) -> str | None:
    """A link that still has the old name of an assignment is known by its column."""
    typed = lti.text_at(claims, f"{lti.LTI}/custom", "assignment")
    column, names = lti.text_at(claims, lti.GRADES, "lineitem"), site.course.assignments()
    found = [typed] if typed in names else [n for n in names if n.startswith(f"{typed}_")]
    if len(found) != 1:
        name = known_columns(site.gradebook).get(column)
        return name if name in names else None
    if column:
        note_column(site.gradebook, found[0], column)
    return found[0]


def _first_page(role: Role, name: str | None) -> str:
    if name and role is Role.INSTRUCTOR:
        return url_for("staff.assignment", name=name)
    if name and role is Role.STUDENT and is_on_site(site.gradebook, name):
        return url_for("student.assignment", name=name)
    return url_for("student.home")


def _picker(message: FlaskMessageLaunch, launched: PlatformUser) -> str:
    """Each choice is signed beforehand, so that the page needs no session."""
    known = find_user(site.gradebook, launched.issuer, launched.sub)
    role: Role | None = launched.role
    if role is Role.INSTRUCTOR and known and known.account:
        account = account_of(site.gradebook, known, launched.role)
        role = account.role if account else None
    if role is not Role.INSTRUCTOR:
        abort(403, "Only an instructor can add an assignment to the course.")
    back = lti.text_at(message.get_launch_data(), lti.PICKING, "deep_link_return_url")
    if not back.startswith(("https://", "http://")):
        raise UserError("The platform did not say where to send the choice.")
    points = {assignment.name: assignment.max_score for assignment in site.gradebook.assignments}
    reply, choices = message.get_deep_link(), {}
    for name in site.course.assignments():
        link = LinkToWindow().set_title(name).set_url(own_address() + tool.LAUNCH)
        link.set_lineitem(line_item(name, points.get(name) or UNRELEASED_POINTS))
        choices[name] = reply.get_response_jwt([link.set_custom_params({"assignment": name})])
    published = on_site(site.gradebook)
    return render_template("lti_pick.html.j2", back=back, choices=choices, on_site=published)
