"""The threads behind the site. They grade attempts, and keep submitted/ and the marks in step.

All that is still to do is in the gradebook, so after a kill they go on where they were.
"""

import contextlib
import logging
import statistics
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from nbgrader.api import Gradebook

from pgmlab.judge.soundness import Grades
from pgmlab.record import attempts
from pgmlab.record.attempts import Attempt
from pgmlab.record.publications import on_site
from pgmlab.record.returns import returned_at
from pgmlab.record.standing import all_dates
from pgmlab.site.live_course import LiveCourse
from pgmlab.site.lti_resending import Resending
from pgmlab.workflow.attempts import place, reconsider
from pgmlab.workflow.grade_attempts import AttemptGrader
from pgmlab.workflow.pick_up import PickUp

IDLE_SECONDS = 2  # between looks for what no request announces: a turn, a command, the exchange
REST_SECONDS = 5  # after a failure, such as a full disk
RETRY_FAULTS_SECONDS = 600
SLOW_SECONDS = 5  # an assignment that usually takes longer is graded with the projects
TIMED = 15  # so many attempts, lest a few that hang be taken for the rule
log = logging.getLogger("pgmlab.site")


@dataclass(frozen=True)
class Lane:
    """Workers of its own, so that no number of projects can hold up an exercise."""

    pool: Grades
    width: int
    is_slow: bool


class GradingQueue:
    def __init__(self, live: LiveCourse, gradebook: Gradebook) -> None:
        self.live, self.gradebook = live, gradebook
        self.grader = AttemptGrader(live.course, gradebook)
        self.claims = threading.Lock()
        self.in_hand: set[tuple[str, int]] = set()  # the job, and the attempt's id
        self.resting: dict[tuple[str, int], float] = {}
        self.seconds: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=TIMED))
        self.faults_retried_at = -float("inf")
        self.dates: object = None  # as they were when late attempts were last looked at
        self.alarms: list[threading.Event] = []
        self.is_stopping = False

    def start(self, lanes: Iterable[Lane]) -> None:
        self._run(self._place)
        self._run(PickUp(self.live.course, self.live.settings, self.gradebook).poll, timed=True)
        self._run(self._look_again, timed=True)
        self._run(Resending(self.live.course, self.gradebook).poll, timed=True)
        for lane in lanes:
            self._run(partial(self._mark, lane))
            for _ in range(lane.width):
                self._run(partial(self._judge, lane))

    def stop(self) -> None:
        """What is being graded now is dropped, and graded again at the next start."""
        self.is_stopping = self.grader.is_stopping = True
        self.wake()

    def wake(self) -> None:
        for alarm in self.alarms:
            alarm.set()

    def is_grading(self, attempt: Attempt) -> bool:
        return ("judge", attempt.id) in self.in_hand

    def _judge(self, lane: Lane) -> bool:
        with self._claim("judge", partial(self._of, lane, attempts.to_be_judged)) as attempt:
            if attempt:
                self.grader.check(attempt.assignment, lane.pool)
                started = time.monotonic()
                self.grader.judge(attempt, lane.pool)
                self.seconds[attempt.assignment].append(time.monotonic() - started)
        return attempt is not None

    def _mark(self, lane: Lane) -> bool:
        """Only while no student waits for a verdict. With nothing to mark, get ready for them."""
        waiting = self._of(lane, attempts.to_be_judged)
        if any(not self.is_grading(a) and ("judge", a.id) not in self.resting for a in waiting):
            return False
        with self._claim("mark", partial(self._of, lane, attempts.to_be_marked)) as attempt:
            if attempt:
                self.grader.mark(attempt, lane.pool)
        return attempt is not None or self._warm_up(lane)

    def _warm_up(self, lane: Lane) -> bool:
        for name in on_site(self.gradebook):
            is_new = name not in self.grader.checked and self._is_slow(name) == lane.is_slow
            if is_new and not returned_at(self.gradebook, name):
                self.grader.check(name, lane.pool)
                return True
        return False

    def _place(self) -> bool:
        with self._claim("place", partial(attempts.to_be_placed, self.gradebook)) as attempt:
            if attempt:
                place(self.live.course(), self.gradebook, attempt)
        return attempt is not None

    def _look_again(self) -> bool:
        """At attempts that were too late, or that a fault in the course stopped."""
        if (dates := all_dates(self.gradebook)) != self.dates:
            for attempt in attempts.held(self.gradebook):
                reconsider(self.live.course(), self.gradebook, attempt)
            self.dates = dates
        if is_time := time.monotonic() > self.faults_retried_at + RETRY_FAULTS_SECONDS:
            self.faults_retried_at = time.monotonic()
        for name, version in attempts.stopped_by_faults(self.gradebook):
            if is_time or self.grader.version(name) != version:
                attempts.queue_again(self.gradebook, name, version)
        return False

    def _of(self, lane: Lane, find: Callable[[Gradebook], list[Attempt]]) -> list[Attempt]:
        found = find(self.gradebook)
        is_slow = {name: self._is_slow(name) for name in {a.assignment for a in found}}
        ours = [attempt for attempt in found if is_slow[attempt.assignment] == lane.is_slow]
        is_project = self.live.settings().is_project
        return sorted(ours, key=lambda attempt: is_project(attempt.assignment))

    def _is_slow(self, name: str) -> bool:
        seconds = list(self.seconds[name])
        takes_long = len(seconds) == TIMED and statistics.median(seconds) > SLOW_SECONDS
        return takes_long or self.live.settings().is_project(name)

    @contextlib.contextmanager
    def _claim(self, job: str, find: Callable[[], list[Attempt]]) -> Iterator[Attempt | None]:
        """The first that no thread has. One that fails rests, so that it holds up no other."""
        with self.claims:
            now = time.monotonic()
            self.resting = {key: until for key, until in self.resting.items() if until > now}
            taken = self.in_hand | self.resting.keys()
            attempt = next((a for a in find() if (job, a.id) not in taken), None)
            key = job, attempt.id if attempt else 0
            self.in_hand |= {key} if attempt else set()
        self.gradebook.db.remove()  # pages need the connection more than a waiting thread does
        try:
            yield attempt
        except Exception:
            with self.claims:
                self.resting[key] = time.monotonic() + REST_SECONDS
            raise
        finally:
            with self.claims:
                self.in_hand = self.in_hand - {key}

    def _run(self, step: Callable[[], bool], timed: bool = False) -> None:
        """`step` says whether it did anything. One that is `timed` is woken by the clock alone."""
        alarm = threading.Event()

        def repeat() -> None:
            while not self.is_stopping:
                alarm.clear()
                try:
                    has_worked = step()
                except Exception:
                    has_worked = False
                    if not self.is_stopping:
                        log.exception("This failed, and will be tried again. Is the disk full?")
                finally:
                    self.gradebook.db.remove()
                if has_worked:
                    self.wake()
                if timed or not has_worked:
                    alarm.wait(IDLE_SECONDS)

        self.alarms += [] if timed else [alarm]
        threading.Thread(target=repeat, daemon=True).start()
