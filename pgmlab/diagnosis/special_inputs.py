"""Make one argument of a failing example special, and see whether the function is then right."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pgmlab.diagnosis.describe import subject_of
from pgmlab.diagnosis.examples import DRAWS, Example, Outcome
from pgmlab.diagnosis.inside.trying import STEPS, Steps, TooLong
from pgmlab.diagnosis.search import Edited
from pgmlab.grading.compare import conform
from pgmlab.grading.criterion import Wrong
from pgmlab.grading.harness import with_tensors
from pgmlab.grading.work import call_quietly

FROM_EACH_DRAW = 2
MOST_TOLD = 2  # where more arguments than this put it right, none of them says much


def special_case(failures: list[Outcome], work: Edited) -> str:
    """A sentence that holds for the smallest failures of both draws, or nothing."""
    by_draw = ([f for f in failures if f.example.draw == draw] for draw in DRAWS)
    chosen = [failure for found in by_draw for failure in found[:FROM_EACH_DRAW]]
    names = chosen[0].example.criterion.parameters()
    subject = subject_of(chosen[0].example.criterion)
    conditions = []
    for at, name in enumerate(names[: min(len(f.example.arguments) for f in chosen)]):
        variants = [_variants(failure.example, at) for failure in chosen]
        shared = [words for words in variants[0] if all(words in other for other in variants)]
        if len(shared) > 1 and all(
            _is_unmoved(failure, found[words], work)
            for failure, found in zip(chosen, variants, strict=True)
            for words in shared
        ):
            return f"{subject} does not change with `{name}`, though it should."
        for words in shared:
            examples = [found[words] for found in variants]
            if _is_telling(examples) and all(one.is_met_by(_got(one, work)) for one in examples):
                conditions.append(words.format(f"`{name}`"))
                break
    if not 0 < len(conditions) <= MOST_TOLD:
        return ""
    return f"{subject} comes out right when {', or when '.join(conditions)}."


def _got(example: Example, work: Edited) -> Any:
    criterion = example.criterion
    with contextlib.suppress(Wrong):
        helper = with_tensors(criterion.helper, criterion.function.dtype)
        return work.call(criterion.answer, example.arguments, helper)
    return None


def _is_unmoved(failure: Outcome, variant: Example, work: Edited) -> bool:
    close, right = variant.criterion.close, failure.example.expected
    with contextlib.suppress(Wrong):
        return not close.matches(variant.expected, right) and close.matches(
            variant.judged(_got(variant, work)), conform(failure.got, right)
        )
    return False


def _is_telling(examples: list[Example]) -> bool:
    """Any function is right where the inputs leave nothing to work out."""

    def parts(value: Any) -> list[Any]:
        if isinstance(value, tuple | dict):
            return list(value.values() if isinstance(value, dict) else value)
        return [value]

    with contextlib.suppress(TypeError, ValueError):
        for part in zip(*(parts(example.expected) for example in examples), strict=True):
            values = np.concatenate([np.ravel(np.asarray(one, float)) for one in part])
            if not np.isfinite(values).all() or len(np.unique(values.round(9))) < 2:
                return False
        return True
    return False


@functools.lru_cache(maxsize=512)
def _variants(example: Example, at: int) -> dict[str, Example]:
    criterion, found = example.criterion, {}
    helper = with_tensors(criterion.helper, criterion.function.dtype)
    reference = criterion.function.reference
    assert reference
    for words, value in _special_values(example.arguments[at]):
        arguments = (*example.arguments[:at], value, *example.arguments[at + 1 :])
        # The reference was not written for every such input, and runs outside the sandbox.
        with contextlib.suppress(Exception, TooLong), np.errstate(all="ignore"), Steps(STEPS // 10):
            whole = call_quietly(reference, arguments, helper)
            found[words] = replace(example, arguments=arguments, whole=whole)
    return found


def _special_values(value: Any) -> Iterator[tuple[str, Any]]:
    """The widest condition first, as it says the most."""
    if isinstance(value, float | int) and not isinstance(value, bool):
        yield "{} is 1", type(value)(1)
        yield from [("{} is 0", 0.0)] if isinstance(value, float) else ()
    if not isinstance(value, np.ndarray) or not value.size or not value.ndim:
        return
    if value.dtype.kind != "f":
        yield from [("{} is sorted", np.sort(value))] if value.ndim == 1 else ()
        return
    if value.ndim == 2 and len(value) == value.shape[1]:
        yield "{} is symmetric", (value + value.T) / 2
        yield "{} is diagonal", np.diag(np.diag(value))
        yield "{} is the identity", np.eye(len(value))
    if value.min() < 0:
        yield "{} has no negative entry", np.abs(value)
        yield "{} has mean zero", value - value.mean(axis=0)
    yield "the entries of {} are equal", np.full_like(value, value.mean())
    yield "{} is all ones", np.ones_like(value)
    if value.min() < 0:  # probabilities or variances of zero mean nothing
        yield "{} is zero", np.zeros_like(value)
