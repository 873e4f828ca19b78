"""CSV files for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from pgmlab.judge.result import CellResult
from pgmlab.record.cell_score import CellScore
from pgmlab.record.recorder import cell_key
from pgmlab.record.scorecard import Scorecard

FORMULA_STARTS = ("=", "+", "-", "@")
BY_CRITERION = (
    "student",
    "assignment",
    "criterion",
    "status",
    "score",
    "max_score",
    "diagnosis",
    "message",
)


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


def as_xlsx(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    import openpyxl  # slow to import, and seldom needed

    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for row in [header, *rows]:
        sheet.append([None if value == "" else value for value in row])
    for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type in "fe"):
        cell.data_type = "s"  # a name is text, even if it looks like a formula
    sheet.freeze_panes = "B2"
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def marks_as_csv(found: Iterable[Scorecard]) -> bytes:
    rows = (
        [s.student, s.assignment, s.status, _number(s.score), _number(s.max_score)] for s in found
    )
    return as_csv(["student", "assignment", "status", "score", "max_score"], rows)


def criterion_rows(found: Iterable[Scorecard]) -> Iterator[list[object]]:
    """Under `BY_CRITERION`, before any late penalty. Missing and ungraded work has no row."""
    for card in (card for card in found if card.score is not None):
        judged = card.result.marks if card.result else []  # stock nbgrader leaves no result
        marks = {cell_key(mark.notebook, mark.name): mark for mark in judged}
        has_several = len({cell.notebook for cell in card.cells.values()}) > 1
        for key in dict.fromkeys([*marks, *card.cells]):
            if (cell := card.cells.get(key)) and cell.points:
                name = key if has_several else key.removeprefix(cell_key(cell.notebook, ""))
                yield [card.student, card.assignment, name, *_outcome(cell, marks.get(key))]


def _outcome(cell: CellScore, mark: CellResult | None) -> list[object]:
    score, points = _number(cell.score), _number(cell.points)
    if cell.is_waiting:
        return ["needs_marking", None, points, "", ""]
    if (cell.score or 0) >= cell.points:
        return ["passed", score, points, "", ""]
    if mark and mark.status == "not_attempted" and not cell.score:
        return ["not_attempted", score, points, "", ""]
    if mark is None or mark.status not in ("failed", "partial"):  # a person took the points
        return ["failed", score, points, "", ""]
    # A result from format 1 does not say which diagnosis it holds.
    diagnosis = mark.diagnosis or ("named" if mark.mistake else "case")
    return ["failed", score, points, diagnosis, mark.message or mark.example]


def _number(value: float | None) -> float | None:
    return int(value) if value is not None and value == int(value) else value
