"""When the final feedback was returned. Early feedback is not a return. Times are in UTC."""

from collections.abc import Iterable
from datetime import datetime

from nbgrader.api import Gradebook

from pgmlab.record.gradebook import transaction
from pgmlab.record.history import utc_now
from pgmlab.record.settings import rows_of
from pgmlab.record.tables.people import returns


def record_return(gradebook: Gradebook, name: str, students: Iterable[str]) -> None:
    """A student keeps the time of their first return."""
    with transaction(gradebook):
        new = set(students) - returned_to(gradebook, name).keys()
        if rows := [{"assignment": name, "student": s, "returned_at": utc_now()} for s in new]:
            gradebook.db.execute(returns.insert(), rows)


def returned_to(gradebook: Gradebook, name: str) -> dict[str, datetime]:
    """Without the students whose feedback was held back."""
    return {row.student: row.returned_at for row in rows_of(gradebook, returns, assignment=name)}


def returned_at(gradebook: Gradebook, name: str) -> datetime | None:
    """When the first student had theirs, and so when the answers were out."""
    return min(returned_to(gradebook, name).values(), default=None)
