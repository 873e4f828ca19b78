"""The known mistakes, which feedback names."""

import numpy as np

from reference import divergences, projections
from reference.arrays import Array
from reference.projections import Objective

from .criteria import (
    forward_projection,
    hand_bound,
    hand_mean,
    hand_square,
    hand_variance,
    kl_both_ways,
    reverse_projection,
)

Pair = tuple[float, float]


# By hand


@hand_mean.mistake
def midpoint(means: Array) -> float:
    """The weights are left out.

    The heavier component pulls the mean its way.
    """
    return float(means.mean())


@hand_square.mistake
def components_as_points(weights: Array, means: Array) -> float:
    """The variances of the components are left out.

    Within one component, the mean of x² is more than the square of the mean.
    """
    return float(weights @ means**2)


@hand_square.mistake
def read_as_deviations(weights: Array, means: Array, variances: Array) -> float:
    """The variances are used as standard deviations.

    They are squared already.
    """
    return float(weights @ (variances**2 + means**2))


@hand_variance.mistake
def not_centred(hand_square: float) -> float:
    """This is the mean square again.

    A variance is measured from the mean, which is not 0 here.
    """
    return hand_square


@hand_variance.mistake
def average_variance(weights: Array, variances: Array) -> float:
    """This is the average of the components' variances.

    The distance between the components spreads the mixture too.
    """
    return float(weights @ variances)


@hand_bound.mistake
def equal_weights_assumed() -> float:
    """This is the bound for two equal weights.

    Find where the weight enters the proof.
    """
    return np.log(2)


@hand_bound.mistake
def other_weight(weights: Array) -> float:
    """This is the bound for the second component.

    The first component is the one whose weight, mean and variance are listed first.
    """
    return -np.log(weights[1])


@hand_bound.mistake
def ratio_upside_down(weights: Array) -> float:
    """The sign is wrong.

    A KL divergence is never negative, so neither is a bound on it.
    """
    return np.log(weights[0])


@hand_bound.mistake
def decimal_logarithm(weights: Array) -> float:
    """The logarithm is taken in base 10.

    It is the natural one: `ln` on a calculator.
    """
    return -np.log10(weights[0])


# kl_both_ways


@kl_both_ways.mistake
def directions_swapped(log_p: Array, log_q: Array, x: Array) -> Pair:
    """The two directions are swapped.

    KL(p ‖ q) comes first, and it averages over p.
    """
    return divergences.kl_both_ways(log_q, log_p, x)


@kl_both_ways.mistake
def spacing_left_out(log_p: Array, log_q: Array, x: Array) -> Pair:
    """The spacing of the grid is left out.

    The arrays hold densities, not probabilities: a finer grid must not give a larger result.
    """
    return divergences.kl_both_ways(log_p, log_q, np.arange(len(x), dtype=float))


@kl_both_ways.mistake
def points_averaged(log_p: Array, log_q: Array, x: Array) -> Pair:
    """The integrand is averaged over the grid.

    An integral is that average times the length of the interval.
    """
    return divergences.kl_both_ways(log_p, log_q, np.arange(len(x)) / len(x))


@kl_both_ways.mistake
def ratios_upside_down(log_p: Array, log_q: Array, x: Array) -> Pair:
    """Both results have the wrong sign.

    The law that you average over is on top of the ratio.
    """
    forward, reverse = divergences.kl_both_ways(log_p, log_q, x)
    return -forward, -reverse


@kl_both_ways.mistake
def reverse_ratio_upside_down(log_p: Array, log_q: Array, x: Array) -> Pair:
    """The reverse divergence has the wrong sign.

    Changing direction changes both the law that you average over and the ratio.
    """
    forward, reverse = divergences.kl_both_ways(log_p, log_q, x)
    return forward, -reverse


@kl_both_ways.mistake
def densities_underflow(log_p: Array, log_q: Array, x: Array) -> Pair:
    """In the tails the densities underflow to 0, and their ratio is 0/0.

    The log of the ratio needs no density: you have both logarithms.
    """
    p, q = np.exp(log_p), np.exp(log_q)
    return np.sum(p * np.log(p / q)) * (x[1] - x[0]), np.sum(q * np.log(q / p)) * (x[1] - x[0])


# forward_projection


@forward_projection.mistake
def weights_left_out(weights: Array, means: Array, variances: Array) -> Pair:
    """The weights are left out.

    A heavier component counts for more, in the mean and in the variance.
    """
    return projections.forward_projection(np.ones(len(means)) / len(means), means, variances)


@forward_projection.mistake
def within_components_only(weights: Array, means: Array, variances: Array) -> Pair:
    """The variance is the average of the components' variances.

    The distance between the components spreads the mixture too.
    """
    return float(weights @ means), float(weights @ variances)


@forward_projection.mistake
def between_components_only(weights: Array, means: Array, variances: Array) -> Pair:
    """The variances of the components are left out.

    Try a mixture of one component: it is its own projection.
    """
    return projections.forward_projection(weights, means, 0 * variances)


@forward_projection.mistake
def mean_square_returned(weights: Array, means: Array, variances: Array) -> Pair:
    """The mean square is returned as the variance.

    The two agree only where the mean is 0.
    """
    mean, variance = projections.forward_projection(weights, means, variances)
    return mean, variance + mean**2


@forward_projection.mistake
def variances_squared(weights: Array, means: Array, variances: Array) -> Pair:
    """The variances are used as standard deviations.

    They are squared already.
    """
    return projections.forward_projection(weights, means, variances**2)


# reverse_projection


@reverse_projection.mistake
def moments_matched(reverse_kl: Objective, weights: Array, means: Array, variances: Array) -> Pair:
    """This is the forward projection.

    Matching moments minimises the other direction. This one needs a search.
    """
    return projections.forward_projection(weights, means, variances)


@reverse_projection.mistake
def best_component(reverse_kl: Objective, weights: Array, means: Array, variances: Array) -> Pair:
    """The best of the components is returned as it is.

    A component is a good place to start a search, but where components overlap it is no minimum.
    """
    return min(zip(means, variances, strict=True), key=lambda q: reverse_kl(*q))


@reverse_projection.mistake
def wide_start_only(reverse_kl: Objective, weights: Array, means: Array, variances: Array) -> Pair:
    """The search stops at a wide local minimum, although a narrow one is lower.

    Search from several starts, and compare where they end.
    """
    whole = projections.forward_projection(weights, means, variances)
    return projections.lowest_minimum(reverse_kl, [whole])


@reverse_projection.mistake
def narrow_starts_only(
    reverse_kl: Objective, weights: Array, means: Array, variances: Array
) -> Pair:
    """The search stops on a mode, although a wide Gaussian is lower.

    Add a start that covers the whole mixture.
    """
    return projections.lowest_minimum(reverse_kl, zip(means, variances, strict=True))


@reverse_projection.mistake
def deviation_returned(
    reverse_kl: Objective, weights: Array, means: Array, variances: Array
) -> Pair:
    """The standard deviation is returned.

    Return the variance, whatever you search over.
    """
    mean, variance = projections.reverse_projection(reverse_kl, weights, means, variances)
    return mean, variance**0.5
