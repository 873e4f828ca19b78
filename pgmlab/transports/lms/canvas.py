"""Canvas's download and gradebook, as its `content_zipper` and `gradebook_importer` treat them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import PurePosixPath

from pgmlab.errors import UserError
from pgmlab.transports.lms.gradesheet import GradeColumn, decimal_mark, read_maximum, read_number
from pgmlab.transports.lms.headings import heading_key
from pgmlab.transports.lms.platform import Bundle, NoOwner, Platform, Sheet
from pgmlab.transports.lms.roster import Listed, points_possible
from pgmlab.transports.lms.table import Row, Table
from pgmlab.transports.remarks import RemarkKind
from pgmlab.words import tidy, words

# It starts at the beginning of a name, as a student chooses how that ends. An anonymous id has
# five letters or digits, and is no user's id even when they are all digits.
PATH = re.compile(
    r"(?:[^/]+/)?(?P<prefix>"
    r"(?:(?P<late_too>LATE_)?anon_(?P<anonymous>\d{5}|\d*[A-Za-z][A-Za-z\d]*)"
    r"|(?P<name>[^/]*?)(?P<late>_LATE)?_(?P<user>\d+))"
    r"_(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$)))(?P<file>[^/]+)"
)
ASSIGNMENT = re.compile(r"(.+?) ?\((\d+)\)")
IDENTITY = {
    heading_key(heading)
    for heading in (
        *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
        *("Integration ID", "Root Account", "Section"),
    )
}


class Gradebook(Sheet):
    def rows_of(self, bundle: Bundle) -> list[Listed]:
        if bundle.is_anonymous:
            return []
        if bundle.number not in self.by_number:
            raise NoOwner(f"number {bundle.number} is not in the sheet")
        return [self.by_number[bundle.number]]

    def grade_column(self, assignment: str, title: str | None) -> GradeColumn:
        table = self.table
        points = points_possible(table)
        if points is None:
            raise UserError(
                f"{table.name} has no 'Points Possible' row. Export the gradebook again."
            )
        headings = [unicodedata.normalize("NFKC", tidy(cell)) for cell in table.header.cells]
        titles = {c: m for c, h in enumerate(headings) if (m := ASSIGNMENT.fullmatch(h))}
        titles = {c: m for c, m in titles.items() if "read only" not in points.text(c)}
        if title:
            found = [c for c, m in titles.items() if words(title) in map(words, (m[0], m[1], m[2]))]
        else:
            found = [c for c, m in titles.items() if words(m[1]) == words(assignment)]
            # "ex03" alone tells an assignment, but the "project" of "project_1" does not.
            key = words(assignment)[0] if re.search(r"\d", words(assignment)[0]) else None
            found = found or [c for c, m in titles.items() if key in words(m[1])]
            marks = (row.text(c) for c in titles for row in table.rows if row.line > points.line)
            if not found and all(read_number(mark) is None for mark in marks):
                found = list(titles)
        if len(found) != 1:
            listed = "".join(f"\n  {match[0]}" for match in titles.values()) or " there is none."
            raise UserError(
                f"Say with --column which column of {table.name} is {assignment}:{listed}"
            )
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text := points.text(found[0])):
            raise table.error(
                points, f"'{text}' may hold thousands or decimals. Give it 2 decimals."
            )
        samples = [row.text(column) for column in (*found, *titles) for row in table.rows]
        mark = decimal_mark(samples, "," if table.separator == ";" else ".")
        return GradeColumn(found[0], read_maximum(table, points, found[0]), mark)

    def why_closed(self, row: Row, column: GradeColumn) -> RemarkKind | None:
        return RemarkKind.EXCUSED if row.text(column.index).upper() in ("EX", "N/A") else None

    def to_upload(self, column: GradeColumn, filled: list[Row]) -> Table:
        """Canvas takes every cell for a change, even an empty one, so only ours go back."""
        headings = map(heading_key, self.table.header.cells)
        columns = [c for c, heading in enumerate(headings) if heading in IDENTITY]
        lines = {row.line for row in filled}
        user = self.table.column("id")
        rows = [row for row in self.table.rows if row.line in lines or not row.text(user)]
        table = self.table.only([*columns, column.index], rows)
        table.separator = ";" if table.separator == ";" else ","  # it knows no other
        return table


class Canvas(Platform):
    name = "canvas"
    sheet_title = "Canvas's gradebook"
    sheet = Gradebook

    def recognises(self, paths: list[str]) -> bool:
        # Plain names with a date in them look like Canvas's, but then people share a number.
        found = {path: parsed[0] for path in paths if (parsed := self.parse(path))}
        people = {(bundle.name, bundle.number) for bundle in found.values()}
        is_flat = len({PurePosixPath(path).parent for path in found}) == 1
        is_numbered = len(people) == len({number for _, number in people})
        return is_flat and is_numbered and 2 * len(found) >= len(paths)

    def parse(self, path: str) -> tuple[Bundle, str] | None:
        if not (match := PATH.fullmatch(path)):
            return None
        prefix = match["prefix"] if match["attachment"] else ""
        if match["anonymous"]:
            bundle = Bundle("anon", match["anonymous"], prefix, is_anonymous=True)
        else:
            bundle = Bundle(match["name"], match["user"], prefix, user_id=match["user"])
        bundle.is_late = bool(match["late"] or match["late_too"])
        return bundle, match["file"]

    def identity(self, bundle: Bundle) -> set[str]:
        """An attachment keeps its id when the names are revealed."""
        attachments = {f"attachment {n}" for n in bundle.prefix.split("_")[-2:-1]}
        return {f"{'anonymous' if bundle.is_anonymous else 'user'} {bundle.number}", *attachments}

    def restore_names(self, bundle: Bundle, expected: Collection[str]) -> None:
        """Canvas adds -1, -2 to a file that is handed in again."""
        originals = [re.sub(r"-\d+(?=\.\w+$)", "", name) for name, _ in bundle.files]
        counts = Counter(originals)
        bundle.files = [
            (original if original in expected and counts[original] == 1 else name, entry)
            for original, (name, entry) in zip(originals, bundle.files, strict=True)
        ]
