"""Choose a criterion's practice cases: few, small, and between them failed by every mistake."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pgmlab.grading.criterion import Mistake, Wrong
from pgmlab.grading.functions import SameAsReference
from pgmlab.grading.harness import with_tensors
from pgmlab.grading.practice.checking import ROUNDING, plain
from pgmlab.grading.practice.literals import NoLiteral, argument_text, read, result_text
from pgmlab.grading.problems import Problem
from pgmlab.grading.work import call_quietly

DRAWS = 3  # runs of the criterion's generator
MOST_CASES = 8
# In characters. Only a first case, or one that a mistake needs, may pass the usual length.
USUAL_LENGTH = 2500
LONGEST_CASE = 5000
MISTAKE_ROUNDING = 0.2  # in tolerances


@dataclass(eq=False)
class Case:
    criterion: SameAsReference
    position: int  # among those that the generator yields
    arguments_text: str

    def __post_init__(self) -> None:
        self.arguments = read(self.arguments_text)
        self.whole = self._call(self.criterion.function.reference)
        self.right = self.criterion.judged_part(self.whole, self.whole)
        self.right_text = result_text(self.right, self.criterion.close, ROUNDING)
        self.length = len(self.arguments_text) + len(self.right_text)

    @functools.cached_property
    def failed_by(self) -> dict[Mistake, Any]:
        """The mistakes that fail it, each with its result, or None if it has none."""
        found = {}
        for mistake in self.criterion.function.mistakes:
            result = None
            with contextlib.suppress(Exception):  # wrong code well may raise
                result = self.criterion.judged_part(self._call(mistake.function), self.whole)
            if not self.criterion.close.matches(plain(result), self.right):
                found[mistake] = result
        return found

    def mistake_text(self, mistake: Mistake) -> str:
        """Empty where the mistake gives nothing that can be stored."""
        try:
            return result_text(self.failed_by[mistake], self.criterion.close, MISTAKE_ROUNDING)
        except (Wrong, NoLiteral, ValueError, LookupError, TypeError):
            return ""

    def _call(self, function: Any) -> Any:
        helper = with_tensors(self.criterion.helper, self.criterion.function.dtype)
        return call_quietly(function, self.arguments, helper)


def practice_cases(criterion: SameAsReference, is_taken: Callable[[tuple], bool]) -> list[Case]:
    """In the generator's order. `is_taken` tells the arguments that carry marks."""
    cases = list({case.arguments_text: case for case in _drawn(criterion, is_taken)}.values())
    if not cases:
        return []
    chosen = cases[:1]

    def gain(case: Case) -> float:
        caught = {mistake for other in chosen for mistake in other.failed_by}
        return len(case.failed_by.keys() - caught) / (case.length + 200)

    while len(chosen) < MOST_CASES and gain(best := max(cases, key=gain)):
        chosen.append(best)

    # The rest is for mistakes that nobody foresaw: other corners, as far apart as can be.
    def novelty(case: Case) -> tuple[int, int]:
        return min(abs(case.position - other.position) for other in chosen), -case.length

    while len(chosen) < MOST_CASES:
        room = USUAL_LENGTH - sum(case.length for case in chosen)
        fitting = [case for case in cases if case not in chosen and case.length <= room]
        if not fitting or (len(chosen) >= 3 and not novelty(max(fitting, key=novelty))[0]):
            break
        chosen.append(max(fitting, key=novelty))
    return sorted(chosen, key=lambda case: case.position)


def _drawn(criterion: SameAsReference, is_taken: Callable[[tuple], bool]) -> Iterator[Case]:
    helper = with_tensors(criterion.helper, criterion.function.dtype)
    reference: Any = criterion.function.reference
    for seed in range(DRAWS):
        for position, arguments in enumerate(criterion.cases(seed, "practice")):
            with contextlib.suppress(NoLiteral):
                text = short_text(arguments)
                if is_taken(arguments):
                    continue
                case = Case(criterion, position, text)
                exact = criterion.judged_part(
                    call_quietly(reference, arguments, helper), case.whole
                )
                # Rounding the arguments must not have broken a tie, or moved a hard case.
                is_steady = criterion.close.distance(plain(exact), case.right) < 0.25
                if is_steady and case.length <= LONGEST_CASE:
                    yield case


def short_text(arguments: tuple) -> str:
    if sum(np.prod(getattr(argument, "shape", ())) for argument in arguments) <= LONGEST_CASE / 4:
        text = argument_text(arguments)
        if len(text) <= LONGEST_CASE:
            return text
    raise NoLiteral("too long")


class Taken:
    """The arguments that carry marks: marking inputs, and the numbers of personal problems."""

    def __init__(self, criteria: Sequence[SameAsReference], problems: Sequence[Problem]) -> None:
        self.marking = set()
        for arguments in (case for c in criteria for case in c.cases(0, "marking")):
            with contextlib.suppress(NoLiteral):
                self.marking.add(short_text(arguments))
        self.problems = [_numbers(problem.values()) for problem in problems]

    def __call__(self, arguments: tuple) -> bool:
        numbers = _numbers(arguments)
        arrays = {entries for entries in numbers if len(entries) > 1}
        telling = arrays or numbers
        return short_text(arguments) in self.marking or any(
            (telling and telling <= fields) or len(arrays & fields) > 1 for fields in self.problems
        )


def _numbers(values: Any) -> set[tuple[float, ...]]:
    """The entries of each value that is a number or an array."""
    found = set()
    for value in values:
        with contextlib.suppress(ValueError, TypeError):
            found.add(tuple(np.asarray(plain(value), float).ravel().round(6).tolist()))
    return found
