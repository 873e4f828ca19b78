"""Extensions that were granted before the work came in, which nbgrader has no place for."""

from datetime import timedelta

from nbgrader import api
from sqlalchemy import select

from pgmlab.record.recorder import SUBMISSIONS
from pgmlab.record.tables.people import extensions


def extra_time(gradebook: api.Gradebook, assignment: api.Assignment) -> dict[str, timedelta | None]:
    """By student. None is an extension that was withdrawn, or that the due date has overtaken."""
    usual = assignment.duedate
    rows = gradebook.db.execute(select(extensions).filter_by(assignment=assignment.name))
    return {r.student: r.due - usual if r.due and usual and r.due > usual else None for r in rows}


def apply_extensions(gradebook: api.Gradebook, assignment: api.Assignment) -> None:
    """Copy them onto the submissions that exist by now, for nbgrader. The caller commits."""
    for student, extra in extra_time(gradebook, assignment).items():
        update = SUBMISSIONS.update().filter_by(assignment_id=assignment.id, student_id=student)
        gradebook.db.execute(update.values(extension=extra))
    gradebook.db.execute(extensions.delete().filter_by(assignment=assignment.name, due=None))
