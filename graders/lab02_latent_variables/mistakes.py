"""The known mistakes, which feedback names."""

from collections.abc import Callable

import numpy as np

from reference import full_mixture, gaussian
from reference.arrays import Array

from .criteria import (
    e_step,
    hand_covariance,
    hand_lengths,
    hand_noise,
    log_gaussian,
    m_step,
    run_em,
)

# By hand


@hand_covariance.mistake
def products_over_n(x: Array, resp: Array) -> float:
    """The weighted sum is divided by the number of points.

    A weighted average divides by the sum of its own weights.
    """
    return covs_over_n(x, resp[:, None], 0)[2][0, 0, 1]


@hand_covariance.mistake
def products_about_the_plain_mean(x: Array, resp: Array) -> float:
    """The points are centred on their plain mean.

    The component has a weighted mean of its own.
    """
    return about_the_overall_mean(x, resp[:, None], 0)[2][0, 0, 1]


@hand_noise.mistake
def dropped_summed(eigenvalues: Array) -> float:
    """The dropped eigenvalues are added up.

    σ² is the variance along one direction.
    """
    return float(np.sort(eigenvalues)[:3].sum())


@hand_noise.mistake
def last_three_listed(eigenvalues: Array) -> float:
    """The last three eigenvalues of the list are averaged.

    The list is not sorted.
    """
    return float(eigenvalues[2:].mean())


@hand_lengths.mistake
def lengths_with_the_noise(eigenvalues: Array) -> Array:
    """The noise is not taken off.

    It accounts for some of the variance in every direction, these two included.
    """
    return np.sqrt(np.sort(eigenvalues)[[4, 3]])


@hand_lengths.mistake
def lengths_squared(eigenvalues: Array, hand_noise: float) -> Array:
    """These are the squared lengths.

    An eigenvalue is a variance.
    """
    return np.sort(eigenvalues)[[4, 3]] - hand_noise


# log_gaussian


@log_gaussian.mistake
def determinant_left_out(x: Array, mean: Array, cov: Array) -> Array:
    """The log-determinant is left out.

    Without it, a wider Gaussian would be higher everywhere.
    """
    return gaussian.log_density(x, mean, cov) + np.linalg.slogdet(cov)[1] / 2


@log_gaussian.mistake
def jitter_added(x: Array, mean: Array, cov: Array) -> Array:
    """A small number is added to the diagonal of the covariance.

    It swamps a covariance that is smaller still. Use `cov` as it is given.
    """
    return gaussian.log_density(x, mean, cov + 1e-6 * np.eye(len(cov)))


@log_gaussian.mistake
def determinant_of_the_factor(x: Array, mean: Array, cov: Array) -> Array:
    """The log-determinant is halved twice.

    If Σ = L Lᵀ, the determinant of Σ is the square of that of L.
    """
    return gaussian.log_density(x, mean, cov) + np.linalg.slogdet(cov)[1] / 4


@log_gaussian.mistake
def constant_counted_once(x: Array, mean: Array, cov: Array) -> Array:
    """log 2π is counted once.

    Each dimension brings its own.
    """
    return gaussian.log_density(x, mean, cov) + (len(cov) - 1) * np.log(2 * np.pi) / 2


@log_gaussian.mistake
def covariance_not_inverted(x: Array, mean: Array, cov: Array) -> Array:
    """The quadratic form uses Σ, and not its inverse.

    A step along a direction of large variance should cost little.
    """
    return gaussian.log_density(x, mean, np.linalg.inv(cov)) - np.linalg.slogdet(cov)[1]


@log_gaussian.mistake
def correlations_ignored(x: Array, mean: Array, cov: Array) -> Array:
    """Only the diagonal of the covariance is used.

    The features may be correlated.
    """
    return gaussian.log_density(x, mean, np.diag(np.diag(cov)))


@log_gaussian.mistake
def squares_of_all_points(x: Array, mean: Array, cov: Array) -> float:
    """The quadratic forms of all the points are added into one number.

    A sum with no axis runs over the points too.
    """
    peak = gaussian.log_density(mean[None], mean, cov)[0]
    return peak + np.sum(gaussian.log_density(x, mean, cov) - peak)


# e_step


@e_step.mistake
def weights_left_out(log_densities: Array, weights: Array) -> tuple:
    """The weights are left out.

    They are the prior in Bayes' rule.
    """
    return full_mixture.e_step(log_densities, np.ones_like(weights))


@e_step.mistake
def weights_not_logged(log_densities: Array, weights: Array) -> tuple:
    """The weights themselves are added to the log-densities.

    Both terms of the sum must be logarithms.
    """
    return full_mixture.e_step(log_densities, np.exp(weights))


@e_step.mistake
def likelihood_averaged(log_densities: Array, weights: Array) -> tuple:
    """The log-likelihood is averaged over the points.

    ℓ is a sum.
    """
    resp, total = full_mixture.e_step(log_densities, weights)
    return resp, total / len(resp)


@e_step.mistake
def complete_likelihood(log_densities: Array, weights: Array) -> tuple:
    """The number returned is the expected complete log-likelihood, which the M-step maximises.

    ℓ sums over the components inside the logarithm.
    """
    resp = full_mixture.e_step(log_densities, weights).resp
    return resp, np.sum(resp * (log_densities + np.log(weights)))


@e_step.mistake
def shift_not_restored(log_densities: Array, weights: Array) -> tuple:
    """Each row's maximum is taken off, and is missing from the log-likelihood.

    The shift cancels in the responsibilities only.
    """
    joint = log_densities + np.log(weights)
    resp, total = full_mixture.e_step(log_densities, weights)
    return resp, total - joint.max(axis=1).sum()


@e_step.mistake
def one_shift_for_all_rows(log_densities: Array, weights: Array) -> tuple:
    """A row far below the highest one underflows.

    A maximum with no axis is that of the whole array. Each row needs a shift of its own.
    """
    resp, total = densities_out_of_range(log_densities - log_densities.max(), weights)
    return resp, total + len(resp) * log_densities.max()


@e_step.mistake
def densities_out_of_range(log_densities: Array, weights: Array) -> tuple:
    """The densities underflow or overflow when they are exponentiated.

    Stay with logarithms until each row has been shifted to a safe range.
    """
    joint = weights * np.exp(log_densities)
    return joint / joint.sum(axis=1, keepdims=True), np.log(joint.sum(axis=1)).sum()


# m_step


@m_step.mistake
def covs_over_n(x: Array, resp: Array, floor: float) -> tuple:
    """The covariances are divided by the number of points.

    A weighted average divides by the sum of its own weights.
    """
    weights, means, _ = full_mixture.m_step(x, resp, floor)
    return (
        weights,
        means,
        full_mixture.scatter(x, resp, means) / len(x) + floor * np.eye(x.shape[1]),
    )


@m_step.mistake
def about_the_overall_mean(x: Array, resp: Array, floor: float) -> tuple:
    """The covariances are taken about the mean of all the points.

    Each component has a mean of its own.
    """
    weights, means, covs = full_mixture.m_step(x, resp, floor)
    offsets = means - x.mean(axis=0)
    return weights, means, covs + offsets[:, :, None] * offsets[:, None]


@m_step.mistake
def responsibilities_squared(x: Array, resp: Array, floor: float) -> tuple:
    """Each outer product is weighted by the square of its responsibility.

    Weight one of its two factors, not both.
    """
    weights, means, _ = full_mixture.m_step(x, resp, floor)
    covs = full_mixture.scatter(x, resp**2 / resp.sum(axis=0), means)
    return weights, means, covs + floor * np.eye(x.shape[1])


@m_step.mistake
def floor_on_every_entry(x: Array, resp: Array, floor: float) -> tuple:
    """The floor is added to every entry.

    That widens the component along one direction only. It belongs on the diagonal.
    """
    weights, means, covs = full_mixture.m_step(x, resp, 0)
    return weights, means, covs + floor


@m_step.mistake
def floor_left_out(x: Array, resp: Array, floor: float) -> tuple:
    """The floor is not used.

    Add it to the diagonal of each covariance.
    """
    return full_mixture.m_step(x, resp, 0)


@m_step.mistake
def inner_for_outer(x: Array, resp: Array, floor: float) -> tuple:
    """Each point adds its squared length to every entry of a covariance.

    For a flat vector, `u @ u.T` is one number. See `np.outer`.
    """
    weights, means, covs = full_mixture.m_step(x, resp, 0)
    return weights, means, np.array([cov.trace() + floor * np.eye(len(cov)) for cov in covs])


@m_step.mistake
def floor_before_the_division(x: Array, resp: Array, floor: float) -> tuple:
    """The floor is divided by N_k.

    Add it to the finished covariance.
    """
    weights, means, covs = full_mixture.m_step(x, resp, 0)
    return weights, means, covs + floor * np.eye(x.shape[1]) / resp.sum(axis=0)[:, None, None]


# run_em


@run_em.mistake
def last_likelihood_missing(
    expect: Callable, maximise: Callable, start: tuple, steps: int
) -> tuple:
    """The trace stops before the last step.

    The last parameters need an E-step of their own.
    """
    parameters, trace = full_mixture.run_em(expect, maximise, start, steps)
    return parameters, trace[:-1]


@run_em.mistake
def start_missing(expect: Callable, maximise: Callable, start: tuple, steps: int) -> tuple:
    """The trace leaves out the start.

    It has one entry more than there are steps.
    """
    parameters, trace = full_mixture.run_em(expect, maximise, start, steps)
    return parameters, trace[1:]


@run_em.mistake
def one_m_step_too_many(expect: Callable, maximise: Callable, start: tuple, steps: int) -> tuple:
    """The parameters are one step ahead of the trace.

    No M-step follows the last E-step.
    """
    parameters, trace = full_mixture.run_em(expect, maximise, start, steps + 1)
    return parameters, trace[:-1]


@run_em.mistake
def trace_lags(expect: Callable, maximise: Callable, start: tuple, steps: int) -> tuple:
    """The start is recorded twice, and the trace then runs one step behind.

    `expect` gives the likelihood of the parameters before the M-step.
    """
    parameters, trace = full_mixture.run_em(expect, maximise, start, steps)
    return parameters, np.array([trace[0], *trace[:-1]])
