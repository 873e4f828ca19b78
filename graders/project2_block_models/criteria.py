"""Block models with ICL, on three families of graphs and on the karate club."""

import networkx as nx
import numpy as np

from graders.shared import block_scores
from pgmlab.grading import Answer, Cases, Close, Grader, Rng
from reference import block_selection

from .milestones import (
    Model,
    as_labels,
    assortative,
    core_periphery,
    disassortative,
    own_generator,
    require_icl,
    require_median_ari,
    require_selection,
)

grader = Grader(__file__)
COURSE_SIZES = [150, 90, 60]
SIZES = [[190, 110]] * 3 + [COURSE_SIZES] * 4 + [[100, 80, 65, 55]] * 3


# simple_graph

simple_graph = grader.function("simple_graph", block_selection.simple_graph)


@simple_graph.cases()
def weights_to_edges(rng: Rng) -> Cases:
    """`simple_graph` turns any weights into an undirected graph with no loops."""
    for nodes in [4, 12]:
        weights = rng.choice([0, 0, 0, 0.25, 1, 3, 7], (nodes, nodes))
        weights[0, :3], weights[1:3, 0] = [2, 0.25, 3], [0, 1]
        yield (weights,)


# embedding

embedding = grader.function(
    "embedding", block_selection.embedding, Close(atol=2e-3, canonical=lambda u: u @ u.T)
)


@embedding.cases()
def leading_eigenvectors(rng: Rng) -> Cases:
    """`embedding` spans the eigenvectors whose eigenvalues are largest in absolute value."""
    for nodes, classes in [(7, 2), (9, 1), (16, 3), (24, 5)]:
        while True:
            adjacency = block_scores.labelled_graph(rng, [nodes])[0]
            values = np.linalg.eigvalsh(adjacency)
            ranked = values[np.argsort(-np.abs(values))]
            # Near ties would leave the answer open.
            is_clear = abs(ranked[classes - 1]) - abs(ranked[classes]) > 0.2
            if is_clear and np.diff(values).min() > 0.01 and (classes == 1 or ranked[1] < 0):
                break
        yield adjacency, classes


# block_counts

block_counts = grader.function("block_counts", block_selection.block_counts)


@block_counts.cases()
def sizes_and_edges(rng: Rng) -> Cases:
    """`block_counts` counts the nodes of each class that occurs, and the edges of each block."""
    for names, sizes in [([0, 1], [2, 3]), ([0], [6]), ([1, 2, 4], [5, 1, 8]), ([0, 3], [20, 11])]:
        adjacency, labels = block_scores.labelled_graph(rng, sizes)
        yield adjacency, np.array(names)[labels]
    adjacency, labels = block_scores.labelled_graph(rng, [4, 7, 3])
    backwards = np.argsort(-labels)  # so that the order of first appearance is wrong
    yield adjacency[np.ix_(backwards, backwards)], labels[backwards]


# icl_of_counts

icl_of_counts = grader.function("icl_of_counts", block_selection.icl_of_counts, Close(atol=5e-3))


@icl_of_counts.cases()
def icl_from_counts(rng: Rng) -> Cases:
    """`icl_of_counts` is right, also for blocks with no edge, every edge, or no pair."""
    graphs = [block_scores.labelled_graph(rng, sizes) for sizes in [[3, 4], [6], [90, 35, 60, 20]]]
    for graph in [*graphs, block_scores.extreme_graph(rng, [5, 8, 1])]:
        yield tuple(counts.astype(int) for counts in block_selection.block_counts(*graph))


# The milestones

refine = grader.function("refine", block_selection.refine)
fit_blocks = grader.function("fit_blocks", block_selection.fit_blocks)
select_blocks = grader.function("select_blocks", block_selection.select_blocks)


@refine.check
def poor_labels_refined(answer: Answer, rng: Rng) -> None:
    """`refine` recovers the classes from labels of which a fifth were drawn at random.

    Measured: no failure in 101 runs, shared among four right answers. The lowest medians were 0.954
    where 0.92 is needed, and 0.778 where 0.7 is.
    """
    hint = "Do non-edges count in the E-step, and does it run until τ settles?"
    for model, needed in [
        (assortative(COURSE_SIZES, 0.1), 0.92),
        (disassortative(COURSE_SIZES, 0.1), 0.92),
        (core_periphery([90, 210], 0.1), 0.7),
    ]:
        classes, scores = len(model.sizes), []
        for _ in range(9):
            adjacency, truth = model.draw(rng)
            start = np.where(rng.random(300) < 0.8, truth, rng.integers(classes, size=300))
            labels = as_labels(answer(adjacency, start), 300, classes)
            scores.append(block_selection.adjusted_rand_index(truth, labels))
        require_median_ari(scores, needed, model, hint)


@fit_blocks.check
def classes_recovered(answer: Answer, rng: Rng) -> None:
    """`fit_blocks` recovers the classes from the graph and their number alone.

    Measured: no failure in 31 runs, shared among four right answers. The lowest medians were 0.952
    where 0.92 is needed, and 0.792 where 0.7 is.
    """
    hint = "Does a start use the negative eigenvalues too, and is every start refined?"
    for model, needed in [
        (assortative([120, 100, 80], 0.1), 0.92),
        (disassortative(COURSE_SIZES, 0.1), 0.92),
        (core_periphery([90, 210], 0.1), 0.7),
    ]:
        classes, scores = len(model.sizes), []
        for _ in range(9):
            adjacency, truth = model.draw(rng)
            labels = as_labels(answer(adjacency, classes, own_generator(rng)), 300, classes)
            scores.append(block_selection.adjusted_rand_index(truth, labels))
        require_median_ari(scores, needed, model, hint)


@select_blocks.check
def assortative_selected(answer: Answer, rng: Rng) -> None:
    """`select_blocks` finds the classes and their number on 8 of 10 assortative graphs.

    Measured: no failure in 40 runs, shared among four right answers. They solved all 400 graphs.
    """
    require_selection(answer, [assortative(sizes, 0.2) for sizes in SIZES], 8, rng)


@select_blocks.check
def disassortative_selected(answer: Answer, rng: Rng) -> None:
    """`select_blocks` finds the classes and their number on 8 of 10 disassortative graphs.

    Measured: no failure in 37 runs, shared among four right answers. They solved all 370 graphs.
    """
    require_selection(answer, [disassortative(sizes, 0.2) for sizes in SIZES], 8, rng)


@select_blocks.check
def cores_selected(answer: Answer, rng: Rng) -> None:
    """`select_blocks` finds the classes and their number on 8 of 10 core–periphery graphs.

    Measured: no failure in 41 runs, shared among four right answers. They solved all 410 graphs.
    """
    models = [core_periphery([90, 210], 0.2), core_periphery([80, 60, 160], 0.5)]
    require_selection(answer, 5 * models, 8, rng)


@select_blocks.check
def nothing_invented(answer: Answer, rng: Rng) -> None:
    """`select_blocks` tells graphs with no structure from graphs with some.

    Measured: no failure in 80 runs, shared among four right answers. They solved all 480 graphs.
    """
    chances = rng.uniform(0.05, 0.25, 4)
    models = [Model("uniform", [300], np.array([[chance]])) for chance in chances]
    models += [assortative([190, 110], 0.2), disassortative([190, 110], 0.2)]
    require_selection(answer, models, 5, rng)


@select_blocks.check
def karate_club(answer: Answer, rng: Rng) -> None:
    """`select_blocks` reaches a high ICL on the karate club, and on two graphs of its size.

    Measured: no failure in 473 runs, shared among four right answers.
    """
    club = nx.to_numpy_array(nx.karate_club_graph(), rng.permutation(34).tolist(), weight=None)
    # Five hubs against the rest score −204.8. Fits from spectral starts score about −211.
    require_icl(answer, club, -208, "the karate club", rng)
    # Here a rule that only picks out the hubs fails.
    for model in [assortative([20, 14], 0.8), disassortative([17, 17], 0.8)]:
        adjacency, truth = model.draw(rng)
        needed = block_selection.icl(adjacency, truth) - 5
        require_icl(answer, adjacency, needed, f"a small {model.name} graph", rng)
