"""Bring each student's latest work from the exchange into `submitted/`."""

import contextlib
import hashlib
import os
import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import Unreadable
from pgmlab.intake.files import EXCHANGE_FILES, TIMESTAMP
from pgmlab.limits import Limits
from pgmlab.record.dates import parse_utc
from pgmlab.record.deadlines import granted, released
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.submission_store import is_usable_id, store_submission, stored_files
from pgmlab.record.submitted import exchange_file
from pgmlab.text import printable
from pgmlab.transports.exchange import inbound
from pgmlab.transports.exchange.folders import Exchange, required_exchange
from pgmlab.transports.exchange.inbound import Delivery, Entry
from pgmlab.transports.exchange.privacy import require_private_course

# A digest of what was collected, so that collecting again keeps an instructor's repairs.
RECEIPT = ".collected"
CLOCK_SLACK = timedelta(minutes=2)


def collect(
    course: Course, name: str, includes: Callable[[str], bool] = lambda student: True
) -> list[str]:
    exchange = required_exchange(course)
    require_private_course(course)
    exchange.secure()
    with course.exclusive():
        inbox = _Inbox(course, exchange, name)
        counts: Counter[str] = Counter()
        for student in filter(includes, inbox.students):
            files = inbox.fresh_work(student)
            change = store_submission(course, student, name, files) if files else "unchanged"
            counts[change] += course.submitted(student, name).exists()
            if not _has_private_home(student):
                inbox.remark(student, "Other accounts can enter their home folder. Close it.")
    told = ", ".join(f"{counts[change]} {change}" for change in ("new", "updated", "unchanged"))
    return [f"Collected {name}: {told}.", *inbox.remarks]


def uncollected(course: Course, exchange: Exchange, name: str) -> list[str]:
    """The students whose work `collect` would bring in."""
    inbox = _Inbox(course, exchange, name)
    return [student for student in inbox.students if inbox.fresh_work(student)]


class _Inbox:
    def __init__(self, course: Course, exchange: Exchange, name: str) -> None:
        self.course, self.exchange, self.name = course, exchange, name
        self.remarks: list[str] = []
        self.entries: dict[str, list[Entry]] = defaultdict(list)  # the latest first
        found = inbound.entries(exchange.inbound, name)
        for entry in sorted(found, key=lambda entry: entry.order, reverse=True):
            if student := self._owner(entry):
                self.entries[student].append(entry)
        self.students = sorted(self.entries)
        self.limits = read_source(course, name).assignment.limits if found else Limits()

    def remark(self, student: str, text: str) -> None:
        self.remarks.append(f"  {student}: {text}")

    def fresh_work(self, student: str) -> dict[str, bytes] | None:
        """The files to store, or None if `submitted/` is to stay as it is."""
        folder = self.course.submitted(student, self.name)
        chosen = self._choose(student)
        if chosen is None:
            return None
        entry, delivery = chosen
        receipt, stored_time = _digest(delivery.files), _stored_time(folder)
        if receipt == exchange_file(folder, RECEIPT):
            return None
        if stored_time and _work(stored_files(folder)) == _work(delivery.files):
            time = min(stored_time, delivery.changed)
        elif stored_time and delivery.changed <= stored_time and not self.exchange.prefers_on_time:
            return None
        else:
            time = self._first_handed_in(student, delivery)
        self._remark_on(student, entry, delivery)
        stamp = f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()
        return delivery.files | {TIMESTAMP: stamp, RECEIPT: receipt}

    def _owner(self, entry: Entry) -> str | None:
        try:
            import pwd  # Windows has none

            owner = pwd.getpwuid(entry.uid).pw_name
        except KeyError:
            owner = ""
        if not is_usable_id(owner):
            why = f"Its owner, uid {entry.uid}, has no account name that can be a student's id."
        elif entry.uid == os.geteuid() and owner != entry.claimed_student:
            why = "It comes from your own account. Each student needs one of their own."
        else:
            return owner
        self.remark(printable(entry.path.name), f"NOT COLLECTED. {why}")
        return None

    def _choose(self, student: str) -> tuple[Entry, Delivery] | None:
        due = self._due(student) if self.exchange.prefers_on_time else None
        late = None
        for entry in self.entries[student]:
            try:
                delivery = inbound.read(entry, self.limits)
            except Unreadable as why:
                self.remark(student, f"NOT COLLECTED: {printable(entry.path.name)}. {why}")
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
            usual = released(gradebook, self.name).duedate
            return usual and max(usual, granted(gradebook, self.name).get(student, usual))

    def _remark_on(self, student: str, entry: Entry, delivery: Delivery) -> None:
        if entry.claimed_student != student:
            self.remark(
                student,
                f"Handed in under the name '{entry.claimed_student}'. "
                "It counts for the account that it came from.",
            )
        if not entry.claimed_time or abs(delivery.changed - entry.claimed_time) > CLOCK_SLACK:
            claimed = (
                f"{entry.claimed_time:%Y-%m-%d %H:%M} UTC" if entry.claimed_time else "no time"
            )
            self.remark(
                student,
                f"Its name gives {claimed}, but it was last changed at "
                f"{delivery.changed:%Y-%m-%d %H:%M} UTC. The name is not believed.",
            )
        for text in delivery.left_out:
            self.remark(student, text)


def _work(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: data for name, data in files.items() if name not in (*EXCHANGE_FILES, RECEIPT)}


def _digest(files: Mapping[str, bytes]) -> bytes:
    parts = [(name, hashlib.sha256(data).hexdigest()) for name, data in sorted(files.items())]
    return hashlib.sha256(ascii(parts).encode()).hexdigest().encode()


def _stored_time(folder: Path) -> datetime | None:
    try:
        return parse_utc(exchange_file(folder, TIMESTAMP).decode(errors="replace") or None)
    except ValueError:
        return None


def _has_private_home(student: str) -> bool:
    """Their work is there, and so is the secret that names their feedback."""
    try:
        import pwd

        return not Path(pwd.getpwnam(student).pw_dir).stat().st_mode & stat.S_IXOTH
    except OSError:
        return True
