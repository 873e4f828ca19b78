"""Due dates and extensions."""

from collections.abc import Mapping
from datetime import datetime

from nbgrader import api

from pgmlab.errors import UserError
from pgmlab.record.extensions import apply_extensions
from pgmlab.record.gradebook import transaction
from pgmlab.record.settings import put, rows_of
from pgmlab.record.tables.people import extensions


def released(gradebook: api.Gradebook, name: str) -> api.Assignment:
    try:
        return gradebook.find_assignment(name)
    except api.MissingEntry as error:
        raise UserError(f"{name} is not in the gradebook. Run: pgmlab release {name}") from error


def set_due_date(gradebook: api.Gradebook, name: str, due: datetime | None) -> None:
    with transaction(gradebook):
        assignment = released(gradebook, name)
        assignment.duedate = due
        apply_extensions(gradebook, assignment)


def extend(gradebook: api.Gradebook, name: str, student: str, due: datetime | None) -> None:
    """None withdraws the extension."""
    usual = released(gradebook, name).duedate
    if due is not None and usual is None:
        raise UserError(f"{name} has no due date to extend. Set it first, without --student.")
    if due is not None and due <= usual:
        raise UserError("An extension must end after the due date. Nothing was changed.")
    _put_extension(gradebook, name, {student: due})


def extend_at_least(
    gradebook: api.Gradebook, name: str, until: Mapping[str, datetime]
) -> list[str]:
    """For dates that a platform gives, which shorten nothing. Returns who has more time now.

    They are kept even while the assignment has no due date, and apply once it has one.
    """
    usual, known = released(gradebook, name).duedate or datetime.min, granted(gradebook, name)
    later = {s: due for s, due in until.items() if due > max(usual, known.get(s, usual))}
    _put_extension(gradebook, name, later)
    return sorted(later)


def due_for(gradebook: api.Gradebook, name: str, student: str) -> datetime | None:
    """With the student's own extension."""
    usual = released(gradebook, name).duedate
    return usual and max(usual, granted(gradebook, name).get(student, usual))


def granted(gradebook: api.Gradebook, name: str) -> dict[str, datetime]:
    """When each extension ends, with those that were given through nbgrader."""
    assignment = released(gradebook, name)
    found = {s.student_id: s.duedate for s in assignment.submissions if s.extension and s.duedate}
    found |= {row.student: row.due for row in rows_of(gradebook, extensions, assignment=name)}
    return {student: due for student, due in sorted(found.items()) if due}


def _put_extension(
    gradebook: api.Gradebook, name: str, until: Mapping[str, datetime | None]
) -> None:
    with transaction(gradebook):
        for student, due in until.items():
            put(gradebook, extensions, {"assignment": name, "student": student}, due=due)
        apply_extensions(gradebook, released(gradebook, name))
