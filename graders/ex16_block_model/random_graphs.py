"""For the block model: random inputs, and the tests of a student's graphs and of their splits."""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from pgmlab.grading import Answer, Cases, Rng, as_array, bernstein_margin, require, require_within
from reference.arrays import Array, IntArray
from reference.sbm import Adjacency


def draw_many(sample: Callable, labels: IntArray, connections: Array, rng: Rng, n: int) -> Array:
    graphs = [sample(labels.copy(), connections.copy(), rng) for _ in range(n)]
    return np.array([x.toarray() if sparse.issparse(x) else np.asarray(x) for x in graphs], float)


def draw_graphs(answer: Answer, labels: IntArray, connections: Array, rng: Rng, n: int) -> Array:
    shape = (len(labels), len(labels))
    as_array(answer(labels, connections, rng), shape)  # for a plainer message
    return as_array(answer.via(draw_many, labels, connections, rng, n), (n, *shape))


def rule_out(found: bool | np.bool_, what: str) -> None:
    """A yes-or-no statistic, so that the known mistake with the same symptom is named."""
    require_within(found, 0, 0.5, f"{what} (1 for yes, 0 for no)")


def require_simple(graphs: Array) -> None:
    rule_out(np.any(graphs != graphs.transpose(0, 2, 1)), "A matrix is not symmetric")
    rule_out(graphs.diagonal(axis1=1, axis2=2).any(), "A node is joined to itself")
    rule_out(not np.isin(graphs, [0, 1]).all(), "An entry is neither 0 nor 1")


def require_share(share: Array, chance: Array | float, trials: Array | int, what: str) -> None:
    """Of independent trials. Each entry fails a right answer with probability at most 1e-9."""
    margin = np.vectorize(bernstein_margin)(chance * (1 - chance), 1, trials, 1e-9)
    require_within(share, chance, margin, what)


def require_independent_edges(graphs: Array, labels: IntArray, connections: Array) -> None:
    members = np.eye(len(connections))[labels]
    sizes = members.sum(axis=0)
    ordered_pairs = np.outer(sizes, sizes) - np.diag(sizes)
    pairs = ordered_pairs / (1 + np.eye(len(sizes)))
    edges = members.T @ graphs @ members
    require_share(
        edges.mean(axis=0) / ordered_pairs,
        connections,
        pairs * len(graphs),
        "The share of the pairs that are joined, for the two classes where it is furthest off",
    )
    i, j = np.triu_indices(len(labels), 1)
    require_share(
        graphs[:, i, j].mean(axis=0),
        connections[labels[i], labels[j]],
        len(graphs),
        "How often two given nodes are joined, for the pair where it is furthest off",
    )
    # A fixed number of edges varies too little, and edges that share a draw vary too much.
    n, p = int(pairs[0, 1]), connections[0, 1]
    usual = [k for k in range(n + 1) if (k - n * p) ** 2 <= n * p * (1 - p)]
    require_share(
        np.isin(edges[:, 0, 1], usual).mean(),
        sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in usual),
        len(graphs),
        "How often the number of edges between two classes is within one deviation of its mean",
    )


def require_communities(value: object, truth: IntArray, adjacency: sparse.csr_array) -> None:
    """At least 93% of the nodes are placed right, whatever the two groups are called."""
    labels = as_array(value, truth.shape)
    groups = len(np.unique(labels))
    rule_out(groups > len(labels) / 2, "The labels are real numbers")
    rule_out(groups == 1, "All the nodes have one label")
    require(groups == 2, f"Expected two different labels, got {groups}.")
    split = labels == labels[0]
    placed = agreement(split, truth)
    if placed < 0.93:
        vectors = np.linalg.eigh(adjacency.toarray())[1]
        if is_a_cut(split, vectors[:, -2]):
            rule_out(abs(split.mean() - 0.5) < 0.01, "The two groups are forced to be equal")
        else:
            rule_out(is_a_cut(split, vectors[:, -1]), "The split follows the first eigenvector")
            follows = np.corrcoef(split, vectors[:, :2].T)[0, 1:] ** 2
            rule_out(follows.sum() > 0.3, "The split follows the two lowest eigenvectors")
    require_within(placed, 1, 0.07, "The share of nodes placed in their own community")


def require_ranking_by_value(value: object, sides: IntArray) -> None:
    """`sides` is the split that belongs to a large negative eigenvalue."""
    labels = as_array(value, sides.shape)
    rule_out(
        agreement(labels == labels[0], sides) > 0.93, "The split follows a negative eigenvalue"
    )


def agreement(split: np.ndarray, truth: IntArray) -> float:
    return float(max(np.mean(split == truth), np.mean(split != truth)))


def is_a_cut(split: np.ndarray, vector: Array) -> bool:
    """Whether some threshold on the vector gives this split."""
    return np.count_nonzero(np.diff(split[np.argsort(vector)])) == 1


def shuffled_labels(rng: Rng, sizes: list[int]) -> IntArray:
    return rng.permutation(np.repeat(np.arange(len(sizes)), sizes))


def small_graphs(rng: Rng) -> Cases:
    """Small and dense, with unequal classes: on a large sparse graph, most mistakes hardly show."""
    for nodes, classes in [(5, 2), (8, 3), (30, 4)]:
        upper = np.triu(rng.random((nodes, nodes)) < 0.45, 1)
        upper[0, 1] = True
        tau = rng.dirichlet(np.linspace(0.5, 1.5, classes), nodes)
        yield sparse.csr_array(upper | upper.T, dtype=float), tau


def with_parameters(rng: Rng, graphs: Cases, low: float, high: float) -> Cases:
    for adjacency, tau in graphs:
        classes = tau.shape[1]
        upper = np.triu(rng.uniform(low, high, (classes, classes)))
        yield adjacency, tau, rng.dirichlet(np.full(classes, 3.0)), np.maximum(upper, upper.T)


def size_if_sparse(sample: Callable, labels: IntArray, connections: Array, rng: Rng) -> object:
    graph = sample(labels, connections, rng)
    return [*graph.shape, int((graph != 0).sum())] if sparse.issparse(graph) else None


def with_stand_ins(fit: Callable, adjacency: Adjacency, labels: IntArray, rounds: int) -> Array:
    """The real steps must not enter the sandbox. These settle slowly, so every call shows."""

    def m_step(adjacency: Adjacency, tau: Array) -> tuple[Array, Array]:
        return np.square(tau).sum(axis=0) / np.square(tau).sum(), tau.T @ tau / len(tau)

    def e_step(adjacency: Adjacency, tau: Array, proportions: Array, connections: Array) -> Array:
        moved = tau + 0.05 * proportions + 0.05 * (adjacency @ tau) @ connections
        return moved / moved.sum(axis=1, keepdims=True)

    return fit(adjacency, labels, m_step, e_step, rounds)
