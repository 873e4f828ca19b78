import math

import numpy as np
from scipy.special import expit, logsumexp, softmax
from scipy.stats import norm

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = {}


@right_answer("importance_weights")
def with_softmax_in_float32(log_p, log_q):
    return softmax(log_p.astype(np.float32) - log_q.astype(np.float32))


@right_answer("importance_weights")
def with_logsumexp_in_place(log_target, log_proposal):
    log_target -= log_proposal
    log_target -= logsumexp(log_target)
    return np.exp(log_target, out=log_target)


@right_answer("importance_weights")
def weights_with_lists(log_target, log_proposal):
    gaps = [p - q for p, q in zip(log_target, log_proposal, strict=True)]
    top = max(gaps)
    total = sum(math.exp(gap - top) for gap in gaps)
    return [math.exp(gap - top) / total for gap in gaps]


@wrong_answer("importance_weights")
def logarithms_clipped(log_target, log_proposal):
    ratios = np.exp(np.clip(log_target - log_proposal, -500, 500))
    return ratios / ratios.sum()


@wrong_answer("importance_weights")
def each_density_shifted_by_itself(log_target, log_proposal):
    ratios = softmax(log_target) / softmax(log_proposal)
    return ratios / ratios.sum()


@wrong_answer("importance_weights")
def shifted_by_the_mean(log_target, log_proposal):
    gaps = log_target - log_proposal
    return np.exp(gaps - gaps.mean()) / np.exp(gaps - gaps.mean()).sum()


@right_answer("weighted_summary")
def normalised_first_in_place(f, w):
    w /= w.sum()
    return [f @ w, 1 / (w @ w)]


@right_answer("weighted_summary")
def from_the_coefficient_of_variation(values, weights):
    size = len(weights) / (1 + weights.var() / weights.mean() ** 2)
    return np.array([np.average(values, weights=weights), size], np.float32)


@right_answer("weighted_summary")
def summary_with_a_loop(values, weights):
    total = squares = weighted = 0
    for value, weight in zip(values, weights, strict=True):
        total, squares, weighted = total + weight, squares + weight**2, weighted + weight * value
    return weighted / total, total**2 / squares


@wrong_answer("weighted_summary")
def size_rounded(values, weights):
    return np.average(values, weights=weights), round(weights.sum() ** 2 / (weights @ weights))


@wrong_answer("weighted_summary")
def size_from_the_largest_weight(values, weights):
    return np.average(values, weights=weights), weights.sum() / weights.max()


@right_answer("mh_step")
def with_exponentials_in_place(x, log_p, draw, log_q, rng):
    thresholds = -rng.exponential(size=len(x))
    y = draw(x, rng)
    keep = log_p(y) + log_q(x, y) >= thresholds + log_p(x) + log_q(y, x)
    x[keep] = y[keep]
    return x


@right_answer("mh_step")
def with_coins_in_float32(x, log_target, propose, log_proposal, rng):
    x = x.astype(np.float32)
    y = propose(x, rng).astype(np.float32)
    ratio = np.exp(log_target(y) - log_target(x)) * np.exp(log_proposal(x, y) - log_proposal(y, x))
    coins = rng.binomial(1, np.minimum(1, ratio))[:, None].astype(np.float32)
    return x + coins * (y - x)


@right_answer("mh_step")
def with_lists_and_a_draw_only_when_needed(x, log_target, propose, log_proposal, rng):
    y = propose(x, rng)
    logs = log_target(y) - log_target(x) + log_proposal(x, y) - log_proposal(y, x)
    rows = zip(x.tolist(), y.tolist(), logs.tolist(), strict=True)
    return [new if r > 0 or rng.random() < math.exp(r) else old for old, new, r in rows]


@wrong_answer("mh_step")
def never_moves(x, log_target, propose, log_proposal, rng):
    return x


@wrong_answer("mh_step")
def chains_shuffled(x, log_target, propose, log_proposal, rng):
    return rng.permutation(x)


@wrong_answer("mh_step")
def barker_rule(x, log_target, propose, log_proposal, rng):
    y = propose(x, rng)
    logs = log_target(y) - log_target(x) + log_proposal(x, y) - log_proposal(y, x)
    return np.where((rng.random(len(x)) < expit(logs))[:, None], y, x)


@wrong_answer("mh_step")
def two_separate_tests(x, log_target, propose, log_proposal, rng):
    y = propose(x, rng)
    logs = np.array([log_target(y) - log_target(x), log_proposal(x, y) - log_proposal(y, x)])
    return np.where(np.all(np.log(rng.random(logs.shape)) < logs, axis=0)[:, None], y, x)


@wrong_answer("mh_step")
def a_uniform_per_coordinate(x, log_target, propose, log_proposal, rng):
    y = propose(x, rng)
    logs = log_target(y) - log_target(x) + log_proposal(x, y) - log_proposal(y, x)
    return np.where(np.log(rng.random(x.shape)) < logs[:, None], y, x)


@wrong_answer("mh_step")
def only_uphill(x, log_target, propose, log_proposal, rng):
    y = propose(x, rng)
    logs = log_target(y) - log_target(x) + log_proposal(x, y) - log_proposal(y, x)
    return np.where(logs[:, None] >= 0, y, x)


@wrong_answer("mh_step")
def uniforms_seeded_in_every_call(x, log_target, propose, log_proposal, rng):
    y = propose(x, rng)
    logs = log_target(y) - log_target(x) + log_proposal(x, y) - log_proposal(y, x)
    return np.where((np.log(np.random.default_rng(0).random(len(x))) < logs)[:, None], y, x)


@right_answer("ula_step")
def noise_subtracted_in_place(x, gradient, size, rng):
    x += size * gradient(x)
    x -= (2 * size) ** 0.5 * rng.standard_normal(x.shape)
    return x


@right_answer("ula_step")
def langevin_in_float32(x, score, h, rng):
    noise = rng.standard_normal(x.shape[::-1], dtype=np.float32).T
    return (x + h * score(x)).astype(np.float32) + math.sqrt(2 * h) * noise


@right_answer("ula_step")
def with_a_covariance_matrix(x, score, h, rng):
    n, d = x.shape
    return (x + h * score(x) + rng.multivariate_normal(np.zeros(d), 2 * h * np.eye(d), n)).tolist()


@wrong_answer("ula_step")
def score_after_the_noise(x, score, h, rng):
    x = rng.normal(x, np.sqrt(2 * h))
    return x + h * score(x)


@wrong_answer("ula_step")
def chains_share_their_noise(x, score, h, rng):
    return x + h * score(x) + np.sqrt(2 * h) * rng.standard_normal(x.shape[1])


@wrong_answer("ula_step")
def uniform_noise(x, score, h, rng):
    return x + h * score(x) + np.sqrt(6 * h) * rng.uniform(-1, 1, x.shape)


@wrong_answer("ula_step")
def noise_seeded_in_every_call(x, score, h, rng):
    return np.random.default_rng(0).normal(x + h * score(x), np.sqrt(2 * h))


@right_answer("mala_step")
def with_scipy_densities(x, log_p, grad, h, rng):
    y = norm.rvs(x + h * grad(x), np.sqrt(2 * h), size=x.shape, random_state=rng)
    there = norm.logpdf(y, x + h * grad(x), np.sqrt(2 * h)).sum(axis=1)
    back = norm.logpdf(x, y + h * grad(y), np.sqrt(2 * h)).sum(axis=1)
    alpha = np.minimum(1, np.exp(log_p(y) + back) / np.exp(log_p(x) + there))
    return np.where(rng.uniform(size=(len(x), 1)) <= alpha[:, None], y, x).tolist()


@right_answer("mala_step")
def as_one_leapfrog_step_in_place(x, log_target, score, h, rng):
    size, momentum = np.sqrt(2 * h), rng.standard_normal(x.shape)
    halfway = momentum + size / 2 * score(x)
    y = x + size * halfway
    final = halfway + size / 2 * score(y)
    gain = log_target(y) - log_target(x) + np.sum(momentum**2 - final**2, axis=1) / 2
    keep = rng.exponential(size=len(x)) > -gain
    x[keep] = y[keep]
    return x


@right_answer("mala_step")
def with_the_ratio_simplified_in_float32(x, log_target, score, h, rng):
    x = x.astype(np.float32)
    y = (x + h * score(x) + np.sqrt(2 * h) * rng.normal(size=x.shape)).astype(np.float32)
    here, there = score(x), score(y)
    correction = np.sum((x - y) * (here + there) / 2 + h * (here**2 - there**2) / 4, axis=1)
    keep = rng.random(len(x)) < np.exp(log_target(y) - log_target(x) + correction)
    return np.where(keep[:, None], y, x)


@wrong_answer("mala_step")
def a_random_walk(x, log_target, score, h, rng):
    y = rng.normal(x, np.sqrt(2 * h))
    return np.where((np.log(rng.random(len(x))) < log_target(y) - log_target(x))[:, None], y, x)


@wrong_answer("mala_step")
def always_rejects(x, log_target, score, h, rng):
    return x


@wrong_answer("mala_step")
def adjusted_at_half_the_step(x, log_target, score, h, rng):
    y = rng.normal(x + h * score(x) / 2, np.sqrt(h))
    gaps = (y - x - h * score(x) / 2) ** 2 - (x - y - h * score(y) / 2) ** 2
    logs = log_target(y) - log_target(x) + gaps.sum(axis=1) / (2 * h)
    return np.where((np.log(rng.random(len(x))) < logs)[:, None], y, x)


@wrong_answer("mala_step")
def densities_summed_over_the_chains(x, log_target, score, h, rng):
    y = rng.normal(x + h * score(x), np.sqrt(2 * h))
    gaps = (y - x - h * score(x)) ** 2 - (x - y - h * score(y)) ** 2
    logs = log_target(y) - log_target(x) + gaps.sum() / (4 * h)
    return np.where((np.log(rng.random(len(x))) < logs)[:, None], y, x)


@wrong_answer("mala_step")
def adjusted_with_seeded_uniforms(x, log_target, score, h, rng):
    y = rng.normal(x + h * score(x), np.sqrt(2 * h))
    gaps = (y - x - h * score(x)) ** 2 - (x - y - h * score(y)) ** 2
    logs = log_target(y) - log_target(x) + gaps.sum(axis=1) / (4 * h)
    return np.where((np.log(np.random.default_rng(0).random(len(x))) < logs)[:, None], y, x)


@right_answer("importance_weights")
def importance_weights_from_the_release_alone(log_target, log_proposal):
    return softmax(log_target - log_proposal)


@right_answer("weighted_summary")
def weighted_summary_from_the_release_alone(values, weights):
    return np.average(values, weights=weights), weights.sum() ** 2 / (weights @ weights)


@right_answer("mh_step")
def mh_step_from_the_release_alone(x, log_target, propose, log_proposal, rng):
    y = propose(x, rng)
    r = np.exp(log_target(y) - log_target(x) + log_proposal(x, y) - log_proposal(y, x))
    go = rng.binomial(1, np.minimum(1, r)) == 1
    x[go] = y[go]
    return x


@right_answer("ula_step")
def ula_step_from_the_release_alone(x, score, h, rng):
    x += h * score(x)
    x += rng.normal(0, np.sqrt(2 * h), x.shape)
    return x


@right_answer("mala_step")
def mala_step_from_the_release_alone(x, log_target, score, h, rng):
    sd = np.sqrt(2 * h)
    y = norm.rvs(x + h * score(x), sd, size=x.shape, random_state=rng)
    there = norm.logpdf(y, x + h * score(x), sd).sum(1)
    back = norm.logpdf(x, y + h * score(y), sd).sum(1)
    go = -rng.exponential(size=len(x)) < log_target(y) - log_target(x) + back - there
    return np.where(go[:, None], y, x)


@wrong_answer("ula_step")
def noise_from_a_new_generator(x, score, h, rng):
    return np.random.default_rng().normal(x + h * score(x), np.sqrt(2 * h))


@wrong_answer("mh_step")
def decided_by_a_new_generator(x, log_target, propose, log_proposal, rng):
    y = propose(x, rng)
    log_ratio = log_target(y) - log_target(x) + log_proposal(x, y) - log_proposal(y, x)
    return np.where((np.log(np.random.default_rng().random(len(x))) < log_ratio)[:, None], y, x)
