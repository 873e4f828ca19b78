"""What is in `submitted/` now."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pgmlab.course.fingerprint import digest
from pgmlab.course.folder import Course
from pgmlab.errors import Unreadable
from pgmlab.intake.files import TIMESTAMP, is_plain, listing
from pgmlab.limits import MB
from pgmlab.record.dates import parse_utc
from pgmlab.text import printable

LONGEST_EXCHANGE_FILE = 200
LARGEST_HASHED = 2000 * MB  # far past what is ever read


@dataclass(frozen=True)
class SubmittedFolder:
    folder: Path
    version: str
    timestamp: datetime | None = None
    problem: str = ""  # why it cannot be graded, whatever it holds


def handed_in(
    course: Course, assignment: str, only: Collection[str] | None = None
) -> dict[str, SubmittedFolder]:
    return {
        printable(student): _look_at(course.submitted(student, assignment))
        for student in course.submitters(assignment)
        if only is None or printable(student) in only
    }


def submitted_at(
    course: Course, name: str, team: Collection[str], taken: str = ""
) -> tuple[bool, datetime | None]:
    """Whether submitted/ holds work of theirs, and the time of the work that a scorecard takes."""
    times: dict[str, datetime | None] = {}
    for member in team:
        if (folder := course.submitted(member, name)).is_dir():
            text = exchange_file(folder, TIMESTAMP).decode("utf-8-sig", errors="replace")
            try:
                times[member] = parse_utc(text.strip() or None)
            except ValueError:
                times[member] = None
    earliest = min(filter(None, times.values()), default=None)
    return bool(times), times.get(taken, earliest)


def submission_version(folder: Path) -> str:
    parts = []
    try:
        for entry in listing(folder):
            parts.append(entry.path.encode())
            if not entry.obstacle and entry.size <= LARGEST_HASHED:
                with entry.open() as stream:
                    parts.append(hashlib.file_digest(stream, "sha256").digest())  # type: ignore[call-overload]
    except (OSError, Unreadable) as error:  # grading will meet it too, and tell
        parts.append(ascii(error).encode())
    return digest(parts)


def exchange_file(folder: Path, name: str) -> bytes:
    """A small file that nbgrader's exchange put beside the work; empty if there is none."""
    try:
        if is_plain(folder / name):
            with (folder / name).open("rb") as stream:
                return stream.read(LONGEST_EXCHANGE_FILE)
    except OSError:
        pass
    return b""


def _look_at(folder: Path) -> SubmittedFolder:
    if folder.is_symlink():
        return SubmittedFolder(folder, "link", problem="The submission's folder is a link.")
    text = exchange_file(folder, TIMESTAMP).decode("utf-8-sig", errors="replace").strip()
    try:
        timestamp = parse_utc(text or None)
    except ValueError:
        problem = f"{TIMESTAMP} says {text!r}, which is no date. Ask the instructor to correct it."
        return SubmittedFolder(folder, "undated", problem=problem)
    return SubmittedFolder(folder, submission_version(folder), timestamp)
