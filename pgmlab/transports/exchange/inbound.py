"""Read `inbound/`, where students can write anything, and change it while it is read.

Who handed a folder in is its owner, and when is its last change by the file system's clock
(ctime). A student can set neither.
"""

import contextlib
import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from pgmlab.errors import Unreadable
from pgmlab.intake.files import LITTER, TIMESTAMP
from pgmlab.intake.walking import Obstacle, walk_folder
from pgmlab.limits import MB, Limits
from pgmlab.record.submission_store import is_usable_id, read_stamp
from pgmlab.text import printable
from pgmlab.transports.remarks import Remark, RemarkKind


@dataclass(frozen=True)
class Submitted:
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
    left_out: dict[str, Obstacle] = field(default_factory=dict)


def folders_of(inbound: Path, assignment: str) -> list[Submitted]:
    found = (look_at(path, assignment) for path in sorted(inbound.iterdir()))
    return [folder for folder in found if folder]


def look_at(path: Path, assignment: str) -> Submitted | None:
    """None if it is for another assignment, or is gone."""
    student, is_ours, rest = path.name.partition(f"+{assignment}+")
    with contextlib.suppress(FileNotFoundError):
        if is_ours:
            status, time = path.lstat(), read_stamp(printable(rest.partition("+")[0]).encode())
            return Submitted(path, status.st_uid, _utc(status.st_ctime), printable(student), time)
    return None


def owner_of(folder: Submitted) -> str | Remark:
    """The student, or why it counts for no one."""
    import pwd  # Windows has none

    name = printable(folder.path.name)
    try:
        owner = pwd.getpwuid(folder.uid).pw_name
    except KeyError:
        owner = ""
    if not is_usable_id(owner):
        return Remark(RemarkKind.NO_ACCOUNT, folder=name, uid=folder.uid)
    if folder.uid == os.geteuid() and owner != folder.claimed_student:
        return Remark(RemarkKind.OWN_ACCOUNT, folder=name)
    return owner


def read(folder: Submitted, limits: Limits) -> Delivery:
    delivery, size = Delivery(folder.changed), 0
    try:
        for entry in walk_folder(folder.path, _is_litter, folder.uid, limits.files):
            if entry.obstacle or entry.size > limits.file_mb * MB:
                delivery.left_out[entry.path] = entry.obstacle or Obstacle.TOO_LARGE
                continue
            if (size := size + entry.size) > limits.unzipped_mb * MB:
                raise Unreadable(f"It holds more than {limits.unzipped_mb:g} MB.")
            delivery.files[entry.path] = entry.read()
            delivery.changed = max(delivery.changed, _utc(entry.changed))
    except NotADirectoryError as error:
        raise Unreadable("It is a link or a file, not a folder.") from error
    except OSError as error:
        raise Unreadable(f"It cannot be read ({error.strerror}).") from error
    if TIMESTAMP not in delivery.files:  # nbgrader writes it after the work
        raise Unreadable("Submitting it has not finished.")
    return delivery


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in LITTER


def _utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
