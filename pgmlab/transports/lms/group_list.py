"""Say who works with whom, from a class list that has a column of groups."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from nbgrader.api import Gradebook

from pgmlab.errors import UserError
from pgmlab.record import settings as store
from pgmlab.record.students import Students
from pgmlab.record.tables.people import members
from pgmlab.text import identifier_key
from pgmlab.transports.lms.enrolment import has_roster
from pgmlab.transports.lms.roster import Entry, entries, platform_of
from pgmlab.transports.lms.table import Table, read_table
from pgmlab.words import words

# What platforms and people write for a student who is in none.
NO_GROUP = re.compile(
    r"|n a|none|no groups?|default group|aucun( groupe)?|sans groupe|groupe par defaut|solo|seule?"
)


def read_groups(gradebook: Gradebook, path: Path) -> tuple[dict[str, str], list[str]]:
    """Each student's group, and the lines to print. The caller commits the new students."""
    table = read_table(path)
    found, lines = entries(table)
    if table.column("group") is None:
        raise table.error(table.header, "no column says the groups. Head one 'group'.")
    students = Students(gradebook)
    is_closed = has_roster(gradebook) and not platform_of(table)
    groups: dict[str, str] = {}
    for name, team in listed_groups(table, found).items():
        for entry in team:
            if not entry.person.id:
                raise table.error(entry.row, "this student has no e-mail address. Add it.")
            if is_closed and students.find(entry.person) is None:
                problem = f"{entry.person.id} is not in the class."
                raise table.error(entry.row, f"{problem} Correct it, or use `pgmlab roster`.")
            student, change = students.enrol(entry.person)
            lines += [f"New to the course: {student.id}"] if change == "new" else []
            if groups.setdefault(student.id, name) != name:
                raise table.error(entry.row, f"{student.id} is in {groups[student.id]} too.")
    if not groups:
        raise UserError(f"{path} puts no student in a group.")
    return groups, lines


def listed_groups(table: Table, found: list[Entry]) -> dict[str, list[Entry]]:
    """Under the first spelling of each name. Letter case and spaces do not tell groups apart."""
    column = table.column("group")
    spellings: dict[str, str] = {}
    holders: dict[str, str] = {}
    groups = defaultdict(list)
    for entry in found:
        if NO_GROUP.fullmatch(" ".join(words(text := entry.row.text(column)))):
            continue
        name = spellings.setdefault(identifier_key(text), text)
        for part in text.split(","):  # as in Moodle's list of participants
            if holders.setdefault(identifier_key(part), name) != name:
                problem = f"'{text}' and '{holders[identifier_key(part)]}' share a group."
                raise table.error(entry.row, f"{problem} Leave one group for each student.")
        groups[name].append(entry)
    return groups


def set_groups(gradebook: Gradebook, assignment: str, groups: Mapping[str, str]) -> set[str]:
    """Replace them all. Returns the students whose group is not as it was. The caller commits."""
    rows = store.rows_of(gradebook, members, assignment=assignment)
    before, after = _teams({row.student: row.group_name for row in rows}), _teams(groups)
    changed = {s for s in before.keys() | after.keys() if before.get(s) != after.get(s)}
    for student in changed:
        gradebook.db.execute(members.delete().filter_by(assignment=assignment, student=student))
    for student, name in groups.items():
        key = {"assignment": assignment, "student": student}
        store.put(gradebook, members, key, group_name=name)
    return changed


def take(gradebook: Gradebook, assignment: str, student: str) -> None:
    """Make this member's work the one that counts for their group. The caller commits."""
    rows = store.rows_of(gradebook, members, assignment=assignment, student=student)
    if not rows:
        raise UserError(f"{student} is in no group for {assignment}.")
    update = members.update().filter_by(assignment=assignment, group_name=rows[0].group_name)
    gradebook.db.execute(update.values(is_taken=members.c.student == student))


def _teams(groups: Mapping[str, str]) -> dict[str, set[str]]:
    teams = defaultdict(set)
    for student, name in groups.items():
        teams[name].add(student)
    return {student: teams[name] for student, name in groups.items()}
