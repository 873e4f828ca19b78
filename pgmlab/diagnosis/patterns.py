"""How wrong arrays differ from the right ones. A pattern must hold in every example.

Each gives the rest of a sentence that starts with the result's name.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pgmlab.grading.compare import Array, Close

MAPS: dict[str, Callable[[Array], Array]] = {
    "is the square of the right one": np.square,
    "is the square root of the right one": np.sqrt,
    "is the logarithm of the right one": np.log,
    "is the exponential of the right one": np.exp,
    "is the reciprocal of the right one": lambda right: 1 / right,
    "is 1 minus the right one": lambda right: 1 - right,
    "is the absolute value of the right one": np.abs,
    "has the right entries in reverse order": lambda right: right[::-1] if right.ndim else right,
    "has the right entries, but sorted": lambda right: np.sort(right) if right.ndim else right,
}
SMALL_ERROR = 0.01  # as a share of the largest right entry
FEWEST_ONE_SIDED = 6  # examples; fewer could all err one way by chance


@dataclass(frozen=True)
class Pair:
    got: Array
    right: Array
    wrong: np.ndarray  # which entries
    quantities: dict[str, float]  # the example's sizes and numbers, by their names in a sentence


def exact_pattern(pairs: list[Pair], close: Close) -> str:
    """One that says all there is to say."""
    with np.errstate(all="ignore"):
        return next(_exact(pairs, close), "")


def loose_pattern(pairs: list[Pair], close: Close) -> str:
    with np.errstate(all="ignore"):
        return next(_loose([pair for pair in pairs if pair.wrong.any()], close), "")


def _exact(pairs: list[Pair], close: Close) -> Iterator[str]:
    def always(expected: Callable[[Pair], Array]) -> bool:
        return all(close.matches(pair.got, expected(pair)) for pair in pairs)

    wrong = [pair for pair in pairs if pair.wrong.any()]
    if len(np.unique(np.concatenate([pair.right[pair.wrong] for pair in wrong]))) < 3:
        return  # too few values to tell a rule from chance
    values = np.unique(np.concatenate([pair.got[pair.wrong] for pair in wrong]))
    if len(values) == 1:
        yield f"is {values[0]:.4g} wherever it is wrong"
    for words, change in MAPS.items():
        if always(lambda pair, change=change: change(pair.right)):  # type: ignore[misc]
            yield words
    for name in pairs[0].quantities:
        sizes = [pair.quantities.get(name, np.nan) for pair in pairs]
        if len(set(sizes)) < 2:
            continue
        for words, scaled in _with_a_quantity(name).items():
            if all(
                close.matches(pair.got, scaled(pair.right, np.float64(value)))
                for pair, value in zip(pairs, sizes, strict=True)
            ):
                yield words


def _with_a_quantity(name: str) -> dict[str, Callable[[Array, np.float64], Array]]:
    return {
        f"is the right one times {name}": lambda right, n: right * n,
        f"is the right one divided by {name}": lambda right, n: right / n,
        f"is the right one times n / (n − 1), where n is {name}": lambda r, n: r * n / (n - 1),
        f"is the right one times (n − 1) / n, where n is {name}": lambda r, n: r * (n - 1) / n,
    }


def _loose(pairs: list[Pair], close: Close) -> Iterator[str]:
    """Of the examples that are wrong."""
    several = [pair for pair in pairs if len(np.unique(pair.right)) > 2]
    if len(several) >= 2 and len(pairs) == sum(p.right.size > 1 for p in pairs):
        yield from _rearranged_or_rescaled(pairs, several, close)
    yield from _regions(pairs)
    yield from _offsets(pairs, close)
    yield from _lost_properties(pairs, close)
    errors = [(pair.got - pair.right)[pair.wrong] for pair in pairs]
    sizes = (np.abs(e).max() / np.abs(p.right).max() for e, p in zip(errors, pairs, strict=True))
    if all(size < SMALL_ERROR for size in sizes):
        yield f"is within {SMALL_ERROR:.0%} of the right one, which is not close enough"
    if len(pairs) >= FEWEST_ONE_SIDED:
        every = np.concatenate(errors)
        is_yes_or_no = all(np.isin([pair.got, pair.right], (0, 1)).all() for pair in pairs)
        for side, size, truth in ((every > 0, "large", "true"), (every < 0, "small", "false")):
            if side.all():
                yield f"is {truth if is_yes_or_no else f'too {size}'} wherever it is wrong"


def _rearranged_or_rescaled(pairs: list[Pair], several: list[Pair], close: Close) -> Iterator[str]:
    if all(close.matches(np.sort(p.got, None), np.sort(p.right, None)) for p in pairs):
        yield "has the right entries in another order"
    for axis, each in ((None, "has"), (-1, "has, in each row,"), (0, "has, in each column,")):
        if axis is not None and any(pair.right.ndim != 2 for pair in pairs):
            return
        if sum(axis is None or pair.right.shape[axis] > 1 for pair in several) < 2:
            continue
        if all(close.matches(p.got / _factor(p, axis), p.right) for p in pairs):
            yield f"{each} the right proportions but the wrong scale"
        shifts = [(p.got - p.right).mean(axis, keepdims=True) for p in pairs]
        if all(close.matches(p.got - s, p.right) for p, s in zip(pairs, shifts, strict=True)):
            yield f"{each} entries that are all off by the same amount"


def _factor(pair: Pair, axis: int | None) -> Array:
    product, norm = (np.sum(x * pair.right, axis, keepdims=True) for x in (pair.got, pair.right))
    return np.asarray(product / norm)


def _regions(pairs: list[Pair]) -> Iterator[str]:
    """Where the wrong entries are. Entries that are right by being 0 count for nothing."""
    found = [_regions_of(pair.right.shape) for pair in pairs]
    names = [name for name in found[0] if all(name in regions for regions in found)]
    for words, is_inside in (("is wrong only", True), ("is right", False)):
        for name in names:
            spared = [regions[name] != is_inside for regions in found]
            both = list(zip(pairs, spared, strict=True))
            if not any(p.wrong[s].any() for p, s in both) and (
                sum(p.right[s].any() for p, s in both) >= 2
            ):
                yield f"{words} {name}" + ("" if is_inside else ", and goes wrong elsewhere")


def _regions_of(shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    if len(shape) not in (1, 2):
        return {}
    regions = {}
    if len(shape) == 2 and shape[0] == shape[1]:
        regions["on its diagonal"] = np.eye(shape[0], dtype=bool)
        regions["off its diagonal"] = ~regions["on its diagonal"]
    names = ["entry"] if len(shape) == 1 else ["row", "column"]
    for name, length, index in zip(names, shape, np.indices(shape), strict=True):
        regions[f"in its first {name}"] = index == 0
        regions[f"in its last {name}"] = index == length - 1
    return regions


def _offsets(pairs: list[Pair], close: Close) -> Iterator[str]:
    for name in pairs[0].quantities:
        values = np.array([pair.quantities.get(name, np.nan) for pair in pairs])
        errors = np.array([np.mean(pair.got - pair.right) for pair in pairs])
        shifts = values * (errors @ values) / (values @ values)
        if (
            len(set(values)) > 1
            and len(pairs) > 3
            and all(
                close.matches(pair.got - shift, pair.right)
                for pair, shift in zip(pairs, shifts, strict=True)
            )
        ):
            yield f"is off by a fixed multiple of {name}"


def _lost_properties(pairs: list[Pair], close: Close) -> Iterator[str]:
    def is_symmetric(x: Array) -> bool:
        return x.ndim == 2 and close.matches(x.T, x)

    def adds_up(x: Array) -> bool:
        return x.ndim > 0 and np.allclose(x.sum(axis=-1), 1, atol=1e-3)

    rows = "has rows that do" if pairs[0].right.ndim > 1 else "does"
    properties: dict[str, Callable[[Array], bool]] = {
        "is not symmetric, though the right one is": is_symmetric,
        f"{rows} not add up to 1": adds_up,
    }
    for words, holds in properties.items():
        if all(holds(p.right) for p in pairs) and sum(not holds(p.got) for p in pairs) >= 2:
            yield words
