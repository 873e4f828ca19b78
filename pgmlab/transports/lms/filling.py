"""Fill in the sheet that the instructor downloaded."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal

from nbgrader.api import Gradebook

from pgmlab.errors import UserError
from pgmlab.record.origins import grades_exported, origins_of
from pgmlab.record.scorecard import Scorecard
from pgmlab.record.settings import course_zone
from pgmlab.record.students import Students
from pgmlab.report.wording import why_not_graded
from pgmlab.text import counted
from pgmlab.transports.lms.download import PLATFORMS
from pgmlab.transports.lms.gradesheet import read_number, sheet_bytes
from pgmlab.transports.lms.platform import NoOwner
from pgmlab.transports.lms.roster import Listed, Roster
from pgmlab.transports.lms.table import Row
from pgmlab.transports.remarks import Remark, RemarkKind


@dataclass
class FilledSheet:
    column: str  # its heading
    maximum: Decimal
    listed: int  # students in the sheet
    content: bytes = b""  # the CSV to upload
    grades: dict[str, set[Decimal]] = field(default_factory=dict)  # written and replaced
    written: int = 0  # rows
    provisional: list[str] = field(default_factory=list)  # students whose marking is unfinished
    remarks: list[Remark] = field(default_factory=list)


class Filler:
    def __init__(self, gradebook: Gradebook, name: str, roster: Roster, title: str | None) -> None:
        """`title` picks Canvas's column."""
        if not roster.platform or not roster.people:
            raise UserError(
                f"{roster.table.name} has no student of a Moodle grading worksheet (Identifier, "
                "Grade, Maximum Grade) or of a Canvas gradebook (Student, ID, Points Possible). "
                "Download one of them."
            )
        self.gradebook, self.name, self.table = gradebook, name, roster.table
        self.platform = PLATFORMS[roster.platform]
        self.sheet = self.platform.sheet(roster)
        self.column = self.sheet.grade_column(name, title)
        self.zone, self.exported = course_zone(gradebook), grades_exported(gradebook, name)
        heading = self.table.header.text(self.column.index)
        self.done = FilledSheet(heading, self.column.maximum, len(roster.people))
        self.done.remarks += roster.skipped

    def fill(self, cards: list[Scorecard]) -> FilledSheet:
        rows = self._rows_by_student(cards)
        filled = [row for card in cards for row in self._fill(card, rows[card.student])]
        self.done.content, guarded = sheet_bytes(self.sheet.to_upload(self.column, filled))
        self.done.written = len(filled)
        self.done.provisional = [card.student for card in cards if card.status == "needs_marking"]
        if guarded:
            self._remark(RemarkKind.GUARDED, cells=counted(guarded, "cell"))
        self.done.remarks += self.sheet.after_export
        return self.done

    def _rows_by_student(self, cards: list[Scorecard]) -> dict[str, list[Listed]]:
        """The number that came with the work is surest, so it leaves its student no other row."""
        senders, teams = self._collected_rows()
        students, taken = Students(self.gradebook), set(senders.values())
        has_work = {card.student for card in cards if card.has_work}
        grouped = {card.student for card in cards if card.group}
        rows: dict[str, list[Listed]] = defaultdict(list)
        for listed in self.sheet.roster.people:
            if listed.number in senders:
                rows[senders[listed.number]].append(listed)
                continue
            known = students.find(listed.person) if listed.person.id else None
            holder = teams.get(listed.number)
            if holder and not (known and (holder in grouped or known.id in has_work - {holder})):
                rows[holder].append(listed)  # a team whose members are not recorded
            elif known and known.id not in taken:
                others = [row for row in rows[known.id] if row.number != listed.number]
                if others and others[0].number not in teams:
                    problem = f"this and line {others[0].row.line} are both the student {known.id}."
                    raise self.table.error(listed.row, f"{problem} Nothing was written.")
                rows[known.id].append(listed)
        return rows

    def _collected_rows(self) -> tuple[dict[str, str], dict[str, str]]:
        """By a row's number, the student who has the work that it sent, or that its team sent."""
        origins = origins_of(self.gradebook, self.name, platform=self.platform.name)
        senders: dict[str, str] = {}
        teams: dict[str, str] = {}
        is_hidden = False
        for origin in origins:
            bundle = self.platform.bundle_of(origin)
            with contextlib.suppress(NoOwner):
                rows = self.sheet.rows_of(bundle)
                is_hidden = is_hidden or not rows
                if not self.sheet.team_of(bundle):
                    senders |= {listed.number: origin.student for listed in rows}
                elif origin.number in (bundle.number, *self.sheet.by_number):
                    teams |= {listed.number: origin.student for listed in rows}
        if origins and not senders and not teams:
            raise UserError(
                f"The work for {self.name} is anonymous, and Canvas imports no grade while it "
                "hides the names. Post the grades in Canvas, download the submissions again, and "
                "collect them with --sheet: the marks follow the work. Nothing was written."
                if is_hidden
                else f"No one whose work was collected for {self.name} has their number in "
                f"{self.table.name}. Is it the sheet of another assignment? Nothing was written."
            )
        if is_hidden:
            self._remark(RemarkKind.ANONYMOUS)
        return senders, teams

    def _fill(self, card: Scorecard, people: list[Listed]) -> list[Row]:
        """Returns the rows that were written in."""
        student, column = card.student, self.column
        if card.score is None:
            if card.cause:
                self._remark(RemarkKind.NOT_GRADED, student=student, why=why_not_graded(card))
            return []
        if not card.max_score:
            raise UserError(f"{card.assignment} is worth no points, so it has no marks to scale.")
        if not people:
            self._remark(RemarkKind.NO_ROW, student=student, score=card.score)
            return []
        grade = column.scaled(card.score, card.max_score)
        if grade > column.maximum:  # Moodle would skip it without a word
            self._remark(RemarkKind.CUT, student=student, grade=grade)
            grade = column.maximum
        filled = []
        for row in (listed.row for listed in people):
            old = row.text(column.index)
            if why := self._why_left(card, row, grade):
                self._remark(why, student=student, score=card.score, old=old)
                continue
            number = read_number(old)
            if old not in ("", "-") and number != grade:
                self._remark(
                    RemarkKind.REPLACED, student=student, old=old, grade=column.written(grade)
                )
            known = self.done.grades.setdefault(student, set())
            known.update([grade] if number is None else [grade, number])
            row.cells[column.index] = column.written(grade)
            filled.append(row)
        return filled

    def _why_left(self, card: Scorecard, row: Row, grade: Decimal) -> RemarkKind | None:
        if why := self.sheet.why_closed(row, self.column):
            return why
        old, exported = read_number(row.text(self.column.index)), self.exported.get(card.student)
        # A platform may show fewer decimals than it was sent.
        if old is not None and exported and not any(_shows(old, g) for g in (grade, *exported)):
            return RemarkKind.CHANGED_THERE
        if card.penalty and card.timestamp:
            due = self.sheet.hand_in(card.student, row, self.zone).due
            if due and due > card.timestamp - timedelta(seconds=card.seconds_late):
                return RemarkKind.EXTENDED_THERE
        return None

    def _remark(self, kind: RemarkKind, **details: object) -> None:
        self.done.remarks.append(Remark(kind, **details))


def _shows(shown: Decimal, grade: Decimal) -> bool:
    return grade.quantize(shown, ROUND_HALF_UP) == shown
