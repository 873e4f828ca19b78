"""Read marks from a spreadsheet that a person filled in: totals, or a column for each question."""

import re
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from pgmlab.errors import UserError
from pgmlab.record.paper_marks import BONUS, TOTAL, Scores, total_of
from pgmlab.record.students import Students, full_name
from pgmlab.transports.lms.headings import KNOWN, heading_key
from pgmlab.transports.lms.roster import TOTALS, cell_value
from pgmlab.transports.lms.table import Row, Table, Upload, read_table
from pgmlab.words import name_key, unaccented

NUMBER = r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)"
MARK = re.compile(rf"'?({NUMBER})(?: ?/ ?({NUMBER}))?")
OUT_OF = re.compile(
    rf"(?:[(\[]? ?(?:/|\bout of|\bsur|\bmax\.?:?) ?({NUMBER}) ?(?:pts?|points?)? ?[)\]]?"
    rf"|[(\[]({NUMBER}) ?(?:pts?|points?|marks?)?[)\]])$",
    re.IGNORECASE,
)
QUESTION = re.compile(
    r"(?:q|question|ex|exo|exercise|exercice|p|problem|probleme|part|partie|box)?[ ._-]*"
    r"(\d{1,2}(?:[ ._-]*[a-z]|\.\d+)?|bonus)"
)
TOTAL_HEADINGS = {"total", "sum", "somme", "mark", "marks", "score", "grade", "note", "points"}
TOTAL_HEADINGS |= {"result", "resultat", "totalmark", "totalscore", "finalmark", "notefinale"}
NO_MARKS = {"version", "seat", "room", "salle", "place", "rank", "rang", "year", "no", "n"}
REMARKS = re.compile(r"comment.*|remar.*|observation.*|feedback.*|notes|")  # or no heading
IDENTITY = ("account", "id", "email", "number", "full_name", "first_name", "last_name")
TOLERANCE = 0.011  # a total may be rounded to two decimals


class Fault(Enum):
    UNKNOWN_STUDENT = auto()
    SEVERAL_STUDENTS = auto()
    LISTED_TWICE = auto()
    NOT_A_MARK = auto()
    OUT_OF_RANGE = auto()
    WRONG_TOTAL = auto()
    UNFINISHED = auto()


class Refused(NamedTuple):
    line: int
    who: str
    fault: Fault
    value: str = ""


class Column(NamedTuple):
    at: int
    heading: str
    label: str  # the heading without its maximum
    maximum: float | None

    @property
    def question(self) -> str:
        """`Q1` and `Question 1` are one question."""
        numbered = QUESTION.fullmatch(unaccented(self.label).casefold())
        return re.sub(r"[ _-]", "", numbered[1]) if numbered else ""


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
    total, questions = _mark_columns(table, name, maximum, owners.columns)
    if not total and not {_key(column, questions) for column in questions} < known:
        _require_whole_paper(table, questions, maximum)
    behind: list[Column] = []  # the questions of a total that stands alone
    if total and not _add_up(table, total, questions):
        behind, questions = [c for c in questions if _is_question(c, name)], []
        behind = behind if any(_has_marks(table, column) for column in behind) else []
    read = [column for column in [*questions, total] if column]
    if table.separator == "," and not upload.is_workbook:
        _refuse_split_marks(table, max(column.at for column in [*read, *behind]), name)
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
    for student, found in rows.items():
        if any(scores != found[0][1] for _, scores in found):
            twice = [row for row, scores in found if scores]
            sheet.refused += [Refused(row.line, student, Fault.LISTED_TWICE) for row in twice]
        elif found[0][1]:
            sheet.marks[student] = found[0][1]
    sheet.refused.sort(key=lambda refused: refused.line)
    return sheet


def _is_summary(row: Row) -> bool:
    first = heading_key(next(filter(None, map(row.text, range(len(row.cells))))))
    return first in (*TOTALS, "mean", "median", "maximum", "pointspossible")


def _mark_columns(
    table: Table, name: str, maximum: float, identity: set[int]
) -> tuple[Column | None, list[Column]]:
    others = identity | {table.column(meaning) for meaning in ("group", "section", "maximum")}
    columns = [_column(table, i) for i in range(len(table.header.cells)) if i not in others]
    columns = [c for c in columns if c.heading and heading_key(c.label) not in NO_MARKS]
    # An empty column counts if its heading says that it is a question: it is still to be marked.
    columns = [c for c in columns if _has_marks(table, c) or _is_question(c, name)]
    totals = [c for c in columns if _is_total(c, name)]
    questions = [c for c in columns if c not in totals]
    if not totals and len(questions) == 1 and not questions[0].question:
        totals, questions = questions, []
    total = _one_total(table, totals, maximum)
    if total:
        return total, questions
    if not questions:
        raise table.error(table.header, "no column holds marks. Head one 'total', or 'Q1', 'Q2'…")
    if unclear := [c.heading for c in questions if not _is_question(c, name)]:
        raise table.error(
            table.header,
            f"it is not clear whether these columns hold marks: {', '.join(unclear)}. Add a column "
            f"headed 'total', or give each question its maximum, as in '{unclear[0]} (/4)'.",
        )
    return None, questions


def _require_whole_paper(table: Table, questions: list[Column], maximum: float) -> None:
    stated = [c.maximum for c in questions if c.maximum is not None and c.question != BONUS]
    if len(stated) == len(questions) and abs(sum(stated) - maximum) > TOLERANCE:
        raise table.error(
            table.header, f"the questions add up to {sum(stated):g}, not {maximum:g}."
        )


def _refuse_split_marks(table: Table, last: int, name: str) -> None:
    """A typed `12,5` is two cells, and so pushes a number into the column after the marks."""
    if last + 1 == len(table.header.cells):
        return
    spare = _column(table, last + 1)
    key = heading_key(spare.heading)
    if key in KNOWN | NO_MARKS or (key and _is_total(spare, name)):
        return
    marked = [row for row in table.rows if MARK.fullmatch(row.text(last))]
    pushed = [row for row in marked if MARK.fullmatch(row.text(spare.at))]
    if pushed and (pushed != marked or REMARKS.fullmatch(key)):
        raise table.error(
            pushed[0],
            f"the {pushed[0].text(spare.at)} after the marks may come from a decimal comma, which "
            "splits a mark in two. Write 12.5 for 12,5, or delete that column if it has no marks.",
        )


def _column(table: Table, index: int) -> Column:
    heading = table.header.text(index)
    stated = OUT_OF.search(heading)
    if stated is None:
        return Column(index, heading, heading, None)
    label = heading[: stated.start()].strip()
    return Column(index, heading, label, _number(stated[1] or stated[2]))


def _is_total(column: Column, name: str) -> bool:
    return heading_key(column.label) in {*TOTAL_HEADINGS, heading_key(name), ""}


def _is_question(column: Column, name: str) -> bool:
    return not _is_total(column, name) and (bool(column.question) or column.maximum is not None)


def _has_marks(table: Table, column: Column) -> bool:
    return any(MARK.fullmatch(row.text(column.at)) for row in table.rows)


def _one_total(table: Table, totals: list[Column], maximum: float) -> Column | None:
    fitting = [column for column in totals if column.maximum == maximum]
    fitting = fitting or [column for column in totals if column.maximum is None]
    if totals and not fitting:
        raise table.error(table.header, f"'{totals[0].heading}' is not out of {maximum:g}.")
    if any(len({row.text(column.at) for column in fitting}) > 1 for row in table.rows):
        headings = " and ".join(f"'{column.heading}'" for column in fitting)
        raise table.error(table.header, f"{headings} may each be the mark. Keep one of them.")
    return next(iter(fitting), None)


def _add_up(table: Table, total: Column, questions: list[Column]) -> bool:
    """Otherwise the total is scaled, or the other numbers are no marks, and it stands alone."""

    def value(row: Row, column: Column) -> float:
        return _number(mark[1]) if (mark := MARK.fullmatch(row.text(column.at))) else 0

    rows = [row for row in table.rows if value(row, total)]
    gaps = [abs(value(row, total) - sum(value(row, q) for q in questions)) for row in rows]
    return 2 * sum(gap <= TOLERANCE for gap in gaps) >= len(rows)


def _scores(row: Row, total: Column | None, questions: list[Column], maximum: float) -> Scores:
    """Empty for a row with no mark."""
    whole = _mark(row, total, maximum) if total else None
    scores = {_key(column, questions): _mark(row, column, maximum) for column in questions}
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


def _key(column: Column, questions: list[Column]) -> str:
    key = column.question or column.label.casefold()
    alike = [other for other in questions if (other.question or other.label.casefold()) == key]
    return f"{key} ({alike.index(column) + 1})" if len(alike) > 1 else key


def _mark(row: Row, column: Column, maximum: float) -> float | None:
    if not (text := row.text(column.at)):
        return None
    most = maximum if column.maximum is None else column.maximum
    if not (mark := MARK.fullmatch(text)) or (mark[2] and _number(mark[2]) != most):
        raise _BadRow(Fault.NOT_A_MARK, text)
    if not 0 <= _number(mark[1]) <= most:
        raise _BadRow(Fault.OUT_OF_RANGE, text)
    return round(_number(mark[1]), 6)


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))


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
