"""Draw and vet an assignment's personal problems, and put them in its notebook."""

import json
from collections import Counter
from pathlib import Path

import numpy as np

from pgmlab.errors import CourseError
from pgmlab.files import write_atomically
from pgmlab.grading.problems import TABLE, table_text
from pgmlab.judge.graders import load_grader

MOST_DRAWS_PER_ROW = 300


def write_table(assignment: str, rows: int) -> Path:
    """Runs in a worker, where the course's graders are loaded."""
    grader = load_grader(f"graders.{assignment}")
    if grader.draw_problem is None:
        raise CourseError(f"graders/{assignment}.py has no function under `@grader.problems()`.")
    rng = np.random.default_rng(0)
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
            return _replace_table(grader.source, table_text(list(table.values())))
    reasons = "; ".join(f"{flaw} ({count} times)" for flaw, count in turned_down.most_common(3))
    raise CourseError(f"Only {len(table)} of {rows} problems passed. Most often, {reasons}.")


def _replace_table(folder: Path, table: str) -> Path:
    for path in sorted(folder.glob("*.ipynb")):
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            source, found = TABLE.subn(lambda m: m[1] + table + m[3], "".join(cell["source"]))
            if found:
                cell["source"] = source.splitlines(keepends=True)
                text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
                write_atomically(path, text.encode())
                return path
    raise CourseError(f'No notebook in {folder} has a cell with PROBLEMS = json.loads("""[]""").')
