"""Bring each student's latest work from the exchange into `submitted/`."""

import contextlib
import hashlib
import stat
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import Unreadable
from pgmlab.intake.files import EXCHANGE_FILES, TIMESTAMP
from pgmlab.limits import Limits
from pgmlab.record.attempts import picked_up
from pgmlab.record.deadlines import due_for
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.submission_store import read_stamp, stamp, store_submission, stored_files
from pgmlab.record.submitted import exchange_file
from pgmlab.text import printable
from pgmlab.transports.exchange import inbound
from pgmlab.transports.exchange.folders import Exchange, required_exchange
from pgmlab.transports.exchange.inbound import Delivery, Submitted
from pgmlab.transports.exchange.privacy import require_private_course
from pgmlab.transports.remarks import Collected, Remark, RemarkKind

# A digest of what was collected, so that collecting again keeps an instructor's repairs.
RECEIPT = ".collected"
CLOCK_SLACK = timedelta(minutes=2)


def collect_inbound(course: Course, name: str, includes: Callable[[str], bool]) -> Collected:
    exchange = required_exchange(course)
    require_private_course(course)
    exchange.secure()
    with course.exclusive():
        inbox = _Inbox(course, exchange, name)
        done = Collected(remarks=inbox.remarks)
        for student in filter(includes, inbox.students):
            if files := inbox.fresh_work(student):
                done.changes[student] = store_submission(course, student, name, files)
            elif course.submitted(student, name).exists():
                done.changes[student] = "unchanged"
            if not _has_private_home(student):
                inbox.remark(RemarkKind.OPEN_HOME, student=student)
    return done


def uncollected(course: Course, exchange: Exchange, name: str) -> list[str]:
    """The students whose work `collect` would bring in."""
    inbox = _Inbox(course, exchange, name)
    return [student for student in inbox.students if inbox.fresh_work(student)]


class _Inbox:
    def __init__(self, course: Course, exchange: Exchange, name: str) -> None:
        self.course, self.exchange, self.name = course, exchange, name
        self.remarks: list[Remark] = []
        self.entries: dict[str, list[Submitted]] = defaultdict(list)  # the latest first
        found = inbound.folders_of(exchange.inbound, name)
        for entry in sorted(found, key=lambda entry: entry.order, reverse=True):
            if isinstance(owner := inbound.owner_of(entry), Remark):
                self.remarks.append(owner)
            else:
                self.entries[owner].append(entry)
        self.students = sorted(self.entries)
        with open_gradebook(course, create=False) as gradebook:
            self.picked_up = picked_up(gradebook)
        self.limits = read_source(course, name).assignment.limits if found else Limits()

    def remark(self, kind: RemarkKind, **details: object) -> None:
        self.remarks.append(Remark(kind, **details))

    def fresh_work(self, student: str) -> dict[str, bytes] | None:
        """The files to store, or None if `submitted/` is to stay as it is."""
        if printable(self.entries[student][0].path.name) in self.picked_up:
            return None  # the site made it an attempt, and knows which one counts
        folder = self.course.submitted(student, self.name)
        chosen = self._choose(student)
        if chosen is None:
            return None
        entry, delivery = chosen
        receipt, stored_time = _digest(delivery.files), read_stamp(exchange_file(folder, TIMESTAMP))
        if receipt == exchange_file(folder, RECEIPT):
            return None
        if stored_time and _work(stored_files(folder)) == _work(delivery.files):
            time = min(stored_time, delivery.changed)
        elif stored_time and delivery.changed <= stored_time and not self.exchange.prefers_on_time:
            return None
        else:
            time = self._first_handed_in(student, delivery)
        self._remark_on(student, entry, delivery)
        return delivery.files | {TIMESTAMP: stamp(time), RECEIPT: receipt}

    def _choose(self, student: str) -> tuple[Submitted, Delivery] | None:
        due = self._due(student) if self.exchange.prefers_on_time else None
        late = None
        for entry in self.entries[student]:
            try:
                delivery = inbound.read(entry, self.limits)
            except Unreadable as why:
                name = printable(entry.path.name)
                self.remark(RemarkKind.NOT_COLLECTED, student=student, folder=name, why=str(why))
                continue
            if due is None or delivery.changed <= due:
                return entry, delivery
            late = late or (entry, delivery)
        return late

    def _first_handed_in(self, student: str, delivery: Delivery) -> datetime:
        """Submitting the same work once more does not make it late."""
        time = delivery.changed
        for entry in self.entries[student]:
            with contextlib.suppress(Unreadable):
                if entry.changed < time:
                    earlier = inbound.read(entry, self.limits)
                    if _work(earlier.files) != _work(delivery.files):
                        break
                    time = min(time, earlier.changed)
        return time

    def _due(self, student: str) -> datetime | None:
        with open_gradebook(self.course) as gradebook:
            return due_for(gradebook, self.name, student)

    def _remark_on(self, student: str, entry: Submitted, delivery: Delivery) -> None:
        if entry.claimed_student != student:
            self.remark(RemarkKind.OTHER_NAME, student=student, name=entry.claimed_student)
        if not entry.claimed_time or abs(delivery.changed - entry.claimed_time) > CLOCK_SLACK:
            claimed = (
                f"{entry.claimed_time:%Y-%m-%d %H:%M} UTC" if entry.claimed_time else "no time"
            )
            times = {"claimed": claimed, "changed": delivery.changed}
            self.remark(RemarkKind.OTHER_TIME, student=student, **times)
        for file, obstacle in delivery.left_out.items():
            why = obstacle.value.format(file_mb=self.limits.file_mb)
            self.remark(RemarkKind.FILE_LEFT_OUT, student=student, file=file, why=why)


def _work(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: data for name, data in files.items() if name not in (*EXCHANGE_FILES, RECEIPT)}


def _digest(files: Mapping[str, bytes]) -> bytes:
    parts = [(name, hashlib.sha256(data).hexdigest()) for name, data in sorted(files.items())]
    return hashlib.sha256(ascii(parts).encode()).hexdigest().encode()


def _has_private_home(student: str) -> bool:
    """Their work is there, and so is the secret that names their feedback."""
    try:
        import pwd

        return not Path(pwd.getpwnam(student).pw_dir).stat().st_mode & stat.S_IXOTH
    except OSError:
        return True
