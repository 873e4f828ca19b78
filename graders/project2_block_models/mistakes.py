"""The known mistakes, which feedback names."""

import numpy as np

from graders.shared import block_scores
from reference import block_selection
from reference.arrays import Array, IntArray

from .criteria import block_counts, embedding, icl_of_counts, simple_graph

# simple_graph


@simple_graph.mistake
def weights_kept(weights: Array) -> Array:
    """The weights are kept.

    The block model has edges and non-edges: every entry is 0 or 1.
    """
    return np.maximum(weights, weights.T) * block_selection.simple_graph(weights)


@simple_graph.mistake
def loops_kept(weights: Array) -> Array:
    """Some nodes are joined to themselves.

    Clear the diagonal.
    """
    return 1.0 * (weights + weights.T > 0)


@simple_graph.mistake
def directions_kept(weights: Array) -> Array:
    """The result is not symmetric.

    A weight in either direction joins both nodes.
    """
    return (weights > 0) * block_selection.simple_graph(weights)


@simple_graph.mistake
def both_directions_needed(weights: Array) -> Array:
    """Two nodes are joined only if both directions have a weight.

    One is enough.
    """
    return block_selection.simple_graph(weights * weights.T)


# embedding


@embedding.mistake
def largest_with_sign(adjacency: Array, classes: int) -> Array:
    """The eigenvalues are ranked with their signs.

    Classes that avoid themselves show in large negative eigenvalues.
    """
    return np.linalg.eigh(adjacency)[1][:, -classes:]


@embedding.mistake
def nearest_zero(adjacency: Array, classes: int) -> Array:
    """The eigenvalues nearest to 0 are taken.

    `np.argsort` puts the smallest first.
    """
    values, vectors = np.linalg.eigh(adjacency)
    return vectors[:, np.argsort(np.abs(values))[:classes]]


@embedding.mistake
def lowest(adjacency: Array, classes: int) -> Array:
    """The lowest eigenvalues are taken.

    `eigh` returns them in increasing order. Rank them by absolute value.
    """
    return np.linalg.eigh(adjacency)[1][:, :classes]


@embedding.mistake
def scaled_by_eigenvalues(adjacency: Array, classes: int) -> Array:
    """Each eigenvector is multiplied by its eigenvalue.

    That is a useful embedding too, but this one has columns of length 1.
    """
    return adjacency @ block_selection.embedding(adjacency, classes)


# block_counts


@block_counts.mistake
def inner_edges_twice(adjacency: Array, labels: IntArray) -> tuple[Array, Array]:
    """Within a class, each edge is counted twice.

    The part of X inside a class holds each of its edges in two places.
    """
    sizes, edges = block_selection.block_counts(adjacency, labels)
    return sizes, edges * (1 + np.eye(len(sizes)))


@block_counts.mistake
def outer_edges_halved(adjacency: Array, labels: IntArray) -> tuple[Array, Array]:
    """Between two classes, the counts are halved.

    The rows of one class and the columns of another hold each edge only once.
    """
    sizes, edges = block_selection.block_counts(adjacency, labels)
    return sizes, edges * (1 + np.eye(len(sizes))) / 2


@block_counts.mistake
def one_triangle(adjacency: Array, labels: IntArray) -> tuple[Array, Array]:
    """Only the upper triangle of `edges` is filled.

    It is symmetric: the entries (k, l) and (l, k) both hold the whole count.
    """
    sizes, edges = block_selection.block_counts(adjacency, labels)
    return sizes, np.triu(edges)


@block_counts.mistake
def empty_classes_kept(adjacency: Array, labels: IntArray) -> tuple[Array, Array]:
    """Labels that no node has are counted as classes.

    ICL would charge for them. `np.unique` gives those that occur.
    """
    sizes, edges = block_selection.block_counts(adjacency, labels)
    places = np.eye(labels.max() + 1)[np.unique(labels)]
    return sizes @ places, places.T @ edges @ places


# icl_of_counts


@icl_of_counts.mistake
def labels_left_out(sizes: Array, edges: Array) -> float:
    """The term for the labels is left out.

    ICL starts from p(X, z), not from p(X | z).
    """
    return block_scores.without_labels(sizes, edges)


@icl_of_counts.mistake
def blocks_twice(sizes: Array, edges: Array) -> float:
    """Each block between two classes is counted twice.

    The sum runs over k ≤ l.
    """
    return block_scores.between_blocks_twice(sizes, edges)


@icl_of_counts.mistake
def self_pairs(sizes: Array, edges: Array) -> float:
    """Each node is counted as a pair with itself.

    A class of n nodes has n(n − 1)/2 pairs, not n²/2.
    """
    return block_scores.with_own_pairs(sizes, edges)


@icl_of_counts.mistake
def penalty_added(sizes: Array, edges: Array) -> float:
    """The penalty is added.

    Higher is better, so parameters must lower the score.
    """
    return block_scores.penalty_times(-1, sizes, edges)


@icl_of_counts.mistake
def penalty_doubled(sizes: Array, edges: Array) -> float:
    """The penalty is twice too large.

    On the scale of a log-likelihood, a parameter costs half a logarithm.
    """
    return block_scores.penalty_times(2, sizes, edges)


@icl_of_counts.mistake
def extreme_block_undefined(sizes: Array, edges: Array) -> float:
    """A block with no edge, every edge or no pair gives NaN.

    Look for 0 log 0, and for 0/0. Such a block adds 0.
    """
    return block_scores.undefined_if_extreme(sizes, edges)
