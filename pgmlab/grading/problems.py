"""The table of personal problems, and the row for a student."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from pgmlab.errors import CourseError
from pgmlab.text import identifier_key

Problem = dict[str, Any]

# The notebook's own copy of the identifier, taken when it shows the student their numbers.
KEY = "PROBLEM_KEY"
TABLE = re.compile(r'(?s)(PROBLEMS = json\.loads\(r?""")(.*?)("""\))')


def table_in(text: str) -> list[Problem] | None:
    """The table in a notebook's cell. None if the text holds none, or a damaged one."""
    found = TABLE.search(text)
    return _problems(found[2]) if found else None


def read_table(file: Path, source: Path) -> list[Problem]:
    """The course's table: the grader's file or, without one, a cell of a notebook in `source`."""
    if file.exists():
        if table := _problems(file.read_text(encoding="utf-8")):
            return table
        raise CourseError(f"{file} is damaged. Restore it, or run `pgmlab problems {source.name}`.")
    for path in sorted(source.glob("*.ipynb")):
        for cell in json.loads(path.read_bytes())["cells"]:
            if table := table_in("".join(cell["source"])):
                return table
    raise CourseError(f"There are no personal problems yet. Run `pgmlab problems {source.name}`.")


def _problems(text: str) -> list[Problem] | None:
    try:
        names, *rows = json.loads(text)
        return [dict(zip(names, row, strict=True)) for row in rows] or None
    except (ValueError, TypeError, RecursionError):
        return None


def table_text(problems: list[Problem]) -> str:
    """A header row, then a problem per line."""
    rows = [list(problems[0]), *(list(problem.values()) for problem in problems)]
    lines = [json.dumps(row, separators=(",", ":"), default=lambda v: v.tolist()) for row in rows]
    return "[\n" + ",\n".join(lines) + "\n]"


def row_of(identifier: object, rows: int) -> int:
    key = identifier_key(identifier).encode(errors="replace")
    return int(hashlib.sha256(key).hexdigest(), 16) % rows


def with_arrays(problem: Problem) -> Problem:
    """Rectangular lists of numbers become arrays; everything else stays as it is."""

    def convert(value: Any) -> Any:
        try:
            array = np.array(value)
        except ValueError:
            return value
        return array if array.ndim and array.size and array.dtype.kind in "biuf" else value

    return {name: convert(value) for name, value in problem.items()}
