"""Criteria on a function that the student writes."""

import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from pgmlab.grading.compare import Close, Outside
from pgmlab.grading.criterion import (
    Cases,
    Criterion,
    Mistake,
    Rng,
    Verdict,
    Wrong,
    only,
    paragraphs,
)
from pgmlab.grading.work import Answer, Helper, LocalWork, Work, call_quietly

F = TypeVar("F", bound=Callable[..., Any])
Draw = Callable[[Rng], Cases]
Check = Callable[[Answer, Rng], None]

LONGEST_SHOWN = 600


@dataclass
class Function:
    """One function of the notebook, with its criteria and its known mistakes."""

    name: str
    reference: Callable[..., Any]
    close: Close
    register: Callable[[Criterion], None]
    mistakes: list[Mistake] = field(default_factory=list)
    main: "SameAsReference | None" = None

    def cases(
        self, *, close: Close | None = None, via: Helper | None = None, edge: bool = False
    ) -> Callable[[Draw], Draw]:
        """A criterion: on each tuple of arguments yielded, the function agrees with the reference.

        Yield the smallest case first. With `via`, `via(function, *case)` is compared instead.
        An `edge` criterion does not charge again for a mistake that the first criterion named.
        """

        def declare(draw: Draw) -> Draw:
            criterion = SameAsReference(self, draw, close or self.close, via, edge)
            self.main = self.main or criterion
            self.register(criterion)
            return draw

        return declare

    def check(self, check: Check) -> Check:
        """A criterion with many right outputs: `check(answer, rng)` raises `Wrong`, or passes."""
        self.register(Property(self, check))
        return check

    def mistake(self, function: F) -> F:
        paragraphs(function)
        self.mistakes.append(Mistake(function))
        return function


class SameAsReference(Criterion):
    kind = "function"

    def __init__(
        self, function: Function, draw: Draw, close: Close, via: Helper | None, edge: bool
    ) -> None:
        super().__init__(draw.__name__, paragraphs(draw)[0], function.name)
        self.function, self.draw, self.close, self.via, self.edge = function, draw, close, via, edge
        # Worked out once for a whole class.
        self.cases = functools.lru_cache(4)(self._cases)
        self.outputs = functools.lru_cache(64)(self._outputs)

    def judge(self, work: Work, seed: int) -> Verdict:
        expected = self.outputs(self.function.reference, seed, "marking")
        got = self._ask(work, seed)
        distance = max(map(self._distance, got, expected))
        if distance <= 1:
            return Verdict("passed", distance=distance)
        mistake = self._recognise(got, seed)
        if mistake is None:
            return Verdict("failed", output_digest=_digest(got), distance=distance)
        if self.edge and np.isfinite(distance) and self._charged_already(work, mistake, seed):
            return Verdict("passed", "The same mistake as above, which is not charged twice.")
        return mistake.verdict(distance)

    def rehearse(self, work: Work, seed: int) -> None:
        marking = {pickle.dumps(case) for case in self.cases(seed, "marking")}
        expected = self.outputs(self.function.reference, seed, "example")
        for case, right in zip(self.cases(seed, "example"), expected, strict=True):
            if pickle.dumps(case) in marking:
                continue
            lines = self._show_arguments(case)
            try:
                got = work.call(self.answer, case, self.via)
                lines.append(f"Your result: {_show(got)}")
                if self.close.distance(got, right) <= 1:
                    continue
                problem = "The values differ."
            except Wrong as wrong:
                problem = str(wrong)
            raise Wrong("\n".join([problem, "", *lines, f"Expected:    {_show(right)}"]))

    def _cases(self, seed: int, purpose: Any) -> list[tuple]:
        cases = list(self.draw(self.rng(seed, purpose)))
        if not cases or not all(isinstance(case, tuple) for case in cases):
            raise ValueError(f"{self.name} must yield at least one tuple of arguments")
        return cases

    def _outputs(self, function: Callable[..., Any], seed: int, purpose: str) -> list[Any]:
        return [call_quietly(function, case, self.via) for case in self.cases(seed, purpose)]

    def _ask(self, work: Work, seed: int) -> list[Any]:
        return [work.call(self.answer, case, self.via) for case in self.cases(seed, "marking")]

    def _distance(self, got: Any, expected: Any) -> float:
        try:
            return self.close.distance(got, expected)
        except Wrong:
            return np.inf

    def _recognise(self, got: list[Any], seed: int) -> Mistake | None:
        def explains(mistake: Mistake) -> bool:
            try:
                outputs = self.outputs(mistake.function, seed, "marking")
            except Exception:  # wrong code may well raise on these inputs
                return False
            return all(map(self.close.matches, got, outputs))

        return only([mistake for mistake in self.function.mistakes if explains(mistake)])

    def _charged_already(self, work: Work, mistake: Mistake, seed: int) -> bool:
        main = self.function.main
        return bool(main and main is not self and main.mark(work, seed).mistake == mistake.name)

    def _show_arguments(self, case: tuple) -> list[str]:
        names = list(inspect.signature(self.via or self.function.reference).parameters)
        pairs = zip(names[1:] if self.via else names, case, strict=False)
        return [f"{name} = {_show(argument)}" for name, argument in pairs]


class Property(Criterion):
    kind = "random"

    def __init__(self, function: Function, check: Check) -> None:
        super().__init__(check.__name__, paragraphs(check)[0], function.name)
        self.function, self.check = function, check
        self.outcome_of = functools.lru_cache(64)(self._outcome_of)

    def judge(self, work: Work, seed: int) -> Verdict:
        try:
            self.check(Answer(work, self.answer), self.rng(seed, "marking"))
        except Outside as outside:
            known = self.function.mistakes
            mistake = only([m for m in known if outside.resembles(self.outcome_of(m, seed))])
            return mistake.verdict() if mistake else Verdict("failed")
        return Verdict("passed")

    def rehearse(self, work: Work, seed: int) -> None:
        self.check(Answer(work, self.answer), self.rng(seed, "example"))

    def _outcome_of(self, mistake: Mistake, seed: int) -> Wrong | None:
        work = LocalWork({self.answer: mistake.function})
        try:
            self.check(Answer(work, self.answer), self.rng(seed, "marking"))
        except Wrong as wrong:
            return wrong
        return None


def _show(value: Any) -> str:
    if hasattr(value, "detach"):  # a tensor reads as the student's result does
        value = value.detach().numpy()
    if isinstance(value, tuple | list) and len(value) < 8:
        return "[" + ", ".join(map(_show, value))[: 2 * LONGEST_SHOWN] + "]"
    if isinstance(value, np.ndarray):
        text = np.array2string(value, precision=5, threshold=60, separator=", ", max_line_width=90)
    elif isinstance(value, float):
        text = f"{value:.7g}"
    else:
        text = str(value)
    text = text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + " ..."
    return "\n" + text if "\n" in text else text


def _digest(outputs: list[Any]) -> str:
    """Equal for outputs that agree to about three digits."""

    def rounded(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            value = value.ravel()[:100].tolist()
        if isinstance(value, list):
            return [rounded(part) for part in value[:100]]
        return f"{value:.3g}" if isinstance(value, float) else str(value)

    return hashlib.sha256(ascii(rounded(outputs)).encode()).hexdigest()[:12]
