"""Simple ways in which wrong results relate to the right ones, the same in every case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pgmlab.grading.compare import Array, Close, as_array
from pgmlab.grading.criterion import Wrong


@dataclass(frozen=True)
class Relation:
    """`got` is `factor * expected + offset`, transposed or not."""

    factor: float = 1
    offset: float = 0
    transposed: bool = False

    def undo(self, got: Any, expected: Any) -> Array:
        shape = np.shape(expected)
        turned = as_array(got, shape[::-1] if self.transposed else shape, finite=False)
        return ((turned.T if self.transposed else turned) - self.offset) / self.factor

    def holds(self, got: Sequence[Any], expected: Sequence[Any], close: Close) -> bool:
        plain = Close(close.rtol, close.atol)
        try:
            return all(
                plain.matches(self.undo(one, right), right)
                for one, right in zip(got, expected, strict=True)
            )
        except Wrong:
            return False


def relation_of(got: Sequence[Any], expected: Sequence[Any], close: Close) -> Relation | None:
    """The simplest relation that holds in all these cases, each one array or number."""
    if any(isinstance(right, str | set | frozenset | dict | tuple) for right in expected):
        return None
    return next((r for r in _candidates(got, expected) if r.holds(got, expected, close)), None)


def parts_by_case(results: Sequence[Any], expected: Sequence[Any]) -> dict[Any, list[Any]]:
    """For each position or key of the results, that part in every case. A whole has key None."""
    first = expected[0]
    if not isinstance(first, tuple | dict):
        return {None: list(results)}
    keys = first.keys() if isinstance(first, dict) else range(len(first))
    try:
        if all(len(result) == len(first) for result in results):
            return {key: [result[key] for result in results] for key in keys}
    except (TypeError, KeyError):
        pass
    return {}


def _candidates(got: Sequence[Any], expected: Sequence[Any]) -> Iterator[Relation]:
    yield Relation()
    yield Relation(transposed=True)
    try:
        right = np.concatenate([as_array(one, np.shape(one), False).ravel() for one in expected])
        own = np.concatenate(
            [Relation().undo(*pair).ravel() for pair in zip(got, expected, strict=True)]
        )
    except Wrong:
        return
    finite = np.isfinite(right) & np.isfinite(own)
    right, own = right[finite], own[finite]
    if len(np.unique(right)) < 3 or np.ptp(own) == 0:  # too few to tell a rule from chance
        return
    yield Relation(factor=-1)
    with np.errstate(all="ignore"):
        factor = float(np.median(own[right != 0] / right[right != 0]))
        offset = float(np.median(own - right))
    if factor:
        yield Relation(factor=factor)
    yield Relation(offset=offset)
