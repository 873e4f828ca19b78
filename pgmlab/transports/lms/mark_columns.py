"""Find which columns of a sheet hold marks: a total, or a column for each question."""

import re
from collections.abc import Set
from typing import NamedTuple

from pgmlab.record.paper_marks import BONUS
from pgmlab.transports.lms.headings import KNOWN, heading_key
from pgmlab.transports.lms.table import Row, Table
from pgmlab.words import unaccented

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
TOLERANCE = 0.011  # a total may be rounded to two decimals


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


class MarkColumns(NamedTuple):
    total: Column | None
    questions: list[Column]
    behind: list[Column]  # the questions of a total that stands alone


def mark_columns(
    table: Table, name: str, maximum: float, identity: set[int], known: Set[str]
) -> MarkColumns:
    total, questions = _total_and_questions(table, name, maximum, identity)
    if not total and not {question_key(column, questions) for column in questions} < known:
        _require_whole_paper(table, questions, maximum)
    behind: list[Column] = []
    if total and not _add_up(table, total, questions):
        behind, questions = [c for c in questions if _is_question(c, name)], []
        behind = behind if any(_has_marks(table, column) for column in behind) else []
    return MarkColumns(total, questions, behind)


def question_key(column: Column, questions: list[Column]) -> str:
    key = column.question or column.label.casefold()
    alike = [other for other in questions if (other.question or other.label.casefold()) == key]
    return f"{key} ({alike.index(column) + 1})" if len(alike) > 1 else key


def as_number(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))


def _total_and_questions(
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


def refuse_split_marks(table: Table, columns: list[Column], name: str) -> None:
    """A typed `12,5` is two cells. It lengthens its row, or pushes a number past the marks."""
    for row in (row for row in table.rows if row.was_too_long):
        for at in (column.at for column in columns if column.at + 1 < len(row.cells)):
            whole, rest = row.text(at), row.text(at + 1)
            if whole.isdecimal() and rest and MARK.fullmatch(f"{whole},{rest}"):
                raise table.error(
                    row,
                    f"there are more cells than headings, so {whole},{rest} may be one mark. "
                    f"Write {whole}.{rest}, or delete the comma at the end of the line.",
                )
    last = max(column.at for column in columns)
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
    return Column(index, heading, label, as_number(stated[1] or stated[2]))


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
        return as_number(mark[1]) if (mark := MARK.fullmatch(row.text(column.at))) else 0

    rows = [row for row in table.rows if value(row, total)]
    gaps = [abs(value(row, total) - sum(value(row, q) for q in questions)) for row in rows]
    return 2 * sum(gap <= TOLERANCE for gap in gaps) >= len(rows)
