"""Block models near the detection threshold."""

import numpy as np
from scipy import sparse

from pgmlab.grading import (
    Answer,
    Cases,
    Close,
    Grader,
    Problem,
    Rng,
    as_array,
    require,
    require_given_rng,
)
from reference import sbm
from reference.arrays import Array, IntArray

from .random_graphs import (
    draw_graphs,
    require_communities,
    require_independent_edges,
    require_ranking_by_value,
    require_simple,
    shuffled_labels,
    size_if_sparse,
    small_graphs,
    with_parameters,
    with_stand_ins,
)

grader = Grader(__file__)
SEVEN_LABELS = np.array([0, 0, 0, 1, 1, 1, 1])


# By hand


@grader.problems()
def degree_and_small_graph(rng: Rng) -> Problem:
    pairs = np.transpose(np.triu_indices(7, 1))
    return {
        "mean_degree": rng.choice([2, 3, 6, 7, 8, 10, 11, 12, 13, 14, 15]),
        "edges": pairs[np.sort(rng.choice(len(pairs), 8, replace=False))],
    }


@grader.by_hand(decimals=2, within=0.02)
def hand_threshold(mean_degree: float) -> Array:
    """By hand: a and b at the threshold."""
    return mean_degree + np.array([1, -1]) * sbm.threshold_gap(mean_degree) / 2


def shares_joined(edges: IntArray) -> Array:
    adjacency = np.zeros((7, 7))
    adjacency[*edges.T] = adjacency[*edges.T[::-1]] = 1
    return sbm.m_step(adjacency, np.eye(2)[SEVEN_LABELS]).connections[np.triu_indices(2)]


@grader.by_hand(decimals=3)
def hand_connections(edges: IntArray) -> Array:
    """By hand: the connection probabilities."""
    return shares_joined(edges)


# sample_graph

sample_graph = grader.function("sample_graph", sbm.sample_graph)


@sample_graph.check
def law_of_the_graph(answer: Answer, rng: Rng) -> None:
    """`sample_graph` draws independent edges of the right probabilities, with the given `rng`.

    Bernstein's inequality gives each of fewer than 700 shares of independent trials a risk of
    1e-9: a right answer fails with probability below 1e-6.
    """
    case = shuffled_labels(rng, [12, 8]), np.array([[0.3, 0.6], [0.6, 0.45]])
    require_given_rng(lambda given: as_array(answer(*case, given), (20, 20)), rng)

    three_classes = [[0.7, 0.3, 0.1], [0.3, 0.55, 0.2], [0.1, 0.2, 0.4]]
    for sizes, rows in [([9, 14, 7], three_classes), ([12, 8], [[0.1, 0.6], [0.6, 0.25]])]:
        labels, connections = shuffled_labels(rng, sizes), np.array(rows)
        graphs = draw_graphs(answer, labels, connections, rng.spawn(1)[0], 150)
        require_simple(graphs)
        require_independent_edges(graphs, labels, connections)

    labels, certain = shuffled_labels(rng, [2, 4, 1]), np.array([[1.0, 0, 1], [0, 1, 0], [1, 0, 0]])
    graph = as_array(answer(labels, certain, rng.spawn(1)[0]), (7, 7))
    require(
        np.array_equal(graph, certain[labels][:, labels] * (1 - np.eye(7))),
        "With probabilities of exactly 0 and 1, the graph is not the only possible one.",
    )


@sample_graph.check
def stored_sparsely(answer: Answer, rng: Rng) -> None:
    """`sample_graph` returns a sparse matrix for 600 nodes of mean degree 5.

    The law is marked above, so the degree need only lie between 2 and 12. By Chernoff's bound, a
    right answer fails with probability below 1e-100.
    """
    connections = np.array([[8, 2], [2, 8]]) / 600
    size = answer.via(size_if_sparse, shuffled_labels(rng, [300, 300]), connections, rng)
    require(size is not None, "The result is not a SciPy sparse array or matrix.")
    rows, columns, entries = as_array(size, (3,))
    require(rows == columns == 600, "Expected a matrix of shape (600, 600).")
    require(2 <= entries / 600 <= 12, f"The mean degree is {entries / 600:.3g}, not about 5.")


# spectral_labels

spectral_labels = grader.function("spectral_labels", sbm.spectral_labels)


@spectral_labels.check
def communities_found(answer: Answer, rng: Rng) -> None:
    """`spectral_labels` finds two clear communities, up to their names.

    Measured: no failure in 1,000 runs each of the sign rule and of 2-means from a single start.
    The worst of them placed 99.5% of the nodes right, where 93% are needed.
    """
    # Both communities have the same mean degree, so the degrees say nothing of them.
    for sizes, connections in [
        ([70, 130], [[0.47, 0.04], [0.04, 0.27]]),
        ([250, 250], [[0.076, 0.012], [0.012, 0.076]]),
    ]:
        truth = shuffled_labels(rng, sizes)
        adjacency = sbm.sample_graph(truth, np.array(connections), rng)
        require_communities(answer(adjacency), truth, adjacency)

    # Most edges cross between two sides, which cut through both communities. The eigenvalues are
    # near 39, 24, −21 and −36, so the second largest is only third by absolute value.
    blocks = shuffled_labels(rng, [50] * 4)
    chances = np.kron([[1, 0.25], [0.25, 1]], [[0.03, 0.6], [0.6, 0.03]])
    adjacency = sbm.sample_graph(blocks, chances, rng)
    found = answer(adjacency)
    require_ranking_by_value(found, blocks % 2)
    require_communities(found, blocks // 2, adjacency)


# m_step

m_step = grader.function("m_step", sbm.m_step, Close(atol=1e-5))


@m_step.cases(part=0)
def new_proportions(rng: Rng) -> Cases:
    """`m_step` returns the right class proportions."""
    return small_graphs(rng)


@m_step.cases(part=1)
def new_connections(rng: Rng) -> Cases:
    """`m_step` returns the right connection probabilities."""
    return small_graphs(rng)


# e_step

e_step = grader.function("e_step", sbm.e_step, Close(rtol=1e-3, atol=1e-5))


@e_step.cases()
def new_tau(rng: Rng) -> Cases:
    """`e_step` updates every row of τ."""
    return with_parameters(rng, small_graphs(rng), 0.15, 0.8)


@e_step.cases(edge=True, close=Close(rtol=1e-2, atol=1e-4))  # float32 loses digits in long sums
def hubs(rng: Rng) -> Cases:
    """`e_step` stays right for nodes with hundreds of neighbours."""
    upper = np.triu(rng.random((240, 240)) < 0.01, 1)
    upper[0, 1:] = upper[1, 20:] = True
    graph = sparse.csr_array(upper | upper.T, dtype=float), rng.dirichlet([0.5, 1, 1.5], 240)
    yield from with_parameters(rng, [graph], 0.0099, 0.0101)
    # Here the classes' weights are also too far apart for their ratio to be a float.
    yield *graph, np.array([0.5, 0.3, 0.2]), np.outer([0.003, 0.5, 0.7], [0.003, 0.5, 0.7])


# variational_em


def columns_sorted(tau: Array) -> Array:
    return tau[:, np.argsort(tau.sum(axis=0))]


variational_em = grader.function(
    "variational_em", sbm.variational_em, Close(atol=1e-5, canonical=columns_sorted)
)


@variational_em.cases(via=with_stand_ins)
def rounds_of_em(rng: Rng) -> Cases:
    """`variational_em` starts from the labels and alternates the two steps."""
    plans = [([2, 3], 1), ([4, 1, 3], 2), ([3, 12, 6, 9], 4)]
    for (adjacency, _), (sizes, rounds) in zip(small_graphs(rng), plans, strict=True):
        yield adjacency, shuffled_labels(rng, sizes), rounds
