"""The studies on which project 5's milestones run. The notebook describes each family."""

from typing import NamedTuple

import numpy as np

from pgmlab.grading import Rng
from reference import causal, causal_simulation, policy_learning
from reference.arrays import Array, IntArray

UNITS, COVARIATES, HELD_OUT = 2000, 4, 20_000
GOOD, FAIR, WEAK = 0.7, 1.0, 1.6  # the standard deviation of the log-odds of treatment


class EffectStudy(NamedTuple):
    data: tuple[Array, Array, IntArray]  # x, y and w: all that the student's code sees
    average_effect: float  # in the population
    efficient_error: float  # the standard error of AIPW with exact models


class PolicyStudy(NamedTuple):
    data: tuple[Array, Array, IntArray]
    x_new: Array
    effect_new: Array


def covariates(rng: Rng, count: int) -> Array:
    return rng.uniform(-2, 2, (count, COVARIATES))


def linear(rng: Rng, x: Array) -> Array:
    """A random linear function, with mean 0 and variance 1 in the population."""
    slopes = rng.choice([-1, 1], COVARIATES) * rng.uniform(0.3, 1, COVARIATES)
    return x @ slopes / np.sqrt(slopes @ slopes * 4 / 3)


def curved(rng: Rng, x: Array) -> Array:
    """A random quadratic form, with mean 0 and a variance near 1 in the population."""
    form = rng.normal(0, 0.2, (COVARIATES, COVARIATES))
    return np.sum(x @ form * x, axis=1) - np.trace(form) * 4 / 3


def confounded(rng: Rng, x: Array, strength: float) -> tuple[Array, Array, Array]:
    """The index that drives the treatment, the propensity, and a baseline that follows both."""
    index = linear(rng, x)
    propensity = causal_simulation.propensities(index, strength, rng.uniform(0.35, 0.65))
    trend = rng.choice([-1, 1]) * rng.uniform(1.5, 2.5) * index
    return index, propensity, rng.uniform(3, 8) + trend + linear(rng, x) + curved(rng, x)


def effect_study(rng: Rng, strength: float, rough: bool = False) -> EffectStudy:
    """A rough baseline has a part that no polynomial of degree 2 follows."""
    x, average, noise_sd = covariates(rng, UNITS), rng.normal(1, 2), rng.uniform(0.7, 1.4)
    index, propensity, baseline = confounded(rng, x, strength)
    if rough:
        baseline += rng.choice([-1, 1]) * 0.8 * noise_sd * np.sin(2 * index)
    effect = average + 0.5 * (index + linear(rng, x) + curved(rng, x))
    w, y = causal_simulation.draw_study(propensity, baseline, effect, noise_sd, rng)
    error = np.sqrt(causal.efficient_variance(effect, propensity, noise_sd) / UNITS)
    unit = 10 ** rng.uniform(-0.5, 0.5)  # so that no one width suits every study
    return EffectStudy((x, unit * y, w), unit * average, unit * error)


def policy_study(rng: Rng, strength: float) -> PolicyStudy:
    """The effect is constant on each leaf of a tree, and changes sign under both children."""
    features, thresholds = rng.permutation(COVARIATES)[:3], rng.uniform(-0.8, 0.8, 3)
    by_leaf = np.ravel([rng.permutation([-1, 1]) for _ in range(2)]) * rng.uniform(0.8, 1.6, 4)
    x, x_new = covariates(rng, UNITS), covariates(rng, HELD_OUT)
    effect, effect_new = (
        by_leaf[policy_learning.leaves_of(features, thresholds, units)] for units in (x, x_new)
    )
    _, propensity, baseline = confounded(rng, x, strength)
    w, y = causal_simulation.draw_study(propensity, baseline, effect, 1, rng)
    return PolicyStudy((x, y, w), x_new, effect_new)
