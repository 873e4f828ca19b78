"""Commands for the whole term: final grades, exemptions, marks from paper, and next year."""

from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.shared import (
    best_confinement,
    current_course,
    progress_bar,
    say,
    say_what_has_no_source,
)

app = typer.Typer()
Student = Annotated[str, typer.Argument(metavar="STUDENT", help="An id, address or name.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]


@app.command()
def final(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="The .csv or .xlsx file to write."),
    ] = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Show how one student's grade is made up.")
    ] = None,
) -> None:
    """Work out the final grades by the rules in course.toml, and say who is falling behind.

    A grade is left empty, with the reason, while anything that it rests on is open.
    """
    from pgmlab.commands.term_text import class_lines
    from pgmlab.errors import UserError
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.record.students import Students
    from pgmlab.report.final_grades import final_table, make_up
    from pgmlab.report.spreadsheet import as_csv, as_xlsx
    from pgmlab.workflow.site_marks import wait_for_marks
    from pgmlab.workflow.term import grades_of, required_rules

    if out and out.suffix.lower() in (".xls", ".ods"):
        raise UserError(f"pgmlab cannot write {out.suffix} files. Name a .csv or .xlsx file.")
    course = current_course()
    rules = required_rules(course)
    wait_for_marks(course, course.assignments())
    with open_gradebook(course, create=False) as gradebook:
        only = [Students(gradebook).one_called(student)] if student else None
        grades = grades_of(course, gradebook, rules, only)
        everyone = grades_of(course, gradebook, rules) if only and out else grades
    if out:
        as_file = as_xlsx if out.suffix.lower() == ".xlsx" else as_csv
        course.write_output(out, as_file(*final_table(everyone, list(rules.parts))))
        say(f"Wrote {out}.")
    say("\n".join(make_up(grades[0]) if student else class_lines(grades)))
    say_what_has_no_source(course)


@app.command()
def excuse(
    assignment: Annotated[str, typer.Argument(metavar="ASSIGNMENT")],
    student: Student,
    undo: Undo = False,
) -> None:
    """Leave an assignment out of a student's final grade. Their work and marks are kept."""
    from pgmlab.workflow import term

    name, student = term.excuse(current_course(), assignment, student, undo)
    say(f"{name} counts for {student} again." if undo else f"{student} is excused from {name}.")


@app.command()
def withdraw(student: Student, undo: Undo = False) -> None:
    """Take a student out of the lists and statistics. Their work and marks are kept."""
    from pgmlab.workflow import term

    student = term.withdraw(current_course(), student, undo)
    say(f"{student} is back in the course." if undo else f"{student} has left the course.")


@app.command("import-marks")
def import_marks(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The paper, such as january.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)],
    maximum: Annotated[
        float | None, typer.Option("--max", metavar="N", help="What it is marked out of.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let the sheet replace marks that differ.")
    ] = False,
) -> None:
    """Read the marks of a paper from a spreadsheet: totals, or a column for each question."""
    from pgmlab.commands.term_text import imported_lines
    from pgmlab.record.history import account_name
    from pgmlab.transports.lms.table import Upload
    from pgmlab.workflow import term

    done = term.import_marks(
        current_course(), name, Upload.of(file), maximum, account_name(), replace
    )
    say("\n".join(imported_lines(done)))
    raise typer.Exit(not done.sheet.marks)


@app.command("new-term")
def new_term(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Make next year's course in DIR: your edits, rubrics and rules, new numbers, no students."""
    from pgmlab.commands.term_text import next_term_lines
    from pgmlab.workflow import new_term as workflow

    made = workflow.new_term(current_course(), folder, best_confinement(), progress_bar)
    say("\n".join(next_term_lines(made)))
    raise typer.Exit(bool(made.faults))
