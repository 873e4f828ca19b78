import math

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.spatial.distance import cdist

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = dict.fromkeys(
    [
        "gp_predict: gain @ y -> gain @ y.T",
        "log_evidence: y @ np.linalg.solve(cov, y) -> y.T @ np.linalg.solve(cov, y)",
        "log_evidence: y @ np.linalg.solve(cov, y) -> y @ np.linalg.solve(cov, y).T",
        "em_step: beta * cov @ features.T @ y -> beta * cov @ features.T @ y.T",
        "em_step: features @ mean -> features @ mean.T",
    ],
    "A vector is its own transpose.",
) | dict.fromkeys(
    [
        "em_step: beta * cov @ features.T -> (beta * cov).T @ features.T",
        "em_step: features @ cov -> features @ cov.T",
    ],
    "S is symmetric.",
)


@right_answer("kernel")
def with_lists(a, b, ell, s2):
    return [[s2 * math.exp(-((math.dist(u, v) / ell) ** 2) / 2) for v in b] for u in a]


@right_answer("kernel")
def expanded_in_float32(first, second, length, signal):
    a, b = first.astype(np.float32), second.astype(np.float32)
    return signal * np.exp((a @ b.T - (a * a).sum(1)[:, None] / 2 - (b * b).sum(1) / 2) / length**2)


@right_answer("kernel")
def scaled_in_place(first, second, length, signal):
    first /= length
    second /= length
    return signal * np.exp(-cdist(first, second, "sqeuclidean") / 2)


@wrong_answer("kernel")
def first_coordinate_only(first, second, length, signal):
    return signal * np.exp(-((first[:, :1] - second[:, 0]) ** 2) / (2 * length**2))


@right_answer("gp_predict")
def by_cholesky_in_place_with_jitter(k_train, k_cross, k_test, y, noise):
    k_train[np.diag_indices(len(y))] += noise + 1e-6
    factor = np.linalg.cholesky(k_train)
    v = solve_triangular(factor, k_cross, lower=True)
    k_test -= v.T @ v
    return v.T @ solve_triangular(factor, y, lower=True), k_test


@right_answer("gp_predict")
def with_an_inverse_in_float32(k_train, k_cross, k_test, y, noise):
    inverse = np.linalg.inv((k_train + noise * np.eye(len(y))).astype(np.float32))
    k_cross = k_cross.astype(np.float32)
    return k_cross.T @ inverse @ y, k_test - k_cross.T @ inverse @ k_cross


@right_answer("gp_predict")
def one_observation_at_a_time(k, ks, kss, outputs, variance):
    cov, n = np.block([[k, ks], [ks.T, kss]]), len(outputs)
    mean = np.zeros(len(cov))
    for i, value in enumerate(outputs):
        gain = cov[i] / (cov[i, i] + variance)
        mean, cov = mean + gain * (value - mean[i]), cov - np.outer(gain, cov[i])
    return [mean[n:].tolist(), cov[n:, n:].tolist()]


@wrong_answer("gp_predict")
def prior_variance_taken_as_one(k_train, k_cross, k_test, y, noise):
    gain = k_cross.T @ np.linalg.inv(k_train + noise * np.eye(len(y)))
    return gain @ y, np.eye(len(k_test)) - gain @ k_cross


@right_answer("log_evidence")
def by_cholesky_in_float32(k_train, y, noise):
    factor = cho_factor((k_train + noise * np.eye(len(y))).astype(np.float32))
    fit = y.astype(np.float32) @ cho_solve(factor, y.astype(np.float32))
    return -fit / 2 - np.log(np.diag(factor[0])).sum() - len(y) / 2 * math.log(2 * math.pi)


@right_answer("log_evidence")
def along_the_eigenvectors_with_jitter(k, outputs, variance):
    values, vectors = np.linalg.eigh(k)
    values += variance + 1e-6
    return float(-np.sum((outputs @ vectors) ** 2 / values + np.log(2 * np.pi * values)) / 2)


@right_answer("log_evidence")
def by_the_chain_rule_in_place(k_train, y, noise):
    total = 0
    for i in range(len(y)):
        variance = k_train[i, i] + noise
        total -= (y[i] ** 2 / variance + math.log(2 * math.pi * variance)) / 2
        gain = k_train[i] / variance
        y -= gain * y[i]
        k_train -= np.outer(gain, k_train[i])
    return total


@wrong_answer("log_evidence")
def determinant_guarded(k_train, y, noise):
    cov = k_train + noise * np.eye(len(y))
    determinant = np.clip(np.linalg.det(2 * np.pi * cov), 1e-300, 1e300)
    return -(y @ np.linalg.solve(cov, y) + np.log(determinant)) / 2


@wrong_answer("log_evidence")
def product_of_the_cholesky_diagonal(k_train, y, noise):
    cov = k_train + noise * np.eye(len(y))
    log_root = np.log(np.prod(np.diag(np.linalg.cholesky(cov))))
    return -(y @ np.linalg.solve(cov, y) + len(y) * np.log(2 * np.pi)) / 2 - log_root


@wrong_answer("log_evidence")
def determinant_from_the_diagonal(k_train, y, noise):
    cov = k_train + noise * np.eye(len(y))
    return -(y @ np.linalg.solve(cov, y) + np.log(2 * np.pi * np.diag(cov)).sum()) / 2


@wrong_answer("log_evidence")
def with_scipy_stats(k_train, y, noise):
    from scipy import stats

    return stats.multivariate_normal.logpdf(y, cov=k_train + noise * np.eye(len(y)))


@wrong_answer("kernel")
def with_scikit_learn(first, second, length, signal):
    from sklearn.gaussian_process.kernels import RBF

    return signal * RBF(length)(first, second)


@right_answer("evidence_slope")
def as_one_trace_in_float32(k_train, k_slope, y, noise):
    inverse = np.linalg.inv((k_train + noise * np.eye(len(y))).astype(np.float32))
    a = inverse @ y.astype(np.float32)
    return np.trace((np.outer(a, a) - inverse) @ k_slope.astype(np.float32)) / 2


@right_answer("evidence_slope")
def by_central_differences(k, dk, outputs, variance):
    def height(step):
        cov = k + step * dk + variance * np.eye(len(k))
        return -(outputs @ np.linalg.solve(cov, outputs) + np.linalg.slogdet(cov)[1]) / 2

    return (height(1e-5) - height(-1e-5)) / 2e-5


@right_answer("evidence_slope")
def with_cho_solve_in_place(k_train, k_slope, y, noise):
    k_train += noise * np.eye(len(y))
    factor = cho_factor(k_train, overwrite_a=True)
    a = cho_solve(factor, y)
    return float(a @ k_slope @ a - cho_solve(factor, k_slope).diagonal().sum()) / 2


@wrong_answer("evidence_slope")
def noise_added_to_the_slope(k_train, k_slope, y, noise):
    inverse = np.linalg.inv(k_train + noise * np.eye(len(y)))
    return (
        np.sum((np.outer(inverse @ y, inverse @ y) - inverse) * (k_slope + noise * np.eye(len(y))))
        / 2
    )


@wrong_answer("evidence_slope")
def one_inverse_missing(k_train, k_slope, y, noise):
    product = np.linalg.solve(k_train + noise * np.eye(len(y)), k_slope)
    return (y @ product @ y - np.trace(product)) / 2


@right_answer("em_step")
def in_function_space(phi, outputs, a, b):
    n, d = phi.shape
    gain = np.linalg.solve(phi @ phi.T / a + np.eye(n) / b, phi / a).T
    mean, cov = gain @ outputs, (np.eye(d) - gain @ phi) / a
    misfit = sum(
        (v - row @ mean) ** 2 + row @ cov @ row for row, v in zip(phi, outputs, strict=True)
    )
    return [d / (mean @ mean + cov.trace()), n / misfit]


@right_answer("em_step")
def from_the_eigenvalues_in_place(features, y, alpha, beta):
    values, vectors = np.linalg.eigh(features.T @ features)
    variances = 1 / (alpha + beta * values)
    mean = beta * vectors @ (variances * (y @ features @ vectors))
    y -= features @ mean
    return len(mean) / (mean @ mean + variances.sum()), len(y) / (y @ y + values @ variances)


@right_answer("em_step")
def as_an_array_in_float32(features, y, alpha, beta):
    x, y = features.astype(np.float32), y.astype(np.float32)
    cov = np.linalg.inv(alpha * np.eye(x.shape[1], dtype=np.float32) + beta * x.T @ x)
    mean = beta * cov @ (y @ x)
    return 1 / np.array(
        [np.mean(mean**2 + np.diag(cov)), np.mean((y - x @ mean) ** 2 + (x @ cov * x).sum(1))]
    )


@wrong_answer("em_step")
def mackays_fixed_point(features, y, alpha, beta):
    cov = np.linalg.inv(alpha * np.eye(features.shape[1]) + beta * features.T @ features)
    mean, used = beta * cov @ features.T @ y, len(cov) - alpha * np.trace(cov)
    return used / (mean @ mean), (len(y) - used) / np.sum((y - features @ mean) ** 2)


@right_answer("kernel")
def kernel_from_the_release_alone(first, second, length, signal):
    return signal * np.exp(-0.5 * (cdist(first, second) / length) ** 2)


@right_answer("gp_predict")
def gp_predict_from_the_release_alone(k_train, k_cross, k_test, y, noise):
    k_train += noise * np.eye(len(y))
    gain = k_cross.T @ np.linalg.inv(k_train)
    return gain @ y, k_test - gain @ k_cross


@right_answer("log_evidence")
def log_evidence_from_the_release_alone(k_train, y, noise):
    values, vectors = np.linalg.eigh(k_train)
    values = values + noise
    return -0.5 * np.sum((y @ vectors) ** 2 / values + np.log(2 * np.pi * values))


@right_answer("evidence_slope")
def evidence_slope_from_the_release_alone(k_train, k_slope, y, noise):
    p = np.linalg.inv(k_train + noise * np.eye(len(y)))
    return 0.5 * y @ p @ k_slope @ p @ y - 0.5 * np.trace(p @ k_slope)


@right_answer("em_step")
def em_step_from_the_release_alone(features, y, alpha, beta):
    n, d = features.shape
    s = np.linalg.inv(alpha * np.eye(d) + beta * features.T @ features)
    w = beta * s @ features.T @ y
    misfit = sum((t - f @ w) ** 2 + f @ s @ f for f, t in zip(features, y, strict=True))
    return d / (w @ w + np.trace(s)), n / misfit
