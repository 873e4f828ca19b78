"""Say who works with whom, from a class list that has a column of groups."""

import re
from collections import defaultdict

from nbgrader.api import Gradebook

from pgmlab.errors import UserError
from pgmlab.record.gradebook import transaction
from pgmlab.record.students import Person, Students, has_class_list
from pgmlab.text import identifier_key
from pgmlab.transports.lms.headings import heading_key
from pgmlab.transports.lms.roster import Listed, Roster, cell_value, roster_of
from pgmlab.transports.lms.table import Row, Table, Upload, read_table
from pgmlab.transports.remarks import Remark, RemarkKind
from pgmlab.words import words

# What platforms and people write for a student who is in none.
NO_GROUP = re.compile(
    r"|n a|none|no groups?|default group|aucun( groupe)?|sans groupe|groupe par defaut|solo|seule?"
)
CANVAS_FIRST = "Add Canvas's gradebook first, with `pgmlab roster`."


def read_groups(gradebook: Gradebook, upload: Upload) -> tuple[dict[str, str], list[Remark]]:
    """Each student's group. Students who are new to the course are added."""
    table = read_table(upload)
    if not _group_columns(table):
        raise table.error(table.header, "no column says the groups. Head one 'group'.")
    groups: dict[str, str] = {}
    new = []
    with transaction(gradebook):
        students = Students(gradebook)
        roster = _members(table, students)
        is_closed = has_class_list(gradebook) and not roster.platform
        for name, team in listed_groups(table, roster.people).items():
            for listed in team:
                if not listed.person.id:
                    raise table.error(listed.row, "this student has no e-mail address. Add it.")
                if is_closed and students.find(listed.person) is None:
                    problem = f"{listed.person.id} is not in the class."
                    raise table.error(listed.row, f"{problem} Correct it, or use `pgmlab roster`.")
                student, change = students.enrol(listed.person)
                new += [student.id] if change == "new" else []
                if groups.setdefault(student.id, name) != name:
                    raise table.error(listed.row, f"{student.id} is in {groups[student.id]} too.")
        if not groups:
            raise UserError(f"{upload.name} puts no student in a group.")
    return groups, roster.skipped + ([Remark(RemarkKind.NEW_STUDENTS, students=new)] if new else [])


def listed_groups(table: Table, people: list[Listed]) -> dict[str, list[Listed]]:
    """Under the first spelling of each name. Letter case and spaces do not tell groups apart."""
    column = _group_column(table, [listed.row for listed in people])
    spellings: dict[str, str] = {}
    holders: dict[str, str] = {}
    groups = defaultdict(list)
    for listed in people:
        if NO_GROUP.fullmatch(" ".join(words(text := listed.row.text(column)))):
            continue
        name = spellings.setdefault(identifier_key(text), text)
        for part in text.split(","):  # as in Moodle's list of participants
            if holders.setdefault(identifier_key(part), name) != name:
                problem = f"'{text}' and '{holders[identifier_key(part)]}' share a group."
                raise table.error(listed.row, f"{problem} Leave one group for each student.")
        groups[name].append(listed)
    return groups


def _group_columns(table: Table) -> list[int]:
    columns = map(table.column, ("group", "canvas_group", "group_id"))
    return [column for column in columns if column is not None]


def _group_column(table: Table, rows: list[Row]) -> int | None:
    """Canvas takes a group's name or either of its ids, and only Canvas can join those."""
    columns = _group_columns(table)
    grouped = [row for row in rows if any(map(row.text, columns))]
    full = [column for column in columns if all(row.text(column) for row in grouped)]
    if columns and not full:
        row = next(row for row in grouped if not row.text(columns[0]))
        raise table.error(row, f"'{table.header.text(columns[0])}' is empty. Fill it in.")
    return full[0] if full else None


def _members(table: Table, students: Students) -> Roster:
    """Canvas's file may give only a Canvas ID, or only an SIS ID under `user_id`."""
    headings = [heading_key(cell) for cell in table.header.cells]
    canvas_id = table.column("canvas_id")
    sis_id = headings.index("userid") if "userid" in headings else table.column("number")
    naming = [table.column(meaning) for meaning in ("account", "email", "id", "number")]
    known, others = [], []
    for row in table.rows:
        canvas_user, number = (cell_value(row.text(column)) for column in (canvas_id, sis_id))
        found = [s for s in students.all if canvas_user and s.lms_user_id == canvas_user]
        is_bare = not any(row.text(column) for column in naming if column != sis_id)
        if not found and number and is_bare:
            found = students.numbered(number) or [s for s in students.all if s.id == number]
        if len(found) == 1:
            known.append(Listed(row, Person(found[0].id), ""))
        elif is_bare and canvas_id is not None and (user := canvas_user or number):
            raise table.error(row, f"no student is Canvas user {user}. {CANVAS_FIRST}")
        else:
            others.append(row)
    if not others:
        return Roster(table, "", known, [])
    rest = roster_of(Table(table.name, table.header, others, table.separator))
    people = sorted(known + rest.people, key=lambda listed: listed.row.line)
    return Roster(table, rest.platform, people, rest.skipped)
