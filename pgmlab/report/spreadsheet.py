"""CSV files for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from pgmlab.files import write_atomically
from pgmlab.record.scorecard import Scorecard

FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(value: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None is written as an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows([as_text(v) if isinstance(v, str) else v for v in row] for row in rows)
    write_atomically(path, text.getvalue().encode())


def write_marks(path: Path, found: Iterable[Scorecard]) -> None:
    def number(value: float | None) -> float | None:
        return int(value) if value is not None and value == int(value) else value

    rows = (
        [s.student, s.assignment, s.status, number(s.score), number(s.max_score)] for s in found
    )
    write_csv(path, ["student", "assignment", "status", "score", "max_score"], rows)
