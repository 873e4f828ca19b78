import itertools

import networkx as nx
import numpy as np
from scipy.special import softmax

from pgmlab.grading import right_answer, wrong_answer


@right_answer("joint_table")
def with_einsum(sizes, factors):
    axes = list(range(len(sizes)))
    operands = [part for scope, table in factors for part in (table, list(scope))]
    product = np.einsum(np.ones(sizes), axes, *operands, axes)
    return (product / product.sum()).tolist(), float(product.sum())


@right_answer("joint_table")
def by_broadcasting_in_float32(sizes, factors):
    product = np.ones(sizes, dtype=np.float32)
    for scope, table in factors:
        shape = [size if v in scope else 1 for v, size in enumerate(sizes)]
        product *= table.transpose(np.argsort(scope)).reshape(shape)
    z = product.sum()
    product /= z
    return [product, z]


@right_answer("joint_table")
def in_logarithms_consuming_the_list(shape, tables):
    logs, states = np.zeros(shape), np.indices(shape)
    while tables:
        scope, table = tables.pop()
        logs += np.log(table)[tuple(states[list(scope)])]
    return softmax(logs), np.exp(logs).sum()


@wrong_answer("joint_table")
def permutation_inverted(sizes, factors):
    product = np.ones(sizes)
    for scope, table in factors:
        shape = [size if v in scope else 1 for v, size in enumerate(sizes)]
        product *= table.transpose(np.argsort(np.argsort(scope))).reshape(shape)
    return product / product.sum(), product.sum()


@wrong_answer("joint_table")
def free_variable_not_summed(sizes, factors):
    product = 1
    for scope, table in factors:
        shape = [size if v in scope else 1 for v, size in enumerate(sizes)]
        product = product * table.transpose(np.argsort(scope)).reshape(shape)
    return np.broadcast_to(product / product.sum(), sizes), product.sum()


@right_answer("full_conditional")
def changing_the_state_in_place(sizes, factors, node, state):
    scores = []
    for value in range(sizes[node]):
        state[node] = value
        own = [table[tuple(state[v] for v in scope)] for scope, table in factors if node in scope]
        scores.append(np.prod(own))
    return [score / sum(scores) for score in scores]


@right_answer("full_conditional")
def all_factors_in_logarithms(sizes, factors, node, state):
    states = np.tile(state, (sizes[node], 1))
    states[:, node] = range(sizes[node])
    return softmax(sum(np.log(table[tuple(states.T[list(scope)])]) for scope, table in factors))


@right_answer("full_conditional")
def renormalising_in_float32(sizes, factors, i, x):
    law = np.full(sizes[i], 1 / sizes[i], dtype=np.float32)
    for scope, table in factors:
        law *= table[tuple(np.arange(sizes[i]) if v == i else x[v] for v in scope)]
        law /= law.sum()
    return law


@wrong_answer("full_conditional")
def from_the_joint_table(sizes, factors, node, state):
    product, states = np.ones(sizes), np.indices(sizes)
    for scope, table in factors:
        product *= table[tuple(states[list(scope)])]
    line = product[(*state[:node], slice(None), *state[node + 1 :])]
    return line / line.sum()


@wrong_answer("full_conditional")
def neighbours_summed_out(sizes, factors, node, state):
    law = np.ones(sizes[node])
    for scope, table in factors:
        if node in scope:
            law *= np.einsum(table, range(len(scope)), [scope.index(node)])
    return law / law.sum()


@right_answer("markov_blanket")
def as_a_list_with_repeats(parents, node):
    children = [v for v in range(len(parents)) if node in parents[v]]
    return parents[node] + children + [u for v in children for u in parents[v] if u != node]


@right_answer("markov_blanket")
def from_a_matrix(parents, node):
    family = np.eye(len(parents))
    for child, own in enumerate(parents):
        family[child, own] = 1
    shared = family.T @ family[:, node]
    shared[node] = 0
    return np.flatnonzero(shared)


@right_answer("markov_blanket")
def as_neighbours_in_networkx(parents, v):
    return nx.moral_graph(nx.DiGraph(dict(enumerate(parents))).reverse()).neighbors(v)


@wrong_answer("markov_blanket")
def children_sought_among_later_nodes(parents, node):
    children = [v for v in range(node, len(parents)) if node in parents[v]]
    return {*parents[node], *children, *(u for v in children for u in parents[v])} - {node}


@right_answer("moralise")
def as_edges_in_networkx(parents, wanted):
    dag = nx.DiGraph(dict(enumerate(parents))).reverse()
    for node in list(wanted):
        wanted |= nx.ancestors(dag, node)
    return nx.moral_graph(dag.subgraph(wanted)).edges


@right_answer("moralise")
def recursively_with_frozensets(parents, wanted):
    def above(v):
        own = {frozenset(pair) for pair in itertools.combinations([v, *parents[v]], 2)}
        return own.union(*map(above, parents[v]))

    return set().union(*map(above, wanted))


@right_answer("moralise")
def both_ways_from_a_matrix(dag, nodes):
    joined, waiting = np.zeros((len(dag), len(dag))), list(nodes)
    while waiting:
        family = [v := waiting.pop(), *dag[v]]
        joined[np.ix_(family, family)] = 1
        waiting += dag[v]
    np.fill_diagonal(joined, 0)
    return np.argwhere(joined)


@wrong_answer("moralise")
def ancestors_in_one_sweep(parents, wanted):
    for v in reversed(range(len(parents))):
        if v in wanted:
            wanted.update(parents[v])
    return [pair for v in wanted for pair in itertools.combinations([v, *parents[v]], 2)]


@wrong_answer("moralise")
def parents_joined_to_themselves(parents, wanted):
    for _ in parents:
        wanted |= {u for v in wanted for u in parents[v]}
    return [(u, w) for v in wanted for u in parents[v] for w in [v, *parents[v]]]


@right_answer("separated")
def by_listing_paths(n, edges, a, b, given):
    graph = nx.empty_graph(n)
    graph.add_edges_from(edges)
    return all(given & set(path) for u in a for path in nx.all_simple_paths(graph, u, b))


@right_answer("separated")
def by_matrix_powers(n, edges, a, b, given):
    step = np.eye(n)
    for u, v in edges:
        step[u, v] = step[v, u] = given.isdisjoint((u, v))
    return np.linalg.matrix_power(step, n)[np.ix_(list(a), list(b))].sum() == 0


@right_answer("separated")
def by_a_search_in_place(count, pairs, first, second, seen):
    pairs += [(v, u) for u, v in pairs]
    while first:
        node = first.pop()
        if node in second:
            return 0
        seen.add(node)
        first.update(v for u, v in pairs if u == node and v not in seen)
    return 1


@wrong_answer("separated")
def shortest_paths_only(n, edges, a, b, given):
    graph = nx.empty_graph(n)
    graph.add_edges_from(edges)
    pairs = [(u, v) for u in a for v in b if nx.has_path(graph, u, v)]
    return all(given & set(path) for pair in pairs for path in nx.all_shortest_paths(graph, *pair))


@wrong_answer("separated")
def one_sweep_over_the_edges(n, edges, a, b, given):
    for edge in edges:
        if a & set(edge):
            a |= set(edge) - given
    return not a & b


@wrong_answer("separated")
def from_one_node_only(n, edges, a, b, given):
    graph = nx.empty_graph(n)
    graph.add_edges_from(edge for edge in edges if given.isdisjoint(edge))
    return not nx.node_connected_component(graph, min(a)) & b


@right_answer("joint_table")
def joint_table_from_the_release_alone(sizes, factors):
    joint = np.ones(sizes)
    for x in itertools.product(*map(range, sizes)):
        for scope, table in factors:
            joint[x] *= table[tuple(x[v] for v in scope)]
    return joint / joint.sum(), joint.sum()


@right_answer("full_conditional")
def full_conditional_from_the_release_alone(sizes, factors, node, state):
    logs = []
    for k in range(sizes[node]):
        state[node] = k
        logs.append(sum(np.log(t[tuple(state[v] for v in s)]) for s, t in factors))
    p = np.exp(np.array(logs) - max(logs))
    return p / p.sum()


@right_answer("markov_blanket")
def markov_blanket_from_the_release_alone(parents, node):
    found = list(parents[node])
    for child, own in enumerate(parents):
        if node in own:
            found += [child, *own]
    return [v for v in found if v != node]


@right_answer("moralise")
def moralise_from_the_release_alone(parents, wanted):
    edges, done = [], set()
    while wanted:
        v = wanted.pop()
        done.add(v)
        edges += itertools.combinations([v, *parents[v]], 2)
        wanted |= set(parents[v]) - done
    return edges


@right_answer("separated")
def separated_from_the_release_alone(n, edges, a, b, given):
    step = np.eye(n)
    for u, v in edges:
        if u not in given and v not in given:
            step[u, v] = step[v, u] = 1
    return ~np.linalg.matrix_power(step, n)[np.ix_(list(a), list(b))].any()
