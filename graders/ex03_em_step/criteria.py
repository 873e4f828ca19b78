"""One step of EM for a Gaussian mixture."""

from collections.abc import Callable

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import mixture
from reference.arrays import Array

grader = Grader(__file__)
UNIT_VARIANCES = np.ones(2)


# By hand


def suits_a_calculator(x: Array, weights: Array, means: Array) -> bool:
    """No label is certain, and no point is so unlikely that densities to 4 decimals spoil it."""
    joint = np.exp(mixture.log_joint(x, weights, means, UNIT_VARIANCES))
    density = joint.sum(axis=1, keepdims=True)
    return (joint / density).min() > 0.005 and density.min() > 0.02


@grader.problems(well_posed=suits_a_calculator)
def three_points(rng: Rng) -> Problem:
    tenths = rng.choice([1, 2, 3, 4, 6, 7, 8, 9])
    low = rng.integers(-3, 5)
    return {
        "x": np.sort(rng.choice(np.arange(low - 2, low + 5), 3, replace=False)),
        "weights": [tenths / 10, (10 - tenths) / 10],
        "means": [low, low + rng.integers(1, 4)],
    }


@grader.by_hand(decimals=3)
def hand_resp(x: Array, weights: Array, means: Array) -> Array:
    """By hand: the responsibilities of the first component."""
    return mixture.responsibilities(x, weights, means, UNIT_VARIANCES)[:, 0]


def both_components(hand_resp: Array) -> Array:
    return np.column_stack([hand_resp, 1 - hand_resp])


@grader.by_hand(decimals=3)
def hand_weights(x: Array, hand_resp: Array) -> Array:
    """By hand: the new weights."""
    return mixture.m_step(x, both_components(hand_resp)).weights


@grader.by_hand(decimals=3, within=0.02)  # dividing by a small count magnifies its rounding
def hand_means(x: Array, hand_resp: Array) -> Array:
    """By hand: the new means."""
    return mixture.m_step(x, both_components(hand_resp)).means


# responsibilities

responsibilities = grader.function("responsibilities", mixture.responsibilities)


def parameters(rng: Rng, components: int) -> tuple[Array, Array, Array]:
    weights = rng.dirichlet(np.full(components, 3.0))
    return weights, rng.normal(0, 2, components), rng.uniform(0.3, 3, components)


@responsibilities.cases()
def e_step(rng: Rng) -> Cases:
    """`responsibilities` is right for any weights, means and variances."""
    for points, components in [(3, 2), (2, 3), (7, 4), (150, 6)]:
        yield rng.normal(0, 2, points), *parameters(rng, components)
    # On a small scale, an epsilon added to the variances is no longer harmless.
    weights, means, variances = parameters(rng, 3)
    yield rng.normal(0, 0.1, 11), weights, means / 20, variances / 400


@responsibilities.cases(edge=True, close=Close(rtol=5e-3))  # float32 loses digits this far out
def far_points(rng: Rng) -> Cases:
    """`responsibilities` stays right for points far from every mean."""
    for distance in [100, 5000]:
        yield np.array([-distance, 0, distance]) + rng.normal(size=3), *parameters(rng, 2)
    # Midway between two distant components, both densities underflow and neither one wins.
    weights, _, _ = parameters(rng, 3)
    yield rng.normal(0, 0.02, 4), weights, np.array([-42, 84, 300.0]), np.array([1, 4, 2.0])


# m_step

m_step = grader.function("m_step", mixture.m_step, Close(atol=1e-5))


def soft_labels(rng: Rng) -> Cases:
    for points, components in [(3, 2), (2, 3), (9, 4), (150, 6)]:
        shares = rng.uniform(0.5, 3, components)
        yield rng.normal(1, 3, points), rng.dirichlet(shares, points)


def weights_of(m_step: Callable, x: Array, resp: Array) -> Array:
    weights, _ = m_step(x, resp)
    return weights


def means_of(m_step: Callable, x: Array, resp: Array) -> Array:
    _, means = m_step(x, resp)
    return means


@m_step.cases(via=weights_of)
def new_weights(rng: Rng) -> Cases:
    """`m_step` returns the right weights."""
    return soft_labels(rng)


@m_step.cases(via=means_of)
def new_means(rng: Rng) -> Cases:
    """`m_step` returns the right means."""
    return soft_labels(rng)
