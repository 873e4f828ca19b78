"""The known mistakes in the functions of project 1."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit
from torch import Tensor

from reference import iwae, vae
from reference.arrays import Array
from reference.iwae import Network

# iwae_loss


def bound_returned(encoder: Network, decoder: Network, x: Tensor, eps: Tensor) -> Tensor:
    """This is the bound, not the loss.

    An optimiser minimises.
    """
    return -iwae.batch_loss(encoder, decoder, x, eps)


def logs_averaged(encoder: Network, decoder: Network, x: Tensor, eps: Tensor) -> Tensor:
    """The log-weights are averaged, which trains a plain VAE whatever K is.

    The average over the draws belongs inside the logarithm.
    """
    return -iwae.log_weights(encoder, decoder, x, eps).mean()


def weights_summed(encoder: Network, decoder: Network, x: Tensor, eps: Tensor) -> Tensor:
    """The weights are added, not averaged.

    Training would not notice, but bounds with different K could not be compared.
    """
    return iwae.batch_loss(encoder, decoder, x, eps) - math.log(len(eps))


def images_multiplied(encoder: Network, decoder: Network, x: Tensor, eps: Tensor) -> Tensor:
    """The log-weights of the images are pooled before the draws are averaged.

    Each image has a bound of its own. Average over the batch last.
    """
    return -vae.iw_bound(iwae.log_weights(encoder, decoder, x, eps).mean(dim=1))


def batch_summed(encoder: Network, decoder: Network, x: Tensor, eps: Tensor) -> Tensor:
    """The loss is summed over the batch.

    It is to be in nats per image.
    """
    return iwae.batch_loss(encoder, decoder, x, eps) * len(x)


def encoder_detached(encoder: Network, decoder: Network, x: Tensor, eps: Tensor) -> Tensor:
    """No gradient reaches the encoder.

    Keep the draws, and the guide's density, functions of its output.
    """
    return iwae.batch_loss(lambda images: encoder(images).detach(), decoder, x, eps)


# active_units


def deviation_compared(encoder: Network, x: Tensor, threshold: float) -> int:
    """Every unit is counted, even those that hardly move.

    The threshold is on the variance of μ over the images: not on its deviation, its square or σ².
    """
    return iwae.active_units(encoder, x, threshold**2)


def all_outputs_counted(encoder: Network, x: Tensor, threshold: float) -> int:
    """The log-variances are counted as units too.

    Only the first half of the encoder's output holds means.
    """
    return int((encoder(x).var(dim=0) > threshold).sum())


def silent_units_counted(encoder: Network, x: Tensor, threshold: float) -> int:
    """These are the units that are not active.

    An active unit varies by more than the threshold.
    """
    return encoder(x).shape[1] // 2 - iwae.active_units(encoder, x, threshold)


def threshold_fixed(encoder: Network, x: Tensor, threshold: float) -> int:
    """The threshold is always 0.01.

    Use the argument, so that your report can show how much the count depends on it.
    """
    return iwae.active_units(encoder, x, 0.01)


# seed_table


def deviation_reported(bounds: Array) -> tuple:
    """This is the standard deviation of the runs.

    Their mean is known more precisely than any one of them.
    """
    means, errors = iwae.seed_table(bounds)
    return means, errors * np.sqrt(bounds.shape[1])


def biased_variance(bounds: Array) -> tuple:
    """The sample variance divides by the number of seeds.

    With so few runs, the lost degree of freedom matters. Look at NumPy's default.
    """
    means, errors = iwae.seed_table(bounds)
    return means, errors * np.sqrt(1 - 1 / bounds.shape[1])


def images_as_replicates(bounds: Array) -> tuple:
    """Every pair of a seed and an image is taken as an independent run.

    All runs share the same images. Reduce each run to one number first.
    """
    return iwae.seed_table(bounds.reshape(len(bounds), -1, 1))


def error_over_images(bounds: Array) -> tuple:
    """This is the standard error over the images.

    The question is what another seed would give, on the same images.
    """
    return iwae.seed_table(bounds.transpose(0, 2, 1))


# difference_interval


def around_the_difference(a: Array, b: Array, quantile: float) -> Array:
    error = np.sqrt(a.var(ddof=1) / len(a) + b.var(ddof=1) / len(b))
    return a.mean() - b.mean() + quantile * error * np.array([-1, 1])


def gaussian_quantile(a: Array, b: Array, level: float) -> Array:
    """The quantile is the Gaussian one.

    A standard error from a few runs is itself uncertain, which widens the interval.
    """
    return around_the_difference(a, b, ndtri((1 + level) / 2))


def pooled_freedom(a: Array, b: Array, level: float) -> Array:
    """The degrees of freedom are those of two samples with equal variances.

    Welch's depend on the two standard errors.
    """
    return around_the_difference(a, b, stdtrit(len(a) + len(b) - 2, (1 + level) / 2))


def one_tail(a: Array, b: Array, level: float) -> tuple:
    """The quantile is one-sided.

    The interval can miss on either side, so each tail gets half of the risk.
    """
    return iwae.difference_interval(a, b, 2 * level - 1)


def samples_swapped(a: Array, b: Array, level: float) -> tuple:
    """This is the interval for b less a.

    It must be positive when a is clearly the better.
    """
    return iwae.difference_interval(b, a, level)


# held_out_bound


def elbo_estimated(encoder: Network, decoder: Network, x: Tensor, k: int) -> Tensor:
    """The bound does not rise with k: this is the ELBO.

    Average the weights, not their logarithms.
    """
    return iwae.held_out_bound(encoder, decoder, x, 1)


def loss_reported(encoder: Network, decoder: Network, x: Tensor, k: int) -> Tensor:
    """The sign is flipped.

    Return the bound, not the loss.
    """
    return -iwae.held_out_bound(encoder, decoder, x, k)


def draws_not_counted(encoder: Network, decoder: Network, x: Tensor, k: int) -> Tensor:
    """The weights are added, not averaged, so the result is no lower bound.

    Divide by the number of all the draws, over all the chunks.
    """
    return iwae.held_out_bound(encoder, decoder, x, k) + math.log(k)


BY_FUNCTION: dict[str, list[Callable[..., Any]]] = {
    "iwae_loss": [
        bound_returned,
        logs_averaged,
        weights_summed,
        images_multiplied,
        batch_summed,
        encoder_detached,
    ],
    "active_units": [
        deviation_compared,
        all_outputs_counted,
        silent_units_counted,
        threshold_fixed,
    ],
    "seed_table": [deviation_reported, biased_variance, images_as_replicates, error_over_images],
    "difference_interval": [gaussian_quantile, pooled_freedom, one_tail, samples_swapped],
    "held_out_bound": [elbo_estimated, loss_reported, draws_not_counted],
}
