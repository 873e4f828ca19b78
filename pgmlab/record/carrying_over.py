"""What next year's gradebook takes from this year's. None of it is about a student."""

from collections.abc import Sequence

from nbgrader.api import Gradebook

from pgmlab.record.gradebook import transaction
from pgmlab.record.settings import rows_of
from pgmlab.record.tables.marking import rubric_items
from pgmlab.record.tables.people import settings


def carry_over(old: Gradebook, new: Gradebook, assignments: Sequence[str]) -> None:
    """The rubrics as the markers left them, and the time zone."""
    items = [row for name in assignments for row in rows_of(old, rubric_items, assignment=name)]
    with transaction(new):
        for table, rows in (
            (rubric_items, items),
            (settings, rows_of(old, settings, name="timezone")),
        ):
            for row in rows:
                new.db.execute(table.insert().values(row._asdict()))
