"""Formgrader overwrites no other marker's work."""

import functools
import hashlib
import json
from collections.abc import Callable
from typing import Any

from nbgrader import api
from nbgrader.server_extensions.formgrader import apihandlers, base
from sqlalchemy import select
from sqlalchemy.orm import object_session
from tornado import web

from pgmlab.marking.desk import lock
from pgmlab.record.recorder import cell_key
from pgmlab.record.tables.grading import results

SAVED = {api.Grade: ("manual_score", "extra_credit"), api.Comment: ("manual_comment",)}
CHANGED = (
    "Someone else changed this, or the answer was replaced, after you opened the page. "
    "Reload it to see what is there now."
)


def install() -> None:
    for kind, handler in (
        (api.Grade, apihandlers.GradeHandler),
        (api.Comment, apihandlers.CommentHandler),
    ):
        kind.to_dict = _with_seen(kind.to_dict)
        handler.put = web.authenticated(_unless_changed(kind, handler.put))
    base.BaseHandler.prepare = _afresh(base.BaseHandler.prepare)


def _with_seen(to_dict: Callable) -> Callable:
    """The page sends back all that it was given, so it will tell us what it saw."""
    return lambda row: to_dict(row) | {"seen": _seen(row)}


def _seen(row: Any) -> list[str]:
    query = select(results.c.answer_digests)
    query = query.filter_by(assignment=row.assignment.name, student=row.student.id)
    session = object_session(row)
    digests = (session and session.scalar(query)) or {}
    saved = json.dumps([getattr(row, name) for name in SAVED[type(row)]])
    answer = digests.get(cell_key(row.notebook.name, row.name), "")
    return [answer, hashlib.sha256(saved.encode()).hexdigest()[:16]]


def _unless_changed(kind: type, put: Callable) -> Callable:
    def checked(handler: Any, id_: str) -> None:
        db, sent = handler.gradebook.db, handler.get_json_body()
        try:
            if (row := db.get(kind, id_)) and "seen" in sent:
                lock(db, row.assignment.name)
                db.refresh(row)
                seen = _seen(row)
                # The page often sends one change twice.
                is_repeat = all(_same(sent.get(name), getattr(row, name)) for name in SAVED[kind])
                if sent["seen"] != seen and not (is_repeat and sent["seen"][0] == seen[0]):
                    handler.set_status(409)
                    handler.finish(CHANGED)
                    return
            put(handler, id_)
        finally:
            db.rollback()

    return checked


def _same(sent: Any, stored: Any) -> bool:
    """The page sends numbers as text."""
    return bool(float(sent) == stored if sent and isinstance(stored, float) else sent == stored)


def _afresh(prepare: Callable) -> Callable:
    """Formgrader keeps one session for good, which would go on showing marks since changed."""

    @functools.wraps(prepare)
    def prepared(handler: Any, **options: Any) -> Any:
        if gradebook := handler.settings["nbgrader_gradebook"]:
            gradebook.db.rollback()
        return prepare(handler, **options)

    return prepared
