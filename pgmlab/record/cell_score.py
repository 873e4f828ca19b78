"""What one cell is worth to a student. Every page, total and export takes its score from here."""

from typing import NamedTuple


class CellScore(NamedTuple):
    notebook: str
    points: float
    automatic: float | None
    manual: float | None
    extra_credit: float
    is_under_review: bool  # the answer has changed since a person marked it
    is_too_high: bool  # the points were lowered below a person's mark

    @classmethod
    def stored(
        cls,
        notebook: str,
        points: float,
        *,
        auto_score: float | None,
        manual_score: float | None,
        extra_credit: float | None,
        needs_manual_grade: bool,
        answer_changed: bool,
    ) -> "CellScore":
        """From a row of nbgrader's grades. Saving a mark clears `needs_manual_grade`."""
        return cls(
            notebook,
            points,
            auto_score,
            manual_score,
            extra_credit or 0,
            is_under_review=bool(needs_manual_grade and answer_changed),
            is_too_high=bool(needs_manual_grade and (manual_score or 0) > points),
        )

    @property
    def score(self) -> float | None:
        """None while it waits for a person. A mark of other work does not count meanwhile."""
        if self.is_under_review:
            return self.automatic
        score = self.automatic if self.manual is None else min(self.manual, self.points)
        return None if score is None else score + self.extra_credit

    @property
    def is_waiting(self) -> bool:
        return self.score is None or self.is_under_review or self.is_too_high
