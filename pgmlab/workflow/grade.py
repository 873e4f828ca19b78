"""Grade what has changed in `submitted/`, record it, and bring the feedback up to date."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nbgrader.api import Gradebook

from pgmlab.assignment import Assignment
from pgmlab.course.folder import Course
from pgmlab.errors import CourseError, UserError
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import Result
from pgmlab.judge.soundness import require_sound
from pgmlab.notes import Note
from pgmlab.progress import Progress, no_progress
from pgmlab.record.exemptions import withdrawn
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.recorder import enrol
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.record.submitted import SubmittedFolder, handed_in
from pgmlab.sandbox.ceilings import too_low_for
from pgmlab.text import printable
from pgmlab.workflow.attempts import place_all
from pgmlab.workflow.feedback import write_feedback
from pgmlab.workflow.recording import ResultWriter, prepare
from pgmlab.workflow.renames import follow_renamed_assignment, follow_renamed_students

if TYPE_CHECKING:
    from pgmlab.cluster.pool import ClusterPool


@dataclass(frozen=True)
class Settings:
    landlock: int | None  # its version, or UNCONFINED
    workers: int | None = None
    force: bool = False
    includes: Callable[[str], bool] = lambda student: True
    progress: Progress = no_progress
    scheduler: str | None = None  # Dask's address; its workers always confine


@dataclass
class Outcome:
    """What one run did for one assignment."""

    name: str
    scorecards: list[Scorecard] = field(default_factory=list)
    graded_now: set[str] = field(default_factory=set)
    scores_before: dict[str, float] = field(default_factory=dict)  # automatic ones
    changes: list[Note] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def grade(course: Course, names: Sequence[str], settings: Settings) -> list[Outcome]:
    with course.exclusive(), open_gradebook(course) as gradebook, contextlib.ExitStack() as stack:
        place_all(course, gradebook)
        # First, so that whoever handed in only a later assignment is missing from the earlier.
        enrol(gradebook, (printable(s) for name in names for s in course.submitters(name)))

        @functools.cache
        def pool() -> "Pool | ClusterPool":
            """Started only if there is something to grade."""
            if settings.scheduler is not None:
                from pgmlab.cluster.pool import ClusterPool

                return stack.enter_context(ClusterPool(course.root, settings.scheduler))
            return stack.enter_context(Pool(course.root, settings.landlock, settings.workers))

        return [_Grading(course, gradebook, name, settings, pool).run() for name in names]


@dataclass
class _Grading:
    course: Course
    gradebook: Gradebook
    name: str
    settings: Settings
    pool: Callable[[], "Pool | ClusterPool"]

    def run(self) -> Outcome:
        outcome = Outcome(self.name)
        present = handed_in(self.course, self.name)
        if not present:
            return outcome
        outcome.changes += follow_renamed_assignment(self.course, self.gradebook, self.name)
        outcome.changes += follow_renamed_students(self.course, self.gradebook, self.name, present)
        # The work of one who has left may still count for their group.
        cards = scorecards(self.course, self.gradebook, self.name, present, with_withdrawn=True)
        gone = withdrawn(self.gradebook)
        outcome.scorecards = [card for card in cards if card.student not in gone]
        due = [c.own for c in cards if self._is_due(c.own) and (c.group or c.student not in gone)]
        if due:
            outcome.graded_now = {card.student for card in due}
            outcome.scores_before = {
                s.student: s.result.automatic_score for s in due if s.result and not s.result.cause
            }
            self._grade(
                {student: present[student] for student in sorted(outcome.graded_now)}, outcome
            )
            outcome.scorecards = scorecards(self.course, self.gradebook, self.name, present)
        # Workers that have just graded here render too. Otherwise they start only if needed.
        pool = self.pool() if due and self.settings.scheduler is None else None
        assert pool is None or isinstance(pool, Pool)
        write_feedback(
            self.course, self.gradebook, outcome.scorecards, self.settings.progress, pool
        )
        return outcome

    def _is_due(self, card: Scorecard) -> bool:
        result = card.result
        if card.handed_in is None or not self.settings.includes(card.student):
            return False
        if self.settings.force or result is None or result.is_course_fault:
            return True
        if card.is_outdated:
            return True
        if card.cause:
            return card.cause.calls_for_grading
        folder = self.course.autograded(card.student, self.name)
        return not all((folder / f"{mark.notebook}.ipynb").exists() for mark in result.marks[:1])

    def _grade(self, due: dict[str, SubmittedFolder], outcome: Outcome) -> None:
        prepared = None
        try:
            self.pool().start()
            prepared = prepare(self.course, self.gradebook, self.name)
            outcome.changes += prepared.changes
            if self.settings.scheduler is None and (
                cause := too_low_for(prepared.assignment.limits)
            ):
                raise UserError(f"{self.name} was not graded. {cause}")
            require_sound(self.pool(), prepared.assignment)
            results = self._results(prepared.assignment, due)
        except CourseError as fault:
            failure = Result(cause=str(fault), is_course_fault=True)
            results = ((student, failure) for student in due)

        confined = bool(self.settings.landlock or self.settings.scheduler)
        writer = ResultWriter(self.course, self.gradebook, self.name, prepared, confined)
        for student, result in self.settings.progress(results, len(due), self.name):
            if result.is_course_fault and result.cause not in outcome.faults:
                outcome.faults.append(result.cause)
            writer.write(student, due[student].version, result)

    def _results(
        self, assignment: Assignment, due: dict[str, SubmittedFolder]
    ) -> Iterator[tuple[str, Result]]:
        jobs: Iterable[tuple[str, Job]] = (
            (student, Job(assignment, work.folder))
            for student, work in due.items()
            if not work.problem
        )
        yield from self.pool().grade_all(jobs)
        yield from (
            (student, Result(work.problem)) for student, work in due.items() if work.problem
        )
