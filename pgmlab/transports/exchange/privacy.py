"""Whether other accounts on this machine can read a folder, or swap it for their own."""

import os
import shlex
import stat
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.location import bundled_course
from pgmlab.errors import UserError

OTHERS_ENTER = stat.S_IXGRP | stat.S_IXOTH  # the group's bits also cap every ACL entry
OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH


def require_private_course(course: Course) -> None:
    # Links and nbgrader's settings can put any of these outside the course folder.
    parts = [course.root / part for part in (".", ".git", "graders", "reference", "tests/answers")]
    for name in course.assignments():
        parts.append(course.source(name))
        parts += [at("*", name) for at in (course.submitted, course.autograded, course.feedback)]
    for part in parts:
        folder = next(path for path in (part, *part.parents) if path.is_dir()).resolve()
        if not is_private(folder):
            raise UserError(
                f"Other accounts can read {folder}, with solutions or students' work in it, so "
                f"nothing was done. Close it with: chmod 700 {shlex.quote(str(folder))}"
            )


def require_private_installation() -> None:
    folder = bundled_course().resolve()
    if not is_private(folder):
        raise UserError(
            f"Other accounts can read pgmlab's own copy of the solutions in {folder}, so nothing "
            "was published. Install pgmlab where only you can go, and give students an "
            f"environment without it. Or close it with: chmod 700 {shlex.quote(str(folder))}"
        )


def is_private(folder: Path) -> bool:
    """One closed door on the way is enough."""
    found = map(Path.stat, (folder, *folder.parents))
    return any(_is_trusted(status) and not status.st_mode & OTHERS_ENTER for status in found)


def require_fixed(folder: Path) -> None:
    """Refuse a folder in which, or above which, another account could rename what is ours."""
    for path in (folder, *folder.parents):
        status, quoted = path.stat(), shlex.quote(str(path))
        if not _is_trusted(status):
            raise UserError(
                f"{path} belongs to another account, which could replace the exchange. "
                f"Have an administrator run: chown root {quoted}"
            )
        if status.st_mode & OTHERS_WRITE and not status.st_mode & stat.S_ISVTX:
            raise UserError(
                f"Other accounts can rename what is in {path}, and so replace the exchange. "
                f"Have its owner run: chmod +t {quoted}"
            )


def _is_trusted(status: os.stat_result) -> bool:
    return status.st_uid in (0, os.geteuid())
