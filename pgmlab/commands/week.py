"""Commands that bring work in and send feedback back."""

from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.people import Timezone
from pgmlab.commands.shared import current_course, progress_bar, say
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
    from pgmlab.commands.telling import collected_lines
    from pgmlab.transports.lms.table import Upload
    from pgmlab.workflow.collect import collect_download, collect_exchange

    if download is None and (sheet or timezone):
        raise UserError("--sheet and --timezone go with a download. Name the zip or folder too.")
    course = current_course()
    (name,) = course.assignments([assignment])
    if download is None:
        done = collect_exchange(course, name)
    else:
        upload = Upload.of(sheet) if sheet else None
        done = collect_download(course, name, download, upload, timezone)
    say("\n".join(collected_lines(name, done)))
    if set(done.changes.values()) - {"unchanged"}:
        say(f"Next: pgmlab grade {name}")
    raise typer.Exit(bool(download and not done.changes))


@app.command("return")
def give_back(
    assignment: Annotated[str, typer.Argument(help="Such as ex03.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "--zip",
            metavar="FILE",
            dir_okay=False,
            help="Pack it for Moodle or Canvas. By default, it goes to nbgrader's exchange "
            "and the course site.",
        ),
    ] = None,
    early: Annotated[
        bool,
        typer.Option(
            "--early",
            help="Send only what students may see before the return: each function's verdict, "
            "and no mark. It needs no grading or marking first.",
        ),
    ] = False,
) -> None:
    """Bring the feedback up to date, and return it.

    Work that still waits for grading or marking is held back, and listed.
    """
    from pgmlab.commands.telling import early_lines, returned_lines
    from pgmlab.text import counted
    from pgmlab.workflow import give_back as workflow
    from pgmlab.workflow.term import marked_assignments, return_paper

    course = current_course()
    (name,) = marked_assignments(course, [assignment])
    if name not in course.assignments():
        if out or early:
            raise UserError(f"{name} is on paper, so it has marks but no feedback to send.")
        paper = return_paper(course, name)
        say(f"{counted(len(paper.ready), 'student')} can now see their mark on the site.")
        if paper.sent:
            say("\n".join(returned_lines(name, paper)))
        return
    if early:
        from pgmlab.sandbox.confinement import required_abi
        from pgmlab.workflow.early import send_early

        sent_early = send_early(course, name, required_abi(), out, progress_bar)
        say("\n".join(early_lines(name, sent_early, out)))
        raise typer.Exit(not sent_early.sent or bool(sent_early.faults))
    done = workflow.give_back(course, name, out)
    told = "\n".join(returned_lines(name, done, out))
    if not done.sent:
        raise UserError(told)
    say(told)
