"""A number, or an array of them, that the student works out from their personal problem."""

import contextlib
import inspect
import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmlab.grading.compare import Array, Close, as_array
from pgmlab.grading.criterion import (
    Criterion,
    HasMistakes,
    Mistake,
    NotAttempted,
    Undefined,
    Verdict,
    Wrong,
    only,
    paragraphs,
)
from pgmlab.grading.problems import KEY, Problem
from pgmlab.grading.work import Work

if TYPE_CHECKING:
    from pgmlab.grading.grader import Grader

Formula = Callable[..., Any]
FOLLOWS_THROUGH = "This follows correctly from your earlier answer, so it earns its marks."


class ByHand(Criterion, HasMistakes):
    """The formula's name is the notebook's variable.

    Its parameters name fields of the problem or earlier by-hand answers. It is also tried on the
    student's own earlier answers, so that a slip costs once.
    """

    kind = "by_hand"

    def __init__(self, grader: "Grader", formula: Formula, decimals: int, close: Close) -> None:
        super().__init__(formula.__name__, paragraphs(formula)[0], formula.__name__)
        self.grader, self.formula, self.decimals, self.close = grader, formula, decimals, close
        self.mistakes = []
        self.earlier = {c.name: c for c in grader.criteria.values() if isinstance(c, ByHand)}

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.answer, KEY, *self.earlier)

    def right(self, problem: Problem, formula: Formula | None = None) -> Array:
        """The value of the formula, or of a mistaken one, from right earlier answers."""
        return next(self._values(formula or self.formula, problem, None))

    def judge(self, work: Work, seed: int) -> Verdict:
        problem = self.grader.problem_of(work)
        got = self._read(work, problem)
        right, *carried = self._values(self.formula, problem, work)
        distance = self.close.distance(got, right)
        if distance <= 1:
            return Verdict("passed", distance=distance)
        if any(self.close.matches(got, value) for value in carried):
            return Verdict("passed", FOLLOWS_THROUGH)

        def explains(mistake: Mistake) -> bool:
            values = self._values(mistake.function, problem, work)
            return any(self.close.matches(got, value) for value in values)

        mistake = only([mistake for mistake in self.mistakes if explains(mistake)])
        return mistake.verdict(distance) if mistake else Verdict("failed", distance=distance)

    def try_examples(self, work: Work, seed: int) -> None:
        problem = self.grader.problem_of(work)
        got, right = self._read(work, problem), self.right(problem)
        off = sum(not self.close.matches(*pair) for pair in zip(got.flat, right.flat, strict=True))
        if off:
            where = f" in {off} of its {got.size} entries" if got.ndim and self.decimals else ""
            raise Wrong(f"`{self.answer}` is not right for your own numbers{where}.")

    def form_error(self, work: Work) -> str:
        problem = self.grader.problem_of(work)
        try:
            self._read(work, problem)
        except Undefined as undefined:
            return str(undefined)
        except Wrong:
            shape = self.right(problem).shape
            wanted = f"finite numbers, in the shape {shape}" if shape else "one finite number"
            return f"`{self.answer}` must be {wanted}."
        return ""

    def flaws(self, problem: Problem) -> Iterator[str]:
        """Why this problem could not tell right from wrong, or one mistake from another."""
        right = self.right(problem)
        if not np.isfinite(right).all():
            yield f"{self.name} is not finite"
        elif not self.close.matches(right.round(self.decimals), right):
            yield f"{self.name} fails when it is rounded as stated"
        values = {"the right answer": right}
        values |= {mistake.name: self.right(problem, mistake.function) for mistake in self.mistakes}
        for (first, a), (second, b) in itertools.combinations(values.items(), 2):
            with contextlib.suppress(Wrong):
                if self.close.distance(b, a) <= 2:
                    yield f"{self.name}: {second} is too close to {first}"

    def _read(self, work: Work, problem: Problem) -> Array:
        value = work.value(self.answer)
        if value is Ellipsis or value is None:
            raise NotAttempted
        return as_array(value, self.right(problem).shape)

    def _values(self, formula: Formula, problem: Problem, work: Work | None) -> Iterator[Array]:
        """From right earlier answers first, then from each mix with the student's own."""
        with_filler = work is not None and not _is_filler(self._read(work, problem))
        options = [
            self.earlier[name]._carried(problem, work, with_filler)
            if name in self.earlier
            else [problem[name]]
            for name in inspect.signature(formula).parameters
        ]
        mixes = itertools.product(*options)
        with np.errstate(all="ignore"):
            values = [np.asarray(formula(*next(mixes)), float)]
            for arguments in mixes:
                # The student's numbers may be singular, or out of range as an index.
                with contextlib.suppress(ArithmeticError, ValueError, IndexError):
                    values.append(np.asarray(formula(*arguments), float))
        yield from values

    def _carried(self, problem: Problem, work: Work | None, with_filler: bool) -> list[Array]:
        right = self.right(problem)
        try:
            own = self._read(work, problem) if work else None
        except (Wrong, NotAttempted):
            own = None
        if own is None:
            return [right]
        slips = (self.right(problem, mistake.function) for mistake in self.mistakes)
        is_work = (
            with_filler or not _is_filler(own) or any(self.close.matches(own, s) for s in slips)
        )
        return [right, own] if is_work else [right]


def _is_filler(value: Array) -> bool:
    """One number typed everywhere can follow from itself. That is no slip to follow through."""
    return np.ptp(value) == 0 if value.size > 1 else value.item() in (0, 1)
