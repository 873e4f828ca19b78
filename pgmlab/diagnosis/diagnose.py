"""The best that can be said of a failed criterion, in a run that has met no marking input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pgmlab.grading.criterion import Criterion
from pgmlab.grading.work import Work


@dataclass(frozen=True)
class Diagnosis:
    kind: Literal["named", "located", "described", "case"]
    message: str = ""
    hint: str = ""
    example: str = ""


def diagnose(
    criterion: Criterion, work: Work, seed: int, code: Sequence[tuple[str, int, str]]
) -> Diagnosis:
    """`code` is the student's statements that have run: each one's cell, first line and text."""
    return Diagnosis("case", example=criterion.explain(work, seed))
