"""Due dates and extensions."""

from datetime import datetime

from nbgrader import api

from pgmlab.errors import UserError
from pgmlab.record.settings import put, rows_of
from pgmlab.record.tables.people import extensions


def released(gradebook: api.Gradebook, name: str) -> api.Assignment:
    try:
        return gradebook.find_assignment(name)
    except api.MissingEntry as error:
        raise UserError(f"{name} is not in the gradebook. Run: pgmlab release {name}") from error


def extend(gradebook: api.Gradebook, name: str, student: str, due: datetime | None) -> None:
    """None withdraws the extension. The caller commits."""
    usual = released(gradebook, name).duedate
    if due is not None and usual is None:
        raise UserError(f"{name} has no due date to extend. Set it first, without --student.")
    if due is not None and due <= usual:
        raise UserError("An extension must end after the due date. Nothing was changed.")
    put(gradebook, extensions, {"assignment": name, "student": student}, due=due)


def granted(gradebook: api.Gradebook, name: str) -> dict[str, datetime]:
    """When each extension ends, with those that were given through nbgrader."""
    assignment = released(gradebook, name)
    found = {s.student_id: s.duedate for s in assignment.submissions if s.extension and s.duedate}
    found |= {row.student: row.due for row in rows_of(gradebook, extensions, assignment=name)}
    return {student: due for student, due in sorted(found.items()) if due}
