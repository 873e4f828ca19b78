import numpy as np

from pgmlab.grading import right_answer, wrong_answer


@right_answer("aipw_scores")
def lists_and_loops(outcomes, treated, e, m0, m1):
    scores = []
    for y, w, p, a, b in zip(outcomes, treated, e, m0, m1, strict=True):
        scores.append(b - a + ((y - b) / p if w else -(y - a) / (1 - p)))
    return scores


@right_answer("aipw_scores")
def one_signed_weight_in_float32(y, w, propensity, mu0, mu1):
    y, w, e, mu0, mu1 = (a.astype(np.float32) for a in (y, w, propensity, mu0, mu1))
    return mu1 - mu0 + (w - e) / (e * (1 - e)) * (y - w * mu1 - (1 - w) * mu0)


@right_answer("aipw_scores")
def in_place_with_masks(y, w, propensity, mu0, mu1):
    treated = w.astype(bool)
    mu1[treated] += (y - mu1)[treated] / propensity[treated]
    mu0[~treated] += (y - mu0)[~treated] / (1 - propensity[~treated])
    mu1 -= mu0
    return mu1


@right_answer("aipw_scores")
def indexed_by_the_arm(y, w, propensity, mu0, mu1):
    predicted, chance = np.choose(w, [mu0, mu1]), np.choose(w, [1 - propensity, propensity])
    return tuple(mu1 - mu0 + (2 * w - 1) * (y - predicted) / chance)


@right_answer("aipw_scores")
def guarded_against_dividing_by_zero(y, w, propensity, mu0, mu1):
    e = np.clip(propensity, 1e-6, 1 - 1e-6)
    return mu1 - mu0 + w * (y - mu1) / (e + 1e-6) - (1 - w) * (y - mu0) / (1 - e + 1e-6)


@wrong_answer("aipw_scores")
def clipped_at_a_thousandth(y, w, propensity, mu0, mu1):
    e = np.clip(propensity, 1e-3, 1 - 1e-3)
    return mu1 - mu0 + w * (y - mu1) / e - (1 - w) * (y - mu0) / (1 - e)


@wrong_answer("aipw_scores")
def control_weights_capped(y, w, propensity, mu0, mu1):
    weights = np.minimum(1 / (1 - propensity), 1000)
    return mu1 - mu0 + w * (y - mu1) / propensity - (1 - w) * (y - mu0) * weights


@wrong_answer("aipw_scores")
def weights_normalised(y, w, propensity, mu0, mu1):
    treated, control = w / propensity, (1 - w) / (1 - propensity)
    return mu1 - mu0 + (y - mu1) * treated / treated.mean() - (y - mu0) * control / control.mean()


@wrong_answer("aipw_scores")
def truncated_to_integers(y, w, propensity, mu0, mu1):
    scores = np.zeros_like(w)
    scores[:] = mu1 - mu0 + w * (y - mu1) / propensity - (1 - w) * (y - mu0) / (1 - propensity)
    return scores


@wrong_answer("aipw_scores")
def treated_units_first(y, w, propensity, mu0, mu1):
    treated, control = mu1 - mu0 + (y - mu1) / propensity, mu1 - mu0 - (y - mu0) / (1 - propensity)
    return np.concatenate([treated[w == 1], control[w == 0]])


@wrong_answer("aipw_scores")
def mean_predicted_effect(y, w, propensity, mu0, mu1):
    return np.mean(mu1 - mu0) + w * (y - mu1) / propensity - (1 - w) * (y - mu0) / (1 - propensity)


@right_answer("policy_gain")
def with_a_loop(gamma, new, old):
    total = 0.0
    for score, treats, treated in zip(gamma, new, old, strict=True):
        if treats != treated:
            total += score if treats else -score
    return float(total / len(gamma))


@right_answer("policy_gain")
def two_values_in_float32(scores, policy, baseline):
    scores = scores.astype(np.float32)
    return (scores[policy == 1].sum() - scores[baseline == 1].sum()) / len(scores)


@right_answer("policy_gain")
def centred_decisions(scores, policy, baseline):
    return np.array(((2 * policy - 1) @ scores - (2 * baseline - 1) @ scores) / (2 * len(scores)))


@right_answer("policy_gain")
def in_place(scores, policy, baseline):
    policy -= baseline
    scores *= policy
    return scores.mean()


@wrong_answer("policy_gain")
def never_negative(scores, policy, baseline):
    return abs(np.mean((policy - baseline) * scores))


@wrong_answer("policy_gain")
def over_n_minus_one(scores, policy, baseline):
    return (policy - baseline) @ scores / (len(scores) - 1)


@wrong_answer("policy_gain")
def product_of_the_means(scores, policy, baseline):
    return np.mean(policy - baseline) * scores.mean()


@wrong_answer("policy_gain")
def undefined_for_equal_policies(scores, policy, baseline):
    differ = policy != baseline
    return ((policy - baseline) * scores)[differ].mean() * differ.mean()


@wrong_answer("policy_gain")
def scores_clipped(scores, policy, baseline):
    return np.mean((policy - baseline) * np.clip(scores, -100, 100))


@right_answer("aipw_scores")
def aipw_scores_loop_from_the_release_alone(y, w, propensity, mu0, mu1):
    return [
        m1 - m0 + ((seen - m1) / e if treated else (m0 - seen) / (1 - e))
        for seen, treated, e, m0, m1 in zip(y, w, propensity, mu0, mu1, strict=True)
    ]


@right_answer("aipw_scores")
def aipw_scores_in_place_from_the_release_alone(y, w, propensity, mu0, mu1):
    mu1 += w * (y - mu1) / propensity
    mu0 += (1 - w) * (y - mu0) / (1 - propensity)
    return mu1 - mu0


@right_answer("policy_gain")
def policy_gain_masks_from_the_release_alone(scores, policy, baseline):
    return (sum(scores[policy > baseline]) - sum(scores[policy < baseline])) / len(scores)


@right_answer("policy_gain")
def policy_gain_in_place_from_the_release_alone(scores, policy, baseline):
    policy -= baseline
    return policy @ scores / scores.size
