import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from pgmlab.grading import right_answer, wrong_answer

VECTOR, SYMMETRIC = "A vector is its own transpose.", "A covariance matrix is symmetric."
EQUIVALENT_MUTANTS = {
    "posterior: beta * cov @ x.T -> (beta * cov).T @ x.T": SYMMETRIC,
    "posterior: beta * cov @ x.T @ y -> beta * cov @ x.T @ y.T": VECTOR,
    "ridge: x.T @ y -> x.T @ y.T": VECTOR,
    "variance_drop: cov @ new_input -> cov @ new_input.T": VECTOR,
    "variance_drop: cov @ new_input -> cov.T @ new_input": SYMMETRIC,
    "variance_drop: new_input @ direction -> new_input @ direction.T": VECTOR,
    "variance_drop: new_input @ direction -> new_input.T @ direction": VECTOR,
    "variance_drop: queries @ direction -> queries @ direction.T": VECTOR,
}


@right_answer("posterior")
def one_point_at_a_time(inputs, outputs, a, b):
    mean, cov = np.zeros(len(inputs[0])), np.eye(len(inputs[0])) / a
    for row, output in zip(inputs, outputs, strict=True):
        gain = cov @ row / (1 / b + row @ cov @ row)
        mean += gain * (output - mean @ row)
        cov -= np.outer(gain, cov @ row)
    return [mean.tolist(), cov.tolist()]


@right_answer("posterior")
def cholesky_in_float32(x, y, alpha, beta):
    x, y, identity = (a.astype(np.float32) for a in (x, y, np.eye(x.shape[1])))
    factor = cho_factor(x.T @ x + alpha / beta * identity)
    return cho_solve(factor, y @ x), cho_solve(factor, identity) / beta


@right_answer("posterior")
def by_conditioning_in_place(x, y, alpha, beta):
    x /= np.sqrt(alpha)
    gain = np.linalg.solve(x @ x.T + np.eye(len(y)) / beta, x).T
    return gain @ y / np.sqrt(alpha), (np.eye(x.shape[1]) - gain @ x) / alpha


@wrong_answer("posterior")
def through_least_squares(x, y, alpha, beta):
    cov = np.linalg.inv(alpha * np.eye(x.shape[1]) + beta * x.T @ x)
    return np.linalg.lstsq(x, y)[0], cov


@wrong_answer("posterior")
def smaller_side_taken_for_the_weights(x, y, alpha, beta):
    cov = np.linalg.inv(alpha * np.eye(min(x.shape)) + beta * x.T @ x)
    return beta * cov @ x.T @ y, cov


@right_answer("ridge")
def with_appended_rows(x, y, penalty):
    d = x.shape[1]
    rows = np.vstack([x, np.sqrt(penalty) * np.eye(d)])
    return list(np.linalg.lstsq(rows, np.append(y, np.zeros(d)))[0])


@right_answer("ridge")
def by_singular_values_in_float32(x, y, penalty):
    u, s, vt = np.linalg.svd(x.astype(np.float32), full_matrices=False)
    return vt.T @ (s / (s**2 + penalty) * (u.T @ y.astype(np.float32)))


@right_answer("ridge")
def by_numerical_minimisation(x, y, penalty):
    return minimize(lambda w: np.sum((y - x @ w) ** 2) + penalty * w @ w, np.zeros(x.shape[1])).x


@wrong_answer("ridge")
def first_weight_not_penalised(x, y, penalty):
    return np.linalg.solve(x.T @ x + penalty * np.diag(np.arange(x.shape[1]) > 0), x.T @ y)


@right_answer("variance_drop")
def by_inverting_again_in_float32(cov, beta, new_input, queries):
    cov, u, queries = (a.astype(np.float32) for a in (cov, new_input, queries))
    after = np.linalg.inv(np.linalg.inv(cov) + beta * np.outer(u, u))
    return np.diag(queries @ cov @ queries.T) - np.diag(queries @ after @ queries.T)


@right_answer("variance_drop")
def query_by_query(s, beta, x, points):
    return [beta * (q @ s @ x) ** 2 / (1 + beta * x @ s @ x) for q in points]


@right_answer("variance_drop")
def by_updating_in_place(cov, beta, new_input, queries):
    before = 1 / beta + np.einsum("ij,jk,ik->i", queries, cov, queries)
    cov -= cov @ np.outer(new_input, new_input) @ cov / (1 / beta + new_input @ cov @ new_input)
    return before - (1 / beta + np.einsum("ij,jk,ik->i", queries, cov, queries))


@wrong_answer("variance_drop")
def query_in_the_denominator(cov, beta, new_input, queries):
    return [beta * (q @ cov @ new_input) ** 2 / (1 + beta * q @ cov @ q) for q in queries]


@right_answer("posterior")
def posterior_from_the_release_alone(x, y, alpha, beta):
    cov = np.eye(x.shape[1]) / alpha
    for row in x:
        gain = cov @ row
        cov -= beta * np.outer(gain, gain) / (1 + beta * row @ gain)
    return beta * cov @ x.T @ y, cov


@right_answer("ridge")
def ridge_from_the_release_alone(x, y, penalty):
    return minimize(lambda w: np.sum((y - x @ w) ** 2) + penalty * w @ w, np.zeros(x.shape[1])).x


@right_answer("variance_drop")
def variance_drop_from_the_release_alone(cov, beta, new_input, queries):
    after = np.linalg.inv(np.linalg.inv(cov) + beta * np.outer(new_input, new_input))
    return [q @ cov @ q - q @ after @ q for q in queries]


@wrong_answer("posterior")
def thin_svd_loses_the_unseen_directions(x, y, alpha, beta):
    _, singular, rows = np.linalg.svd(x, full_matrices=False)
    cov = rows.T @ np.diag(1 / (alpha + beta * singular**2)) @ rows
    return beta * cov @ x.T @ y, cov
