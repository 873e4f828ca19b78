"""Commands about who is in the class, with whom they work, and when it is due."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pgmlab.commands.shared import current_course, progress_bar, say
from pgmlab.errors import UserError
from pgmlab.text import counted

if TYPE_CHECKING:
    from pgmlab.workflow.due_dates import Schedule
    from pgmlab.workflow.regroup import Grouping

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
    from pgmlab.commands.telling import count_changes, remark_lines
    from pgmlab.transports.lms.table import Upload
    from pgmlab.workflow.class_list import class_list, import_class_list

    course = current_course()
    if file:
        done = import_class_list(course, Upload.of(file))
        say(f"{counted(len(done.changes), 'student')}: {count_changes(done.changes)}.")
        say("\n".join([*remark_lines(done.remarks), "`pgmlab roster` lists the class."]))
        return
    people = class_list(course)
    width = max((len(person.id) for person in people), default=0)
    for person in people:
        address = "" if person.email in ("", person.id) else f"<{person.email}>"
        say(f"{person.id:{width}}  {person.name} {address}".rstrip())
    if not people:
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
    from pgmlab.commands.telling import remark_lines
    from pgmlab.transports.lms.table import Upload
    from pgmlab.workflow.regroup import grouping, set_groups, take_work

    if clear and (file or take):
        raise UserError("--clear goes without a file and without --take.")
    course = current_course()
    (name,) = course.assignments([assignment])
    if file or clear:
        upload = Upload.of(file) if file else None
        for line in remark_lines(set_groups(course, name, upload, progress_bar)):
            say(line)
    for student in take or ():
        take_work(course, name, student, progress_bar)
    say("\n".join(_group_lines(name, grouping(course, name))))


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
    from pgmlab.workflow.due_dates import schedules, set_due, set_time_zone

    if (date and clear) or (clear and not assignment) or (student and not (date or clear)):
        raise UserError("Give an assignment, and either a date or --clear.")
    course = current_course()
    names = course.assignments([assignment] if assignment else None)
    if date or clear:
        set_due(course, names[0], " ".join(date) if date else None, student or (), timezone)
    elif timezone:
        set_time_zone(course, timezone)
    for name, schedule in schedules(course, names).items():
        say("\n".join(_date_lines(name, schedule)))


def _group_lines(name: str, found: "Grouping") -> Iterator[str]:
    from pgmlab.report.wording import why_not_graded

    if not found.groups:
        yield f"{name} has no groups. Set them with: pgmlab groups {name} FILE"
        return
    yield f"{name}: {counted(len(found.groups), 'group')}."
    for group in found.groups:
        state = "Nothing is handed in."
        if card := found.cards.get(group.name):
            state = f"{card.work_of}'s work counts." if card.work_of else why_not_graded(card)
        yield f"  {group.name}: {', '.join(group.members)}. {state}"
    if found.alone:
        yield f"In no group, and marked on their own work: {', '.join(found.alone)}"


def _date_lines(name: str, schedule: "Schedule") -> Iterator[str]:
    from pgmlab.record.moments import spelled_out

    if schedule.due is None:
        yield f"{name} has no due date." if schedule.is_released else f"{name} is not released."
        return
    is_past = schedule.due.replace(tzinfo=UTC) < datetime.now(UTC)
    yield f"{name} {'was' if is_past else 'is'} due {spelled_out(schedule.due, schedule.zone)}."
    for student, until in schedule.extensions.items():
        yield f"  {student} has until {spelled_out(until, schedule.zone)}."
