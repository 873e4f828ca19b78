import itertools
import math

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh
from scipy.special import logsumexp, softmax

from pgmlab.grading import right_answer, wrong_answer

EQUIVALENT_MUTANTS = {
    "m_step: adjacency @ tau -> adjacency.T @ tau": "The adjacency matrix is symmetric.",
    "e_step: adjacency @ tau -> adjacency.T @ tau": "The adjacency matrix is symmetric.",
    "e_step: joined @ np.log(connections) -> joined @ np.log(connections).T": "π is symmetric.",
    "e_step: apart @ np.log(1 - connections) -> apart @ np.log(1 - connections).T": (
        "π is symmetric."
    ),
    "spectral_labels: vectors[:, values.argmin()] > 0 -> vectors[:, values.argmin()] <= 0": (
        "The two communities swap names."
    ),
}


@right_answer("sample_graph")
def pair_by_pair(z, pi, generator):
    graph = sparse.lil_matrix((len(z), len(z)), dtype=int)
    z, pi = z.tolist(), pi.tolist()
    for i, j in itertools.combinations(range(len(z)), 2):
        if generator.random() < pi[z[i]][z[j]]:
            graph[i, j] = graph[j, i] = 1
    return graph


@right_answer("sample_graph")
def booleans_in_coordinates(labels, connections, rng):
    i, j = np.tril_indices(len(labels), -1)
    kept = rng.binomial(1, connections[labels[i], labels[j]]) == 1
    ends = np.r_[i[kept], j[kept]], np.r_[j[kept], i[kept]]
    return sparse.coo_array((np.ones(2 * kept.sum(), bool), ends), shape=(len(labels),) * 2)


@right_answer("sample_graph")
def with_networkx(labels, connections, rng):
    import networkx as nx

    graph = nx.stochastic_block_model(
        np.bincount(labels).tolist(),
        connections.tolist(),
        nodelist=np.argsort(labels).tolist(),
        seed=int(rng.integers(2**31)),
    )
    return nx.to_scipy_sparse_array(graph, nodelist=range(len(labels)))


def from_noise(noise, labels, connections):
    upper = np.triu(noise < connections[labels][:, labels], 1)
    return sparse.csr_array(upper | upper.T)


@wrong_answer("sample_graph")
def left_dense(labels, connections, rng):
    return from_noise(rng.random((len(labels),) * 2), labels, connections).toarray()


@wrong_answer("sample_graph")
def labels_taken_as_sorted(labels, connections, rng):
    return from_noise(rng.random((len(labels),) * 2), np.sort(labels), connections)


@wrong_answer("sample_graph")
def one_draw_for_each_column(labels, connections, rng):
    return from_noise(rng.random(len(labels)), labels, connections)


@wrong_answer("sample_graph")
def seeded_inside(labels, connections, rng):
    return from_noise(np.random.default_rng(0).random((len(labels),) * 2), labels, connections)


@wrong_answer("sample_graph")
def noise_made_symmetric_by_averaging(labels, connections, rng):
    noise = rng.random((len(labels),) * 2)
    return from_noise((noise + noise.T) / 2, labels, connections)


@right_answer("spectral_labels")
def with_k_means(adjacency):
    from sklearn.cluster import KMeans

    return KMeans(2, n_init=1).fit_predict(eigsh(adjacency, k=2, which="LA")[1])


@right_answer("spectral_labels")
def dense_signs_as_a_list(adjacency):
    vectors = np.linalg.eigh(adjacency.toarray().astype(np.float32))[1]
    return [bool(entry < 0) for entry in vectors[:, -2]]


@right_answer("spectral_labels")
def regularised_by_the_degrees(adjacency):
    degrees = adjacency.sum(axis=1)
    scale = sparse.diags_array((degrees + degrees.mean()) ** -0.5)
    return np.sign(eigsh(scale @ adjacency @ scale, k=2, which="LA")[1][:, 0])


@wrong_answer("spectral_labels")
def a_row_for_a_column(adjacency):
    return np.linalg.eigh(adjacency.toarray())[1][-2] > 0


@wrong_answer("spectral_labels")
def always_two_halves(adjacency):
    second = eigsh(adjacency, k=2, which="LA")[1][:, 0]
    return second > np.median(second)


@right_answer("m_step")
def m_step_with_loops(adjacency, tau):
    x, (n, classes) = adjacency.toarray(), tau.shape
    pairs = list(itertools.permutations(range(n), 2))

    def connection(k, m):
        weights = [tau[i, k] * tau[j, m] for i, j in pairs]
        return np.average([x[pair] for pair in pairs], weights=weights)

    return [
        [sum(column) / n for column in tau.T],
        [[connection(k, m) for m in range(classes)] for k in range(classes)],
    ]


@right_answer("m_step")
def dense_and_clipped(adjacency, tau):
    pi = tau.T @ adjacency.toarray() @ tau / (tau.T @ (1 - np.eye(len(tau))) @ tau + 1e-10)
    return tau.mean(axis=0), pi.clip(1e-6, 1 - 1e-6)


@right_answer("m_step")
def over_the_edges_in_float32(adjacency, tau):
    tau = tau.astype(np.float32)
    i, j = adjacency.nonzero()
    return tau.mean(axis=0), tau[i].T @ tau[j] / (tau.T @ (tau.sum(axis=0) - tau))


@wrong_answer("m_step")
def pairs_as_for_hard_labels(adjacency, tau):
    counts = tau.sum(axis=0)
    return tau.mean(axis=0), tau.T @ adjacency @ tau / (np.outer(counts, counts) - np.diag(counts))


@right_answer("e_step")
def e_step_with_loops(adjacency, tau, alpha, pi):
    x, tau, rows = adjacency.toarray().tolist(), tau.tolist(), []
    for i in range(len(tau)):
        logs = [
            math.log(prior)
            + sum(
                share * math.log(p if x[i][j] else 1 - p)
                for j in range(len(tau))
                if j != i
                for share, p in zip(tau[j], chances, strict=True)
            )
            for prior, chances in zip(alpha, pi.tolist(), strict=True)
        ]
        rows.append(np.exp(logs - logsumexp(logs)).tolist())
    return rows


@right_answer("e_step")
def dense_in_float32(adjacency, tau, proportions, connections):
    x, tau, pi = (a.astype(np.float32) for a in (adjacency.toarray(), tau, connections))
    apart = 1 - x - np.eye(len(x), dtype=np.float32)
    return softmax(np.log(proportions) + x @ tau @ np.log(pi) + apart @ tau @ np.log(1 - pi), 1)


@right_answer("e_step")
def log_odds_in_place(adjacency, tau, proportions, connections):
    absent = np.log(1 - connections + 1e-10)
    logits = adjacency @ tau @ (np.log(connections + 1e-10) - absent)
    tau[:] = softmax(logits + (tau.sum(axis=0) - tau) @ absent + np.log(proportions), axis=1)
    return tau


@wrong_answer("e_step")
def mean_inside_the_logarithm(adjacency, tau, proportions, connections):
    x, chances = adjacency.toarray(), tau @ connections
    logits = x @ np.log(chances) + (1 - x - np.eye(len(x))) @ np.log(1 - chances)
    return softmax(np.log(proportions) + logits, axis=1)


@wrong_answer("e_step")
def one_maximum_for_all_rows(adjacency, tau, proportions, connections):
    joined = adjacency @ tau
    logits = joined @ np.log(connections) + (tau.sum(0) - tau - joined) @ np.log1p(-connections)
    weights = proportions * np.exp(logits - logits.max())
    return weights / weights.sum(axis=1, keepdims=True)


@wrong_answer("e_step")
def underflow_hidden_by_a_constant(adjacency, tau, proportions, connections):
    joined = adjacency @ tau
    logits = joined @ np.log(connections) + (tau.sum(0) - tau - joined) @ np.log1p(-connections)
    weights = proportions * np.exp(logits) + 1e-300
    return weights / weights.sum(axis=1, keepdims=True)


@right_answer("variational_em")
def one_flat_loop(graph, guess, maximise, expect, rounds):
    classes = len(set(guess))
    tau = np.full((len(guess), classes), 0.1 / classes)
    tau[range(len(guess)), guess] += 0.9
    for step in range(5 * rounds):
        if step % 5 == 0:
            parameters = maximise(graph, tau)
        tau = expect(graph, tau, *parameters)
    return tau.tolist()


@right_answer("variational_em")
def classes_in_reverse(adjacency, labels, m_step, e_step, rounds):
    names = np.unique(labels)[::-1]
    tau = 0.9 * (labels[:, None] == names) + 0.1 / len(names)
    for _ in range(rounds):
        alpha, pi = m_step(adjacency, tau)
        for _ in range(5):
            tau = e_step(adjacency, tau, alpha, pi)
    return tau


@right_answer("variational_em")
def clipped_in_float32(adjacency, labels, m_step, e_step, rounds):
    classes = int(max(labels)) + 1
    tau = np.eye(classes, dtype=np.float32)[labels] * 0.9 + 0.1 / classes
    for _ in range(rounds):
        alpha, pi = m_step(adjacency, tau)
        for _ in range(5):
            tau[:] = e_step(adjacency, tau, alpha, np.clip(pi, 1e-6, 1 - 1e-6))
    return tau


@wrong_answer("variational_em")
def m_step_before_every_e_step(adjacency, labels, m_step, e_step, rounds):
    tau = 0.9 * np.eye(labels.max() + 1)[labels] + 0.1 / (labels.max() + 1)
    for _ in range(5 * rounds):
        tau = e_step(adjacency, tau, *m_step(adjacency, tau))
    return tau


@right_answer("sample_graph")
def sample_graph_from_the_release_alone(labels, connections, rng):
    n = len(labels)
    rows, columns = np.triu_indices(n, 1)
    joined = rng.binomial(1, connections[labels[rows], labels[columns]]) == 1
    upper = sparse.coo_matrix((joined[joined], (rows[joined], columns[joined])), shape=(n, n))
    return (upper + upper.T).tolil()


@right_answer("spectral_labels")
def spectral_labels_from_the_release_alone(adjacency):
    from sklearn.cluster import KMeans

    _, vectors = eigsh(adjacency, k=2, which="LA")
    return KMeans(2).fit_predict(vectors)


@right_answer("m_step")
def m_step_from_the_release_alone(adjacency, tau):
    classes = tau.shape[1]
    connections = np.zeros((classes, classes))
    for k, m in np.ndindex(classes, classes):
        pairs = tau[:, k].sum() * tau[:, m].sum() - tau[:, k] @ tau[:, m]
        connections[k, m] = tau[:, k] @ adjacency @ tau[:, m] / pairs
    return tau.mean(0), connections


@right_answer("e_step")
def e_step_from_the_release_alone(adjacency, tau, proportions, connections):
    near = adjacency @ tau
    far = tau.sum(0) - tau - near
    scores = near @ np.log(connections + 1e-10) + far @ np.log(1 - connections + 1e-10)
    tau[:] = softmax(np.log(proportions) + scores, axis=1)
    return tau


@right_answer("variational_em")
def variational_em_from_the_release_alone(adjacency, labels, m_step, e_step, rounds):
    classes = len(set(labels))
    tau = np.full((len(labels), classes), 0.1 / classes)
    tau[range(len(labels)), labels] += 0.9
    for count in range(5 * rounds):
        if count % 5 == 0:
            alpha, pi = m_step(adjacency, tau)
        tau = e_step(adjacency, tau, alpha, pi)
    return tau


@wrong_answer("spectral_labels")
def eigsh_without_which(adjacency):
    return eigsh(adjacency, k=2)[1][:, 0] > 0


@wrong_answer("spectral_labels")
def k_means_on_eigsh_without_which(adjacency):
    from sklearn.cluster import KMeans

    return KMeans(2, n_init=1).fit_predict(eigsh(adjacency, k=2)[1])


@wrong_answer("sample_graph")
def with_a_generator_of_its_own(labels, connections, rng):
    return from_noise(np.random.default_rng().random((len(labels),) * 2), labels, connections)


@wrong_answer("sample_graph")
def with_the_global_generator(labels, connections, rng):
    return from_noise(np.random.rand(len(labels), len(labels)), labels, connections)
