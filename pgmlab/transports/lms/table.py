"""Read a CSV or xlsx file, as a platform or a spreadsheet saved it, into rows of text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
from bs4.dammit import UnicodeDammit

from pgmlab.errors import UserError
from pgmlab.transports.lms.headings import HEADINGS, KNOWN, heading_key
from pgmlab.words import tidy

SEPARATORS = ",;\t|"
LOWEST_HEADER = 30  # rows of titles may come first
OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Upload(NamedTuple):
    """A file that a user gave, on the command line or on a page."""

    name: str
    content: bytes

    @classmethod
    def of(cls, path: Path) -> "Upload":
        return cls(str(path), path.read_bytes())

    @property
    def is_workbook(self) -> bool:
        return self.content.startswith(b"PK")


@dataclass
class Row:
    line: int
    cells: list[str]  # exactly as they were saved
    was_too_long: bool = False  # it had empty cells beyond the header's

    def text(self, column: int | None) -> str:
        return "" if column is None else tidy(self.cells[column])

    @property
    def first_text(self) -> str:
        return next(filter(None, map(tidy, self.cells)))


@dataclass
class Table:
    name: str
    header: Row
    rows: list[Row]  # none is empty, and each is as wide as the header
    separator: str

    def column(self, meaning: str) -> int | None:
        keys = [heading_key(cell) for cell in self.header.cells]
        for key in HEADINGS[meaning]:
            found = [column for column, other in enumerate(keys) if other == key]
            if any(len({row.text(column) for column in found}) > 1 for row in self.rows):
                heading = self.header.text(found[0])
                raise self.error(self.header, f"two columns are headed '{heading}'. Rename one.")
            if found:
                return found[0]
        return None

    def only(self, columns: list[int], rows: list[Row]) -> "Table":
        header, *kept = (Row(r.line, [r.cells[c] for c in columns]) for r in (self.header, *rows))
        return Table(self.name, header, kept, self.separator)

    def error(self, row: Row, problem: str) -> UserError:
        return UserError(f"{self.name}, line {row.line}: {problem}")


def read_table(upload: Upload) -> Table:
    name, content = upload
    if not content:
        raise UserError(f"{name} is empty.")
    if content.startswith(OLD_EXCEL):
        raise UserError(f"{name} is an .xls file, or has a password. Save it as .xlsx or CSV.")
    rows, separator = _xlsx(name, content) if upload.is_workbook else _csv(name, content)
    if not rows:
        raise UserError(f"{name} is empty: no cell holds anything.")
    header = max(rows[:LOWEST_HEADER], key=_likeness_to_a_header)
    width = max(column for column, cell in enumerate(header.cells, 1) if tidy(cell))
    table = Table(name, header, [], separator)
    # In a CSV, a row longer than the header has slipped. In a workbook, it has a note beside it.
    if upload.is_workbook:
        header.cells += [""] * (max(len(row.cells) for row in rows) - len(header.cells))
    for row in rows:
        if row.line <= header.line or row.cells == header.cells:
            continue
        if any(map(tidy, row.cells[len(header.cells) :])):
            problem = f"there are more cells than headings. Quote any that holds {separator!r}."
            raise table.error(row, problem)
        row.was_too_long = len(row.cells) > len(header.cells)
        table.rows.append(row)
        width = max(width, *(column for column, cell in enumerate(row.cells, 1) if tidy(cell)))
    for row in (header, *table.rows):
        row.cells = (row.cells + [""] * width)[:width]
    return table


def _likeness_to_a_header(row: Row) -> tuple[int, ...]:
    """In an unknown language, it is the first row of three cells or more."""
    filled = [cell for cell in row.cells if tidy(cell)]
    return len({heading_key(cell) for cell in filled} & KNOWN), min(len(filled), 3), -row.line


def _csv(name: str, content: bytes) -> tuple[list[Row], str]:
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise UserError(f"{name} holds NUL bytes, so it is not plain text. Save it as CSV UTF-8.")

    def likeness(separator: str) -> tuple[int, ...]:
        lines = text.splitlines()[:LOWEST_HEADER]
        rows = (next(csv.reader([line[:10_000]], delimiter=separator), []) for line in lines)
        return max((_likeness_to_a_header(Row(*row)) for row in enumerate(rows)), default=())

    separator = max(SEPARATORS, key=likeness)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # Moodle includes online text
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=bool(re.match(r'[^\n]*[,;] +"', text)),  # as in `"id", "name"`
        strict=True,
    )
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{name}, line {line}: a quotation mark is unmatched ({error}).") from error
    return _filled(rows), separator


def _xlsx(name: str, content: bytes) -> tuple[list[Row], str]:
    try:
        workbook = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except Exception as error:  # a zip of something else can fail in many ways
        raise UserError(f"{name} is not a readable xlsx file. Save it as .xlsx or CSV.") from error
    tabs = {
        tab.title: rows
        for tab in workbook.worksheets
        if tab.sheet_state == "visible" and (rows := _filled(list(_rows_of(tab))))
    }
    known = {
        title: max(map(_likeness_to_a_header, rows[:LOWEST_HEADER]))[0]
        for title, rows in tabs.items()
    }
    if len(lists := [title for title in tabs if known[title] > 1]) > 1:
        raise UserError(f"{name} has several lists: {', '.join(lists)}. Save each tab as CSV.")
    return tabs[max(tabs, key=known.__getitem__)] if tabs else [], ","


def _rows_of(tab: Any) -> Iterator[Row]:
    for line, cells in enumerate(tab.iter_rows(), 1):
        yield Row(line, [_shown(cell) for cell in cells])


def _shown(cell: Any) -> str:
    value = cell.value
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if is_number and cell.number_format.endswith(("0%", "0\\ %", "0 %")):  # 85% is kept as 0.85
        return f"{100 * value:g}%"
    if is_number and value == int(value):
        is_padded = set(cell.number_format) == {"0"}  # a student number with leading zeros
        return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    return "" if value is None else str(value)


def _filled(rows: list[Row]) -> list[Row]:
    return [row for row in rows if any(map(tidy, row.cells))]
