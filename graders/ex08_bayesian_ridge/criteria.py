"""Bayesian linear regression: its ridge form, and how its uncertainty shrinks."""

from collections.abc import Callable

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import bayesian_regression as bayes
from reference.arrays import Array

grader = Grader(__file__)


# By hand


def new_and_with_a_visible_drop(
    x: Array, y: Array, alpha: float, beta: float, new_input: Array, query: Array
) -> bool:
    if (x[:, 1].tolist(), alpha, beta) == ([0, 1, 2], 2, 4):
        return False  # a self-check shows this covariance
    cov = bayes.posterior(x, y, alpha, beta).cov
    return cov[0, 1] != 0 and bayes.variance_drop(cov, beta, new_input, query[None])[0] > 0.04


@grader.problems(well_posed=new_and_with_a_visible_drop)
def three_rows(rng: Rng) -> Problem:
    places = rng.permutation([-2, -1, 0, 1, 2, 3])
    alpha, beta = rng.choice([0.5, 2, 3, 4], 2, replace=False)
    return {
        "x": [[1, place] for place in np.sort(places[:3])],
        "y": rng.integers(-2, 4, 3),
        "alpha": alpha,
        "beta": beta,
        "new_input": [1, places[3]],
        "query": [1, places[4]],
    }


@grader.by_hand(decimals=4, within=1e-3)
def hand_cov(x: Array, y: Array, alpha: float, beta: float) -> Array:
    """By hand: the posterior covariance."""
    return bayes.posterior(x, y, alpha, beta).cov


@grader.by_hand(decimals=3, within=0.01)  # β Xᵀy magnifies the rounding of the covariance
def hand_mean(x: Array, y: Array, beta: float, hand_cov: Array) -> Array:
    """By hand: the posterior mean."""
    return beta * hand_cov @ x.T @ y


@grader.by_hand(decimals=3)
def hand_variance(beta: float, query: Array, hand_cov: Array) -> float:
    """By hand: the predictive variance."""
    return bayes.predictive_variance(hand_cov, beta, query[None]).item()


@grader.by_hand(decimals=3)
def hand_drop(beta: float, new_input: Array, query: Array, hand_cov: Array) -> float:
    """By hand: the drop in the predictive variance."""
    return bayes.variance_drop(hand_cov, beta, new_input, query[None]).item()


# posterior

posterior = grader.function("posterior", bayes.posterior, Close(atol=1e-4))


def dataset(rng: Rng, points: int, features: int) -> tuple[Array, Array]:
    return rng.normal(0.5, 1, (points, features)), rng.normal(1, 2, points)


def precisions(rng: Rng) -> list[float]:
    """Far from 1 and from each other, so that neither can stand in for the other."""
    return rng.permutation([rng.uniform(0.3, 0.6), rng.uniform(2, 4)]).tolist()


def regressions(rng: Rng) -> Cases:
    for points, features in [(3, 2), (4, 1), (9, 4), (3, 3), (80, 3)]:
        yield *dataset(rng, points, features), *precisions(rng)


@posterior.cases(part=0)
def posterior_mean(rng: Rng) -> Cases:
    """`posterior` returns the right mean."""
    return regressions(rng)


@posterior.cases(part=1, close=Close(atol=1e-6))
def posterior_cov(rng: Rng) -> Cases:
    """`posterior` returns the right covariance."""
    return regressions(rng)


def mean_if_cov_ignores_zero_rows(
    posterior: Callable, x: Array, y: Array, alpha: float, beta: float
) -> Array:
    # The covariance is held to the answer's own, so that a slip in its formula costs once.
    features = x.shape[1]
    _, if_tall = posterior(
        np.pad(x, [(0, features), (0, 0)]), np.pad(y, (0, features)), alpha, beta
    )
    mean, cov = posterior(x, y, alpha, beta)
    if np.ndim(if_tall) == 2 and not np.allclose(cov, if_tall, 1e-3, 1e-3, equal_nan=True):
        raise ValueError("the covariance changes when inputs of 0, which say nothing, are added")
    return mean


@posterior.cases(via=mean_if_cov_ignores_zero_rows, edge=True)
def few_points(rng: Rng) -> Cases:
    """`posterior` stays right with fewer points than weights."""
    for points, features in [(1, 2), (3, 6)]:
        yield *dataset(rng, points, features), *precisions(rng)


# ridge

ridge = grader.function("ridge", bayes.ridge, Close(atol=1e-4), uses=[posterior])


@ridge.cases()
def ridge_estimate(rng: Rng) -> Cases:
    """`ridge` returns the minimiser of the penalised squares."""
    for points, features in [(3, 2), (4, 1), (9, 4), (3, 3), (2, 3), (80, 3)]:
        yield *dataset(rng, points, features), precisions(rng)[0]


# variance_drop

# Whoever subtracts two variances in float32 keeps their rounding.
variance_drop = grader.function("variance_drop", bayes.variance_drop, Close(atol=5e-5))


@variance_drop.cases()
def drop_at_each_query(rng: Rng) -> Cases:
    """`variance_drop` is right at every query."""
    for features, queries in [(2, 3), (1, 4), (3, 1), (3, 3), (4, 30)]:
        alpha, beta = precisions(rng)
        cov = bayes.posterior(*dataset(rng, features + 1, features), alpha, beta).cov
        yield cov, beta, rng.normal(0, 2, features), rng.normal(0, 1.5, (queries, features))


# The proofs

grader.choice(
    "ridge_penalty",
    "The penalty that makes the ridge estimate the posterior mean is picked.",
    right="C",
    wrong={
        "A": "A tighter prior has a larger α, and should shrink the weights more.",
        "B": "Less noise means a larger β, and should shrink the weights less.",
        "D": "The ridge objective has no factor β on its squared errors, so λ must account for it.",
    },
)
grader.ordering(
    "proof_order",
    "The steps of the proof are in a valid order.",
    steps={"F": "", "B": "F", "G": "B", "D": "", "A": "GD"},
    distractors={
        "C": "The ridge estimate minimises the penalised sum. Least squares has a smaller error.",
        "E": "The penalty is added to XᵀX, so it does not scale every weight alike.",
    },
)
