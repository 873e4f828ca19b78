"""A student's feedback on one notebook: a page with no script, that fetches nothing."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from pgmlab.judge.result import CellResult
from pgmlab.record.recorder import cell_key
from pgmlab.record.rubric import Explanation
from pgmlab.record.scorecard import CellScore, Scorecard
from pgmlab.report.pages import render
from pgmlab.report.verdicts import COURSE_FAULT, VERDICTS
from pgmlab.report.wording import note_in_words, why_not_graded


@dataclass(frozen=True)
class Line:
    """One cell's points, as the student is told."""

    mark: CellResult
    cell: CellScore
    explanation: Explanation | None

    @property
    def is_by_a_person(self) -> bool:
        return self.cell.manual is not None and not self.cell.is_under_review

    @property
    def verdict(self) -> str:
        if self.cell.is_waiting:
            return "Not marked yet"
        return "Marked" if self.is_by_a_person else VERDICTS[self.mark.status]

    @property
    def tone(self) -> str:
        if self.cell.is_waiting or (self.mark.status == "not_attempted" and not self.cell.score):
            return "open"
        return "good" if (self.cell.score or 0) >= self.cell.points else "bad"


def feedback_page(card: Scorecard, notebook: str, autograded: dict[str, Any] | None) -> str:
    result = card.result
    assert result
    lines = {
        mark.name: Line(mark, card.cells[key], card.explanations.get(key))
        for mark in ([] if card.cause else result.marks)
        if mark.notebook == notebook and mark.points
        for key in [cell_key(notebook, mark.name)]
    }
    prefix = cell_key(notebook, "")
    cells = autograded["cells"] if autograded else []
    return render(
        "feedback.html.j2",
        card=card,
        notebook=notebook,
        # A fault's own words may quote a grader.
        cause=COURSE_FAULT if result.is_course_fault else why_not_graded(card),
        notes=list(map(note_in_words, card.notes)),
        lines=lines,
        waiting=sum(cell.points for cell in card.cells.values() if cell.score is None),
        late=timedelta(seconds=round(card.seconds_late)),
        comments={
            k.removeprefix(prefix): v for k, v in card.comments.items() if k.startswith(prefix)
        },
        cells=[cell for cell in cells if not _is_plumbing(cell["metadata"])],
        file=result.files.get(notebook),
    )


def _is_plumbing(metadata: dict[str, Any]) -> bool:
    return bool(
        metadata.get("jupyter", {}).get("source_hidden") and not metadata["pgmlab"]["yours"]
    )
