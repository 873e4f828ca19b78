"""The known mistakes, which feedback names."""

from collections.abc import Callable

import numpy as np

from reference import guides
from reference.arrays import Array
from reference.guides import Model

from .criteria import (
    Pair,
    elbo_and_gap,
    gradient_estimates,
    gradient_variances,
    ideal_guide,
    log_weights,
)

# log_weights


@log_weights.mistake
def likelihood_alone(z: Array, x: float, model: Model, mu: float, sigma: float) -> Array:
    """The weight is the likelihood, whatever the guide.

    The prior and the guide cancel only when they are the same law.
    """
    return guides.log_normal(x, z, model[2])


@log_weights.mistake
def prior_left_out(z: Array, x: float, model: Model, mu: float, sigma: float) -> Array:
    """The prior is missing from the weight.

    The joint has two factors.
    """
    return guides.log_normal(x, z, model[2]) - guides.log_normal(z, mu, sigma)


@log_weights.mistake
def ratio_inverted(z: Array, x: float, model: Model, mu: float, sigma: float) -> Array:
    """The ratio is upside down.

    A value that the guide proposes too often must count for less.
    """
    return -guides.log_weights(z, x, model, mu, sigma)


@log_weights.mistake
def deviations_as_variances(z: Array, x: float, model: Model, mu: float, sigma: float) -> Array:
    """The standard deviations are used as variances.

    `s`, `t` and `sigma` are not squared yet.
    """
    m, s, t = model
    return guides.log_weights(z, x, (m, s**0.5, t**0.5), mu, sigma**0.5)


@log_weights.mistake
def two_pi_dropped(z: Array, x: float, model: Model, mu: float, sigma: float) -> Array:
    """The terms in log 2π are left out.

    There are two densities above the line and one below it, so they do not all cancel.
    """
    return guides.log_weights(z, x, model, mu, sigma) + guides.LOG_ROOT_2PI


@log_weights.mistake
def weights_normalised(z: Array, x: float, model: Model, mu: float, sigma: float) -> Array:
    """The weights are scaled to add up to 1.

    Leave them as they are: their mean estimates p(x).
    """
    logs = guides.log_weights(z, x, model, mu, sigma)
    return logs - np.logaddexp.reduce(logs)


@log_weights.mistake
def densities_underflow(z: Array, x: float, model: Model, mu: float, sigma: float) -> Array:
    """A density rounds to 0 before its logarithm is taken.

    Add and subtract log-densities, and never form the densities.
    """
    m, s, t = model
    joint = np.exp(guides.log_normal(z, m, s) + guides.log_normal(x, z, t))
    return np.log(joint / np.exp(guides.log_normal(z, mu, sigma)))


# ideal_guide


@ideal_guide.mistake
def variance_returned(x: float, model: Model) -> tuple:
    """The second result is the variance.

    `sigma` is a standard deviation.
    """
    mu, sigma, log_weight = guides.ideal_guide(x, model)
    return mu, sigma**2, log_weight


@ideal_guide.mistake
def prior_mean_ignored(x: float, model: Model) -> tuple:
    """The guide's mean ignores the mean of the prior.

    The prior adds a term in z to log w too, unless m is 0.
    """
    return guides.ideal_guide(x, (0, *model[1:])).mu, *guides.ideal_guide(x, model)[1:]


@ideal_guide.mistake
def pulls_swapped(x: float, model: Model) -> tuple:
    """In the mean, m and x have each other's weight.

    The less noisy the observation, the closer to x the guide must be.
    """
    m, s, t = model
    return guides.ideal_guide(x, (m, t, s))


@ideal_guide.mistake
def weight_taken_as_one(x: float, model: Model) -> tuple:
    """The constant weight is taken to be 1.

    The weight has the joint on top, which does not integrate to 1 over z.
    """
    return *guides.ideal_guide(x, model)[:2], 0.0


@ideal_guide.mistake
def weight_not_logged(x: float, model: Model) -> tuple:
    """The third result is the weight itself.

    Return its logarithm.
    """
    mu, sigma, log_weight = guides.ideal_guide(x, model)
    return mu, sigma, np.exp(log_weight)


# elbo_and_gap


@elbo_and_gap.mistake
def entropy_left_out(joint: Array, guide: Array) -> Pair:
    """The term in log q is missing from the ELBO.

    Without it, the best guide would put all its mass on one value.
    """
    elbo = guide @ np.log(joint)
    return elbo, np.log(joint.sum()) - elbo


@elbo_and_gap.mistake
def divergence_reversed(joint: Array, guide: Array) -> Pair:
    """The gap is the divergence in the other direction.

    Like the ELBO, it is an average under the guide.
    """
    posterior = joint / joint.sum()
    return guides.elbo_and_gap(joint, guide).elbo, posterior @ np.log(posterior / guide)


@elbo_and_gap.mistake
def joint_normalised(joint: Array, guide: Array) -> Pair:
    """The ELBO is computed from the posterior, in place of the joint.

    The sum of `joint` is the evidence. Scaling it away leaves only minus the gap.
    """
    return guides.elbo_and_gap(joint / joint.sum(), guide)


@elbo_and_gap.mistake
def values_averaged_evenly(joint: Array, guide: Array) -> Pair:
    """Every value of z counts equally in the ELBO.

    The entries are not draws. Weigh each by its probability under the guide.
    """
    elbo = np.mean(np.log(joint / guide))
    return float(elbo), np.log(joint.sum()) - elbo


@elbo_and_gap.mistake
def gap_negated(joint: Array, guide: Array) -> Pair:
    """The gap has the wrong sign.

    The ELBO lies below log p(x), so the gap is never negative.
    """
    elbo, gap = guides.elbo_and_gap(joint, guide)
    return elbo, -gap


# gradient_estimates


@gradient_estimates.mistake
def joint_for_weight(f: Callable, slope: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """The score multiplies the log-joint alone.

    The formula asks for the whole log-weight, log q included.
    """
    z = mu + sigma * eps
    return f(z) * eps / sigma, slope(z)


@gradient_estimates.mistake
def score_not_scaled(f: Callable, slope: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """The score is σ times too large.

    Differentiate log q in μ, then write z − μ in terms of the noise.
    """
    score, reparameterised = guides.gradient_estimates(f, slope, mu, sigma, eps)
    return score * sigma, reparameterised


@gradient_estimates.mistake
def score_in_z(f: Callable, slope: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """The score has the wrong sign.

    It is the derivative of log q in μ, not in z.
    """
    score, reparameterised = guides.gradient_estimates(f, slope, mu, sigma, eps)
    return -score, reparameterised


@gradient_estimates.mistake
def log_q_unnormalised(f: Callable, slope: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """The constants of log q are left out of the log-weight.

    They do not change the mean of the estimate, but they do change each draw, and the variance.
    """
    z = mu + sigma * eps
    return (f(z) + eps**2 / 2) * eps / sigma, slope(z)


@gradient_estimates.mistake
def density_held_still(f: Callable, slope: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """In the reparameterised estimate, the draw moves with μ but the guide's density does not.

    That is unbiased too, but is another estimator. Write out log q(μ + σε) before differentiating.
    """
    score, reparameterised = guides.gradient_estimates(f, slope, mu, sigma, eps)
    return score, reparameterised + eps / sigma


# gradient_variances


@gradient_variances.mistake
def means_not_subtracted(a: float, b: float, c: float, mu: float, sigma: float) -> Pair:
    """The results are mean squares.

    Both estimates have the gradient as their mean, which is not 0.
    """
    score, reparameterised = guides.gradient_variances(a, b, c, mu, sigma)
    return score + (2 * a * mu + b) ** 2, reparameterised + (2 * a * mu + b) ** 2


@gradient_variances.mistake
def score_mean_not_subtracted(a: float, b: float, c: float, mu: float, sigma: float) -> Pair:
    """The first result is a mean square.

    The score has mean 0, but its product with log w does not.
    """
    score, reparameterised = guides.gradient_variances(a, b, c, mu, sigma)
    return score + (2 * a * mu + b) ** 2, reparameterised


@gradient_variances.mistake
def cross_term_dropped(a: float, b: float, c: float, mu: float, sigma: float) -> Pair:
    """The variances of the terms in ε and ε³ are added, without their covariance.

    Their product is ε⁴, whose mean is not 0.
    """
    c0, _, c2 = guides.log_weight_in_noise(a, b, c, mu, sigma)
    score, reparameterised = guides.gradient_variances(a, b, c, mu, sigma)
    return score - 6 * c0 * c2 / sigma**2, reparameterised


@gradient_variances.mistake
def guide_left_out(a: float, b: float, c: float, mu: float, sigma: float) -> Pair:
    """The first variance is that of the log-joint times the score.

    −log q adds to both the constant and the term in ε².
    """
    level, slope = a * mu**2 + b * mu + c, sigma * (2 * a * mu + b)
    return guides.score_variance(level, slope, a * sigma**2, sigma), (2 * a * sigma) ** 2


@gradient_variances.mistake
def deviations_returned(a: float, b: float, c: float, mu: float, sigma: float) -> Array:
    """The results are standard deviations.

    Return their squares.
    """
    return np.sqrt(guides.gradient_variances(a, b, c, mu, sigma))
