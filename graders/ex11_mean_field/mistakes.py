"""The known mistakes, which feedback names."""

import numpy as np

from reference import mean_field
from reference.arrays import Array

from .criteria import (
    cavi_sweep,
    hand_precision,
    hand_sweep,
    hand_variances,
    kl_to_target,
    variance_gap,
)

Pair = tuple[Array, Array]


# By hand


@hand_precision.mistake
def inverted_entry_by_entry(covariance: Array) -> Array:
    """Each entry is inverted on its own.

    The precision is the matrix inverse: its product with the covariance is the identity.
    """
    return 1 / covariance


@hand_precision.mistake
def sign_kept(covariance: Array) -> Array:
    """The entries off the diagonal have the wrong sign.

    Multiply your matrix by the covariance: you should get the identity.
    """
    return np.linalg.inv(covariance) * np.array([[1, -1], [-1, 1]])


@hand_precision.mistake
def diagonal_kept(covariance: Array) -> Array:
    """The two entries on the diagonal are in each other's place.

    Multiply your matrix by the covariance: you should get the identity.
    """
    return np.linalg.inv(covariance)[::-1, ::-1]


@hand_variances.mistake
def marginal_variances(covariance: Array) -> Array:
    """These are the variances of the target.

    The diagonal of an inverse is not the inverse of the diagonal.
    """
    return np.diag(covariance)


@hand_variances.mistake
def precisions_given(hand_precision: Array) -> Array:
    """These are the precisions of the factors.

    A variance is the inverse of a precision.
    """
    return np.diag(hand_precision)


@hand_variances.mistake
def deviations_given(hand_precision: Array) -> Array:
    """These are the standard deviations of the factors.

    The question asks for their variances.
    """
    return np.diag(hand_precision) ** -0.5


@hand_sweep.mistake
def old_first_mean_used(mean: Array, hand_precision: Array, start: Array) -> Array:
    """The second update uses the old value of m₁.

    Each update sees the one before it.
    """
    return all_at_once(mean, hand_precision, start)


@hand_sweep.mistake
def correction_added(mean: Array, hand_precision: Array, start: Array) -> Array:
    """The correction to μ has the wrong sign.

    If the coordinates are positively correlated, a high m₂ must pull m₁ up.
    """
    return sign_flipped(mean, hand_precision, start)


@hand_sweep.mistake
def second_mean_first(mean: Array, hand_precision: Array, start: Array) -> Array:
    """m₂ is updated first.

    That is a sweep too, but this question asks for m₁, then m₂.
    """
    return mean_field.cavi_sweep(mean, hand_precision, start, [1, 0])


# cavi_sweep


@cavi_sweep.mistake
def all_at_once(mean: Array, precision: Array, m: Array) -> Array:
    """Every update uses the old means.

    Each must see those before it. From dimension 3 on, simultaneous updates can diverge.
    """
    return m - precision @ (m - mean) / np.diag(precision)


@cavi_sweep.mistake
def sign_flipped(mean: Array, precision: Array, m: Array) -> Array:
    """The correction to μ has the wrong sign.

    If two coordinates are positively correlated, a high mean of one must pull the other up.
    """
    return mean_field.cavi_sweep(mean, 2 * np.diag(np.diag(precision)) - precision, m)


@cavi_sweep.mistake
def own_term_included(mean: Array, precision: Array, m: Array) -> Array:
    """The sum includes the term k = j.

    A factor's new mean does not depend on its old one.
    """
    m = m.copy()
    for j in range(len(m)):
        m[j] = mean[j] - precision[j] @ (m - mean) / precision[j, j]
    return m


@cavi_sweep.mistake
def others_not_centred(mean: Array, precision: Array, m: Array) -> Array:
    """The other means are not measured from the target's.

    Try m = μ: a sweep must leave it where it is.
    """
    m = m.copy()
    for j in range(len(m)):
        m[j] += mean[j] - precision[j] @ m / precision[j, j]
    return m


@cavi_sweep.mistake
def not_divided(mean: Array, precision: Array, m: Array) -> Array:
    """The sum is not divided by the factor's precision.

    Scaling the whole precision matrix must not change the means.
    """
    return mean_field.cavi_sweep(mean, precision - np.diag(np.diag(precision) - 1), m)


@cavi_sweep.mistake
def fixed_point_returned(mean: Array, precision: Array, m: Array) -> Array:
    """This is where the sweeps end up, not where one sweep leads.

    Update each mean once.
    """
    return mean


# variance_gap


def with_gaps(covariance: Array, variances: Array) -> Pair:
    return variances, np.diag(covariance) - variances


@variance_gap.mistake
def marginals_kept(covariance: Array) -> Pair:
    """The factors are given the target's own variances.

    The diagonal of an inverse is not the inverse of the diagonal.
    """
    return with_gaps(covariance, np.diag(covariance))


@variance_gap.mistake
def precisions_returned(covariance: Array) -> Pair:
    """The precisions of the factors are returned as their variances.

    A variance is the inverse of a precision.
    """
    return with_gaps(covariance, np.diag(np.linalg.inv(covariance)))


@variance_gap.mistake
def covariance_as_precision(covariance: Array) -> Pair:
    """The argument is used as the precision matrix.

    Here it is the covariance.
    """
    return mean_field.variance_gap(np.linalg.inv(covariance))


@variance_gap.mistake
def covariance_not_inverted(covariance: Array) -> Pair:
    """The variances are the inverses of the argument's diagonal entries.

    The argument is the covariance, not the precision.
    """
    return with_gaps(covariance, 1 / np.diag(covariance))


@variance_gap.mistake
def gap_reversed(covariance: Array) -> Pair:
    """The gaps have the wrong sign.

    A gap is what the factor lacks, so it is never negative.
    """
    variances, gaps = mean_field.variance_gap(covariance)
    return variances, -gaps


@variance_gap.mistake
def results_swapped(covariance: Array) -> Pair:
    """The gaps are returned first.

    Return `(variances, gaps)`, in that order.
    """
    variances, gaps = mean_field.variance_gap(covariance)
    return gaps, variances


# kl_to_target


@kl_to_target.mistake
def half_left_out(mean: Array, precision: Array, m: Array, variances: Array) -> float:
    """This is twice the divergence.

    The factor ½ applies to every term.
    """
    return 2 * mean_field.kl_to_target(mean, precision, m, variances)


@kl_to_target.mistake
def dimension_left_out(mean: Array, precision: Array, m: Array, variances: Array) -> float:
    """The constant term is missing.

    Try a diagonal target, with q equal to it: the divergence must be 0.
    """
    return mean_field.kl_to_target(mean, precision, m, variances) + len(mean) / 2


@kl_to_target.mistake
def means_left_out(mean: Array, precision: Array, m: Array, variances: Array) -> float:
    """The result does not depend on m.

    The function must be right before the means have converged, too.
    """
    return mean_field.kl_to_target(mean, precision, mean, variances)


@kl_to_target.mistake
def determinant_of_diagonal(mean: Array, precision: Array, m: Array, variances: Array) -> float:
    """The determinant sees only the diagonal of the precision.

    Between two matrices, `*` multiplies entry by entry: it is not the matrix product.
    """
    lost = np.log(np.diag(precision)).sum() - np.linalg.slogdet(precision)[1]
    return mean_field.kl_to_target(mean, precision, m, variances) - lost / 2


@kl_to_target.mistake
def determinant_sign(mean: Array, precision: Array, m: Array, variances: Array) -> float:
    """The log-determinant has the wrong sign.

    As q shrinks to a point, the divergence must grow without bound.
    """
    log_determinant = np.linalg.slogdet(precision * variances)[1]
    return mean_field.kl_to_target(mean, precision, m, variances) + log_determinant


@kl_to_target.mistake
def variances_squared(mean: Array, precision: Array, m: Array, variances: Array) -> float:
    """The variances are used as standard deviations.

    They are squared already.
    """
    return mean_field.kl_to_target(mean, precision, m, variances**2)
