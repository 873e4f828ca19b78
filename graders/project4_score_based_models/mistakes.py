"""The known mistakes, which feedback names."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from reference import score_sde
from reference.score_sde import Field, Schedule

from .criteria import correct, divergence, likelihood, predict, vp_marginal

# vp_marginal


@vp_marginal.mistake
def variance_returned(t: Tensor, beta_min: float, beta_max: float) -> tuple:
    """The second result is the variance of the noise.

    σ multiplies a standard Gaussian.
    """
    alpha, sigma = score_sde.marginal(t, beta_min, beta_max)
    return alpha, sigma**2


@vp_marginal.mistake
def alpha_squared(t: Tensor, beta_min: float, beta_max: float) -> tuple:
    """The first result is α², which papers on DDPM call alpha bar.

    Here α multiplies the clean point itself.
    """
    alpha, sigma = score_sde.marginal(t, beta_min, beta_max)
    return alpha**2, sigma


@vp_marginal.mistake
def rate_held_constant(t: Tensor, beta_min: float, beta_max: float) -> tuple:
    """The integral of β is taken as t β(t).

    The rate was lower at earlier times.
    """
    return score_sde.marginal(t, beta_min, 2 * beta_max - beta_min)


@vp_marginal.mistake
def slope_is_beta_max(t: Tensor, beta_min: float, beta_max: float) -> tuple:
    """The slope of β is taken as `beta_max`.

    That is its value at t = 1.
    """
    return score_sde.marginal(t, beta_min, beta_max + beta_min)


# predict


@predict.mistake
def shrinking_not_undone(
    score: Field, beta: Schedule, x: Tensor, t: float, h: float, noise: Tensor
) -> Tensor:
    """The drift holds only the score, as for a variance-exploding process.

    This process also shrinks x, and the reverse must undo that.
    """
    return score_sde.reverse_step(score, beta, x, t, h, noise) - beta(t) * h * x / 2


@predict.mistake
def drift_run_forwards(
    score: Field, beta: Schedule, x: Tensor, t: float, h: float, noise: Tensor
) -> Tensor:
    """The drift has the wrong sign.

    Time falls, so dt is −h.
    """
    return score_sde.reverse_step(lambda x, t: -x - score(x, t), beta, x, t, h, noise)


@predict.mistake
def score_halved(
    score: Field, beta: Schedule, x: Tensor, t: float, h: float, noise: Tensor
) -> Tensor:
    """The drift is that of the probability flow.

    The SDE needs more of the score, to hold its own noise in check.
    """
    return score_sde.reverse_step(lambda x, t: score(x, t) / 2, beta, x, t, h, noise)


@predict.mistake
def noise_times_variance(
    score: Field, beta: Schedule, x: Tensor, t: float, h: float, noise: Tensor
) -> Tensor:
    """The draw is multiplied by the variance of the step's noise.

    A standard Gaussian is scaled by a standard deviation.
    """
    return score_sde.reverse_step(score, beta, x, t, h, (beta(t) * h) ** 0.5 * noise)


# correct


@correct.mistake
def a_size_for_each_row(score: Field, x: Tensor, t: float, snr: float, noises: Tensor) -> Tensor:
    """Each row has its own step size.

    Near a mode the score is almost 0, and that step would be huge. Average the norms first.
    """
    rows = [score_sde.correct(score, x[[i]], t, snr, noises[:, [i]]) for i in range(len(x))]
    return torch.cat(rows)


@correct.mistake
def noise_too_weak(score: Field, x: Tensor, t: float, snr: float, noises: Tensor) -> Tensor:
    """The noise has the variance δ.

    With the drift δs, that would sample the square of the density.
    """
    return score_sde.correct(score, x, t, snr * 2**0.5, noises / 2**0.5)


@correct.mistake
def size_halved(score: Field, x: Tensor, t: float, snr: float, noises: Tensor) -> Tensor:
    """The step size is half of what the rule gives.

    Check that the drift is `snr` times as long as the noise.
    """
    return score_sde.correct(score, x, t, snr / 2**0.5, noises)


@correct.mistake
def size_set_once(score: Field, x: Tensor, t: float, snr: float, noises: Tensor) -> Tensor:
    """The first step's size is used for all the steps.

    Each step has its own scores and its own noise.
    """
    size = score_sde.langevin_step_size(score(x, t), noises[0], snr)
    for noise in noises:
        x = x + size * score(x, t) + (2 * size).sqrt() * noise
    return x


# divergence


@divergence.mistake
def probes_summed(field: Callable, x: Tensor, probes: Tensor) -> Tensor:
    """The estimates of the probes are added up.

    Each one is an estimate of the whole trace.
    """
    return len(probes) * score_sde.divergence(field, x, probes)


@divergence.mistake
def coordinates_averaged(field: Callable, x: Tensor, probes: Tensor) -> Tensor:
    """The products are averaged over the coordinates too.

    vᵀJv is a sum over the coordinates.
    """
    return score_sde.divergence(field, x, probes) / x.shape[1]


@divergence.mistake
def whole_jacobian_summed(field: Callable, x: Tensor, probes: Tensor) -> Tensor:
    """All the entries of the Jacobian are added up.

    Differentiating the sum of the outputs mixes in the entries off the diagonal. Use the probes.
    """
    return score_sde.divergence(field, x, torch.ones_like(probes))


@divergence.mistake
def exact_trace(field: Callable, x: Tensor, probes: Tensor) -> Tensor:
    """This is the exact trace, which costs one backward pass for each coordinate.

    The estimate from the given probes is asked for: it costs one for each probe.
    """
    n, d = x.shape
    return d * score_sde.divergence(field, x, torch.eye(d)[:, None].expand(d, n, d))


# log_likelihood


@likelihood.mistake
def integral_subtracted(
    score: Field, score_divergence: Field, beta: Schedule, x: Tensor, times: Tensor
) -> Tensor:
    """The integral of the divergence has the wrong sign.

    The equation gives the change from the data to the noise. You know the end, and want the start.
    """
    d = x.shape[1]
    return score_sde.log_likelihood(
        score, lambda x, t: -2 * d - score_divergence(x, t), beta, x, times
    )


@likelihood.mistake
def linear_part_forgotten(
    score: Field, score_divergence: Field, beta: Schedule, x: Tensor, times: Tensor
) -> Tensor:
    """Only the score's divergence is integrated.

    The flow has another term, and its divergence is not 0.
    """
    d = x.shape[1]
    return score_sde.log_likelihood(score, lambda x, t: score_divergence(x, t) - d, beta, x, times)


@likelihood.mistake
def divergence_of_x_is_one(
    score: Field, score_divergence: Field, beta: Schedule, x: Tensor, times: Tensor
) -> Tensor:
    """The divergence of x ↦ x is taken as 1.

    It is the trace of an identity matrix.
    """
    rest = x.shape[1] - 1
    return score_sde.log_likelihood(
        score, lambda x, t: score_divergence(x, t) - rest, beta, x, times
    )


@likelihood.mistake
def points_not_moved(
    score: Field, score_divergence: Field, beta: Schedule, x: Tensor, times: Tensor
) -> Tensor:
    """The points stay where they started.

    The divergence is taken along each point's path, and the Gaussian at its end.
    """
    return score_sde.log_likelihood(lambda x, t: -x, score_divergence, beta, x, times)


@likelihood.mistake
def constant_left_out(
    score: Field, score_divergence: Field, beta: Schedule, x: Tensor, times: Tensor
) -> Tensor:
    """The Gaussian's constant is left out.

    Without it, the result cannot be compared with another model's.
    """
    constant = x.shape[1] * np.log(2 * np.pi) / 2
    return score_sde.log_likelihood(score, score_divergence, beta, x, times) + constant
