"""The known mistakes, which feedback names."""

import numpy as np

from reference import vae
from reference.arrays import Array

from .criteria import hand_elbo, hand_two_draws, hand_weights

# By hand


@hand_weights.mistake
def likelihood_over_guide(likelihood: Array, guide: Array) -> Array:
    """The prior is missing from the weights.

    The numerator is the joint probability of x and z.
    """
    return likelihood / guide


@hand_weights.mistake
def weights_normalised(prior: Array, likelihood: Array, guide: Array) -> Array:
    """The weights are scaled to add up to 1.

    That throws away their size, which is what estimates p(x).
    """
    weights = prior * likelihood / guide
    return weights / weights.sum()


@hand_elbo.mistake
def log_taken_last(hand_weights: Array, guide: Array) -> float:
    """This is log p(x) itself: the logarithm is taken after the average.

    The ELBO averages the logarithms.
    """
    return float(np.log(guide @ hand_weights))


@hand_elbo.mistake
def averaged_under_the_prior(hand_weights: Array, prior: Array) -> float:
    """The log-weights are averaged under the prior.

    Which law are the codes drawn from?
    """
    return vae.exact_iw_bound(hand_weights, prior, 1)


@hand_two_draws.mistake
def pair_summed(hand_weights: Array, guide: Array) -> float:
    """The two weights are added, not averaged.

    A lower bound cannot exceed log p(x).
    """
    return vae.exact_iw_bound(2 * hand_weights, guide, 2)


@hand_two_draws.mistake
def mixed_pair_counted_once(hand_weights: Array, guide: Array) -> float:
    """The pair of different codes is counted once.

    It comes up in two orders. The probabilities of the pairs must add up to 1.
    """
    return float(guide**2 @ np.log(hand_weights) + guide.prod() * np.log(hand_weights.mean()))
