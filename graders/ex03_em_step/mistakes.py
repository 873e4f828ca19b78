"""The known mistakes, which feedback names."""

import numpy as np

from reference import mixture
from reference.arrays import Array

from .criteria import (
    UNIT_VARIANCES,
    both_components,
    hand_means,
    hand_resp,
    hand_weights,
    m_step,
    responsibilities,
)

# By hand


@hand_resp.mistake
def equal_weights_assumed(x: Array, means: Array) -> Array:
    """The weights are left out.

    Bayes' rule multiplies each density by the weight of its component before normalising.
    """
    return mixture.responsibilities(x, np.ones(2), means, UNIT_VARIANCES)[:, 0]


@hand_resp.mistake
def half_forgotten(x: Array, weights: Array, means: Array) -> Array:
    """The factor ½ is missing from the exponent.

    Check the Gaussian density at the top of the notebook.
    """
    return mixture.responsibilities(x, weights, means, UNIT_VARIANCES / 2)[:, 0]


@hand_resp.mistake
def other_component(x: Array, weights: Array, means: Array) -> Array:
    """These are the responsibilities of the second component.

    The first component is the one whose weight and mean are listed first.
    """
    return mixture.responsibilities(x, weights, means, UNIT_VARIANCES)[:, 1]


@hand_weights.mistake
def counts_given(hand_resp: Array) -> Array:
    """These are the soft counts, not the weights.

    Weights add up to 1.
    """
    return both_components(hand_resp).sum(axis=0)


@hand_means.mistake
def sum_over_three(x: Array, hand_resp: Array) -> Array:
    """The weighted sums are divided by the number of points.

    A weighted average divides by the sum of its own weights.
    """
    return x @ both_components(hand_resp) / len(x)


# responsibilities


@responsibilities.mistake
def weights_left_out(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    """The weights are left out.

    Bayes' rule multiplies each density by the weight of its component before normalising.
    """
    return mixture.responsibilities(x, np.ones_like(weights), means, variances)


@responsibilities.mistake
def variance_as_deviation(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    """The variances are used as standard deviations.

    SciPy's `scale`, for one, is the square root of the variance.
    """
    return mixture.responsibilities(x, weights, means, variances**2)


@responsibilities.mistake
def normaliser_left_out(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    """The density's factor 1/σ is left out.

    It cancels only when every component has the same variance.
    """
    return mixture.responsibilities(x, weights * np.sqrt(variances), means, variances)


@responsibilities.mistake
def half_left_out(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    """The factor ½ is missing from the exponent.

    Check the Gaussian density at the top of the notebook.
    """
    return mixture.responsibilities(x, weights, means, variances / 2)


@responsibilities.mistake
def normalised_over_points(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    """The columns are normalised instead of the rows.

    Each point shares itself out among the components, so each row adds up to 1.
    """
    joint = np.exp(mixture.log_joint(x, weights, means, variances))
    return joint / joint.sum(axis=0)


@responsibilities.mistake
def densities_underflow(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    """Far from every mean, all the densities underflow to 0, and the result is 0/0.

    Work with log-densities, and subtract each row's largest before you exponentiate.
    """
    joint = np.exp(mixture.log_joint(x, weights, means, variances))
    return joint / joint.sum(axis=1, keepdims=True)


@responsibilities.mistake
def underflow_hidden(x: Array, weights: Array, means: Array, variances: Array) -> Array:
    """A small constant hides the underflow: far points get no responsibility at all.

    Work with log-densities, and subtract each row's largest before you exponentiate.
    """
    joint = np.exp(mixture.log_joint(x, weights, means, variances))
    return joint / (joint.sum(axis=1, keepdims=True) + 1e-300)


# m_step


@m_step.mistake
def weights_not_normalised(x: Array, resp: Array) -> tuple[Array, Array]:
    """The soft counts are returned as the weights.

    Weights add up to 1.
    """
    return resp.sum(axis=0), mixture.m_step(x, resp).means


@m_step.mistake
def means_over_n(x: Array, resp: Array) -> tuple[Array, Array]:
    """The weighted sums are divided by the number of points.

    A weighted average divides by the sum of its own weights.
    """
    return resp.mean(axis=0), x @ resp / len(x)


@m_step.mistake
def hard_labels(x: Array, resp: Array) -> tuple[Array, Array]:
    """Each point is given wholly to its likeliest component, as in K-means.

    In EM every point counts towards every component, by its responsibility.
    """
    return mixture.m_step(x, np.eye(resp.shape[1])[resp.argmax(axis=1)])


@m_step.mistake
def results_swapped(x: Array, resp: Array) -> tuple[Array, Array]:
    """The means are returned first.

    Return `(weights, means)`, in that order.
    """
    weights, means = mixture.m_step(x, resp)
    return means, weights
