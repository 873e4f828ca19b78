"""Commands that show where the class stands."""

from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.shared import Assignments, current_course, say, say_what_has_no_source
from pgmlab.text import counted

app = typer.Typer()


@app.command()
def status(assignments: Assignments = None) -> None:
    """Say who is missing, not graded, waiting for marking or flagged, and what to run next.

    Long lists are cut short, unless you name the assignment.
    """
    from pgmlab.commands.status_text import status_text, unsent_lines
    from pgmlab.course.shipped import updatable
    from pgmlab.workflow.status import overview, unsent_on_paper

    course = current_course()
    found = overview(course, course.assignments(assignments), in_full=bool(assignments))
    say(status_text(found, in_full=bool(assignments)))
    for name, unsent in ({} if assignments else unsent_on_paper(course)).items():
        if unsent:
            say("\n  ".join([f"\n{name}, on paper:", *unsent_lines(unsent)]))
    say_what_has_no_source(course)
    if newer := [name for name in updatable(course) if name in {s.name for s in found}]:
        listed = ", ".join(newer) if len(newer) <= 3 else counted(len(newer), "assignment")
        say(f"\nThis pgmlab has an update for {listed}. To see what would change: pgmlab update")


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
    from pgmlab.report.class_report import class_report

    course = current_course()
    path = out or course.root / "report.html"
    page = class_report(course, course.assignments(assignments))
    course.write_output(path, page.encode(errors="replace"))
    say(f"Wrote {path}. Open it in a browser.")
