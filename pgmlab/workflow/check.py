"""Grade one notebook file, recording nothing."""

import json
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import CourseError, Unreadable, UserError
from pgmlab.intake.files import read_file
from pgmlab.intake.notebook import read_notebook
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import Result
from pgmlab.judge.soundness import require_sound
from pgmlab.limits import Limits
from pgmlab.mentions import named_by
from pgmlab.statements import parse


def check_notebook(root: Path, path: Path, name: str | None, pool: Pool) -> tuple[str, Result]:
    course = Course(root)
    try:
        (name,) = course.assignments([name or _assignment_of(course, path)])
        assignment = read_source(course, name).assignment
        submission = read_file(path, assignment.limits)
    except Unreadable as cause:
        return path.name, Result(cause=str(cause))
    submission.files |= _modules_beside(
        path, submission.files.get(path.name, b""), assignment.limits
    )
    result = pool.grade(Job(assignment, submission))
    if any(mark.is_lost for mark in result.marks):  # the fault may be the course's
        try:
            require_sound(pool, assignment)
        except CourseError as fault:
            return name, Result(str(fault), is_course_fault=True)
    return name, result


def _modules_beside(path: Path, content: bytes, limits: Limits) -> dict[str, bytes]:
    """Those that the notebook imports, and no others: the folder may be all of Downloads."""
    try:
        cells = read_notebook(path.name, content, limits)
    except Unreadable:  # an archive brings its own, and grading tells of any damage
        return {}
    found = [*path.parent.glob("*.py"), *path.parent.glob("[!.]*/*.py")]
    modules = {p.relative_to(path.parent).as_posix(): p.read_bytes() for p in found if p.is_file()}
    return named_by([cell.text for cell in cells], modules)


def _assignment_of(course: Course, path: Path) -> str:
    """The assignment that the file shares the most with: its name, cell labels and definitions."""
    limits = Limits()
    files = read_file(path, limits).files
    names = [name for name in files if name.endswith(".ipynb")] or list(files)
    if not names:
        raise Unreadable(f"'{path.name}' is larger than {limits.file_mb:g} MB.")
    clues = {Path(names[0]).stem}
    for cell in read_notebook(names[0], files[names[0]], limits):
        clues |= {cell.grade_id, cell.cell_id}
        clues |= parse(cell.text).defines if cell.kind == "code" else set()

    def in_common(assignment: str) -> int:
        known = set()
        for source in course.source_notebooks(assignment):
            known.add(source.stem)
            for cell in json.loads(source.read_bytes())["cells"]:
                known |= {cell.get("id"), cell["metadata"].get("nbgrader", {}).get("grade_id")}
        return len(known & clues)

    scores = sorted(((in_common(name), name) for name in course.assignments()), reverse=True)
    if not scores or not scores[0][0] or [score for score, _ in scores[1:2]] == [scores[0][0]]:
        raise UserError(f"Cannot tell which assignment '{path.name}' is. Add --assignment NAME.")
    return scores[0][1]
