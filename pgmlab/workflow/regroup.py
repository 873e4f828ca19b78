"""Change an assignment's groups, and keep the feedback in step."""

from dataclasses import dataclass

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.progress import Progress, no_progress
from pgmlab.record import groups as record
from pgmlab.record.gradebook import open_gradebook, transaction
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.record.students import Students
from pgmlab.transports.lms.group_list import read_groups
from pgmlab.transports.lms.table import Upload
from pgmlab.transports.remarks import Remark
from pgmlab.workflow.feedback import refresh_feedback


@dataclass
class Grouping:
    groups: list[record.Group]
    cards: dict[str, Scorecard]  # by the name of each group that has handed in
    alone: list[str]  # the students who are in none


def set_groups(
    course: Course, name: str, upload: Upload | None, progress: Progress = no_progress
) -> list[Remark]:
    """Replace them with those of a class list that has a column of groups. None removes them."""
    with course.exclusive(), open_gradebook(course) as gradebook, transaction(gradebook):
        groups, remarks = read_groups(gradebook, upload) if upload else ({}, [])
        record.set_groups(course, gradebook, name, groups)
    refresh_feedback(course, name, progress)
    return remarks


def take_work(course: Course, name: str, student: str, progress: Progress = no_progress) -> None:
    """Where a group's members handed in different work, count this member's."""
    with open_gradebook(course) as gradebook:
        student = Students(gradebook).one_called(student)
        if not course.submitted(student, name).is_dir():
            raise UserError(f"{student} has handed in nothing for {name}.")
        record.take(gradebook, name, student)
    refresh_feedback(course, name, progress)


def grouping(course: Course, name: str) -> Grouping:
    with open_gradebook(course) as gradebook:
        groups, found = record.groups_of(gradebook.db, name), scorecards(course, gradebook, name)
    members = {student for group in groups for student in group.members}
    alone = [card.student for card in found if card.student not in members]
    return Grouping(groups, {card.group: card for card in found if card.group}, alone)
