"""Grade one attempt at a time: first for the student to see, then for the mark if it counts.

These are two runs. The first uses practice inputs where seeds could be tried, so it is no mark.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from nbgrader.api import Gradebook

from pgmlab.course.fingerprint import assignment_version
from pgmlab.course.folder import Course
from pgmlab.errors import CourseError
from pgmlab.judge.pool import Job
from pgmlab.judge.result import Result
from pgmlab.judge.soundness import Grades, require_sound
from pgmlab.record import attempts
from pgmlab.record.attempt_files import attempt_folder
from pgmlab.record.attempts import Attempt
from pgmlab.record.hand_in_state import group_of
from pgmlab.record.mirror import mirror_to_nbgrader
from pgmlab.record.scorecard import scorecards
from pgmlab.record.submitted import handed_in, submission_version
from pgmlab.report.early import EarlyFeedback, early_feedback, early_options, shown_early
from pgmlab.report.verdicts import COURSE_FAULT
from pgmlab.workflow.recording import Prepared, ResultWriter, prepare

FAULT_KEPT_SECONDS = 60  # it may pass by itself, as when a cluster comes back
log = logging.getLogger("pgmlab.site")


@dataclass(frozen=True)
class Checked:
    """An assignment whose model solution has been graded."""

    version: str
    prepared: Prepared | None  # None if its source cannot be read
    fault: str
    checked_at: float


class AttemptGrader:
    """Several threads may use it at once."""

    def __init__(self, course: Callable[[], Course], gradebook: Gradebook) -> None:
        self.course, self.gradebook = course, gradebook
        self.checked: dict[str, Checked] = {}
        self.locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self.is_stopping = False  # the workers are being ended, so what they return means nothing

    def judge(self, attempt: Attempt, pool: Grades) -> float:
        """Keep what the student may see of it. Returns its seconds, without the model's."""
        checked, started = self.check(attempt.assignment, pool), time.monotonic()
        early, fault = EarlyFeedback(attempt.assignment, "nothing", COURSE_FAULT), checked.fault
        if checked.prepared and not fault:
            assignment = checked.prepared.assignment
            folder = attempt_folder(self.course(), attempt.id, attempt.sha256)
            result = pool.grade(Job(assignment, folder, early_options(assignment)))
            early = early_feedback(assignment, result)
            if fault := result.cause if result.is_course_fault else "":
                log.error("Attempt %d at %s: %r", attempt.id, attempt.assignment, fault)
        if not self.is_stopping:
            faulty_version = checked.version if fault else None
            attempts.note_judged(self.gradebook, attempt, early.to_json(), faulty_version)
        return time.monotonic() - started

    def mark(self, attempt: Attempt, pool: Grades) -> None:
        """Record its result as `grade` would, if it is still the work in submitted/."""
        course, name, student = self.course(), attempt.assignment, attempt.student
        folder = attempt_folder(course, attempt.id, attempt.sha256)  # it cannot change under us
        version = submission_version(folder)

        def is_submitted() -> bool:
            work = handed_in(course, name, [student]).get(student)
            return work is not None and work.version == version

        with course.exclusive():
            if not is_submitted():
                attempts.note_marked(self.gradebook, attempt)
                return
        checked = self.check(name, pool)
        result = Result(cause=checked.fault, is_course_fault=True)
        if checked.prepared and not checked.fault:
            result = pool.grade(Job(checked.prepared.assignment, folder))
        with course.exclusive():
            if self.is_stopping or self.version(name) != checked.version:
                return  # it is done again
            if is_submitted():
                writer = ResultWriter(course, self.gradebook, name, checked.prepared, confined=True)
                writer.write(student, version, result)
                team = group_of(self.gradebook, name, student).members
                cards = scorecards(course, self.gradebook, name, only=team)
                mirror_to_nbgrader(self.gradebook, name, cards)
            attempts.note_marked(self.gradebook, attempt)

    def check(self, name: str, pool: Grades) -> Checked:
        """Once for each version of the assignment."""
        version = self.version(name)
        with self.locks[name]:
            known = self.checked.get(name)
            is_old = known and known.fault and time.time() > known.checked_at + FAULT_KEPT_SECONDS
            if known is None or known.version != version or is_old:
                known = self.checked[name] = self._check(name, version, pool)
            return known

    def version(self, name: str) -> str:
        try:
            return assignment_version(self.course(), name)
        except CourseError:
            return "unreadable"

    def _check(self, name: str, version: str, pool: Grades) -> Checked:
        prepared, fault = None, ""
        try:
            if not self.course().source_notebooks(name):
                raise CourseError(f"{name} is no longer in source/.")
            prepared = prepare(self.course(), self.gradebook, name)
            self.gradebook.db.remove()  # so as to hold no connection while the model is graded
            shown_early(prepared.assignment)
            require_sound(pool, prepared.assignment)
        except CourseError as error:
            fault = str(error)
            log.error("%s cannot be graded. %s", name, fault)
        return Checked(version, prepared, fault, time.time())
