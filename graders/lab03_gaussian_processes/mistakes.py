"""The known mistakes, which feedback names."""

import numpy as np

from reference import bayesian_regression, gaussian_process
from reference.arrays import Array

from .criteria import (
    em_step,
    evidence_slope,
    gp_predict,
    hand_coefficients,
    hand_mean,
    hand_variance,
    kernel,
    log_evidence,
)

# By hand


@hand_coefficients.mistake
def coefficients_without_noise(k_train: Array, y: Array) -> Array:
    """The noise is left out.

    K is the covariance of the function's values, and not of y.
    """
    return np.linalg.solve(k_train, y)


@hand_coefficients.mistake
def coefficients_with_shared_noise(k_train: Array, y: Array, noise: float) -> Array:
    """The noise is added to every entry of K.

    The two observations have independent noise.
    """
    return np.linalg.solve(k_train + noise, y)


@hand_mean.mistake
def weighted_average(k_cross: Array, y: Array) -> float:
    """This is an average of y, weighted by the kernel.

    The kernel's values multiply the coefficients, which allow for the noise and the overlap.
    """
    return float(k_cross @ y / k_cross.sum())


@hand_variance.mistake
def variance_of_an_observation(
    k_train: Array, k_cross: Array, k_test: float, noise: float
) -> float:
    """This is the variance of a new noisy observation.

    The question is about f itself.
    """
    cov = gaussian_process.with_noise(k_train, noise)
    return float(k_test + noise - k_cross @ np.linalg.solve(cov, k_cross))


@hand_variance.mistake
def variance_without_noise(k_train: Array, k_cross: Array, k_test: float) -> float:
    """The noise is left out.

    Noisy observations take less off the prior variance than exact ones.
    """
    return float(k_test - k_cross @ np.linalg.solve(k_train, k_cross))


# kernel


@kernel.mistake
def half_left_out(first: Array, second: Array, length: float, signal: float) -> Array:
    """The 2 is missing from the exponent.

    At a distance of ℓ, the kernel has fallen by exp(−½).
    """
    return gaussian_process.squared_exponential(first, second, length / 2**0.5, signal)


@kernel.mistake
def length_not_squared(first: Array, second: Array, length: float, signal: float) -> Array:
    """The length-scale is not squared.

    The exponent must have no units.
    """
    return gaussian_process.squared_exponential(first, second, length**0.5, signal)


@kernel.mistake
def signal_squared(first: Array, second: Array, length: float, signal: float) -> Array:
    """`signal` is squared.

    It is s² already.
    """
    return gaussian_process.squared_exponential(first, second, length, signal**2)


@kernel.mistake
def distance_not_squared(first: Array, second: Array, length: float, signal: float) -> Array:
    """The distance is not squared.

    That is another kernel, whose functions are rough.
    """
    return signal * np.exp(-np.linalg.norm(first[:, None] - second, axis=2) / (2 * length**2))


@kernel.mistake
def summed_before_squaring(first: Array, second: Array, length: float, signal: float) -> Array:
    """The differences are added up before they are squared.

    Differences of opposite signs must not cancel.
    """
    totals = first.sum(axis=1, keepdims=True), second.sum(axis=1, keepdims=True)
    return gaussian_process.squared_exponential(*totals, length, signal)


@kernel.mistake
def length_multiplies(first: Array, second: Array, length: float, signal: float) -> Array:
    """The exponent is multiplied by ℓ².

    `a / 2 * b` is `(a / 2) * b`. The whole denominator needs brackets.
    """
    return gaussian_process.squared_exponential(first, second, 1 / length, signal)


# gp_predict


@gp_predict.mistake
def noisy_prediction(
    k_train: Array, k_cross: Array, k_test: Array, y: Array, noise: float
) -> tuple:
    """This is the law of new noisy observations.

    The question is about f itself.
    """
    return gaussian_process.predict(
        k_train, k_cross, k_test + noise * np.eye(len(k_test)), y, noise
    )


@gp_predict.mistake
def noise_squared(k_train: Array, k_cross: Array, k_test: Array, y: Array, noise: float) -> tuple:
    """`noise` is squared.

    It is σ² already.
    """
    return gaussian_process.predict(k_train, k_cross, k_test, y, noise**2)


@gp_predict.mistake
def variance_added(k_train: Array, k_cross: Array, k_test: Array, y: Array, noise: float) -> tuple:
    """What the data explain is added to the prior covariance.

    Observations can only lower a variance here.
    """
    mean, cov = gaussian_process.predict(k_train, k_cross, k_test, y, noise)
    return mean, 2 * k_test - cov


@gp_predict.mistake
def variances_only(k_train: Array, k_cross: Array, k_test: Array, y: Array, noise: float) -> tuple:
    """Only the variances are returned.

    The values at nearby test inputs are correlated: return the whole matrix.
    """
    mean, cov = gaussian_process.predict(k_train, k_cross, k_test, y, noise)
    return mean, np.diag(cov)


@gp_predict.mistake
def outputs_centred(k_train: Array, k_cross: Array, k_test: Array, y: Array, noise: float) -> tuple:
    """The mean of `y` is taken off, and added back.

    This prior has mean 0, and far from the data the prediction returns to 0.
    """
    mean, cov = gaussian_process.predict(k_train, k_cross, k_test, y - y.mean(), noise)
    return mean + y.mean(), cov


@gp_predict.mistake
def noise_on_every_entry(
    k_train: Array, k_cross: Array, k_test: Array, y: Array, noise: float
) -> tuple:
    """The noise is added to every entry of K.

    The observations have independent noise, so it belongs on the diagonal.
    """
    gain = k_cross.T @ np.linalg.pinv(k_train + noise)
    return gain @ y, k_test - gain @ k_cross


@gp_predict.mistake
def noise_ignored(k_train: Array, k_cross: Array, k_test: Array, y: Array, noise: float) -> tuple:
    """The noise is left out.

    K is the covariance of the function's values, and not of y.
    """
    return noise_on_every_entry(k_train, k_cross, k_test, y, 0)


# log_evidence


@log_evidence.mistake
def determinant_left_out(k_train: Array, y: Array, noise: float) -> float:
    """The log-determinant is left out.

    It is what charges a model for its flexibility.
    """
    log_det = np.linalg.slogdet(gaussian_process.with_noise(k_train, noise))[1]
    return gaussian_process.log_evidence(k_train, y, noise) + log_det / 2


@log_evidence.mistake
def determinant_of_the_factor(k_train: Array, y: Array, noise: float) -> float:
    """The log-determinant is halved twice.

    If C = L Lᵀ, the determinant of C is the square of that of L.
    """
    log_det = np.linalg.slogdet(gaussian_process.with_noise(k_train, noise))[1]
    return gaussian_process.log_evidence(k_train, y, noise) + log_det / 4


@log_evidence.mistake
def constant_left_out(k_train: Array, y: Array, noise: float) -> float:
    """The term in log 2π is left out.

    It moves no maximum, but the question asks for the log-density itself.
    """
    return gaussian_process.log_evidence(k_train, y, noise) + len(y) * np.log(2 * np.pi) / 2


@log_evidence.mistake
def evidence_with_noise_squared(k_train: Array, y: Array, noise: float) -> float:
    """`noise` is squared.

    It is σ² already.
    """
    return gaussian_process.log_evidence(k_train, y, noise**2)


@log_evidence.mistake
def evidence_negated(k_train: Array, y: Array, noise: float) -> float:
    """The sign is reversed.

    The evidence is to be maximised: it is not a loss.
    """
    return -gaussian_process.log_evidence(k_train, y, noise)


@log_evidence.mistake
def evidence_with_shared_noise(k_train: Array, y: Array, noise: float) -> float:
    """The noise is added to every entry of K.

    The observations have independent noise, so it belongs on the diagonal.
    """
    return gaussian_process.log_evidence(k_train + noise, y, 0)


@log_evidence.mistake
def constant_counted_once(k_train: Array, y: Array, noise: float) -> float:
    """log 2π is counted once.

    Each observation brings its own.
    """
    return gaussian_process.log_evidence(k_train, y, noise) + (len(y) - 1) * np.log(2 * np.pi) / 2


@log_evidence.mistake
def determinant_out_of_range(k_train: Array, y: Array, noise: float) -> float:
    """The determinant underflows or overflows before its logarithm is taken.

    It is a product of n numbers. Add up their logarithms instead.
    """
    cov = gaussian_process.with_noise(k_train, noise)
    log_det = np.log(np.linalg.det(cov))
    return -(y @ np.linalg.solve(cov, y) + log_det + len(y) * np.log(2 * np.pi)) / 2


# evidence_slope


@evidence_slope.mistake
def trace_left_out(k_train: Array, k_slope: Array, y: Array, noise: float) -> float:
    """Only the quadratic term is differentiated.

    The log-determinant depends on θ too.
    """
    at_zero = gaussian_process.evidence_slope(k_train, k_slope, 0 * y, noise)
    return gaussian_process.evidence_slope(k_train, k_slope, y, noise) - at_zero


@evidence_slope.mistake
def quadratic_term_reversed(k_train: Array, k_slope: Array, y: Array, noise: float) -> float:
    """The quadratic term has the wrong sign.

    Two minus signs meet there: that of the evidence, and that of the rule for an inverse.
    """
    at_zero = gaussian_process.evidence_slope(k_train, k_slope, 0 * y, noise)
    return 2 * at_zero - gaussian_process.evidence_slope(k_train, k_slope, y, noise)


@evidence_slope.mistake
def slope_doubled(k_train: Array, k_slope: Array, y: Array, noise: float) -> float:
    """The result is twice what it should be.

    Both terms keep their factor ½.
    """
    return 2 * gaussian_process.evidence_slope(k_train, k_slope, y, noise)


@evidence_slope.mistake
def trace_of_entrywise_product(k_train: Array, k_slope: Array, y: Array, noise: float) -> float:
    """The trace is taken of an entrywise product.

    C⁻¹K′ is a product of matrices: `@`, and not `*`.
    """
    inverse = np.linalg.inv(gaussian_process.with_noise(k_train, noise))
    return (y @ inverse @ k_slope @ inverse @ y - np.trace(inverse * k_slope)) / 2


@evidence_slope.mistake
def inner_for_outer(k_train: Array, k_slope: Array, y: Array, noise: float) -> float:
    """The squared length of C⁻¹y stands where its outer product should.

    For a flat vector, `a @ a.T` is one number. See `np.outer`.
    """
    inverse = np.linalg.inv(gaussian_process.with_noise(k_train, noise))
    return np.trace((np.sum((inverse @ y) ** 2) - inverse) @ k_slope) / 2


@evidence_slope.mistake
def slope_with_shared_noise(k_train: Array, k_slope: Array, y: Array, noise: float) -> float:
    """The noise is added to every entry of K.

    The observations have independent noise, so it belongs on the diagonal.
    """
    return gaussian_process.evidence_slope(k_train + noise, k_slope, y, 0)


# em_step


@em_step.mistake
def traces_left_out(features: Array, y: Array, alpha: float, beta: float) -> tuple:
    """The posterior mean is used as if it were the true weights.

    The expectation of a square also has a variance in it.
    """
    mean, cov = bayesian_regression.posterior(features, y, alpha, beta)
    return bayesian_regression.m_step(features, y, mean, 0 * cov)


@em_step.mistake
def trace_of_the_residuals_left_out(features: Array, y: Array, alpha: float, beta: float) -> tuple:
    """The update of β uses only the residuals of the posterior mean.

    As w is uncertain, y − Φw has a covariance too.
    """
    mean, cov = bayesian_regression.posterior(features, y, alpha, beta)
    misfit = np.sum((y - features @ mean) ** 2)
    return bayesian_regression.m_step(features, y, mean, cov).alpha, len(y) / misfit


@em_step.mistake
def trace_of_the_weights_twice(features: Array, y: Array, alpha: float, beta: float) -> tuple:
    """The update of β uses the trace of S.

    It needs the covariance of the residuals y − Φw, and not that of w.
    """
    mean, cov = bayesian_regression.posterior(features, y, alpha, beta)
    misfit = np.sum((y - features @ mean) ** 2) + np.trace(cov)
    return bayesian_regression.m_step(features, y, mean, cov).alpha, len(y) / misfit


@em_step.mistake
def variances_returned(features: Array, y: Array, alpha: float, beta: float) -> tuple:
    """These are the two variances.

    α and β are their inverses.
    """
    alpha, beta = bayesian_regression.em_step(features, y, alpha, beta)
    return 1 / alpha, 1 / beta


@em_step.mistake
def counts_swapped(features: Array, y: Array, alpha: float, beta: float) -> tuple:
    """The numbers of points and of features are swapped.

    α is estimated from the weights, and β from the residuals.
    """
    alpha, beta = bayesian_regression.em_step(features, y, alpha, beta)
    n, d = features.shape
    return alpha * n / d, beta * d / n


@em_step.mistake
def mean_without_beta(features: Array, y: Array, alpha: float, beta: float) -> tuple:
    """The factor β is missing from the posterior mean.

    As the noise vanishes, that mean should tend to a least-squares fit, and not to 0.
    """
    mean, cov = bayesian_regression.posterior(features, y, alpha, beta)
    return bayesian_regression.m_step(features, y, mean / beta, cov)


@em_step.mistake
def residuals_broadcast(features: Array, y: Array, alpha: float, beta: float) -> tuple:
    """The update of β compares every output with every prediction.

    Shapes (n, 1) and (n,) broadcast to (n, n). Give both the same shape.
    """
    mean, cov = bayesian_regression.posterior(features, y, alpha, beta)
    misfit = np.sum((y[:, None] - features @ mean) ** 2) + np.trace(features @ cov @ features.T)
    return bayesian_regression.m_step(features, y, mean, cov).alpha, len(y) / misfit


@em_step.mistake
def trace_of_the_weights_left_out(features: Array, y: Array, alpha: float, beta: float) -> tuple:
    """The update of α uses only the posterior mean.

    The expectation of a square also has a variance in it.
    """
    right = bayesian_regression.em_step(features, y, alpha, beta)
    return traces_left_out(features, y, alpha, beta)[0], right[1]
