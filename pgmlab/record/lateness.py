"""When work is due for each student, and what handing it in late costs."""

import math
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from pydantic import Field
from sqlalchemy import bindparam, select

from pgmlab.course.folder import Course, importable
from pgmlab.course.location import CONFIG
from pgmlab.course.rules import Section, read_section
from pgmlab.errors import CourseError
from pgmlab.record.exemptions import excused
from pgmlab.record.extensions import extra_time
from pgmlab.record.groups import Group, groups_of
from pgmlab.record.recorder import SUBMISSIONS
from pgmlab.record.submitted import submitted_at

DAY = timedelta(days=1).total_seconds()
ASSIGNMENT = select(api.Assignment).filter_by(name=bindparam("name"))
EXTENDED = select(SUBMISSIONS.c.student_id, SUBMISSIONS.c.extension).where(
    SUBMISSIONS.c.assignment_id == bindparam("id"), SUBMISSIONS.c.extension.is_not(None)
)


class LateRules(Section):
    percent_per_day: float = Field(ge=0, le=100)  # of the score, for each day begun
    free_days: int = Field(0, ge=0)  # for each student, over the term


class LateRule:
    """`[late]` in course.toml, or else nbgrader's plugin, which may lie in the course folder."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.rules = read_section(course.root, "late", LateRules)
        try:
            with importable(course.root):
                step = AssignLatePenalties(config=course.config)
                step.init_plugin()
        except Exception as error:
            raise CourseError(f"The late penalty in {CONFIG} cannot be used: {error}") from error
        self.plugin = step.plugin_inst

    def penalty(
        self, student: str, score: float, seconds_late: float, free_days: int = 0
    ) -> float | None:
        """On one notebook's score, and never more than it. None if the rule takes nothing."""
        if self.rules:
            charged = max(0, days_begun(seconds_late) - free_days)
            return round(score * min(1, charged * self.rules.percent_per_day / 100), 6) or None
        try:
            penalty = self.plugin.late_submission_penalty(student, score, seconds_late)
            return None if penalty is None else min(max(float(penalty), 0), score)
        except Exception as error:
            raise CourseError(
                f"The late penalty plugin {type(self.plugin).__name__} failed on the work of "
                f"{student}: {type(error).__name__}: {error}"
            ) from error

    def free_days_left(
        self, gradebook: api.Gradebook, name: str, students: Collection[str]
    ) -> dict[str, int]:
        """What each has for this assignment, after the work that was due before it."""
        if not (self.rules and self.rules.free_days and students):
            return {}
        left = dict.fromkeys(students, self.rules.free_days)
        own = due_dates(gradebook, name, students, groups_of(gradebook.db, name))
        for other in set(self.course.assignments()) - {name}:
            groups = groups_of(gradebook.db, other)
            group_of = {student: group for group in groups for student in group.members}
            exempt, stored = excused(gradebook, other), stored_times(gradebook, other)
            for student, due in due_dates(gradebook, other, own, groups).items():
                if (due, other) < (own[student], name) and student not in exempt:
                    group = group_of.get(student) or Group("", [student])
                    _, moment = submitted_at(self.course, other, group.members, group.taken)
                    # Work that has left submitted/ keeps its score, and the days that it spent.
                    moment = moment or min(
                        filter(None, map(stored.get, group.members)), default=due
                    )
                    spent = days_begun((moment - due).total_seconds())
                    left[student] = max(0, left[student] - spent)
        return left


def stored_times(gradebook: api.Gradebook, name: str) -> dict[str, datetime | None]:
    """When each student's graded work was handed in."""
    query = select(SUBMISSIONS.c.student_id, SUBMISSIONS.c.timestamp).join(api.Assignment)
    return dict(gradebook.db.execute(query.where(api.Assignment.name == name)).all())


def days_begun(seconds_late: float) -> int:
    return max(0, math.ceil(seconds_late / DAY))


def due_dates(
    gradebook: api.Gradebook, name: str, students: Collection[str], groups: Sequence[Group]
) -> dict[str, datetime]:
    """With their extensions. Empty if the assignment has no due date."""
    assignment = gradebook.db.scalar(ASSIGNMENT, {"name": name})
    if assignment is None or assignment.duedate is None:
        return {}
    granted = dict(gradebook.db.execute(EXTENDED, {"id": assignment.id}).all())
    granted |= extra_time(gradebook, assignment)
    for group in groups:  # they hand in together, so the longest extension is everyone's
        longest = max(granted.get(student) or timedelta() for student in group.members)
        granted |= dict.fromkeys(group.members, longest)
    return {s: assignment.duedate + (granted.get(s) or timedelta()) for s in students}
