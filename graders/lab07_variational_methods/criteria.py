"""The block model's bound and ICL, and expectation propagation."""

from collections.abc import Callable

import numpy as np

from graders.shared import block_scores
from graders.shared.handling import keeps_its_size
from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import block_selection, sbm
from reference import expectation_propagation as ep
from reference.arrays import Array

grader = Grader(__file__)
Pair = tuple[float, float]


# By hand


@grader.problems(well_posed=lambda q, site, **_: 0.5 <= 1 / q[1] - site[0] <= 4)
def counts_and_a_site(rng: Rng) -> Problem:
    sizes = rng.choice([3, 4, 5, 6], 2, replace=False)
    pairs = block_selection.block_pairs(sizes)[np.triu_indices(2)].astype(int)
    mean = rng.choice([-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2])
    variance, tilted_variance = rng.choice([0.1, 0.125, 0.2, 0.25, 0.4, 0.5], 2, replace=False)
    return {
        "sizes": sizes,
        "edges": rng.integers(1, pairs),
        "q": [mean, variance],
        "site": [rng.choice([0.5, 1.5, 2, 3, 6]), rng.choice([-3, -2, -1, 1, 2, 3])],
        "tilted": [round(mean + rng.choice([-0.4, -0.2, 0.2, 0.4]), 1), tilted_variance],
    }


def as_matrix(edges: Array) -> Array:
    return edges[[[0, 1], [1, 2]]]


@grader.by_hand(decimals=2)
def hand_icl(sizes: Array, edges: Array) -> float:
    """By hand: the ICL."""
    return block_selection.icl_of_counts(sizes, as_matrix(edges))


@grader.by_hand(decimals=3)
def hand_cavity(q: Array, site: Array) -> Pair:
    """By hand: the cavity's mean and variance."""
    return ep.to_moments(ep.to_natural(*q) - site)


@grader.by_hand(decimals=2, within=0.03, rtol=0.003)
def hand_site(tilted: Array, hand_cavity: Array) -> Array:
    """By hand: the new site."""
    return ep.to_natural(*tilted) - ep.to_natural(*hand_cavity)


# The block model

elbo = grader.function("elbo", sbm.elbo, Close(atol=2e-3))
icl = grader.function("icl", block_selection.icl, Close(atol=5e-3))


def beliefs(rng: Rng) -> Cases:
    for nodes, classes in [(4, 2), (3, 3), (2, 3), (7, 3), (25, 4)]:
        upper = np.triu(rng.uniform(0.1, 0.85, (classes, classes)))
        yield (
            block_scores.labelled_graph(rng, [nodes])[0],
            rng.dirichlet(np.linspace(1, 2, classes), nodes),
            rng.dirichlet(np.linspace(2, 8, classes)),
            np.maximum(upper, upper.T),
        )


@elbo.cases()
def the_bound(rng: Rng) -> Cases:
    """`elbo` is right for any graph, beliefs and parameters."""
    yield from beliefs(rng)
    _, tau, proportions, _ = next(iter(beliefs(rng)))
    connections = np.array([[1e-4, 0.999], [0.999, 0.3]])  # which a coarse clip would move
    yield np.zeros((4, 4)), tau, proportions, connections
    yield 1 - np.eye(4), tau, proportions, connections


@elbo.cases(handled=keeps_its_size)
def certain_nodes(rng: Rng) -> Cases:
    """`elbo` stays right where τ holds zeros."""
    for adjacency, tau, proportions, connections in beliefs(rng):
        tau[::2] = np.eye(tau.shape[1])[tau[::2].argmax(axis=1)]
        yield adjacency, tau, proportions, connections
    yield adjacency, np.eye(4)[rng.choice([0, 1, 3], len(tau))], proportions, connections


@icl.cases()
def penalised_fit(rng: Rng) -> Cases:
    """`icl` is right for any graph and labelling."""
    for sizes in [[3, 4], [6], [4, 4], [7, 4, 5], [9, 5, 14, 7, 6]]:
        yield block_scores.labelled_graph(rng, sizes)


@icl.cases(handled=keeps_its_size)
def extreme_blocks(rng: Rng) -> Cases:
    """`icl` stays right for blocks with no edge, every edge, or no pair."""
    for sizes in [[3, 4, 1], [1, 3, 2], [5, 8, 1, 6]]:
        yield block_scores.extreme_graph(rng, sizes)
    labels = rng.permutation([0, 1, 1, 2, 2, 2, 3])
    yield np.zeros((7, 7)), labels
    yield 1 - np.eye(7), labels


# probit_moments

probit_moments = grader.function("probit_moments", ep.probit_moments, Close(rtol=2e-4, atol=1e-4))


def probit_case(rng: Rng, z: float, sign: int) -> tuple[float, ...]:
    variance, slope, offset = rng.uniform(1.5, 3), sign * rng.uniform(1.3, 2), rng.uniform(0.4, 1)
    return float(z * np.sqrt(1 + slope**2 * variance) - offset) / slope, variance, slope, offset


@probit_moments.cases()
def tilted_moments(rng: Rng) -> Cases:
    """`probit_moments` returns the tilted law's mean and variance."""
    for z, sign in [(0.5, 1), (-0.8, -1), (1.6, -1), (-2.5, 1)]:
        yield probit_case(rng, z, sign)
    yield rng.normal(), rng.uniform(0.1, 0.5), rng.uniform(0.3, 0.7), rng.uniform(-1, -0.3)
    yield rng.normal(), rng.uniform(20, 30), -rng.uniform(0.8, 1.2), 0.0  # a wide cavity


def mean_is_pulled(got: Pair, expected: Pair, mean: float, *_: float) -> bool:
    """A ratio that has underflowed to 0 leaves the mean where it was."""
    return abs(got[0] - mean) >= abs(expected[0] - mean) / 10 - 1e-3


@probit_moments.cases(handled=mean_is_pulled, close=Close(rtol=1e-3, atol=1e-3))
def far_tail(rng: Rng) -> Cases:
    """`probit_moments` stays right far out in the tails."""
    for z, sign in [(-42, 1), (-59, -1), (-9, 1), (45, 1)]:
        yield probit_case(rng, z, sign)


# ep_update

ep_update = grader.function("ep_update", ep.ep_update, Close(rtol=1e-3, atol=1e-4))


def with_a_tilt(
    update: Callable, prior: Array, sites: Array, i: int, step: float, pull: float, ratio: float
) -> Array:
    """The tilted law has the mean m + pull × v and the variance ratio × v."""
    return update(prior, sites, i, lambda m, v: (m + pull * v, ratio * v), step)


@ep_update.cases(via=with_a_tilt)
def new_site(rng: Rng) -> Cases:
    """`ep_update` returns the new site, damped or not."""
    for count, i, step, ratio in [(3, 1, 1.0, 0.6), (1, 0, 0.3, 0.4), (5, 3, 0.8, 2.5)]:
        sites = rng.uniform([0.3, -2], [1.5, 2], (count, 2))
        sites[4:, 0] *= -0.5
        yield rng.uniform([0.3, 0.5], [0.8, 1.5]), sites, i, step, rng.uniform(0.5, 1), ratio
    # The site itself has a negative precision, and has a twin that stays in the cavity.
    sites = rng.uniform([-0.4, -2], [-0.2, 2], (1, 2)).repeat(2, axis=0)
    yield rng.uniform([1.5, -1.5], [2.5, -0.5]), sites, 1, 0.6, rng.uniform(-1, -0.5), 0.7
    yield rng.uniform([0.3, 0.5], [0.8, 1.5]), np.zeros((2, 2)), 0, 1.0, rng.uniform(0.5, 1), 0.5


def skips_the_same(
    got: Array, expected: Array, prior: Array, sites: Array, i: int, *_: float
) -> bool:
    return np.allclose(got, sites[i]) == np.allclose(expected, sites[i])


@ep_update.cases(via=with_a_tilt, handled=skips_the_same)
def improper_cavity(rng: Rng) -> Cases:
    """`ep_update` leaves a site alone when, and only when, its cavity is improper."""
    for precision in [-1.5, -0.125, 0, 0.125]:
        # Eighths add up exactly, in any order.
        prior, sites = rng.integers(2, 12, 2) / 8, rng.integers(14, 30, (3, 2)) / 8
        sites[0, 0] = precision - prior[0] - sites[1, 0]
        yield prior, sites, 2, 0.75, rng.uniform(0.5, 1), 0.5
    # q is improper here, and the cavity is not.
    sites = np.array([[0.5, 1], [-3, rng.uniform(1, 2)]])
    yield rng.uniform(0.3, 0.8, 2), sites, 1, 0.75, rng.uniform(0.5, 1), 0.5


# ep_sweeps

ep_sweeps = grader.function("ep_sweeps", ep.ep_sweeps, Close(atol=1e-5))


def with_an_update(run: Callable, prior: Array, pulls: Array, sweeps: int) -> Array:
    """The real update must not enter the sandbox. This one settles slowly, so every call shows."""

    def update(sites: Array, i: int) -> Array:
        return pulls[i] + 0.5 * np.asarray(sites[i]) + 0.4 * np.mean(sites, axis=0)

    return run(prior, len(pulls), update, sweeps)


@ep_sweeps.cases(via=with_an_update)
def sweeps_in_order(rng: Rng) -> Cases:
    """`ep_sweeps` updates the sites in turn, and records q after each sweep."""
    for count, sweeps in [(3, 1), (1, 3), (2, 2), (5, 4), (2, 25)]:
        yield rng.uniform(0.3, 0.8, 2), rng.uniform([0.2, -1], [1, 3], (count, 2)), sweeps
