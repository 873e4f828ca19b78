import math

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, log_expit

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = dict.fromkeys(
    [
        "objective: x @ w -> x @ w.T",
        "newton_step: -x @ w -> -x @ w.T",
        "newton_step: x.T @ (y - p) -> x.T @ (y - p).T",
    ],
    "A vector is its own transpose.",
)


@right_answer("objective")
def with_a_loop(weights, inputs, labels, strength):
    total = -strength * sum(v * v for v in weights) / 2
    for row, label in zip(inputs, labels, strict=True):
        margin = float(row @ weights) * (1 if label else -1)
        total += min(margin, 0) - math.log1p(math.exp(-abs(margin)))
    return total


@right_answer("objective")
def with_scipy_in_float32(w, x, y, penalty):
    z = (x @ w).astype(np.float32)
    return np.where(y, log_expit(z), log_expit(-z)).sum() - np.float32(penalty * w @ w / 2)


@right_answer("objective")
def in_place_with_an_asymptote(w, x, y, penalty):
    x[y == 1] *= -1
    z = x @ w
    return -np.where(z > 30, z, np.log(1 + np.exp(z))).sum() - penalty / 2 * np.linalg.norm(w) ** 2


@wrong_answer("objective")
def probabilities_clipped(w, x, y, penalty):
    p = np.clip(expit(x @ w), 1e-15, 1 - 1e-15)
    return y @ np.log(p) + (1 - y) @ np.log(1 - p) - penalty * w @ w / 2


@wrong_answer("objective")
def labels_taken_as_signs(w, x, y, penalty):
    return log_expit(y * (x @ w)).sum() - penalty * w @ w / 2


@right_answer("newton_step")
def reweighted_least_squares(w, x, y, penalty):
    p = expit(x @ w)
    weights = np.diag(p * (1 - p))
    factor = cho_factor(x.T @ weights @ x + (penalty + 1e-10) * np.eye(len(w)))
    return cho_solve(factor, x.T @ (weights @ x @ w + y - p))


@right_answer("newton_step")
def point_by_point_in_place(w, x, y, penalty):
    gradient, hessian = penalty * w, penalty * np.eye(len(w))
    for row, label in zip(x, y, strict=True):
        p = 1 / (1 + math.exp(-row @ w))
        gradient += (p - label) * row
        hessian += p * (1 - p) * np.outer(row, row)
    w -= np.linalg.inv(hessian) @ gradient
    return w.tolist()


@right_answer("newton_step")
def with_einsum_in_float32(w, x, y, penalty):
    w, x, y = (a.astype(np.float32) for a in (w, x, y))
    p = expit(x @ w)
    curvature = np.einsum("i,ij,ik->jk", p - p * p, x, x) + penalty * np.eye(len(w), dtype=w.dtype)
    return w + np.linalg.solve(curvature, (y - p) @ x - penalty * w)


@wrong_answer("newton_step")
def first_weight_not_penalised(w, x, y, penalty):
    p, ridge = expit(x @ w), penalty * np.diag(np.arange(len(w)) > 0)
    return w + np.linalg.solve((x.T * p * (1 - p)) @ x + ridge, (y - p) @ x - ridge @ w)


@wrong_answer("newton_step")
def a_floor_under_the_penalty(w, x, y, penalty):
    p, penalty = expit(x @ w), max(penalty, 1e-3)
    curvature = (x.T * p * (1 - p)) @ x + penalty * np.eye(len(w))
    return w + np.linalg.solve(curvature, (y - p) @ x - penalty * w)


@wrong_answer("newton_step")
def diagonal_of_the_hessian(w, x, y, penalty):
    p = expit(x @ w)
    return w + ((y - p) @ x - penalty * w) / ((p * (1 - p)) @ x**2 + penalty)


@right_answer("newton_path")
def with_lists_and_while(update, w, tol, limit):
    rows, length = [list(w)], math.inf
    while length >= tol and len(rows) <= limit:
        rows.append(list(update(rows[-1])))
        length = math.dist(rows[-1], rows[-2])
    return rows


@right_answer("newton_path")
def recursively(step, start, tolerance, max_steps):
    def after(w, left):
        new = step(w)
        is_last = left == 1 or np.sum((new - w) ** 2) <= tolerance**2
        return [new] if is_last else [new, *after(new, left - 1)]

    return [start, *after(start, max_steps)]


@right_answer("newton_path")
def preallocated_in_float32(step, start, tolerance, max_steps):
    path = np.tile(start.astype(np.float32), (max_steps + 1, 1))
    for k in range(1, max_steps + 1):
        path[k] = step(path[k - 1])
        if np.linalg.norm(path[k] - path[k - 1]) < tolerance:
            return path[: k + 1]
    return path


@wrong_answer("newton_path")
def largest_coordinate_for_the_length(step, start, tolerance, max_steps):
    path = [start, step(start)]
    while len(path) <= max_steps and np.abs(path[-1] - path[-2]).max() >= tolerance:
        path.append(step(path[-1]))
    return path


@wrong_answer("newton_path")
def change_of_the_norm_for_the_length(step, start, tolerance, max_steps):
    path, norm = [start, step(start)], np.linalg.norm
    while len(path) <= max_steps and abs(norm(path[-1]) - norm(path[-2])) >= tolerance:
        path.append(step(path[-1]))
    return path


@right_answer("objective")
def objective_from_the_release_alone(w, x, y, penalty):
    total = 0
    for row, label in zip(x, y, strict=True):
        margin = row @ w if label == 1 else -row @ w
        total += margin if margin < -30 else -np.log(1 + np.exp(-margin))
    return total - penalty / 2 * np.linalg.norm(w) ** 2


@right_answer("newton_step")
def newton_step_from_the_release_alone(w, x, y, penalty):
    p = 1 / (1 + np.exp(-x @ w))
    hessian = -x.T @ np.diag(p * (1 - p)) @ x - penalty * np.eye(len(w))
    w -= np.linalg.inv(hessian) @ (x.T @ (y - p) - penalty * w)
    return w


@right_answer("newton_path")
def newton_path_from_the_release_alone(step, start, tolerance, max_steps):
    path = [start]
    while len(path) <= max_steps:
        path.append(step(path[-1]))
        if np.linalg.norm(path[-1] - path[-2]) < tolerance:
            break
    return np.vstack(path)
