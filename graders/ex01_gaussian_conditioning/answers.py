import numpy as np
from scipy.linalg import cho_factor, cho_solve

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = {
    "condition: gain @ (values - mean[observed]) -> gain @ (values - mean[observed]).T": (
        "A vector is its own transpose."
    ),
}


@right_answer("condition")
def from_the_precision_in_float32(mu, sigma, b, x_b):
    a = [i for i in range(len(mu)) if i not in b]
    precision = np.linalg.inv(sigma.astype(np.float32))
    cov = np.linalg.inv(precision[a][:, a])
    return mu[a] - cov @ precision[a][:, b] @ (x_b - mu[b]).astype(np.float32), cov


@right_answer("condition")
def one_coordinate_at_a_time_in_place(mean, cov, observed, values):
    for index, value in zip(observed, values, strict=True):
        gain = cov[:, index] / cov[index, index]
        mean += gain * (value - mean[index])
        cov -= np.outer(gain, cov[index])
    rest = sorted(set(range(len(mean))) - set(observed))
    return [[mean[i] for i in rest], [[cov[i, j] for j in rest] for i in rest]]


@right_answer("condition")
def with_a_mask_and_a_jittered_cholesky(mean, cov, observed, values):
    seen = np.isin(np.arange(len(mean)), observed)
    factor = cho_factor(cov[seen][:, seen] + 1e-6 * np.eye(len(observed)))
    cross = cov[~seen][:, seen]
    news = values[np.argsort(observed)] - mean[seen]
    return (
        mean[~seen] + cross @ cho_solve(factor, news),
        cov[~seen][:, ~seen] - cross @ cho_solve(factor, cross.T),
    )


@wrong_answer("condition")
def the_last_coordinates_assumed(mean, cov, observed, values):
    k = len(mean) - len(observed)
    gain = cov[:k, k:] @ np.linalg.inv(cov[k:, k:])
    return mean[:k] + gain @ (values - mean[k:]), cov[:k, :k] - gain @ cov[k:, :k]


@wrong_answer("condition")
def the_rest_in_the_order_of_a_set(mean, cov, observed, values):
    rest = list(set(range(len(mean))) - set(observed))
    gain = cov[rest][:, observed] @ np.linalg.inv(cov[observed][:, observed])
    shift = gain @ (values - mean[observed])
    return mean[rest] + shift, cov[rest][:, rest] - gain @ cov[observed][:, rest]


@wrong_answer("condition")
def correlations_of_the_rest_dropped(mean, cov, observed, values):
    rest = np.delete(np.arange(len(mean)), observed)
    gain = cov[rest][:, observed] @ np.linalg.inv(cov[observed][:, observed])
    variances = np.diag(cov[rest][:, rest] - gain @ cov[observed][:, rest])
    return mean[rest] + gain @ (values - mean[observed]), np.diag(variances)


@right_answer("condition")
def condition_from_the_release_alone(mean, cov, observed, values):
    rest = [i for i in range(len(mean)) if i not in observed]
    precision = np.linalg.inv(cov)
    new_cov = np.linalg.inv(precision[rest][:, rest])
    values -= mean[observed]
    return mean[rest] - new_cov @ precision[rest][:, observed] @ values, new_cov


@wrong_answer("condition")
def a_mask_for_one_side_of_the_covariance(mean, cov, observed, values):
    rest = ~np.isin(np.arange(len(mean)), observed)
    gain = cov[rest][:, observed] @ np.linalg.inv(cov[observed][:, observed])
    shift = gain @ (values - mean[observed])
    return mean[rest] + shift, cov[rest][:, rest] - gain @ cov[~rest][:, rest]
