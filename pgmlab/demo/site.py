"""Put the demo's assignments on the course site, with a link for each role."""

from collections.abc import Sequence

from pgmlab.course.folder import Course
from pgmlab.record.accounts import Role, add_staff
from pgmlab.record.gradebook import open_gradebook
from pgmlab.workflow.links import Link, new_links, site_address
from pgmlab.workflow.publishing import publish_on_site


def open_site(course: Course, names: Sequence[str], student: str) -> list[Link]:
    """The links are new each time, as the old ones cannot be shown again."""
    publish_on_site(course, names)
    with open_gradebook(course) as gradebook:
        staff = [add_staff(gradebook, role, role).id for role in (Role.MARKER, Role.INSTRUCTOR)]
        return new_links(gradebook, site_address(course, gradebook), [student, *staff])
