"""The known mistakes, which feedback names."""

import numpy as np

from reference import bayesian_regression as bayes
from reference.arrays import Array

from .criteria import hand_cov, hand_drop, hand_mean, hand_variance, posterior, ridge, variance_drop

Law = tuple[Array, Array]


# By hand


@hand_cov.mistake
def precision_given(x: Array, alpha: float, beta: float) -> Array:
    """This is the posterior precision.

    The covariance is its inverse.
    """
    return alpha * np.eye(2) + beta * x.T @ x


@hand_cov.mistake
def alpha_and_beta_swapped(x: Array, y: Array, alpha: float, beta: float) -> Array:
    """α and β are exchanged.

    α belongs to the prior, and β to the noise on the data.
    """
    return bayes.posterior(x, y, beta, alpha).cov


@hand_cov.mistake
def ridge_matrix_inverted(x: Array, y: Array, alpha: float, beta: float) -> Array:
    """This is β times the covariance.

    β cancels from the mean's ridge form, but not from the covariance.
    """
    return beta * bayes.posterior(x, y, alpha, beta).cov


@hand_mean.mistake
def mean_without_beta(x: Array, y: Array, hand_cov: Array) -> Array:
    """The factor β is missing.

    Check the posterior at the top of the notebook.
    """
    return hand_cov @ x.T @ y


@hand_variance.mistake
def noise_forgotten(query: Array, hand_cov: Array) -> float:
    """The noise is left out.

    A new output is uncertain even when the weights are known.
    """
    return float(query @ hand_cov @ query)


@hand_variance.mistake
def precision_added(beta: float, query: Array, hand_cov: Array) -> float:
    """β is added as if it were the noise variance.

    It is a precision.
    """
    return float(beta + query @ hand_cov @ query)


@hand_drop.mistake
def denominator_forgotten(beta: float, new_input: Array, query: Array, hand_cov: Array) -> float:
    """The denominator of the Sherman–Morrison formula is left out.

    Without it, a precise observation could remove more variance than there is.
    """
    return float(beta * (query @ hand_cov @ new_input) ** 2)


@hand_drop.mistake
def update_without_beta(new_input: Array, query: Array, hand_cov: Array) -> float:
    """β is missing from the update.

    The new observation has the same noise precision as the others.
    """
    return bayes.variance_drop(hand_cov, 1, new_input, query[None]).item()


# posterior


@posterior.mistake
def precisions_swapped(x: Array, y: Array, alpha: float, beta: float) -> Law:
    """α and β are exchanged.

    α belongs to the prior, and β to the noise on the data.
    """
    return bayes.posterior(x, y, beta, alpha)


@posterior.mistake
def beta_not_in_mean(x: Array, y: Array, alpha: float, beta: float) -> Law:
    """The factor β is missing from the mean.

    Check the posterior at the top of the notebook.
    """
    return bayes.posterior(x, y / beta, alpha, beta)


@posterior.mistake
def alpha_on_every_entry(x: Array, y: Array, alpha: float, beta: float) -> Law:
    """α is added to every entry of the matrix.

    NumPy broadcasts a number over the whole matrix. It belongs on the diagonal.
    """
    cov = np.linalg.inv(alpha + beta * x.T @ x)
    return beta * cov @ x.T @ y, cov


@posterior.mistake
def precision_returned(x: Array, y: Array, alpha: float, beta: float) -> Law:
    """The posterior precision is returned.

    The covariance is its inverse.
    """
    mean, cov = bayes.posterior(x, y, alpha, beta)
    return mean, np.linalg.inv(cov)


@posterior.mistake
def ridge_inverse_returned(x: Array, y: Array, alpha: float, beta: float) -> Law:
    """The covariance is β times too large.

    β cancels from the mean's ridge form, but not from the covariance.
    """
    return bayes.posterior(x, y, alpha / beta, 1)


@posterior.mistake
def precisions_read_as_variances(x: Array, y: Array, alpha: float, beta: float) -> Law:
    """α and β are used as variances.

    They are precisions: the inverses of variances.
    """
    return bayes.posterior(x, y, 1 / alpha, 1 / beta)


# ridge


@ridge.mistake
def penalty_on_every_entry(x: Array, y: Array, penalty: float) -> Array:
    """The penalty is added to every entry of the matrix.

    NumPy broadcasts a number over the whole matrix. It belongs on the diagonal.
    """
    return np.linalg.solve(x.T @ x + penalty, x.T @ y)


@ridge.mistake
def penalty_inverted(x: Array, y: Array, penalty: float) -> Array:
    """The penalty is inverted.

    A larger λ shrinks the weights more.
    """
    return bayes.ridge(x, y, 1 / penalty)


@ridge.mistake
def penalty_squared(x: Array, y: Array, penalty: float) -> Array:
    """The penalty is squared.

    Rows that are appended to a least-squares problem enter it through their squares.
    """
    return bayes.ridge(x, y, penalty**2)


@ridge.mistake
def penalty_doubled(x: Array, y: Array, penalty: float) -> Array:
    """The penalty is twice too strong.

    Both terms are squares, so the 2 of the derivative cancels.
    """
    return bayes.ridge(x, y, 2 * penalty)


@ridge.mistake
def squares_averaged(x: Array, y: Array, penalty: float) -> Array:
    """The squared errors are averaged.

    They are summed: a mean makes the penalty n times stronger.
    """
    return bayes.ridge(x, y, len(y) * penalty)


@ridge.mistake
def intercept_fitted(x: Array, y: Array, penalty: float) -> Array:
    """An unpenalised intercept is fitted too.

    The model has none, so nothing is centred. scikit-learn's `Ridge` adds one by default.
    """
    return bayes.ridge(x - x.mean(axis=0), y, penalty)


# variance_drop


@variance_drop.mistake
def no_denominator(cov: Array, beta: float, new_input: Array, queries: Array) -> Array:
    """The denominator of the Sherman–Morrison formula is left out.

    Without it, a precise observation could remove more variance than there is.
    """
    return beta * (queries @ cov @ new_input) ** 2


@variance_drop.mistake
def beta_left_out(cov: Array, beta: float, new_input: Array, queries: Array) -> Array:
    """β is missing from the update.

    The new observation has the same noise precision as the others.
    """
    return bayes.variance_drop(cov, 1, new_input, queries)


@variance_drop.mistake
def beta_only_below(cov: Array, beta: float, new_input: Array, queries: Array) -> Array:
    """β is missing from the numerator.

    The factor of the rank-one term appears twice in the Sherman–Morrison formula.
    """
    return bayes.variance_drop(cov, beta, new_input, queries) / beta


@variance_drop.mistake
def beta_only_above(cov: Array, beta: float, new_input: Array, queries: Array) -> Array:
    """β is missing from the denominator.

    The factor of the rank-one term appears twice in the Sherman–Morrison formula.
    """
    return beta * bayes.variance_drop(cov, 1, new_input, queries)


@variance_drop.mistake
def change_returned(cov: Array, beta: float, new_input: Array, queries: Array) -> Array:
    """The sign is reversed.

    The drop is the variance before, minus the variance after.
    """
    return -bayes.variance_drop(cov, beta, new_input, queries)


@variance_drop.mistake
def new_variance_returned(cov: Array, beta: float, new_input: Array, queries: Array) -> Array:
    """This is the predictive variance after the observation.

    Return how far it fell.
    """
    before = bayes.predictive_variance(cov, beta, queries)
    return before - bayes.variance_drop(cov, beta, new_input, queries)


@variance_drop.mistake
def inner_product_for_the_outer(cov: Array, beta: float, new_input: Array, queries: Array) -> Array:
    """The product of the new input with itself is a number, where a matrix is needed.

    `.T` does nothing to an array of shape (d,), so `u @ u.T` is the inner product. See `np.outer`.
    """
    after = np.linalg.inv(np.linalg.inv(cov) + beta * new_input @ new_input)
    return np.diag(queries @ (cov - after) @ queries.T)
