"""The generated self-checks in a notebook.

Only `release` generates them. Everything else takes them from the release that is there, and so
need not load a grader.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from pgmlab.course.insertions import collapsed_cell
from pgmlab.course.tools import tool_cells

PRACTICE_CELL = "practice_cases"
FIRST_CHECK = re.compile(r"(?m)^with self_check\(.*\):\n(?=\s*?^([ \t]+)\S)")
CRITERION = re.compile(r"grader\.check\(\s*(\S+?),")
# One definition, which grading need not run. The module has names of its own, so that it neither
# disturbs the student's nor is disturbed by them.
TEMPLATE = '''\
# @title Practice cases for the self-checks: run this cell. It holds no solution.
def try_practice_cases(test):
    """Try your function on a few cases, as strictly as the hidden test will."""
    import sys

    tools = sys.modules["practice_cases"] = type(sys)("practice_cases")
    exec({module}, tools.__dict__)
    tools.run_check(tools.CHECKS, test, globals())'''


@dataclass(frozen=True)
class Practice:
    stamp: str = ""  # of what it was generated from
    tests: tuple[str, ...] = ()  # the cells that have practice cases
    code: str = ""


def cell_code(module: str) -> str:
    return TEMPLATE.format(module=repr(module) if "'''" in module else f"r'''\n{module}\n'''")


def is_wanted(metadata: dict) -> bool:
    return bool(metadata.get("pgmlab", {}).get("practice_cases", True))


def released_practice(path: Path) -> Practice:
    try:
        notebook = json.loads(path.read_bytes())
        about = notebook["metadata"]["practice_cases"]
        cells = [c for c in notebook["cells"] if _name(c) == PRACTICE_CELL]
        code = "".join(cells[0]["source"]) if about["tests"] else ""
        return Practice(about["stamp"], tuple(about["tests"]), code)
    except (OSError, ValueError, LookupError, TypeError):
        return Practice()


def insert_practice(notebook: NotebookNode, practice: Practice, root: Path) -> None:
    """Each test starts its self-check with the practice cases, so a known mistake is told first."""
    if not (practice.stamp and is_wanted(notebook.metadata)):
        return
    notebook.metadata["practice_cases"] = {"stamp": practice.stamp, "tests": list(practice.tests)}
    tests = [cell for cell in notebook.cells if _name(cell) in practice.tests]
    if not tests:
        return
    for cell in tests:
        cell.source = _with_practice(cell.source, _name(cell))
    new = {PRACTICE_CELL: practice.code}
    tools = [at for at, cell in enumerate(notebook.cells) if "def self_check(" in cell.source]
    if not tools:
        new = tool_cells(root, "", "") | new
    at = tools[0] + 1 if tools else _first_answer(notebook)
    notebook.cells[at:at] = [collapsed_cell(notebook, name, text) for name, text in new.items()]


def _with_practice(source: str, name: str) -> str:
    call = f"try_practice_cases({json.dumps(name)})\n"
    if block := FIRST_CHECK.search(source):
        return f"{source[: block.end()]}{block[1]}{call}{source[block.end() :]}"
    label = found[1] if (found := CRITERION.search(source)) else json.dumps(name)
    comments = re.match(r"(#(?!##).*\n)*", source)
    at = comments.end() if comments else 0
    return f"{source[:at]}with self_check({label}):\n    {call}{source[at:]}"


def _first_answer(notebook: NotebookNode) -> int:
    flags = [cell.metadata.get("nbgrader", {}) for cell in notebook.cells]
    return next(at for at, flag in enumerate(flags) if flag.get("solution") or flag.get("grade"))


def _name(cell: dict) -> str:
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))
