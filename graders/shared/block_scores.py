"""For ICL: small labelled graphs, and the wrong scores that its known mistakes give."""

import numpy as np

from pgmlab.grading import Rng
from reference import block_selection
from reference.arrays import Array, IntArray


def labelled_graph(rng: Rng, sizes: list[int]) -> tuple[Array, IntArray]:
    """Every block that has several pairs has some joined and some not."""
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    i, j = np.triu_indices(len(labels), 1)
    blocks = np.minimum(labels[i], labels[j]) * len(sizes) + np.maximum(labels[i], labels[j])
    adjacency = np.zeros((len(labels), len(labels)))
    for block in np.unique(blocks):
        pairs = rng.permutation(np.flatnonzero(blocks == block))
        joined = pairs[: max(1, int(len(pairs) * rng.uniform(0.15, 0.85)))]
        adjacency[i[joined], j[joined]] = 1
    return adjacency + adjacency.T, labels


def extreme_graph(rng: Rng, sizes: list[int]) -> tuple[Array, IntArray]:
    """Class 0 is a clique, and has no edge to class 1."""
    adjacency, labels = labelled_graph(rng, sizes)
    adjacency[np.add.outer(labels, labels) == 0] = 1
    adjacency[np.add.outer(labels, labels) == 1] = 0
    np.fill_diagonal(adjacency, 0)
    return adjacency, labels


def block_terms(sizes: Array, edges: Array) -> Array:
    return block_selection.blocks_log_likelihood(edges, block_selection.block_pairs(sizes))


def without_labels(sizes: Array, edges: Array) -> float:
    labels = block_selection.labels_log_likelihood(sizes)
    return block_selection.icl_of_counts(sizes, edges) - labels


def between_blocks_twice(sizes: Array, edges: Array) -> float:
    return block_selection.icl_of_counts(sizes, edges) + np.triu(block_terms(sizes, edges), 1).sum()


def inner_blocks_twice(sizes: Array, edges: Array) -> float:
    return block_selection.icl_of_counts(sizes, edges) + block_terms(sizes, edges).trace()


def all_blocks_twice(sizes: Array, edges: Array) -> float:
    return block_selection.icl_of_counts(sizes, edges) + np.triu(block_terms(sizes, edges)).sum()


def with_own_pairs(sizes: Array, edges: Array) -> float:
    inner = block_selection.blocks_log_likelihood(np.diag(edges), sizes**2 / 2).sum()
    return block_selection.icl_of_counts(sizes, edges) - block_terms(sizes, edges).trace() + inner


def penalty_times(factor: float, sizes: Array, edges: Array) -> float:
    penalty = block_selection.penalty(sizes.sum(), len(sizes))
    return block_selection.complete_log_likelihood(sizes, edges) - factor * penalty


def undefined_if_extreme(sizes: Array, edges: Array) -> float:
    is_extreme = (edges == 0) | (edges == block_selection.block_pairs(sizes))
    return np.nan if is_extreme.any() else block_selection.icl_of_counts(sizes, edges)
