"""The known mistakes, which feedback names."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from reference import divergences, gradients
from reference.arrays import Array

from .criteria import (
    Pair,
    autograd_gradient,
    gaussian_kl,
    hand_estimate,
    hand_exact,
    hand_kl,
    hand_z,
    pathwise_estimates,
    scalar_kl,
)

# By hand


@hand_kl.mistake
def other_direction(mu: float, sigma: float, prior_mean: float, prior_std: float) -> float:
    """This is KL(p ‖ q).

    The divergence is not symmetric: KL(q ‖ p) averages over q.
    """
    return scalar_kl(prior_mean, prior_std, mu, sigma)


@hand_kl.mistake
def read_as_variances(mu: float, sigma: float, prior_mean: float, prior_std: float) -> float:
    """The standard deviations are used as variances.

    Your numbers are σ and s, not σ² and s².
    """
    return scalar_kl(mu, sigma**0.5, prior_mean, prior_std**0.5)


@hand_kl.mistake
def twice_too_large(mu: float, sigma: float, prior_mean: float, prior_std: float) -> float:
    """This is twice the divergence.

    Follow the factor ½ of the Gaussian log-density through your working.
    """
    return 2 * scalar_kl(mu, sigma, prior_mean, prior_std)


@hand_kl.mistake
def constant_lost(mu: float, sigma: float, prior_mean: float, prior_std: float) -> float:
    """A constant term is missing.

    Try your formula with q = p: it must give 0.
    """
    return scalar_kl(mu, sigma, prior_mean, prior_std) + 0.5


@hand_z.mistake
def scaled_by_variance(mu: float, sigma: float, eps: float) -> float:
    """The noise is multiplied by the variance.

    Multiplying a variable by c multiplies its variance by c².
    """
    return mu + sigma**2 * eps


@hand_estimate.mistake
def inner_derivative_lost(hand_z: float) -> Array:
    """The two entries are equal: the chain rule stops at z.

    The sample does not move at the same rate with σ as with μ.
    """
    return 3 * hand_z**2 * np.ones(2)


@hand_estimate.mistake
def square_instead_of_cube(hand_z: float, eps: float) -> Array:
    """This is the estimate for f(z) = z².

    Your function is z³.
    """
    return 2 * hand_z * np.array([1, eps])


@hand_exact.mistake
def cube_of_the_mean(mu: float) -> Array:
    """This is the gradient of (E[z])³, not of E[z³].

    Expand the cube first, then take the expectation of each term.
    """
    return np.array([3 * mu**2, 0])


@hand_exact.mistake
def in_the_variance(mu: float, sigma: float) -> Array:
    """The second entry is the derivative in σ².

    The parameter is σ itself.
    """
    return np.array([3 * mu**2 + 3 * sigma**2, 3 * mu])


# gaussian_kl


@gaussian_kl.mistake
def reversed_kl(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> float:
    """This is KL(p ‖ q).

    The divergence is not symmetric: KL(q ‖ p) averages over q.
    """
    return divergences.gaussian_kl(mean_p, std_p, mean_q, std_q)


@gaussian_kl.mistake
def deviations_as_variances(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> float:
    """The standard deviations are used as variances.

    The arguments hold σ and s, not σ² and s².
    """
    return divergences.gaussian_kl(mean_q, np.sqrt(std_q), mean_p, np.sqrt(std_p))


@gaussian_kl.mistake
def logarithm_halved(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> float:
    """The logarithmic term is half of what it should be.

    The log of a variance is twice the log of a standard deviation.
    """
    return divergences.gaussian_kl(mean_q, std_q, mean_p, std_p) - np.log(std_p / std_q).sum() / 2


@gaussian_kl.mistake
def logarithm_upside_down(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> float:
    """The logarithmic term has the wrong sign.

    As q shrinks to a point, the divergence must grow without bound.
    """
    return divergences.gaussian_kl(mean_q, std_q, mean_p, std_p) - np.log(std_p / std_q).sum() * 2


@gaussian_kl.mistake
def half_left_out(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> float:
    """This is twice the divergence.

    Follow the factor ½ of the Gaussian log-density through your working.
    """
    return 2 * divergences.gaussian_kl(mean_q, std_q, mean_p, std_p)


@gaussian_kl.mistake
def constant_left_out(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> float:
    """A constant term is missing.

    Try your function with q = p: it must give 0.
    """
    return divergences.gaussian_kl(mean_q, std_q, mean_p, std_p) + len(mean_q) / 2


@gaussian_kl.mistake
def constant_counted_once(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> float:
    """The constant term is counted once, not once per coordinate.

    Try your function with q = p in dimension 2: it must give 0.
    """
    return divergences.gaussian_kl(mean_q, std_q, mean_p, std_p) + (len(mean_q) - 1) / 2


@gaussian_kl.mistake
def standard_prior_assumed(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> float:
    """p is taken to be N(0, 1), whatever its parameters are.

    The formula that most VAE code uses is that special case.
    """
    return divergences.gaussian_kl(mean_q, std_q, np.zeros_like(mean_p), np.ones_like(std_p))


@gaussian_kl.mistake
def coordinates_averaged(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> float:
    """The coordinates' divergences are averaged.

    The log of a product of densities is a sum.
    """
    return divergences.gaussian_kl(mean_q, std_q, mean_p, std_p) / len(mean_q)


@gaussian_kl.mistake
def coordinates_not_summed(mean_q: Array, std_q: Array, mean_p: Array, std_p: Array) -> Array:
    """There is one result for each coordinate.

    The divergence of the whole law is a single number.
    """
    return np.vectorize(scalar_kl)(mean_q, std_q, mean_p, std_p)


# pathwise_estimates


@pathwise_estimates.mistake
def noise_factor_left_out(df: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """The two results are equal: the chain rule stops at z.

    The sample does not move at the same rate with σ as with μ.
    """
    return df(mu + sigma * eps), df(mu + sigma * eps)


@pathwise_estimates.mistake
def estimate_in_log_sigma(df: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """The second result is the derivative in log σ: it has a factor σ too many.

    The parameter is σ itself.
    """
    in_mu, in_sigma = gradients.pathwise_estimates(df, mu, sigma, eps)
    return in_mu, sigma * in_sigma


@pathwise_estimates.mistake
def square_assumed(df: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """The result is that of f(z) = z², whatever `df` is.

    Call `df` for the derivative.
    """
    return gradients.pathwise_estimates(lambda z: 2 * z, mu, sigma, eps)


@pathwise_estimates.mistake
def slope_at_the_noise(df: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """The derivative is taken at the noise.

    f is a function of the sample z.
    """
    return df(eps), df(eps) * eps


@pathwise_estimates.mistake
def draws_averaged(df: Callable, mu: float, sigma: float, eps: Array) -> Pair:
    """The estimates are averaged.

    This function returns one estimate per draw, so that their spread can be seen.
    """
    in_mu, in_sigma = gradients.pathwise_estimates(df, mu, sigma, eps)
    return in_mu.mean(), in_sigma.mean()


# autograd_gradient


@autograd_gradient.mistake
def draws_summed(f: Callable, mu: Tensor, sigma: Tensor, eps: Tensor) -> Pair:
    """The draws are summed, so the result grows with their number.

    An expectation is estimated by an average.
    """
    return gradients.autograd_gradient(lambda z: len(eps) * f(z), mu, sigma, eps)


@autograd_gradient.mistake
def own_noise(f: Callable, mu: Tensor, sigma: Tensor, eps: Tensor) -> Pair:
    """Fresh noise is drawn, and `eps` is ignored.

    Build the samples from the noise that is passed in.
    """
    return gradients.autograd_gradient(f, mu, sigma, torch.randn_like(eps))


@autograd_gradient.mistake
def gradient_in_log_sigma(f: Callable, mu: Tensor, sigma: Tensor, eps: Tensor) -> Pair:
    """The second result is the gradient in log σ.

    The parameter is σ itself.
    """
    in_mu, in_sigma = gradients.autograd_gradient(f, mu, sigma, eps)
    return in_mu, sigma.numpy() * in_sigma


@autograd_gradient.mistake
def sigma_as_variance(f: Callable, mu: Tensor, sigma: Tensor, eps: Tensor) -> Pair:
    """`sigma` is used as a variance.

    It holds standard deviations already.
    """
    in_mu, in_root = gradients.autograd_gradient(f, mu, sigma.sqrt(), eps)
    return in_mu, in_root / (2 * sigma.sqrt().numpy())


@autograd_gradient.mistake
def averaged_before_f(f: Callable, mu: Tensor, sigma: Tensor, eps: Tensor) -> Pair:
    """The samples are averaged before f is applied.

    E[f(z)] is not f(E[z]).
    """
    return gradients.autograd_gradient(f, mu, sigma, eps.mean(dim=0, keepdim=True))


@autograd_gradient.mistake
def score_function(f: Callable, mu: Tensor, sigma: Tensor, eps: Tensor) -> Pair:
    """This is the score-function estimator: it has the right mean, but is not reparameterised.

    Let the gradient flow through the samples, not through their log-density.
    """
    values = f(mu + sigma * eps)[:, None]
    return (values * eps / sigma).mean(dim=0), (values * (eps**2 - 1) / sigma).mean(dim=0)


@autograd_gradient.mistake
def gradient_not_zeroed(f: Callable, mu: Tensor, sigma: Tensor, eps: Tensor) -> Pair:
    """Each row's gradient also holds those of the rows before it.

    `backward` adds to `.grad`. Clear it between rows, or read it only once, at the end.
    """
    by_row = [gradients.autograd_gradient(f, mu, sigma, row[None]) for row in eps]
    in_mu, in_sigma = np.cumsum(by_row, axis=0).mean(axis=0)
    return in_mu, in_sigma
