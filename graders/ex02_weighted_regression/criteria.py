"""Regression through the origin, with noise of unequal, known variances."""

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import regression
from reference.arrays import Array

grader = Grader(__file__)


# By hand


def variance_shows_in_3_decimals(x: Array, y: Array, variances: Array) -> bool:
    return regression.weighted_fit(x, y, variances).variance > 0.04


@grader.problems(well_posed=variance_shows_in_3_decimals)
def three_points(rng: Rng) -> Problem:
    x = np.sort(rng.choice([-3, -2, -1, 1, 2, 3, 4], 3, replace=False))
    return {
        "x": x,
        "y": rng.choice([-2, 2, 3]) * x + rng.integers(-3, 4, 3),
        "variances": rng.choice([0.25, 0.5, 2, 4, 5, 10], 3, replace=False),
    }


@grader.by_hand(decimals=3)
def hand_weights(variances: Array) -> Array:
    """By hand: the weight of each point in the log-likelihood."""
    return 1 / variances


@grader.by_hand(decimals=3)
def hand_estimate(x: Array, y: Array, hand_weights: Array) -> float:
    """By hand: the maximum-likelihood estimate."""
    return regression.weighted_fit(x, y, 1 / hand_weights).estimate


@grader.by_hand(decimals=3, within=0.002)
def hand_variance(x: Array, y: Array, hand_weights: Array) -> float:
    """By hand: the variance of that estimate."""
    return regression.weighted_fit(x, y, 1 / hand_weights).variance


@grader.by_hand(decimals=3)
def hand_ordinary(x: Array, y: Array, variances: Array) -> float:
    """By hand: the ordinary least-squares estimate."""
    return regression.ordinary_fit(x, y, variances).estimate


# Both functions


def noisy_line(rng: Rng, x: Array) -> tuple[Array, Array, Array]:
    variances = 10 ** rng.uniform(-1, 1, len(x))
    return x, rng.choice([-1, 1]) * rng.normal(rng.uniform(1, 3) * x, np.sqrt(variances)), variances


def lines(rng: Rng) -> Cases:
    for points in [3, 2, 8, 200]:
        yield noisy_line(rng, rng.normal(1, 2, points))
    # One falling line for certain, and small variances, which a floor or an epsilon would change.
    x = rng.uniform(1, 3, 6)
    yield x, rng.normal(-2 * x, 0.3), rng.uniform(0.02, 0.1, 6)


RELATIVELY = Close(atol=0)  # a variance from 200 points is small


# weighted_fit

weighted_fit = grader.function("weighted_fit", regression.weighted_fit, Close(atol=1e-5))


@weighted_fit.cases(part=0)
def weighted_estimate(rng: Rng) -> Cases:
    """`weighted_fit` returns the right estimate."""
    return lines(rng)


@weighted_fit.cases(part=1, close=RELATIVELY)
def weighted_variance(rng: Rng) -> Cases:
    """`weighted_fit` returns the right variance."""
    return lines(rng)


def is_roughly_right(got: Array, expected: Array, *_: Array) -> bool:
    return bool(np.allclose(got, expected, rtol=0.5))


@weighted_fit.cases(part=0, edge=True, handled=is_roughly_right)
def zero_inputs(rng: Rng) -> Cases:
    """`weighted_fit` stays right when some inputs are 0."""
    for zeros, others in [(1, 2), (3, 6)]:
        yield noisy_line(rng, rng.permutation([*np.zeros(zeros), *rng.normal(1, 2, others)]))


# ordinary_fit

ordinary_fit = grader.function(
    "ordinary_fit", regression.ordinary_fit, Close(atol=1e-5), uses=[weighted_fit]
)


@ordinary_fit.cases(part=0)
def ordinary_estimate(rng: Rng) -> Cases:
    """`ordinary_fit` returns the right estimate."""
    return lines(rng)


@ordinary_fit.cases(part=1, close=RELATIVELY)
def ordinary_variance(rng: Rng) -> Cases:
    """`ordinary_fit` returns that estimate's true variance."""
    return lines(rng)


# The derivation

grader.ordering(
    "derivation_order",
    "The steps of the derivation are in a valid order.",
    steps={"D": "", "G": "D", "B": "G", "F": "B", "C": "F"},
    distractors={
        "A": "The counts are independent, but each has its own mean.",
        "E": "A constant factor comes out of a variance as its square.",
    },
)
