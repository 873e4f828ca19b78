"""Start an instructor's own assignment, as a copy of the one in `starter/`."""

import keyword
import re
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.files import write_atomically
from pgmlab.judge.pool import Pool
from pgmlab.sandbox.confinement import UNCONFINED
from pgmlab.workflow.problems import ROWS, write_table
from pgmlab.workflow.release import release

STARTER = Path(__file__).with_name("starter")
PLACEHOLDER = b"ASSIGNMENT_NAME"
LONGEST_NAME = 100


def new_assignment(course: Course, name: str) -> Path:
    """Returns its notebook, which is written last: a run that is cut off can be run again."""
    _require_importable(name)
    grader = course.root / "graders" / name
    files = {grader / path.name: path.read_bytes() for path in STARTER.glob("*.py")}
    notebook = course.source(name) / f"{name}.ipynb"
    with course.exclusive():
        _require_unused(course, name, files)
        for path, content in files.items():
            write_atomically(path, content)
        (grader.parent / "__init__.py").touch()
        with Pool(course.root, UNCONFINED, workers=1) as pool:  # no notebook is run
            pool.call(write_table, name, [], ROWS)
        template = (STARTER / "notebook.ipynb").read_bytes()
        write_atomically(notebook, template.replace(PLACEHOLDER, name.encode()))
        release(course, [name])
    return notebook


def _require_importable(name: str) -> None:
    is_plain = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and len(name) <= LONGEST_NAME
    if not is_plain or keyword.iskeyword(name) or name.lower() == "shared":
        words = "_".join(re.findall(r"[A-Za-z0-9]+", name))[: LONGEST_NAME // 2] or "week1"
        other = words if words[0].isalpha() and words != name else f"ex_{words}"
        raise UserError(
            f"'{name}' cannot name an assignment, because its grader is a Python package of that "
            f"name. Use letters, digits and underscores, such as: pgmlab new {other}"
        )


def _require_unused(course: Course, name: str, files: dict[Path, bytes]) -> None:
    """In any letter case, as some file systems do not tell them apart."""
    taken = [course.source(n) for n in course.assignments() if n.lower() == name.lower()]
    for entry in (course.root / "graders").glob("*"):
        if entry.stem.lower() == name.lower():
            modules = entry.rglob("*.py") if entry.is_dir() else [entry]
            taken += [path for path in modules if files.get(path) != path.read_bytes()]
    if taken:
        raise UserError(f"There is already {taken[0]}. Nothing was overwritten: use another name.")
