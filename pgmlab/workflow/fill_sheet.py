"""Write an assignment's marks into Moodle's worksheet or Canvas's gradebook."""

from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.origins import record_export
from pgmlab.record.scorecard import scorecards
from pgmlab.text import counted
from pgmlab.transports.lms.filling import FilledSheet, Filler
from pgmlab.transports.lms.roster import read_roster
from pgmlab.transports.lms.table import Upload


def fill_sheet(
    course: Course, name: str, sheet: Upload, provisional: bool = False, title: str | None = None
) -> FilledSheet:
    """`title` picks Canvas's column. The grades are remembered, to tell them from a person's."""
    roster = read_roster(sheet)
    with open_gradebook(course) as gradebook:
        filled = Filler(gradebook, name, roster, title).fill(scorecards(course, gradebook, name))
        if filled.provisional and not provisional:
            raise UserError(
                f"Marking is unfinished for {counted(len(filled.provisional), 'student')}, so "
                f"nothing was written. Run `pgmlab mark {name}`, or add --provisional for the "
                "marks so far."
            )
        record_export(gradebook, name, filled.grades)
    return filled


def fill_sheet_file(
    course: Course, name: str, sheet: Path, out: Path, provisional: bool, title: str | None
) -> FilledSheet:
    if out.resolve() == sheet.resolve() or out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UserError("The platform takes a CSV file. Name a new one, like --out marks.csv.")
    course.check_output(out)
    filled = fill_sheet(course, name, Upload.of(sheet), provisional, title)
    course.write_output(out, filled.content)
    return filled
