"""What is known of work that came from Moodle or Canvas, and of the grades that went back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

from nbgrader.api import Gradebook

from pgmlab.record.gradebook import transaction
from pgmlab.record.recorder import SUBMISSIONS
from pgmlab.record.settings import put, rows_of
from pgmlab.record.tables.people import drafts, exported_grades, origins


class Origin(NamedTuple):
    student: str
    platform: str
    number: str  # Moodle's participant id, or Canvas's user id
    prefix: str  # the platform takes back files whose names start with this


def origins_of(gradebook: Gradebook, name: str, **only: str) -> list[Origin]:
    """`only` may name a `platform`."""
    rows = rows_of(gradebook, origins, assignment=name, **only)
    return [Origin(row.student, row.platform, row.number, row.prefix) for row in rows]


def record_origin(gradebook: Gradebook, name: str, origin: Origin) -> None:
    values = origin._asdict()
    with transaction(gradebook):
        put(gradebook, origins, {"assignment": name, "student": values.pop("student")}, **values)


def forget_time(gradebook: Gradebook, name: str, student: str) -> None:
    """For work that came without a time: the recorded one is that of other work."""
    key = {"assignment_id": gradebook.find_assignment(name).id, "student_id": student}
    with transaction(gradebook):
        gradebook.db.execute(SUBMISSIONS.update().filter_by(**key).values(timestamp=None))


def record_draft(gradebook: Gradebook, name: str, student: str, version: str | None) -> None:
    """`version` is that of the work, or None if the work is no draft."""
    with transaction(gradebook):
        put(gradebook, drafts, {"assignment": name, "student": student}, version=version)


def draft_versions(gradebook: Gradebook, name: str) -> dict[str, str]:
    return {r.student: r.version for r in rows_of(gradebook, drafts, assignment=name) if r.version}


def grades_exported(gradebook: Gradebook, name: str) -> dict[str, set[Decimal]]:
    found = defaultdict(set)
    for row in rows_of(gradebook, exported_grades, assignment=name):
        found[row.student].add(Decimal(row.grade))
    return dict(found)


def record_export(gradebook: Gradebook, name: str, grades: Mapping[str, Iterable[Decimal]]) -> None:
    with transaction(gradebook):
        known = grades_exported(gradebook, name)
        for student, values in grades.items():
            for grade in set(values) - known.get(student, set()):
                row = {"assignment": name, "student": student, "grade": str(grade)}
                gradebook.db.execute(exported_grades.insert(), row)
