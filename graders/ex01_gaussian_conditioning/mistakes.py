"""The known mistakes, which feedback names."""

import numpy as np

from reference import gaussian
from reference.arrays import Array, IntArray

from .criteria import Law, condition, hand_mean, hand_removed, hand_variance

# By hand


@hand_mean.mistake
def other_variance(means: Array, variances: Array, covariance: int, value: int) -> float:
    """The covariance is divided by the variance of x_a.

    The block that is inverted belongs to what was observed.
    """
    return means[0] + covariance / variances[0] * (value - means[1])


@hand_mean.mistake
def value_not_centred(means: Array, variances: Array, covariance: int, value: int) -> float:
    """The observed value is not centred.

    Only its departure from its own mean is news.
    """
    return means[0] + covariance / variances[1] * value


@hand_mean.mistake
def over_the_deviation(means: Array, variances: Array, covariance: int, value: int) -> float:
    """The covariance is divided by a standard deviation.

    The blocks of Σ hold variances.
    """
    return means[0] + covariance / np.sqrt(variances[1]) * (value - means[1])


@hand_mean.mistake
def shift_reversed(means: Array, variances: Array, covariance: int, value: int) -> float:
    """The mean moves in the wrong direction.

    Check the signs of the covariance and of the observation's departure from its mean.
    """
    return means[0] - covariance / variances[1] * (value - means[1])


@hand_variance.mistake
def covariance_not_squared(variances: Array, covariance: int) -> float:
    """The covariance appears only once.

    It stands on both sides of the inverse.
    """
    return variances[0] - covariance / variances[1]


@hand_variance.mistake
def over_own_variance(variances: Array, covariance: int) -> float:
    """The squared covariance is divided by the variance of x_a.

    The block that is inverted belongs to what was observed.
    """
    return variances[0] - covariance**2 / variances[0]


@hand_variance.mistake
def deviation_given(variances: Array, covariance: int) -> float:
    """This is the standard deviation.

    The question asks for the variance.
    """
    return np.sqrt(variances[0] - covariance**2 / variances[1])


@hand_removed.mistake
def fraction_left(variances: Array, hand_variance: float) -> float:
    """This is the fraction that remains.

    The question asks for the part that is removed.
    """
    return hand_variance / variances[0]


@hand_removed.mistake
def amount_removed(variances: Array, hand_variance: float) -> float:
    """This is the amount of variance that is removed.

    Give it as a fraction of the variance before the observation.
    """
    return variances[0] - hand_variance


# condition


@condition.mistake
def values_not_centred(mean: Array, cov: Array, observed: IntArray, values: Array) -> Law:
    """The observed values are not centred.

    Only their departure from their own means is news.
    """
    return gaussian.condition(mean, cov, observed, values + mean[observed])


@condition.mistake
def prior_mean_left_out(mean: Array, cov: Array, observed: IntArray, values: Array) -> Law:
    """Only the shift of the mean is returned.

    Add it to the mean that these coordinates had before the observation.
    """
    law = gaussian.condition(mean, cov, observed, values)
    return law.mean - np.delete(mean, observed), law.cov


@condition.mistake
def mean_moves_backwards(mean: Array, cov: Array, observed: IntArray, values: Array) -> Law:
    """The mean moves in the wrong direction.

    With a positive covariance, a high observation raises the mean.
    """
    return gaussian.condition(mean, cov, observed, 2 * mean[observed] - values)


@condition.mistake
def observed_taken_as_independent(
    mean: Array, cov: Array, observed: IntArray, values: Array
) -> Law:
    """Only the diagonal of the observed block is used.

    The observed coordinates are correlated too. Note that `cov[b, b]`, with an array `b`, picks
    the diagonal and not the block: see `np.ix_`.
    """
    block = np.ix_(observed, observed)
    changed = cov.copy()
    changed[block] = np.diag(cov[observed, observed])
    return gaussian.condition(mean, changed, observed, values)


@condition.mistake
def inverted_entry_by_entry(mean: Array, cov: Array, observed: IntArray, values: Array) -> Law:
    """The observed block is inverted entry by entry.

    On an array, `1 / block` and `block ** -1` are not the matrix inverse.
    """
    block = np.ix_(observed, observed)
    changed = cov.copy()
    changed[block] = np.linalg.inv(1 / cov[block])
    return gaussian.condition(mean, changed, observed, values)


@condition.mistake
def covariance_unchanged(mean: Array, cov: Array, observed: IntArray, values: Array) -> Law:
    """The covariance is that of the marginal law.

    An observation removes some of the uncertainty.
    """
    rest = gaussian.unobserved(len(mean), observed)
    return gaussian.condition(mean, cov, observed, values).mean, cov[np.ix_(rest, rest)]


@condition.mistake
def covariance_grows(mean: Array, cov: Array, observed: IntArray, values: Array) -> Law:
    """The correction is added to the covariance.

    Conditioning a Gaussian never raises a variance.
    """
    law, rest = (
        gaussian.condition(mean, cov, observed, values),
        gaussian.unobserved(len(mean), observed),
    )
    return law.mean, 2 * cov[np.ix_(rest, rest)] - law.cov


@condition.mistake
def precision_returned(mean: Array, cov: Array, observed: IntArray, values: Array) -> Law:
    """The conditional precision is returned.

    The covariance is its inverse.
    """
    law = gaussian.condition(mean, cov, observed, values)
    return law.mean, np.linalg.inv(law.cov)


@condition.mistake
def indices_sorted_alone(mean: Array, cov: Array, observed: IntArray, values: Array) -> Law:
    """The observed coordinates are put in increasing order, but their values are not.

    `values[j]` belongs to coordinate `observed[j]`. A boolean mask forgets that order.
    """
    return gaussian.condition(mean, cov, np.sort(observed), values)


@condition.mistake
def rest_in_the_order_of_a_set(mean: Array, cov: Array, observed: IntArray, values: Array) -> Law:
    """The other coordinates are not returned in increasing order.

    A Python set keeps no order, though one of small numbers often looks sorted.
    """
    rest = list(set(range(len(mean))) - set(observed))
    places = np.searchsorted(sorted(rest), rest)
    law = gaussian.condition(mean, cov, observed, values)
    return law.mean[places], law.cov[np.ix_(places, places)]
