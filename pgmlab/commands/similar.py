"""The command that looks for copied work."""

from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.shared import Assignments, current_course, progress_bar, say

app = typer.Typer()
PAGE = "similar.html"
MOST_PRINTED = 30


@app.command()
def similar(
    assignments: Assignments = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            dir_okay=False,
            help="Write the pairs as a CSV: first, second, assignment, evidence. "
            f"A name that ends in .html gets the page, which is otherwise {PAGE} in the course.",
        ),
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Compare with an earlier term too: its course folder, or its submitted/.",
        ),
    ] = None,
) -> None:
    """List the pairs of submissions that are worth a look, likeliest first.

    It is evidence for a person to judge. No mark changes, and nothing leaves this machine.
    """
    from pgmlab.similar.page import CAUTION, pairs_as_csv, rows, similar_page
    from pgmlab.text import counted
    from pgmlab.workflow.similar import compare

    course = current_course()
    page = out if out and out.suffix.lower() in (".html", ".htm") else course.root / PAGE
    for path in filter(None, (page, out)):
        course.check_output(path)
    found = compare(course, course.assignments(assignments), against, progress_bar)
    pairs = rows(found)
    for first, second, assignment, evidence in pairs[:MOST_PRINTED]:
        say(f"{first} and {second}, {assignment}: {evidence}.")
    if len(pairs) > MOST_PRINTED:
        say(f"And {len(pairs) - MOST_PRINTED} more.")
    for one in found:
        for student, why in one.unread.items():
            say(f"NOT COMPARED: {student}, {one.assignment}. {why}")
        if one.like_the_model:
            say(
                f"{one.assignment}: {len(one.like_the_model)} of {one.compared} are like the model "
                "solution, and are named on the page. Was it handed out, or has it leaked?"
            )
        for student in one.cut_short:
            say(f"COMPARED IN PART: {student}, {one.assignment}. It is too long.")
    compared = counted(sum(one.compared for one in found), "submission")
    say(f"{counted(len(pairs), 'pair')} worth a look, among {compared}. {CAUTION}")
    course.write_output(page, similar_page(found).encode(errors="replace"))
    say(f"Wrote {page}, which shows each pair side by side.")
    if out and out != page:
        course.write_output(out, pairs_as_csv(found))
        say(f"Wrote {out}.")
