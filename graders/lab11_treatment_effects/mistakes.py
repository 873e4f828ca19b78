"""The known mistakes, which feedback names."""

import numpy as np
from scipy.special import expit, logit, ndtri

from reference import causal, cross_fitting
from reference.arrays import Array, IntArray

from .criteria import (
    arm_totals,
    fit_propensity,
    hand_normalised,
    hand_plain,
    hand_weights,
    normalised_ipw,
    score_interval,
)

# By hand


@hand_weights.mistake
def one_over_the_propensity(propensity: Array) -> Array:
    """The controls are weighted by one over the propensity too.

    The propensity is the probability of being treated, which a control was not.
    """
    return 1 / propensity


@hand_weights.mistake
def other_arm(w: IntArray, propensity: Array) -> Array:
    """Each unit is weighted by the probability of the arm that it was not in.

    A unit that was unlikely to be in its arm stands for many others.
    """
    return causal.inverse_weights(1 - w, propensity)


@hand_weights.mistake
def not_inverted(w: IntArray, propensity: Array) -> Array:
    """These are the probabilities, not their reciprocals.

    The rarer a unit is in its arm, the more it must count.
    """
    return 1 / causal.inverse_weights(w, propensity)


@hand_plain.mistake
def over_arm_sizes(y: Array, w: IntArray, hand_weights: Array) -> float:
    """Each weighted sum is divided by the size of its arm.

    The weights already scale each arm up to the whole study.
    """
    control, treated = arm_totals(y, w, hand_weights)
    return treated / w.sum() - control / (1 - w).sum()


@hand_plain.mistake
def controls_added(y: Array, w: IntArray, hand_weights: Array) -> float:
    """The controls are added instead of subtracted.

    An effect is a difference between the two arms.
    """
    return sum(arm_totals(y, w, hand_weights)) / len(y)


@hand_normalised.mistake
def over_all_the_weights(y: Array, w: IntArray, hand_weights: Array) -> float:
    """Both sums are divided by the total of all five weights.

    Each arm is a weighted mean of its own.
    """
    control, treated = arm_totals(y, w, hand_weights)
    return (treated - control) / np.abs(hand_weights).sum()


@hand_normalised.mistake
def weights_left_out(y: Array, w: IntArray) -> float:
    """This is the difference of the two unweighted means.

    Normalising makes an arm's weights sum to 1. It does not make them equal.
    """
    return causal.difference_in_means(y, w)


# fit_propensity


@fit_propensity.mistake
def default_penalty(x: Array, w: IntArray, x_new: Array) -> Array:
    """The slopes are shrunk by scikit-learn's default penalty.

    `LogisticRegression` is not the maximum-likelihood fit until you turn its penalty off.
    """
    design, weights = cross_fitting.with_intercept(x), np.zeros(x.shape[1] + 1)
    ridge = np.diag([0] + [1] * x.shape[1])
    for _ in range(20):
        e = expit(design @ weights)
        curvature = (design.T * e * (1 - e)) @ design + ridge
        weights += np.linalg.solve(curvature, (w - e) @ design - ridge @ weights)
    return expit(cross_fitting.with_intercept(x_new) @ weights)


@fit_propensity.mistake
def no_intercept(x: Array, w: IntArray, x_new: Array) -> Array:
    """The model has no intercept.

    Without one, a unit at x = 0 is treated half of the time, whatever the data say.
    """
    return expit(x_new @ cross_fitting.logistic_weights(x, w))


@fit_propensity.mistake
def chance_of_control(x: Array, w: IntArray, x_new: Array) -> Array:
    """This is the probability of not being treated.

    `predict_proba` has a column per class, in increasing order.
    """
    return 1 - cross_fitting.logistic_learner(x, w, x_new)


@fit_propensity.mistake
def predicted_arm(x: Array, w: IntArray, x_new: Array) -> Array:
    """The likelier arm is returned, as 0 or 1.

    The weights need the probability itself.
    """
    return cross_fitting.logistic_learner(x, w, x_new).round()


@fit_propensity.mistake
def log_odds_returned(x: Array, w: IntArray, x_new: Array) -> Array:
    """The log-odds are returned.

    The logistic function turns them into probabilities.
    """
    return logit(cross_fitting.logistic_learner(x, w, x_new))


# normalised_ipw


@normalised_ipw.mistake
def not_normalised(y: Array, w: IntArray, propensity: Array) -> float:
    """This is plain IPW: both sums are divided by n.

    An arm's weights sum to n only on average.
    """
    return float(causal.ipw_scores(y, w, propensity).mean())


@normalised_ipw.mistake
def normalised_together(y: Array, w: IntArray, propensity: Array) -> float:
    """The weights of both arms are normalised together.

    Each arm is a weighted mean of its own.
    """
    return causal.ipw_scores(y, w, propensity).sum() / causal.inverse_weights(w, propensity).sum()


@normalised_ipw.mistake
def controls_weighted_as_treated(y: Array, w: IntArray, propensity: Array) -> float:
    """The controls are weighted by one over the propensity too.

    Divide each unit by the probability of the arm that it was in.
    """
    return causal.weighted_difference(y, w, 1 / propensity)


@normalised_ipw.mistake
def weights_exchanged(y: Array, w: IntArray, propensity: Array) -> float:
    """The weights of the treated and of the controls are exchanged.

    `propensity` is the probability of being treated.
    """
    return causal.normalised_ipw(y, w, 1 - propensity)


@normalised_ipw.mistake
def means_added(y: Array, w: IntArray, propensity: Array) -> float:
    """The controls' mean is added instead of subtracted.

    An effect is a difference between the two arms.
    """
    return causal.normalised_ipw((2 * w - 1) * y, w, propensity)


@normalised_ipw.mistake
def unweighted(y: Array, w: IntArray, propensity: Array) -> float:
    """This is the difference of the two unweighted means.

    It compares unlike units. The weights make each arm look like the whole population.
    """
    return causal.difference_in_means(y, w)


@normalised_ipw.mistake
def over_the_arm_sizes(y: Array, w: IntArray, propensity: Array) -> float:
    """Each weighted sum is divided by the number of units in its arm.

    A weighted mean divides by the sum of its own weights.
    """
    control, treated = arm_totals(y, w, causal.inverse_weights(w, propensity))
    return treated / w.sum() - control / (1 - w).sum()


# score_interval


def around(scores: Array, half_width: float) -> tuple[float, float]:
    return scores.mean() - half_width, scores.mean() + half_width


@score_interval.mistake
def always_95_percent(scores: Array, level: float) -> tuple[float, float]:
    """The interval is at 95%, whatever the level.

    1.96 is one quantile of the normal law. Work out the one that `level` asks for.
    """
    return causal.score_interval(scores)


@score_interval.mistake
def one_sided_quantile(scores: Array, level: float) -> tuple[float, float]:
    """The quantile is one-sided, so the interval is too narrow.

    The probability of missing is shared between two tails.
    """
    return causal.score_interval(scores, 2 * level - 1)


@score_interval.mistake
def spread_of_one_score(scores: Array, level: float) -> tuple[float, float]:
    """The width comes from the spread of one score.

    The estimate is a mean of n scores, which varies much less.
    """
    return around(scores, ndtri((1 + level) / 2) * scores.std())


@score_interval.mistake
def deviation_over_n(scores: Array, level: float) -> tuple[float, float]:
    """The standard deviation is divided by n.

    It is the variance of a mean that falls as 1 / n.
    """
    return around(scores, ndtri((1 + level) / 2) * scores.std() / len(scores))


@score_interval.mistake
def variance_for_deviation(scores: Array, level: float) -> tuple[float, float]:
    """The width uses the variance of the scores where their standard deviation belongs.

    An interval has the units of the scores.
    """
    return around(scores, ndtri((1 + level) / 2) * scores.var() / np.sqrt(len(scores)))


@score_interval.mistake
def quantiles_of_the_scores(scores: Array, level: float) -> Array:
    """This is the range that holds most of the scores.

    The interval is for their mean.
    """
    return np.quantile(scores, [(1 - level) / 2, (1 + level) / 2])


@score_interval.mistake
def ends_exchanged(scores: Array, level: float) -> tuple[float, ...]:
    """The upper end comes first.

    The quantile of the lower tail is negative: check its sign.
    """
    return causal.score_interval(scores, level)[::-1]
