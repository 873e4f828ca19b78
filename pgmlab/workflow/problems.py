"""Draw and vet an assignment's personal problems."""

import json
import zlib
from collections import Counter
from pathlib import Path

import numpy as np

from pgmlab.errors import CourseError
from pgmlab.files import write_atomically
from pgmlab.grading import Grader
from pgmlab.grading.problems import TABLE, table_text
from pgmlab.judge.grader_errors import as_course_faults
from pgmlab.judge.graders import load_grader

ROWS = 300
MOST_DRAWS_PER_ROW = 300


@as_course_faults()
def write_table(assignment: str, notebooks: list[Path], rows: int, seed: int | None = None) -> Path:
    """Runs in a worker, where the course's graders are loaded.

    Without a seed, the table is new each time. One seed draws differently for each assignment.
    """
    grader = load_grader(f"graders.{assignment}")
    if grader.draw_problem is None:
        raise CourseError(f"The grader of {assignment} has no function under `@grader.problems()`.")
    rng = np.random.default_rng(None if seed is None else [seed, zlib.crc32(assignment.encode())])
    table = {}
    turned_down: Counter[str] = Counter()
    for _ in range(rows * MOST_DRAWS_PER_ROW):
        names, values = json.loads(text := table_text([grader.draw_problem(rng)]))
        problem = dict(zip(names, values, strict=True))
        flaws = ["it repeats another"] if text in table else grader.flaws(problem)
        turned_down.update(flaws)
        if not flaws:
            table[text] = problem
        if len(table) == rows:
            return _store(grader, notebooks, table_text(list(table.values())))
    reasons = "; ".join(f"{flaw} ({count} times)" for flaw, count in turned_down.most_common(3))
    raise CourseError(f"Only {len(table)} of {rows} problems passed. Most often, {reasons}.")


def _store(grader: Grader, notebooks: list[Path], table: str) -> Path:
    """In the grader's file. A notebook that has its table written out keeps it there."""
    inline = [path for path in notebooks if _replace_in_notebook(path, table)]
    if grader.table_file.exists() or not inline:
        write_atomically(grader.table_file, f"{table}\n".encode())
    return inline[0] if inline else grader.table_file


def _replace_in_notebook(path: Path, table: str) -> bool:
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        source, found = TABLE.subn(lambda m: m[1] + table + m[3], "".join(cell["source"]))
        if found:
            cell["source"] = source.splitlines(keepends=True)
            text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
            write_atomically(path, text.encode())
            return True
    return False
