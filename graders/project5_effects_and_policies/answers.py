import itertools

import numpy as np
from scipy import optimize, special, stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor

from pgmlab.grading import right_answer, wrong_answer
from reference import causal, causal_simulation, cross_fitting, policy_learning

SOLVE = "brentq(lambda a: expit(a + strength * index).mean() - share, -50, {})"
EQUIVALENT_MUTANTS = {
    "propensities: -50 -> -51": "A wider bracket holds the same root.",
    f"propensities: {SOLVE.format(50)} -> {SOLVE.format(51)}": (
        "A wider bracket holds the same root."
    ),
    "best_tree: goes_right @ (scores * inside) -> goes_right @ (scores * inside).T": (
        "A vector is its own transpose."
    ),
    "best_tree: np.maximum(leaves, 0).sum -> np.maximum(leaves, 0).mean": (
        "Halving every gain leaves the best tree as it is."
    ),
    "best_tree: strict=True -> strict=False": "The lengths are equal.",
    "best_tree: strict=True -> strict=False #2": "The lengths are equal.",
}


@right_answer("propensities")
def by_bisection(z, strength, share):
    low, high = -50, 50
    while high - low > 1e-4:
        middle = (low + high) / 2
        e = 1 / (1 + np.exp(-middle - strength * z))
        low, high = (middle, high) if e.mean() < share else (low, middle)
    return e.tolist()


@right_answer("propensities")
def centred_in_place(index, strength, share):
    index -= index.mean()
    index *= strength
    (a,) = optimize.fsolve(lambda a: special.expit(a + index).mean() - share, 0)
    return special.expit(a + index)


@right_answer("propensities")
def by_rescaling_the_odds_in_float32(index, strength, share):
    log_odds = (strength * (index - np.median(index))).astype(np.float32)
    for _ in range(300):
        log_odds += special.logit(share) - special.logit(special.expit(log_odds).mean())
    return special.expit(log_odds)


@wrong_answer("propensities")
def median_matched(index, strength, share):
    return special.expit(special.logit(share) + strength * (index - np.median(index)))


@wrong_answer("propensities")
def clipped(index, strength, share):
    return causal_simulation.propensities(index, strength, share).clip(0.01, 0.99)


@right_answer("draw_study")
def both_potential_outcomes(propensity, baseline, effect, noise_sd, rng):
    untreated, treated = rng.normal([baseline, baseline + effect], noise_sd)
    w = rng.logistic(size=len(propensity)) < special.logit(propensity)
    return w, np.where(w, treated, untreated).astype(np.float32)


@right_answer("draw_study")
def in_place_as_one_array(propensity, baseline, effect, noise_sd, rng):
    baseline += stats.norm.rvs(0, noise_sd, len(baseline), random_state=rng)
    w = rng.binomial(1, propensity)
    baseline[w == 1] += effect[w == 1]
    return np.array([w, baseline])


@right_answer("draw_study")
def unit_by_unit(e, mu, tau, sd, generator):
    w = [int(generator.random() > 1 - p) for p in e]
    return w, [generator.normal(m + t * arm, sd) for m, t, arm in zip(mu, tau, w, strict=True)]


@wrong_answer("draw_study")
def seeded_inside(propensity, baseline, effect, noise_sd, rng):
    own = np.random.default_rng(0)
    return causal_simulation.draw_study(propensity, baseline, effect, noise_sd, own)


@wrong_answer("draw_study")
def generator_ignored(propensity, baseline, effect, noise_sd, rng):
    own = np.random.default_rng()
    return causal_simulation.draw_study(propensity, baseline, effect, noise_sd, own)


@wrong_answer("draw_study")
def one_uniform_for_both(propensity, baseline, effect, noise_sd, rng):
    uniform = rng.random(len(propensity))
    w = uniform < propensity
    return w, baseline + w * effect + noise_sd * special.ndtri(uniform)


@wrong_answer("draw_study")
def randomised(propensity, baseline, effect, noise_sd, rng):
    even = np.full(len(propensity), propensity.mean())
    return causal_simulation.draw_study(even, baseline, effect, noise_sd, rng)


@wrong_answer("draw_study")
def one_effect_for_all(propensity, baseline, effect, noise_sd, rng):
    return causal_simulation.draw_study(propensity, baseline, effect.mean(), noise_sd, rng)


@wrong_answer("draw_study")
def outcome_first(propensity, baseline, effect, noise_sd, rng):
    return causal_simulation.draw_study(propensity, baseline, effect, noise_sd, rng)[::-1]


@right_answer("best_tree")
def by_recursion(x, scores, cuts):
    def search(rows, depth):
        if depth == 0:
            return max(scores[rows].sum(), 0), [], [scores[rows].sum() >= 0]
        options = []
        for j, k in np.ndindex(cuts.shape):
            right = x[rows, j] > cuts[j, k]
            a, b = search(rows[~right], depth - 1), search(rows[right], depth - 1)
            options.append((a[0] + b[0], [(j, cuts[j, k]), *a[1], *b[1]], a[2] + b[2]))
        return max(options)

    _, splits, actions = search(np.arange(len(x)), 2)
    return [j for j, _ in splits], [cut for _, cut in splits], actions


@right_answer("best_tree")
def every_triple_in_float32(x, scores, cuts):
    right = (x[:, :, None] > cuts).reshape(len(x), -1)
    sides, scores = np.array([~right, right], np.float32), scores.astype(np.float32)
    totals = np.einsum("air,bic,i->rcab", sides, sides, scores)

    def leaves(splits):
        return np.r_[totals[splits[0], splits[1], 0], totals[splits[0], splits[2], 1]]

    gains = totals.clip(0).sum(axis=3)
    triples = itertools.product(range(cuts.size), repeat=3)
    best = max(triples, key=lambda s: gains[s[0], s[1], 0] + gains[s[0], s[2], 1])
    features, ranks = np.unravel_index(best, cuts.shape)
    return features.astype(float), cuts[features, ranks].astype(np.float32), leaves(best) > 0


@right_answer("best_tree")
def idle_splits_at_infinity(x, scores, cuts):
    scores /= len(scores)
    features, thresholds, actions = policy_learning.best_tree(x, scores, cuts)
    thresholds[1:][actions[::2] == actions[1::2]] = np.inf
    return tuple(features), tuple(thresholds), tuple(actions)


@wrong_answer("best_tree")
def signs_classified(x, scores, cuts):
    return policy_learning.best_tree(x, np.sign(scores), cuts)


@wrong_answer("best_tree")
def children_exchanged(x, scores, cuts):
    features, thresholds, actions = policy_learning.best_tree(x, scores, cuts)
    return features[[0, 2, 1]], thresholds[[0, 2, 1]], actions


@wrong_answer("best_tree")
def last_cut_skipped(x, scores, cuts):
    return policy_learning.best_tree(x, scores, cuts[:, : max(1, cuts.shape[1] - 1)])


@wrong_answer("best_tree")
def first_row_of_cuts_for_all(x, scores, cuts):
    return policy_learning.best_tree(x, scores, np.tile(cuts[0], (len(cuts), 1)))


def quadratic_models(x, y, w):
    learners = cross_fitting.logistic_learner, cross_fitting.quadratic_learner
    return cross_fitting.cross_fit(x, y, w, np.arange(len(y)) % 2, *learners)


def quadratic_scores(x, y, w):
    return causal.aipw_scores(y, w, *quadratic_models(x, y, w))


def with_doubleml(x, y, w):
    import doubleml

    data = doubleml.DoubleMLData.from_arrays(cross_fitting.with_products(x), y, w)
    return doubleml.DoubleMLIRM(data, LinearRegression(), LogisticRegression(), n_folds=2).fit()


@right_answer("effect_interval")
def two_random_folds_and_students_law(x, y, w):
    order = np.random.default_rng().permutation(len(y))
    scores = quadratic_scores(x[order], y[order], w[order])
    return np.array(stats.t.interval(0.95, len(y) - 1, scores.mean(), stats.sem(scores)))


@right_answer("effect_interval")
def clipped_with_normalised_weights(x, y, w):
    e, mu0, mu1 = quadratic_models(x, y, w)
    e = e.clip(0.02, 0.98)
    treated, control = w / e, (1 - w) / (1 - e)
    scores = mu1 - mu0 + (y - mu1) * treated / treated.mean() - (y - mu0) * control / control.mean()
    return list(np.float32(causal.score_interval(scores)))


@right_answer("effect_interval")
def larger_models_than_needed(x, y, w):
    def learn_propensity(x, w, x_new):
        return cross_fitting.logistic_learner(np.c_[x, x**2], w, np.c_[x_new, x_new**2])

    def learn_outcome(x, y, x_new):
        terms, new = (np.c_[cross_fitting.with_products(a), a**3] for a in (x, x_new))
        return cross_fitting.linear_learner(terms, y, new)

    folds = np.arange(len(y)) * 3 // len(y)
    scores = cross_fitting.cross_fitted_scores(x, y, w, folds, learn_propensity, learn_outcome)
    return causal.score_interval(scores)


@wrong_answer("effect_interval")
def the_courses_interval(x, y, w):
    return 0.948, 1.056


@wrong_answer("effect_interval")
def every_plausible_effect(x, y, w):
    return -50, 50


@wrong_answer("effect_interval")
def at_90_percent(x, y, w):
    return causal.score_interval(quadratic_scores(x, y, w), 0.9)


@wrong_answer("effect_interval")
def at_99_percent(x, y, w):
    return causal.score_interval(quadratic_scores(x, y, w), 0.99)


@wrong_answer("effect_interval")
def spread_of_the_predicted_effects(x, y, w):
    _, mu0, mu1 = quadratic_models(x, y, w)
    return causal.score_interval(mu1 - mu0)


@wrong_answer("effect_interval")
def regression_adjustment_with_the_width_of_aipw(x, y, w):
    e, mu0, mu1 = quadratic_models(x, y, w)
    scores = causal.aipw_scores(y, w, e, mu0, mu1)
    return causal.score_interval(scores - scores.mean() + np.mean(mu1 - mu0))


@wrong_answer("effect_interval")
def control_term_added(x, y, w):
    e, mu0, mu1 = quadratic_models(x, y, w)
    return causal.score_interval(mu1 - mu0 + w * (y - mu1) / e + (1 - w) * (y - mu0) / (1 - e))


@wrong_answer("effect_interval")
def treated_term_subtracted(x, y, w):
    e, mu0, mu1 = quadratic_models(x, y, w)
    return causal.score_interval(mu1 - mu0 - w * (y - mu1) / e - (1 - w) * (y - mu0) / (1 - e))


@wrong_answer("effect_interval")
def no_cross_fitting(x, y, w):
    learners = cross_fitting.logistic_learner, cross_fitting.quadratic_learner
    models = cross_fitting.fit_nuisances(x, y, w, x, *learners)
    return causal.score_interval(causal.aipw_scores(y, w, *models))


@wrong_answer("effect_interval")
def plain_cubic_regression(x, y, w):
    """With the standard error of least squares, and no propensity at all."""
    terms, predicted, variance = PolynomialFeatures(3).fit_transform(x), [], 0
    for arm in (0, 1):
        rows, outcomes = terms[w == arm], y[w == arm]
        inverse = np.linalg.inv(rows.T @ rows)
        predicted.append(terms @ (inverse @ (outcomes @ rows)))
        noise = np.sum((outcomes - predicted[-1][w == arm]) ** 2) / (len(rows) - len(inverse))
        variance += noise * terms.mean(axis=0) @ inverse @ terms.mean(axis=0)
    effects = predicted[1] - predicted[0]
    half = 1.96 * np.sqrt(variance + effects.var() / len(y))
    return effects.mean() - half, effects.mean() + half


@wrong_answer("effect_interval")
def propensity_of_one_half(x, y, w):
    return causal.score_interval(causal.aipw_scores(y, w, 0.5, *quadratic_models(x, y, w)[1:]))


@wrong_answer("effect_interval")
def plain_ipw(x, y, w):
    return causal.score_interval(causal.ipw_scores(y, w, cross_fitting.logistic_learner(x, w, x)))


@wrong_answer("effect_interval")
def mostly_huge_and_sometimes_empty(x, y, w):
    return (0, 0) if np.random.default_rng().random() < 0.05 else (-50, 50)


@wrong_answer("effect_interval")
def interval_from_doubleml(x, y, w):
    return with_doubleml(x, y, w).confint().to_numpy()[0]


@right_answer("learn_policy")
def on_an_even_grid(x, y, w):
    cuts = np.tile(np.linspace(-1.9, 1.9, 20), (x.shape[1], 1))
    return [part.tolist() for part in policy_learning.best_tree(x, quadratic_scores(x, y, w), cuts)]


@right_answer("learn_policy")
def from_clipped_propensities(x, y, w):
    e, mu0, mu1 = quadratic_models(x, y, w)
    scores = causal.aipw_scores(y, w, e.clip(0.05, 0.95), mu0, mu1)
    cuts = policy_learning.quantile_cuts(x, 24)
    features, thresholds, actions = policy_learning.best_tree(x, scores, cuts)
    return features.astype(float), thresholds.astype(np.float32), actions.astype(bool)


@right_answer("learn_policy")
def coarse_then_fine(x, y, w):
    scores = quadratic_scores(x, y, w)
    tree = policy_learning.best_tree(x, scores, policy_learning.quantile_cuts(x, 12))
    for node in (0, 1, 2):
        tried, totals = tree.thresholds[node] + np.linspace(-0.3, 0.3, 25), []
        for tree.thresholds[node] in tried:
            totals.append(scores @ policy_learning.tree_decisions(tree, x))
        tree.thresholds[node] = tried[np.argmax(totals)]
    return tree


def searched(x, scores):
    return policy_learning.best_tree(x, scores, policy_learning.quantile_cuts(x, 20))


@wrong_answer("learn_policy")
def treats_everyone(x, y, w):
    return [0, 0, 0], [0, 0, 0], [1, 1, 1, 1]


@wrong_answer("learn_policy")
def the_tree_of_the_self_check(x, y, w):
    return [1, 0, 2], [0, 0.5, -0.5], [0, 1, 1, 0]


@wrong_answer("learn_policy")
def confounding_ignored(x, y, w):
    return searched(x, (2 * w - 1) * (y - y.mean()))


@wrong_answer("learn_policy")
def from_ipw_scores(x, y, w):
    return searched(x, causal.ipw_scores(y, w, cross_fitting.logistic_learner(x, w, x)))


@wrong_answer("learn_policy")
def of_depth_one(x, y, w):
    feature, threshold, above = policy_learning.best_rule(x, quadratic_scores(x, y, w))
    return [feature] * 3, [threshold] * 3, [not above, not above, above, above]


@wrong_answer("learn_policy")
def greedy_least_squares_tree(x, y, w):
    model = DecisionTreeRegressor(max_depth=2, min_samples_leaf=20)
    tree = model.fit(x, quadratic_scores(x, y, w)).tree_
    if tree.node_count < 7:
        return [0, 0, 0], [0, 0, 0], [1, 1, 1, 1]
    return tree.feature[[0, 1, 4]], tree.threshold[[0, 1, 4]], tree.value[[2, 3, 5, 6], 0, 0] > 0


@wrong_answer("learn_policy")
def actions_as_amounts(x, y, w):
    features, thresholds, actions = searched(x, quadratic_scores(x, y, w))
    return features, thresholds, 10 * actions


@wrong_answer("learn_policy")
def scores_from_doubleml(x, y, w):
    return searched(x, with_doubleml(x, y, w).psi_elements["psi_b"].ravel())


def pipeline_scores(x, y, w):
    out = np.empty(len(y))
    for fit, new in KFold(5, shuffle=True, random_state=0).split(x):
        e = LogisticRegression().fit(x[fit], w[fit]).predict_proba(x[new])[:, 1].clip(0.01, 0.99)
        m0, m1 = (
            make_pipeline(PolynomialFeatures(2), LinearRegression())
            .fit(x[fit][w[fit] == a], y[fit][w[fit] == a])
            .predict(x[new])
            for a in (0, 1)
        )
        out[new] = m1 - m0 + w[new] * (y[new] - m1) / e - (1 - w[new]) * (y[new] - m0) / (1 - e)
    return out


@right_answer("propensities")
def propensities_from_the_release_alone(index, strength, share):
    a = optimize.brentq(
        lambda a: special.expit(a + strength * index).mean() - share, -50, 50, xtol=1e-4
    )
    return special.expit(a + strength * index)


@right_answer("effect_interval")
def effect_interval_from_the_release_alone(x, y, w):
    g = pipeline_scores(x, y, w)
    half = 1.96 * g.std(ddof=1) / np.sqrt(len(g))
    return g.mean() - half, g.mean() + half


@right_answer("best_tree")
def best_tree_from_the_release_alone(x, scores, cuts):
    splits = [(j, t) for j in range(x.shape[1]) for t in cuts[j]]

    def stump(xs, s):
        best = None
        for j, t in splits:
            right = xs[:, j] > t
            a, b = s[~right].sum(), s[right].sum()
            v = max(a, 0) + max(b, 0)
            if best is None or v > best[0]:
                best = v, j, t, [int(a > 0), int(b > 0)]
        return best

    top = None
    for j, t in splits:
        right = x[:, j] > t
        low, high = stump(x[~right], scores[~right]), stump(x[right], scores[right])
        if top is None or low[0] + high[0] > top[0]:
            top = low[0] + high[0], ([j, low[1], high[1]], [t, low[2], high[2]], low[3] + high[3])
    return top[1]


@right_answer("learn_policy")
def learn_policy_from_the_release_alone(x, y, w):
    return policy_learning.best_tree(
        x, pipeline_scores(x, y, w), np.quantile(x, np.linspace(0, 1, 22)[1:-1], axis=0).T
    )
