"""Samplers that are wrong in the usual ways, for lab 6 to name."""

from collections.abc import Callable

import numpy as np

from pgmlab.grading import Rng
from reference import mcmc
from reference.arrays import Array

from .criteria import mala_step, mh_step, ula_step

# mh_step


@mh_step.mistake
def no_hastings_factor(
    x: Array, log_p: Callable, propose: Callable, _: Callable, rng: Rng
) -> Array:
    """The two densities of the proposal are left out of the ratio.

    They cancel only for a symmetric proposal.
    """
    return mcmc.metropolis_hastings_step(x, log_p, propose, lambda y, x: np.zeros(len(x)), rng)


@mh_step.mistake
def hastings_swapped(
    x: Array, log_p: Callable, propose: Callable, log_q: Callable, rng: Rng
) -> Array:
    """The two densities of the proposal are swapped.

    `log_proposal(y, x)` is the density of going from x to y. The way back is in the numerator.
    """
    return mcmc.metropolis_hastings_step(x, log_p, propose, lambda y, x: log_q(x, y), rng)


@mh_step.mistake
def uniform_against_logarithm(
    x: Array, log_p: Callable, propose: Callable, log_q: Callable, rng: Rng
) -> Array:
    """A uniform draw is compared with the logarithm of the ratio.

    Put both on the same scale.
    """
    y = propose(x, rng)
    accepted = rng.random(len(x)) < mcmc.log_ratio(x, y, log_p, log_q)
    return np.where(accepted[:, None], y, x)


@mh_step.mistake
def comparison_reversed(
    x: Array, log_p: Callable, propose: Callable, log_q: Callable, rng: Rng
) -> Array:
    """The chains that should stay are the ones that move.

    A ratio above 1 is always accepted.
    """
    y = propose(x, rng)
    return mcmc.accept_or_stay(y, x, mcmc.log_ratio(x, y, log_p, log_q), rng)


@mh_step.mistake
def shared_uniform(
    x: Array, log_p: Callable, propose: Callable, log_q: Callable, rng: Rng
) -> Array:
    """All the chains share one uniform draw.

    They are independent only if each has its own.
    """
    y = propose(x, rng)
    return np.where(np.log(rng.random()) < mcmc.log_ratio(x, y, log_p, log_q)[:, None], y, x)


@mh_step.mistake
def densities_underflow(
    x: Array, log_p: Callable, propose: Callable, log_q: Callable, rng: Rng
) -> Array:
    """The densities underflow or overflow before they are divided.

    Subtract their logarithms.
    """
    return mcmc.metropolis_hastings_step(x, lambda a: np.log(np.exp(log_p(a))), propose, log_q, rng)


# ula_step


@ula_step.mistake
def drifts_downhill(x: Array, score: Callable, h: float, rng: Rng) -> Array:
    """The drift has the wrong sign.

    `score` is the gradient of the log-density, not of the potential: follow it.
    """
    return mcmc.ula_step(x, lambda a: -score(a), h, rng)


@ula_step.mistake
def noise_lacks_its_two(x: Array, score: Callable, h: float, rng: Rng) -> Array:
    """The noise has the variance h.

    With a drift of h times the score, that would aim at the square of the target.
    """
    return mcmc.ula_step(x, lambda a: 2 * score(a), h / 2, rng)


@ula_step.mistake
def step_halved(x: Array, score: Callable, h: float, rng: Rng) -> Array:
    """This is a step of size h/2.

    Some books write it so. Here the drift is h times the score.
    """
    return mcmc.ula_step(x, score, h / 2, rng)


@ula_step.mistake
def variance_as_scale(x: Array, score: Callable, h: float, rng: Rng) -> Array:
    """The noise is scaled by its variance.

    NumPy's `scale` is a standard deviation.
    """
    return rng.normal(x + h * score(x), 2 * h)


@ula_step.mistake
def one_draw_per_chain(x: Array, score: Callable, h: float, rng: Rng) -> Array:
    """The coordinates of a chain share one Gaussian draw.

    The noise has the shape of `x`.
    """
    return x + h * score(x) + np.sqrt(2 * h) * rng.standard_normal((len(x), 1))


# mala_step


def with_hastings_factor(
    x: Array, log_p: Callable, score: Callable, h: float, rng: Rng, power: float
) -> Array:
    y = mcmc.ula_step(x, score, h, rng)
    factor = mcmc.langevin_log_density(x, y, score, h) - mcmc.langevin_log_density(y, x, score, h)
    return mcmc.accept_or_stay(x, y, log_p(y) - log_p(x) + power * factor, rng)


@mala_step.mistake
def taken_as_symmetric(x: Array, log_p: Callable, score: Callable, h: float, rng: Rng) -> Array:
    """The two densities of the proposal are left out, or cancel.

    Each is centred on its own starting point plus the drift there.
    """
    return with_hastings_factor(x, log_p, score, h, rng, 0)


@mala_step.mistake
def directions_swapped(x: Array, log_p: Callable, score: Callable, h: float, rng: Rng) -> Array:
    """The two densities of the proposal are swapped, or lack their minus sign.

    The way back, from y to x, is in the numerator.
    """
    return with_hastings_factor(x, log_p, score, h, rng, -1)


@mala_step.mistake
def exponent_doubled(x: Array, log_p: Callable, score: Callable, h: float, rng: Rng) -> Array:
    """The exponent of the proposal's density is twice too large.

    A Gaussian's exponent is divided by twice the variance, and the variance is 2h.
    """
    return with_hastings_factor(x, log_p, score, h, rng, 2)


@mala_step.mistake
def coordinates_averaged(x: Array, log_p: Callable, score: Callable, h: float, rng: Rng) -> Array:
    """The proposal's log-density is too small by a factor, as when the coordinates are averaged.

    The log-densities of independent coordinates add up.
    """
    return with_hastings_factor(x, log_p, score, h, rng, 1 / x.shape[1])


@mala_step.mistake
def score_not_recomputed(x: Array, log_p: Callable, score: Callable, h: float, rng: Rng) -> Array:
    """The way back uses the score at x.

    It starts from y, and drifts along the score there.
    """
    scores = score(x)
    return mcmc.mala_step(x, log_p, lambda _: scores, h, rng)


@mala_step.mistake
def never_rejects(x: Array, log_p: Callable, score: Callable, h: float, rng: Rng) -> Array:
    """Every proposal is accepted, which is unadjusted Langevin.

    A chain that rejects must return its old state.
    """
    return mcmc.ula_step(x, score, h, rng)
