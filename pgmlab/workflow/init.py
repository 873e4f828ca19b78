"""Make a working course from the one that comes with pgmlab."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.location import bundled_course
from pgmlab.errors import UserError
from pgmlab.progress import Progress, no_progress
from pgmlab.workflow.release import release

FOLDERS = ("source", "reference", "graders")
FILES = ("nbgrader_config.py", "nbgrader_config.json")
STUDENT_DATA = (
    "/submitted/\n/autograded/\n/feedback/\n/replaced/\n/gradebook.db*\n"
    "/*.csv\n/*.xlsx\n/*.zip\n/report.html\n/.pgmlab.lock\n"
)


def init(root: Path, only: Sequence[str] = (), progress: Progress = no_progress) -> Course:
    """`only` names the assignments to take; by default, all."""
    taken = [name for name in (*FOLDERS, *FILES, "release") if (root / name).exists()]
    if taken or root.is_file():
        found = f"already has {taken[0]}" if taken else "is a file"
        raise UserError(f"{root} {found}. Nothing was overwritten: name a new folder.")
    bundle = bundled_course()
    left_out = set(Course(bundle).assignments()) - set(Course(bundle).assignments(only))
    root.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the solutions
    ignore = shutil.ignore_patterns("__pycache__", ".*", *left_out)
    for folder in FOLDERS:
        shutil.copytree(
            bundle / folder, root / folder, ignore=ignore, copy_function=shutil.copyfile
        )
    for file in FILES:
        shutil.copyfile(bundle / file, root / file)
    (root / "submitted").mkdir(exist_ok=True)
    with (root / ".gitignore").open("a") as ignored:
        ignored.write(f"\n{STUDENT_DATA}")
    course = Course(root)
    release(course, course.assignments(), progress)
    return course
