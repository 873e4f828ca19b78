from statistics import NormalDist

import numpy as np
from scipy import optimize, special, stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from pgmlab.grading import right_answer, wrong_answer
from reference import causal, cross_fitting, policy_learning


@right_answer("fit_propensity")
def scaled_with_a_tiny_penalty(x, w, x_new):
    model = make_pipeline(StandardScaler(), LogisticRegression(C=1e6))
    return list(model.fit(x, w.astype(bool)).predict_proba(x_new)[:, -1])


@right_answer("fit_propensity")
def by_a_general_optimiser(covariates, treated, new):
    def loss(theta):
        logits = theta[0] + covariates @ theta[1:]
        return np.sum(np.logaddexp(0, logits) - treated * logits)

    theta = optimize.minimize(loss, np.zeros(covariates.shape[1] + 1)).x
    return special.expit(theta[0] + new @ theta[1:])


@right_answer("fit_propensity")
def reweighted_least_squares_in_float32(x, w, x_new):
    x, x_new = (np.c_[part, np.ones(len(part))].astype(np.float32) for part in (x, x_new))
    theta = np.zeros(x.shape[1], np.float32)
    for _ in range(15):
        e = 1 / (1 + np.exp(-x @ theta))
        theta += np.linalg.solve(x.T @ (x * (e * (1 - e))[:, None]), x.T @ (w - e))
    return 1 / (1 + np.exp(-x_new @ theta))


@right_answer("fit_propensity")
def guarded_against_0_and_1(x, w, x_new):
    model = LogisticRegression(C=1e9, solver="newton-cg").fit(x, w)
    return model.predict_proba(x_new)[:, 1].clip(1e-6, 1 - 1e-6)


@wrong_answer("fit_propensity")
def classes_balanced(x, w, x_new):
    model = LogisticRegression(C=np.inf, class_weight="balanced").fit(x, w)
    return model.predict_proba(x_new)[:, 1]


@wrong_answer("fit_propensity")
def the_default_model(x, w, x_new):
    return LogisticRegression().fit(x, w).predict_proba(x_new)[:, 1]


@wrong_answer("fit_propensity")
def linear_probability(x, w, x_new):
    return LinearRegression().fit(x, w).predict(x_new).clip(0.001, 0.999)


@wrong_answer("fit_propensity")
def predicted_on_the_training_rows(x, w, x_new):
    return cross_fitting.logistic_learner(x, w, x)


@wrong_answer("fit_propensity")
def clipped_at_1_percent(x, w, x_new):
    return cross_fitting.logistic_learner(x, w, x_new).clip(0.01, 0.99)


@right_answer("normalised_ipw")
def lists_and_loops(outcomes, arms, e):
    totals, weights = [0.0, 0.0], [0.0, 0.0]
    for y, arm, p in zip(outcomes, arms, e, strict=True):
        weight = 1 / p if arm else 1 / (1 - p)
        totals[arm] += weight * y
        weights[arm] += weight
    return totals[1] / weights[1] - totals[0] / weights[0]


@right_answer("normalised_ipw")
def as_a_weighted_regression(y, w, propensity):
    weights = w / propensity + (1 - w) / (1 - propensity)
    return LinearRegression().fit(w[:, None], y, sample_weight=weights).coef_[0]


@right_answer("normalised_ipw")
def in_place_in_float32(y, w, propensity):
    propensity = propensity.astype(np.float32)
    propensity[w == 0] = 1 - propensity[w == 0]
    y /= propensity
    return np.diff(np.bincount(w, y) / np.bincount(w, 1 / propensity))[0]


@wrong_answer("normalised_ipw")
def weights_capped(y, w, propensity):
    return causal.normalised_ipw(y, w, propensity.clip(0.01, 0.99))


@wrong_answer("normalised_ipw")
def effect_on_the_treated(y, w, propensity):
    return causal.weighted_difference(y, w, np.where(w, 1, propensity / (1 - propensity)))


@wrong_answer("normalised_ipw")
def over_the_arm_sizes(y, w, propensity):
    return np.mean((y / propensity)[w == 1]) - np.mean((y / (1 - propensity))[w == 0])


@right_answer("cross_fitted_scores")
def a_unit_at_a_time(x, y, w, folds, learn_e, learn_mu):
    scores = []
    for i in range(len(y)):
        rest, row = np.flatnonzero(folds != folds[i]), x[i : i + 1]
        e = learn_e(x[rest], w[rest], row)[0]
        arms = [[j for j in rest if w[j] == arm] for arm in (0, 1)]
        m0, m1 = (learn_mu(x[rows], y[rows], row)[0] for rows in arms)
        scores.append(m1 - m0 + ((y[i] - m1) / e if w[i] else (m0 - y[i]) / (1 - e)))
    return scores


@right_answer("cross_fitted_scores")
def predicted_everywhere_in_float32(x, y, w, folds, learn_propensity, learn_outcome):
    x, y, treated = x.astype(np.float32), y.astype(np.float32), w.astype(bool)
    everywhere = [
        [learn_propensity(x[rest], treated[rest], x)]
        + [learn_outcome(x[rest & arm], y[rest & arm], x) for arm in (~treated, treated)]
        for rest in (folds != k for k in range(folds.max() + 1))
    ]
    e, m0, m1 = np.array(everywhere, np.float32)[folds, :, np.arange(len(y))].T
    return m1 - m0 + (w - e) / (e * (1 - e)) * (y - np.where(treated, m1, m0))


@right_answer("cross_fitted_scores")
def sorted_by_fold_and_back(x, y, w, folds, learn_propensity, learn_outcome):
    order = np.argsort(folds)
    sorted_scores = cross_fitting.cross_fitted_scores(
        x[order], y[order], w[order], folds[order], learn_propensity, learn_outcome
    )
    y[order] = sorted_scores
    return y


@wrong_answer("cross_fitted_scores")
def folds_of_its_own(x, y, w, folds, *learners):
    own = np.arange(len(y)) % (folds.max() + 1)
    return cross_fitting.cross_fitted_scores(x, y, w, own, *learners)


@wrong_answer("cross_fitted_scores")
def two_folds_only(x, y, w, folds, *learners):
    return cross_fitting.cross_fitted_scores(x, y, w, folds == 0, *learners)


@wrong_answer("cross_fitted_scores")
def propensity_of_one_half(x, y, w, folds, *learners):
    _, mu0, mu1 = cross_fitting.cross_fit(x, y, w, folds, *learners)
    return causal.aipw_scores(y, w, 0.5, mu0, mu1)


@wrong_answer("cross_fitted_scores")
def learners_of_its_own(x, y, w, folds, learn_propensity, learn_outcome):
    return cross_fitting.cross_fitted_scores(
        x, y, w, folds, learn_propensity, cross_fitting.linear_learner
    )


@wrong_answer("cross_fitted_scores")
def doubleml_itself(x, y, w, folds, *learners):
    from doubleml import DoubleMLData, DoubleMLIRM
    from doubleml.utils import DMLDummyClassifier, DMLDummyRegressor, PSProcessorConfig

    e, mu0, mu1 = (part[:, None] for part in cross_fitting.cross_fit(x, y, w, folds, *learners))
    model = DoubleMLIRM(
        DoubleMLData.from_arrays(x, y, w),
        DMLDummyRegressor(),
        DMLDummyClassifier(),
        n_folds=2,
        ps_processor_config=PSProcessorConfig(clipping_threshold=1e-9),
    )
    model.fit(external_predictions={"d": {"ml_m": e, "ml_g0": mu0, "ml_g1": mu1}})
    return model.psi_elements["psi_b"].ravel()


@right_answer("score_interval")
def with_students_law(scores, level):
    return stats.t.interval(level, len(scores) - 1, scores.mean(), stats.sem(scores))


@right_answer("score_interval")
def as_an_array_in_float32(scores, level):
    scores = scores.astype(np.float32)
    quantiles = special.ndtri([(1 - level) / 2, (1 + level) / 2])
    return np.float32(scores.mean() + quantiles * np.sqrt(scores.var(ddof=1) / scores.size))


@right_answer("score_interval")
def centred_in_place(gamma, confidence):
    mean = gamma.mean()
    gamma -= mean
    law = NormalDist(mean, np.linalg.norm(gamma) / len(gamma))
    return [law.inv_cdf(0.5 - confidence / 2), law.inv_cdf(0.5 + confidence / 2)]


@wrong_answer("score_interval")
def centred_on_the_median(scores, level):
    return np.array(causal.score_interval(scores, level)) - scores.mean() + np.median(scores)


@wrong_answer("score_interval")
def estimate_and_half_width(scores, level):
    return scores.mean(), causal.score_interval(scores, level).high - scores.mean()


@wrong_answer("score_interval")
def variance_for_deviation(scores, level):
    return stats.norm.interval(level, scores.mean(), scores.var() / len(scores))


@wrong_answer("score_interval")
def extreme_scores_clipped(scores, level):
    return causal.score_interval(scores.clip(*np.quantile(scores, [0.001, 0.999])), level)


@right_answer("best_rule")
def midpoints_and_infinities(x, scores, cost):
    best, found = 0, (0, np.inf, True)
    for j in range(x.shape[1]):
        values = sorted(set(x[:, j]))
        for threshold in [-np.inf, *np.convolve(values, [0.5, 0.5], "valid")]:
            for above, chosen in [(1, x[:, j] > threshold), (0, x[:, j] <= threshold)]:
                gain = scores[chosen].sum() - cost * chosen.sum()
                if gain > best:
                    best, found = gain, [j, threshold, above]
    return found


@right_answer("best_rule")
def all_at_once_in_float32(x, scores, cost):
    x, net = x.astype(np.float32), (scores - cost).astype(np.float32)
    above = np.einsum("i,itj->tj", net, x[:, None] > x[None])
    gains = np.stack([net.sum() - above, above])
    side, row, feature = np.unravel_index(gains.argmax(), gains.shape)
    return np.array([feature, x[row, feature], side])


@right_answer("best_rule")
def by_running_sums_in_place(x, scores, cost):
    scores -= cost
    return policy_learning.best_rule(x, scores)


@wrong_answer("best_rule")
def tied_units_parted(x, scores, cost):
    order = np.argsort(x, axis=0, kind="stable")
    below = np.cumsum((scores - cost)[order], axis=0)
    gains = np.stack([below, below[-1] - below])
    side, rank, feature = np.unravel_index(gains.argmax(), gains.shape)
    return feature, x[order[rank, feature], feature], side


@wrong_answer("best_rule")
def signs_classified(x, scores, cost):
    return policy_learning.best_rule(x, np.sign(scores - cost))


@wrong_answer("best_rule")
def first_covariate_only(x, scores, cost):
    return policy_learning.best_rule(x[:, :1], scores, cost)


@wrong_answer("best_rule")
def least_squares_stump(x, scores, cost):
    tree = DecisionTreeRegressor(max_depth=1).fit(x, scores - cost).tree_
    return tree.feature[0], tree.threshold[0], tree.value[2, 0, 0] > tree.value[1, 0, 0]


@right_answer("fit_propensity")
def fit_propensity_from_the_release_alone(x, w, x_new):
    return LogisticRegression(C=np.inf).fit(x, w).predict_proba(x_new)[:, 1]


@right_answer("normalised_ipw")
def normalised_ipw_from_the_release_alone(y, w, propensity):
    return np.average(y, weights=w / propensity) - np.average(y, weights=(1 - w) / (1 - propensity))


@right_answer("cross_fitted_scores")
def cross_fitted_scores_from_the_release_alone(x, y, w, folds, learn_propensity, learn_outcome):
    out = np.zeros(len(y))
    for k in set(folds):
        new = folds == k
        e = learn_propensity(x[~new], w[~new], x[new])
        m0, m1 = (learn_outcome(x[~new & (w == a)], y[~new & (w == a)], x[new]) for a in (0, 1))
        out[new] = m1 - m0 + np.where(w[new], (y[new] - m1) / e, (m0 - y[new]) / (1 - e))
    return out


@right_answer("score_interval")
def score_interval_from_the_release_alone(scores, level):
    return stats.norm.interval(level, scores.mean(), stats.sem(scores))


@right_answer("best_rule")
def best_rule_from_the_release_alone(x, scores, cost):
    rules = [
        (j, t, up) for j in range(x.shape[1]) for t in np.unique(x[:, j]) for up in (True, False)
    ]
    return max(rules, key=lambda r: (scores - cost)[(x[:, r[0]] > r[1]) == r[2]].sum())
