import math

import numpy as np

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = {
    "kl_to_target: precision @ np.diag(variances) -> precision.T @ np.diag(variances)": (
        "The precision is symmetric."
    ),
    "kl_to_target: precision @ np.diag(variances) -> precision @ np.diag(variances).T": (
        "A diagonal matrix is symmetric."
    ),
    "kl_to_target: precision @ (m - mean) -> precision.T @ (m - mean)": (
        "The precision is symmetric."
    ),
    "kl_to_target: precision @ (m - mean) -> precision @ (m - mean).T": (
        "A vector is its own transpose."
    ),
}


@right_answer("cavi_sweep")
def lists_and_loops(mu, lam, m):
    m = list(m)
    for j in range(len(m)):
        pull = sum(lam[j][k] * (m[k] - mu[k]) for k in range(len(m)) if k != j)
        m[j] = mu[j] - pull / lam[j][j]
    return m


@right_answer("cavi_sweep")
def last_to_first_in_place(mean, precision, m):
    for j in reversed(range(m.size)):
        m[j] -= precision[:, j] @ (m - mean) / precision[j, j]
    return m


@right_answer("cavi_sweep")
def in_a_random_order(mean, precision, m):
    for j in np.random.permutation(len(m)):
        others = np.arange(len(m)) != j
        m[j] = mean[j] - precision[j, others] @ (m - mean)[others] / precision[j, j]
    return m


@right_answer("cavi_sweep")
def gauss_seidel_in_float32(mean, precision, m):
    mean, precision, m = (a.astype(np.float32) for a in (mean, precision, m))
    return np.linalg.solve(np.tril(precision), precision @ mean - np.triu(precision, 1) @ m)


@wrong_answer("cavi_sweep")
def divided_by_the_other_precision(mean, precision, m):
    for j in range(len(m)):
        m[j] = mean[j] - np.delete(precision[j] / np.diag(precision) * (m - mean), j).sum()
    return m


@wrong_answer("cavi_sweep")
def first_two_coordinates_only(mean, precision, m):
    m[0] = mean[0] - precision[0, 1] * (m[1] - mean[1]) / precision[0, 0]
    m[1] = mean[1] - precision[0, 1] * (m[0] - mean[0]) / precision[1, 1]
    return m


@wrong_answer("cavi_sweep")
def two_sweeps(mean, precision, m):
    for j in [*range(len(m))] * 2:
        m[j] -= precision[j] @ (m - mean) / precision[j, j]
    return m


@right_answer("variance_gap")
def schur_complements(covariance):
    gaps = []
    for j, row in enumerate(covariance):
        rest = np.delete(np.delete(covariance, j, 0), j, 1)
        gaps.append(np.delete(row, j) @ np.linalg.solve(rest, np.delete(row, j)))
    return [[covariance[j, j] - gap for j, gap in enumerate(gaps)], gaps]


@right_answer("variance_gap")
def cholesky_in_float32(covariance):
    root = np.linalg.inv(np.linalg.cholesky(covariance.astype(np.float32)))
    variances = 1 / (root**2).sum(axis=0)
    return np.stack([variances, covariance.diagonal() - variances])


@right_answer("variance_gap")
def with_jitter_in_place(covariance):
    covariance += 1e-9 * np.eye(len(covariance))
    variances = np.linalg.pinv(covariance).diagonal() ** -1
    return variances, np.abs(covariance.diagonal() - variances)


@wrong_answer("variance_gap")
def relative_gap(covariance):
    variances = 1 / np.diag(np.linalg.inv(covariance))
    return variances, 1 - variances / np.diag(covariance)


@wrong_answer("variance_gap")
def conditioned_on_one_neighbour(covariance):
    gaps = np.array(
        [row[j - 1] ** 2 / covariance[j - 1, j - 1] for j, row in enumerate(covariance)]
    )
    return np.diag(covariance) - gaps, gaps


@right_answer("kl_to_target")
def term_by_term(mu, lam, m, v):
    total = -np.linalg.slogdet(lam)[1]
    for j in range(len(m)):
        total += lam[j][j] * v[j] - 1 - math.log(v[j])
        total += sum((m[j] - mu[j]) * lam[j][k] * (m[k] - mu[k]) for k in range(len(m)))
    return float(total) / 2


@right_answer("kl_to_target")
def eigenvalues_in_float32(mean, precision, m, variances):
    scaled = (precision * np.sqrt(np.outer(variances, variances))).astype(np.float32)
    values = np.linalg.eigvalsh(scaled)
    return (np.sum(values - 1 - np.log(values)) + (m - mean) @ precision @ (m - mean)) / 2


@right_answer("kl_to_target")
def in_place(mean, precision, m, variances):
    m -= mean
    distance = np.einsum("j,jk,k", m, precision, m)
    precision *= variances
    return 0.5 * (precision.trace() + distance - m.size - np.linalg.slogdet(precision)[1])


@wrong_answer("kl_to_target")
def dimension_fixed_at_two(mean, precision, m, variances):
    product, distance = precision * variances, (m - mean) @ precision @ (m - mean)
    return (product.trace() + distance - 2 - np.linalg.slogdet(product)[1]) / 2


@wrong_answer("kl_to_target")
def optimal_variances_assumed(mean, precision, m, variances):
    distance = (m - mean) @ precision @ (m - mean)
    return (distance - np.linalg.slogdet(precision * variances)[1]) / 2


@wrong_answer("kl_to_target")
def sign_taken_for_the_logarithm(mean, precision, m, variances):
    product, distance = precision * variances, (m - mean) @ precision @ (m - mean)
    return (product.trace() + distance - len(m) - np.linalg.slogdet(product)[0]) / 2


@right_answer("cavi_sweep")
def cavi_sweep_from_the_release_alone(mean, precision, m):
    for j in np.random.permutation(len(m)):
        m[j] -= precision[j] @ (m - mean) / precision[j, j]
    return m


@right_answer("variance_gap")
def variance_gap_from_the_release_alone(covariance):
    variances = 1 / np.linalg.inv(covariance).diagonal()
    return variances, covariance.diagonal() - variances


@right_answer("kl_to_target")
def kl_to_target_from_the_release_alone(mean, precision, m, variances):
    product = precision * variances
    offset = (m - mean).reshape(-1, 1)
    quadratic = (offset.T @ precision @ offset).item()
    return (np.trace(product) + quadratic - len(m) - np.log(np.linalg.det(product))) / 2
