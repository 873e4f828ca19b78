"""Fill in the sheet that the instructor downloaded."""

from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.files import write_atomically
from pgmlab.record import settings as store
from pgmlab.record import tables
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.record.students import Students
from pgmlab.report.wording import why_not_graded
from pgmlab.text import counted
from pgmlab.transports.lms import gradesheet
from pgmlab.transports.lms.roster import Entry, entries, platform_of
from pgmlab.transports.lms.table import Table, read_table


def fill_sheet(
    course: Course,
    name: str,
    sheet: Path,
    out: Path,
    provisional: bool = False,
    title: str | None = None,
) -> list[str]:
    """`title` picks Canvas's column. Returns the lines to print."""
    if out.resolve() == sheet.resolve() or out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UserError("The platform takes a CSV file. Name a new one, like --out marks.csv.")
    table = read_table(sheet)
    platform = platform_of(table)
    listed, skipped = entries(table) if platform else ([], [])
    if not listed:
        raise UserError(
            f"{sheet} has no student of a Moodle grading worksheet (Identifier, Grade, Maximum "
            "Grade) or of a Canvas gradebook (Student, ID, Points Possible). Download one of them."
        )
    if platform == "moodle":
        column = gradesheet.moodle_column(table, listed)
    else:
        column = gradesheet.canvas_column(table, name, title)
    found, rows = _standings_and_rows(course, name, table, listed)
    waiting = sum(card.status == "needs_marking" for card in found)
    if waiting and not provisional:
        raise UserError(
            f"Marking is unfinished for {counted(waiting, 'student')}, so nothing was written. "
            f"Run `pgmlab mark {name}`, or add --provisional for the marks so far."
        )
    notes: list[str] = []
    written = sum(_fill(table, column, s, rows.get(s.student, []), notes) for s in found)
    content, guarded = gradesheet.sheet_bytes(table)
    write_atomically(out, content)
    lines = [
        f"Wrote {out}: {counted(written, 'mark')} for {counted(len(listed), 'student')} under "
        f"'{table.header.text(column.index)}', out of {float(column.maximum):g}."
    ]
    if waiting:
        lines.append(
            f"PROVISIONAL for {counted(waiting, 'student')}: unmarked answers add nothing."
        )
    if guarded:
        lines.append(f"An apostrophe keeps {counted(guarded, 'cell')} from running as a formula.")
    if table.separator != "," and platform == "moodle":
        lines.append(f"In Moodle's upload form, choose the separator {table.separator!r}.")
    return lines + skipped + notes


def _standings_and_rows(
    course: Course, name: str, table: Table, listed: list[Entry]
) -> tuple[list[Scorecard], dict[str, list[Entry]]]:
    platform = platform_of(table)
    with open_gradebook(course) as gradebook:
        found, students = scorecards(course, gradebook, name), Students(gradebook)
        origins = store.rows_of(
            gradebook, tables.people.origins, assignment=name, platform=platform
        )
        collected = {origin.number: origin.student for origin in origins}
        if collected and not any(entry.number in collected for entry in listed):
            raise UserError(
                f"No one whose work was collected for {name} has their number in {table.path}. "
                "Is it the sheet of another assignment? Nothing was written."
            )
        # The number that came with the work is surest, so it leaves no other row to its student.
        taken = {collected[entry.number] for entry in listed if entry.number in collected}
        rows: dict[str, list[Entry]] = {}
        for entry in listed:
            if entry.number in collected:
                rows.setdefault(collected[entry.number], []).append(entry)
            elif (student := students.find(entry.person)) and student.id not in taken:
                rows.setdefault(student.id, []).append(entry)
    for student_id, (first, *others) in rows.items():
        for other in (other for other in others if other.number != first.number):
            problem = f"this and line {first.row.line} are both the student {student_id}."
            raise table.error(other.row, f"{problem} Nothing was written.")
    return found, rows


def _fill(
    table: Table,
    column: gradesheet.GradeColumn,
    card: Scorecard,
    rows: list[Entry],
    notes: list[str],
) -> bool:
    """Whether a mark was written. Whatever the instructor should know is added to `notes`."""
    student = card.student
    if card.score is None:
        if card.cause:
            notes.append(f"No mark for {student}, who is not graded. {why_not_graded(card)}")
        return False
    if not card.max_score:
        raise UserError(f"{card.assignment} is worth no points, so it has no marks to scale.")
    why = gradesheet.why_closed(table, rows[0].row, column) if rows else "no row is theirs"
    if why:
        notes.append(f"NOT WRITTEN for {student}, who has {card.score:g} points: {why}.")
        return False
    grade = column.scaled(card.score, card.max_score)
    if grade > column.maximum:  # Moodle would skip it without a word
        notes.append(f"{student} has {grade} with extra credit, which is cut to the maximum.")
        grade = column.maximum
    old = rows[0].row.text(column.index)
    if old not in ("", "-") and gradesheet.read_number(old) != grade:
        notes.append(f"{student} had {old} in the sheet, and now has {column.written(grade)}.")
    for entry in rows:
        entry.row.cells[column.index] = column.written(grade)
    return True
