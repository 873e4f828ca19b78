"""How grades are read from a platform's sheet, and written into it."""

import csv
import io
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from pgmlab.report.spreadsheet import as_text
from pgmlab.transports.lms.table import Row, Table
from pgmlab.words import unaccented

NUMBER = re.compile(
    r"(\d{1,3}(?:([ ,.'])\d{3})+(?=[.,]\d+$)|\d+)(?:(?!\2)([.,])(\d+))?([eE][+-]0?\d)?"
)
HARMLESS = re.compile(r"\s*-?[\d.,]*\s*")  # Moodle's dash for "never", and negative numbers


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
        return Decimal(re.sub(r"\D", "", match[1]) + "." + (match[4] or "") + (match[5] or ""))
    return None


def sheet_bytes(table: Table) -> tuple[bytes, int]:
    """The CSV to upload, and how many cells were kept from becoming formulas."""
    text, guarded = io.StringIO(), 0
    writer = csv.writer(text, delimiter=table.separator)
    for row in (table.header, *table.rows):
        cells = [cell if HARMLESS.fullmatch(cell) else as_text(cell) for cell in row.cells]
        guarded += sum(new != old for new, old in zip(cells, row.cells, strict=True))
        writer.writerow(cells)
    return text.getvalue().encode("utf-8-sig"), guarded


def read_maximum(table: Table, row: Row, column: int) -> Decimal:
    if not (maximum := read_number(row.text(column))):
        problem = f"the maximum grade is '{row.text(column)}', which is not a number above 0."
        raise table.error(row, f"{problem} Set it on the platform, and download the sheet again.")
    return maximum


def decimal_mark(samples: list[str], otherwise: str) -> str:
    return next((m[3] for m in map(NUMBER.fullmatch, samples) if m and m[3]), otherwise)
