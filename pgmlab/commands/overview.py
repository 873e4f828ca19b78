"""Commands that show where the class stands."""

from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.shared import Assignments, current_course, say

app = typer.Typer()


@app.command()
def status(assignments: Assignments = None) -> None:
    """Say who is missing, not graded, waiting for marking or flagged, and what to run next.

    Long lists are cut short, unless you name the assignment.
    """
    from pgmlab.workflow import status as overview

    course = current_course()
    say(overview.status(course, course.assignments(assignments), in_full=bool(assignments)))


@app.command()
def report(
    assignments: Assignments = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            dir_okay=False,
            help="The page to write. By default, report.html in the course folder.",
        ),
    ] = None,
) -> None:
    """Write one page on how the class did: scores, pass rates, mistakes and doubtful questions."""
    from pgmlab.files import write_atomically
    from pgmlab.report.class_report import class_report

    course = current_course()
    path = out or course.root / "report.html"
    page = class_report(course, course.assignments(assignments))
    write_atomically(path, page.encode(errors="replace"))
    say(f"Wrote {path}. Open it in a browser.")
