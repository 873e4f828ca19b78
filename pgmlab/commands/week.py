"""Commands that bring work in and send feedback back."""

from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.people import Timezone
from pgmlab.commands.shared import current_course, say
from pgmlab.errors import UserError

app = typer.Typer()


@app.command()
def collect(
    assignment: Annotated[str, typer.Argument(help="Such as ex03.")],
    download: Annotated[
        Path | None,
        typer.Argument(
            exists=True,
            help="Moodle's or Canvas's zip as downloaded, or a folder of notebooks named by "
            "student. By default, the work is taken from nbgrader's exchange.",
        ),
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Moodle's grading worksheet, or Canvas's gradebook. It says who each student is.",
        ),
    ] = None,
    timezone: Timezone = None,
) -> None:
    """Bring new and updated work into submitted/.

    Collecting twice changes nothing. Replaced work is kept in replaced/, and a file that
    matches no student is listed.
    """
    course = current_course()
    (name,) = course.assignments([assignment])
    if download is None:
        if sheet or timezone:
            raise UserError(
                "--sheet and --timezone go with a download. Name the zip or folder too."
            )
        from pgmlab.transports.exchange.from_inbound import collect as from_exchange

        say("\n".join(from_exchange(course, name)))
        return
    from pgmlab.transports.lms.from_download import collect_download

    done = collect_download(course, name, download, sheet, timezone)
    say(f"{name}: " + "\n".join(done.lines()))
    if set(done.changes.values()) - {"unchanged"}:
        say(f"Next: pgmlab grade {name}")
    raise typer.Exit(not done.changes)


@app.command("return")
def give_back(
    assignment: Annotated[str, typer.Argument(help="Such as ex03.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "--zip",
            metavar="FILE",
            dir_okay=False,
            help="Pack it for Moodle or Canvas. By default, it goes to nbgrader's exchange.",
        ),
    ] = None,
) -> None:
    """Bring the feedback up to date, and return it.

    Work that still waits for grading or marking is held back, and listed.
    """
    from pgmlab.workflow.give_back import ready_feedback

    course = current_course()
    (name,) = course.assignments([assignment])
    final, held_back = ready_feedback(course, name)
    students: dict[str, list[str]] = {}
    for student, why in held_back.items():
        students.setdefault(why, []).append(student)
    held = [f"HELD BACK: {', '.join(ids)}\n  {why}" for why, ids in students.items()]
    if not final:
        raise UserError("\n".join([f"No feedback of {name} is ready to return.", *held]))
    if out:
        from pgmlab.transports.lms.packing import pack_feedback

        lines = pack_feedback(course, name, final, out)
    else:
        from pgmlab.transports.exchange.give_back import give_back as to_exchange

        lines = to_exchange(course, name, final)
    say("\n".join(lines + held))
