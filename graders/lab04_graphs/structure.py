"""The part of lab 4 that needs no numbers: blankets, moral graphs and separation."""

import itertools
from collections.abc import Callable, Iterable

import networkx as nx

from pgmlab.grading import Cases, Rng
from reference import graphs

from .criteria import Parents, blanket_in, dag_of, grader

Edges = list[tuple[int, int]]
Pairs = set[frozenset[int]]


def children_of(parents: Parents, node: int) -> list[int]:
    return [child for child, own in enumerate(parents) if node in own]


def renumbered(rng: Rng, parents: Parents) -> Parents:
    """So that neither the numbers of the nodes nor the lists follow the arrows."""
    new = rng.permutation(len(parents))
    return [rng.permutation(new[parents[old]]).tolist() for old in new.argsort()]


def dags(rng: Rng) -> Iterable[Parents]:
    yield renumbered(rng, [[], [], [0, 1], [2]])
    # Three parents, two of them joined already; siblings; a grandchild; and a node by itself.
    yield renumbered(rng, [[], [0], [], [0, 1, 2], [2], [3, 4], [5], []])
    yield renumbered(rng, [[], [], [], [], [0, 1, 2, 3], [4], [5], [6, 0]])
    yield renumbered(rng, [[], *([v] for v in range(7))])  # a long line of ancestors
    yield [[]]
    for size in (7, 10, 12):
        earlier = [[u for u in range(v) if rng.random() < 2.5 / size] for v in range(size)]
        yield renumbered(rng, earlier)


# markov_blanket


markov_blanket = grader.function("markov_blanket", blanket_in)


@markov_blanket.cases()
def blankets(rng: Rng) -> Cases:
    """`markov_blanket` is right for any node of any DAG."""
    return ((parents, node) for parents in dags(rng) for node in range(len(parents)))


@markov_blanket.mistake
def other_parents_missed(parents: Parents, node: int) -> set[int]:
    """The other parents of the children are missing.

    Once a child is known, its causes explain one another away.
    """
    return {*parents[node], *children_of(parents, node)}


@markov_blanket.mistake
def node_included(parents: Parents, node: int) -> set[int]:
    """A node with a child is in its own blanket.

    It is one of the parents of that child. Take it out.
    """
    return blanket_in(parents, node).union(*(parents[c] for c in children_of(parents, node)))


@markov_blanket.mistake
def siblings_for_other_parents(parents: Parents, node: int) -> set[int]:
    """The other children of the parents are taken, instead of the other parents of the children.

    Ask which factors hold the node, and who else is in them.
    """
    siblings = (children_of(parents, parent) for parent in parents[node])
    return other_parents_missed(parents, node).union(*siblings) - {node}


@markov_blanket.mistake
def children_missed(parents: Parents, node: int) -> set[int]:
    """The children are missing.

    An effect is evidence about its cause.
    """
    return set(parents[node]).union(*(parents[c] for c in children_of(parents, node))) - {node}


@markov_blanket.mistake
def parents_only(parents: Parents, node: int) -> set[int]:
    """Only the parents are returned.

    They shield a node from its other ancestors, but not from its descendants.
    """
    return set(parents[node])


# moralise


def ancestors_in(parents: Parents, wanted: set[int]) -> nx.DiGraph:
    return graphs.ancestral_graph(dag_of(parents), wanted)


def moral_pairs(dag: nx.DiGraph) -> Pairs:
    return set(map(frozenset, graphs.moral_graph(dag).edges))


def moralised(parents: Parents, wanted: set[int]) -> Pairs:
    return moral_pairs(ancestors_in(parents, wanted))


def its_edges(moralise: Callable, parents: Parents, wanted: set[int]) -> object:
    """networkx's `graph.edges` is a set of pairs, but would leave the sandbox as a dict."""
    edges = moralise(parents, wanted)
    return list(edges) if hasattr(edges, "isdisjoint") and hasattr(edges, "items") else edges


moralise = grader.function("moralise", moralised)


@moralise.cases(via=its_edges)
def whole_graph(rng: Rng) -> Cases:
    """`moralise` gives the moral graph when every node is wanted."""
    return ((parents, set(range(len(parents)))) for parents in dags(rng))


def keeps_the_same_nodes(got: Pairs, expected: Pairs, *_: object) -> bool:
    return set().union(*got) == set().union(*expected)


@moralise.cases(via=its_edges, handled=keeps_the_same_nodes)
def ancestors_only(rng: Rng) -> Cases:
    """`moralise` keeps the wanted nodes and all their ancestors, and nothing else."""
    for parents in dags(rng):
        for node in range(len(parents)):
            yield parents, {node}
        for count in (2, 2, 3):
            yield parents, set(rng.permutation(len(parents))[:count].tolist())


@moralise.mistake
def parents_not_joined(parents: Parents, wanted: set[int]) -> Pairs:
    """The arrowheads are dropped, but no edge is added.

    The parents of a node share its factor.
    """
    return set(map(frozenset, ancestors_in(parents, wanted).edges))


@moralise.mistake
def parents_joined_in_a_row(parents: Parents, wanted: set[int]) -> Pairs:
    """Each parent is joined only to the next one in the list.

    With three parents or more, every pair of them needs an edge.
    """
    rows = (itertools.pairwise(parents[node]) for node in ancestors_in(parents, wanted))
    return parents_not_joined(parents, wanted) | {frozenset(p) for row in rows for p in row}


@moralise.mistake
def only_two_parents_joined(parents: Parents, wanted: set[int]) -> Pairs:
    """Only the first two parents of a node are joined.

    With three parents or more, every pair of them needs an edge.
    """
    firsts = (parents[node][:2] for node in ancestors_in(parents, wanted))
    return parents_not_joined(parents, wanted) | {frozenset(p) for p in firsts if len(p) == 2}


@moralise.mistake
def arrows_lost(parents: Parents, wanted: set[int]) -> Pairs:
    """Only the edges between parents are returned.

    The edges of the DAG stay, without their direction.
    """
    kept = ancestors_in(parents, wanted)
    return {frozenset(pair) for v in kept for pair in itertools.combinations(parents[v], 2)}


@moralise.mistake
def children_joined(parents: Parents, wanted: set[int]) -> Pairs:
    """The children of a node are joined, instead of its parents.

    `parents[v]` lists the nodes with an arrow into v.
    """
    return moral_pairs(ancestors_in(parents, wanted).reverse())


@moralise.mistake
def nothing_removed(parents: Parents, wanted: set[int]) -> Pairs:
    """The whole DAG is moralised, whatever is wanted.

    Keep only the wanted nodes and their ancestors.
    """
    return moral_pairs(dag_of(parents))


@moralise.mistake
def removed_too_late(parents: Parents, wanted: set[int]) -> Pairs:
    """The other nodes are removed after moralising.

    A child that is removed must not join its parents.
    """
    kept = set(ancestors_in(parents, wanted))
    return {pair for pair in moral_pairs(dag_of(parents)) if pair <= kept}


@moralise.mistake
def one_generation(parents: Parents, wanted: set[int]) -> Pairs:
    """The parents of the wanted nodes are kept, but not their earlier ancestors.

    Go on until no new node turns up.
    """
    return moral_pairs(dag_of(parents).subgraph(wanted.union(*(parents[v] for v in wanted))))


# separated


def apart(n: int, edges: Edges, a: set[int], b: set[int], given: set[int]) -> bool:
    graph = nx.empty_graph(n)
    graph.add_edges_from(edges)
    return graphs.separated(graph, a, b, given)


# What random statements seldom ask: edges, then statements "a b given". A digit is a node.
TRAPS = [
    ("01 12", ["0 2 1", "0 2 ", "0 1 2", "0 3 ", "3 0 1"]),
    ("01 12 23 30", ["0 2 1", "0 2 3", "0 2 13"]),
    ("01 12 03 34 45 52", ["0 2 1", "0 2 14"]),  # the shortest path is cut, and a longer one is not
    ("01 12 23 34 45 56 67 78 89", ["0 9 ", "0 9 4", "0 8 9"]),
    ("", ["0 1 "]),
    ("04 42 15 53", ["01 23 4", "01 23 5", "01 23 45"]),
    ("04 43 15 52 05", ["01 23 5", "01 3 5", "0 23 5", "01 2 5"]),
]


separated = grader.function("separated", apart)


@separated.cases()
def separations(rng: Rng) -> Cases:
    """`separated` is right for any sets of nodes in any undirected graph."""

    def shuffled(edges: Iterable[Iterable[int]]) -> list[tuple]:
        return sorted(tuple(rng.permutation(list(edge)).tolist()) for edge in edges)

    for edges, statements in TRAPS * 2:
        nodes = sorted(set(edges + "".join(statements)) - {" "})
        number = dict(zip(nodes, rng.permutation(len(nodes)).tolist(), strict=True))
        pairs = shuffled([number[node] for node in edge] for edge in edges.split())
        for statement in statements:
            a, b, given = ({number[node] for node in part} for part in statement.split(" "))
            yield len(nodes), pairs, a, b, given
            yield len(nodes), pairs, b, a, given
    for n in (6, 7, 8, 9, 10) * 4:
        pairs = shuffled(rng.choice(list(itertools.combinations(range(n), 2)), n, replace=False))
        order, i, j = rng.permutation(n).tolist(), *rng.integers(1, 3, 2)
        yield n, pairs, set(order[:i]), set(order[i : i + j]), set(order[i + j : i + j + 2])


@separated.mistake
def edges_followed_one_way(n: int, edges: Edges, a: set[int], b: set[int], given: set[int]) -> bool:
    """An edge (u, v) is followed only from u to v.

    It is listed once, and leads both ways.
    """
    graph = nx.empty_graph(n, nx.DiGraph)
    graph.add_edges_from(edge for edge in edges if given.isdisjoint(edge))
    return not any(nx.descendants(graph, node) & b for node in a)


@separated.mistake
def given_ignored(n: int, edges: Edges, a: set[int], b: set[int], given: set[int]) -> bool:
    """The search walks through the given nodes.

    A path stops at them.
    """
    return apart(n, edges, a, b, set())


@separated.mistake
def one_pair_is_enough(n: int, edges: Edges, a: set[int], b: set[int], given: set[int]) -> bool:
    """One separated pair of nodes is taken as enough.

    No node of the first set may reach any node of the second.
    """
    return any(apart(n, edges, {u}, {v}, given) for u in a for v in b)


@separated.mistake
def direct_edges_only(n: int, edges: Edges, a: set[int], b: set[int], given: set[int]) -> bool:
    """Only an edge between the two sets is looked for.

    Dependence travels along paths of any length.
    """
    return not any(a.intersection(edge) and b.intersection(edge) for edge in edges)


@separated.mistake
def shortest_path_only(n: int, edges: Edges, a: set[int], b: set[int], given: set[int]) -> bool:
    """Only the shortest paths are looked at.

    A longer way round carries dependence too.
    """
    graph = nx.Graph(edges)
    graph.add_nodes_from(range(n))
    ends = ((u, v) for u in a for v in b if nx.has_path(graph, u, v))
    return all(
        given.intersection(path) for u, v in ends for path in nx.all_shortest_paths(graph, u, v)
    )


@separated.mistake
def verdict_reversed(n: int, edges: Edges, a: set[int], b: set[int], given: set[int]) -> bool:
    """The verdict is reversed.

    The sets are separated when no path is left.
    """
    return not apart(n, edges, a, b, given)
