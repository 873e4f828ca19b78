import itertools
import math

import networkx as nx
import numpy as np

from pgmlab.grading import right_answer, wrong_answer


@right_answer("moral_edges")
def as_a_networkx_graph(n):
    dag = nx.DiGraph()
    for i in range(n):
        for j in range(i):
            dag.add_edges_from([(f"z{i}", f"x{j}{i}"), (f"z{j}", f"x{j}{i}")])
    return nx.moral_graph(dag)


@right_answer("moral_edges")
def as_a_set_of_frozensets(size):
    cliques = [(f"z{i}", f"z{j}", f"x{i}{j}") for i, j in itertools.combinations(range(size), 2)]
    return {frozenset(pair) for clique in cliques for pair in itertools.combinations(clique, 2)}


@right_answer("moral_edges")
def each_edge_both_ways(n):
    for i, j in itertools.permutations(range(n), 2):
        link = f"x{min(i, j)}{max(i, j)}"
        yield from ([f"z{i}", f"z{j}"], [f"z{i}", link], [link, f"z{i}"])


@wrong_answer("moral_edges")
def with_a_variable_per_ordered_pair(n):
    pairs = itertools.permutations(range(n), 2)
    cliques = [(f"z{i}", f"z{j}", f"x{i}{j}") for i, j in pairs]
    return [pair for clique in cliques for pair in itertools.combinations(clique, 2)]


@wrong_answer("moral_edges")
def everything_joined(n):
    links = [f"x{i}{j}" for i, j in itertools.combinations(range(n), 2)]
    return list(itertools.combinations([*links, *(f"z{i}" for i in range(n))], 2))


@right_answer("mean_field_update")
def as_a_product(i, x, tau, alpha, pi):
    classes = range(len(alpha))
    weights = [
        alpha[k]
        * math.prod(
            (pi[k][m] if x[i][j] else 1 - pi[k][m]) ** tau[j][m]
            for j in range(len(x))
            for m in classes
            if j != i
        )
        for k in classes
    ]
    return [weight / sum(weights) for weight in weights]


@right_answer("mean_field_update")
def in_place_with_log_odds(i, adjacency, tau, proportions, connections):
    tau[i] = 0
    odds = np.log(connections / (1 - connections))
    logits = np.log(proportions) + adjacency[:, i] @ tau @ odds
    tau[i] = np.exp(logits + tau.sum(axis=0) @ np.log(1 - connections))
    return tau[i] / tau[i].sum()


@right_answer("mean_field_update")
def every_node_in_float32(i, adjacency, tau, proportions, connections):
    x, tau, pi = (a.astype(np.float32) for a in (adjacency, tau, connections))
    apart = 1 - x - np.eye(len(x), dtype=np.float32)
    logits = x @ tau @ np.log(pi + 1e-10) + apart @ tau @ np.log(1 - pi + 1e-10)
    weights = proportions.astype(np.float32) * np.exp(logits - logits.max(axis=1, keepdims=True))
    return (weights / weights.sum(axis=1, keepdims=True))[i]


@wrong_answer("mean_field_update")
def later_nodes_only(i, adjacency, tau, proportions, connections):
    x, others = adjacency[i, i + 1 :], tau[i + 1 :]
    logits = x @ others @ np.log(connections) + (1 - x) @ others @ np.log(1 - connections)
    return proportions * np.exp(logits) / (proportions @ np.exp(logits))


@wrong_answer("mean_field_update")
def others_at_their_likeliest(i, adjacency, tau, proportions, connections):
    x, chances = np.delete(adjacency[i], i), connections[np.delete(tau.argmax(axis=1), i)]
    logits = x @ np.log(chances) + (1 - x) @ np.log(1 - chances)
    return proportions * np.exp(logits) / (proportions @ np.exp(logits))


@wrong_answer("mean_field_update")
def not_normalised(i, adjacency, tau, proportions, connections):
    x, others = np.delete(adjacency[i], i), np.delete(tau, i, axis=0)
    logits = x @ others @ np.log(connections) + (1 - x) @ others @ np.log(1 - connections)
    return proportions * np.exp(logits)


@right_answer("moral_edges")
def moral_edges_sets_from_the_release_alone(n):
    edges = set()
    for j in range(n):
        for i in range(j):
            family = [f"x{i}{j}", f"z{j}", f"z{i}"]
            edges |= {frozenset(family) - {name} for name in family}
    return edges


@right_answer("mean_field_update")
def mean_field_update_product_from_the_release_alone(i, adjacency, tau, proportions, connections):
    from scipy.stats import bernoulli

    tau[i] = proportions
    for j, link in enumerate(adjacency[i]):
        if j != i:
            tau[i] *= np.prod(bernoulli.pmf(link, connections) ** tau[j], axis=1)
    return tau[i] / sum(tau[i])
