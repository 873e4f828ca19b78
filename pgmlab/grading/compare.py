"""Comparisons. Each looks at type, then shape, then finiteness, then values. None broadcasts."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgmlab.grading.criterion import Wrong

Array = NDArray[np.float64]
Part = int | str | tuple[int | str, ...]  # positions in a tuple, or keys of a dict


class Outside(Wrong):
    """Statistics fell outside their margins. A known mistake that lands near them is named."""

    def __init__(self, message: str, what: str, measured: Array, margin: Array) -> None:
        super().__init__(message)
        self.what, self.measured, self.margin = what, measured, margin

    def resembles(self, other: Wrong | None) -> bool:
        return (
            isinstance(other, Outside)
            and (other.what, other.measured.shape) == (self.what, self.measured.shape)
            and bool(np.all(np.abs(other.measured - self.measured) <= self.margin))
        )


def require(condition: Any, message: str) -> None:
    if not condition:
        raise Wrong(message)


def require_within(measured: ArrayLike, expected: ArrayLike, margin: ArrayLike, what: str) -> None:
    """Require each statistic to lie within its margin. `what` names them, for the student."""
    got, right, allowed = (
        np.ravel(part).astype(float) for part in np.broadcast_arrays(measured, expected, margin)
    )
    excess = np.nan_to_num(np.abs(got - right) / np.maximum(allowed, 1e-300), nan=np.inf)
    worst = int(excess.argmax())
    if excess[worst] > 1:
        message = f"{what}: measured {got[worst]:.4g}, expected {right[worst]:.4g}"
        raise Outside(f"{message} ± {allowed[worst]:.2g}.", what, got, allowed)


def as_array(value: Any, shape: tuple[int, ...], finite: bool = True) -> Array:
    """A list, array, tensor or sparse matrix as floats, or `Wrong` if it is not of this shape.

    Spare axes of length 1 are dropped. A missing axis is never guessed, nor are two swapped.
    """
    sparse = sys.modules.get("scipy.sparse")
    if sparse and sparse.issparse(value):
        _require_shape(value.shape, shape)
        value = value.toarray()
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RecursionError):
        raise Wrong(f"Expected {_shaped(shape)}, got parts of unequal sizes.") from None
    if array.dtype.kind not in "biuf":
        raise Wrong(f"Expected {_shaped(shape)}, got {_kind(value)}.")
    if _is_unambiguous(array.shape, shape):
        array = array.reshape(shape)
    _require_shape(array.shape, shape)
    if finite and not np.isfinite(array).all():
        raise Wrong("The result holds NaN or an infinity.")
    return array.astype(float)


@dataclass(frozen=True)
class Close:
    """Equal to within `atol + rtol * |expected|`, entry by entry.

    The expected value sets the structure: a tuple or dict is compared part by part, a set as a
    set, text exactly. `canonical` maps both sides to one form, where labels or signs are free.
    """

    rtol: float = 1e-4
    atol: float = 1e-6
    canonical: Callable[[Any], Any] | None = None

    def distance(self, got: Any, expected: Any) -> float:
        """The largest error, in tolerances. Raises `Wrong` where the two cannot be compared."""
        got = conform(got, expected)
        if self.canonical:
            with np.errstate(all="ignore"):
                got, expected = self.canonical(got), self.canonical(conform(expected, expected))
        return self._distance(got, expected)

    def matches(self, got: Any, expected: Any) -> bool:
        try:
            return self.distance(got, expected) <= 1
        except Wrong:
            return False

    def _distance(self, got: Any, expected: Any) -> float:
        if isinstance(expected, dict):
            return max((self._distance(got[key], expected[key]) for key in expected), default=0)
        if isinstance(expected, tuple):
            return max(map(self._distance, got, expected), default=0)
        if isinstance(expected, str | set | frozenset):
            return 0 if got == expected else math.inf
        got, expected = np.asarray(got, float), as_array(expected, np.shape(got), finite=False)
        same = (got == expected) | (np.isnan(got) & np.isnan(expected))
        with np.errstate(all="ignore"):
            error = np.abs(got - expected) / (self.atol + self.rtol * np.abs(expected))
        return float(np.where(same, 0, np.where(np.isnan(error), np.inf, error)).max(initial=0))


def conform(got: Any, expected: Any) -> Any:
    """`got` in the structure of `expected`."""
    if isinstance(expected, dict):
        require(isinstance(got, dict), f"Expected a dict, got {_kind(got)}.")
        require(got.keys() == expected.keys(), "The dict does not have the expected keys.")
        return {key: conform(got[key], part) for key, part in expected.items()}
    if isinstance(expected, tuple):
        _require_length(got, len(expected))
        return tuple(map(conform, got, expected))
    if isinstance(expected, set | frozenset):
        require(_is_sequence(got) or isinstance(got, set | frozenset), "Expected a set or list.")
        unordered = any(isinstance(member, frozenset) for member in expected)
        try:
            return {_member(member, frozenset if unordered else tuple) for member in got}
        except TypeError:
            raise Wrong("The set holds something that is not a name or a number.") from None
    if isinstance(expected, str):
        require(isinstance(got, str), f"Expected text, got {_kind(got)}.")
        return got
    right = as_array(expected, np.shape(expected), finite=False)
    return as_array(got, right.shape, finite=bool(np.isfinite(right).all()))


def part_of(got: Any, expected: Any, part: Part) -> Any:
    """Some parts of a returned tuple or dict. Whatever the others hold does not matter."""
    if isinstance(part, tuple):
        return tuple(part_of(got, expected, one) for one in part)
    if isinstance(expected, dict):
        require(isinstance(got, dict), f"Expected a dict, got {_kind(got)}.")
        require(part in got, f"The dict has no key {part!r}.")
    else:
        _require_length(got, len(expected))
    return got[part]


def _require_length(got: Any, length: int) -> None:
    require(_is_sequence(got), f"Expected {length} values, got {_kind(got)}.")
    require(len(got) == length, f"Expected {length} values, got {len(got)}.")


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _member(member: Any, group: Callable[[Any], Any]) -> Any:
    return group(member) if _is_sequence(member) else member


def _is_unambiguous(got: tuple[int, ...], expected: tuple[int, ...]) -> bool:
    """One number in any wrapping, or the expected axes in order with others of length 1."""
    axes = iter(got)
    is_in_order = all(length in axes for length in expected)
    return math.prod(got) == math.prod(expected) != 0 and (is_in_order or math.prod(got) == 1)


def _require_shape(got: tuple[int, ...], expected: tuple[int, ...]) -> None:
    require(got == expected, f"Expected {_shaped(expected)}, got {_shaped(got)}.")


def _shaped(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if shape else "a single number"


def _kind(value: Any) -> str:
    if value is None:
        return "None (is a `return` missing?)"
    if isinstance(value, list):
        return "a list that holds something other than numbers"
    # What is not plain data leaves the sandbox as the name of its type.
    return f"a value of type {getattr(value, 'type_name', type(value).__name__)}"
