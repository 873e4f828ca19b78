"""Scores and comments saved in Formgrader, which works on nbgrader's own rows."""

import hashlib
import json
from typing import Any

from nbgrader import api
from sqlalchemy import select
from sqlalchemy.orm import object_session

from pgmlab.errors import UserError
from pgmlab.record.gradebook import transaction
from pgmlab.record.history import Author, log_change
from pgmlab.record.recorder import cell_key
from pgmlab.record.tables.grading import results

SAVED = {api.Grade: ("manual_score", "extra_credit"), api.Comment: ("manual_comment",)}


class ChangedMeanwhile(UserError):
    pass


def revision_of(row: Any) -> list[str]:
    """Of a grade or a comment: one part changes with the answer, the other with what is saved."""
    query = select(results.c.answer_digests)
    query = query.filter_by(assignment=row.assignment.name, student=row.student.id)
    session = object_session(row)
    digests = (session and session.scalar(query)) or {}
    saved = json.dumps([getattr(row, name) for name in SAVED[type(row)]])
    answer = digests.get(cell_key(row.notebook.name, row.name), "")
    return [answer, hashlib.sha256(saved.encode()).hexdigest()[:16]]


def save(
    gradebook: api.Gradebook,
    kind: type,
    id_: str,
    values: dict[str, Any],
    seen: list[str] | None,
    author: Author,
) -> Any:
    """Returns the row. `seen` is the revision that the page showed, if it says."""
    with transaction(gradebook):
        row = gradebook.db.get(kind, id_)
        if row is None:
            raise ChangedMeanwhile("This cell is no longer in the gradebook. Reload the page.")
        is_repeat = all(getattr(row, name) == value for name, value in values.items())
        now = revision_of(row)
        if seen and seen != now and not (is_repeat and seen[0] == now[0]):
            raise ChangedMeanwhile(
                "Someone else changed this, or the answer was replaced, after you opened the "
                "page. Reload it to see what is there now."
            )
        for name, value in values.items():
            setattr(row, name, value)
        if kind is api.Grade:
            if not 0 <= (row.manual_score or 0) <= row.max_score:
                raise UserError(f"Give a score from 0 to {row.max_score:g}.")
            is_unscored = row.manual_score is None and row.auto_score is None
            is_repeat = is_repeat and row.needs_manual_grade == is_unscored
            row.needs_manual_grade = is_unscored
        if not is_repeat:
            _log(gradebook, row, author)
    return row


def kinds_of_cells(gradebook: api.Gradebook, assignment: str) -> dict[str, str]:
    """By "notebook/cell", which of Formgrader's subtotals it counts in."""
    query = select(api.Notebook).join(api.Assignment).where(api.Assignment.name == assignment)
    kinds = {}
    for notebook in gradebook.db.scalars(query):
        for cell in notebook.grade_cells:
            kind = "code" if cell.cell_type == "code" else "written"
            kinds[cell_key(notebook.name, cell.name)] = kind
        kinds |= {cell_key(notebook.name, cell.name): "task" for cell in notebook.task_cells}
    return kinds


def _log(gradebook: api.Gradebook, row: Any, author: Author) -> None:
    grade = next((g for g in row.notebook.grades if g.name == row.name), None)
    comment = next((c for c in row.notebook.comments if c.name == row.name), None)
    log_change(
        gradebook,
        author,
        assignment=row.assignment.name,
        question=cell_key(row.notebook.name, row.name),
        student=row.student.id,
        score=grade and grade.manual_score,
        extra_credit=grade and grade.extra_credit,
        comment=(comment and comment.manual_comment) or "",
    )
