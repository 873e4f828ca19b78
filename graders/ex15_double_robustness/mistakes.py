"""The known mistakes, which feedback names."""

import numpy as np

from reference import causal
from reference.arrays import Array, IntArray

from .criteria import (
    aipw_scores,
    hand_effect,
    hand_gain,
    hand_harmed,
    law_of,
    policy_gain,
    tail_term,
)

# By hand


@hand_effect.mistake
def variance_as_deviation(intercept: float, slope: float, mean: float, variance: float) -> Array:
    """The variance of X is used as its standard deviation.

    Take its square root first.
    """
    return np.array([intercept + slope * mean, abs(slope) * variance])


@hand_effect.mistake
def variance_given(intercept: float, slope: float, mean: float, variance: float) -> Array:
    """The second number is the variance of the effect.

    The question asks for its standard deviation.
    """
    return np.array([intercept + slope * mean, slope**2 * variance])


@hand_effect.mistake
def covariate_taken_as_centred(intercept: float, slope: float, variance: float) -> Array:
    """The mean of the effect is taken to be its intercept.

    That holds only when X has mean 0.
    """
    return np.array([intercept, abs(slope) * np.sqrt(variance)])


@hand_harmed.mistake
def share_helped(hand_effect: Array) -> float:
    """This is the share that the treatment helps.

    You want the other tail, where the effect is negative.
    """
    return 1 - causal.share_harmed(*law_of(hand_effect))


@hand_gain.mistake
def gain_over_nobody(hand_effect: Array, hand_harmed: float) -> float:
    """This is the gain over treating nobody.

    Against treating everyone, only the units that are left untreated make a difference.
    """
    return tail_term(hand_effect) + hand_effect[0] * (1 - hand_harmed)


@hand_gain.mistake
def tail_added(hand_effect: Array, hand_harmed: float) -> float:
    """The term in Φ has the wrong sign.

    A larger mean effect leaves less harm to avoid.
    """
    return tail_term(hand_effect) + hand_effect[0] * hand_harmed


@hand_gain.mistake
def gain_per_harmed_unit(hand_effect: Array, hand_harmed: float) -> float:
    """This is the mean gain among the harmed units only.

    A policy's value averages over the whole population, and the other units gain 0.
    """
    return tail_term(hand_effect) / hand_harmed - hand_effect[0]


@hand_gain.mistake
def loss_given(hand_effect: Array, hand_harmed: float) -> float:
    """The sign is reversed.

    Withholding a harmful treatment raises the outcome.
    """
    return hand_effect[0] * hand_harmed - tail_term(hand_effect)


# aipw_scores


@aipw_scores.mistake
def no_correction(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """Only the outcome models are used.

    That is regression adjustment. AIPW corrects it with each unit's weighted residual.
    """
    return mu1 - mu0


@aipw_scores.mistake
def plain_ipw(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """These are the IPW scores: the outcome models are not used.

    Start from the predicted effect, and weight only what the outcome model got wrong.
    """
    return causal.ipw_scores(y, w, propensity)


@aipw_scores.mistake
def correction_only(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """The predicted effect is left out.

    The weighted residuals are a correction: add them to what they correct.
    """
    return causal.aipw_scores(y, w, propensity, mu0, mu1) - (mu1 - mu0)


@aipw_scores.mistake
def outcomes_weighted(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """The outcomes are weighted instead of the residuals, so the effect is counted twice.

    Subtract the prediction for the unit's own arm before you weight.
    """
    return mu1 - mu0 + causal.ipw_scores(y, w, propensity)


@aipw_scores.mistake
def control_term_added(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """The correction for the controls is added instead of subtracted.

    It corrects the prediction without treatment, which enters the effect with a minus sign.
    """
    return mu1 - mu0 + w * (y - mu1) / propensity + (1 - w) * (y - mu0) / (1 - propensity)


@aipw_scores.mistake
def control_term_missing(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """Only the treated units are corrected.

    The model of the untreated outcome can be wrong too.
    """
    return mu1 - mu0 + w * (y - mu1) / propensity


@aipw_scores.mistake
def propensities_swapped(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """The weights of the treated and of the controls are exchanged.

    `propensity` is the probability of being treated.
    """
    return causal.aipw_scores(y, w, 1 - propensity, mu0, mu1)


@aipw_scores.mistake
def one_weight_for_both(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """The controls are divided by the propensity too.

    Divide each unit by the probability of the arm that it was in.
    """
    return causal.aipw_scores(y, w, np.where(w, propensity, 1 - propensity), mu0, mu1)


@aipw_scores.mistake
def models_swapped(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """The two outcome models are exchanged.

    `mu0` comes before `mu1` in the arguments.
    """
    return causal.aipw_scores(y, w, propensity, mu1, mu0)


@aipw_scores.mistake
def residual_of_other_arm(
    y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array
) -> Array:
    """Each outcome is compared with the prediction for the other arm.

    A residual compares the outcome with the prediction for the arm that the unit was in.
    """
    return mu1 - mu0 + causal.ipw_scores(y - np.where(w, mu0, mu1), w, propensity)


@aipw_scores.mistake
def integers_inverted(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """`~w` is used to pick out the controls.

    `w` holds integers, on which `~` gives −1 and −2. It means "not" only on booleans.
    """
    return mu1 - mu0 + w * (y - mu1) / propensity - ~w * (y - mu0) / (1 - propensity)


@aipw_scores.mistake
def scores_averaged(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> float:
    """The mean of the scores is returned.

    Return one score per unit: a policy needs them separately.
    """
    return causal.aipw_scores(y, w, propensity, mu0, mu1).mean()


@aipw_scores.mistake
def clipped_at_1_percent(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """The propensities are clipped to [0.01, 0.99].

    Clipping trades variance for bias, and that is the caller's decision. Use them as they are.
    """
    return causal.aipw_scores(y, w, np.clip(propensity, 0.01, 0.99), mu0, mu1)


@aipw_scores.mistake
def clipped_at_5_percent(y: Array, w: IntArray, propensity: Array, mu0: Array, mu1: Array) -> Array:
    """The propensities are clipped to [0.05, 0.95].

    Clipping trades variance for bias, and that is the caller's decision. Use them as they are.
    """
    return causal.aipw_scores(y, w, np.clip(propensity, 0.05, 0.95), mu0, mu1)


# policy_gain


@policy_gain.mistake
def baseline_ignored(scores: Array, policy: IntArray, baseline: IntArray) -> float:
    """This is the gain over treating nobody, whatever the baseline.

    The baseline has a gain of its own over treating nobody.
    """
    return float(np.mean(policy * scores))


@policy_gain.mistake
def baseline_treats_everyone(scores: Array, policy: IntArray, baseline: IntArray) -> float:
    """This is the gain over treating everyone, whatever the baseline.

    That was the case by hand. Here the baseline is any policy.
    """
    return float(np.mean((policy - 1) * scores))


@policy_gain.mistake
def policies_swapped(scores: Array, policy: IntArray, baseline: IntArray) -> float:
    """The sign is reversed.

    The gain is positive when `policy` is the better of the two.
    """
    return causal.policy_gain(scores, baseline, policy)


@policy_gain.mistake
def total_gain(scores: Array, policy: IntArray, baseline: IntArray) -> float:
    """The gains are added up, not averaged.

    A policy's value is a mean outcome per unit.
    """
    return np.sum((policy - baseline) * scores)


@policy_gain.mistake
def mean_where_they_differ(scores: Array, policy: IntArray, baseline: IntArray) -> float:
    """The average runs only over the units on which the policies disagree.

    The other units gain 0, and count too.
    """
    return np.sum((policy - baseline) * scores) / max(1, np.count_nonzero(policy - baseline))


@policy_gain.mistake
def means_among_the_treated(scores: Array, policy: IntArray, baseline: IntArray) -> float:
    """Each policy's scores are averaged over the units that it treats.

    Both values are means over all the units, treated or not.
    """
    return float(
        scores @ policy / max(1, policy.sum()) - scores @ baseline / max(1, baseline.sum())
    )


@policy_gain.mistake
def direction_ignored(scores: Array, policy: IntArray, baseline: IntArray) -> float:
    """Every disagreement counts with the same sign.

    Where only the baseline treats, the policy gives up that unit's effect.
    """
    return np.mean((policy != baseline) * scores)


@policy_gain.mistake
def only_newly_treated(scores: Array, policy: IntArray, baseline: IntArray) -> float:
    """The units that only the baseline treats are left out.

    Withholding a treatment changes the outcome too.
    """
    return float(np.mean((policy > baseline) * scores))
