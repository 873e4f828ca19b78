"""Read `inbound/`, where students can write anything, and change it while it is read.

Who handed a folder in is its owner, and when is its last change by the file system's clock
(ctime). A student can set neither. Everything is opened from its parent's descriptor, and
checked once it is open, so that nothing can be swapped for a link in between.
"""

import contextlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from pgmlab.errors import Unreadable
from pgmlab.intake.files import LITTER, TIMESTAMP
from pgmlab.limits import MB, Limits
from pgmlab.record.dates import parse_utc
from pgmlab.text import printable

DEEPEST_FOLDER = 12


@dataclass(frozen=True)
class Entry:
    """A folder that nbgrader names `student+assignment+time+random`."""

    path: Path
    uid: int
    changed: datetime
    claimed_student: str
    claimed_time: datetime | None

    @property
    def order(self) -> datetime:
        """The name may choose among one student's folders: it outlasts a restored backup."""
        return min(self.claimed_time or self.changed, self.changed)


@dataclass
class Delivery:
    changed: datetime
    files: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def entries(inbound: Path, assignment: str) -> list[Entry]:
    found = []
    for path in sorted(inbound.iterdir()):
        student, is_ours, rest = path.name.partition(f"+{assignment}+")
        if not is_ours:
            continue
        try:
            time = parse_utc(rest.partition("+")[0])
        except ValueError:
            time = None
        with contextlib.suppress(FileNotFoundError):
            status = path.lstat()
            found.append(Entry(path, status.st_uid, _changed(status), printable(student), time))
    return found


def read(entry: Entry, limits: Limits) -> Delivery:
    reader = _Reader(entry.uid, limits, Delivery(entry.changed))
    try:
        with _opened(entry.path, None, os.O_DIRECTORY) as folder:
            if os.fstat(folder).st_uid != entry.uid:
                raise Unreadable("It changed hands while it was read.")
            reader.read_folder(folder, "")
    except NotADirectoryError as error:
        raise Unreadable("It is a link or a file, not a folder.") from error
    except OSError as error:
        raise Unreadable(f"It cannot be read ({error.strerror}).") from error
    if TIMESTAMP not in reader.delivery.files:  # nbgrader writes it after the work
        raise Unreadable("Submitting it has not finished.")
    return reader.delivery


@dataclass
class _Reader:
    uid: int
    limits: Limits
    delivery: Delivery
    size: int = 0
    count: int = 0

    def read_folder(self, folder: int, prefix: str) -> None:
        with os.scandir(folder) as children:
            for child in children:
                self._count(0, 1)
                if not child.name.startswith(".") and child.name not in LITTER:
                    self._read_child(folder, child, prefix + child.name)
        self._note_change(folder)

    def _read_child(self, folder: int, child: os.DirEntry[str], name: str) -> None:
        if why := self._objection(child.stat(follow_symlinks=False), name):
            self.delivery.left_out.append(printable(f"'{name}' {why}, so it was left out."))
            return
        with _opened(child.name, folder) as opened:
            status = os.fstat(opened)
            if self._objection(status, name):
                raise Unreadable("It changed while it was read.")
            if stat.S_ISDIR(status.st_mode):
                self.read_folder(opened, f"{name}/")
                return
            self._count(status.st_size, 0)
            with os.fdopen(opened, "rb", closefd=False) as stream:
                self.delivery.files[name] = stream.read(status.st_size)
            self._note_change(opened)

    def _objection(self, status: os.stat_result, name: str) -> str:
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            return "is a link or a special file"
        if status.st_uid != self.uid:
            return "belongs to another account"
        if name.count("/") > DEEPEST_FOLDER or name != printable(name):
            return "has a path that is not allowed"
        if status.st_size > self.limits.file_mb * MB:
            return f"is larger than {self.limits.file_mb:g} MB"
        return ""

    def _count(self, size: int, files: int) -> None:
        self.size += size
        self.count += files
        if self.size > self.limits.unzipped_mb * MB or self.count > self.limits.files:
            raise Unreadable(
                f"It holds more than {self.limits.unzipped_mb:g} MB or {self.limits.files} files."
            )

    def _note_change(self, opened: int) -> None:
        """After reading, so that a change made meanwhile counts."""
        self.delivery.changed = max(self.delivery.changed, _changed(os.fstat(opened)))


@contextlib.contextmanager
def _opened(path: Path | str, parent: int | None, flags: int = 0) -> Iterator[int]:
    no_link_no_wait = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    descriptor = os.open(path, no_link_no_wait | flags, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _changed(status: os.stat_result) -> datetime:
    return datetime.fromtimestamp(status.st_ctime, UTC).replace(tzinfo=None)
