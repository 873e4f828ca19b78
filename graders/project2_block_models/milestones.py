"""Graphs with planted classes, and the scores of the labels that a student's code gives them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmlab.grading import Answer, Rng, as_array, require
from reference import block_selection, sbm
from reference.arrays import Array, IntArray

MAX_CLASSES = 5


class Model(NamedTuple):
    name: str
    sizes: Sequence[int]
    connections: Array

    def draw(self, rng: Rng) -> tuple[Array, IntArray]:
        truth = rng.permutation(np.repeat(np.arange(len(self.sizes)), self.sizes))
        return sbm.sample_graph(truth, self.connections, rng).toarray(), truth


def assortative(sizes: Sequence[int], gap: float) -> Model:
    return Model("assortative", sizes, 0.04 + gap * np.eye(len(sizes)))


def disassortative(sizes: Sequence[int], gap: float) -> Model:
    return Model("disassortative", sizes, 0.04 + gap * (1 - np.eye(len(sizes))))


def core_periphery(sizes: Sequence[int], gap: float) -> Model:
    """The last class is the periphery. Each other is a core, and has half the gap to the rest."""
    connections = 0.04 + gap / 2 * (1 + np.eye(len(sizes)))
    connections[-1, -1] = 0.04
    return Model("core–periphery", sizes, connections)


def as_labels(value: object, nodes: int, most: int) -> IntArray:
    numbers = as_array(value, (nodes,))
    require(np.all(numbers == numbers.round()), "The labels are not whole numbers.")
    names, labels = np.unique(numbers, return_inverse=True)
    require(len(names) <= most, f"There are {len(names)} classes, where {most} are allowed.")
    return labels


def require_median_ari(scores: list[float], needed: float, model: Model, hint: str) -> None:
    require(
        np.median(scores) >= needed,
        f"On {len(scores)} {model.name} graphs the median ARI is {np.median(scores):.3f}, "
        f"where {needed} is needed. {hint}",
    )


def selected(answer: Answer, adjacency: Array, rng: Rng) -> IntArray:
    return as_labels(
        answer(adjacency, MAX_CLASSES, own_generator(rng)), len(adjacency), MAX_CLASSES
    )


def own_generator(rng: Rng) -> Rng:
    """For the student. One spawned from `rng` would carry the seed that draws the true labels."""
    return np.random.default_rng(rng.integers(2**63))


def require_selection(answer: Answer, models: list[Model], needed: int, rng: Rng) -> None:
    """On `needed` of the graphs, the number of classes is right and the ARI is at least 0.8."""
    true_counts, counts, hits = [], [], 0
    for index in rng.permutation(len(models)):
        adjacency, truth = models[index].draw(rng)
        labels = selected(answer, adjacency, rng)
        true_counts.append(int(truth.max()) + 1)
        counts.append(int(labels.max()) + 1)
        is_close = block_selection.adjusted_rand_index(truth, labels) >= 0.8
        hits += counts[-1] == true_counts[-1] and is_close
    require(
        hits >= needed,
        f"The classes are found on {hits} of {len(models)} graphs, where {needed} are needed. "
        f"The true numbers of classes were {true_counts}, and yours {counts}. "
        + diagnosis(np.subtract(counts, true_counts), len(models) - hits),
    )


def diagnosis(excess: IntArray, misses: int) -> str:
    if 2 * np.count_nonzero(excess) < misses:
        return "The numbers are mostly right, but the labels are not: their ARI is below 0.8."
    if excess.min() >= 0:
        return "Too many: is the whole of ICL used, is the highest kept, and is one class tried?"
    if excess.max() <= 0:
        return "Too few: the fits with more classes may be stuck. Check their starts."
    return "Fit every number of classes, and keep the labels with the highest ICL."


def require_icl(answer: Answer, adjacency: Array, needed: float, name: str, rng: Rng) -> None:
    labels = selected(answer, adjacency, rng)
    reached = block_selection.icl(adjacency, labels)
    require(
        reached >= needed,
        f"On {name} your labels, with K = {labels.max() + 1}, have an ICL of {reached:.1f}, where "
        f"{needed:.1f} is needed. Try starts of several kinds, and keep the highest ICL.",
    )
