"""Ready-made tests for `@f.check`: a sampler's law, its generator, and a function's gradient."""

import copy
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from pgmlab.grading.bounds import bernstein_margin
from pgmlab.grading.compare import Array, as_array, require, require_within
from pgmlab.grading.criterion import BrokenRule, Rng, Wrong
from pgmlab.grading.inside.calls import directly
from pgmlab.grading.inside.tensors import gradients_and_slopes
from pgmlab.grading.work import Answer, Bound, Helper

LEVELS = np.array([0.002, 0.01, 0.03, 0.07, 0.15, 0.25, 0.35, 0.5])
LEVELS = np.union1d(LEVELS, 1 - LEVELS)
OTHER_GENERATORS = 3
Events = tuple[np.ndarray, Array]  # whether each event holds in each draw, and its probability


def require_law(draws: Any, law: Any, n: int, risk: float = 1e-6, what: str = "The draws") -> None:
    """Require `n` independent draws of `law`. Right ones fail with probability at most `risk`.

    `law` is a frozen SciPy distribution of one variable, a frozen `multivariate_normal`, an array
    of probabilities for the outcomes 0, 1, ..., or a dict from outcomes to probabilities.
    """
    if hasattr(law, "ppf"):
        events, exact = _below_quantiles(as_array(draws, (n,)), law)
        low, high = law.support()
        values = as_array(draws, (n,))
        require(low <= values.min() and values.max() <= high, f"{what} take impossible values.")
    elif hasattr(law, "cov"):
        events, exact = _gaussian_events(as_array(draws, (n, len(law.mean))), law)
    else:
        events, exact = _outcomes(
            draws, law if isinstance(law, Mapping) else dict(enumerate(law)), n
        )
        require(events[exact > 0].any(axis=0).all(), f"{what} take impossible values.")

    # Two neighbours both fall in the most even event as often as independent draws would.
    even = int(np.abs(exact - 0.5).argmin())
    pairs = np.asarray(events[even, : n // 2 * 2].reshape(-1, 2).all(axis=1))
    both = exact[even] ** 2
    each = risk / (len(exact) + 1)
    margins = bernstein_margin(exact * (1 - exact), 1, n, each)
    require_within(events.mean(axis=1), exact, margins, f"{what}: the share in some region")
    margin = bernstein_margin(both * (1 - both), 1, len(pairs), each)
    about = f"{what} must be independent. The share of neighbours that are both in one region"
    require_within(pairs.mean(), both, margin, about)


def _below_quantiles(values: Array, law: Any) -> Events:
    cuts = np.unique(law.ppf(LEVELS))
    return values <= cuts[:, None], law.cdf(cuts)


def _gaussian_events(points: Array, law: Any) -> Events:
    """On each whitened coordinate, each sum and difference of two, and the squared radius."""
    from scipy import stats

    white = np.linalg.solve(np.linalg.cholesky(law.cov), (points - law.mean).T)
    mixed = [(a + s * b) / np.sqrt(2) for a, b in itertools.combinations(white, 2) for s in (1, -1)]
    found = [_below_quantiles(values, stats.norm) for values in (*white, *mixed)]
    found.append(_below_quantiles((white**2).sum(axis=0), stats.chi2(len(white))))
    events, exact = zip(*found, strict=True)
    return np.concatenate(events), np.concatenate(exact)


def _outcomes(draws: Any, law: Mapping[Any, float], n: int) -> Events:
    exact = np.array(list(law.values()), float)
    if not np.isclose(exact.sum(), 1):
        raise ValueError(f"the law's probabilities add up to {exact.sum():g}")
    outcomes = np.array(list(law), float)
    values = as_array(draws, (n, *outcomes.shape[1:])).reshape(n, -1)
    return (values == outcomes.reshape(len(law), 1, -1)).all(axis=2), exact


def require_given_rng(draw: Callable[[Rng], Any], rng: Rng) -> None:
    """Require that `draw(generator)` takes its randomness from the generator, and all of it.

    Choose a case with so many outcomes that four draws are never all alike.
    """
    generator, *others = rng.spawn(1 + OTHER_GENERATORS)
    first, again = (draw(copy.deepcopy(generator)) for _ in range(2))
    hint = "Draw every random number from the `rng` that is passed in, and make no other generator."
    if not _is_alike(first, again):
        message = "Two calls with `rng` in the same state give different results."
        raise BrokenRule("rng_ignored", message, hint)
    if all(_is_alike(first, draw(other)) for other in others):
        raise BrokenRule("rng_ignored", "The result is the same whatever `rng` is.", hint)


def _is_alike(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_is_alike(first[k], second[k]) for k in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_is_alike, first, second))
    try:
        shape = getattr(first, "shape", ())
        pair = as_array(first, shape, finite=False), as_array(second, shape, finite=False)
    except Wrong:
        return isinstance(first, type(second)) and not np.shape(first) and first == second
    return np.allclose(*pair, rtol=1e-5, equal_nan=True)


def require_gradient(
    answer: Answer,
    arguments: tuple,
    wrt: Sequence[int],
    via: Helper | None = None,
    step: float = 0.02,
    rtol: float = 0.03,
) -> None:
    """Require that autograd agrees with differences of the function's own values.

    `wrt` gives positions in `arguments`. A slip in the value is not charged again here. The
    default step is long, as float32 needs; `rtol` is a share of the largest slope.
    """
    helper = Bound(gradients_and_slopes, (tuple(wrt), step, via or directly))
    match answer.via(helper, *arguments):
        case [list(by_autograd), list(by_differences)] if (
            len(by_autograd) == len(by_differences) == len(wrt)
        ):
            pass
        case _:
            raise Wrong("The gradient could not be measured.")
    sizes = [(_entries(arguments[position]),) for position in wrt]
    found, slopes = (list(map(as_array, both, sizes)) for both in (by_autograd, by_differences))
    require(all(map(np.any, slopes)), "The result does not depend on all that it should.")
    margins = [np.full(part.shape, 1e-3 + rtol * np.abs(part).max()) for part in slopes]
    what = "A derivative by autograd, against the slope of your own values"
    require_within(np.concatenate(found), np.concatenate(slopes), np.concatenate(margins), what)


def _entries(value: Any) -> int:
    if isinstance(value, list | tuple | dict):
        return sum(map(_entries, value.values() if isinstance(value, dict) else value))
    return value.size if isinstance(value, np.ndarray) else 0
