"""Where the marks go in a Moodle worksheet or a Canvas gradebook, and how they are written."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from pgmlab.errors import UserError
from pgmlab.report.spreadsheet import as_text
from pgmlab.transports.lms.roster import Entry, points_possible
from pgmlab.transports.lms.table import Row, Table
from pgmlab.words import tidy, unaccented, words

NUMBER = re.compile(
    r"(\d{1,3}(?:([ ,.'])\d{3})+(?=[.,]\d+$)|\d+)(?:(?!\2)([.,])(\d+))?([eE][+-]0?\d)?"
)
HARMLESS = re.compile(r"\s*-?[\d.,]*\s*")  # Moodle's dash for "never", and negative numbers
CANVAS_ASSIGNMENT = re.compile(r"(.+?) ?\((\d+)\)")


@dataclass(frozen=True)
class GradeColumn:
    index: int
    maximum: Decimal
    decimal_mark: str

    def scaled(self, score: float, out_of: float) -> Decimal:
        exact = Decimal(str(score)) * self.maximum / Decimal(str(out_of))
        return exact.quantize(Decimal("0.01"), ROUND_HALF_UP)

    def written(self, grade: Decimal) -> str:
        return f"{grade:.2f}".replace(".", self.decimal_mark)


def read_number(text: str) -> Decimal | None:
    """A lone point or comma is the decimal mark, as both platforms write it."""
    if match := NUMBER.fullmatch(unaccented(text)):
        return Decimal(re.sub(r"\D", "", match[1]) + "." + (match[4] or "0") + (match[5] or ""))
    return None


def moodle_column(table: Table, found: list[Entry]) -> GradeColumn:
    rows = [entry.row for entry in found]
    grade, maximum = table.column("grade"), table.column("maximum")
    if grade is None and maximum is None:
        # In any language, the grade comes just before the one column that repeats a number.
        values = [{row.text(column) for row in rows} for column in range(len(table.header.cells))]
        same = [c for c, v in enumerate(values) if c > 1 and len(v) == 1 and read_number(min(v))]
        grade, maximum = (same[0] - 1, same[0]) if len(same) == 1 else (None, None)
        if grade is not None and any(text and read_number(text) is None for text in values[grade]):
            grade = None
    if grade is None or maximum is None:
        raise table.error(
            table.header,
            "'Grade' and 'Maximum Grade' are not both there. Set the assignment's grade type to "
            "Point, not Scale, and download the worksheet again, in English or French.",
        )
    out_of = _maximum(table, rows[0], maximum)
    for row in rows:
        if _maximum(table, row, maximum) != out_of:
            problem = f"the maximum is {row.text(maximum)}, but {rows[0].text(maximum)} above."
            raise table.error(row, f"{problem} Download the worksheet again.")
    is_french = words(table.header.text(grade)) == ["note"]
    samples = [row.text(column) for column in (maximum, grade) for row in rows]
    return GradeColumn(grade, out_of, _decimal_mark(samples, "," if is_french else "."))


def canvas_column(table: Table, assignment: str, wanted: str | None) -> GradeColumn:
    points = points_possible(table)
    if points is None:
        raise UserError(f"{table.path} has no 'Points Possible' row. Export the gradebook again.")
    headings = [unicodedata.normalize("NFKC", tidy(cell)) for cell in table.header.cells]
    titles = {c: m for c, h in enumerate(headings) if (m := CANVAS_ASSIGNMENT.fullmatch(h))}
    titles = {c: m for c, m in titles.items() if "read only" not in points.text(c)}
    if wanted:
        found = [c for c, m in titles.items() if words(wanted) in map(words, (m[0], m[1], m[2]))]
    else:
        found = [c for c, m in titles.items() if words(m[1]) == words(assignment)]
        # "ex03" alone tells an assignment, but the "project" of "project_1" does not.
        key = words(assignment)[0] if re.search(r"\d", words(assignment)[0]) else None
        found = found or [c for c, m in titles.items() if key in words(m[1])]
        marks = (row.text(c) for c in titles for row in table.rows if row.line > points.line)
        if not found and all(read_number(mark) is None for mark in marks):
            found = list(titles)
    if len(found) != 1:
        listed = "".join(f"\n  {title[0]}" for title in titles.values()) or " there is none."
        raise UserError(f"Say with --column which column of {table.path} is {assignment}:{listed}")
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text := points.text(found[0])):
        raise table.error(points, f"'{text}' may hold thousands or decimals. Give it 2 decimals.")
    samples = [row.text(column) for column in (*found, *titles) for row in table.rows]
    mark = _decimal_mark(samples, "," if table.separator == ";" else ".")
    return GradeColumn(found[0], _maximum(table, points, found[0]), mark)


def why_closed(table: Table, row: Row, column: GradeColumn) -> str:
    if row.text(column.index).upper() in ("EX", "N/A"):
        return f"the sheet says {row.text(column.index)}"
    if row.text(table.column("can_change")).casefold() in ("no", "non"):
        return "Moodle has locked the grade"
    return ""


def sheet_bytes(table: Table) -> tuple[bytes, int]:
    """The CSV to upload, and how many cells were kept from becoming formulas."""
    text, guarded = io.StringIO(), 0
    writer = csv.writer(text, delimiter=table.separator)
    for row in (table.header, *table.rows):
        cells = [cell if HARMLESS.fullmatch(cell) else as_text(cell) for cell in row.cells]
        guarded += sum(new != old for new, old in zip(cells, row.cells, strict=True))
        writer.writerow(cells)
    return text.getvalue().encode("utf-8-sig"), guarded


def _maximum(table: Table, row: Row, column: int) -> Decimal:
    if not (maximum := read_number(row.text(column))):
        problem = f"the maximum grade is '{row.text(column)}', which is not a number above 0."
        raise table.error(row, f"{problem} Set it on the platform, and download the sheet again.")
    return maximum


def _decimal_mark(samples: list[str], otherwise: str) -> str:
    return next((m[3] for m in map(NUMBER.fullmatch, samples) if m and m[3]), otherwise)
