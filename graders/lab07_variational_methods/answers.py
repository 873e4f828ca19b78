import itertools
import math

import numpy as np
from scipy import integrate, special, stats

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = dict.fromkeys(
    [
        "elbo: tau.T @ adjacency -> tau.T @ adjacency.T",
        "elbo: tau.T @ (1 - adjacency - np.eye(len(tau))) "
        "-> tau.T @ (1 - adjacency - np.eye(len(tau))).T",
        "icl: members.T @ adjacency -> members.T @ adjacency.T",
        "icl: members.T @ (1 - np.eye(n)) -> members.T @ (1 - np.eye(n)).T",
    ],
    "The matrix is symmetric.",
)


@right_answer("elbo")
def pair_by_pair(x, beliefs, alpha, pi):
    total = sum(
        t * math.log(a / t) for row in beliefs for t, a in zip(row, alpha, strict=True) if t
    )
    for i, j in itertools.combinations(range(len(x)), 2):
        total += beliefs[i] @ np.log(pi if x[i, j] else 1 - pi) @ beliefs[j]
    return float(total)


@right_answer("elbo")
def upper_triangle_in_float32(adjacency, tau, proportions, connections):
    x, tau, alpha, pi = (a.astype(np.float32) for a in (adjacency, tau, proportions, connections))
    pairs = x * (tau @ np.log(pi) @ tau.T) + (1 - x) * (tau @ np.log1p(-pi) @ tau.T)
    return np.triu(pairs, 1).sum() - special.rel_entr(tau, alpha).sum()


@right_answer("elbo")
def clipped_in_place(adjacency, tau, proportions, connections):
    np.clip(tau, 1e-8, 1, out=tau)
    apart = 1 - adjacency
    np.fill_diagonal(apart, 0)
    logs = np.log([connections, 1 - connections])
    pairs = np.einsum("sij,ik,jl,skl", [adjacency, apart], tau, tau, logs)
    return pairs / 2 + np.sum(tau * np.log(proportions / tau))


@wrong_answer("elbo")
def logarithm_outside_the_expectation(adjacency, tau, proportions, connections):
    chances = tau @ connections @ tau.T
    pairs = np.triu(np.log(np.where(adjacency, chances, 1 - chances)), 1)
    return pairs.sum() - special.rel_entr(tau, proportions).sum()


@wrong_answer("elbo")
def class_pairs_in_one_order(adjacency, tau, proportions, connections):
    total = -special.rel_entr(tau, proportions).sum()
    for i, j in itertools.combinations(range(len(tau)), 2):
        logs = np.log(connections if adjacency[i, j] else 1 - connections)
        total += tau[i] @ np.triu(logs) @ tau[j]
    return total


def penalty(n, k):
    return (k - 1) / 2 * math.log(n) + k * (k + 1) / 4 * math.log(math.comb(n, 2))


@right_answer("icl")
def with_a_dictionary_of_blocks(x, z):
    blocks, z = {}, z.tolist()
    for i, j in itertools.combinations(range(len(z)), 2):
        blocks.setdefault(frozenset([z[i], z[j]]), []).append(x[i, j])
    fit = sum(
        math.log(group.count(v) / len(group)) for group in [z, *blocks.values()] for v in group
    )
    return fit - penalty(len(z), len(set(z)))


def clipped_fit(adjacency, labels, floor):
    members, n = np.eye(labels.max() + 1)[labels], len(labels)
    pairs = members.T @ (1 - np.eye(n)) @ members
    chances = (members.T @ adjacency @ members / np.maximum(pairs, 1)).clip(floor, 1 - floor)
    logs = stats.bernoulli.logpmf(adjacency, chances[labels][:, labels])
    return np.triu(logs, 1).sum() + np.log(members.mean(axis=0)[labels]).sum()


@right_answer("icl")
def with_clipped_probabilities(adjacency, labels):
    return clipped_fit(adjacency, labels, 1e-6) - penalty(len(labels), labels.max() + 1)


@right_answer("icl")
def with_entropies_in_float32(adjacency, labels):
    sizes = np.bincount(labels)
    fit = -len(labels) * stats.entropy(sizes)
    for a, b in itertools.combinations_with_replacement(range(len(sizes)), 2):
        block = adjacency[np.ix_(labels == a, labels == b)]
        block = block[np.triu_indices(len(block), 1)] if a == b else block
        if block.size:
            fit -= block.size * stats.bernoulli(block.mean()).entropy()
    return np.float32(fit - penalty(len(labels), len(sizes)))


@wrong_answer("icl")
def clipped_coarsely(adjacency, labels):
    return clipped_fit(adjacency, labels, 0.01) - penalty(len(labels), labels.max() + 1)


@wrong_answer("icl")
def penalty_of_a_directed_graph(adjacency, labels):
    n, k = len(labels), labels.max() + 1
    charge = (k - 1) / 2 * np.log(n) + k**2 / 2 * np.log(n * (n - 1))
    return clipped_fit(adjacency, labels, 1e-9) - charge


@right_answer("probit_moments")
def on_a_grid(m, v, a, b):
    theta = m + math.sqrt(v) * np.linspace(-80, 80, 16001)
    weights = special.softmax(special.log_ndtr(a * theta + b) - (theta - m) ** 2 / (2 * v))
    return [weights @ theta, weights @ (theta - weights @ theta) ** 2]


@right_answer("probit_moments")
def with_erfcx_returned_in_float32(mean, variance, slope, offset):
    rate = slope / math.sqrt(1 + slope * slope * variance)
    z = rate * (mean + offset / slope)
    ratio = math.sqrt(2 / math.pi) / special.erfcx(-z / math.sqrt(2))
    first, second = rate * ratio, -(rate**2) * ratio * (z + ratio)
    return np.array([mean + variance * first, variance + variance**2 * second], np.float32)


def from_ratio(ratio_at, m, v, a, b):
    c = math.sqrt(1 + a * a * v)
    z = (a * m + b) / c
    ratio = ratio_at(z)
    return m + a * v / c * ratio, v - (a * v / c) ** 2 * ratio * (z + ratio)


@right_answer("probit_moments")
def with_a_series_in_the_tail(m, v, a, b):
    def ratio_at(z):
        return -z - 1 / z + 2 / z**3 if z < -30 else stats.norm.pdf(z) / stats.norm.cdf(z)

    return from_ratio(ratio_at, m, v, a, b)


@wrong_answer("probit_moments")
def denominator_padded(m, v, a, b):
    return from_ratio(lambda z: stats.norm.pdf(z) / (stats.norm.cdf(z) + 1e-300), m, v, a, b)


@wrong_answer("probit_moments")
def tail_taken_for_a_line(m, v, a, b):
    return from_ratio(lambda z: -z if z < -30 else stats.norm.pdf(z) / special.ndtr(z), m, v, a, b)


@wrong_answer("probit_moments")
def tilted_law_not_normalised(m, v, a, b):
    theta = m + math.sqrt(v) * np.linspace(-8, 8, 801)
    density = stats.norm.pdf(theta, m, math.sqrt(v)) * special.ndtr(a * theta + b)
    mean = integrate.trapezoid(theta * density, theta)
    return mean, integrate.trapezoid((theta - mean) ** 2 * density, theta)


@right_answer("ep_update")
def with_scalars(prior, sites, index, moments, damping):
    r, s = (prior[c] + sum(t[c] for j, t in enumerate(sites) if j != index) for c in (0, 1))
    old_r, old_s = sites[index]
    if not r > 0:
        return old_r, old_s
    m, v = moments(s / r, 1 / r)
    return old_r + damping * (1 / v - r - old_r), old_s + damping * (m / v - s - old_s)


@right_answer("ep_update")
def by_the_change_in_q_in_place(prior, sites, i, tilt, step):
    prior += sites.sum(axis=0)
    r, s = prior - sites[i]
    if r > 1e-12:
        mean, variance = tilt(s / r, 1 / r)
        sites[i] += step * ([1 / variance, mean / variance] - prior)
    return sites[i]


@right_answer("ep_update")
def with_delete_in_float32(prior, sites, i, tilt, step):
    rest = np.vstack([prior, np.delete(sites, i, axis=0)]).astype(np.float32).sum(axis=0)
    if rest[0] <= 0:
        return sites[i].tolist()
    mean, variance = tilt(rest[1] / rest[0], 1 / rest[0])
    return np.average([sites[i], [1 / variance, mean / variance] - rest], 0, [1 - step, step])


@wrong_answer("ep_update")
def moments_damped(prior, sites, i, tilt, step):
    q = prior + sites.sum(axis=0)
    r, s = q - sites[i]
    if r <= 0:
        return sites[i]
    m, v = step * np.array(tilt(s / r, 1 / r)) + (1 - step) * np.array([q[1], 1]) / q[0]
    return 1 / v - r, m / v - s


@wrong_answer("ep_update")
def only_the_precision_damped(prior, sites, i, tilt, step):
    r, s = prior + sites.sum(axis=0) - sites[i]
    if r <= 0:
        return sites[i]
    m, v = tilt(s / r, 1 / r)
    return (1 - step) * sites[i, 0] + step * (1 / v - r), m / v - s


@right_answer("ep_sweeps")
def with_lists(prior, n, update, passes):
    sites, rows = [(0.0, 0.0)] * n, []
    while len(rows) < passes:
        for i in range(n):
            sites[i] = tuple(update(np.array(sites), i))
        r, s = map(sum, zip(prior, *sites, strict=True))
        rows.append((s / r, 1 / r))
    return rows


@right_answer("ep_sweeps")
def with_a_running_total_in_place(prior, count, update, sweeps):
    sites, history = np.zeros((count, 2)), np.empty((sweeps, 2))
    for sweep, i in np.ndindex(sweeps, count):
        new = update(sites.copy(), i)
        prior += new - sites[i]
        sites[i] = new
        history[sweep] = prior[1] / prior[0], 1 / prior[0]
    return history


@right_answer("ep_sweeps")
def converted_at_the_end_in_float32(prior, count, update, sweeps):
    sites, totals = np.zeros((count, 2), np.float32), []
    for k in range(sweeps * count):
        sites[k % count] = update(sites, k % count)
        totals.append(sites.sum(axis=0))
    r, s = (prior + totals[count - 1 :: count]).T
    return np.column_stack([s / r, 1 / r])


@right_answer("elbo")
def elbo_from_the_release_alone(adjacency, tau, proportions, connections):
    total = (tau * np.log(proportions)).sum() - special.xlogy(tau, tau).sum()
    for i in range(len(tau)):
        for j in range(i):
            total += tau[i] @ np.log(connections if adjacency[i, j] else 1 - connections) @ tau[j]
    return total


@right_answer("icl")
def icl_from_the_release_alone(adjacency, labels):
    n, count = len(labels), labels.max() + 1
    sizes = np.bincount(labels)
    total = sizes @ np.log(sizes / n)
    for a in range(count):
        for b in range(a, count):
            e, m = adjacency[np.ix_(labels == a, labels == b)].sum(), sizes[a] * sizes[b]
            if a == b:
                e, m = e / 2, (m - sizes[a]) / 2
            if 0 < e < m:
                total += e * np.log(e / m) + (m - e) * np.log(1 - e / m)
    return total - (count - 1) / 2 * np.log(n) - count * (count + 1) / 4 * np.log(n * (n - 1) / 2)


@right_answer("probit_moments")
def probit_moments_from_the_release_alone(mean, variance, slope, offset):
    c = (1 + slope**2 * variance) ** 0.5
    z = (slope * mean + offset) / c
    rho = np.exp(stats.norm.logpdf(z) - stats.norm.logcdf(z))
    gain = variance * slope / c
    return mean + gain * rho, variance - gain**2 * rho * (z + rho)


@right_answer("ep_update")
def ep_update_from_the_release_alone(prior, sites, i, tilt, step):
    r, s = prior + np.delete(sites, i, axis=0).sum(axis=0)
    if r <= 0:
        return sites[i]
    m, v = tilt(s / r, 1 / r)
    sites[i] = (1 - step) * sites[i] + step * np.array([1 / v - r, m / v - s])
    return sites[i]


@right_answer("ep_sweeps")
def ep_sweeps_from_the_release_alone(prior, count, update, sweeps):
    sites, rows = np.zeros((count, 2)), []
    for _ in range(sweeps):
        for i in range(count):
            sites[i] = update(sites, i)
        r, s = prior + sites.sum(axis=0)
        rows.append((s / r, 1 / r))
    return rows
