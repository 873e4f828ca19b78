"""Addresses and headers."""

import json
from collections.abc import Mapping
from importlib.resources import files
from urllib.parse import quote

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.marking.web import views
from pgmlab.marking.web.host import Host, Reply
from pgmlab.marking.web.pages import render
from pgmlab.marking.web.turns import take_turn

# Behind the sanitiser: only our own script runs, and nothing is fetched from elsewhere.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src 'self' data:; "
    "font-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'"
)
JSON = "application/json"


def respond(
    course: Course, host: Host, method: str, path: str, query: Mapping[str, str], body: bytes
) -> Reply:
    """`path` is what follows `host.root`. It blocks while the gradebook is busy."""
    parts = [part for part in path.split("/") if part]
    try:
        if method == "POST":
            return _post(course, host, parts, body)
        return _get(course, host, parts, query.get("question", ""))
    except UserError as error:
        if method == "POST":
            return _reply(json.dumps({"message": str(error)}), 400, JSON)
        return _problem(host, str(error), 400)


def _get(course: Course, host: Host, parts: list[str], question: str) -> Reply:
    match parts:
        case []:
            return _reply(views.index(course, host))
        case [name]:
            return _reply(views.marking_page(course, host, name, question))
        case [_, "mark.js" | "redraw.js" as script]:
            source = files(__package__).joinpath("scripts", script).read_bytes()
            return _reply(source, media_type="text/javascript; charset=utf-8")
        case [name, "progress"] if host.is_instructor:
            return _reply(views.progress_page(course, host, name))
        case [_, "progress"]:
            return _problem(host, "Only an instructor sees each marker's progress.", 403)
        case [name, "files", answer, number]:
            document = views.document(course, name, question, answer, _number(number))
            reply = _reply(document.content, media_type="application/octet-stream")
            disposition = f"attachment; filename*=UTF-8''{quote(document.base_name, safe='')}"
            return reply._replace(headers=reply.headers | {"Content-Disposition": disposition})
        case [name, "files", answer, number, page]:
            document = views.document(course, name, question, answer, _number(number))
            return _reply(document.page(_number(page)), media_type="image/jpeg")
    return _problem(host, "There is no such page.", 404)


def _post(course: Course, host: Host, parts: list[str], body: bytes) -> Reply:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        request = None
    if len(parts) != 1 or not isinstance(request, dict):
        raise UserError("Send a JSON object to the address of an assignment's marking page.")
    return _reply(json.dumps(take_turn(course, host, parts[0], request)), media_type=JSON)


def _number(part: str) -> int:
    if not part.isdecimal() or len(part) > 6:
        raise UserError("There is no such file.")
    return int(part)


def _problem(host: Host, problem: str, status: int) -> Reply:
    return _reply(render("error.html.j2", host=host, problem=problem), status)


def _reply(
    body: str | bytes, status: int = 200, media_type: str = "text/html; charset=utf-8"
) -> Reply:
    headers = {
        "Content-Type": media_type,
        "Content-Security-Policy": POLICY,
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return Reply(body.encode(errors="replace") if isinstance(body, str) else body, status, headers)
