"""Put handed-in work in `submitted/`. What it replaces is kept."""

import itertools
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Literal

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.intake.walking import LONGEST_NAME

REPLACED = "replaced"
LONGEST_ID = 128  # nbgrader's column
Change = Literal["new", "updated", "unchanged"]


def store_submission(
    course: Course, student: str, assignment: str, files: Mapping[str, bytes]
) -> Change:
    """Make these files, timestamp.txt included, the submission. Hold `course.exclusive()`.

    The old one moves to replaced/<student>/<assignment>/<n>/. A kill leaves no half of either.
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
        if not is_new:
            shelf = course.root / REPLACED / student / assignment
            shelf.mkdir(parents=True, exist_ok=True)
            places = (shelf / str(number) for number in itertools.count(1))
            folder.rename(next(place for place in places if not place.exists()))
        staged.rename(folder)
    return "new" if is_new else "updated"


def stored_files(folder: Path) -> dict[str, bytes]:
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def is_safe_path(name: str) -> bool:
    """Whether it stays inside the folder that it is joined to, and can be written there."""
    parts = PurePosixPath(name).parts
    is_too_long = any(len(part.encode(errors="replace")) > LONGEST_NAME for part in parts)
    return bool(parts) and not (name[0] == "/" or ".." in parts or "\0" in name or is_too_long)


def is_usable_id(student: str) -> bool:
    is_visible = student[:1] not in ("", ".") and student.isprintable()
    return is_visible and len(student.encode()) <= LONGEST_ID and not set(student) & set("/\\*")
