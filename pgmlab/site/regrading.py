"""`pgmlab grade`, started from a page. It may take longer than a browser waits."""

import logging
import threading
from dataclasses import dataclass, field

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.workflow.grade import Outcome, Settings, grade

log = logging.getLogger("pgmlab.site")


@dataclass
class Regrading:
    running: set[str] = field(default_factory=set)
    ended: dict[str, Outcome] = field(default_factory=dict)  # the last run of each assignment

    def start(self, course: Course, name: str, settings: Settings) -> None:
        if name not in self.running:
            self.running.add(name)
            threading.Thread(target=self._run, args=(course, name, settings), daemon=True).start()

    def _run(self, course: Course, name: str, settings: Settings) -> None:
        try:
            (outcome,) = grade(course, [name], settings)
            outcome.scorecards = []
        except Exception as error:
            outcome = Outcome(name, faults=[str(error)])
            if not isinstance(error, UserError):
                log.exception("Grading %s failed.", name)
        self.ended[name] = outcome
        self.running.discard(name)
