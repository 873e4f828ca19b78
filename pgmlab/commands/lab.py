"""Commands that open the course in a browser."""

from typing import Annotated
from urllib.parse import quote

import typer

from pgmlab.commands.shared import current_course
from pgmlab.errors import UserError

Port = Annotated[int | None, typer.Option(help="By default, the first free one from 8888.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the address.")]
JupyterOptions = Annotated[
    list[str] | None,
    typer.Argument(metavar="[-- OPTION...]", help="For JupyterLab itself.", show_default=False),
]
MarkerName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The name kept with your marks. By default, your account's."),
]
app = typer.Typer()


@app.command()
def lab(
    options: JupyterOptions = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    marker: MarkerName = None,
) -> None:
    """Start JupyterLab on the course. Its Course menu has marking, the report and Formgrader."""
    course = current_course()
    from pgmlab.server.launch import launch

    launch(course, "/lab", _for_jupyter(options, port, no_browser), marker)


@app.command()
def mark(
    assignment: Annotated[str, typer.Argument()],
    options: JupyterOptions = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    marker: MarkerName = None,
) -> None:
    """Mark written answers, or override automatic marks, one question across the class.

    Starts JupyterLab on the marking page. Everything is saved as you go; Ctrl-C stops it.
    """
    course = current_course()
    from pgmlab.server.launch import launch

    (name,) = course.assignments([assignment])
    if not any(course.autograded(student, name).is_dir() for student in course.submitters(name)):
        raise UserError(f"Nothing of {name} has been graded. Run `pgmlab grade {name}` first.")
    launch(course, f"/pgmlab/mark/{quote(name)}", _for_jupyter(options, port, no_browser), marker)


def _for_jupyter(options: list[str] | None, port: int | None, no_browser: bool) -> list[str]:
    ours = [] if port is None else [f"--port={port}"]
    return ours + ["--no-browser"] * no_browser + (options or [])
