"""Gaussian-process prediction, the evidence and its slope, and EM for the hyperparameters."""

import numpy as np

from graders.shared.handling import stays_finite
from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import bayesian_regression, gaussian_process
from reference.arrays import Array

grader = Grader(__file__)
CLOSE = Close(rtol=1e-3, atol=2e-4)  # room for float32, and for a jitter of 1e-6
READY_MADE = ["scipy.stats", "sklearn"]


def any_kernel(rng: Rng, size: int) -> Array:
    """A smooth part, a linear one that makes the diagonal uneven, and a rough one.

    The rough part keeps K invertible, so that a slip with the noise gives repeatable results.
    """
    x = rng.normal(0.5, 1, (size, 2))
    smooth = gaussian_process.squared_exponential(x, x, rng.uniform(1.2, 2), rng.uniform(1.5, 3))
    return smooth + 0.3 * x @ x.T + 0.1 * np.eye(size)


# By hand


def is_a_kernel(k_train: Array, k_cross: Array, k_test: int, **_: Array) -> bool:
    joint = np.block([[k_train, k_cross[:, None]], [k_cross, k_test]])
    return bool(np.linalg.eigvalsh(joint).min() > 0.1)


@grader.problems(well_posed=is_a_kernel)
def two_observations(rng: Rng) -> Problem:
    signal, between = rng.integers(4, 7), rng.integers(1, 4)
    return {
        "k_train": np.array([[signal, between], [between, signal]]),
        "k_cross": rng.choice([1, 2, 3, 4], 2, replace=False),
        "k_test": signal,
        "y": rng.choice([-5, -4, -3, -2, 2, 3, 4, 5, 6], 2, replace=False),
        "noise": rng.integers(2, 4),
    }


@grader.by_hand(decimals=3, within=0.006)  # y magnifies the rounding of C⁻¹
def hand_coefficients(k_train: Array, y: Array, noise: float) -> Array:
    """By hand: the coefficients."""
    return np.linalg.solve(gaussian_process.with_noise(k_train, noise), y)


@grader.by_hand(decimals=3, within=0.01)  # the kernel magnifies the rounding of the coefficients
def hand_mean(k_cross: Array, hand_coefficients: Array) -> float:
    """By hand: the posterior mean."""
    return float(k_cross @ hand_coefficients)


@grader.by_hand(decimals=3, within=0.025)  # K_* magnifies the rounding of C⁻¹, from both sides
def hand_variance(k_train: Array, k_cross: Array, k_test: float, noise: float) -> float:
    """By hand: the posterior variance."""
    cov = gaussian_process.with_noise(k_train, noise)
    return float(k_test - k_cross @ np.linalg.solve(cov, k_cross))


# kernel


def kernel_between(first: Array, second: Array, length: float, signal: float) -> Array:
    """The reference under the notebook's names, which feedback prints."""
    return gaussian_process.squared_exponential(first, second, length, signal)


kernel = grader.function("kernel", kernel_between, Close(1e-3, 1e-5), forbid=READY_MADE)


@kernel.cases()
def kernel_matrix(rng: Rng) -> Cases:
    """`kernel` returns the squared-exponential kernel between two sets of inputs."""
    for n, m, dimension, length in [
        (2, 3, 1, 0.7),
        (4, 1, 2, 1.6),
        (5, 5, 3, 2.5),
        (12, 7, 4, 3.0),
    ]:
        first, second = rng.normal(1, 1, (n, dimension)), rng.normal(0.5, 1, (m, dimension))
        yield first, second, length, rng.uniform(1.5, 4)
    yield *rng.normal(-1, 0.1, (2, 1, 2)), 0.15, rng.uniform(0.2, 0.6)
    same = rng.normal(0, 2, (3, 3))
    yield same, same.copy(), 1.8, rng.uniform(0.2, 0.6)  # distances of exactly 0


# gp_predict

gp_predict = grader.function("gp_predict", gaussian_process.predict, CLOSE, forbid=READY_MADE)


@gp_predict.cases()
def posterior_of_the_function(rng: Rng) -> Cases:
    """`gp_predict` returns the posterior mean and covariance of f."""
    for rows, m, noise in [
        ([0, 1], 3, 0.4),
        ([0], 2, 2.5),
        ([0], 1, 0.7),
        ([0, 1, 2], 3, 0.05),
        ([0, 1, 2, 0], 1, 0.6),
        (range(25), 6, 0.2),
    ]:
        n = len(rows)
        joint = any_kernel(rng, n + m)
        k_train, k_cross = joint[np.ix_(rows, rows)], joint[list(rows), n:]
        yield k_train, k_cross, joint[n:, n:], rng.normal(1, 1.5, n), noise


# log_evidence

log_evidence = grader.function(
    "log_evidence", gaussian_process.log_evidence, CLOSE, forbid=READY_MADE
)


@log_evidence.cases()
def marginal_likelihood(rng: Rng) -> Cases:
    """`log_evidence` returns log p(y)."""
    for points, noise in [(2, 0.4), (1, 2.5), (6, 1.7), (4, 0.01), (25, 0.2)]:
        yield any_kernel(rng, points), rng.normal(1, 1.5, points), noise


@log_evidence.cases(handled=stays_finite, close=Close(rtol=1e-3, atol=0.1))
def many_points(rng: Rng) -> Cases:
    """`log_evidence` stays right where the determinant does not fit in a float."""
    # Even its square root, the product of a Cholesky factor's diagonal, is out of range.
    for points, scale, noise in [(400, 0.01, 0.005), (380, 100, 80.0)]:
        k_train = scale * any_kernel(rng, points)
        factor = np.linalg.cholesky(gaussian_process.with_noise(k_train, noise))
        yield k_train, factor @ rng.normal(size=points), noise


# evidence_slope

evidence_slope = grader.function(
    "evidence_slope",
    gaussian_process.evidence_slope,
    Close(rtol=2e-3, atol=1e-3),
    forbid=READY_MADE,
)


@evidence_slope.cases()
def derivative(rng: Rng) -> Cases:
    """`evidence_slope` returns the derivative of the log evidence."""
    for points, noise in [(3, 0.4), (7, 1.7), (20, 0.3)]:
        x, length = rng.normal(0, 1.5, (points, 1)), rng.uniform(0.7, 1.5)
        k_train = gaussian_process.squared_exponential(x, x, length, 2.5)
        k_slope = k_train * (x - x.T) ** 2 / length**3
        yield k_train + 0.1 * np.eye(points), k_slope, rng.normal(1, 1.5, points), noise
    # The weight of a second kernel: its slope has a diagonal, which the length-scale's has not.
    second = any_kernel(rng, 5)
    yield any_kernel(rng, 5) + 0.5 * second, second, rng.normal(1, 1.5, 5), 0.6
    yield any_kernel(rng, 1), -any_kernel(rng, 1), rng.uniform(4, 6, 1), 0.8
    signs = rng.normal(size=(3, 3))  # a slope need not be a covariance
    yield any_kernel(rng, 3), signs + signs.T, rng.normal(-1, 1.5, 3), 0.3


# em_step


def step_of_em(features: Array, y: Array, alpha: float, beta: float) -> tuple:
    """The reference under the notebook's names, which feedback prints."""
    return bayesian_regression.em_step(features, y, alpha, beta)


em_step = grader.function("em_step", step_of_em, Close(rtol=1e-3, atol=0), forbid=READY_MADE)


@em_step.cases()
def new_precisions(rng: Rng) -> Cases:
    """`em_step` returns the precisions after one step of EM."""
    for n, d, alpha, beta in [
        (3, 2, 0.5, 3.0),
        (2, 4, 2.5, 0.7),
        (6, 1, 4.0, 1.5),
        (3, 3, 0.05, 20.0),
        (1, 2, 30.0, 0.2),
        (40, 6, 0.3, 6.0),
    ]:
        features = rng.normal(0.5, 1, (n, d))
        yield features, rng.normal(features @ rng.normal(0, 1, d), 0.8), alpha, beta
