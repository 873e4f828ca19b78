"""Commands that grade a class and read the record."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.shared import (
    Assignments,
    Workers,
    current_course,
    progress_bar,
    say,
    say_what_has_no_source,
)
from pgmlab.errors import UserError
from pgmlab.notes import NoteKind

app = typer.Typer()


@app.command()
def grade(
    assignments: Assignments = None,
    workers: Workers = None,
    force: Annotated[bool, typer.Option("--force", help="Also grade what is unchanged.")] = False,
    unconfined: Annotated[
        bool,
        typer.Option(
            "--unconfined",
            help="Run student code without the sandbox: it can then do whatever you can.",
        ),
    ] = False,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Grade on the workers of this Dask scheduler."),
    ] = None,
) -> None:
    """Grade submitted/<student>/<assignment>/ in the sandbox, and write marks and feedback.

    What has not changed is skipped. Exits with 0 unless the course itself is at fault.
    """
    from pgmlab.commands.summary import summary
    from pgmlab.sandbox.confinement import UNCONFINED, required_abi
    from pgmlab.workflow import grade as workflow

    course = current_course()
    names = course.assignments(assignments)
    on_cluster = scheduler is not None
    if on_cluster and (unconfined or workers):
        raise UserError("--unconfined and --workers are for this machine, not for --scheduler.")
    if on_cluster and not find_spec("distributed"):
        raise UserError("--scheduler needs Dask: install pgmlab with its extra, pgmlab[cluster].")
    landlock = UNCONFINED if unconfined or on_cluster else required_abi()
    settings = workflow.Settings(
        landlock, workers, force, progress=progress_bar, scheduler=scheduler
    )
    outcomes = workflow.grade(course, names, settings)
    say(summary(outcomes))
    say_what_has_no_source(course)
    for path in course.misplaced():
        say(f"Not graded, as it is not in submitted/<student>/<assignment>/: {path}")
    raise typer.Exit(any(outcome.faults for outcome in outcomes))


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="The CSV to write.")],
    assignments: Assignments = None,
    into: Annotated[
        Path | None,
        typer.Option(
            metavar="SHEET",
            exists=True,
            dir_okay=False,
            help="Fill in this Moodle grading worksheet or Canvas gradebook, for one assignment.",
        ),
    ] = None,
    provisional: Annotated[
        bool,
        typer.Option("--provisional", help="With --into: the marks so far, out of the maximum."),
    ] = False,
    column: Annotated[
        str | None,
        typer.Option(metavar="TITLE", help="Canvas's column, if it has another name there."),
    ] = None,
    by_criterion: Annotated[
        bool,
        typer.Option("--by-criterion", help="A row for each criterion, with its diagnosis."),
    ] = False,
) -> None:
    """Write the marks as a plain CSV, or into a sheet from Moodle or Canvas.

    The plain CSV has student, assignment, status, score and max_score. The status is graded,
    needs_marking (with the score so far), not_graded, missing or excused. The last three have no
    score, here or in a sheet. --into refuses while marking is unfinished.
    """
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.record.scorecard import scorecards
    from pgmlab.report.spreadsheet import BY_CRITERION, as_csv, criterion_rows, marks_as_csv
    from pgmlab.report.wording import note_in_words
    from pgmlab.workflow.site_marks import wait_for_marks
    from pgmlab.workflow.term import marked_assignments

    course = current_course()
    is_plain = not (by_criterion or into)
    names = marked_assignments(course, assignments) if is_plain else course.assignments(assignments)
    if by_criterion and into:
        raise UserError("--by-criterion writes a plain CSV, so it goes without --into.")
    wait_for_marks(course, names)
    if into:
        from pgmlab.commands.telling import filled_lines
        from pgmlab.workflow.fill_sheet import fill_sheet_file

        if len(names) != 1:
            raise UserError("Name one assignment: pgmlab export ASSIGNMENT --into SHEET --out FILE")
        filled = fill_sheet_file(course, names[0], into, out, provisional, column)
        say("\n".join(filled_lines(out, filled)))
        return
    if column:
        raise UserError("--column goes with --into SHEET.")
    with open_gradebook(course) as gradebook:
        found = [card for name in names for card in scorecards(course, gradebook, name)]
    if by_criterion:
        rows = list(criterion_rows(found))
        course.write_output(out, as_csv(BY_CRITERION, rows))
        say(f"Wrote {len(rows)} rows to {out}. Missing and ungraded work has none.")
    else:
        course.write_output(out, marks_as_csv(found))
        say(f"Wrote {len(found)} rows to {out}.")
    if ungraded := sum(card.status == "not_graded" for card in found):
        say(f"Not graded: {ungraded}. `pgmlab grade` grades them, or says why it cannot.")
    for card in found:
        for note in (note for note in card.notes if note.kind is NoteKind.FOLDER_GONE):
            say(f"{card.student}, {card.assignment}: {note_in_words(note)}")
    say_what_has_no_source(course)


@app.command()
def show(
    assignment: Annotated[str, typer.Argument()],
    student: Annotated[str, typer.Argument(help="Their folder's name in submitted/.")],
) -> None:
    """Show how one mark came about: the file, the assignment's version, and each verdict."""
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.record.scorecard import scorecards
    from pgmlab.report.provenance import provenance

    course = current_course()
    (name,) = course.assignments([assignment])
    with open_gradebook(course) as gradebook:
        found = {card.student: card for card in scorecards(course, gradebook, name)}
    if student not in found:
        raise UserError(f"There is no student '{student}'. Use a folder's name from submitted/.")
    say(provenance(found[student]))
