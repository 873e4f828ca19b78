"""Set and read due dates and extensions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from zoneinfo import ZoneInfo

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record import deadlines
from pgmlab.record.gradebook import open_gradebook, transaction
from pgmlab.record.moments import NoZone, read_moment
from pgmlab.record.settings import course_zone
from pgmlab.record.students import Students

END_OF_DAY = time(23, 59, 59)


@dataclass
class Schedule:
    """Times are in UTC, to be shown in `zone`."""

    zone: ZoneInfo | None
    is_released: bool = False
    due: datetime | None = None
    extensions: dict[str, datetime] = field(default_factory=dict)  # those that end after `due`


def set_due(
    course: Course,
    name: str,
    typed: str | None,
    students: Sequence[str] = (),
    timezone: str | None = None,
) -> None:
    """The due date or, with `students`, their extension. `typed` None removes it.

    `timezone` becomes the course's. A day alone means its end.
    """
    with open_gradebook(course) as gradebook, transaction(gradebook):
        zone = course_zone(gradebook, timezone)
        moment = None if typed is None else _read(typed, zone)
        for student in map(Students(gradebook).one_called, students):
            deadlines.extend(gradebook, name, student, moment)
        if not students:
            deadlines.set_due_date(gradebook, name, moment)


def set_time_zone(course: Course, timezone: str) -> None:
    with open_gradebook(course) as gradebook:
        course_zone(gradebook, timezone)


def schedules(course: Course, names: Sequence[str]) -> dict[str, Schedule]:
    with open_gradebook(course) as gradebook:
        zone = course_zone(gradebook)
        dates = {assignment.name: assignment.duedate for assignment in gradebook.assignments}
        found = {name: Schedule(zone, name in dates, dates.get(name)) for name in names}
        for name, schedule in found.items():
            if schedule.due:
                granted = deadlines.granted(gradebook, name).items()
                schedule.extensions = {s: until for s, until in granted if until > schedule.due}
    return found


def schedule(course: Course, name: str) -> Schedule:
    return schedules(course, [name])[name]


def _read(text: str, zone: ZoneInfo | None) -> datetime:
    try:
        return read_moment(text, zone, END_OF_DAY)
    except NoZone as error:
        raise UserError(f"{error} Say it once, like --timezone Europe/Paris.") from error
    except ValueError as error:
        raise UserError(str(error)) from error
