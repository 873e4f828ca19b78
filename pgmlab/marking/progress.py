"""How much each marker has marked, and how generously."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from pgmlab.record.history import history, marker_of
from pgmlab.record.sheet import Sheet


@dataclass(frozen=True)
class Progress:
    """On one question. Blank answers are left out: their zeros say nothing of a marker."""

    answers: int
    waiting: int
    scores: dict[str, list[float]]  # by marker; under "" if the gradebook does not say who

    def mean(self, marker: str | None = None) -> float:
        """Of one marker, or of all."""
        names = self.scores if marker is None else [marker]
        return fmean(score for name in names for score in self.scores[name])


def progress_on(sheet: Sheet) -> Progress:
    changes = history(sheet.gradebook, **sheet.rubric.key)
    answers = [answer for answer in sheet.answers() if not answer.is_blank or answer.needs_review]
    scores = defaultdict(list)
    for answer in answers:
        if answer.cell.manual is not None and not answer.cell.is_waiting:
            marker = marker_of(changes.get((sheet.rubric.question, answer.student), []))
            scores[marker].append(answer.cell.score or 0)
    return Progress(len(answers), sum(answer.cell.is_waiting for answer in answers), dict(scores))
