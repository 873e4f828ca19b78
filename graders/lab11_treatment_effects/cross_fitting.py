"""Lab 11's `cross_fitted_scores`: its learners, its studies and its known mistakes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pgmlab.grading import Cases, Close, Rng
from reference import causal, cross_fitting
from reference.arrays import Array, IntArray
from reference.cross_fitting import Learner

from .criteria import READY_MADE, grader

# Both learners are poor on purpose: good outcome models hide every mistake in the correction.
# Each depends on every row that it is fitted on, and on the order of none.


def rough_propensity(x: Array, w: IntArray, x_new: Array) -> Array:
    x, w, x_new = (np.asarray(part, float) for part in (x, w, x_new))
    share = (w.sum() + 1) / (len(w) + 2)
    log_odds = np.log(share / (1 - share)) + x_new @ ((w - share) @ x) * 4 / (len(w) + 10)
    return 1 / (1 + np.exp(-6 * np.tanh(log_odds / 6)))


def rough_outcome(x: Array, y: Array, x_new: Array) -> Array:
    x, y, x_new = (np.asarray(part, float) for part in (x, y, x_new))
    nearness = 1 / (1 + np.sum((x_new[:, None] - x) ** 2, axis=2))
    return nearness @ y / (nearness.sum(axis=1) + 0.3)


def scored(function: Callable[..., Any], x: Array, y: Array, w: IntArray, folds: IntArray) -> Any:
    return function(x, y, w, folds, rough_propensity, rough_outcome)


# A score is a sum of terms that may cancel, and 1 − e loses digits in float32.
cross_fitted_scores = grader.function(
    "cross_fitted_scores", cross_fitting.cross_fitted_scores, Close(2e-3, 2e-3), forbid=READY_MADE
)


@cross_fitted_scores.cases(via=scored)
def held_out_scores(rng: Rng) -> Cases:
    """`cross_fitted_scores` scores every unit with models fitted on the other folds."""
    for sizes, columns, spread in [((2, 3), 1, 1), ((5, 9, 4), 2, 1), ((30, 50, 20, 45, 7), 3, 2)]:
        folds = np.repeat(range(len(sizes)), sizes)
        w = np.concatenate([np.r_[0, 1, rng.random(size - 2) < 0.3] for size in sizes])
        order = rng.permutation(len(w))
        x = rng.normal(w[:, None], spread, (len(w), columns))
        if spread > 1:  # a unit of each arm that looks like the other, with a huge weight
            x[:2] = [[9], [-7]]
        yield x[order], rng.normal(5 + x[:, 0] + 3 * w, 2)[order], w[order], folds[order]
    # Most folds hold one unit, and so one arm.
    x, w = rng.normal(size=(5, 2)), np.array([0, 0, 1, 1, 1])
    yield x, rng.normal(-2 * w, 2), w, np.array([2, 0, 3, 1, 2])


def fitted_on(
    rows: Callable[[int], Any], x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner
) -> Array:
    """The three predictions, where those of fold k are fitted on `rows(k)`."""
    predictions = np.empty((3, len(x)))
    for k in np.unique(folds):
        used, held = rows(k), folds == k
        fitted = cross_fitting.fit_nuisances(x[used], y[used], w[used], x[held], *learners)
        predictions[:, held] = fitted
    return predictions


@cross_fitted_scores.mistake
def not_cross_fitted(x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner) -> Array:
    """The models are fitted on all the units, the scored ones too.

    A model that has seen a unit leaves it too small a residual. Hold each fold out.
    """
    return causal.aipw_scores(y, w, *cross_fitting.fit_nuisances(x, y, w, x, *learners))


@cross_fitted_scores.mistake
def fitted_on_own_fold(
    x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner
) -> Array:
    """Each fold is scored by models fitted on that same fold.

    Fit on all the other folds.
    """
    return causal.aipw_scores(y, w, *fitted_on(lambda k: folds == k, x, y, w, folds, *learners))


@cross_fitted_scores.mistake
def propensity_not_held_out(
    x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner
) -> Array:
    """The outcome models are cross-fitted, but the propensity is not.

    All three models must be fitted without the fold that they score.
    """
    _, mu0, mu1 = cross_fitting.cross_fit(x, y, w, folds, *learners)
    return causal.aipw_scores(y, w, learners[0](x, w, x), mu0, mu1)


@cross_fitted_scores.mistake
def arms_pooled(x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner) -> Array:
    """Both outcome models are fitted on both arms.

    Then they are one model. Fit each on the units of its own arm.
    """
    propensity, pooled = cross_fitting.cross_fit(x, y, w, folds, *learners)[0], np.empty(len(y))
    for k in np.unique(folds):
        pooled[folds == k] = learners[1](x[folds != k], y[folds != k], x[folds == k])
    return causal.aipw_scores(y, w, propensity, pooled, pooled)


@cross_fitted_scores.mistake
def in_order_of_folds(
    x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner
) -> Array:
    """The scores are right, but they come fold after fold.

    A policy needs to know whose score is whose. Put each back in its unit's place.
    """
    scores = cross_fitting.cross_fitted_scores(x, y, w, folds, *learners)
    return scores[np.argsort(folds, kind="stable")]


@cross_fitted_scores.mistake
def no_correction(x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner) -> Array:
    """Only the outcome models are used.

    That is regression adjustment. AIPW corrects it with each unit's weighted residual.
    """
    _, mu0, mu1 = cross_fitting.cross_fit(x, y, w, folds, *learners)
    return mu1 - mu0


@cross_fitted_scores.mistake
def control_term_added(
    x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner
) -> Array:
    """The correction for the controls is added instead of subtracted.

    It corrects the prediction without treatment, which enters the effect with a minus sign.
    """
    e, mu0, mu1 = cross_fitting.cross_fit(x, y, w, folds, *learners)
    return mu1 - mu0 + w * (y - mu1) / e + (1 - w) * (y - mu0) / (1 - e)


@cross_fitted_scores.mistake
def propensities_swapped(
    x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner
) -> Array:
    """The weights of the treated and of the controls are exchanged.

    `learn_propensity` gives the probability of being treated.
    """
    e, mu0, mu1 = cross_fitting.cross_fit(x, y, w, folds, *learners)
    return causal.aipw_scores(y, w, 1 - e, mu0, mu1)


@cross_fitted_scores.mistake
def models_swapped(x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner) -> Array:
    """The two outcome models are exchanged.

    The model of the treated outcome is fitted where `w` is 1.
    """
    e, mu0, mu1 = cross_fitting.cross_fit(x, y, w, folds, *learners)
    return causal.aipw_scores(y, w, e, mu1, mu0)


@cross_fitted_scores.mistake
def propensities_clipped(
    x: Array, y: Array, w: IntArray, folds: IntArray, *learners: Learner
) -> Array:
    """The propensities are clipped to [0.01, 0.99].

    Clipping trades variance for bias, and that is the learner's decision. Use them as they are.
    """
    e, mu0, mu1 = cross_fitting.cross_fit(x, y, w, folds, *learners)
    return causal.aipw_scores(y, w, e.clip(0.01, 0.99), mu0, mu1)
