"""The command that makes a course's release."""

from typing import Annotated

import typer

from pgmlab.commands.shared import Assignments, current_course, progress_bar, say
from pgmlab.errors import UserError

app = typer.Typer()


@app.command()
def release(
    assignments: Assignments = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if release/ is out of date.")
    ] = False,
    zipped: Annotated[
        bool, typer.Option("--zip", help="Also write handouts/<assignment>.zip, to upload.")
    ] = False,
    publish: Annotated[
        bool, typer.Option("--publish", help="Also put it in nbgrader's exchange, to be fetched.")
    ] = False,
    site: Annotated[
        bool, typer.Option("--site", help="Also put it on the course site, to be downloaded.")
    ] = False,
) -> None:
    """Build release/ from source/, without solutions and hidden tests, and say what changed."""
    from pgmlab.report.wording import note_in_words
    from pgmlab.workflow import release as workflow

    course = current_course()
    names = course.assignments(assignments)
    if check and (zipped or publish or site):
        raise UserError("--check writes nothing, so it cannot go with --zip, --publish or --site.")
    if publish and not assignments:
        raise UserError("Name what to publish: pgmlab release ASSIGNMENT --publish")
    if site and not assignments:
        raise UserError("Name what to publish: pgmlab release ASSIGNMENT --site")
    if check:
        if drifted := workflow.drifted(course, names):
            raise UserError(f"release/ is out of date. Run: pgmlab release {' '.join(drifted)}")
        say("release/ is up to date.")
        return
    for name, changes in workflow.release(course, names, progress_bar).items():
        say("\n  ".join([f"Released {name}.", *map(note_in_words, changes)]))
    if site:
        from pgmlab.workflow.publishing import publish_on_site

        publish_on_site(course, names)
        say(f"On the course site, which `pgmlab serve` runs: {', '.join(names)}")
    if zipped:
        from pgmlab.workflow.hand_out import pack_handout

        for name in names:
            say(f"Hand out {pack_handout(course, name)}")
    if publish:
        from pgmlab.workflow.hand_out import publish as to_exchange

        say("\n".join(remark.in_words() for remark in to_exchange(course, names)))
