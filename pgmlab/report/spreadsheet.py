"""CSV files for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Sequence

from pgmlab.record.scorecard import Scorecard

FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(value: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """None is written as an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows([as_text(v) if isinstance(v, str) else v for v in row] for row in rows)
    return text.getvalue().encode()


def marks_as_csv(found: Iterable[Scorecard]) -> bytes:
    def number(value: float | None) -> float | None:
        return int(value) if value is not None and value == int(value) else value

    rows = (
        [s.student, s.assignment, s.status, number(s.score), number(s.max_score)] for s in found
    )
    return as_csv(["student", "assignment", "status", "score", "max_score"], rows)
