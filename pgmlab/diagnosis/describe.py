"""Something true of a function's wrong results, seen in two draws."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pgmlab.diagnosis.code import Place, Source, place_of_line
from pgmlab.diagnosis.examples import DRAWS, Example, Outcome, in_both_draws
from pgmlab.diagnosis.patterns import Pair, exact_pattern, loose_pattern
from pgmlab.grading.compare import Close, Outside, as_array, conform
from pgmlab.grading.criterion import Crashed, NotAttempted, Wrong
from pgmlab.grading.functions import Property, SameAsReference
from pgmlab.grading.relations import Relation, parts_by_case, relation_of
from pgmlab.grading.work import Work

NUMBER = re.compile(r"-?\d[\d.e+-]*")
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


@dataclass(frozen=True)
class Description:
    text: str
    is_exact: bool = True  # it leaves nothing for special inputs to add
    place: Place | None = None


def describe_results(
    criterion: SameAsReference, outcomes: list[Outcome], code: Sequence[Source]
) -> Description | None:
    failed = [outcome for outcome in outcomes if not outcome.is_right]
    if not in_both_draws(failed):
        return None
    if error := failed[0].error:
        if in_both_draws([other for other in failed if _is_like(error, other.error)]):
            return _of_error(error, criterion.answer, code)
        return _of_share(outcomes)
    if any(outcome.error for outcome in failed):
        return _of_share(outcomes)

    subject = subject_of(criterion)
    expected = [outcome.example.expected for outcome in outcomes]
    got = parts_by_case([outcome.got for outcome in outcomes], expected)
    if not got or (criterion.close.canonical and None not in got):
        return _of_form(subject, failed) or _of_share(outcomes)
    told: list[Description] = []
    right, is_described = [], False
    for key, rights in parts_by_case(expected, expected).items():
        name = subject if key is None or len(got) == 1 else _name_of_part(criterion, key)
        part = _Part(name, [o.example for o in outcomes], got[key], rights, criterion.close)
        if not (wrong := part.wrong()):
            right.append(name)
        elif in_both_draws([outcomes[at] for at in wrong]) and (found := part.describe()):
            told.append(found)
            is_described = True
        elif key is not None:
            told.append(Description(f"{name} is wrong.", False))
    sentences = [f"{name} is right." for name in right[:3]] + [d.text for d in told[:3]]
    if not (right or is_described):
        return _of_share(outcomes)
    return Description(" ".join(sentences), all(found.is_exact for found in told))


def subject_of(criterion: SameAsReference) -> str:
    """What the criterion compares, which need not be all that the function returns."""
    if criterion.gradient:
        return "The gradient"
    is_whole = criterion.via is None and criterion.part is None
    return "Your result" if is_whole else "The result below"


def describe_check(
    criterion: Property, work: Work, seed: int, code: Sequence[Source]
) -> Description | None:
    """What the check itself objects to, if that is the same in both draws."""
    errors = []
    for draw in DRAWS:
        try:
            with contextlib.suppress(NotAttempted):
                criterion.run(work, seed, draw)
            return None
        except Wrong as wrong:
            errors.append(wrong)
    first, second = errors
    if isinstance(first, Outside) and isinstance(second, Outside) and first.what == second.what:
        return Description(f"Two fresh trials both fail on this. {first.what}.")
    return _of_error(first, criterion.answer, code) if _is_like(first, second) else None


def _is_like(error: Wrong, other: Wrong | None) -> bool:
    if isinstance(error, Crashed) and isinstance(other, Crashed):
        return (error.kind, error.line) == (other.kind, other.line)
    wordings = (NUMBER.sub("", _objection(one)) for one in (error, other or Wrong("")))
    return type(error) is type(other) and len(set(wordings)) == 1


def _objection(error: Wrong) -> str:
    """Without the inputs that may follow it."""
    return str(error).partition("\n")[0]


def _of_error(error: Wrong, answer: str, code: Sequence[Source]) -> Description | None:
    if not isinstance(error, Crashed):
        return Description(_objection(error))
    kind = f"`{error.kind}`" if error.kind.isidentifier() else "an error"
    if not error.line:
        return Description(f"The test raises {kind} as it calls your function or uses its result.")
    if place := place_of_line(error.line, code):
        return Description(f"It raises {kind} on {place.in_words(answer)}.", place=place)
    return Description(f"It raises {kind}.")


def _of_form(subject: str, failed: list[Outcome]) -> Description | None:
    errors = [(outcome, _misfit(outcome.got, outcome.example.expected)) for outcome in failed]
    if not (errors[0][1] and in_both_draws([outcome for outcome, error in errors if error])):
        return None
    return Description(f"{subject} does not have the right form. {errors[0][1]}")


def _misfit(got: Any, expected: Any) -> str:
    try:
        conform(got, expected)
    except Wrong as wrong:
        return str(wrong)
    return ""


def _of_share(outcomes: list[Outcome]) -> Description | None:
    """Only where it is mostly right, as a few right results may be luck."""
    right = [outcome for outcome in outcomes if outcome.is_right]
    if 2 * len(right) < len(outcomes) or not in_both_draws(right):
        return None
    counted = f"It is right on {len(right)} of {len(outcomes)} example inputs."
    return Description(f"{counted} Look for what is special about the one below.", False)


def _name_of_part(criterion: SameAsReference, key: Any) -> str:
    if isinstance(criterion.part, tuple):
        key = criterion.part[key]
    if criterion.gradient:
        names = criterion.parameters()
        at = criterion.gradient[key]
        return f"The gradient in `{names[at]}`" if at < len(names) else "One of the gradients"
    of = "the result below" if criterion.via else "your result"
    if isinstance(key, int) and key in range(len(ORDINALS)):
        return f"The {ORDINALS[key]} part of {of}"
    return f"The part `{key!r}` of {of}"


@dataclass(frozen=True)
class _Part:
    """One array, number or set of the result, in every example."""

    name: str
    examples: list[Example]
    got: list[Any]
    right: list[Any]
    close: Close

    def wrong(self) -> list[int]:
        pairs = enumerate(zip(self.got, self.right, strict=True))
        return [at for at, (got, right) in pairs if not self.close.matches(got, right)]

    def describe(self) -> Description | None:
        if (relation := relation_of(self.got, self.right, self.close)) and relation != Relation():
            return self._says(_in_words(relation))
        misfits = [(at, _misfit(self.got[at], self.right[at])) for at in self.wrong()]
        if len({self.examples[at].draw for at, misfit in misfits if misfit}) == len(DRAWS):
            return self._of_misfit(*next(pair for pair in misfits if pair[1]))
        if any(misfit for _, misfit in misfits) or self.close.canonical:
            return None
        if isinstance(self.right[0], set | frozenset):
            return self._of_sets()
        if isinstance(self.right[0], str | tuple | dict):
            return None
        pairs = list(map(self._pair, self.examples, self.got, self.right))
        if words := exact_pattern(pairs, self.close):
            return self._says(words)
        words = loose_pattern(pairs, self.close)
        return self._says(words, is_exact=False) if words else None

    def _says(self, words: str, is_exact: bool = True) -> Description:
        return Description(f"{self.name} {words}.", is_exact)

    def _of_misfit(self, at: int, misfit: str) -> Description:
        with contextlib.suppress(Wrong, ValueError):
            array = as_array(self.got[at], np.shape(self.right[at]), finite=False)
            held = "NaN" if np.isnan(array).any() else "an infinity"
            when = "" if len(self.wrong()) == len(self.got) else " on some inputs"
            return self._says(f"holds {held}{when}")
        return self._says(f"does not have the right form. {misfit.removesuffix('.')}")

    def _of_sets(self) -> Description | None:
        sets = [(conform(self.got[at], self.right[at]), self.right[at]) for at in self.wrong()]
        if all(got < right for got, right in sets):
            return self._says("lacks some members, and has none that it should not", False)
        if all(got > right for got, right in sets):
            return self._says("has every right member, and some others too", False)
        return None

    def _pair(self, example: Example, got: Any, right: Any) -> Pair:
        got, right = conform(got, right), conform(right, right)
        is_close = np.isclose(got, right, self.close.rtol, self.close.atol, equal_nan=True)
        return Pair(got, right, np.asarray(~is_close), _quantities(example))


def _in_words(relation: Relation) -> str:
    if relation.transposed:
        return "is the transpose of the right one"
    if relation.factor == -1:
        return "has the right size and the opposite sign"
    if relation.factor != 1:
        return f"is always {relation.factor:.4g} times the right one"
    return (
        f"is always too {'large' if relation.offset > 0 else 'small'} by {abs(relation.offset):.4g}"
    )


def _quantities(example: Example) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, value in zip(example.criterion.parameters(), example.arguments, strict=False):
        if isinstance(value, int | float):
            found[f"`{name}`"] = value
        elif isinstance(value, np.ndarray) and value.ndim == 1:
            found[f"the length of `{name}`"] = len(value)
        elif isinstance(value, np.ndarray) and value.ndim == 2:
            found[f"the number of rows of `{name}`"] = value.shape[0]
            found[f"the number of columns of `{name}`"] = value.shape[1]
    return found
