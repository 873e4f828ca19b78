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
from pgmlab.record.hand_in_state import all_dates
from pgmlab.record.publications import on_site
from pgmlab.record.returns import returned_at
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
RUSH_VERDICTS, RUSH_SECONDS = 10, 4  # while verdicts are given this fast, the marks wait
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
        self.judged_at = deque([-float("inf")] * RUSH_VERDICTS, RUSH_VERDICTS)
        self.returned: set[str] = set()  # not worth getting ready for
        self.faults_retried_at = -float("inf")
        self.dates: object = None  # as they were when late attempts were last looked at
        self.alarms: list[threading.Event] = []
        self.marking_alarms: list[threading.Event] = []
        self.is_stopping = False

    def start(self, lanes: Iterable[Lane]) -> None:
        self._run(self._place)
        self._run(PickUp(self.live.course, self.live.settings, self.gradebook).poll, timed=True)
        self._run(self._look_again, timed=True)
        self._run(Resending(self.live.course, self.gradebook).poll, timed=True)
        for lane in lanes:
            self.marking_alarms.append(self._run(partial(self._mark, lane)))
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
        with self._claim("judge", partial(self._next_up, lane)) as attempt:
            if attempt:
                seconds = self.grader.judge(attempt, lane.pool)
                self.seconds[attempt.assignment].append(seconds)
                self.judged_at.append(time.monotonic())
        return attempt is not None

    def _next_up(self, lane: Lane) -> list[Attempt]:
        """A student has one worker at a time, or their code that hangs could take them all."""
        waiting = self._of(lane, attempts.to_be_judged)
        served = {attempt.student for attempt in waiting if self.is_grading(attempt)}
        return [attempt for attempt in waiting if attempt.student not in served]

    def _mark(self, lane: Lane) -> bool:
        """Only while no student waits for a verdict. With nothing to mark, get ready for them."""
        is_a_rush = time.monotonic() < self.judged_at[0] + RUSH_SECONDS
        if is_a_rush or any(("judge", a.id) not in self.resting for a in self._next_up(lane)):
            return False
        with self._claim("mark", partial(self._of, lane, attempts.to_be_marked)) as attempt:
            if attempt:
                self.grader.mark(attempt, lane.pool)
        return attempt is not None or self._warm_up(lane)

    def _warm_up(self, lane: Lane) -> bool:
        for name in on_site(self.gradebook):
            if name in self.grader.checked or name in self.returned:
                continue
            if returned_at(self.gradebook, name):
                self.returned.add(name)
            elif self._is_slow(name) == lane.is_slow:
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
        if not (found := find(self.gradebook)):
            return []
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

    def _run(self, step: Callable[[], bool], timed: bool = False) -> threading.Event:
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
                if has_worked:  # but for a pick-up, work that is done can only call for a mark
                    for other in self.alarms if timed else self.marking_alarms:
                        other.set()
                if timed or not has_worked:
                    alarm.wait(IDLE_SECONDS)

        self.alarms += [] if timed else [alarm]
        threading.Thread(target=repeat, daemon=True).start()
        return alarm
