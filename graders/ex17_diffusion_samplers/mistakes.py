"""The known mistakes, which feedback names."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from reference import diffusion
from reference.diffusion import Score

from .criteria import dsm_loss, flow, hand_ode, hand_score, hand_sde, reverse_sde, summarise

# By hand


@hand_score.mistake
def noise_ignored(mean: int, variance: int, x: int) -> float:
    """This is the score of the clean data.

    At the start of the step the data carry noise, which widens their law.
    """
    return (mean - x) / variance


@hand_score.mistake
def points_downhill(mean: int, variance: int, high: float, x: int) -> float:
    """The sign is flipped.

    The score points to where the density is higher.
    """
    return (x - mean) / (variance + high**2)


@hand_sde.mistake
def draw_times_variance(x: int, z: float, high: float, low: float, hand_score: float) -> float:
    """The draw is multiplied by the variance of the step's noise.

    A standard Gaussian is scaled by a standard deviation.
    """
    return x + (high**2 - low**2) * (hand_score + z)


@hand_sde.mistake
def sde_against_the_score(x: int, z: float, high: float, low: float, hand_score: float) -> float:
    """The drift goes against the score.

    Mind the sign of dτ: the level falls.
    """
    return x - (high**2 - low**2) * hand_score + np.sqrt(high**2 - low**2) * z


@hand_ode.mistake
def whole_drift(x: int, high: float, low: float, hand_score: float) -> float:
    """This is the SDE's drift, without its noise.

    With no noise to push against, the flow needs less drift.
    """
    return x + (high**2 - low**2) * hand_score


@hand_ode.mistake
def ode_against_the_score(x: int, high: float, low: float, hand_score: float) -> float:
    """The step goes against the score.

    Mind the sign of dτ: the level falls.
    """
    return x - (high**2 - low**2) * hand_score / 2


# dsm_loss


@dsm_loss.mistake
def cut_from_the_graph(score: Score, x0: Tensor, sigma: Tensor, noise: Tensor) -> Tensor:
    """The loss is cut off from the network, so training would change nothing.

    `item`, `detach`, `no_grad` and `torch.tensor` all drop the gradient.
    """
    return diffusion.dsm_loss(score, x0, sigma, noise).detach()


@dsm_loss.mistake
def coordinates_averaged(score: Score, x0: Tensor, sigma: Tensor, noise: Tensor) -> Tensor:
    """The squares are averaged over the coordinates too, as `mse_loss` does.

    A squared norm adds up its coordinates.
    """
    return diffusion.dsm_loss(score, x0, sigma, noise) / x0.shape[1]


@dsm_loss.mistake
def batch_summed(score: Score, x0: Tensor, sigma: Tensor, noise: Tensor) -> Tensor:
    """The loss is summed over the batch.

    It must not grow with the number of rows.
    """
    return diffusion.dsm_loss(score, x0, sigma, noise) * len(x0)


@dsm_loss.mistake
def target_flipped(score: Score, x0: Tensor, sigma: Tensor, noise: Tensor) -> Tensor:
    """The network is trained to point along the noise.

    The score points back, from the noisy point towards the clean one.
    """
    return diffusion.dsm_loss(lambda x, level: -score(x, level), x0, sigma, noise)


@dsm_loss.mistake
def weight_left_out(score: Score, x0: Tensor, sigma: Tensor, noise: Tensor) -> Tensor:
    """The weight σ² is left out.

    Without it, the lowest levels of noise swamp all the others.
    """
    return (score(x0 + sigma * noise, sigma) + noise / sigma).square().sum(dim=1).mean()


@dsm_loss.mistake
def clean_points_scored(score: Score, x0: Tensor, sigma: Tensor, noise: Tensor) -> Tensor:
    """The network is shown the clean points.

    It can only learn to undo noise that it sees.
    """
    return diffusion.dsm_loss(lambda x, level: score(x0, level), x0, sigma, noise)


@dsm_loss.mistake
def weights_broadcast(score: Score, x0: Tensor, sigma: Tensor, noise: Tensor) -> Tensor:
    """Every row's error is multiplied by every row's weight.

    Shape (n, 1) times shape (n,) broadcasts to (n, n). Give the two the same shape.
    """
    errors = (score(x0 + sigma * noise, sigma) + noise / sigma).square().sum(dim=1)
    return (sigma**2 * errors).mean()


# reverse_sde


@reverse_sde.mistake
def drift_halved(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """The drift is that of the ODE, and the samples spread too widely.

    The SDE needs more drift, to hold its own noise in check.
    """
    return diffusion.reverse_sde(lambda x, level: score(x, level) / 2, x, sigmas)


@reverse_sde.mistake
def drift_reversed(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """The drift goes against the score, and the samples fly apart.

    Mind the sign of dτ: the level falls.
    """
    return diffusion.reverse_sde(lambda x, level: -score(x, level), x, sigmas)


@reverse_sde.mistake
def noise_too_small(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """There is next to no noise between the rows.

    Each row needs its own draw at each step, scaled by a standard deviation, not by a variance.
    """
    for high, low in pairwise(sigmas):
        x = x + (high**2 - low**2) * (score(x, high) + torch.randn_like(x))
    return x


@reverse_sde.mistake
def langevin_noise(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """The noise has twice the right variance, as in Langevin dynamics.

    Langevin keeps a law as it is; this sampler must narrow it.
    """
    for high, low in pairwise(sigmas):
        x = diffusion.sde_step(x, score(x, high), high**2 - low**2, 2**0.5 * torch.randn_like(x))
    return x


@reverse_sde.mistake
def sde_clock_in_sigma(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """The length of a step is taken as the fall in σ.

    The equation's clock is τ.
    """
    return diffusion.reverse_sde(lambda x, root: score(x, root**2), x, sigmas.sqrt())


@reverse_sde.mistake
def sde_step_missing(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """One step is missing, or adds no noise.

    Each pair of neighbouring levels makes a full step, the first and the last too.
    """
    return diffusion.reverse_sde(score, x, sigmas[:-1])


# probability_flow


@flow.mistake
def half_left_out(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """The flow has the whole drift of the SDE, and the samples collapse on the modes.

    With no noise to push against, it needs less.
    """
    return diffusion.probability_flow(lambda x, level: 2 * score(x, level), x, sigmas)


@flow.mistake
def flow_reversed(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """The flow goes against the score, and the samples fly apart.

    Mind the sign of dτ: the level falls.
    """
    return diffusion.probability_flow(lambda x, level: -score(x, level), x, sigmas)


@flow.mistake
def flow_clock_in_sigma(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """The length of a step is taken as the fall in σ.

    The equation's clock is τ.
    """
    return diffusion.probability_flow(lambda x, root: score(x, root**2), x, sigmas.sqrt())


@flow.mistake
def score_given_a_variance(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """The score is given σ² as its level.

    Its second argument is the standard deviation of the noise.
    """
    return diffusion.probability_flow(lambda x, level: score(x, level**2), x, sigmas)


@flow.mistake
def flow_step_missing(score: Score, x: Tensor, sigmas: Tensor) -> Tensor:
    """One step is missing.

    Each pair of neighbouring levels makes a step, the first and the last too.
    """
    return diffusion.probability_flow(score, x, sigmas[:-1])


# summarise


@summarise.mistake
def variance_returned(x: Tensor, centres: Tensor) -> tuple:
    """The second result is the variance of the radius.

    The standard deviation is in the same units as the radius.
    """
    mean, deviation, counts = diffusion.summarise(x, centres)
    return mean, deviation**2, counts


@summarise.mistake
def radius_squared(x: Tensor, centres: Tensor) -> tuple:
    """These are the statistics of the squared radius.

    A norm ends with a square root.
    """
    squares = x.square().sum(dim=1)
    return squares.mean(), squares.std(), diffusion.summarise(x, centres).counts


@summarise.mistake
def empty_modes_dropped(x: Tensor, centres: Tensor) -> tuple:
    """A centre without samples is missing from the counts.

    A missed mode is just what the counts are there to show: it must appear, as 0.
    """
    mean, deviation, _ = diffusion.summarise(x, centres)
    return mean, deviation, torch.cdist(x, centres).argmin(dim=1).bincount()


@summarise.mistake
def shares_returned(x: Tensor, centres: Tensor) -> tuple:
    """The counts are divided by the number of samples.

    Return whole numbers, which add up to the number of rows.
    """
    mean, deviation, counts = diffusion.summarise(x, centres)
    return mean, deviation, counts / len(x)


@summarise.mistake
def only_modes_that_occur(x: Tensor, centres: Tensor) -> tuple:
    """Only the centres that have samples are counted.

    `unique` knows nothing of the others. Each of them must appear in its place, as 0.
    """
    mean, deviation, counts = diffusion.summarise(x, centres)
    return mean, deviation, counts[counts > 0]
