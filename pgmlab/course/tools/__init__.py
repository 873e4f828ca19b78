"""The code that every notebook needs, and that no source notebook holds a copy of.

A source notebook calls `load_tools`. In the release, the code itself takes the place of that call.
"""

import linecache
import re
import sys
from pathlib import Path
from typing import Any

from pgmlab.course.location import current_course_root
from pgmlab.errors import CourseError

STAND_IN = re.compile(r"(?m)^from pgmlab\.course\.tools import load_tools\s+load_tools\(.*\)$")
GRADER = re.compile(r"from graders\.(\w+) import grader")


def load_tools(names: dict[str, Any]) -> None:
    """Define the tools among a source notebook's names, and make its own course importable."""
    root = current_course_root()
    sys.dont_write_bytecode = True  # a cached file can hide an edit made in the same second
    sys.path.insert(0, str(root))
    for module in list(sys.modules):  # so that Run All meets the graders as they are now
        if module.partition(".")[0] in ("graders", "reference"):
            del sys.modules[module]
    notebooks = "\n".join(p.read_text(encoding="utf-8") for p in sorted(Path().glob("*.ipynb")))
    for name, code in tool_cells(root, Path.cwd().name, notebooks).items():
        file = f"<{name}>"
        linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
        exec(compile(code, file, "exec"), names)


def tool_cells(root: Path, assignment: str, code: str) -> dict[str, str]:
    """The cells that a notebook with this code needs, by name."""
    cells = {"self_check_tools": _cell("self_check_tools")}
    if "personal_problem(" in code:
        table = _table(root, [*GRADER.findall(code), assignment], assignment)
        raw = "r" if "\\" in table else ""
        literal = f'{raw}"""{table}"""'
        cells["personal_problems"] = _cell("personal_problems").replace('"""[]"""', literal)
    return cells


def _cell(name: str) -> str:
    text = Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
    return text[text.index("# @title") :].rstrip()


def _table(root: Path, graders: list[str], assignment: str) -> str:
    for grader in graders:
        if (file := root / "graders" / grader / "problems.json").exists():
            return file.read_text(encoding="utf-8").strip()
    raise CourseError(f"There are no personal problems yet. Run `pgmlab problems {assignment}`.")
