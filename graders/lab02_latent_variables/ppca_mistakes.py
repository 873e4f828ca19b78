"""Known mistakes in the fit and in the posterior of probabilistic PCA."""

from collections.abc import Callable

import numpy as np

from reference import ppca
from reference.arrays import Array

# fit_ppca


def noise_not_subtracted(x: Array, q: int) -> tuple:
    """The columns of W carry the whole of their eigenvalues.

    The noise accounts for some of the variance in every direction.
    """
    mean, loadings, noise = ppca.fit(x, q)
    return mean, loadings * np.sqrt(1 + noise / np.sum(loadings**2, axis=0)), noise


def unit_columns(x: Array, q: int) -> tuple:
    """The columns of W have length 1, as in plain PCA.

    Here z has variance 1, so W must carry the scale.
    """
    mean, loadings, noise = ppca.fit(x, q)
    return mean, loadings / np.linalg.norm(loadings, axis=0), noise


def no_square_root(x: Array, q: int) -> tuple:
    """The columns of W are scaled by variances.

    W enters the covariance twice.
    """
    mean, loadings, noise = ppca.fit(x, q)
    return mean, loadings * np.linalg.norm(loadings, axis=0), noise


def unbiased_covariance(x: Array, q: int) -> tuple:
    """The covariance is divided by n − 1.

    That is the default of `np.cov`, but it does not maximise the likelihood.
    """
    return ppca.from_moments(x.mean(axis=0), np.cov(x.T), q)


def vectors_not_reordered(x: Array, q: int) -> tuple:
    """The largest eigenvalues are paired with the eigenvectors of the smallest.

    `eigh` sorts upwards. Reorder its columns along with its values.
    """
    mean, loadings, noise = ppca.fit(x, q)
    return mean, np.linalg.eigh(np.cov(x.T))[1][:, :q] * np.linalg.norm(loadings, axis=0), noise


# infer_latents


def mean_not_subtracted(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """The points are not centred.

    A point at μ has the posterior mean 0.
    """
    return ppca.posterior(x, 0 * mean, loadings, noise)


def plain_projection(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """The noise is left out of M.

    It shrinks the posterior mean towards that of the prior.
    """
    return (x - mean) @ np.linalg.pinv(loadings).T, noise * np.linalg.inv(loadings.T @ loadings)


def covariance_unscaled(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """The covariance is M⁻¹ alone.

    With no noise, it should vanish.
    """
    means, cov = ppca.posterior(x, mean, loadings, noise)
    return means, cov / noise


def noise_squared(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """`noise` is squared.

    It is σ² already.
    """
    return ppca.posterior(x, mean, loadings, noise**2)


IN_THE_FIT: list[Callable] = [
    noise_not_subtracted,
    unit_columns,
    no_square_root,
    unbiased_covariance,
    vectors_not_reordered,
]
IN_THE_POSTERIOR: list[Callable] = [
    mean_not_subtracted,
    plain_projection,
    covariance_unscaled,
    noise_squared,
]
