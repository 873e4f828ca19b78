"""Put handed-in work in `submitted/`. What it replaces is kept."""

import itertools
import tempfile
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.intake.files import EXCHANGE_FILES, TIMESTAMP
from pgmlab.intake.walking import is_safe_path, walk_folder
from pgmlab.record.dates import parse_utc

REPLACED = "replaced"
SECRET_FILE = "submission_secret.txt"  # by which the exchange returns feedback
LONGEST_ID = 128  # nbgrader's column
Change = Literal["new", "updated", "unchanged"]


def store_hand_in(
    course: Course,
    student: str,
    assignment: str,
    files: Mapping[str, bytes],
    arrived: datetime,
    secret: bytes = b"",
    keep_old: bool = True,
) -> Change:
    """Make a student's own files their submission, as of `arrived`. See `store_submission`.

    `secret` is the exchange's, for work that came through it.
    """
    stored = {stored_name(name): content for name, content in files.items()}
    if len(stored) < len(files):
        raise UserError(f"Two files of {student} would be stored under one name.")
    stored[TIMESTAMP] = stamp(arrived)
    if secret:
        stored[SECRET_FILE] = secret
    return store_submission(course, student, assignment, stored, keep_old)


def store_submission(
    course: Course,
    student: str,
    assignment: str,
    files: Mapping[str, bytes],
    keep_old: bool = True,
) -> Change:
    """Make these files, timestamp.txt included, the submission. Hold `course.exclusive()`.

    The old one moves to replaced/<student>/<assignment>/<n>/. A kill leaves no half of either.
    Only a caller that has its own copy of the old one may turn `keep_old` off.
    """
    if not is_usable_id(student):
        raise UserError(f"{student!r} cannot be a student's id, as it cannot name a folder.")
    if unsafe := [name for name in files if not is_safe_path(name)]:
        raise UserError(f"The work of {student} has a path that is not allowed: {unsafe[0]!r}.")
    folder = course.submitted(student, assignment)
    is_new = not folder.exists()
    if not is_new and stored_files(folder) == files:
        return "unchanged"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".pgmlab-", dir=folder.parent) as scratch:
        staged = Path(scratch, assignment)
        staged.mkdir()
        for name, content in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(content)
        if not is_new and not keep_old:
            folder.rename(Path(scratch, ".old"))
        elif not is_new:
            shelf = course.root / REPLACED / student / assignment
            shelf.mkdir(parents=True, exist_ok=True)
            places = (shelf / str(number) for number in itertools.count(1))
            folder.rename(next(place for place in places if not place.exists()))
        staged.rename(folder)
    return "new" if is_new else "updated"


def stored_files(folder: Path) -> dict[str, bytes]:
    entries = walk_folder(folder) if folder.is_dir() else ()
    return {entry.path: entry.read() for entry in entries if not entry.obstacle}


def stamp(moment: datetime) -> bytes:
    """What timestamp.txt holds. A time without a zone is in UTC."""
    return f"{parse_utc(moment):%Y-%m-%d %H:%M:%S.%f} UTC".encode()


def read_stamp(content: bytes) -> datetime | None:
    try:
        return parse_utc(content.decode(errors="replace") or None)
    except ValueError:
        return None


def stored_name(file: str) -> str:
    """A student's own timestamp.txt must not date their work."""
    first, slash, rest = PurePosixPath(file).as_posix().partition("/")
    return f"{'handed-in-' if first.casefold() in EXCHANGE_FILES else ''}{first}{slash}{rest}"


def is_usable_id(student: str) -> bool:
    is_visible = student[:1] not in ("", ".") and student.isprintable()
    return is_visible and len(student.encode()) <= LONGEST_ID and not set(student) & set("/\\*")
