"""Criteria on a function that the student writes."""

import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np

from pgmlab.grading.compare import Close, Outside, Part, part_of
from pgmlab.grading.criterion import (
    Cases,
    Criterion,
    HasMistakes,
    Mistake,
    Purpose,
    Rng,
    Verdict,
    Wrong,
    only,
    paragraphs,
)
from pgmlab.grading.edges import is_handled, slips_above
from pgmlab.grading.harness import Harnessed, WithRightResults, with_tensors
from pgmlab.grading.inside.calls import directly
from pgmlab.grading.inside.tensors import gradients
from pgmlab.grading.showing import show
from pgmlab.grading.work import Answer, Bound, Helper, LocalWork, Work, call_quietly

Draw = Callable[[Rng], Cases]
Check = Callable[[Answer, Rng], None]
Handled = Callable[..., Any]

NOT_CHARGED_TWICE = "The same mistake as above, which is not charged twice."
NOT_ONLY_THE_EDGE = "It fails on ordinary inputs too, so the cause may lie there. Fix that first."


@dataclass
class Function(HasMistakes):
    """One function of the notebook, with its criteria and its known mistakes."""

    name: str
    reference: Callable[..., Any] | None
    close: Close
    register: Callable[[Criterion], None]
    dtype: str | None = None  # of the tensors that stand for arrays
    forbid: tuple[str, ...] = ()
    uses: tuple["Function", ...] = ()
    mistakes: list[Mistake] = field(default_factory=list)
    general: list["SameAsReference"] = field(default_factory=list)  # the criteria but for edges

    def cases(
        self,
        *,
        close: Close | None = None,
        via: Helper | None = None,
        part: Part | None = None,
        gradient: Sequence[int] = (),
        edge: bool = False,
        handled: Handled | None = None,
        self_check: bool = True,
    ) -> Callable[[Draw], Draw]:
        """A criterion: on each tuple of arguments yielded, the function agrees with the reference.

        Yield the smallest case first. With `via`, `via(function, *case)` is compared instead; with
        `part`, that part of the result; with `gradient`, the gradient in those arguments. An `edge`
        criterion is not lost to a slip that an earlier one charges. `handled(got, expected, *case)`
        says whether such a result deals with the edge. With `self_check=False`, no practice
        cases are released.
        """
        if self.reference is None:
            raise ValueError(f"`{self.name}` has no reference to compare with: use `check`")
        if gradient and not self.dtype:
            raise ValueError(f"a gradient of `{self.name}` needs `tensors=True`")

        def declare(draw: Draw) -> Draw:
            is_edge = edge or handled is not None
            criterion = SameAsReference(
                self, draw, close or self.close, via, part, tuple(gradient), is_edge, handled
            )
            criterion.self_check = self_check
            if not (is_edge and self.general):
                self.general.append(criterion)
            self.register(criterion)
            return draw

        return declare

    @overload
    def check(self, check: Check) -> Check: ...
    @overload
    def check(self, *, random: bool) -> Callable[[Check], Check]: ...
    def check(self, check: Check | None = None, *, random: bool = True) -> Any:
        """A criterion with many right outputs: `check(answer, rng)` raises `Wrong`, or passes.

        Say `random=False` where a right answer passes for certain, and a wrong one has no luck.
        """

        def declare(check: Check) -> Check:
            self.register(Property(self, check, random))
            return check

        return declare(check) if check else declare


class OnFunction(Criterion):
    def __init__(self, function: Function, declared: Callable[..., Any]) -> None:
        super().__init__(declared.__name__, paragraphs(declared)[0], function.name)
        self.function = function

    def harnessed(self, work: Work) -> Work:
        return Harnessed(work, self.function.dtype, self.function.forbid)

    def mark(self, work: Work, seed: int = 0, practice: bool = False) -> Verdict:
        verdict = super().mark(work, seed, practice)
        if verdict.status == "passed" or not self.function.uses:
            return verdict
        references = {
            earlier.name: (earlier.reference, with_tensors(None, earlier.dtype))
            for earlier in self.function.uses
            if earlier.reference
        }
        second = super().mark(WithRightResults(work, references), seed, practice)
        if second.status == "passed":
            names = " and ".join(f"`{name}`" for name in references)
            return replace(second, message=f"This is right, given right results from {names}.")
        return second if second.mistake or verdict.status == "not_attempted" else verdict


class SameAsReference(OnFunction):
    kind = "function"
    self_check = True

    def __init__(
        self,
        function: Function,
        draw: Draw,
        close: Close,
        via: Helper | None,
        part: Part | None,
        gradient: tuple[int, ...],
        edge: bool,
        handled: Handled | None,
    ) -> None:
        super().__init__(function, draw)
        self.draw, self.close, self.via, self.part = draw, close, via, part
        self.edge, self.handled, self.gradient = edge, handled, gradient
        self.helper = Bound(gradients, (gradient, via or directly)) if gradient else via
        # Worked out once for a whole class.
        self.cases = functools.lru_cache(8)(self._cases)
        self.outputs = functools.lru_cache(128)(self._outputs)

    def judge(self, work: Work, seed: int) -> Verdict:
        self.expected(seed, "marking")  # a fault of the reference must come first
        got = self.ask(work, seed, "marking")
        distance = self.distance(got, seed, "marking")
        if distance <= 1:
            return Verdict("passed", distance=distance)
        if self.edge and is_handled(self, got, work, seed):
            return Verdict("passed", NOT_CHARGED_TWICE)
        if mistake := only(self.matching(got, seed, "marking")):
            return mistake.verdict(distance)
        hint = NOT_ONLY_THE_EDGE if self.edge and any(slips_above(self, work, seed)) else ""
        return Verdict("failed", hint=hint, output_digest=_digest(got), distance=distance)

    def try_examples(self, work: Work, seed: int) -> None:
        for index in self.unmarked(seed, "example"):
            lines = self.show_arguments(self.cases(seed, "example")[index])
            right = self.expected(seed, "example")[index]
            try:
                got = self.ask_one(work, seed, "example", index)
                lines.append(f"Your result: {show(got)}")
                if self.close.distance(got, right) <= 1:
                    continue
                problem = "The values differ."
            except Wrong as wrong:
                problem = str(wrong)
            raise Wrong("\n".join([problem, "", *lines, f"Expected:    {show(right)}"]))

    def unmarked(self, seed: int, purpose: Purpose) -> list[int]:
        """The positions of the cases that are not marking inputs too."""
        marking = {pickle.dumps(case) for case in self.cases(seed, "marking")}
        cases = self.cases(seed, purpose)
        return [index for index, case in enumerate(cases) if pickle.dumps(case) not in marking]

    def expected(self, seed: int, purpose: Purpose) -> list[Any]:
        wholes = self.outputs(self.function.reference, seed, purpose)
        return [self.judged_part(whole, whole) for whole in wholes]

    def judged_part(self, whole: Any, right: Any) -> Any:
        return whole if self.part is None else part_of(whole, right, self.part)

    def ask_one(self, work: Work, seed: int, purpose: Purpose, index: int) -> Any:
        whole = self.harnessed(work).call(
            self.answer, self.cases(seed, purpose)[index], self.helper
        )
        return self.judged_part(whole, self.outputs(self.function.reference, seed, purpose)[index])

    def ask(self, work: Work, seed: int, purpose: Purpose) -> list[Any]:
        count = len(self.cases(seed, purpose))
        return [self.ask_one(work, seed, purpose, index) for index in range(count)]

    def distance(self, got: list[Any], seed: int, purpose: Purpose) -> float:
        try:
            return max(map(self.close.distance, got, self.expected(seed, purpose)))
        except Wrong:
            return np.inf

    def results_of(self, mistake: Mistake, seed: int, purpose: Purpose) -> list[Any] | None:
        """None where it raises, as wrong code well may."""
        right = self.outputs(self.function.reference, seed, purpose)
        try:
            return list(map(self.judged_part, self.outputs(mistake.function, seed, purpose), right))
        except Exception:
            return None

    def matching(self, got: list[Any], seed: int, purpose: Purpose) -> list[Mistake]:
        """The known mistakes that give these results."""

        def explains(mistake: Mistake) -> bool:
            results = self.results_of(mistake, seed, purpose)
            return results is not None and all(map(self.close.matches, got, results))

        return list(filter(explains, self.function.mistakes))

    def parameters(self) -> list[str]:
        """A name for each argument of a case."""
        shown = self.via or self.function.reference
        assert shown
        return list(inspect.signature(shown).parameters)[1 if self.via else 0 :]

    def show_arguments(self, case: tuple) -> list[str]:
        pairs = zip(self.parameters(), case, strict=False)
        return [f"{name} = {show(argument)}" for name, argument in pairs]

    def _cases(self, seed: int, purpose: Purpose) -> list[tuple]:
        cases = list(self.draw(self.rng(seed, purpose)))
        if not cases or not all(isinstance(case, tuple) for case in cases):
            raise ValueError(f"{self.name} must yield at least one tuple of arguments")
        return cases

    def _outputs(self, function: Callable[..., Any], seed: int, purpose: Purpose) -> list[Any]:
        helper = with_tensors(self.helper, self.function.dtype)
        return [call_quietly(function, case, helper) for case in self.cases(seed, purpose)]


class Property(OnFunction):
    def __init__(self, function: Function, check: Check, is_random: bool) -> None:
        super().__init__(function, check)
        self.check = check
        self.kind = "random" if is_random else "function"
        self.outcome_of = functools.lru_cache(64)(self._outcome_of)

    def judge(self, work: Work, seed: int) -> Verdict:
        try:
            self.run(work, seed, "marking")
        except Outside as outside:
            known = self.function.mistakes
            mistake = only([m for m in known if outside.resembles(self.outcome_of(m, seed))])
            return mistake.verdict() if mistake else Verdict("failed")
        return Verdict("passed")

    def try_examples(self, work: Work, seed: int) -> None:
        self.run(work, seed, "example")

    def run(self, work: Work, seed: int, purpose: Purpose) -> None:
        self.check(Answer(self.harnessed(work), self.answer), self.rng(seed, purpose))

    def _outcome_of(self, mistake: Mistake, seed: int) -> Wrong | None:
        work = Harnessed(LocalWork({self.answer: mistake.function}), self.function.dtype)
        try:
            self.check(Answer(work, self.answer), self.rng(seed, "marking"))
        except Wrong as wrong:
            return wrong
        return None


def _digest(outputs: list[Any]) -> str:
    """Equal for outputs that agree to about three digits."""

    def rounded(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            value = value.ravel()[:100].tolist()
        if isinstance(value, list):
            return [rounded(part) for part in value[:100]]
        return f"{value:.3g}" if isinstance(value, float) else str(value)

    return hashlib.sha256(ascii(rounded(outputs)).encode()).hexdigest()[:12]
