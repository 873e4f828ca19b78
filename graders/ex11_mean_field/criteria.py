"""Mean field on a Gaussian: coordinate ascent, and the variance that it loses."""

import itertools

import numpy as np

from pgmlab.grading import Answer, Cases, Close, Grader, Problem, Rng, as_array, require_within
from reference import mean_field
from reference.arrays import Array

grader = Grader(__file__)


# By hand


def inverse_is_short(mean: Array, covariance: Array, start: Array) -> bool:
    (first, between), (_, second) = covariance
    return (
        first != second and first * second - between**2 in (2, 4, 5, 8, 10) and all(start != mean)
    )


@grader.problems(well_posed=inverse_is_short)
def two_coordinates(rng: Rng) -> Problem:
    first, second = rng.integers(2, 8, 2)
    between = rng.choice([-4, -3, -2, -1, 1, 2, 3, 4])
    return {
        "mean": rng.choice([-3, -2, -1, 1, 2, 3], 2, replace=False),
        "covariance": [[first, between], [between, second]],
        "start": rng.integers(-3, 4, 2),
    }


@grader.by_hand(decimals=3)
def hand_precision(covariance: Array) -> Array:
    """By hand: the precision matrix."""
    return np.linalg.inv(covariance)


@grader.by_hand(decimals=3, within=0.01)
def hand_variances(hand_precision: Array) -> Array:
    """By hand: the variances of the two factors."""
    return 1 / np.diag(hand_precision)


@grader.by_hand(decimals=3, within=0.02)  # a rounded ratio multiplies an offset of up to 12
def hand_sweep(mean: Array, hand_precision: Array, start: Array) -> Array:
    """By hand: the means after one sweep."""
    return mean_field.cavi_sweep(mean, hand_precision, start)


# cavi_sweep

cavi_sweep = grader.function("cavi_sweep", mean_field.cavi_sweep)


def positive_definite(rng: Rng, dimension: int) -> Array:
    """Well conditioned, with unequal scales, and no two coordinates close to independent."""
    loadings = rng.uniform(0.8, 1.5, dimension) * rng.choice([-1, 1], dimension)
    noise = rng.normal(0, 0.2, (dimension, dimension))
    scales = rng.permutation(np.geomspace(0.6, 1.7, dimension))
    matrix = np.outer(loadings, loadings) + noise @ noise.T + np.eye(dimension) / 2
    return matrix * np.outer(scales, scales)


@cavi_sweep.check(random=False)
def one_sweep(answer: Answer, rng: Rng) -> None:
    """`cavi_sweep` updates each mean once, in some order, from the latest values of the others.

    Nothing here is random, so no right answer fails by chance.
    """
    for dimension in [3, 2, 4, 5]:
        mean = rng.uniform(1, 3, dimension).round(1) * rng.choice([-1, 1], dimension)
        precision = positive_definite(rng, dimension).round(2)
        m = rng.normal(0, 3, dimension).round(2)
        got = as_array(answer(mean, precision, m), (dimension,))
        orders = itertools.permutations(range(dimension))
        sweeps = [mean_field.cavi_sweep(mean, precision, m, order) for order in orders]
        nearest = min(sweeps, key=lambda sweep: np.abs(sweep - got).max())
        case = f"mean = {mean.tolist()}, precision = {precision.tolist()}, m = {m.tolist()}"
        what = f"With {case}, an entry of your result, against the nearest valid sweep"
        require_within(got, nearest, 1e-3, what)


# variance_gap

variance_gap = grader.function("variance_gap", mean_field.variance_gap)


@variance_gap.cases()
def lost_variance(rng: Rng) -> Cases:
    """`variance_gap` returns the right variances and gaps."""
    for dimension, scale in [(2, 1), (3, 4), (5, 0.02), (12, 1)]:
        yield (scale * positive_definite(rng, dimension),)


# kl_to_target

kl_to_target = grader.function("kl_to_target", mean_field.kl_to_target, Close(atol=1e-5))


@kl_to_target.cases()
def objective(rng: Rng) -> Cases:
    """`kl_to_target` is right for any product of Gaussians, optimal or not."""
    for dimension in [2, 3, 5, 12]:
        mean, m = rng.normal(0, 1, (2, dimension))
        yield mean, positive_definite(rng, dimension), m, rng.uniform(0.1, 1.5, dimension)


# The experiment and the proof

grader.choice(
    "why_too_narrow",
    "The reason why q is too narrow is right.",
    right="B",
    wrong={
        "A": "The variances are final after the first sweep. Only the means keep moving.",
        "C": "The product of the marginals is in the family. Try it in your `kl_to_target`.",
        "D": "For a Gaussian target the fixed point is unique, and it is the global minimum.",
    },
)

grader.ordering(
    "proof_order",
    "The steps of the proof are in a valid order.",
    steps={"H": "", "C": "H", "J": "C", "A": "J", "F": "A", "E": "", "B": "E"},
    distractors={
        "D": "The divergence splits in this way only if p is a product too.",
        "G": "The update averages log p, not p, and it averages over the other factor.",
        "I": "A sequence that never rises, and is never negative, may stop at any level.",
    },
)
