"""Whether a known mistake that fitted the marking inputs fits fresh ones too."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pgmlab.diagnosis.examples import Outcome, examples_of, outcome_of
from pgmlab.grading.compare import Close, Outside, as_array
from pgmlab.grading.criterion import Mistake, NotAttempted, Wrong
from pgmlab.grading.functions import OnFunction, Property, SameAsReference
from pgmlab.grading.harness import Harnessed
from pgmlab.grading.work import Answer, Helper, LocalWork, Work

SAME_LABELS = 0.95  # the share of labels on which two ways to one split agree


def is_coincidence(criterion: OnFunction, name: str, work: Work, seed: int) -> bool:
    mistake = next((m for m in criterion.function.mistakes if m.name == name), None)
    if mistake and isinstance(criterion, SameAsReference):
        return _gives_other_results(criterion, mistake, work, seed)
    if mistake and isinstance(criterion, Property):
        return _only_shares_a_symptom(criterion, mistake, work, seed)
    return False


def _gives_other_results(
    criterion: SameAsReference, mistake: Mistake, work: Work, seed: int
) -> bool:
    def outcomes_on(one: SameAsReference) -> list[Outcome]:
        return [outcome_of(example, work) for example in examples_of(one, seed, "example")]

    outcomes = outcomes_on(criterion)
    if _fits(mistake, criterion, [outcome.got for outcome in outcomes], seed) is False:
        return True
    # One part of a result, or NaN at an edge, can be alike by chance. Then the rest is not.
    has_nan = any(_has_nan(outcome.got) for outcome in outcomes)
    for other in criterion.function.general:
        right = [example.expected for example in examples_of(other, seed, "example")]
        if other is criterion or (is_spared := _fits(mistake, other, right, seed)) is None:
            continue
        if is_spared and not has_nan:
            continue
        usual = outcomes_on(other)
        got = [outcome.got for outcome in usual]
        is_suspect = any(map(_has_nan, got)) if is_spared else not all(o.is_right for o in usual)
        if is_suspect and not any(_fits(m, other, got, seed) for m in other.function.mistakes):
            return True
    return False


def _fits(mistake: Mistake, criterion: SameAsReference, got: list[Any], seed: int) -> bool | None:
    """Whether it gives these results on the examples. None if it raises."""
    if (results := criterion.results_of(mistake, seed, "example")) is None:
        return None
    theirs = (results[example.position] for example in examples_of(criterion, seed, "example"))
    return all(map(criterion.close.matches, got, theirs))


def _has_nan(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_nan, value))
    return isinstance(value, float | np.ndarray) and bool(np.any(value != value))


@dataclass
class _Recorded:
    """The work, keeping the results of direct calls that are handed no generator."""

    work: Work
    results: list[Any] = field(default_factory=list)
    problems = None

    def value(self, name: str) -> Any:
        return self.work.value(name)

    def call(self, name: str, arguments: tuple, helper: Helper | None = None) -> Any:
        result = self.work.call(name, arguments, helper)
        if helper is None and not any(isinstance(a, np.random.Generator) for a in arguments):
            self.results.append(result)
        return result


def _only_shares_a_symptom(criterion: Property, mistake: Mistake, work: Work, seed: int) -> bool:
    """Many slips fail one statistic alike. So where results repeat, they are compared too."""

    def trial(on: Work) -> tuple[Wrong | None, list[Any]]:
        recorded = _Recorded(Harnessed(on, criterion.function.dtype))
        try:
            with contextlib.suppress(NotAttempted):
                criterion.check(Answer(recorded, criterion.answer), criterion.rng(seed, "example"))
        except Wrong as wrong:
            return wrong, recorded.results
        return None, recorded.results

    known = LocalWork({criterion.answer: mistake.function})
    (own, got), (theirs, results) = trial(work), trial(known)
    if own is None or theirs is None:
        return False
    if not (isinstance(own, Outside) and own.resembles(theirs)):
        return True
    if not results or not all(map(_is_the_same, results, trial(known)[1])):
        return False
    return not all(map(_is_the_same, got, results))


def _is_the_same(got: Any, result: Any) -> bool:
    """Up to a sign, or the names of labels. What is not one array is given the benefit."""
    try:
        theirs = as_array(result, np.shape(result), finite=False)
        own = as_array(got, theirs.shape, finite=False)
    except (Wrong, ValueError):
        return True
    close = Close(rtol=1e-2, atol=1e-4)
    if close.matches(own, theirs) or close.matches(-own, theirs):
        return True
    labels = np.unique(own)
    if theirs.ndim != 1 or not len(labels) == len(np.unique(theirs)) <= len(theirs) / 2:
        return False
    agreeing = sum(np.unique(theirs[own == label], return_counts=True)[1].max() for label in labels)
    return bool(agreeing >= SAME_LABELS * len(theirs))
