"""From a scorecard to what its student is told."""

from dataclasses import replace

from pgmlab.judge.result import CellResult
from pgmlab.record.recorder import cell_key
from pgmlab.record.scorecard import Scorecard
from pgmlab.report.feedback_page import Feedback, Line
from pgmlab.report.verdicts import COURSE_FAULT, VERDICTS
from pgmlab.report.wording import note_in_words, why_not_graded
from pgmlab.text import duration


def feedback_on(card: Scorecard, notebook: str) -> Feedback:
    result = card.result
    assert result
    graded_at = str(card.record.graded_at)
    page = Feedback(card.student, card.assignment, notebook, graded_at, card.group, card.work_of)
    if card.cause:  # a fault's own words may quote a grader
        return replace(page, cause=COURSE_FAULT if result.is_course_fault else why_not_graded(card))
    prefix = cell_key(notebook, "")
    return replace(
        page,
        score=card.score,
        max_score=card.max_score,
        raw_score=card.raw_score,
        is_final=card.status != "needs_marking",
        waiting=sum(cell.points for cell in card.cells.values() if cell.score is None),
        late=duration(card.seconds_late) if card.seconds_late else "",
        penalty=card.penalty,
        notes=list(map(note_in_words, card.notes)),
        lines={
            mark.name: _line(card, mark)
            for mark in result.marks
            if mark.notebook == notebook and mark.points
        },
        comments={
            key.removeprefix(prefix): comment
            for key, comment in sorted(card.comments.items())
            if key.startswith(prefix)
        },
        file=result.files.get(notebook, ""),
        version=card.record.assignment_version,
    )


def _line(card: Scorecard, mark: CellResult) -> Line:
    key = cell_key(mark.notebook, mark.name)
    cell, why = card.cells[key], card.explanations.get(key)
    is_by_a_person = cell.manual is not None and not cell.is_under_review
    is_replaced = is_by_a_person and mark.is_test and (why or cell.manual != cell.automatic)
    verdict = "Marked" if is_by_a_person else VERDICTS[mark.status]
    is_open = cell.is_waiting or (mark.status == "not_attempted" and not cell.score)
    items = why.items if why else []
    return Line(
        mark,
        verdict="Not marked yet" if cell.is_waiting else verdict,
        tone="open" if is_open else "good" if (cell.score or 0) >= cell.points else "bad",
        score=cell.score,
        points=cell.points,
        replaced=cell.automatic if is_replaced else None,
        items=items,
        adjustment=why.adjustment if why else 0,
        adjusted_because=_adjusted_because(items, cell.manual, cell.points),
        reason=why.reason if why else "",
    )


def _adjusted_because(
    items: list[tuple[str, float, bool]], score: float | None, maximum: float
) -> str:
    total = sum(points for _, points, has in items if has)
    if total < 0 and score == 0:
        return "Held at 0."
    if total > maximum and score == maximum:
        return f"Held at the maximum of {maximum:g}."
    return "Adjusted by the marker."
