"""Put assignments on the course site, and close them."""

from collections.abc import Sequence
from datetime import datetime

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.record.deadlines import released
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.moments import read_moment
from pgmlab.record.publications import put_on_site, set_closing_date
from pgmlab.record.settings import course_zone
from pgmlab.workflow.due_dates import END_OF_DAY
from pgmlab.workflow.release import note_handed_out, released_folder


def publish_on_site(course: Course, names: Sequence[str]) -> None:
    """Release them first. A later correction reaches students when this is done again."""
    note_handed_out(course, names)
    with open_gradebook(course) as gradebook:
        for name in names:
            put_on_site(gradebook, name, released_folder(read_source(course, name)))


def close_at(course: Course, name: str, typed: str | None) -> datetime | None:
    """None takes the closing date away."""
    with open_gradebook(course) as gradebook:
        try:
            moment = read_moment(typed, course_zone(gradebook), END_OF_DAY) if typed else None
        except ValueError as error:
            raise UserError(str(error)) from error
        due = released(gradebook, name).duedate
        if moment and due and moment < due:
            raise UserError("An assignment cannot close before it is due. Nothing was changed.")
        set_closing_date(gradebook, name, moment)
    return moment
