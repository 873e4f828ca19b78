"""Replies that carry what students wrote. No browser runs any of it."""

import io
from pathlib import Path, PurePosixPath

from flask import Response, abort, request, send_file

from pgmlab.record.attempt_files import attempt_folder
from pgmlab.record.attempts import Attempt, files_of
from pgmlab.record.scorecard import Scorecard
from pgmlab.site.state import site
from pgmlab.workflow.feedback import current_page

INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
SANDBOXED = f"{INERT}; frame-ancestors 'none'; sandbox allow-popups allow-popups-to-escape-sandbox"


def own_address() -> str:
    return site.settings.url or request.url_root.rstrip("/")


def download(name: str, content: bytes | Path) -> Response:
    source = io.BytesIO(content) if isinstance(content, bytes) else content
    response = send_file(source, "application/octet-stream", True, name, conditional=False)
    response.headers["Content-Security-Policy"] = f"{INERT}; sandbox allow-downloads"
    response.headers["Cache-Control"] = "no-store"
    return response


def inert_page(html: str | bytes) -> Response:
    """A whole page from `report`, cut off from the site's origin behind its own sanitiser."""
    return Response(html, headers={"Content-Security-Policy": SANDBOXED}, mimetype="text/html")


def attempt_file(attempt: Attempt, file: str) -> Response:
    if file not in files_of(site.gradebook, attempt):
        abort(404, "The attempt has no such file.")
    folder = attempt_folder(site.course, attempt.id, attempt.sha256)
    return download(PurePosixPath(file).name, folder / file)


def notebooks_of(name: str) -> list[str]:
    return [path.stem for path in site.course.source_notebooks(name)]


def feedback_page(card: Scorecard, notebook: str) -> Response:
    if not card.record or notebook not in notebooks_of(card.assignment):
        abort(404, "There is no such feedback.")
    return inert_page(current_page(site.course, card, notebook, site.renderer))
