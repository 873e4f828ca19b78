"""A result as feedback in the terminal."""

import textwrap

from pgmlab.judge.result import CellResult, Result
from pgmlab.report.wording import note_in_words

VERDICTS = {
    "passed": "Passed",
    "partial": "Partly right",
    "failed": "Failed",
    "not_attempted": "Not attempted",
    "manual": "For a marker",
}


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
    told = [] if mark.status == "not_attempted" else [mark.message, mark.hint, mark.example]
    return "\n".join([line, *(textwrap.indent(text, " " * 23) for text in told if text)])
