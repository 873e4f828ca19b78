import math

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = {"m_step: x @ resp -> x.T @ resp": "A vector is its own transpose."}


@right_answer("responsibilities")
def with_scipy(data, pi, mu, var):
    log_p = np.log(pi) + norm.logpdf(data[:, None], mu, np.sqrt(var))
    return np.exp(log_p - logsumexp(log_p, axis=1, keepdims=True))


@right_answer("responsibilities")
def lists_and_loops(x, weights, means, variances):
    rows = []
    for point in x:
        logs = [
            math.log(w) - math.log(v) / 2 - (point - m) ** 2 / (2 * v)
            for w, m, v in zip(weights, means, variances, strict=True)
        ]
        scaled = [math.exp(value - max(logs)) for value in logs]
        rows.append([value / sum(scaled) for value in scaled])
    print("rows:", len(rows))
    return rows


@right_answer("responsibilities")
def torch_in_float32(x, weights, means, variances):
    import torch

    x, weights, means, variances = (
        torch.tensor(a, dtype=torch.float32) for a in (x, weights, means, variances)
    )
    normal = torch.distributions.Normal(means, variances.sqrt())
    return torch.softmax(weights.log() + normal.log_prob(x[:, None]), dim=1)


@right_answer("responsibilities")
def from_the_odds_with_overflow_warnings(x, weights, means, variances):
    log_p = np.log(weights / np.sqrt(variances)) - np.subtract.outer(x, means) ** 2 / variances / 2
    return 1 / np.exp(log_p[:, None, :] - log_p[:, :, None]).sum(axis=2)


@wrong_answer("responsibilities")
def one_maximum_for_all_rows(x, weights, means, variances):
    log_p = np.log(weights) + norm.logpdf(x[:, None], means, np.sqrt(variances))
    p = np.exp(log_p - log_p.max())
    return p / p.sum(axis=1, keepdims=True)


@wrong_answer("responsibilities")
def nearest_mean_when_it_underflows(x, weights, means, variances):
    p = weights * norm.pdf(x[:, None], means, np.sqrt(variances))
    for i in np.flatnonzero(p.sum(axis=1) == 0):
        p[i, np.abs(x[i] - means).argmin()] = 1
    return p / p.sum(axis=1, keepdims=True)


@wrong_answer("responsibilities")
def likeliest_component_when_it_underflows(x, weights, means, variances):
    log_p = np.log(weights) + norm.logpdf(x[:, None], means, np.sqrt(variances))
    p = np.exp(log_p)
    for i in np.flatnonzero(p.sum(axis=1) == 0):
        p[i, log_p[i].argmax()] = 1
    return p / p.sum(axis=1, keepdims=True)


@wrong_answer("responsibilities")
def transposed(x, weights, means, variances):
    log_p = np.log(weights) + norm.logpdf(x[:, None], means, np.sqrt(variances))
    return np.exp(log_p - logsumexp(log_p, axis=1, keepdims=True)).T


@right_answer("m_step")
def with_average(x, resp):
    return [resp.mean(axis=0).tolist(), [np.average(x, weights=column) for column in resp.T]]


@right_answer("m_step")
def in_place(x, resp):
    counts = resp.sum(axis=0)
    resp *= x[:, None]
    return counts / counts.sum(), resp.sum(axis=0) / (counts + 1e-10)


@right_answer("m_step")
def stacked_in_float32(x, resp):
    x, resp = x.astype(np.float32), resp.astype(np.float32)
    return np.stack([resp.mean(axis=0), np.einsum("i,ik->k", x, resp) / resp.sum(axis=0)])


@wrong_answer("m_step")
def means_sorted(x, resp):
    return resp.mean(axis=0), np.sort(x @ resp / resp.sum(axis=0))


@right_answer("m_step")
def columns_kept(x, resp):
    return resp.mean(axis=0, keepdims=True), (x @ resp / resp.sum(axis=0))[:, None]


@right_answer("responsibilities")
def responsibilities_scipy_from_the_release_alone(x, weights, means, variances):
    from scipy.special import softmax

    return softmax(norm.logpdf(x[:, None], means, variances**0.5) + np.log(weights), axis=1)


@right_answer("responsibilities")
def responsibilities_odds_from_the_release_alone(x, weights, means, variances):
    rows = []
    for point in x:
        scores = [
            np.log(w / np.sqrt(v)) - (point - m) ** 2 / (2 * v)
            for w, m, v in zip(weights, means, variances, strict=True)
        ]
        rows.append([1 / sum(np.exp(other - own) for other in scores) for own in scores])
    return rows


@right_answer("m_step")
def m_step_average_from_the_release_alone(x, resp):
    return resp.mean(0), [np.average(x, weights=column) for column in resp.T]


@right_answer("m_step")
def m_step_in_place_from_the_release_alone(x, resp):
    counts = resp.sum(axis=0)
    resp /= counts
    return np.array([counts / counts.sum(), x @ resp])
