"""The known mistakes, which feedback names."""

import numpy as np

from reference import regression
from reference.arrays import Array

from .criteria import (
    hand_estimate,
    hand_ordinary,
    hand_variance,
    hand_weights,
    ordinary_fit,
    weighted_fit,
)

Fit = tuple[float, float]


# By hand


@hand_weights.mistake
def inverse_deviations(variances: Array) -> Array:
    """These are the inverses of the standard deviations.

    Look at what divides the square in a Gaussian's exponent.
    """
    return 1 / np.sqrt(variances)


@hand_weights.mistake
def inverse_squared_variances(variances: Array) -> Array:
    """The variances are squared.

    Your numbers are σ² already.
    """
    return 1 / variances**2


@hand_weights.mistake
def variances_given(variances: Array) -> Array:
    """These are the variances themselves.

    A noisy point should count for less.
    """
    return variances


@hand_weights.mistake
def half_included(variances: Array) -> Array:
    """The factor ½ is included in the weights.

    It already stands in front of the sum.
    """
    return 0.5 / variances


@hand_estimate.mistake
def weights_unused(x: Array, y: Array) -> float:
    """This is the ordinary least-squares estimate.

    Each point's weight enters both sums.
    """
    return float(x @ y / (x @ x))


@hand_estimate.mistake
def intercept_fitted(x: Array, y: Array, hand_weights: Array) -> float:
    """This is the slope of a line with an intercept.

    The model's line passes through the origin, so nothing is centred.
    """
    centred = x - hand_weights @ x / hand_weights.sum()
    return regression.weighted_fit(centred, y, 1 / hand_weights).estimate


@hand_variance.mistake
def standard_error_given(x: Array, hand_weights: Array) -> float:
    """This is the standard error.

    The variance is its square.
    """
    return float(1 / np.sqrt(hand_weights @ x**2))


@hand_variance.mistake
def information_given(x: Array, hand_weights: Array) -> float:
    """This is the Fisher information.

    More information means less variance.
    """
    return float(hand_weights @ x**2)


@hand_ordinary.mistake
def ordinary_with_intercept(x: Array, y: Array, variances: Array) -> float:
    """This is the slope of a line with an intercept.

    The model's line passes through the origin, so nothing is centred.
    """
    return regression.ordinary_fit(x - x.mean(), y, variances).estimate


# weighted_fit


@weighted_fit.mistake
def no_weights(x: Array, y: Array, variances: Array) -> Fit:
    """Every point has the same weight.

    In the log-likelihood, each squared error is divided by its own variance.
    """
    return regression.weighted_fit(x, y, np.ones_like(x))


@weighted_fit.mistake
def weighted_by_deviation(x: Array, y: Array, variances: Array) -> Fit:
    """The weights are 1/σ.

    Look at what divides the square in a Gaussian's exponent.
    """
    return regression.weighted_fit(x, y, np.sqrt(variances))


@weighted_fit.mistake
def variances_squared(x: Array, y: Array, variances: Array) -> Fit:
    """The weights are 1/σ⁴.

    `variances` holds σ² already.
    """
    return regression.weighted_fit(x, y, variances**2)


@weighted_fit.mistake
def noisy_points_trusted(x: Array, y: Array, variances: Array) -> Fit:
    """The variances are used as the weights.

    A noisy point should count for less.
    """
    return regression.weighted_fit(x, y, 1 / variances)


@weighted_fit.mistake
def with_an_intercept(x: Array, y: Array, variances: Array) -> Fit:
    """A line with an intercept is fitted.

    The model's line passes through the origin, so nothing is centred.
    """
    return regression.weighted_fit(x - np.average(x, weights=1 / variances), y, variances)


@weighted_fit.mistake
def standard_error_returned(x: Array, y: Array, variances: Array) -> Fit:
    """The standard error is returned.

    The variance is its square.
    """
    estimate, variance = regression.weighted_fit(x, y, variances)
    return estimate, np.sqrt(variance)


@weighted_fit.mistake
def information_returned(x: Array, y: Array, variances: Array) -> Fit:
    """The Fisher information is returned as the variance.

    More information means less variance.
    """
    estimate, variance = regression.weighted_fit(x, y, variances)
    return estimate, 1 / variance


@weighted_fit.mistake
def ratios_averaged(x: Array, y: Array, variances: Array) -> Fit:
    """The outputs are divided by the inputs, which fails where an input is 0.

    Multiply your formula out, so that no single input is a divisor.
    """
    weights = x**2 / variances
    return weights @ (y / x) / weights.sum(), 1 / weights.sum()


@weighted_fit.mistake
def weights_add_up_to_one(x: Array, y: Array, variances: Array) -> Fit:
    """The variance is computed from weights that were scaled to add up to 1.

    The scale of the weights cancels from the estimate, but not from its variance.
    """
    return regression.weighted_fit(x, y, variances * np.sum(1 / variances))


# ordinary_fit


@ordinary_fit.mistake
def slope_with_an_intercept(x: Array, y: Array, variances: Array) -> Fit:
    """A line with an intercept is fitted.

    The model's line passes through the origin. `np.polyfit`, for one, adds an intercept.
    """
    return regression.ordinary_fit(x - x.mean(), y, variances)


@ordinary_fit.mistake
def unit_noise_assumed(x: Array, y: Array, variances: Array) -> Fit:
    """The variance is that for noise of variance 1.

    The estimate ignores the noise variances, but its own variance depends on them.
    """
    return regression.ordinary_fit(x, y, np.ones_like(x))


@ordinary_fit.mistake
def mean_variance_used(x: Array, y: Array, variances: Array) -> Fit:
    """The formula for equal noise is used, with the mean of the variances.

    Write the estimate as a weighted sum of the independent outputs, and take its variance.
    """
    return regression.ordinary_fit(x, y, np.full_like(x, variances.mean()))


@ordinary_fit.mistake
def divisor_not_squared(x: Array, y: Array, variances: Array) -> Fit:
    """In the variance, the divisor is not squared.

    A constant factor comes out of a variance as its square.
    """
    estimate, variance = regression.ordinary_fit(x, y, variances)
    return estimate, variance * float(x @ x)


@ordinary_fit.mistake
def variance_of_the_weighted_fit(x: Array, y: Array, variances: Array) -> Fit:
    """This is the variance of the weighted estimate.

    The inverse information is the variance of the best estimate. This one does worse.
    """
    return float(x @ y / (x @ x)), regression.weighted_fit(x, y, variances).variance


@ordinary_fit.mistake
def residuals_for_the_variances(x: Array, y: Array, variances: Array) -> Fit:
    """The variance is estimated from the squared residuals.

    The noise variances are known: use them.
    """
    return regression.ordinary_fit(x, y, (y - x * (x @ y) / (x @ x)) ** 2)
