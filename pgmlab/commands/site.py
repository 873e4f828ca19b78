"""Commands that run the course site, and say who may sign in."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from pgmlab.commands.shared import Workers, current_course, say
from pgmlab.errors import UserError
from pgmlab.text import counted

StaffId = Annotated[str, typer.Argument(metavar="ID", help="A username or an e-mail address.")]
app = typer.Typer()
staff = typer.Typer(invoke_without_command=True)
app.add_typer(staff, name="staff")


@app.command()
def serve(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8000, or as in course.toml.")
    ] = None,
    workers: Workers = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Grade on the workers of this Dask scheduler."),
    ] = None,
) -> None:
    """Run the course site: students hand in and see verdicts, and the staff mark and return.

    It listens on this machine alone, unless course.toml says otherwise. It needs the sandbox.
    """
    from pgmlab.sandbox.confinement import landlock_abi
    from pgmlab.site.launch import serve as run
    from pgmlab.workflow.grade import Settings

    course, landlock = current_course(), landlock_abi()
    if scheduler is None and not landlock:
        raise UserError(
            "This machine has no sandbox for students' code, so the site will not start. "
            "Run it on Linux with Landlock, or grade on such machines with --scheduler."
        )
    if scheduler is not None and not find_spec("distributed"):
        raise UserError("--scheduler needs Dask: install pgmlab with its extra, pgmlab[cluster].")
    run(course.root, Settings(landlock, workers, scheduler=scheduler), port, say)


@app.command()
def links(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="The CSV to write.")
    ] = None,
    renew: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Replace this person's link. May be repeated."),
    ] = None,
    revoke: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Shut this person out until their link is renewed."),
    ] = None,
) -> None:
    """Write id, role, link and token for a mail merge, for those who have no link yet.

    That is the class list and the staff. If there is no instructor, one is added.
    """
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.workflow import links as workflow

    course = current_course()
    if (out is None) != bool(revoke) or (revoke and renew):
        raise UserError("Give --out FILE, with or without --renew ID; or else --revoke ID alone.")
    if out is None:
        with open_gradebook(course) as gradebook:
            workflow.revoke(gradebook, revoke or ())
        say(f"Revoked: {', '.join(revoke or ())}. `pgmlab links --renew ID` lets one in again.")
        return
    written, moved_to = workflow.write_links(course, out, renew or ())
    if moved_to:
        say(f"The links that {out} held are now in {moved_to}.")
    say(f"Wrote {counted(len(written), 'link')} to {out}.")
    if written:
        say("Each is a password, and cannot be shown again. Send them, then delete the file.")
    else:
        say("Everyone has a link already. To replace one, add --renew ID.")


@app.command()
def close(
    assignment: Annotated[str, typer.Argument()],
    date: Annotated[
        list[str] | None, typer.Argument(metavar="[DATE]", help="As for `pgmlab due`.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the closing date.")] = False,
) -> None:
    """Set the date after which an attempt on the site counts only if you accept it."""
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.record.moments import spelled_out
    from pgmlab.record.settings import course_zone
    from pgmlab.workflow.publishing import close_at

    if bool(date) == clear:
        raise UserError("Give either a date or --clear.")
    course = current_course()
    (name,) = course.assignments([assignment])
    if moment := close_at(course, name, " ".join(date or ())):
        with open_gradebook(course) as gradebook:
            say(f"{name} closes {spelled_out(moment, course_zone(gradebook))}.")
    else:
        say(f"{name} has no closing date. It closes when it is returned.")


@staff.callback()
def list_staff(context: typer.Context) -> None:
    """List, add and remove the markers and instructors of the site."""
    if context.invoked_subcommand:
        return
    from pgmlab.record import accounts
    from pgmlab.record.gradebook import open_gradebook

    with open_gradebook(current_course(), create=False) as gradebook:
        members = accounts.staff(gradebook)
    width = max((len(member.id) for member in members), default=0)
    for member in members:
        say(f"{member.id:{width}}  {member.role}{' (revoked)' if member.is_revoked else ''}")
    if not members:
        say("There is no staff yet. Add a marker with: pgmlab staff add ID")


@staff.command()
def add(
    id_: StaffId,
    instructor: Annotated[
        bool, typer.Option("--instructor", help="They also run the course, and see all work.")
    ] = False,
) -> None:
    """Add a marker or an instructor, or change the role of one."""
    from pgmlab.record.accounts import Role, add_staff
    from pgmlab.record.gradebook import open_gradebook

    with open_gradebook(current_course()) as gradebook:
        add_staff(gradebook, id_, Role.INSTRUCTOR if instructor else Role.MARKER)
    role = "an instructor" if instructor else "a marker"
    say(f"{id_} is {role}. `pgmlab links --out FILE` writes their link, if they have none yet.")


@staff.command()
def remove(id_: StaffId) -> None:
    """Shut a marker or an instructor out at once. The marks that they gave stay."""
    from pgmlab.record.accounts import remove_staff
    from pgmlab.record.gradebook import open_gradebook

    with open_gradebook(current_course()) as gradebook:
        remove_staff(gradebook, id_)
    say(f"{id_} is no longer on the staff.")
