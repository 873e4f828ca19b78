"""The Flask application: its settings, headers and error pages. Each part is a blueprint."""

import hashlib
import logging
import secrets
from datetime import timedelta
from pathlib import Path
from typing import Any

from flask import Flask, Response, g, render_template, request
from flask_wtf.csrf import CSRFError
from jinja2 import ChoiceLoader, PackageLoader, StrictUndefined
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from pgmlab.errors import CourseError, UserError
from pgmlab.files import write_atomically
from pgmlab.limits import MB
from pgmlab.record.accounts import Role
from pgmlab.record.attempt_files import MOST_FILES
from pgmlab.record.gradebook import GradebookUnusable
from pgmlab.report.verdicts import COURSE_FAULT
from pgmlab.site import (
    api,
    hub_signin,
    lti,
    lti_people,
    marking,
    people,
    signin,
    staff,
    student,
    term,
    words,
)
from pgmlab.site.access import check_access, csrf
from pgmlab.site.state import Site, site
from pgmlab.workflow.attempts import CannotCount, StorageFull

BLUEPRINTS = (
    signin.pages,
    hub_signin.pages,
    lti.pages,
    lti_people.pages,
    student.pages,
    api.routes,
    staff.pages,
    people.pages,
    marking.pages,
    term.pages,
)
KEY_FILE = ".pgmlab-site-key"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
        "font-src data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",  # the address of a link holds its token
    "Cache-Control": "no-store",
}
log = logging.getLogger("pgmlab.site")


def create_app(state: Site) -> Flask:
    app = Flask(__name__)
    app.extensions["pgmlab"] = state
    key, settings = _secret_key(state.course.root), state.settings
    app.config.update(
        SECRET_KEY=key,
        # Browsers share cookies between ports, so two courses on one host need two names.
        SESSION_COOKIE_NAME=f"pgmlab-{hashlib.sha256(key).hexdigest()[:8]}",
        SESSION_COOKIE_PATH=settings.prefix or "/",
        SESSION_COOKIE_SECURE=settings.is_https,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        MAX_CONTENT_LENGTH=MB,  # but for routes that take files
        MAX_FORM_PARTS=MOST_FILES + 10,
        WTF_CSRF_CHECK_DEFAULT=False,  # `check_access` asks for it
        WTF_CSRF_TIME_LIMIT=None,  # a page left open overnight can still hand in
        WTF_CSRF_SSL_STRICT=False,  # the token is enough, whatever a proxy makes of Host
    )
    app.jinja_options = {
        "loader": ChoiceLoader([PackageLoader("pgmlab.site"), PackageLoader("pgmlab.report")]),
        "autoescape": True,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters |= words.FILTERS
    app.context_processor(
        lambda: {"me": g.get("account"), "settings": site.settings, "hub": site.hub}
    )
    csrf.init_app(app)
    app.before_request(check_access)
    app.after_request(_add_headers)
    app.teardown_request(lambda _: state.gradebook.db.remove())
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(UserError, _not_done)
    app.register_error_handler(OSError, _cannot_write)
    app.register_error_handler(GradebookUnusable, _cannot_write)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    return app


def _secret_key(root: Path) -> bytes:
    """It signs the sessions. Deleting it signs everybody out."""
    path = root / KEY_FILE
    if not path.exists() or not path.stat().st_size:
        path.touch(mode=0o600)
        write_atomically(path, secrets.token_hex(32).encode())
    return path.read_bytes()


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _refused(error: HTTPException) -> Any:
    if error.code == 401 and (onward := hub_signin.to_the_hub()):
        return onward
    if isinstance(error, CSRFError):
        return _problem("Nothing was done, as the page was out of date. Load it again.", 400)
    if isinstance(error, RequestEntityTooLarge):
        most = f"{site.settings.upload_mb:g} MB and {MOST_FILES} files"
        return _problem(f"This is too large, and was not kept. A hand-in may have {most}.", 413)
    return _problem(error.description or error.name, error.code or 500)


def _not_done(error: UserError) -> Any:
    if isinstance(error, CourseError) and (not g.account or g.account.role is Role.STUDENT):
        log.error("%s", error)  # its words may quote a solution
        return _problem(COURSE_FAULT, 503)
    return _problem(str(error), {StorageFull: 413, CannotCount: 409}.get(type(error), 400))


def _cannot_write(error: Exception) -> Any:
    log.error("%s could not be served: %s", request.endpoint, getattr(error, "orig", error))
    return _problem(
        "The site cannot use its disk just now, so this was not done, and nothing was handed in. "
        "What has a receipt is safe. Try again soon, and tell your instructor.",
        507,
    )


def _problem(message: str, status: int) -> Any:
    if request.is_json and not request.path.startswith("/api/"):  # from the marking page
        return {"message": message}, status
    if request.path.startswith("/api/"):
        return {"error": message}, status
    return render_template("problem.html.j2", message=message, status=status), status
