"""Commands about who is in the class, with whom they work, and when it is due."""

from datetime import UTC, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgmlab.commands.shared import current_course, progress_bar, say
from pgmlab.errors import UserError

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

    from nbgrader.api import Gradebook

END_OF_DAY = time(23, 59, 59)
Timezone = Annotated[
    str | None,
    typer.Option(
        metavar="ZONE",
        help="The course's time zone, such as Europe/Paris. It is remembered. "
        "By default, this machine's, unless that is UTC.",
    ),
]
app = typer.Typer()


@app.command()
def roster(
    file: Annotated[
        Path | None,
        typer.Argument(
            exists=True, dir_okay=False, help="CSV or xlsx. Without it, list the class."
        ),
    ] = None,
) -> None:
    """Add a class list, as Excel, Moodle or Canvas save it. No one is removed.

    A student's id is their username or id if the list has one, or else their e-mail address,
    or else their student number. Headings may be in English or French.
    """
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.record.students import full_name
    from pgmlab.transports.lms.enrolment import import_roster

    course = current_course()
    if file:
        say("\n".join([*import_roster(course, file), "`pgmlab roster` lists the class."]))
        return
    with open_gradebook(course) as gradebook:
        rows = sorted([s.id, full_name(s), s.email or ""] for s in gradebook.students)
    width = max((len(id_) for id_, _, _ in rows), default=0)
    for id_, name, email in rows:
        say(f"{id_:{width}}  {name} {f'<{email}>' if email not in ('', id_) else ''}".rstrip())
    if not rows:
        say("There are no students yet. Add them with: pgmlab roster FILE")


@app.command()
def groups(
    assignment: Annotated[str, typer.Argument()],
    file: Annotated[
        Path | None,
        typer.Argument(
            exists=True, dir_okay=False, help="A class list with a column 'group', CSV or xlsx."
        ),
    ] = None,
    take: Annotated[
        list[str] | None,
        typer.Option(metavar="STUDENT", help="Where members' work differs, count this one's."),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the groups.")] = False,
) -> None:
    """Set or show who works together. One member hands in, and each gets the mark.

    FILE replaces the assignment's groups. It may come before or after grading and marking.
    """
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.record.scorecard import scorecards
    from pgmlab.transports.lms import group_list as listed
    from pgmlab.workflow.feedback import write_feedback
    from pgmlab.workflow.regroup import describe, regroup

    if clear and (file or take):
        raise UserError("--clear goes without a file and without --take.")
    course = current_course()
    (name,) = course.assignments([assignment])
    with course.exclusive(), open_gradebook(course) as gradebook:
        members, lines = listed.read_groups(gradebook, file) if file else ({}, [])
        if file or clear:
            regroup(course, gradebook, name, members)
        for student in [_student(gradebook, typed) for typed in take or ()]:
            if not course.submitted(student, name).is_dir():
                raise UserError(f"{student} has handed in nothing for {name}.")
            listed.take(gradebook, name, student)
        found = scorecards(course, gradebook, name)
        write_feedback(course, gradebook, found, progress_bar)
        say("\n".join(lines + describe(gradebook, name, found)))


@app.command()
def due(
    assignment: Annotated[str | None, typer.Argument(help="Without it, list every date.")] = None,
    date: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DATE]",
            help="Like 2027-01-15 18:00, or 15 janvier 2027 18h. A day alone means its end.",
        ),
    ] = None,
    student: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Give this student an extension. May be repeated."),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the date or extension.")] = False,
    timezone: Timezone = None,
) -> None:
    """Set or show due dates and extensions.

    A date without a zone is in the course's time zone. Each is printed back in full.
    """
    from pgmlab.record import deadlines
    from pgmlab.record.extensions import apply_extensions
    from pgmlab.record.gradebook import open_gradebook
    from pgmlab.record.settings import course_zone

    if (date and clear) or (clear and not assignment) or (student and not (date or clear)):
        raise UserError("Give an assignment, and either a date or --clear.")
    course = current_course()
    names = course.assignments([assignment] if assignment else None)
    with course.exclusive(), open_gradebook(course) as gradebook:
        zone = course_zone(gradebook, timezone)
        if date or clear:
            moment = _read(" ".join(date), zone) if date else None
            for typed in student or ():
                deadlines.extend(gradebook, names[0], _student(gradebook, typed), moment)
            if not student:
                deadlines.released(gradebook, names[0]).duedate = moment
            apply_extensions(gradebook, deadlines.released(gradebook, names[0]))
        gradebook.db.commit()
        known = {row.name for row in gradebook.assignments}
        for name in names:
            say(_dates(gradebook, name, zone) if name in known else f"{name} is not released.")


def _read(text: str, zone: "ZoneInfo | None") -> datetime:
    from pgmlab.record.moments import NoZone, read_moment

    try:
        return read_moment(text, zone, END_OF_DAY)
    except NoZone as error:
        raise UserError(f"{error} Say it once, like --timezone Europe/Paris.") from error
    except ValueError as error:
        raise UserError(str(error)) from error


def _student(gradebook: "Gradebook", typed: str) -> str:
    from pgmlab.record.students import Students

    found = [student.id for student in Students(gradebook).called(typed)]
    if len(found) > 1:
        raise UserError(f"'{typed}' may be {' or '.join(found)}. Give the id.")
    if not found:
        raise UserError(f"There is no student '{typed}'. `pgmlab roster` lists or adds them.")
    return found[0]


def _dates(gradebook: "Gradebook", name: str, zone: "ZoneInfo | None") -> str:
    from pgmlab.record.deadlines import granted, released
    from pgmlab.record.moments import spelled_out

    usual = released(gradebook, name).duedate
    if usual is None:
        return f"{name} has no due date."
    is_past = usual.replace(tzinfo=UTC) < datetime.now(UTC)
    lines = [f"{name} {'was' if is_past else 'is'} due {spelled_out(usual, zone)}."]
    for student, until in granted(gradebook, name).items():
        lines.append(f"  {student} has until {spelled_out(max(until, usual), zone)}.")
    return "\n".join(lines)
