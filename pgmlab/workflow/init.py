"""Make a working course, from the one that comes with pgmlab or with no assignment."""

from collections.abc import Sequence
from pathlib import Path

from pgmlab.course import shipped
from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.files import write_atomically
from pgmlab.progress import Progress, no_progress
from pgmlab.workflow.release import release

OURS = ("source", "reference", "graders", *shipped.SETTINGS, "release")
UNFINISHED = f"{shipped.OWN_FOLDER}/init-unfinished"
STUDENT_DATA = (
    "/submitted/\n/attempts/\n/autograded/\n/feedback/\n/replaced/\n/backups/\n/gradebook.db*\n"
    "/*.csv\n/*.xlsx\n/*.zip\n/report.html\n/similar.html\n/early_feedback/\n/.pgmlab.lock\n"
    "/.pgmlab-site*\n"
)


def init(
    root: Path, only: Sequence[str] = (), progress: Progress = no_progress, *, empty: bool = False
) -> Course:
    """`only` names the assignments to take; by default, all. A run that was cut off is finished."""
    unfinished = root / UNFINISHED
    taken = [name for name in OURS if (root / name).exists()]
    if root.is_file() or (taken and not unfinished.exists()):
        found = f"already has {taken[0]}" if taken else "is a file"
        raise UserError(f"{root} {found}. Nothing was overwritten: name a new folder.")
    bundle = shipped.shipped_course()
    files = shipped.read(bundle, [*shipped.SETTINGS, "graders/__init__.py"])
    for name in [] if empty else bundle.assignments(only):
        files |= shipped.files_of(bundle, name) | shipped.read(bundle, [shipped.OUTCOMES])

    root.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the solutions
    write_atomically(unfinished, b"")
    # Without a file in it, git would not keep source/, by which a course is recognised.
    for file, content in (files | ({"source/.gitkeep": b""} if empty else {})).items():
        if not (root / file).exists():
            write_atomically(root / file, content)
    (root / "submitted").mkdir(exist_ok=True)
    with (root / ".gitignore").open("a+") as ignored:
        ignored.seek(0)
        if STUDENT_DATA not in ignored.read():
            ignored.write(f"\n{STUDENT_DATA}")
    course = Course(root)
    shipped.keep_originals(course, shipped.originals(course) | files)
    release(course, course.assignments(), progress)
    unfinished.unlink()
    return course
