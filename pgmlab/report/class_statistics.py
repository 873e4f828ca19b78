"""What the class's results on one assignment say about the class, and about the questions."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pgmlab.judge.result import CellResult
from pgmlab.record.recorder import cell_key
from pgmlab.record.scorecard import Scorecard

BINS = 10
FEWEST_SUSPICIOUS = 3  # strong students; fewer may fail by chance
SUSPICIOUS_GAP = 0.25  # by which their rate of failure exceeds that of the others


@dataclass
class Question:
    """A cell with points, and each student's mark on it."""

    key: str
    title: str
    points: float
    is_test: bool
    marks: dict[str, CellResult] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)  # those that wait for nobody

    @property
    def passed(self) -> set[str]:
        return {student for student, score in self.scores.items() if score >= self.points}

    @property
    def blank(self) -> set[str]:
        unpassed = self.scores.keys() - self.passed
        return {student for student in unpassed if self.marks[student].status == "not_attempted"}

    @property
    def failed(self) -> set[str]:
        return self.scores.keys() - self.passed - self.blank

    @property
    def mean(self) -> float | None:
        """Of the answers that are not blank, as blank ones are settled before any is marked."""
        scores = [self.scores[student] for student in self.passed | self.failed]
        return statistics.fmean(scores) if scores else None


@dataclass
class Group:
    """Students who went wrong in the same way."""

    mark: CellResult  # of one of them
    students: list[str]
    titles: list[str]


@dataclass(frozen=True)
class Suspect:
    question: Question
    strong_failed: int
    strong: int
    others_failed: int
    others: int


@dataclass(frozen=True)
class Distribution:
    scores: list[float]
    out_of: float
    is_automatic_only: bool

    @property
    def counts(self) -> list[int]:
        """By tenth of the points. The last includes full marks."""
        tenths = [math.floor(round(BINS * score / (self.out_of or 1), 6)) for score in self.scores]
        return [sum(min(tenth, BINS - 1) == at for tenth in tenths) for at in range(BINS)]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def median(self) -> float:
        return statistics.median(self.scores)


def questions(graded: Sequence[Scorecard]) -> list[Question]:
    """In the notebooks' order."""
    found: dict[str, Question] = {}
    for card in graded:
        for mark in card.result.marks if card.result else ():
            key = cell_key(mark.notebook, mark.name)
            cell = card.cells.get(key)
            if cell is None or not cell.points:
                continue
            question = found.setdefault(key, Question(key, mark.title, cell.points, mark.is_test))
            question.marks[card.student] = mark
            if cell.score is not None and not cell.is_waiting:
                question.scores[card.student] = cell.score
    return list(found.values())


def distribution(graded: Sequence[Scorecard], asked: Sequence[Question]) -> Distribution:
    """Before late penalties. Until all is marked, of the tests alone: unmarked is not zero."""
    if all(card.status == "graded" for card in graded):
        return Distribution([s.raw_score or 0 for s in graded], graded[0].max_score, False)
    tests = [question for question in asked if question.is_test]
    scores = [sum(s.cells[q.key].score or 0 for q in tests if q.key in s.cells) for s in graded]
    return Distribution(scores if tests else [], sum(q.points for q in tests), True)


def named_mistakes(asked: Sequence[Question]) -> list[Group]:
    """The commonest first. A student counts once, however many criteria the mistake fails."""
    groups: dict[str, Group] = {}
    for question in asked:
        for student in sorted(question.failed):
            if (mark := question.marks[student]).mistake:
                group = groups.setdefault(mark.message, Group(mark, [], []))
                group.students = sorted({*group.students, student})
                group.titles = list(dict.fromkeys([*group.titles, question.title]))
    return sorted(groups.values(), key=lambda group: -len(group.students))


def same_outputs(asked: Sequence[Question]) -> list[Group]:
    """Students with one wrong output that no named mistake explains. The largest group first."""
    groups: dict[tuple[str, ...], Group] = {}
    for question in asked:
        by_output = defaultdict(list)
        for student in sorted(question.failed):
            if (mark := question.marks[student]).output_digest and not mark.mistake:
                by_output[mark.output_digest].append(student)
        for students in by_output.values():
            if len(students) > 1:
                group = Group(question.marks[students[0]], students, [])
                groups.setdefault(tuple(students), group).titles.append(question.title)
    return sorted(groups.values(), key=lambda group: -len(group.students))


def suspects(asked: Sequence[Question]) -> list[Suspect]:
    """Tests that at least half of the strong students fail, or that they fail more than others."""
    tests = [question for question in asked if question.is_test]
    found = []
    for question in tests:
        tried = question.passed | question.failed
        strong = _strong([test for test in tests if test is not question]) & tried
        others = tried - strong
        failed, others_failed = len(strong & question.failed), len(others & question.failed)
        if failed < FEWEST_SUSPICIOUS:
            continue
        rate = failed / len(strong)
        if rate >= 0.5 or (others and rate - others_failed / len(others) >= SUSPICIOUS_GAP):
            found.append(Suspect(question, failed, len(strong), others_failed, len(others)))
    return found


def _strong(tests: Sequence[Question]) -> set[str]:
    """The top third on these tests, with ties, if they earned at least half of the points."""
    totals: dict[str, float] = defaultdict(float)
    for test in tests:
        for student, score in test.scores.items():
            totals[student] += score
    if not totals:
        return set()
    last_of_third = sorted(totals.values(), reverse=True)[math.ceil(len(totals) / 3) - 1]
    least = max(last_of_third, sum(test.points for test in tests) / 2)
    return {student for student, total in totals.items() if total >= least - 1e-9}
