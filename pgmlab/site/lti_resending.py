"""While the site runs, the platform gets what a return could not send, and later corrections."""

import math
import time
from collections.abc import Callable

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.record.lti_marks import sending_problems, unsent_marks
from pgmlab.record.scorecard import scorecards
from pgmlab.workflow.lti_marks import send_marks

AFTER_FAILURE_SECONDS = 60
USUAL_SECONDS = 600  # looking for corrections reads the marks of the whole class


class Resending:
    def __init__(self, course: Callable[[], Course], gradebook: Gradebook) -> None:
        self.course, self.gradebook = course, gradebook
        self.looked_at: dict[str, float] = {}

    def poll(self) -> bool:
        """One assignment at a time, so that pages stay quick."""
        for name, problem in sending_problems(self.gradebook).items():
            pause = AFTER_FAILURE_SECONDS if problem else USUAL_SECONDS
            if time.monotonic() >= self.looked_at.get(name, -math.inf) + pause:
                self.looked_at[name], course = time.monotonic(), self.course()
                cards = scorecards(course, self.gradebook, name)
                if problem or unsent_marks(self.gradebook, name, cards):
                    send_marks(course, self.gradebook, name)
                break
        return False
