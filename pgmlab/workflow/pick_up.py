"""Make an attempt of whatever students submit to nbgrader's exchange."""

import io
import logging
from collections.abc import Callable

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.course.site_settings import SiteSettings
from pgmlab.errors import UserError
from pgmlab.record.attempt_files import read_upload
from pgmlab.record.attempts import note_picked_up, picked_up
from pgmlab.record.gradebook import transaction
from pgmlab.record.recorder import enrol
from pgmlab.transports.exchange.watching import Arrival, ExchangeWatcher
from pgmlab.workflow.attempts import hand_in

log = logging.getLogger("pgmlab.site")


class PickUp:
    def __init__(
        self,
        course: Callable[[], Course],
        settings: Callable[[], SiteSettings],
        gradebook: Gradebook,
    ) -> None:
        self.course, self.settings, self.gradebook = course, settings, gradebook
        self.watcher: ExchangeWatcher | None = None

    def poll(self) -> bool:
        """Whether anything came. What fails, as on a full disk, is met again by the next poll."""
        course, watcher, self.watcher = self.course(), self.watcher, None
        if watcher is None or watcher.course is not course:
            watcher = ExchangeWatcher(course, picked_up(self.gradebook))
        has_come = False
        for arrival in watcher.poll(course.assignments()):
            has_come = True
            try:
                self._keep(course, arrival)
            except UserError as error:
                log.error(
                    "The work of %r on %s stays in the exchange, for `pgmlab collect`. %s",
                    *(arrival.student, arrival.assignment, error),
                )
        self.watcher = watcher
        return has_come

    def _keep(self, course: Course, arrival: Arrival) -> None:
        upload = read_upload((name, io.BytesIO(data)) for name, data in arrival.files.items())
        enrol(self.gradebook, [arrival.student])
        with transaction(self.gradebook):
            hand_in(
                course,
                self.gradebook,
                self.settings(),
                name=arrival.assignment,
                student=arrival.student,
                upload=upload,
                arrived_at=arrival.arrived,
                secret=arrival.secret,
            )
            note_picked_up(self.gradebook, arrival.key)
