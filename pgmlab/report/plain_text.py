"""A result as feedback in the terminal."""

import textwrap
from typing import TYPE_CHECKING

from pgmlab.judge.result import CellResult, Result
from pgmlab.report.verdicts import VERDICTS
from pgmlab.report.wording import note_in_words

if TYPE_CHECKING:
    from pgmlab.report.early import EarlyLine


def result_as_text(assignment: str, result: Result) -> str:
    if result.cause:
        return f"{assignment}: not graded. {result.cause}"
    marks = [mark for mark in result.marks if mark.points]
    automatic = sum(mark.points for mark in marks if mark.is_test)
    written = sum(mark.points for mark in marks) - automatic
    heading = f"{assignment}: {result.automatic_score:g} of {automatic:g} automatic points"
    heading += f"; a person marks {written:g} more." if written else "."
    return "\n".join(
        [heading, "", *map(_mark, marks), *(f"\nNote: {note_in_words(n)}" for n in result.notes)]
    )


def _mark(mark: CellResult) -> str:
    score = "-" if mark.score is None else f"{mark.score:g}"
    line = f"{VERDICTS[mark.status]:<14}{score:>4}/{mark.points:<4g}{mark.title}"
    told = "" if mark.status == "not_attempted" else diagnosis_as_text(mark)
    return "\n".join(filter(None, [line, textwrap.indent(told, " " * 23)]))


def diagnosis_as_text(mark: "CellResult | EarlyLine") -> str:
    located = ""
    if mark.excerpt:
        before, marked, after = mark.excerpt
        before = before.lstrip()
        located = f"    {before}{marked}{after}\n    {' ' * len(before)}{'^' * len(marked)}"
    return "\n".join(filter(None, [mark.message, located, mark.hint, mark.example]))
