"""The known mistakes, which feedback names."""

import numpy as np
from scipy.special import softmax

from reference import importance_sampling
from reference.arrays import Array

from .criteria import (
    hand_log_ratio,
    hand_proposal,
    hand_size,
    importance_weights,
    weighted_summary,
)

# By hand


@hand_size.mistake
def size_as_a_share(weights: Array) -> float:
    """This is the effective size divided by the number of draws.

    Four equal weights have an effective size of 4.
    """
    return importance_sampling.effective_size(weights) / len(weights)


@hand_size.mistake
def size_of_raw_weights(weights: Array) -> float:
    """The weights are taken to add up to 1.

    Yours do not: keep the numerator.
    """
    return float(1 / (weights @ weights))


@hand_proposal.mistake
def proposal_downhill(x: int, a: int, h: float, xi: float) -> float:
    """The drift has the wrong sign.

    The score points to where the density is higher.
    """
    return x + h * a * x + np.sqrt(2 * h) * xi


@hand_proposal.mistake
def proposal_without_root(x: int, a: int, h: float, xi: float) -> float:
    """The draw is multiplied by the variance of the noise.

    Multiply it by the standard deviation.
    """
    return x - h * a * x + 2 * h * xi


@hand_proposal.mistake
def proposal_with_half_the_variance(x: int, a: int, h: float, xi: float) -> float:
    """The draw is multiplied by √h.

    The noise has the variance 2h.
    """
    return x - h * a * x + np.sqrt(h) * xi


@hand_log_ratio.mistake
def ratio_of_targets(x: int, a: int, hand_proposal: float) -> float:
    """The two densities of the proposal are left out.

    They cancel only for a symmetric proposal, and this one drifts.
    """
    return a * (x**2 - hand_proposal**2) / 2


@hand_log_ratio.mistake
def ratio_with_proposals_swapped(x: int, a: int, h: float, hand_proposal: float) -> float:
    """The two densities of the proposal are swapped.

    The way back, from y to x, is in the numerator.
    """
    return (a - h * a**2 / 4) * (x**2 - hand_proposal**2)


@hand_log_ratio.mistake
def ratio_upside_down(x: int, a: int, h: float, hand_proposal: float) -> float:
    """The sign is reversed.

    The target's density at the proposal is in the numerator.
    """
    return h * a**2 * (hand_proposal**2 - x**2) / 4


# importance_weights


@importance_weights.mistake
def not_normalised(log_target: Array, log_proposal: Array) -> Array:
    """The weights do not add up to 1.

    Normalising is what removes the unknown constants.
    """
    return np.exp(log_target - log_proposal)


@importance_weights.mistake
def proposal_over_target(log_target: Array, log_proposal: Array) -> Array:
    """The ratio is upside down.

    A draw weighs more where the proposal visits too seldom.
    """
    return softmax(log_proposal - log_target)


@importance_weights.mistake
def proposal_ignored(log_target: Array, log_proposal: Array) -> Array:
    """The proposal is left out.

    The draws already crowd where it is high, and the weights must undo that.
    """
    return softmax(log_target)


@importance_weights.mistake
def logarithms_divided(log_target: Array, log_proposal: Array) -> Array:
    """One logarithm is divided by the other.

    The logarithm of a ratio is a difference.
    """
    return softmax(log_target / log_proposal)


@importance_weights.mistake
def logarithms_normalised(log_target: Array, log_proposal: Array) -> Array:
    """The log-weights are divided by their sum, and never exponentiated.

    It is the weights themselves that add up to 1.
    """
    return (log_target - log_proposal) / np.sum(log_target - log_proposal)


@importance_weights.mistake
def ratios_overflow(log_target: Array, log_proposal: Array) -> Array:
    """The ratios underflow or overflow before they are normalised.

    A constant added to every log-weight changes nothing: choose one that makes `exp` safe.
    """
    ratios = np.exp(log_target - log_proposal)
    return ratios / ratios.sum()


# weighted_summary


@weighted_summary.mistake
def taken_as_normalised(values: Array, weights: Array) -> tuple:
    """The weights are taken to add up to 1.

    Here they may have any positive sum.
    """
    return weights @ values, 1 / (weights @ weights)


@weighted_summary.mistake
def divided_by_n(values: Array, weights: Array) -> tuple:
    """The weighted sum is divided by the number of draws.

    That needs both densities with their constants. Divide by the total weight.
    """
    return np.mean(weights * values), importance_sampling.effective_size(weights)


@weighted_summary.mistake
def weights_broadcast(values: Array, weights: Array) -> tuple:
    """The estimate is the plain sum of the values, as when every weight meets every value.

    Shapes (n, 1) and (n,) broadcast to (n, n). Give both the same shape.
    """
    return values.sum(), importance_sampling.effective_size(weights)


@weighted_summary.mistake
def share_for_size(values: Array, weights: Array) -> tuple:
    """The effective size is divided by the number of draws.

    For n equal weights it is n.
    """
    estimate, size = importance_sampling.summarise(values, weights)
    return estimate, size / len(weights)


@weighted_summary.mistake
def sum_not_squared(values: Array, weights: Array) -> tuple:
    """The numerator of the effective size is not squared.

    Doubling every weight must change nothing.
    """
    estimate, size = importance_sampling.summarise(values, weights)
    return estimate, size / weights.sum()
