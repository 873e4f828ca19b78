"""Formgrader saves what was typed, keeps who did it, and overwrites no other marker's work."""

import functools
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbgrader import api
from nbgrader.server_extensions.formgrader import apihandlers, base
from tornado import web

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.marking.numbers import typed_points
from pgmlab.record.formgrader import SAVED, ChangedMeanwhile, revision_of, save
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.history import Author, Way, account_name
from pgmlab.text import printable


def install() -> None:
    for kind, handler in (
        (api.Grade, apihandlers.GradeHandler),
        (api.Comment, apihandlers.CommentHandler),
    ):
        kind.to_dict = _with_seen(kind.to_dict)
        handler.put = web.authenticated(base.check_notebook_dir(_put(kind)))
    base.BaseHandler.prepare = _afresh(base.BaseHandler.prepare)


def _with_seen(to_dict: Callable) -> Callable:
    """The page sends back all that it was given, so it will tell us what it saw."""
    return lambda row: to_dict(row) | {"seen": revision_of(row)}


def _put(kind: type) -> Callable:
    read = _points if kind is api.Grade else lambda text: printable(str(text or "")) or None

    def put(handler: Any, id_: str) -> None:
        sent, author = handler.get_json_body(), Author(account_name(), Way.FORMGRADER)
        try:
            values = {name: read(sent.get(name)) for name in SAVED[kind]}
            with open_gradebook(Course(Path(handler.coursedir.root))) as gradebook:
                row = save(gradebook, kind, id_, values, sent.get("seen"), author)
                handler.write(json.dumps(row.to_dict()))
        except UserError as error:
            handler.set_status(409 if isinstance(error, ChangedMeanwhile) else 400)
            handler.finish(str(error))

    return put


def _points(sent: object) -> float | None:
    points = sent if isinstance(sent, int | float | None) else typed_points(str(sent))
    if points is not None and not 0 <= points < math.inf:
        raise UserError("Give a number that is 0 or more.")
    return points


def _afresh(prepare: Callable) -> Callable:
    """Formgrader keeps one session for good, which would go on showing marks since changed."""

    @functools.wraps(prepare)
    def prepared(handler: Any, **options: Any) -> Any:
        if gradebook := handler.settings["nbgrader_gradebook"]:
            gradebook.db.rollback()
        return prepare(handler, **options)

    return prepared
