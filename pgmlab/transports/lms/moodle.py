"""Moodle's download and grading worksheet, as its `mod/assign` writes and imports them."""

import contextlib
import functools
import re
from zoneinfo import ZoneInfo

from rapidfuzz import fuzz

from pgmlab.record.moments import NoZone, read_moment
from pgmlab.transports.lms.gradesheet import GradeColumn, decimal_mark, read_maximum, read_number
from pgmlab.transports.lms.group_list import listed_groups
from pgmlab.transports.lms.platform import Bundle, HandIn, NoOwner, Platform, Sheet
from pgmlab.transports.lms.roster import Listed, Roster
from pgmlab.transports.lms.table import Row, Table
from pgmlab.transports.remarks import Remark, RemarkKind
from pgmlab.words import name_key, words

# It starts at the beginning of a name, as a student chooses how that ends.
PATH = re.compile(
    r"(?:(?![^/]*_assignsubmission_)[^/]+/)?"
    r"(?P<name>[^_/]*)_(?P<number>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)"
)
EXTENSION = re.compile(r"(?i)(?:extension|prolongation)[^:]*:\s*(.+?)(?: -(?: .*)?)?$")
DRAFT = re.compile(r"(?i)draft|brouillon")
SAME_NAME = 60  # of 100: a zip may garble accents, or add a group's name


class Worksheet(Sheet):
    def __init__(self, roster: Roster) -> None:
        super().__init__(roster)
        meanings = "id", "status", "due", "submitted", "graded", "can_change", "group"
        self.columns = {meaning: self.table.column(meaning) for meaning in meanings}
        self.after_export = [Remark(RemarkKind.FRESH_WORKSHEET)]
        if (separator := self.table.separator) != ",":
            self.after_export.append(Remark(RemarkKind.SEPARATOR, separator=separator))

    def rows_of(self, bundle: Bundle) -> list[Listed]:
        if team := self.team_of(bundle):
            return self._teams[team]
        listed = self.by_number.get(bundle.number)
        if listed is None:
            raise NoOwner(f"number {bundle.number} is not in the sheet")
        # A team's folder has its group's number, which may be some participant's too.
        name = listed.person.name
        if name:
            likeness = fuzz.token_set_ratio(*(" ".join(words(n)) for n in (bundle.name, name)))
            is_theirs = likeness >= SAME_NAME
        elif listed.person.id:
            is_theirs = True
        else:  # in any language, the folder then has the word that the identifier has
            is_theirs = _letters(self._label(listed)) in _letters(bundle.name) + bundle.number
        if not (is_theirs or bundle.is_anonymous):
            name = name or self._label(listed)
            raise NoOwner(f"in the sheet, number {bundle.number} is {name}")
        return [listed]

    def team_of(self, bundle: Bundle) -> str:
        listed = self.by_number.get(bundle.number)
        is_persons = listed and name_key(listed.person.name) == name_key(bundle.name)
        if is_persons or self.columns["group"] is None:
            return ""
        # Moodle drops some punctuation from a folder's name, so two groups may look alike.
        alike = [name for name in self._teams if _letters(name) == _letters(bundle.name)]
        if len(alike) > 1:
            raise NoOwner(f"it may be from {' or '.join(alike)}. Rename one of those groups")
        return alike[0] if alike else ""

    def teams(self) -> dict[str, list[Listed]]:
        return self._teams

    @functools.cached_property
    def _teams(self) -> dict[str, list[Listed]]:
        return listed_groups(self.table, self.roster.people)

    def _label(self, listed: Listed) -> str:
        return listed.row.text(self.columns["id"] or 0)

    def hand_in(self, student: str, row: Row, zone: ZoneInfo | None) -> HandIn:
        status, time, due = (row.text(self.columns[m]) for m in ("status", "submitted", "due"))
        found = HandIn(is_draft=bool(DRAFT.match(status)))
        if self.columns["submitted"] is None:
            found.remarks.append(Remark(RemarkKind.NO_TIMES))
            return found
        if extension := EXTENSION.search(status):  # it outranks an override's due date
            due = extension[1]
        try:
            # If the due date is unclear, so is lateness: the time is then left out too.
            found.due = read_moment(due, zone) if words(due) else None
            found.time = read_moment(time, zone)
        except NoZone:
            found.remarks.append(Remark(RemarkKind.NO_ZONE))
        except ValueError as why:
            details = {"student": student, "line": row.line, "why": str(why)}
            found.remarks.append(Remark(RemarkKind.UNCLEAR_TIME, **details))
        else:
            found.remarks += [Remark(RemarkKind.ZONE, zone=zone.key)] if zone else []
        return found

    def grade_column(self, assignment: str, title: str | None) -> GradeColumn:
        table = self.table
        rows = [listed.row for listed in self.roster.people]
        grade, maximum = table.column("grade"), table.column("maximum")
        if grade is None and maximum is None:
            # In any language, the grade comes just before the one column that repeats a number.
            values = [
                {row.text(column) for row in rows} for column in range(len(table.header.cells))
            ]
            same = [
                c for c, v in enumerate(values) if c > 1 and len(v) == 1 and read_number(min(v))
            ]
            grade, maximum = (same[0] - 1, same[0]) if len(same) == 1 else (None, None)
            if grade is not None and any(
                text and read_number(text) is None for text in values[grade]
            ):
                grade = None
        if grade is None or maximum is None:
            raise table.error(
                table.header,
                "'Grade' and 'Maximum Grade' are not both there. Set the assignment's grade type "
                "to Point, not Scale, and download the worksheet again, in English or French.",
            )
        out_of = read_maximum(table, rows[0], maximum)
        for row in rows:
            if read_maximum(table, row, maximum) != out_of:
                problem = f"the maximum is {row.text(maximum)}, but {rows[0].text(maximum)} above."
                raise table.error(row, f"{problem} Download the worksheet again.")
        is_french = words(table.header.text(grade)) == ["note"]
        samples = [row.text(column) for column in (maximum, grade) for row in rows]
        return GradeColumn(grade, out_of, decimal_mark(samples, "," if is_french else "."))

    def why_closed(self, row: Row, column: GradeColumn) -> RemarkKind | None:
        is_locked = row.text(self.columns["can_change"]).casefold() in ("no", "non")
        return RemarkKind.LOCKED if is_locked else None

    def to_upload(self, column: GradeColumn, filled: list[Row]) -> Table:
        """Moodle skips a row whose grade is newer than the date in it, and so undoes nothing.

        It reads that date in English only, and takes a French one for no date at all.
        """
        graded = self.columns["graded"]
        if graded is not None and words(self.table.header.text(graded))[0] != "last":
            for row in filled:
                with contextlib.suppress(ValueError):  # "-" is never
                    clock = read_moment(row.text(graded), ZoneInfo("UTC"))
                    row.cells[graded] = f"{clock:%A, %d %B %Y, %I:%M %p}"
        return self.table


class Moodle(Platform):
    name = "moodle"
    sheet_title = "Moodle's grading worksheet"
    sheet = Worksheet
    after_return = (Remark(RemarkKind.MARKS_FIRST),)

    def recognises(self, paths: list[str]) -> bool:
        return 2 * sum(bool(PATH.fullmatch(path)) for path in paths) >= len(paths) > 0

    def parse(self, path: str) -> tuple[Bundle, str] | None:
        if not (match := PATH.fullmatch(path)):
            return None
        name, number = match["name"], match["number"]
        # Older versions need the last underscore, and newer ones accept it.
        prefix = f"{name}_{number}_assignsubmission_file_/"
        is_anonymous = words(name) in (["participant"], ["participant", number])
        return Bundle(name, number, prefix, is_anonymous=is_anonymous), match["file"]

    def identity(self, bundle: Bundle) -> set[str]:
        return {bundle.number}


def _letters(name: str) -> str:
    return "".join(words(name))
