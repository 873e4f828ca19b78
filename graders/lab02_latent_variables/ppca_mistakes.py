"""Known mistakes in the fit and in the posterior of probabilistic PCA."""

import numpy as np

from reference import ppca
from reference.arrays import Array

from .criteria import fit_ppca, infer_latents

# fit_ppca


@fit_ppca.mistake
def noise_not_subtracted(x: Array, q: int) -> tuple:
    """The columns of W carry the whole of their eigenvalues.

    The noise accounts for some of the variance in every direction.
    """
    mean, loadings, noise = ppca.fit(x, q)
    return mean, loadings * np.sqrt(1 + noise / np.sum(loadings**2, axis=0)), noise


@fit_ppca.mistake
def unit_columns(x: Array, q: int) -> tuple:
    """The columns of W have length 1, as in plain PCA.

    Here z has variance 1, so W must carry the scale.
    """
    mean, loadings, noise = ppca.fit(x, q)
    return mean, loadings / np.linalg.norm(loadings, axis=0), noise


@fit_ppca.mistake
def no_square_root(x: Array, q: int) -> tuple:
    """The columns of W are scaled by variances.

    W enters the covariance twice.
    """
    mean, loadings, noise = ppca.fit(x, q)
    return mean, loadings * np.linalg.norm(loadings, axis=0), noise


@fit_ppca.mistake
def unbiased_covariance(x: Array, q: int) -> tuple:
    """The covariance is divided by n − 1.

    That is the default of `np.cov`, but it does not maximise the likelihood.
    """
    return ppca.from_moments(x.mean(axis=0), np.cov(x.T), q)


@fit_ppca.mistake
def vectors_not_reordered(x: Array, q: int) -> tuple:
    """The largest eigenvalues are paired with the eigenvectors of the smallest.

    `eigh` sorts upwards. Reorder its columns along with its values.
    """
    mean, loadings, noise = ppca.fit(x, q)
    return mean, np.linalg.eigh(np.cov(x.T))[1][:, :q] * np.linalg.norm(loadings, axis=0), noise


@fit_ppca.mistake
def smallest_eigenvalue_as_noise(x: Array, q: int) -> tuple:
    """The noise is the smallest eigenvalue.

    Every direction that is dropped counts towards it.
    """
    values, vectors = np.linalg.eigh(np.cov(x.T, bias=True))
    return x.mean(axis=0), vectors[:, -q:] * np.sqrt(values[-q:] - values[0]), values[0]


# infer_latents


@infer_latents.mistake
def mean_not_subtracted(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """The points are not centred.

    A point at μ has the posterior mean 0.
    """
    return ppca.posterior(x, 0 * mean, loadings, noise)


@infer_latents.mistake
def plain_projection(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """The noise is left out of M.

    It shrinks the posterior mean towards that of the prior.
    """
    return (x - mean) @ np.linalg.pinv(loadings).T, noise * np.linalg.inv(loadings.T @ loadings)


@infer_latents.mistake
def covariance_unscaled(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """The covariance is M⁻¹ alone.

    With no noise, it should vanish.
    """
    means, cov = ppca.posterior(x, mean, loadings, noise)
    return means, cov / noise


@infer_latents.mistake
def noise_squared(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """`noise` is squared.

    It is σ² already.
    """
    return ppca.posterior(x, mean, loadings, noise**2)


@infer_latents.mistake
def noise_on_every_entry(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """The noise is added to every entry of M.

    It belongs on the diagonal.
    """
    inverse = np.linalg.inv(loadings.T @ loadings + noise)
    return (x - mean) @ loadings @ inverse, noise * inverse


@infer_latents.mistake
def columns_taken_as_orthogonal(x: Array, mean: Array, loadings: Array, noise: float) -> tuple:
    """Only the diagonal of M is used.

    The columns of W need not be orthogonal.
    """
    diagonal = np.sum(loadings**2, axis=0) + noise
    return (x - mean) @ loadings / diagonal, np.diag(noise / diagonal)
