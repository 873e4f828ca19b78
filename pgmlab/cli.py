"""The `pgmlab` command. Each command imports what it needs as it runs, so `--help` is instant."""

import atexit
import gc
import sys
import warnings
from typing import Annotated

import typer

from pgmlab import __version__
from pgmlab.commands import (
    authoring,
    course,
    demo,
    grading,
    lab,
    lti,
    overview,
    paper,
    people,
    similar,
    site,
    term,
    upkeep,
    week,
)
from pgmlab.errors import UserError
from pgmlab.limits import GC_THRESHOLD

app = typer.Typer(
    help="Release, grade and return the coursework. Run it in a course folder.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (
    demo,
    upkeep,
    course,
    people,
    week,
    grading,
    lab,
    overview,
    site,
    lti,
    term,
    similar,
    authoring,
    paper,
):
    app.add_typer(module.app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"pgmlab {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    # nbformat's validator would spend 1.4 s building this parser of IRIs, which nothing uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    warnings.filterwarnings("ignore", module="nbgrader|sqlalchemy")  # about nbgrader's own code
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # nothing is gained by collecting on the way out
    try:
        app()
    except UserError as error:
        sys.exit(f"pgmlab: {error}")
    except OSError as error:
        sys.exit(f"pgmlab: {error}. Nothing is half recorded: put it right, and run this again.")
