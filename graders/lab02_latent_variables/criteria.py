"""EM for a mixture with full covariances, and probabilistic PCA."""

from collections.abc import Callable

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import full_mixture, gaussian, ppca
from reference.arrays import Array

grader = Grader(__file__)
CLOSE = Close(rtol=1e-3, atol=1e-4)
READY_MADE = ["scipy.stats", "sklearn"]


def cloud(rng: Rng, points: int, dimension: int) -> Array:
    """Correlated features of unequal spread, away from the origin."""
    mixing = np.diag(rng.uniform(0.8, 2.5, dimension)) + np.tri(dimension, k=-1) * 0.6
    return rng.normal(size=(points, dimension)) @ mixing + rng.uniform(1, 3, dimension)


# By hand


def suits_a_pencil(x: Array, resp: Array, **_: Array) -> bool:
    """The mean has one decimal at most, so rounding it cannot spoil the covariance."""
    tenths = 10 * resp @ x / resp.sum()
    return resp.sum().round(6) != 1 and np.allclose(tenths, tenths.round())


@grader.problems(well_posed=suits_a_pencil)
def three_points_and_a_spectrum(rng: Rng) -> Problem:
    tenths = [
        (2, 5, 9),
        (3, 8, 9),
        (5, 7, 8),
        (1, 3, 4),
        (2, 4, 6),
        (3, 4, 8),
        (2, 6, 7),
        (3, 6, 9),
    ]
    return {
        "x": np.column_stack([rng.choice(np.arange(-3, 7), 3, replace=False) for _ in range(2)]),
        "resp": rng.permutation(rng.choice(tenths)) / 10,
        "eigenvalues": rng.choice(np.arange(1, 21), 5, replace=False),
    }


@grader.by_hand(decimals=3, within=0.03)  # the products magnify the rounding of r / N
def hand_covariance(x: Array, resp: Array) -> float:
    """By hand: the new covariance, off the diagonal."""
    return full_mixture.m_step(x, resp[:, None], 0).covs[0, 0, 1]


@grader.by_hand(decimals=3)
def hand_noise(eigenvalues: Array) -> float:
    """By hand: the noise variance of PPCA."""
    return float(np.sort(eigenvalues)[:3].mean())


@grader.by_hand(decimals=3)
def hand_lengths(eigenvalues: Array, hand_noise: float) -> Array:
    """By hand: the lengths of the columns of W."""
    return np.sqrt(np.sort(eigenvalues)[[4, 3]] - hand_noise)


# log_gaussian

log_gaussian = grader.function("log_gaussian", gaussian.log_density, CLOSE, forbid=READY_MADE)


@log_gaussian.cases()
def log_density(rng: Rng) -> Cases:
    """`log_gaussian` returns the log-density at each point."""
    for points, dimension in [(3, 2), (4, 1), (2, 3), (1, 4), (3, 3), (1, 1), (30, 5)]:
        x = cloud(rng, 40, dimension)
        yield x[:points], *gaussian.fit(x[10:])
    x = 1e-7 * cloud(rng, 40, 2)  # as small as a collapsed component of the experiment
    yield x[:3], *gaussian.fit(x[10:])


# e_step

e_step = grader.function("e_step", full_mixture.e_step, CLOSE, forbid=READY_MADE)


@e_step.cases()
def posterior_and_likelihood(rng: Rng) -> Cases:
    """`e_step` returns the responsibilities and the log-likelihood."""
    for points, components in [(3, 2), (2, 4), (5, 1), (1, 3), (3, 3), (40, 3)]:
        yield rng.normal(-3, 1.5, (points, components)), rng.dirichlet(np.full(components, 2.0))


def either_part_survives(got: tuple, expected: tuple, *_: Array) -> bool:
    """A general slip seldom spoils both, and an underflow does."""
    return np.allclose(got[0], expected[0], atol=2e-3) or np.allclose(got[1], expected[1], 0.02)


# float32 loses digits here.
@e_step.cases(handled=either_part_survives, close=Close(rtol=1e-5, atol=2e-3))
def extreme_densities(rng: Rng) -> Cases:
    """`e_step` stays right where the densities do not fit in a float."""
    for levels in [[-2000, -900], [800, -3, -2000, -1200]]:
        yield rng.normal(np.c_[levels], 1.5, (len(levels), 3)), rng.dirichlet([2, 4, 8])
    # Both extremes in one row, where a shift by anything but the largest overflows.
    yield rng.normal([[-2000, 800, 799], [-1500, -1501, -2000]]), rng.dirichlet([2, 4, 8])


# m_step


def with_their_scale(parameters: tuple) -> tuple:
    """Tiny covariances are all alike within `atol`, but their logarithms are not."""
    return *parameters, np.log(np.abs(parameters[2]).max())


m_step = grader.function(
    "m_step", full_mixture.m_step, Close(1e-3, 1e-4, with_their_scale), forbid=READY_MADE
)


@m_step.cases()
def new_parameters(rng: Rng) -> Cases:
    """`m_step` returns the right weights, means and covariances."""
    for points, dimension, k, floor in [(4, 2, 3, 0.3), (7, 3, 2, 0.0), (50, 4, 5, 0.05)]:
        yield cloud(rng, points, dimension), rng.dirichlet(np.arange(1, k + 1) / 2, points), floor
    for points, dimension, k in [(5, 1, 2), (4, 3, 1), (3, 3, 3)]:
        yield -cloud(rng, points, dimension), rng.dirichlet(np.full(k, 2.0), points), 0.2
    yield cloud(rng, 5, 2), np.eye(2)[[1, 0, 1, 1, 1]], 0.1  # certain labels, and a lone point
    yield 1e-6 * cloud(rng, 6, 2), rng.dirichlet([2, 3], 6), 1e-14  # nothing else is added


# run_em


def on_a_mixture(function: Callable, x: Array, start: tuple, steps: int) -> tuple:
    """Runs EM for the weights alone, on plain densities: it holds no answer to another part."""
    _, means, covs = start
    densities = np.exp(-((x - means.T) ** 2) / covs.ravel() / 2) / np.sqrt(2 * np.pi * covs.ravel())

    def expect(parameters: tuple) -> tuple:
        weights, _, _ = parameters
        marginal = densities @ weights
        return densities * weights / marginal[:, None], float(np.log(marginal).sum())

    return function(expect, lambda resp: (np.mean(resp, axis=0), means, covs), start, steps)


run_em = grader.function(
    "run_em", full_mixture.run_em, Close(rtol=1e-5, atol=1e-5), forbid=READY_MADE
)


@run_em.cases(via=on_a_mixture)
def whole_run(rng: Rng) -> Cases:
    """`run_em` returns the last parameters, and the log-likelihood before and after every step."""
    for points, steps in [(4, 2), (5, 0), (9, 1), (30, 7), (8, 120)]:
        means, covs = rng.normal([[-2], [0], [2]], 0.3), rng.uniform(0.8, 2, (3, 1, 1))
        yield rng.normal(1.5, 1.5, (points, 1)), (rng.dirichlet([12, 5, 2]), means, covs), steps


# fit_ppca


def up_to_rotation(model: tuple) -> tuple:
    """Two d × q matrices differ by an orthogonal factor exactly when they share W Wᵀ."""
    mean, loadings, noise = model
    return mean, loadings @ loadings.T, noise


fit_ppca = grader.function(
    "fit_ppca", ppca.fit, Close(1e-3, 1e-3, canonical=up_to_rotation), forbid=READY_MADE
)


@fit_ppca.cases()
def fit_up_to_rotation(rng: Rng) -> Cases:
    """`fit_ppca` returns the maximum-likelihood fit, up to a rotation of the loadings."""
    for points, dimension, q in [
        (5, 3, 1),
        (8, 3, 2),
        (6, 2, 1),
        (6, 5, 2),
        (12, 5, 3),
        (70, 7, 3),
    ]:
        # The signal stands clear of the noise, so that an iterative fit converges too.
        directions = np.linalg.qr(rng.normal(size=(dimension, q)))[0]
        hidden = np.linalg.qr(rng.normal(size=(points, q)))[0] * rng.uniform(3, 6, q) * points**0.5
        mean = rng.uniform(1, 3, dimension)
        yield rng.normal(mean + hidden @ directions.T, 0.8), q


# infer_latents

infer_latents = grader.function("infer_latents", ppca.posterior, CLOSE, forbid=READY_MADE)


@infer_latents.cases()
def latent_posterior(rng: Rng) -> Cases:
    """`infer_latents` returns the posterior means and covariance of the hidden vectors."""
    for points, dimension, q, noise in [
        (4, 3, 2, 0.5),
        (3, 2, 1, 2.5),
        (1, 4, 3, 1.7),
        (2, 3, 2, 0.05),
        (3, 3, 1, 0.8),
        (20, 6, 4, 0.3),
    ]:
        mean, loadings = rng.uniform(1, 3, dimension), rng.normal(0.4, 1, (dimension, q))
        yield cloud(rng, points, dimension), mean, loadings, noise
