import math

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import logsumexp, softmax

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = {
    "infer_latents: (x - mean) @ loadings @ inverse -> (x - mean) @ loadings @ inverse.T": (
        "M is symmetric."
    ),
}


@right_answer("log_gaussian")
def point_by_point(points, mu, sigma):
    constant = math.log((2 * math.pi) ** len(mu) * np.linalg.det(sigma))
    return [-(constant + (p - mu) @ np.linalg.inv(sigma) @ (p - mu)) / 2 for p in points]


@right_answer("log_gaussian")
def by_cholesky_in_float32(x, mean, cov):
    factor = np.linalg.cholesky(cov.astype(np.float32))
    z = solve_triangular(factor, (x - mean).T.astype(np.float32), lower=True)
    return -(z * z).sum(0) / 2 - np.log(np.diag(factor) * math.sqrt(2 * math.pi)).sum()


@right_answer("log_gaussian")
def along_the_eigenvectors_in_place(x, mean, cov):
    values, vectors = np.linalg.eigh(cov)
    x -= mean
    return -np.sum((x @ vectors) ** 2 / values + np.log(2 * np.pi * values), axis=1) / 2


@wrong_answer("log_gaussian")
def factor_on_the_wrong_side(x, mean, cov):
    z = (x - mean) @ np.linalg.inv(np.linalg.cholesky(cov))
    return -(np.sum(z**2, axis=1) + np.linalg.slogdet(2 * np.pi * cov)[1]) / 2


@right_answer("e_step")
def with_scipy_in_float32(log_densities, weights):
    joint = (log_densities + np.log(weights)).astype(np.float32)
    return softmax(joint, axis=1), logsumexp(joint, axis=1).sum()


@right_answer("e_step")
def shifted_in_place(log_densities, weights):
    top = log_densities.max(axis=1, keepdims=True)
    log_densities -= top
    joint = np.exp(log_densities) * weights
    totals = joint.sum(axis=1, keepdims=True)
    return joint / totals, float(np.sum(top + np.log(totals)))


@right_answer("e_step")
def row_by_row(logs, pi):
    rows, total = [], 0
    for row in logs:
        terms = [p * math.exp(value - max(row)) for p, value in zip(pi, row, strict=True)]
        rows.append([term / sum(terms) for term in terms])
        total += max(row) + math.log(sum(terms))
    return [rows, total]


@wrong_answer("e_step")
def guarded_by_a_small_constant(log_densities, weights):
    joint = weights * np.exp(log_densities) + 1e-300
    return joint / joint.sum(1)[:, None], np.log(joint.sum(1)).sum()


@right_answer("m_step")
def with_weighted_cov(x, resp, floor):
    covs = [np.cov(x.T, aweights=r, bias=True) + floor * np.eye(x.shape[1]) for r in resp.T]
    return resp.mean(0), [np.average(x, axis=0, weights=r) for r in resp.T], covs


@right_answer("m_step")
def from_raw_moments_in_float32(x, resp, floor):
    x, shares = x.astype(np.float32), (resp / resp.sum(0)).astype(np.float32)
    means = shares.T @ x
    covs = np.einsum("ik,ia,ib->kab", shares, x, x) - np.einsum("ka,kb->kab", means, means)
    return resp.mean(0), means, covs + floor * np.eye(x.shape[1])


@right_answer("m_step")
def with_outer_products_in_place(points, r, epsilon):
    weights = r.sum(0) / r.sum()
    r /= r.sum(0)
    means, covs = r.T @ points, [epsilon * np.eye(points.shape[1]) for _ in weights]
    for (i, k), share in np.ndenumerate(r):
        covs[k] += share * np.outer(points[i] - means[k], points[i] - means[k])
    return [weights.tolist(), means.tolist(), covs]


@wrong_answer("m_step")
def unbiased_weighted_cov(x, resp, floor):
    covs = [np.cov(x.T, aweights=r) + floor * np.eye(x.shape[1]) for r in resp.T]
    return resp.mean(0), (resp / resp.sum(0)).T @ x, covs


@right_answer("run_em")
def all_parameters_first(e, m, first, count):
    path = [first]
    while len(path) <= count:
        path.append(m(e(path[-1])[0]))
    return [list(path[-1]), [e(parameters)[1] for parameters in path]]


@right_answer("run_em")
def preallocated_in_float32(expect, maximise, start, steps):
    trace = np.empty(steps + 1, np.float32)
    for step in range(steps + 1):
        resp, trace[step] = expect(start)
        if step < steps:
            start = maximise(resp)
    return start, trace


@right_answer("run_em")
def recursively(expect, maximise, start, steps):
    def onwards(parameters, left):
        resp, height = expect(parameters)
        last, later = onwards(maximise(resp), left - 1) if left else (parameters, [])
        return last, [height, *later]

    return onwards(start, steps)


@wrong_answer("run_em")
def parameters_never_carried(expect, maximise, start, steps):
    path = [start] + [maximise(expect(start)[0]) for _ in range(steps)]
    return path[-1], [expect(parameters)[1] for parameters in path]


@wrong_answer("run_em")
def stops_on_convergence(expect, maximise, start, steps):
    trace = [expect(start)[1]]
    while len(trace) <= steps and (len(trace) < 2 or trace[-1] - trace[-2] > 1e-4):
        start = maximise(expect(start)[0])
        trace.append(expect(start)[1])
    return start, trace


@right_answer("fit_ppca")
def by_svd_in_place_and_float32(x, q):
    mean = x.mean(0)
    x -= mean
    _, singular, rows = np.linalg.svd(x.astype(np.float32), full_matrices=False)
    values = singular**2 / len(x)
    return mean, rows[:q].T * np.sqrt(values[:q] - values[q:].mean()), values[q:].mean()


@right_answer("fit_ppca")
def rotated_and_as_lists(points, size):
    values, vectors = np.linalg.eig(np.cov(points.T, ddof=0))
    top = np.argsort(-values.real)[:size]
    noise = (values.sum() - values[top].sum()).real / (len(values) - size)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))[0]
    loadings = vectors[:, top].real @ np.diag(np.sqrt(values[top].real - noise)) @ rotation
    return points.mean(0).tolist(), loadings.tolist(), float(noise)


@right_answer("fit_ppca")
def by_em(x, q):
    s, noise = np.cov(x.T, bias=True), 1.0
    w = np.random.default_rng(0).normal(size=(len(s), q))
    for _ in range(3000):
        inverse = np.linalg.inv(w.T @ w + noise * np.eye(q))
        new = s @ w @ np.linalg.inv(noise * np.eye(q) + inverse @ w.T @ s @ w)
        w, noise = new, np.trace(s - s @ w @ inverse @ new.T) / len(s)
    return x.mean(0), w, noise


@wrong_answer("fit_ppca")
def rows_for_eigenvectors(x, q):
    values, vectors = np.linalg.eigh(np.cov(x.T, bias=True))
    noise = values[:-q].mean()
    return x.mean(0), vectors[-q:].T * np.sqrt(values[-q:] - noise), noise


@right_answer("infer_latents")
def by_conditioning(x, mean, loadings, noise):
    gain = np.linalg.solve(loadings @ loadings.T + noise * np.eye(len(mean)), loadings)
    return (x - mean) @ gain, np.eye(loadings.shape[1]) - loadings.T @ gain


@right_answer("infer_latents")
def from_the_precision_as_lists(points, mu, w, variance):
    cov = np.linalg.inv(np.eye(w.shape[1]) + w.T @ w / variance)
    return [list(cov @ w.T @ (point - mu) / variance) for point in points], cov.tolist()


@right_answer("infer_latents")
def centred_in_place_in_float32(x, mean, loadings, noise):
    x -= mean
    m = (loadings.T @ loadings + noise * np.eye(loadings.shape[1])).astype(np.float32)
    return np.linalg.solve(m, (x @ loadings).T.astype(np.float32)).T, noise * np.linalg.inv(m)


@wrong_answer("log_gaussian")
def with_jitter(x, mean, cov):
    cov = cov + 1e-9 * np.eye(len(mean))
    squares = np.sum((x - mean) @ np.linalg.inv(cov) * (x - mean), axis=1)
    return -(np.linalg.slogdet(2 * np.pi * cov)[1] + squares) / 2


@wrong_answer("log_gaussian")
def with_scipy_stats(x, mean, cov):
    from scipy.stats import multivariate_normal as law

    return np.atleast_1d(law(mean, cov).logpdf(x))


@wrong_answer("fit_ppca")
def with_scikit_learn(x, q):
    from sklearn.decomposition import PCA

    pca = PCA().fit(x)
    values = pca.explained_variance_ * (len(x) - 1) / len(x)
    noise = values[q:].mean()
    return pca.mean_, pca.components_[:q].T * np.sqrt(values[:q] - noise), noise


@wrong_answer("m_step")
def with_a_floor_of_its_own(x, resp, floor):
    covs = [np.cov(x.T, aweights=r, ddof=0) + max(floor, 1e-9) * np.eye(x.shape[1]) for r in resp.T]
    return resp.mean(0), (resp / resp.sum(0)).T @ x, covs


@wrong_answer("e_step")
def shifted_by_the_mean(log_densities, weights):
    shift = log_densities.mean(axis=1, keepdims=True)
    joint = weights * np.exp(log_densities - shift)
    return joint / joint.sum(1)[:, None], np.log(joint.sum(1)).sum() + shift.sum()


@wrong_answer("e_step")
def likelihood_of_the_best_component(log_densities, weights):
    joint = log_densities + np.log(weights)
    return softmax(joint, axis=1), joint.max(axis=1).sum()


@right_answer("log_gaussian")
def log_gaussian_from_the_release_alone(x, mean, cov):
    p = np.linalg.inv(cov)
    c = np.log(np.linalg.det(2 * np.pi * cov))
    return np.array([-0.5 * (c + (v - mean) @ p @ (v - mean)) for v in x])


@right_answer("e_step")
def e_step_from_the_release_alone(log_densities, weights):
    log_densities += np.log(weights)
    total = np.logaddexp.reduce(log_densities, axis=1)
    return np.exp(log_densities - total[:, None]), total.sum()


@right_answer("m_step")
def m_step_from_the_release_alone(x, resp, floor):
    means = [np.average(x, axis=0, weights=r) for r in resp.T]
    covs = [np.cov(x.T, aweights=r, bias=True) + floor * np.eye(x.shape[1]) for r in resp.T]
    return resp.mean(0), means, covs


@right_answer("run_em")
def run_em_from_the_release_alone(expect, maximise, start, steps):
    history = [start]
    for _ in range(steps):
        history.append(maximise(expect(history[-1])[0]))
    return history[-1], [expect(p)[1] for p in history]


@right_answer("fit_ppca")
def fit_ppca_from_the_release_alone(x, q):
    values, vectors = np.linalg.eigh(np.cov(x.T, bias=True))
    noise = values[:-q].mean()
    return x.mean(0), vectors[:, -q:] * np.sqrt(values[-q:] - noise), noise


@right_answer("infer_latents")
def infer_latents_from_the_release_alone(x, mean, loadings, noise):
    gain = loadings.T @ np.linalg.inv(loadings @ loadings.T + noise * np.eye(len(mean)))
    return (x - mean) @ gain.T, np.eye(len(gain)) - gain @ loadings
