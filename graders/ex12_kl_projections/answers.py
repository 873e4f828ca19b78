import math

import numpy as np
from scipy.integrate import simpson
from scipy.optimize import differential_evolution, minimize
from scipy.special import rel_entr

from pgmlab.grading import right_answer, wrong_answer


@right_answer("kl_both_ways")
def lists_and_loops(lp, lq, grid):
    def one_way(first, second):
        terms = [math.exp(a) * (a - b) for a, b in zip(first, second, strict=True)]
        return sum(terms) * (grid[-1] - grid[0]) / (len(grid) - 1)

    return [one_way(lp, lq), one_way(lq, lp)]


@right_answer("kl_both_ways")
def simpsons_rule(log_p, log_q, x):
    logs = np.stack([log_p, log_q])
    return simpson(np.exp(logs) * (logs - logs[::-1]), x=x)


@right_answer("kl_both_ways")
def renormalised_in_float32_and_in_place(log_p, log_q, x):
    p, q = np.exp(log_p, dtype=np.float32), np.exp(log_q, dtype=np.float32)
    log_p -= log_q
    return p @ log_p.astype(np.float32) / p.sum(), -q @ log_p.astype(np.float32) / q.sum()


@wrong_answer("kl_both_ways")
def underflow_hidden(log_p, log_q, x):
    p, q = np.exp(log_p) + 1e-300, np.exp(log_q) + 1e-300
    return rel_entr(p, q).sum() * (x[1] - x[0]), rel_entr(q, p).sum() * (x[1] - x[0])


@wrong_answer("kl_both_ways")
def underflow_masked(log_p, log_q, x):
    p, q = np.exp(log_p), np.exp(log_q)
    p, q = p[(p > 0) & (q > 0)], q[(p > 0) & (q > 0)]
    return rel_entr(p, q).sum() * (x[1] - x[0]), rel_entr(q, p).sum() * (x[1] - x[0])


@wrong_answer("kl_both_ways")
def one_interval_too_many(log_p, log_q, x):
    step = (x[-1] - x[0]) / len(x)
    return step * np.exp(log_p) @ (log_p - log_q), step * np.exp(log_q) @ (log_q - log_p)


@right_answer("forward_projection")
def from_the_mean_square(w, m, v):
    mean = sum(a * b for a, b in zip(w, m, strict=True))
    return [mean, sum(a * (b * b + c) for a, b, c in zip(w, m, v, strict=True)) - mean**2]


@right_answer("forward_projection")
def in_float32_and_in_place(weights, means, variances):
    mean = np.average(means, weights=weights)
    means -= mean
    variances += means**2
    return np.array([mean, weights @ variances], np.float32)


@right_answer("forward_projection")
def minimised_numerically(weights, means, variances):
    x = np.linspace(-30, 30, 1201)
    p = np.exp(-((x[:, None] - means) ** 2) / (2 * variances)) @ (weights / np.sqrt(variances))

    def cross_entropy(theta):
        return theta[1] + p @ (x - theta[0]) ** 2 / p.sum() / np.exp(theta[1])

    mean, log_variance = minimize(cross_entropy, [0, 3]).x
    return mean, np.exp(log_variance)


@wrong_answer("forward_projection")
def deviation_returned(weights, means, variances):
    return weights @ means, np.sqrt(weights @ (variances + (means - weights @ means) ** 2))


@wrong_answer("forward_projection")
def spread_not_weighted(weights, means, variances):
    return weights @ means, weights @ variances + means.var()


@right_answer("reverse_projection")
def simplex_on_the_variance_itself(objective, weights, means, variances):
    mean = weights @ means
    starts = [[m, 1] for m in means[::-1]] + [[mean, weights @ (variances + (means - mean) ** 2)]]
    fits = [minimize(lambda q: objective(*q), start, method="Nelder-Mead") for start in starts]
    return min(fits, key=lambda fit: fit.fun).x.astype(np.float32)


@right_answer("reverse_projection")
def bounded_search_on_the_deviation(reverse_kl, weights, means, variances):
    fits = [
        minimize(lambda q: reverse_kl(q[0], q[1] ** 2), start, bounds=[(-9, 9), (0.1, 9)])
        for start in [*zip(means, np.sqrt(variances), strict=True), (0, 4)]
    ]
    mean, deviation = min(fits, key=lambda fit: fit.fun).x
    return [mean, deviation**2]


@right_answer("reverse_projection")
def a_grid_that_zooms_in(reverse_kl, weights, means, variances):
    best, step = (0, 1), 0.5
    for reach in [16, 3, 3, 3]:
        offsets = [step * i for i in range(-reach, reach + 1)]
        grid = [(best[0] + a, best[1] + b / 3) for a in offsets for b in offsets]
        best, step = min(grid, key=lambda q: reverse_kl(q[0], math.exp(q[1]))), step / 3
    return best[0], math.exp(best[1])


@right_answer("reverse_projection")
def global_optimiser_near_each_start(reverse_kl, weights, means, variances):
    fits = [
        differential_evolution(lambda q: reverse_kl(*q), [(m - 2, m + 2), (0.2, 15)], seed=0)
        for m in [*means, weights @ means]
    ]
    return min(fits, key=lambda fit: fit.fun).x


@wrong_answer("reverse_projection")
def from_the_heaviest_component_and_the_whole(reverse_kl, weights, means, variances):
    starts = [[means[weights.argmax()], 1], [means.mean(), means.var()]]
    fits = [minimize(lambda q: reverse_kl(*q), start, method="Nelder-Mead") for start in starts]
    return min(fits, key=lambda fit: fit.fun).x


@wrong_answer("reverse_projection")
def from_the_standard_gaussian(reverse_kl, weights, means, variances):
    return minimize(lambda q: reverse_kl(*q), [0, 1], method="Nelder-Mead").x


@wrong_answer("reverse_projection")
def a_coarse_grid(reverse_kl, weights, means, variances):
    grid = [(mean / 2, variance / 2) for mean in range(-16, 17) for variance in range(1, 21)]
    return min(grid, key=lambda q: reverse_kl(*q))


@right_answer("kl_both_ways")
def kl_both_ways_from_the_release_alone(log_p, log_q, x):
    ratio = log_p - log_q
    return simpson(np.exp(log_p) * ratio, x=x), -simpson(np.exp(log_q) * ratio, x=x)


@right_answer("forward_projection")
def forward_projection_from_the_release_alone(weights, means, variances):
    mean = np.average(means, weights=weights)
    return mean, np.average(variances + (means - mean) ** 2, weights=weights)


@right_answer("reverse_projection")
def reverse_projection_from_the_release_alone(reverse_kl, weights, means, variances):
    centre = weights @ means
    starts = [*zip(means, variances, strict=True)]
    starts.append((centre, weights @ (variances + means**2) - centre**2))
    fits = [
        minimize(lambda t: reverse_kl(*t), start, bounds=[(None, None), (0.01, None)])
        for start in starts
    ]
    return min(fits, key=lambda fit: fit.fun).x


def best_from(reverse_kl, starts):
    fits = [minimize(lambda q: reverse_kl(*q), start, method="Nelder-Mead") for start in starts]
    return min(fits, key=lambda fit: fit.fun).x


@wrong_answer("reverse_projection")
def from_the_modes_of_the_running_example(reverse_kl, weights, means, variances):
    return best_from(reverse_kl, [(-3, 1), (3, 1), (0, 10)])


@wrong_answer("reverse_projection")
def from_four_fixed_starts(reverse_kl, weights, means, variances):
    return best_from(reverse_kl, [(-5, 1), (0, 1), (5, 1), (0, 10)])


@wrong_answer("reverse_projection")
def from_the_outer_components_and_the_whole(reverse_kl, weights, means, variances):
    return best_from(reverse_kl, [(means.min(), 1), (means.max(), 1), (means.mean(), means.var())])
