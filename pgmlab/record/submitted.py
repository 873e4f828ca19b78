"""What is in `submitted/` now."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pgmlab.course.fingerprint import submission_version
from pgmlab.course.folder import Course
from pgmlab.intake.files import TIMESTAMP, is_plain
from pgmlab.record.dates import parse_utc
from pgmlab.text import printable

LONGEST_EXCHANGE_FILE = 200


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
