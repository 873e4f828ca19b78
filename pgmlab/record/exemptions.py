"""Students who are excused from one assignment, or have left the course. Nothing is deleted."""

from nbgrader.api import Gradebook
from sqlalchemy import Table

from pgmlab.record.gradebook import transaction
from pgmlab.record.settings import rows_of
from pgmlab.record.tables.term import excuses, withdrawals


def excused(gradebook: Gradebook, name: str) -> set[str]:
    return {row.student for row in rows_of(gradebook, excuses, assignment=name)}


def all_excuses(gradebook: Gradebook) -> list[tuple[str, str]]:
    """Each a student and an assignment."""
    return sorted((row.student, row.assignment) for row in rows_of(gradebook, excuses))


def withdrawn(gradebook: Gradebook) -> set[str]:
    return {row.student for row in rows_of(gradebook, withdrawals)}


def set_excused(gradebook: Gradebook, name: str, student: str, is_excused: bool) -> None:
    _set(gradebook, excuses, {"assignment": name, "student": student}, is_excused)


def set_withdrawn(gradebook: Gradebook, student: str, is_withdrawn: bool) -> None:
    _set(gradebook, withdrawals, {"student": student}, is_withdrawn)


def _set(gradebook: Gradebook, table: Table, key: dict[str, str], holds: bool) -> None:
    with transaction(gradebook):
        gradebook.db.execute(table.delete().filter_by(**key))
        if holds:
            gradebook.db.execute(table.insert().values(key))
