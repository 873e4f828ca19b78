"""Where a student, or their group, stands for handing in: the dates, and the work that counts."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Any

from nbgrader import api
from sqlalchemy import String, bindparam, func, select

from pgmlab.course.folder import Course
from pgmlab.record.attempts import Attempt, about_to_count, attempts_of
from pgmlab.record.deadlines import released
from pgmlab.record.groups import Group
from pgmlab.record.lateness import LateRule, due_dates
from pgmlab.record.recorder import SUBMISSIONS
from pgmlab.record.submitted import handed_in, submitted_at
from pgmlab.record.tables.people import extensions, members, returns
from pgmlab.record.tables.site import publications

# Built once, as nearly every request of a student's runs them.
NAME, STUDENT = bindparam("name", type_=String), bindparam("student", type_=String)
ASSIGNMENTS = api.Assignment.__table__
FIRST_RETURN = select(func.min(returns.c.returned_at)).where(returns.c.assignment == NAME)
DATES = select(
    select(ASSIGNMENTS.c.duedate).filter_by(name=NAME).label("due"),
    select(publications.c.closes_at).filter_by(assignment=NAME).label("closing"),
    FIRST_RETURN.label("to_anyone"),
    FIRST_RETURN.where(returns.c.student.in_(bindparam("team"))).label("to_team"),
    FIRST_RETURN.where(returns.c.student == STUDENT).label("to_student"),
)
THEIRS = select(members.alias().c.group_name).filter_by(assignment=NAME, student=STUDENT)
GROUP = (
    select(members)
    .filter_by(assignment=NAME, group_name=THEIRS.scalar_subquery())
    .order_by(members.c.student)
)


class Obstacle(Enum):
    """Why an attempt cannot simply be made the one that counts."""

    CLOSED = auto()  # only the instructor can accept it
    LATE = auto()  # it would replace work that was on time, so the student has to confirm


@dataclass(frozen=True)
class HandInState:
    assignment: str
    student: str
    group: Group  # of one, and with no name, for a student who works alone
    due: datetime | None  # with any extension
    closes_at: datetime | None  # by the closing date or the return, whichever is first
    is_returned: bool
    counted: Attempt | None  # None too if work that came by another route counts
    has_work: bool
    handed_in_at: datetime | None
    is_undecided: bool  # they became a group with different work each, so none counts yet

    @property
    def team(self) -> list[str]:
        return self.group.members

    def seconds_late(self, moment: datetime | None) -> float:
        return max(0, (moment - self.due).total_seconds()) if moment and self.due else 0

    def is_closed(self, moment: datetime) -> bool:
        return self.closes_at is not None and moment > self.closes_at

    def counts(self, attempt: Attempt) -> bool:
        return self.counted is not None and self.counted.id == attempt.id

    def obstacle(self, attempt: Attempt, asked_at: datetime) -> Obstacle | None:
        if self.is_closed(asked_at):
            return Obstacle.CLOSED
        has_work_on_time = self.has_work and not self.seconds_late(self.handed_in_at)
        return Obstacle.LATE if has_work_on_time and self.seconds_late(attempt.arrived_at) else None


def hand_in_state(course: Course, gradebook: api.Gradebook, name: str, student: str) -> HandInState:
    group = group_of(gradebook, name, student)
    whose = {"name": name, "student": student, "team": group.members}
    dates = gradebook.db.execute(DATES, whose).one()
    due = dates.due and due_dates(gradebook, name, [student], [group]).get(student)
    is_returned, ends = dates.to_student is not None, [dates.closing, dates.to_anyone]
    if due and due != dates.due:  # the instructor's word to them outlasts both
        ends = [end and max(end, due) for end in ends]
    closes_at = min(filter(None, [*ends, dates.to_team]), default=None)

    # The wish is read first: it is forgotten only once its files are in submitted/.
    moment: datetime | None
    is_undecided = False
    if counted := about_to_count(gradebook, name, group.members):
        has_work, moment = True, counted.arrived_at
    else:
        has_work, moment = submitted_at(course, name, group.members, group.taken)
        same = attempts_of(gradebook, name, group.members, arrived_at=moment) if moment else []
        is_undecided = _is_undecided(course, name, group)
        counted = None if is_undecided else next(iter(same), None)
    return HandInState(
        name, student, group, due, closes_at, is_returned, counted, has_work, moment, is_undecided
    )


def _is_undecided(course: Course, name: str, group: Group) -> bool:
    senders = [member for member in group.members if course.submitted(member, name).is_dir()]
    if len(senders) < 2 or group.taken in senders:
        return False
    return len({work.version for work in handed_in(course, name, senders).values()}) > 1


def group_of(gradebook: api.Gradebook, name: str, student: str) -> Group:
    rows = gradebook.db.execute(GROUP, {"name": name, "student": student}).all()
    if not rows:
        return Group("", [student])
    taken = next((row.student for row in rows if row.is_taken), "")
    return Group(rows[0].group_name, [row.student for row in rows], taken)


def all_dates(gradebook: api.Gradebook) -> list[list[Any]]:
    """To tell whether any has changed: every due date, extension, closing date and group."""
    queries = [
        select(api.Assignment.name, api.Assignment.duedate),
        select(SUBMISSIONS.c.id, SUBMISSIONS.c.extension).where(
            SUBMISSIONS.c.extension.is_not(None)
        ),
        select(extensions),
        select(publications),
        select(members.c.assignment, members.c.student, members.c.group_name),
    ]
    return [list(gradebook.db.execute(query)) for query in queries]


def greatest_penalty(
    course: Course, gradebook: api.Gradebook, state: HandInState, moment: datetime
) -> tuple[float, float]:
    """What full marks would lose if they were handed in at this moment, and what full marks are."""
    rule, late = LateRule(course), state.seconds_late(moment)
    scores = [nb.max_score for nb in released(gradebook, state.assignment).notebooks]
    free = sum(rule.free_days_left(gradebook, state.assignment, [state.student]).values())
    lost = [rule.penalty(state.student, score, late, free) or 0 for score in scores if late]
    return sum(lost), sum(scores)
