"""What the commands have in common."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from pgmlab.course.folder import Course

Assignments = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ASSIGNMENT]...", help="By default, all of them.", show_default=False),
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Processes to grade in. By default, one per core.")
]


def current_course() -> "Course":
    from pgmlab.course.location import current_course_root

    root = current_course_root()
    from pgmlab.course.folder import Course

    course = Course(root)
    course.require_sources()
    return course


def say_what_has_no_source(course: "Course") -> None:
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.workflow.renames import without_source

    with open_gradebook(course, create=False) as gradebook:
        for name in without_source(course, gradebook):
            say(
                f"The marks of {name} are kept but left out, as it has no source any more. If you "
                "renamed it, rename its folders in submitted/ too, and run `pgmlab grade`."
            )


def best_confinement() -> int | None:
    """For commands that run the user's own code: confined where the machine can do it."""
    from pgmlab.sandbox.confinement import landlock_abi

    landlock = landlock_abi()
    if not landlock:
        typer.echo("This machine cannot confine code, so it runs with your rights.", err=True)
    return landlock


def progress_bar(items: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    console, is_hidden = Console(stderr=True), not sys.stderr.isatty()
    return track(items, escape(label), total, console=console, transient=True, disable=is_hidden)


def say(text: str) -> None:
    """Print text that may hold a student's, without their terminal control codes."""
    typer.echo("".join(c if c.isprintable() or c == "\n" else " " for c in text))
