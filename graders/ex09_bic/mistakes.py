"""The known mistakes, which feedback names."""

import numpy as np

from reference import model_selection
from reference.arrays import Array

from .criteria import (
    count_parameters,
    counts,
    hand_aic,
    hand_bic,
    hand_counts,
    hand_sizes,
    information_criteria,
    thresholds,
)

# By hand


@hand_counts.mistake
def every_weight_counted(components: int, dimension: int) -> Array:
    """Each count is one too many.

    The weights are not all free.
    """
    return counts(components, dimension) + 1


@hand_counts.mistake
def every_entry_counted(components: int, dimension: int) -> Array:
    """Every entry of a full covariance is counted.

    A covariance matrix is symmetric.
    """
    return (
        counts(components, dimension) + components * np.array([dimension**2 - dimension, 0, 0]) / 2
    )


@hand_counts.mistake
def one_covariance_counted(components: int, dimension: int) -> Array:
    """One covariance is counted for the whole mixture.

    Each component has its own.
    """
    return counts(1, dimension) + (components - 1) * (dimension + 1)


@hand_counts.mistake
def means_not_counted(components: int, dimension: int) -> Array:
    """The means are not counted.

    They are fitted too.
    """
    return counts(components, dimension) - components * dimension


@hand_aic.mistake
def fit_has_the_wrong_sign(log_likelihoods: Array, hand_counts: Array) -> Array:
    """The log-likelihood enters with the wrong sign.

    Your log-likelihoods are negative, and a better fit must lower the criterion.
    """
    return hand_aic.formula(-log_likelihoods, hand_counts)


@hand_aic.mistake
def fit_not_doubled(log_likelihoods: Array, hand_counts: Array) -> Array:
    """The log-likelihood has lost its factor 2.

    Check the definitions at the top of the notebook.
    """
    return hand_aic.formula(log_likelihoods / 2, hand_counts)


@hand_bic.mistake
def decimal_logarithm(log_likelihoods: Array, hand_counts: Array, points: int) -> Array:
    """The logarithm is taken in base 10.

    It is the natural one: `ln` on a calculator.
    """
    return -2 * log_likelihoods + hand_counts * np.log10(points)


@hand_bic.mistake
def penalty_halved(log_likelihoods: Array, hand_counts: Array, points: int) -> Array:
    """The penalty is half of what it should be.

    Check the definitions at the top of the notebook.
    """
    return hand_bic.formula(log_likelihoods, hand_counts / 2, points)


@hand_sizes.mistake
def rounded_down(factor: float) -> Array:
    """These are the last sizes at which BIC does not yet charge more.

    Put your numbers back into the inequality.
    """
    return thresholds(1, factor) - 1


@hand_sizes.mistake
def solved_in_base_ten(factor: float) -> Array:
    """The logarithm is taken in base 10.

    It is the natural one: `ln` on a calculator.
    """
    return 100 ** np.array([1, factor]) + 1


@hand_sizes.mistake
def conventions_mixed(factor: float) -> Array:
    """Half of BIC's charge is compared with the whole of AIC's.

    Some books halve both criteria. Use the definitions at the top of the notebook for both.
    """
    return thresholds(2, 2 * factor)


# count_parameters


@count_parameters.mistake
def all_weights_free(components: int, dimension: int, covariance: str) -> int:
    """Each count is one too many.

    The weights are not all free.
    """
    return model_selection.count_parameters(components, dimension, covariance) + 1


@count_parameters.mistake
def weights_left_out(components: int, dimension: int, covariance: str) -> int:
    """The weights are not counted.

    They are fitted too.
    """
    return components * model_selection.count_parameters(1, dimension, covariance)


@count_parameters.mistake
def a_vector_left_out(components: int, dimension: int, covariance: str) -> int:
    """Each component is d parameters short.

    Have you counted both its mean and the diagonal of its covariance?
    """
    count = model_selection.count_parameters(components, dimension, covariance)
    return count - components * dimension


@count_parameters.mistake
def shared_covariance(components: int, dimension: int, covariance: str) -> int:
    """One covariance is counted for the whole mixture.

    Each component has its own.
    """
    one_component = model_selection.count_parameters(1, dimension, covariance)
    return one_component + (components - 1) * (dimension + 1)


@count_parameters.mistake
def symmetry_ignored(components: int, dimension: int, covariance: str) -> int:
    """Every entry of a full covariance is counted.

    A covariance matrix is symmetric.
    """
    extra = components * dimension * (dimension - 1) // 2 if covariance == "full" else 0
    return model_selection.count_parameters(components, dimension, covariance) + extra


@count_parameters.mistake
def one_radius_for_all(components: int, dimension: int, covariance: str) -> int:
    """The spherical components are given a single variance between them.

    Each component has its own.
    """
    missing = components - 1 if covariance == "spherical" else 0
    return model_selection.count_parameters(components, dimension, covariance) - missing


# information_criteria

Pair = tuple[float, float]


@information_criteria.mistake
def mean_log_likelihood(log_densities: Array, parameters: int) -> Pair:
    """The log-densities are averaged.

    The likelihood of independent points is a product, so its logarithm grows with n.
    """
    return model_selection.information_criteria(log_densities / len(log_densities), parameters)


@information_criteria.mistake
def likelihood_sign(log_densities: Array, parameters: int) -> Pair:
    """The log-likelihood enters with the wrong sign.

    A better fit must lower the criterion.
    """
    return model_selection.information_criteria(-log_densities, parameters)


@information_criteria.mistake
def factor_two_left_out(log_densities: Array, parameters: int) -> Pair:
    """The log-likelihood has lost its factor 2.

    Check the definitions at the top of the notebook.
    """
    return model_selection.information_criteria(log_densities / 2, parameters)


@information_criteria.mistake
def higher_is_better(log_densities: Array, parameters: int) -> Pair:
    """The criteria are on the scale of a log-likelihood, where higher is better.

    Some books do that. Here, as in scikit-learn, lower is better: see the top of the notebook.
    """
    aic, bic = model_selection.information_criteria(log_densities, parameters)
    return -aic / 2, -bic / 2


@information_criteria.mistake
def base_ten(log_densities: Array, parameters: int) -> Pair:
    """The logarithm is taken in base 10.

    It is the natural one, as in the log-likelihood.
    """
    aic, _ = model_selection.information_criteria(log_densities, parameters)
    return aic, aic + parameters * (np.log10(len(log_densities)) - 2)


@information_criteria.mistake
def criteria_swapped(log_densities: Array, parameters: int) -> Pair:
    """BIC is returned first.

    Return `(aic, bic)`, in that order.
    """
    aic, bic = model_selection.information_criteria(log_densities, parameters)
    return bic, aic


@information_criteria.mistake
def likelihood_underflows(log_densities: Array, parameters: int) -> Pair:
    """The result is infinite where the product of the densities underflows to 0.

    The logarithm of a product needs no product.
    """
    log_likelihood = np.log(np.exp(log_densities).prod())
    shares = np.full_like(log_densities, log_likelihood / len(log_densities))
    return model_selection.information_criteria(shares, parameters)
