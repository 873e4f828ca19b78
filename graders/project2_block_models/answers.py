import itertools
import math

import numpy as np
from scipy import sparse, special, stats
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans

from pgmlab.grading import right_answer, wrong_answer
from reference import block_selection, sbm

EQUIVALENT_MUTANTS = {
    "block_counts: members.T @ adjacency -> members.T @ adjacency.T": "The matrix is symmetric."
}


@right_answer("simple_graph")
def with_lists(w):
    nodes = range(len(w))
    return [[int(i != j and max(w[i, j], w[j, i]) > 0) for j in nodes] for i in nodes]


@right_answer("simple_graph")
def as_booleans_in_place(weights):
    np.fill_diagonal(weights, 0)
    return np.logical_or(weights, weights.T)


@right_answer("simple_graph")
def from_a_triangle_in_float32(weights):
    upper = np.sign(np.triu(weights + weights.T, 1), dtype=np.float32)
    return upper + upper.T


@wrong_answer("simple_graph")
def small_weights_truncated(weights):
    return block_selection.simple_graph(weights.astype(int))


@right_answer("embedding")
def with_arpack(adjacency, k):
    return eigsh(sparse.csr_array(adjacency), k)[1]


@right_answer("embedding")
def with_singular_vectors_in_float32(adjacency, classes):
    return np.linalg.svd(adjacency.astype(np.float32))[0][:, :classes]


@right_answer("embedding")
def with_the_general_solver(adjacency, classes):
    values, vectors = np.linalg.eig(adjacency)
    return (-vectors.real[:, np.abs(values).argsort()[-classes:]]).tolist()


@wrong_answer("embedding")
def rows_for_columns(adjacency, classes):
    values, vectors = np.linalg.eigh(adjacency)
    return vectors[np.argsort(-np.abs(values))[:classes]].T


@right_answer("block_counts")
def edge_by_edge(x, z):
    names = sorted(set(z))
    edges = [[0] * len(names) for _ in names]
    for i, j in zip(*np.nonzero(np.triu(x)), strict=True):
        a, b = names.index(z[i]), names.index(z[j])
        edges[a][b] = edges[b][a] = edges[a][b] + 1
    return [list(z).count(name) for name in names], edges


@right_answer("block_counts")
def block_by_block(adjacency, labels):
    names, sizes = np.unique(labels, return_counts=True)
    sums = [
        [adjacency[labels == a][:, labels == b].sum() / (1 + (a == b)) for b in names]
        for a in names
    ]
    return sizes, np.array(sums, np.float32)


@right_answer("block_counts")
def with_add_at_in_place(adjacency, labels):
    labels[:] = np.unique(labels, return_inverse=True)[1]
    edges = np.zeros((labels.max() + 1,) * 2, int)
    np.add.at(edges, tuple(labels[ends] for ends in adjacency.nonzero()), 1)
    edges[np.diag_indices_from(edges)] //= 2
    return np.bincount(labels), edges


@wrong_answer("block_counts")
def in_order_of_appearance(adjacency, labels):
    names = list(dict.fromkeys(labels))
    return block_selection.block_counts(adjacency, np.array([names.index(z) for z in labels]))


def charge(n, k):
    return (k - 1) / 2 * math.log(n) + k * (k + 1) / 4 * math.log(n * (n - 1) / 2)


@right_answer("icl_of_counts")
def with_a_loop(sizes, edges):
    total = sum(size * math.log(size / sum(sizes)) for size in sizes)
    for a, b in itertools.combinations_with_replacement(range(len(sizes)), 2):
        pairs = math.comb(sizes[a], 2) if a == b else sizes[a] * sizes[b]
        total += sum(c * math.log(c / pairs) for c in (edges[a, b], pairs - edges[a, b]) if c)
    return total - charge(sum(sizes), len(sizes))


@right_answer("icl_of_counts")
def with_clipped_probabilities(sizes, edges):
    pairs = np.outer(sizes, sizes)
    np.fill_diagonal(pairs, sizes * (sizes - 1) // 2)
    p = np.clip(edges / np.maximum(pairs, 1), 1e-6, 1 - 1e-6)
    blocks = np.tril(edges * np.log(p) + (pairs - edges) * np.log(1 - p)).sum()
    return blocks + sizes @ np.log(sizes / sizes.sum()) - charge(sizes.sum(), len(sizes))


@right_answer("icl_of_counts")
def with_entropies_in_float32(sizes, edges):
    a, b = np.triu_indices(len(sizes))
    pairs = np.where(a == b, special.comb(sizes[a], 2), sizes[a] * sizes[b]).astype(np.float32)
    blocks = np.nansum(pairs * stats.entropy([edges[a, b], pairs - edges[a, b]]))
    return np.float32(
        -blocks - sizes.sum() * stats.entropy(sizes) - charge(sizes.sum(), len(sizes))
    )


@wrong_answer("icl_of_counts")
def every_parameter_charged_log_n(sizes, edges):
    k = len(sizes)
    parameters = k - 1 + k * (k + 1) / 2
    fit = block_selection.complete_log_likelihood(sizes, edges)
    return fit - parameters / 2 * math.log(sizes.sum())


# The milestones


def guarded_m_step(adjacency, tau):
    proportions, connections = sbm.m_step(adjacency, tau.clip(1e-9))
    return proportions, connections.clip(1e-6, 1 - 1e-6)


def undamped_em(adjacency, labels, rounds=15, e_step=None):
    graph = sparse.csr_array(adjacency)
    return sbm.variational_em(graph, labels, guarded_m_step, e_step or sbm.e_step, rounds).argmax(1)


def node_by_node_em(adjacency, labels, sweeps=12):
    tau = sbm.soft_start(labels)
    for _ in range(sweeps):
        alpha, pi = guarded_m_step(adjacency, tau)
        odds, apart, before = special.logit(pi), np.log1p(-pi), tau.copy()
        total, prior = tau.sum(axis=0), np.log(alpha)
        for i, row in enumerate(adjacency):
            total -= tau[i]
            logits = prior + row @ tau @ odds + total @ apart
            weights = np.exp(logits - logits.max())
            tau[i] = weights / weights.sum()
            total += tau[i]
        if np.abs(tau - before).max() < 0.01:
            break
    return tau.argmax(axis=1)


def k_means(points, classes, runs=5):
    return KMeans(classes, n_init=runs, random_state=0).fit_predict(points)


def spectral_start(adjacency, classes):
    return k_means(eigsh(sparse.csr_array(adjacency), classes)[1], classes)


def degree_start(adjacency, classes):
    return k_means(adjacency.sum(axis=1, keepdims=True), classes, 1)


def best(adjacency, fits):
    return max(fits, key=lambda labels: block_selection.icl(adjacency, labels))


@right_answer("refine")
def five_parallel_e_steps_a_round(adjacency, labels):
    return undamped_em(adjacency, labels, 30)


@right_answer("refine")
def one_node_at_a_time(x, start):
    return (node_by_node_em(x, start) + 1).tolist()


@right_answer("refine")
def damped_in_float32(adjacency, labels):
    return block_selection.refine(adjacency.astype(np.float32), labels).astype(np.float32)


@wrong_answer("refine")
def start_returned(adjacency, labels):
    return labels


@wrong_answer("refine")
def neighbours_vote(adjacency, labels):
    classes = labels.max() + 1
    for _ in range(5):
        members = np.eye(classes)[labels]
        labels = (adjacency @ members / (members.sum(axis=0) + 1)).argmax(axis=1)
    return labels


@wrong_answer("refine")
def non_edges_left_out(adjacency, labels):
    def e_step(x, tau, alpha, pi):
        return special.softmax(np.log(alpha) + x @ tau @ np.log(pi), axis=1)

    return undamped_em(adjacency, labels, 15, e_step)


@wrong_answer("refine")
def a_single_update(adjacency, labels):
    tau = sbm.soft_start(labels)
    return sbm.e_step(adjacency, tau, *sbm.m_step(adjacency, tau)).argmax(axis=1)


@wrong_answer("refine")
def spectral_clustering_instead(adjacency, labels):
    return spectral_start(adjacency, labels.max() + 1)


@right_answer("fit_blocks")
def one_spectral_start(adjacency, classes, rng):
    return undamped_em(adjacency, spectral_start(adjacency, classes), 30)


@right_answer("fit_blocks")
def scaled_embedding_then_node_by_node(adjacency, k, generator):
    points = adjacency @ block_selection.embedding(adjacency, k)
    return node_by_node_em(adjacency, k_means(points, k)).tolist()


@right_answer("fit_blocks")
def three_kinds_of_start_renamed(adjacency, classes, rng):
    return 10 - 2 * block_selection.fit_blocks(adjacency, classes, rng)


@wrong_answer("fit_blocks")
def never_refined(adjacency, classes, rng):
    return spectral_start(adjacency, classes)


@wrong_answer("fit_blocks")
def scaled_embedding_never_refined(adjacency, classes, rng):
    return k_means(adjacency @ block_selection.embedding(adjacency, classes), classes)


@wrong_answer("fit_blocks")
def degrees_alone(adjacency, classes, rng):
    return degree_start(adjacency, classes)


@wrong_answer("fit_blocks")
def nodes_taken_to_be_in_order(adjacency, classes, rng):
    return np.repeat([0, 1, 2], [150, 90, 60]) if classes == 3 else np.arange(300) >= 90


@wrong_answer("fit_blocks")
def labels_redrawn_from_the_generator(adjacency, classes, rng):
    return rng.permutation(np.repeat([0, 1, 2], [120, 100, 80])) % classes


def spectral_fits(adjacency, most):
    """One for each number of classes from 1."""
    points = block_selection.embedding(adjacency, most)
    starts = [k_means(points[:, :k], k) for k in range(2, most + 1)]
    return [np.zeros(len(adjacency), int), *(undamped_em(adjacency, z, 8) for z in starts)]


@right_answer("select_blocks")
def spectral_starts_and_two_random_ones(adjacency, max_classes, rng):
    random = [undamped_em(adjacency, rng.integers(k, size=len(adjacency)), 8) for k in (2, 2)]
    return best(adjacency, spectral_fits(adjacency, max_classes) + random)


@right_answer("select_blocks")
def until_icl_falls(x, most, generator):
    labels = np.zeros(len(x), int)
    for k in range(2, most + 1):
        starts = [spectral_start(x, k), degree_start(x, k)]
        fit = best(x, [labels, *(block_selection.refine(x, start, 30) for start in starts)])
        if fit is labels:
            break
        labels = fit
    return (labels + 1).tolist()


@right_answer("select_blocks")
def merging_from_the_most_classes(adjacency, max_classes, rng):
    points = adjacency @ block_selection.embedding(adjacency, max_classes)
    fits = [node_by_node_em(adjacency, k_means(points, max_classes), 5)]
    while len(names := np.unique(fits[-1])) > 1:
        merges = [np.where(fits[-1] == a, b, fits[-1]) for a, b in itertools.combinations(names, 2)]
        merged = np.unique(best(adjacency, merges), return_inverse=True)[1]
        fits.append(node_by_node_em(adjacency, merged, 5))
    return best(adjacency, [*fits, node_by_node_em(adjacency, degree_start(adjacency, 2))])


@wrong_answer("select_blocks")
def always_three_classes(adjacency, max_classes, rng):
    return undamped_em(adjacency, spectral_start(adjacency, 3), 8)


@wrong_answer("select_blocks")
def always_one_class(adjacency, max_classes, rng):
    return np.zeros(len(adjacency), int)


@wrong_answer("select_blocks")
def hubs_against_the_rest(adjacency, max_classes, rng):
    return adjacency.sum(axis=1).argsort().argsort() >= len(adjacency) - 5


@wrong_answer("select_blocks")
def best_fit_of_the_edges_kept(adjacency, max_classes, rng):
    def fit(labels):
        sizes, edges = block_selection.block_counts(adjacency, labels)
        pairs = block_selection.block_pairs(sizes)
        return np.triu(block_selection.blocks_log_likelihood(edges, pairs)).sum()

    return max(spectral_fits(adjacency, max_classes), key=fit)


@wrong_answer("select_blocks")
def number_of_classes_returned(adjacency, max_classes, rng):
    return len(set(best(adjacency, spectral_fits(adjacency, max_classes))))


@right_answer("simple_graph")
def simple_graph_from_the_release_alone(weights):
    joined = (weights + weights.T) > 0
    np.fill_diagonal(joined, False)
    return joined.astype(int)


def leading_vectors(adjacency, classes):
    values, vectors = np.linalg.eigh(adjacency)
    return vectors[:, np.argsort(abs(values))[-classes:]]


def counts_by_products(adjacency, labels):
    members = (labels[:, None] == np.unique(labels)).astype(float)
    edges = members.T @ adjacency @ members
    return members.sum(0), edges - np.diag(np.diag(edges)) / 2


def icl_block_by_block(sizes, edges):
    n, count = sizes.sum(), len(sizes)
    total = sizes @ np.log(sizes / n)
    for a in range(count):
        for b in range(a, count):
            e, m = edges[a, b], sizes[a] * (sizes[b] if a != b else (sizes[a] - 1) / 2)
            if 0 < e < m:
                total += e * np.log(e / m) + (m - e) * np.log(1 - e / m)
    return total - (count - 1) / 2 * np.log(n) - count * (count + 1) / 4 * np.log(n * (n - 1) / 2)


def parallel_em(adjacency, labels):
    count = labels.max() + 1
    tau = 0.9 * np.eye(count)[labels] + 0.1 / count
    for _ in range(100):
        near, others = adjacency @ tau, tau.sum(0) - tau
        pi = np.clip(tau.T @ near / (tau.T @ others + 1e-10), 1e-6, 1 - 1e-6)
        logits = np.log(tau.mean(0) + 1e-10) + near @ np.log(pi) + (others - near) @ np.log(1 - pi)
        old, tau = tau, special.softmax(logits, axis=1)
        if abs(old - tau).max() < 1e-4:
            break
    return tau.argmax(1)


def best_of_five_starts(adjacency, classes, rng):
    n = len(adjacency)
    starts = [
        KMeans(classes, n_init=5, random_state=0).fit_predict(leading_vectors(adjacency, classes))
    ]
    starts.append(adjacency.sum(1).argsort().argsort() * classes // n)
    starts += [rng.integers(classes, size=n) for _ in range(3)]
    fits = [parallel_em(adjacency, start) for start in starts]
    return max(
        fits,
        key=lambda z: icl_block_by_block(*counts_by_products(adjacency, z)),
    )


@right_answer("select_blocks")
def select_blocks_from_the_release_alone(adjacency, max_classes, rng):
    fits = [best_of_five_starts(adjacency, k, rng) for k in range(1, max_classes + 1)]
    return max(
        fits,
        key=lambda z: icl_block_by_block(*counts_by_products(adjacency, z)),
    )


@right_answer("embedding")
def embedding_from_the_release_alone(adjacency, classes):
    return leading_vectors(adjacency, classes)


@right_answer("block_counts")
def block_counts_from_the_release_alone(adjacency, labels):
    return counts_by_products(adjacency, labels)


@right_answer("icl_of_counts")
def icl_of_counts_from_the_release_alone(sizes, edges):
    return icl_block_by_block(sizes, edges)


@right_answer("refine")
def refine_from_the_release_alone(adjacency, labels):
    return parallel_em(adjacency, labels)


@right_answer("fit_blocks")
def fit_blocks_from_the_release_alone(adjacency, classes, rng):
    return best_of_five_starts(adjacency, classes, rng)
