"""Conditioning a Gaussian on some of its coordinates."""

from collections.abc import Callable

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import gaussian
from reference.arrays import Array, IntArray

grader = Grader(__file__)
Law = tuple[Array, Array]


# By hand


def clearly_correlated(means: Array, variances: Array, covariance: int, value: int) -> bool:
    return 0.1 < covariance**2 / variances.prod() < 0.9 and means[1] != covariance


@grader.problems(well_posed=clearly_correlated)
def pair(rng: Rng) -> Problem:
    means = rng.choice([-4, -3, -2, -1, 1, 2, 3, 4, 5], 2, replace=False)
    return {
        "means": means,
        "variances": rng.choice(np.arange(2, 10), 2, replace=False),
        "covariance": rng.choice([-5, -4, -3, -2, 3, 4, 5]),  # at 2, doubling passes for squaring
        "value": means[1] + rng.choice([-4, -3, -2, 2, 3, 4]),
    }


def given_second(means: Array, variances: Array, covariance: int, value: int) -> Law:
    cov = np.array([[variances[0], covariance], [covariance, variances[1]]])
    return gaussian.condition(means, cov, np.array([1]), np.array([value]))


@grader.by_hand(decimals=3)
def hand_mean(means: Array, variances: Array, covariance: int, value: int) -> float:
    """By hand: the conditional mean."""
    return given_second(means, variances, covariance, value)[0].item()


@grader.by_hand(decimals=3)
def hand_variance(means: Array, variances: Array, covariance: int, value: int) -> float:
    """By hand: the conditional variance."""
    return given_second(means, variances, covariance, value)[1].item()


@grader.by_hand(decimals=3)
def hand_removed(variances: Array, hand_variance: float) -> float:
    """By hand: the fraction of the variance that the observation removes."""
    return 1 - hand_variance / variances[0]


# condition

condition = grader.function("condition", gaussian.condition, Close(atol=1e-4))


def split(rng: Rng, dimension: int, observed: list[int]) -> tuple[Array, Array, IntArray, Array]:
    factor = rng.normal(size=(dimension, dimension))
    scales = rng.uniform(0.7, 2, dimension)
    cov = (factor @ factor.T / dimension + 0.3 * np.eye(dimension)) * np.outer(scales, scales)
    return rng.normal(1, 2, dimension), cov, np.array(observed), rng.normal(0, 3, len(observed))


def increasing_splits(rng: Rng) -> Cases:
    yield split(rng, 2, [1])
    yield split(rng, 2, [0])
    yield split(rng, 3, [0, 2])
    yield split(rng, 4, [1])
    yield split(rng, 4, [0, 2])  # with square blocks, a missing transpose raises no error
    yield split(rng, 8, [0, 2, 3, 5, 6])


@condition.cases(part=0)
def conditional_mean(rng: Rng) -> Cases:
    """`condition` returns the right mean, for any split."""
    return increasing_splits(rng)


@condition.cases(part=1)
def conditional_cov(rng: Rng) -> Cases:
    """`condition` returns the right covariance, for any split."""
    return increasing_splits(rng)


def mean_if_cov_ignores_the_order(
    condition: Callable, mean: Array, cov: Array, observed: IntArray, values: Array
) -> Array:
    # The covariance is held to the answer's own, so that a slip in its formula costs once.
    order = np.argsort(observed)
    _, if_sorted = condition(mean.copy(), cov.copy(), observed[order], values[order])
    new_mean, new_cov = condition(mean, cov, observed, values)
    if np.ndim(if_sorted) == 2 and not np.allclose(new_cov, if_sorted, 1e-3, 1e-3, equal_nan=True):
        raise ValueError("the covariance changes when the same observations are sorted by index")
    return new_mean


@condition.cases(via=mean_if_cov_ignores_the_order, edge=True)
def any_order(rng: Rng) -> Cases:
    """`condition` takes the observed coordinates in any order, and returns the others in order."""
    yield split(rng, 3, [2, 0])
    yield split(rng, 7, [4, 6, 1])  # a permutation that is not its own inverse
    # A Python set yields these three remaining coordinates out of order.
    yield split(rng, 12, rng.permutation(np.delete(np.arange(12), [3, 6, 9])).tolist())
    # The fewest dimensions in which it does so, for a short practice case.
    yield split(rng, 9, rng.permutation(np.delete(np.arange(9), [3, 8])).tolist())


# The comparison

grader.choice(
    "always_true",
    "The statements that hold for every Gaussian pair are picked.",
    right="BE",
    wrong={
        "A": "Look at where the observed value enters the two formulas, and with what sign.",
        "C": "The covariance enters the conditional variance through its square.",
        "D": "The mean then stays where it was, but the variance falls as for any other value.",
    },
)
