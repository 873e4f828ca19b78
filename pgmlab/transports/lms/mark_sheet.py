"""Read marks from a spreadsheet that a person filled in: totals, or a column for each question."""

from collections import defaultdict
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from statistics import fmean, median
from typing import NamedTuple

from pgmlab.errors import UserError
from pgmlab.record.paper_marks import BONUS, TOTAL, Scores, total_of
from pgmlab.record.students import Students, full_name
from pgmlab.transports.lms.headings import heading_key
from pgmlab.transports.lms.mark_columns import (
    MARK,
    TOLERANCE,
    Column,
    as_number,
    mark_columns,
    question_key,
    refuse_split_marks,
)
from pgmlab.transports.lms.roster import TOTALS, cell_value
from pgmlab.transports.lms.table import Row, Table, Upload, read_table
from pgmlab.words import name_key

IDENTITY = ("account", "id", "email", "number", "full_name", "first_name", "last_name")
# Each of these may head a row that sums up the class, or be a student's id.
STATISTICS: dict[str, Callable[[list[float]], float]] = {
    "max": max,
    "min": min,
    "avg": fmean,
    "moy": fmean,
    "med": median,
}
ROUNDING = 0.051  # of a statistic that is shown to one decimal


class Fault(Enum):
    UNKNOWN_STUDENT = auto()
    SEVERAL_STUDENTS = auto()
    LISTED_TWICE = auto()
    NOT_A_MARK = auto()
    OUT_OF_RANGE = auto()
    WRONG_TOTAL = auto()
    UNFINISHED = auto()
    SUMMARY_OR_STUDENT = auto()


class Refused(NamedTuple):
    line: int
    who: str
    fault: Fault
    value: str = ""


@dataclass
class MarkSheet:
    columns: list[str]  # the headings of those that were read as marks
    marks: dict[str, Scores] = field(default_factory=dict)
    refused: list[Refused] = field(default_factory=list)


class _BadRow(Exception):
    def __init__(self, fault: Fault, value: str = "") -> None:
        self.fault, self.value = fault, value


def read_mark_sheet(
    upload: Upload, name: str, maximum: float, students: Students, known: Set[str]
) -> MarkSheet:
    """`known` are the questions of earlier sheets. This one may hold only some of them."""
    table = read_table(upload)
    table.rows = [row for row in table.rows if not _is_summary(row)]
    owners = _Owners(table, students)
    total, questions, behind = mark_columns(table, name, maximum, owners.columns, known)
    read = [column for column in [*questions, total] if column]
    if table.separator == "," and not upload.is_workbook:
        refuse_split_marks(table, [*read, *behind], name)
    sheet = MarkSheet([column.heading for column in read])
    rows: dict[str, list[tuple[Row, Scores | None]]] = defaultdict(list)
    for row in table.rows:
        student = None
        try:
            student = owners.of(row)
            scores = _scores(row, total, questions, maximum)
            if scores and (not behind or _is_marked(row, behind, total_of(scores))):
                rows[student].append((row, scores))
        except _BadRow as bad:
            sheet.refused.append(Refused(row.line, owners.label(row), bad.fault, bad.value))
            if student:  # so that another row of theirs is not taken for the only one
                rows[student].append((row, None))
    others = [found for student, found in rows.items() if heading_key(student) not in STATISTICS]
    of_class = [scores for found in others for _, scores in found if scores]
    for student, found in rows.items():
        (row, first), *again = found
        if any(scores != first for _, scores in again):
            twice = [row for row, scores in found if scores]
            sheet.refused += [Refused(row.line, student, Fault.LISTED_TWICE) for row in twice]
        elif first and not again and _may_sum_up(owners.label(row), first, of_class, maximum):
            sheet.refused.append(Refused(row.line, student, Fault.SUMMARY_OR_STUDENT))
        elif first:
            sheet.marks[student] = first
    sheet.refused.sort(key=lambda refused: refused.line)
    return sheet


def _is_summary(row: Row) -> bool:
    first = heading_key(row.first_text)
    return first in (*TOTALS, "mean", "median", "maximum", "minimum", "pointspossible")


def _may_sum_up(label: str, scores: Scores, of_class: list[Scores], maximum: float) -> bool:
    if not (statistic := STATISTICS.get(heading_key(label))):
        return False
    if statistic in (max, min) and total_of(scores) == statistic([0, maximum]):
        return True  # the paper's own limit, which nobody need have reached
    for question, score in scores.items():
        given = [mark for other in of_class if (mark := other.get(question)) is not None]
        if score is not None and not (given and abs(score - statistic(given)) <= ROUNDING):
            return False
    return True


def _scores(row: Row, total: Column | None, questions: list[Column], maximum: float) -> Scores:
    """Empty for a row with no mark."""
    whole = _mark(row, total, maximum) if total else None
    scores = {question_key(column, questions): _mark(row, column, maximum) for column in questions}
    if all(score is None for score in scores.values()):
        # A formula shows 0 in a row that nobody has filled in.
        return {} if whole is None or (questions and not whole) else {TOTAL: whole}
    if whole is not None and abs(whole - total_of(scores)) > TOLERANCE:
        raise _BadRow(Fault.WRONG_TOTAL, f"{whole:g}")
    if total_of(scores) > maximum:
        raise _BadRow(Fault.OUT_OF_RANGE, f"{total_of(scores):g}")
    if scores.get(BONUS, 0) is None:  # only a total says that there is none
        del scores[BONUS]
        scores |= {} if whole is None else {BONUS: 0}
    return scores


def _is_marked(row: Row, questions: list[Column], total: float) -> bool:
    """A formula gives a total all the same where a question is empty, or says "absent"."""
    if not any(row.text(column.at) for column in questions):
        return total > 0
    for column in questions:
        if (text := row.text(column.at)) and not MARK.fullmatch(text):
            raise _BadRow(Fault.NOT_A_MARK, text)
        if not text and column.question != BONUS:
            raise _BadRow(Fault.UNFINISHED, column.heading)
    return True


def _mark(row: Row, column: Column, maximum: float) -> float | None:
    if not (text := row.text(column.at)):
        return None
    most = maximum if column.maximum is None else column.maximum
    if not (mark := MARK.fullmatch(text)) or (mark[2] and as_number(mark[2]) != most):
        raise _BadRow(Fault.NOT_A_MARK, text)
    if not 0 <= as_number(mark[1]) <= most:
        raise _BadRow(Fault.OUT_OF_RANGE, text)
    return round(as_number(mark[1]), 6)


class _Owners:
    """A row's student is found by an id, address or number. Only without those does a name do."""

    def __init__(self, table: Table, students: Students) -> None:
        self.at = {meaning: table.column(meaning) for meaning in IDENTITY}
        self.columns = {column for column in self.at.values() if column is not None}
        if not self.columns:
            raise table.error(
                table.header,
                "no heading says who each student is. Head a column 'student', 'email' or 'id'.",
            )
        if not students.all:
            raise UserError("The course has no students yet. Add them with `pgmlab roster FILE`.")
        self.by_key, self.by_name = defaultdict(set), defaultdict(set)
        self.by_number: dict[str, set[str]] = defaultdict(set)
        for one in students.all:
            for key in filter(None, [one.id, one.email, students.numbers.get(one.id)]):
                self.by_key[key.casefold()].add(one.id)
                if key.isdecimal():  # a spreadsheet drops the zeros of 007
                    self.by_number[key.lstrip("0")].add(one.id)
            self.by_name[name_key(full_name(one))].add(one.id)

    def label(self, row: Row) -> str:
        return " ".join(filter(None, map(row.text, sorted(self.columns))))[:80]

    def of(self, row: Row) -> str:
        values = {meaning: cell_value(row.text(column)) for meaning, column in self.at.items()}
        keys = [values[meaning].casefold() for meaning in IDENTITY[:5]]  # a `student` may be an id
        found = set().union(*(self.by_key.get(key, ()) for key in keys))
        found = found or set().union(*(self.by_number.get(key, ()) for key in keys if key))
        name = name_key(" ".join(values[meaning] for meaning in IDENTITY[4:]))
        named = self.by_name.get(name, set()) if name else set()
        if not found and not any(keys[:4]):
            found = named
        elif found and named and not found & named:  # the id is one student's, the name another's
            found |= named
        if len(found) != 1:
            fault = Fault.SEVERAL_STUDENTS if found else Fault.UNKNOWN_STUDENT
            raise _BadRow(fault, " or ".join(sorted(found)))
        return found.pop()
