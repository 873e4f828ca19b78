"""The marking pages: the same that `pgmlab mark` serves, under each marker's own name."""

from typing import Any

from flask import Blueprint, request, url_for
from flask_wtf.csrf import generate_csrf

from pgmlab.marking.web import Host, respond
from pgmlab.record.accounts import Role
from pgmlab.site.access import STAFF, allow, me
from pgmlab.site.state import site

pages = Blueprint("marking", __name__)


@pages.route("/mark", methods=["GET", "POST"], strict_slashes=False)
@pages.route("/mark/<path:path>", methods=["GET", "POST"])
@allow(*STAFF)
def page(path: str = "") -> Any:
    is_instructor = me().role is Role.INSTRUCTOR
    host = Host(
        marker=me().id,
        root=url_for(".page"),
        csrf_header="X-CSRFToken",
        csrf_token=generate_csrf(),
        is_instructor=is_instructor,
        links={"Course site": url_for("staff.home")},
        report=url_for("staff.report") if is_instructor else "",
    )
    method = "GET" if request.method == "HEAD" else request.method
    reply = respond(site.course, host, method, path, request.args.to_dict(), request.get_data())
    return reply.body, reply.status, reply.headers
