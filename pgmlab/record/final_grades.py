"""Each student's final grade, and how it is made up."""

import statistics
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from nbgrader.api import Gradebook

from pgmlab.course.final_rules import FinalRules, PartRules
from pgmlab.course.folder import Course
from pgmlab.record.causes import Cause
from pgmlab.record.history import utc_now
from pgmlab.record.paper_marks import paper_maxima
from pgmlab.record.returns import returned_to
from pgmlab.record.scorecard import Scorecard, scorecards


class State(Enum):
    COUNTS = auto()
    MISSED = auto()  # counts as 0
    EXCUSED = auto()
    # Each of the rest leaves the final grade empty.
    TO_GRADE = auto()
    UNREADABLE = auto()
    TO_MARK = auto()
    NOT_DUE = auto()
    NO_DUE_DATE = auto()
    NO_PAPER_MARK = auto()
    NOT_RETURNED = auto()  # only as a student sees it


@dataclass
class Item:
    """One assignment. `card` is None where its mark is not to be shown."""

    name: str
    state: State
    card: Scorecard | None = None
    is_dropped: bool = False

    @property
    def share(self) -> float | None:
        if self.state is State.MISSED:
            return 0
        if self.state is not State.COUNTS or not self.card:
            return None
        return (self.card.score or 0) / self.card.max_score

    @property
    def is_open(self) -> bool:
        return self.share is None and self.state is not State.EXCUSED


@dataclass
class Part:
    name: str
    rules: PartRules
    scale: float
    items: list[Item]

    def __post_init__(self) -> None:
        """One assignment always stays, however many are to be dropped."""
        known = sorted((i for i in self.items if i.share is not None), key=lambda i: i.share or 0)
        for item in known[:-1][: self.rules.drop_lowest]:
            item.is_dropped = True

    @property
    def so_far(self) -> float | None:
        shares = [i.share for i in self.items if i.share is not None and not i.is_dropped]
        return self.scale * statistics.fmean(shares) if shares else None

    @property
    def grade(self) -> float | None:
        return None if any(item.is_open for item in self.items) else self.so_far


@dataclass
class FinalGrade:
    student: str
    scale: float
    parts: list[Part]

    @property
    def items(self) -> list[Item]:
        return [item for part in self.parts for item in part.items]

    @property
    def so_far(self) -> float | None:
        """Over the parts that have a mark yet."""
        known = [(part.so_far, part.rules.weight) for part in self.parts if part.so_far is not None]
        return statistics.fmean([g for g, _ in known], [w for _, w in known]) if known else None

    @property
    def grade(self) -> float | None:
        return None if any(item.is_open for item in self.items) else self.so_far


def final_grades(
    course: Course,
    gradebook: Gradebook,
    rules: FinalRules,
    uncollected: Collection[tuple[str, str]],  # each an assignment and a student
    *,
    only: Collection[str] | None = None,
    as_returned: bool = False,
) -> list[FinalGrade]:
    """`as_returned` is for students' eyes: it knows no mark that has not been returned to them."""
    notebooks, now = course.assignments(), utc_now()
    by_part = rules.assignments_by_part([*notebooks, *paper_maxima(gradebook)])
    items: dict[str, dict[str, Item]] = {}
    for name in (name for names in by_part.values() for name in names):
        returned = returned_to(gradebook, name)
        for card in scorecards(course, gradebook, name, only=only):
            item = Item(name, _state(card, name in notebooks, now), card)
            if (name, card.student) in uncollected and not card.is_excused:
                item = Item(name, State.TO_GRADE)
            if as_returned and card.has_work and card.student not in returned:
                item = Item(name, State.EXCUSED if card.is_excused else State.NOT_RETURNED)
            if item.state is not State.COUNTS or card.max_score:  # 0 of 0 is no share
                items.setdefault(card.student, {})[name] = item

    def part_of(student: str, part: str) -> Part:
        # One whom only a new folder in submitted/ makes known has no card for the rest.
        theirs = [items[student][name] for name in by_part[part] if name in items[student]]
        return Part(part, rules.parts[part], rules.scale, theirs)

    return [
        FinalGrade(student, rules.scale, [part_of(student, part) for part in by_part])
        for student in sorted(items)
    ]


def _state(card: Scorecard, is_notebook: bool, now: datetime) -> State:
    if card.is_excused:
        return State.EXCUSED
    if card.status == "graded":
        return State.COUNTS
    if card.status == "needs_marking":
        return State.TO_MARK
    if card.status == "not_graded":
        return State.UNREADABLE if card.cause is Cause.UNREADABLE else State.TO_GRADE
    if not is_notebook:
        return State.NO_PAPER_MARK
    if card.due is None:
        return State.NO_DUE_DATE
    return State.MISSED if card.due < now else State.NOT_DUE
