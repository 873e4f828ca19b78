"""The Gaussian KL divergence and the reparameterised gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import divergences, gradients
from reference.arrays import Array

grader = Grader(__file__)
Pair = tuple[Any, Any]


# By hand


def nothing_is_trivial(mu: int, sigma: float, prior_mean: int, eps: float, **_: float) -> bool:
    return abs(mu - prior_mean) in (2, 3) and 1 < abs(mu + sigma * eps) <= 5


@grader.problems(well_posed=nothing_is_trivial)
def two_gaussians_and_a_draw(rng: Rng) -> Problem:
    sigma, prior_std = rng.choice([0.5, 1.5, 2, 3, 4], 2, replace=False)
    return {
        "mu": rng.choice([-3, -2, -1, 2, 3]),
        "sigma": sigma,
        "prior_mean": rng.integers(-3, 4),
        "prior_std": prior_std,
        "eps": rng.choice([-2, -1.5, -0.5, 0.5, 1.5, 2]),
    }


def scalar_kl(*parameters: float) -> float:
    return divergences.gaussian_kl(*np.array(parameters)[:, None])


@grader.by_hand(decimals=3, within=0.01)  # the log of a small ratio magnifies its rounding
def hand_kl(mu: float, sigma: float, prior_mean: float, prior_std: float) -> float:
    """By hand: KL(q ‖ p)."""
    return scalar_kl(mu, sigma, prior_mean, prior_std)


@grader.by_hand(decimals=3)
def hand_z(mu: float, sigma: float, eps: float) -> float:
    """By hand: the sample."""
    return mu + sigma * eps


@grader.by_hand(decimals=3, within=0.02)
def hand_estimate(hand_z: float, eps: float) -> Array:
    """By hand: the one-sample estimate of the gradient."""
    return 3 * hand_z**2 * np.array([1, eps])


@grader.by_hand(decimals=3)
def hand_exact(mu: float, sigma: float) -> Array:
    """By hand: the exact gradient."""
    return np.array([3 * mu**2 + 3 * sigma**2, 6 * mu * sigma])


# gaussian_kl

gaussian_kl = grader.function("gaussian_kl", divergences.gaussian_kl, Close(atol=1e-5))


@gaussian_kl.cases()
def divergence(rng: Rng) -> Cases:
    """`gaussian_kl` is right for any means, standard deviations and dimension."""
    # On a small scale, an epsilon added to the variances is no longer harmless.
    for dimension, scale in [(1, 1), (2, 1), (5, 3), (12, 1), (3, 0.1)]:
        mean_q, mean_p = rng.normal(0, 2 * scale, (2, dimension))
        std_q, std_p = rng.uniform(0.4 * scale, 2.5 * scale, (2, dimension))
        yield mean_q, std_q, mean_p, std_p


# pathwise_estimates

pathwise_estimates = grader.function(
    "pathwise_estimates", gradients.pathwise_estimates, Close(atol=1e-4)
)


def with_a_polynomial(
    pathwise_estimates: Callable, coefficients_of_df: Array, mu: float, sigma: float, eps: Array
) -> Pair:
    def df(z: Array) -> Array:
        return np.polyval(coefficients_of_df, z)

    return pathwise_estimates(df, mu, sigma, eps)


@pathwise_estimates.cases(via=with_a_polynomial)
def chain_rule(rng: Rng) -> Cases:
    """`pathwise_estimates` is right, draw by draw, for any function."""
    for draws, degree, sigma in [(3, 1, 1.6), (1, 2, 0.3), (7, 3, 0.6), (40, 2, 2.2)]:
        coefficients = rng.uniform(0.3, 1, degree + 1) * rng.choice([-1, 1], degree + 1)
        yield coefficients, rng.normal(), sigma * rng.uniform(0.8, 1.2), rng.normal(size=draws)


# autograd_gradient

autograd_gradient = grader.function(
    "autograd_gradient", gradients.autograd_gradient, Close(atol=1e-5)
)


def with_a_sine_of_a_dot_product(
    autograd_gradient: Callable, w: Array, mu: Array, sigma: Array, eps: Array
) -> Pair:
    def f(z: Tensor) -> Tensor:
        return torch.sin(z @ torch.tensor(w, dtype=z.dtype)) + (z**3).sum(dim=-1) / 10

    # With a fixed stream, an answer that draws its own noise can be recognised.
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return autograd_gradient(f, torch.tensor(mu), torch.tensor(sigma), torch.tensor(eps))


@autograd_gradient.cases(via=with_a_sine_of_a_dot_product)
def backward_pass(rng: Rng) -> Cases:
    """`autograd_gradient` is right on given noise (here for f(z) = sin(w·z) + Σ z_j³ / 10)."""
    for draws, dimension in [(3, 2), (1, 3), (5, 1), (4, 6), (30, 4)]:
        w, mu = rng.normal(size=(2, dimension))
        yield w, mu, rng.uniform(0.3, 2, dimension), rng.normal(size=(draws, dimension))


# The experiment and the proof

grader.choice(
    "why_it_fails",
    "The reason why the estimator misses the jump is right.",
    right="C",
    wrong={
        "A": "More draws would not help: with probability 1, each of them misses the jump.",
        "B": "Averaging over a Gaussian smooths the jump: the exact gradient is in the figure.",
        "D": "Autograd is right at every sample. Think of what it cannot see from there.",
    },
)

grader.ordering(
    "proof_order",
    "The steps of the proof are in a valid order.",
    steps={"F": "", "B": "F", "D": "", "A": "D", "E": "AB"},
    distractors={
        "C": "The mean of an exponential exceeds the exponential of the mean.",
        "G": "The spread of z raises the mean of its exponential, so σ must appear.",
    },
)
