"""The known mistakes, which feedback names."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import softmax

from pgmlab.grading import Rng
from reference import sbm
from reference.arrays import Array, IntArray
from reference.sbm import Adjacency

from .criteria import (
    e_step,
    hand_connections,
    hand_threshold,
    m_step,
    sample_graph,
    shares_joined,
    spectral_labels,
    variational_em,
)

# By hand


@hand_threshold.mistake
def degree_taken_for_the_sum(mean_degree: float) -> Array:
    """The mean degree is taken for a + b.

    A node has n/2 possible neighbours in each community, so its mean degree is (a + b)/2.
    """
    return (mean_degree + np.array([1, -1]) * np.sqrt(2 * mean_degree)) / 2


@hand_threshold.mistake
def two_left_out(mean_degree: float) -> Array:
    """A factor 2 is missing from the square of the gap.

    Work out a + b first, and then read the threshold again.
    """
    return mean_degree + np.array([1, -1]) * np.sqrt(2 * mean_degree) / 2


@hand_threshold.mistake
def whole_gap_each_way(mean_degree: float) -> Array:
    """These two are twice too far apart.

    Subtract your b from your a, and put the result into the threshold.
    """
    return mean_degree + np.array([1, -1]) * sbm.threshold_gap(mean_degree)


@hand_connections.mistake
def own_pairs_counted(edges: IntArray) -> Array:
    """Within a class, each node is counted as a pair with itself.

    The graph has no loops, so those pairs are not trials.
    """
    return shares_joined(edges) * [2 / 3, 1, 3 / 4]


@hand_connections.mistake
def edges_once_pairs_twice(edges: IntArray) -> Array:
    """Within a class, the pairs are counted in both orders, but the edges in only one.

    Count the two in the same way.
    """
    return shares_joined(edges) * [1 / 2, 1, 1 / 2]


# sample_graph


def coin_for_each_entry(labels: IntArray, connections: Array, rng: Rng) -> Array:
    return 1.0 * (rng.random((len(labels), len(labels))) < connections[labels][:, labels])


@sample_graph.mistake
def not_symmetric(labels: IntArray, connections: Array, rng: Rng) -> Adjacency:
    """The matrix is not symmetric.

    The graph is undirected: one draw for the pair {i, j} sets two entries.
    """
    return sparse.csr_array(
        coin_for_each_entry(labels, connections, rng) * (1 - np.eye(len(labels)))
    )


@sample_graph.mistake
def loops(labels: IntArray, connections: Array, rng: Rng) -> Adjacency:
    """Some nodes are joined to themselves.

    Only pairs of two different nodes are drawn.
    """
    upper = np.triu(coin_for_each_entry(labels, connections, rng))
    return sparse.csr_array(np.maximum(upper, upper.T))


@sample_graph.mistake
def entries_not_binary(labels: IntArray, connections: Array, rng: Rng) -> Adjacency:
    """Some entries are neither 0 nor 1.

    Draw each pair only once. A sparse matrix adds up the entries that it is given twice.
    """
    return sum(sbm.sample_graph(labels, connections, rng) for _ in range(2))


@sample_graph.mistake
def both_triangles_merged(labels: IntArray, connections: Array, rng: Rng) -> Adjacency:
    """Each pair gets two chances of an edge, which nearly doubles the degrees.

    (i, j) and (j, i) are the same pair: draw it once.
    """
    return sbm.sample_graph(labels, 1 - (1 - connections) ** 2, rng)


# spectral_labels


def eigenvectors(adjacency: sparse.csr_array) -> Array:
    return np.linalg.eigh(adjacency.toarray())[1]


@spectral_labels.mistake
def first_eigenvector(adjacency: sparse.csr_array) -> np.ndarray:
    """The split uses the first eigenvector only, which tells high degrees from low ones.

    The communities are in the second.
    """
    first = eigenvectors(adjacency)[:, -1]
    return first > first.mean()


@spectral_labels.mistake
def one_group(adjacency: sparse.csr_array) -> np.ndarray:
    """All the nodes get the same label.

    The first eigenvector has one sign throughout. Check in which order yours are returned.
    """
    return eigenvectors(adjacency)[:, -1] > 0


@spectral_labels.mistake
def lowest_eigenvalues(adjacency: sparse.csr_array) -> np.ndarray:
    """The split uses the lowest eigenvalues.

    Those suit a Laplacian. For the adjacency matrix, the communities are at the top.
    """
    return eigenvectors(adjacency)[:, 1] > 0


@spectral_labels.mistake
def ranked_by_absolute_value(adjacency: sparse.csr_array) -> np.ndarray:
    """A large negative eigenvalue is taken for one of the two largest.

    `eigsh` ranks by absolute value unless `which` says otherwise, and so does an SVD.
    """
    values, vectors = np.linalg.eigh(adjacency.toarray())
    return vectors[:, np.argsort(np.abs(values))[-2]] > 0


@spectral_labels.mistake
def split_at_the_median(adjacency: sparse.csr_array) -> np.ndarray:
    """The second eigenvector is cut into two equal halves.

    The communities may have different sizes, so the median is not the place to cut.
    """
    second = eigenvectors(adjacency)[:, -2]
    return second > np.median(second)


@spectral_labels.mistake
def not_rounded(adjacency: sparse.csr_array) -> Array:
    """The result holds real numbers, not labels.

    Turn each node's coordinates into a 0 or a 1.
    """
    return eigenvectors(adjacency)[:, -2]


# m_step


@m_step.mistake
def counts_returned(adjacency: Adjacency, tau: Array) -> tuple[Array, Array]:
    """The soft counts are returned as the proportions.

    Proportions add up to 1.
    """
    return tau.sum(axis=0), sbm.m_step(adjacency, tau).connections


@m_step.mistake
def self_pairs_in_the_total(adjacency: Adjacency, tau: Array) -> tuple[Array, Array]:
    """The pairs with j = i are counted in the denominator.

    A node cannot be joined to itself: take those terms out.
    """
    return tau.mean(axis=0), tau.T @ (adjacency @ tau) / np.outer(tau.sum(axis=0), tau.sum(axis=0))


@m_step.mistake
def edges_halved(adjacency: Adjacency, tau: Array) -> tuple[Array, Array]:
    """The connection probabilities are half of what they should be.

    Both sums run over the same ordered pairs.
    """
    return tau.mean(axis=0), sbm.m_step(adjacency, tau).connections / 2


@m_step.mistake
def hard_labels(adjacency: Adjacency, tau: Array) -> tuple[Array, Array]:
    """Each node is given wholly to its likeliest class.

    Every node counts towards every class, by its τ.
    """
    return sbm.m_step(adjacency, np.eye(tau.shape[1])[tau.argmax(axis=1)])


# e_step


def logits(joined: Array, apart: Array, proportions: Array, connections: Array) -> Array:
    return np.log(proportions) + joined @ np.log(connections) + apart @ np.log1p(-connections)


@e_step.mistake
def no_prior(adjacency: Adjacency, tau: Array, proportions: Array, connections: Array) -> Array:
    """The class proportions are left out.

    They are the prior of each node's class.
    """
    return sbm.e_step(adjacency, tau, np.ones_like(proportions), connections)


@e_step.mistake
def edges_only(adjacency: Adjacency, tau: Array, proportions: Array, connections: Array) -> Array:
    """The pairs with no edge are left out.

    A missing edge is an observation too.
    """
    return softmax(logits(adjacency @ tau, 0 * tau, proportions, connections), axis=1)


@e_step.mistake
def own_pair(adjacency: Adjacency, tau: Array, proportions: Array, connections: Array) -> Array:
    """Each node is counted among its own non-neighbours.

    The sum runs over j ≠ i, and 1 − X has ones on its diagonal.
    """
    joined = adjacency @ tau
    return softmax(logits(joined, tau.sum(axis=0) - joined, proportions, connections), axis=1)


@e_step.mistake
def stray_half(adjacency: Adjacency, tau: Array, proportions: Array, connections: Array) -> Array:
    """The sum over the other nodes is halved.

    Each pair that holds node i appears in that sum only once.
    """
    joined = adjacency @ tau
    apart = tau.sum(axis=0) - tau - joined
    return softmax(logits(joined / 2, apart / 2, proportions, connections), axis=1)


@e_step.mistake
def row_by_row(adjacency: Adjacency, tau: Array, proportions: Array, connections: Array) -> Array:
    """Later rows are computed from rows that were already updated.

    That is a sound algorithm, but here every row is to be computed from the τ that is given.
    """
    dense = sparse.csr_array(adjacency).toarray()
    for i in range(len(tau)):
        tau[i] = sbm.node_update(i, dense, tau, proportions, connections)
    return tau


@e_step.mistake
def underflow(adjacency: Adjacency, tau: Array, proportions: Array, connections: Array) -> Array:
    """For a node of high degree every weight underflows to 0, and the result is 0/0.

    Stay with logarithms, and subtract each row's largest before you exponentiate.
    """
    joined = adjacency @ tau
    weights = np.exp(logits(joined, tau.sum(axis=0) - tau - joined, proportions, connections))
    return weights / weights.sum(axis=1, keepdims=True)


# variational_em


@variational_em.mistake
def one_e_step(x: Adjacency, z: IntArray, m_step: Callable, e_step: Callable, rounds: int) -> Array:
    """τ moves by only one E-step in a round.

    A round has five, and each starts from the result of the one before.
    """
    tau = sbm.soft_start(z)
    for _ in range(rounds):
        tau = e_step(x, tau, *m_step(x, tau))
    return tau


@variational_em.mistake
def one_m_step(x: Adjacency, z: IntArray, m_step: Callable, e_step: Callable, rounds: int) -> Array:
    """The parameters are estimated once, and never again.

    Each round starts with an M-step on the current τ.
    """
    parameters = m_step(x, sbm.soft_start(z))
    return sbm.variational_em(x, z, lambda *_: parameters, e_step, rounds)


@variational_em.mistake
def hard_start(x: Adjacency, z: IntArray, m_step: Callable, e_step: Callable, rounds: int) -> Array:
    """The first τ holds only zeros and ones.

    Soften it as the statement says: a hard start can give a connection probability of 0.
    """
    tau = np.eye(z.max() + 1)[z]
    for _ in range(rounds):
        parameters = m_step(x, tau)
        for _ in range(5):
            tau = e_step(x, tau, *parameters)
    return tau


@variational_em.mistake
def one_round(x: Adjacency, z: IntArray, m_step: Callable, e_step: Callable, rounds: int) -> Array:
    """The result is that of a single round.

    Is the `return` inside the loop, or does each round start again from the labels?
    """
    return sbm.variational_em(x, z, m_step, e_step, 1)
