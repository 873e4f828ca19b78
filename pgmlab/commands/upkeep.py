"""Commands that make a course, put assignments in it, and keep them up to date."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from pgmlab.commands.shared import best_confinement, current_course, progress_bar, say
from pgmlab.errors import UserError
from pgmlab.text import counted

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="ASSIGNMENT", help="Take just this assignment. May be repeated."),
    ] = None,
    empty: Annotated[
        bool, typer.Option("--empty", help="Take no assignment, for a course on any subject.")
    ] = False,
) -> None:
    """Make DIR a working course, with release/ built and its assignments in the gradebook."""
    if empty and only:
        raise UserError("--empty takes no assignment, so it cannot go with --only.")
    from pgmlab.workflow import init as workflow

    course = workflow.init(folder, only or (), progress_bar, empty=empty)
    if empty:
        say(f"{folder} is an empty course. Keep it private: it will hold the solutions.")
        say("In it, run `pgmlab new NAME`, or `pgmlab add` for an assignment that pgmlab ships.")
        return
    say(f"{folder} is a course of {counted(len(course.assignments()), 'assignment')}.")
    say("Hand out its release/ folder. Keep the rest private: it holds the solutions.")
    say("Put work in submitted/<student>/<assignment>/, then run `pgmlab grade` in the course.")


@app.command()
def new(name: Annotated[str, typer.Argument(metavar="NAME", help="Such as week1.")]) -> None:
    """Start an assignment of your own, from a short one that works as it is."""
    from pgmlab.workflow.new import new_assignment

    course = current_course()
    notebook = new_assignment(course, name).relative_to(course.root)
    say(f"Made {name}. Change these to suit you:")
    say(f"  {notebook}: the text, the model solution and the points")
    say(f"  graders/{name}/: the criteria, the known mistakes and the answers for the audit")
    say(f"Then run `pgmlab audit {name}` and `pgmlab release {name}`.")


@app.command()
def add(
    assignments: Annotated[
        list[str], typer.Argument(metavar="ASSIGNMENT...", help="Such as ex03 or lab05.")
    ],
) -> None:
    """Bring assignments that come with pgmlab into this course, and release them."""
    from pgmlab.commands import update_text
    from pgmlab.workflow import update as workflow

    course = current_course()
    plan = workflow.plan_additions(course, assignments, best_confinement(), progress_bar)
    _, backup = workflow.apply(course, plan, progress_bar)
    say(update_text.additions(plan))
    if backup:
        say(f"The files that were replaced are in {backup.relative_to(course.root)}.")
    raise typer.Exit(len(plan.possible) < len(plan.updates))


@app.command()
def update(
    assignments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ASSIGNMENT]...",
            help="By default, all that students do not hold yet.",
            show_default=False,
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Make the changes that are shown.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show every changed line.")] = False,
    prefer: Annotated[
        Literal["mine", "shipped"] | None,
        typer.Option(help="Whose lines to keep where your edits conflict with the update."),
    ] = None,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Try student code without the sandbox.")
    ] = False,
) -> None:
    """Bring the installed pgmlab's corrections into this course, and keep your own edits.

    It shows what changes and whose marks would move. Without --yes, nothing is written.
    """
    from pgmlab.commands import update_text
    from pgmlab.course.merging import Side
    from pgmlab.notes import NoteKind
    from pgmlab.report.wording import note_in_words
    from pgmlab.sandbox.confinement import UNCONFINED, required_abi
    from pgmlab.workflow import update as workflow

    course = current_course()
    named = course.assignments(assignments) if assignments else []
    side = Side(prefer) if prefer else None
    plan = workflow.plan_update(course, named, best_confinement(), side, progress_bar)
    say(update_text.changes(plan, with_diff=diff))
    handed_in = [name for name in plan.affected if course.submitters(name)]
    for name in handed_in:
        landlock = UNCONFINED if unconfined else required_abi()
        say(update_text.marks(name, workflow.moves(course, plan, name, landlock, progress_bar)))
    if not any(found.changes or found.name for found in plan.possible):
        return
    if not yes:
        say("\nNothing was changed. To make these changes, run the same command with --yes.")
        return
    released, backup = workflow.apply(course, plan, progress_bar)
    say("")
    for name, notes in released.items():
        changes = [note for note in notes if note.kind is not NoteKind.HANDED_OUT]
        told = map(note_in_words, changes if name in handed_in else [])
        say("\n  ".join([f"Updated and released {name}.", *told]))
    if backup:
        say(f"The files that were replaced are in {backup.relative_to(course.root)}.")
    if handed_in:
        say(f"Next: pgmlab grade {' '.join(handed_in)}")
