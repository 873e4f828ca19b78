"""Where a command may write a file that the user names: nowhere that the course depends on."""

import fnmatch
import os
from collections.abc import Sequence
from pathlib import Path

from pgmlab.errors import UserError

OWN_ENTRIES = (
    "gradebook.db*",
    "nbgrader_config.*",
    "course.toml",
    "graders",
    "reference",
    "replaced",
    "attempts",
    "backups",
    "handouts",
    ".*",
)
CODE = (".py", ".ipynb")
DATABASE = b"SQLite format 3"


def require_replaceable(path: Path, root: Path, folders: Sequence[str]) -> None:
    """`folders` are nbgrader's, as this course names them, and its data. Links are followed."""
    target = Path(os.path.realpath(path))
    if target.is_symlink():
        raise UserError(f"{path} is a link that leads back to itself. Name a file.")
    if target.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    if _is_the_courses(target, root, folders) or _is_precious(target):
        raise UserError(
            f"Nothing was written to {path}, as a course may depend on what is there. "
            "Choose another name."
        )


def _is_the_courses(target: Path, root: Path, folders: Sequence[str]) -> bool:
    entries = [p for p in root.iterdir() if _is_own(p.name)] + [root / name for name in folders]
    if any(target.is_relative_to(entry.resolve()) for entry in entries):
        return True
    return target.is_relative_to(root) and _is_own(target.relative_to(root).parts[0])


def _is_own(name: str) -> bool:
    return any(fnmatch.fnmatchcase(name.lower(), pattern) for pattern in OWN_ENTRIES)


def _is_precious(target: Path) -> bool:
    """Anywhere: a gradebook kept elsewhere, its backup, or a plugin."""
    if not target.is_file():
        return False
    with target.open("rb") as stream:
        return target.suffix in CODE or stream.read(len(DATABASE)) == DATABASE
