"""Treatment effects and a policy, from observational data."""

from typing import Any

import numpy as np
from scipy.special import logit

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import causal, cross_fitting
from reference.arrays import Array, IntArray

grader = Grader(__file__)
READY_MADE = ["doubleml"]


# By hand


def has_varied_weights(y: Array, w: IntArray, propensity: Array) -> bool:
    weights = causal.inverse_weights(w, propensity).round(6)
    return len(set(weights)) >= 3 and weights.sum() < 16 and len(set(y)) == len(y)


@grader.problems(well_posed=has_varied_weights)
def five_units(rng: Rng) -> Problem:
    w = rng.permutation([0, 0, 1, 1, int(rng.integers(2))])
    own_arm = rng.choice([0.2, 0.25, 0.4, 0.5, 0.8], 5)  # each has a short reciprocal
    propensity = np.where(w, own_arm, 1 - own_arm).round(2)
    return {"y": rng.permutation(np.arange(1, 10))[:5], "w": w, "propensity": propensity}


@grader.by_hand(decimals=2)
def hand_weights(w: IntArray, propensity: Array) -> Array:
    """By hand: the weight of each unit."""
    return causal.inverse_weights(w, propensity)


def arm_totals(y: Array, w: IntArray, weights: Array) -> tuple[float, float]:
    """A student may have put the controls' minus sign into their weights."""
    return float((1 - w) * np.abs(weights) @ y), float(w * np.abs(weights) @ y)


@grader.by_hand(decimals=2, within=0.02)
def hand_plain(y: Array, w: IntArray, hand_weights: Array) -> float:
    """By hand: the plain IPW estimate."""
    control, treated = arm_totals(y, w, hand_weights)
    return (treated - control) / len(y)


@grader.by_hand(decimals=2, within=0.02)
def hand_normalised(y: Array, w: IntArray, hand_weights: Array) -> float:
    """By hand: the normalised IPW estimate."""
    return causal.weighted_difference(y, w, np.abs(hand_weights))


# fit_propensity


def log_odds(value: Array) -> Array:
    """What is no probability stays as it is, so that its mistake can be named."""
    return logit(value) if np.all((value > 0) & (value < 1)) else value + 100


# Compared as log-odds, since a weight is 1 / e. There is room for an optimiser that stops early.
fit_propensity = grader.function(
    "fit_propensity",
    cross_fitting.logistic_learner,
    Close(0.01, 0.02, canonical=log_odds),
    forbid=READY_MADE,
)


@fit_propensity.cases()
def fitted_propensities(rng: Rng) -> Cases:
    """`fit_propensity` returns the maximum-likelihood propensities of new units."""
    # The last new units reach propensities below 0.01, but none that a guard at 1e-6 would move.
    for units, columns, new, reach in [(9, 1, 2, 1), (12, 2, 1, 1), (40, 3, 7, 1), (300, 2, 60, 3)]:
        x = rng.normal(0.5, 1, (units, columns))
        x_new = 0.5 + rng.uniform(-reach, reach, (new, columns))
        slopes = rng.choice([-1, 1], columns) * rng.uniform(0.8, 1.3, columns)
        w = (rng.logistic(size=units) < (x - 0.5) @ slopes - 0.8).astype(int)
        # Some rows come once in each arm, so that no plane separates the arms.
        twins = rng.normal(0.5, 1.5, (columns + 1, columns))
        yield np.vstack([twins, x, twins]), np.r_[[0] * len(twins), w, [1] * len(twins)], x_new


# normalised_ipw

normalised_ipw = grader.function(
    "normalised_ipw", causal.normalised_ipw, Close(1e-3, 2e-3), forbid=READY_MADE
)


@normalised_ipw.cases()
def normalised_estimate(rng: Rng) -> Cases:
    """`normalised_ipw` returns the difference of the two arms' weighted means."""
    # A baseline of 0, or propensities near 1/2, would hide mistakes in the controls' term.
    for controls, treated, effect in [(2, 3, 3), (7, 3, -4), (1, 1, 2), (4, 1, -9), (90, 210, 2)]:
        w = rng.permutation([0] * controls + [1] * treated)
        yield rng.normal(6 + effect * w, 3), w, rng.uniform(0.08, 0.85, len(w))
    rare = np.array([0.002, 0.006, 0.03, 0.3]) * rng.uniform(0.8, 1.2, 4)
    y = rng.normal([9, 1, 4, 6, 2, 12, 5, 7], 0.5)
    yield y, np.repeat([1, 0], 4), np.r_[rare, 1 - rare]


# score_interval


def centre_and_half_width(ends: Any) -> tuple[float, float]:
    """The centre must be exact, so it is given twenty times less room."""
    return 10 * (ends[0] + ends[1]), (ends[1] - ends[0]) / 2


score_interval = grader.function(
    "score_interval",
    causal.score_interval,
    Close(4e-3, 1e-3, canonical=centre_and_half_width),
    forbid=READY_MADE,
)


@score_interval.cases()
def interval_at_a_level(rng: Rng) -> Cases:
    """`score_interval` has the right centre and the right width, at any level."""
    # At these sizes n − 1 for n, or Student's quantile, moves the width by 0.1% at most.
    for units, level, mean in [(1500, 0.9, 2), (2400, 0.95, -1), (2000, 0.99, 0), (1800, 0.6, 5)]:
        yield mean + 20 * (rng.lognormal(0, 0.9, units) - 1.5), level  # skewed, as real ones are
