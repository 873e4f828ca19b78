"""The known mistakes, which feedback names."""

import numpy as np

from reference import gaussian, regression
from reference.arrays import Array

from . import kmeans_mistakes
from .criteria import (
    gaussian_mle,
    hand_mean,
    hand_probabilities,
    hand_variance,
    least_squares,
)

# By hand


@hand_mean.mistake
def middle_point(x: Array) -> float:
    """This is the median.

    That minimises the absolute distances. A Gaussian likelihood has their squares.
    """
    return float(np.median(x))


@hand_variance.mistake
def unbiased_variance(x: Array, hand_mean: float) -> float:
    """The sum of squares is divided by n − 1.

    That estimate is unbiased, but it does not maximise the likelihood.
    """
    return float(np.sum((x - hand_mean) ** 2) / (len(x) - 1))


@hand_variance.mistake
def deviation_given(x: Array, hand_mean: float) -> float:
    """This is the standard deviation.

    The question asks for the variance.
    """
    return float(np.mean((x - hand_mean) ** 2) ** 0.5)


@hand_probabilities.mistake
def gaps_not_squared(x: Array, chosen: Array) -> Array:
    """The probabilities are proportional to the distances.

    A point counts for what it adds to the distortion.
    """
    return kmeans_mistakes.distances_not_squared(x[:, None], chosen[:, None])


@hand_probabilities.mistake
def gaps_to_both(x: Array, chosen: Array) -> Array:
    """The squared distances to both centres are added.

    A point that is already a centre must have no chance.
    """
    return kmeans_mistakes.all_centres_summed(x[:, None], chosen[:, None])


# gaussian_mle


@gaussian_mle.mistake
def unbiased_covariance(x: Array) -> tuple:
    """The covariance is divided by n − 1.

    That is the default of `np.cov`, but it does not maximise the likelihood.
    """
    return x.mean(axis=0), np.cov(x.T)


@gaussian_mle.mistake
def not_centred(x: Array) -> tuple:
    """The points are not centred before they are multiplied.

    A covariance must not change when all the points are shifted.
    """
    return x.mean(axis=0), x.T @ x / len(x)


@gaussian_mle.mistake
def not_averaged(x: Array) -> tuple:
    """The outer products are summed, and not averaged.

    A covariance must not grow with the number of points.
    """
    return x.mean(axis=0), gaussian.fit(x).cov * len(x)


@gaussian_mle.mistake
def variances_only(x: Array) -> tuple:
    """The covariance is zero off its diagonal.

    The features may be correlated.
    """
    return x.mean(axis=0), np.diag(x.var(axis=0))


@gaussian_mle.mistake
def rows_as_features(x: Array) -> tuple:
    """The covariance is between points, and not between features.

    `np.cov` takes each row for a variable, unless it is told otherwise.
    """
    return x.mean(axis=0), np.cov(x, bias=True)


@gaussian_mle.mistake
def inner_for_outer(x: Array) -> tuple:
    """Every entry of the covariance is the mean squared length of the centred points.

    For a flat vector, `u @ u.T` is one number. See `np.outer`.
    """
    mean, cov = gaussian.fit(x)
    return mean, np.full_like(cov, cov.trace())


@gaussian_mle.mistake
def mean_of_every_entry(x: Array) -> tuple:
    """The mean is one number, taken over all the entries.

    Each feature has a mean of its own: give the mean an axis.
    """
    return x.mean(), (x - x.mean()).T @ (x - x.mean()) / len(x)


# least_squares


@least_squares.mistake
def through_the_origin(x: Array, y: Array) -> tuple:
    """No intercept is fitted.

    It is the slope of a feature that is always 1.
    """
    slopes = np.linalg.solve(x.T @ x, x.T @ y)
    return slopes, 0, np.mean((y - x @ slopes) ** 2)


@least_squares.mistake
def intercept_is_the_mean(x: Array, y: Array) -> tuple:
    """The intercept is the mean of `y`.

    That is the height of the fit at the mean of `x`, and not at 0.
    """
    return regression.least_squares(x - x.mean(axis=0), y)


@least_squares.mistake
def unbiased_noise(x: Array, y: Array) -> tuple:
    """The squared residuals are divided by their degrees of freedom, n − d − 1.

    That estimate is unbiased, but it does not maximise the likelihood.
    """
    slopes, intercept, noise = regression.least_squares(x, y)
    return slopes, intercept, noise * len(x) / (len(x) - x.shape[1] - 1)


@least_squares.mistake
def noise_as_deviation(x: Array, y: Array) -> tuple:
    """The noise is returned as a standard deviation.

    The question asks for σ².
    """
    slopes, intercept, noise = regression.least_squares(x, y)
    return slopes, intercept, noise**0.5


@least_squares.mistake
def residuals_summed(x: Array, y: Array) -> tuple:
    """The noise is the sum of the squared residuals.

    A variance must not grow with the number of points.
    """
    slopes, intercept, noise = regression.least_squares(x, y)
    return slopes, intercept, noise * len(x)


@least_squares.mistake
def residuals_broadcast(x: Array, y: Array) -> tuple:
    """The noise compares every output with every prediction.

    Shapes (n, 1) and (n,) broadcast to (n, n). Give both the same shape.
    """
    slopes, intercept, _ = regression.least_squares(x, y)
    return slopes, intercept, np.mean((y[:, None] - x @ slopes - intercept) ** 2)


@least_squares.mistake
def intercept_not_in_the_residuals(x: Array, y: Array) -> tuple:
    """The residuals leave out the intercept.

    The noise is what remains after the whole fit.
    """
    slopes, intercept, noise = regression.least_squares(x, y)
    return slopes, intercept, noise + intercept**2
