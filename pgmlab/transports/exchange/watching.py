"""Notice what Assignment List's Submit leaves in the exchange, for a site that keeps running."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import Unreadable
from pgmlab.intake.files import EXCHANGE_FILES
from pgmlab.record.history import utc_now
from pgmlab.record.submission_store import SECRET_FILE
from pgmlab.text import printable
from pgmlab.transports.exchange import inbound
from pgmlab.transports.exchange.folders import configured_exchange
from pgmlab.transports.exchange.privacy import require_private_course

SETTLING = timedelta(seconds=1)  # nbgrader writes the secret just after the timestamp


class Arrival(NamedTuple):
    key: str  # names this submission for good
    assignment: str
    student: str
    files: dict[str, bytes]  # the student's own
    arrived: datetime  # in UTC, by the file system's clock
    secret: bytes  # store it with the files, or the exchange cannot return their feedback


class ExchangeWatcher:
    """It stores nothing. A poll that finds nothing new costs one listing of a folder."""

    def __init__(self, course: Course, known: Iterable[str] = ()) -> None:
        """`known` are the keys of arrivals that were dealt with before."""
        self.course, self.exchange = course, configured_exchange(course)
        self.known = set(known)
        self.refused: set[inbound.Submitted] = set()  # read again only once they change

    def poll(self, names: Sequence[str]) -> Iterator[Arrival]:
        """The oldest first. One comes again if the loop is left while it is being dealt with."""
        if self.exchange is None or not self.exchange.inbound.is_dir():
            return
        paths = [p for p in self.exchange.inbound.iterdir() if printable(p.name) not in self.known]
        found = [(inbound.look_at(path, name), name) for path in paths for name in names]
        settled = utc_now() - SETTLING
        new = {f: n for f, n in found if f and f not in self.refused and f.changed <= settled}
        if new:
            require_private_course(self.course)
            self.exchange.secure()
        limits = {n: read_source(self.course, n).assignment.limits for n in set(new.values())}
        for folder in sorted(new, key=lambda folder: folder.order):
            student, delivery = inbound.owner_of(folder), None
            with contextlib.suppress(Unreadable):
                delivery = inbound.read(folder, limits[new[folder]])
            if delivery is None or not isinstance(student, str):
                self.refused.add(folder)  # `pgmlab collect` says why
                continue
            key, secret = printable(folder.path.name), delivery.files.get(SECRET_FILE, b"")
            files = {n: data for n, data in delivery.files.items() if n not in EXCHANGE_FILES}
            yield Arrival(key, new[folder], student, files, delivery.changed, secret)
            self.known.add(key)
