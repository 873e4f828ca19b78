"""A criterion's inputs that carry no marks, from two draws, and what the student's code gives."""

import functools
from dataclasses import dataclass
from typing import Any

from pgmlab.grading.criterion import NotAttempted, Purpose, Wrong
from pgmlab.grading.functions import SameAsReference
from pgmlab.grading.work import Work

DRAWS: tuple[Purpose, ...] = ("example", "confirmation")


@dataclass(frozen=True, eq=False)
class Example:
    criterion: SameAsReference
    draw: Purpose
    position: int  # among the cases of that draw
    arguments: tuple
    whole: Any  # the reference's result, which never enters the sandbox

    @property
    def expected(self) -> Any:
        return self.judged(self.whole)

    def judged(self, whole: Any) -> Any:
        return self.criterion.judged_part(whole, self.whole)

    def is_met_by(self, whole: Any) -> bool:
        try:
            return self.criterion.close.matches(self.judged(whole), self.expected)
        except Exception:  # edited code gives results that no grader's `canonical` was written for
            return False


@dataclass(frozen=True, eq=False)
class Outcome:
    example: Example
    got: Any  # the part that is judged
    error: Wrong | None
    is_right: bool


@functools.lru_cache(maxsize=256)
def examples_of(criterion: SameAsReference, seed: int, draw: Purpose) -> list[Example]:
    cases = criterion.cases(seed, draw)
    wholes = criterion.outputs(criterion.function.reference, seed, draw)
    return [
        Example(criterion, draw, at, cases[at], wholes[at]) for at in criterion.unmarked(seed, draw)
    ]


def outcome_of(example: Example, work: Work) -> Outcome:
    criterion = example.criterion
    try:
        whole = criterion.harnessed(work).call(
            criterion.answer, example.arguments, criterion.helper
        )
        return Outcome(example, example.judged(whole), None, example.is_met_by(whole))
    except Wrong as wrong:
        return Outcome(example, None, wrong, False)
    except NotAttempted:
        return Outcome(example, None, Wrong("It raises NotImplementedError."), False)


def in_both_draws(outcomes: list[Outcome]) -> bool:
    return {outcome.example.draw for outcome in outcomes} == set(DRAWS)
