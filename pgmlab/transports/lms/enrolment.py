"""Put a class list in the gradebook. No one is ever removed."""

from collections import Counter
from pathlib import Path

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record import settings as store
from pgmlab.record import tables
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.students import Students
from pgmlab.text import counted
from pgmlab.transports.lms.roster import Entry, entries
from pgmlab.transports.lms.table import Table, read_table


def import_roster(course: Course, path: Path) -> list[str]:
    """All of it, or nothing. Returns the lines to print."""
    table = read_table(path)
    found, skipped = entries(table)
    skipped += [
        f"Line {e.row.line} is left out: it has no address." for e in found if not e.person.id
    ]
    with course.exclusive(), open_gradebook(course) as gradebook:
        changes = enrol_all(gradebook, table, found)
        if not changes:
            raise UserError("\n".join([f"{path} lists no student.", *skipped[:5]]))
        others = sorted(s.id for s in gradebook.students if s.id not in changes)
        gradebook.db.commit()
    counts = Counter(changes.values())
    told = ", ".join(f"{counts[change]} {change}" for change in ("new", "updated", "unchanged"))
    lines = [f"{counted(len(changes), 'student')}: {told}.", *skipped]
    if renamed := [e.person.id for e in found if e.person.id and e.person.id not in changes]:
        lines.append(f"Already in the course, and keeping the id they had: {', '.join(renamed)}")
    if others:
        lines.append(f"Not in this list, and kept: {', '.join(others)}")
    return lines


def enrol_all(gradebook: Gradebook, table: Table, found: list[Entry]) -> dict[str, str]:
    """What changed for each student. The caller commits."""
    students = Students(gradebook)
    changes: dict[str, str] = {}
    seen: dict[str, Entry] = {}
    for entry in (entry for entry in found if entry.person.id):
        student, change = students.enrol(entry.person)
        if (other := seen.setdefault(student.id, entry)).person != entry.person:
            problem = f"this and line {other.row.line} are both the student {student.id}."
            raise table.error(entry.row, f"{problem} Correct one of them.")
        changes.setdefault(student.id, change)
    if changes:
        store.put(gradebook, tables.people.settings, {"name": "roster"}, value=table.path.name)
    return changes


def has_roster(gradebook: Gradebook) -> bool:
    """Grading adds students too, but only by their id."""
    is_described = any(student.email or student.last_name for student in gradebook.students)
    return is_described or bool(store.rows_of(gradebook, tables.people.settings, name="roster"))
