"""d-separation."""

import itertools
from collections.abc import Callable, Iterator

import networkx as nx

from pgmlab.grading import Cases, Grader, Problem, Rng
from reference import graphs

grader = Grader(__file__)

# One letter names a node. An edge "ac" is a → c, and ("a", "e", "bc") is a ⊥ e | {b, c}.
Statement = tuple[str, str, str]
Rule = Callable[[nx.DiGraph, str, str, set[str]], bool]

d_separated = grader.function(
    "d_separated", graphs.d_separated, forbid=["networkx.algorithms.d_separation"]
)


# Wrong rules. Each one changes which inner nodes block a path.


def paths(dag: nx.DiGraph, start: list[str], end: str) -> Iterator[list[str]]:
    if start[-1] == end:
        yield start
        return
    for node in [*dag.predecessors(start[-1]), *dag.successors(start[-1])]:
        if node not in start:
            yield from paths(dag, [*start, node], end)


def all_blocked(
    dag: nx.DiGraph,
    x: str,
    y: str,
    given: set[str],
    quantifier: Callable = all,
    **changed: set[str],
) -> bool:
    """`chain`, `fork` or `collider` replaces the set of nodes that block as that kind."""
    if "collider" not in changed:
        changed["collider"] = set(dag) - given.union(*(nx.ancestors(dag, node) for node in given))
    blocking = {"chain": given, "fork": given} | changed

    def blocks(before: str, node: str, after: str) -> bool:
        arrowheads = dag.has_edge(before, node) + dag.has_edge(after, node)
        return node in blocking[["fork", "chain", "collider"][arrowheads]]

    blocked = [any(map(blocks, path, path[1:], path[2:])) for path in paths(dag, [x], y)]
    return quantifier(blocked or [True])


@d_separated.mistake
def descendants_ignored(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """A collider is opened only when it is observed itself.

    Observing what a collider causes tells you about the collider too.
    """
    return all_blocked(dag, x, y, given, collider=dag.nodes - given)


@d_separated.mistake
def only_descendants_open(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """A collider that is observed itself stays closed.

    A node is not among its own descendants: `nx.descendants` and `nx.ancestors` leave it out.
    """
    above = {earlier for node in given for earlier in nx.ancestors(dag, node)}
    return all_blocked(dag, x, y, given, collider=dag.nodes - above)


@d_separated.mistake
def colliders_never_open(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """A collider blocks its path whatever is observed.

    Two causes of one effect become dependent once the effect is known.
    """
    return all_blocked(dag, x, y, given, collider=set(dag))


@d_separated.mistake
def forks_never_block(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """An observed fork does not block its path.

    Once a common cause is known, its effects say nothing more about each other.
    """
    return all_blocked(dag, x, y, given, fork=set())


@d_separated.mistake
def chains_never_block(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """An observed node in the middle of a chain does not block its path.

    Once the middle is known, the start of a chain says nothing more about its end.
    """
    return all_blocked(dag, x, y, given, chain=set())


@d_separated.mistake
def directed_paths_only(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """Only paths that follow the arrows are looked at.

    A path may run against an arrow: dependence flows from an effect to its cause too.
    """
    return all_blocked(dag, x, y, given, fork=set(dag), collider=set(dag))


@d_separated.mistake
def whole_graph_moralised(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """Every collider is open, as when the whole graph is moralised.

    A collider blocks its path unless it, or something that it causes, is observed.
    """
    return all_blocked(dag, x, y, given, collider=set())


# Random graphs and statements


def dag_of(nodes: str, edges: list[str]) -> nx.DiGraph:
    dag = nx.DiGraph()
    dag.add_nodes_from(nodes)
    dag.add_edges_from(map(tuple, edges))
    return dag


def random_edges(rng: Rng, nodes: str, count: int) -> list[str]:
    """The edges of a connected DAG. The alphabet says nothing of their directions."""
    pairs = [a + b for a, b in itertools.combinations(rng.permutation(list(nodes)), 2)]
    while True:
        edges = sorted(rng.choice(pairs, count, replace=False).tolist())
        if nx.is_weakly_connected(dag_of(nodes, edges)):
            return edges


def random_statement(rng: Rng, nodes: str, most_given: int = 3) -> Statement:
    x, y, *others = rng.permutation(list(nodes)).tolist()
    return x, y, "".join(sorted(others[: rng.integers(most_given + 1)]))


def verdicts(rule: Rule, nodes: str, edges: list[str], statements: list[Statement]) -> list[bool]:
    """Each call gets a graph of its own, which it is free to change."""
    return [rule(dag_of(nodes, edges), x, y, set(given)) for x, y, given in statements]


def as_case(nodes: str, edges: list[str], statements: list[Statement]) -> tuple[str, str, str]:
    """In the form that feedback shows to the student."""
    asked = [f"{x} ⊥ {y} | {{{', '.join(given)}}}" for x, y, given in statements]
    return ", ".join(nodes), ", ".join(map(" → ".join, edges)), "; ".join(asked)


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))


def as_written(rule: Rule, nodes: str, edges: str, statements: str) -> list[bool]:
    """The verdicts on a case from `as_case`."""
    arrows = [letters(edge) for edge in edges.split(",")]
    asked = [(text[0], text[1], text[2:]) for text in map(letters, statements.split(";"))]
    return verdicts(rule, letters(nodes), arrows, asked)


def relabelled(rng: Rng, edges: str, statements: str) -> tuple[str, list[str], list[Statement]]:
    """A case written as "ac bc" and "ab| ab|c", under other names and in another order."""
    nodes = "".join(sorted(set(edges + statements) - set(" |")))
    names = str.maketrans(nodes, "".join(rng.permutation(list(nodes))))
    asked = [(text[0], text[1], text[3:]) for text in statements.translate(names).split()]
    return nodes, sorted(edges.translate(names).split()), asked


def from_both_ends(rng: Rng, shapes: list[tuple[str, str]]) -> Cases:
    """One statement to a case, so that feedback can show the one that fails."""
    for edges, statements in shapes:
        nodes, renamed, asked = relabelled(rng, edges, statements)
        for x, y, given in asked:
            yield as_case(nodes, renamed, [(x, y, given), (y, x, given)])


# What random statements seldom ask.
TRAPS = [
    ("ab bc", "ac| ac|b"),
    ("ba bc", "ac| ac|b"),
    ("ac bc cd", "ab| ab|c ab|d"),
    ("ac bc ec", "ab|e ab|ce"),  # another parent of the collider
    ("ac bc cd de ef", "ab|e ab|f ab|df"),  # far descendants
    ("ac bc cd ed ef", "ab|f ab|e af|d"),  # relatives that are not descendants
    ("ac bc bd ed cf dg", "ae|f ae|g ae|fg ae|cd ae|bfg"),  # two colliders on one path
    ("ac cb ad db", "ab|c ab|d ab|cd"),  # two paths
    ("ac bc dc ad", "ab|d db|a ab|c"),
    ("ac dc cb ed eb", "ab|c ab|ce ab|cd ae| ae|b"),  # a collider on one path, a chain on another
    ("ac ad dc ce bd", "ab|e ab| be|d be|ad"),
    ("ab bc cd de ef fg gh", "ah| ah|e"),  # a long path
    # A search may first meet c as a closed collider. That depends on its order, so on the names.
    *[("da dc ca bc", "ab|"), ("da dc ce ef fa bc", "ab|")] * 4,
]


@d_separated.cases(via=as_written)
def random_dags(rng: Rng) -> Cases:
    """`d_separated` is right on any connected DAG, and is your own work."""
    yield from from_both_ends(rng, TRAPS)
    for size, count in [(5, 5), (6, 6), (6, 7), (7, 7), (7, 8), (8, 8), (8, 10), (9, 10)] * 2:
        nodes = "abcdefghi"[:size]
        edges = random_edges(rng, nodes, count)
        yield as_case(nodes, edges, [random_statement(rng, nodes) for _ in range(7)])


@d_separated.cases(via=as_written, edge=True)
def no_path_or_one_edge(rng: Rng) -> Cases:
    """`d_separated` is right when no path joins the two nodes, and when an edge does."""
    return from_both_ends(rng, [("ab", "ab| ac| ac|b cd| ab|c"), ("ab cd de", "ac| ae|bd cd|ae")])


# By hand. One list of statements turns on chains and forks, and the other on colliders, so that a
# wrong rule costs one list only.

NODES = "abcdefg"


def catching(rng: Rng, edges: list[str], wrong: list[Rule], spared: list[Rule]) -> list[Statement]:
    """For each wrong rule, a statement that it gets wrong and that the spared rules get right."""
    dag = dag_of(NODES, edges)
    found: list[Statement] = []

    def errs(rule: Rule, x: str, y: str, given: str) -> bool:
        return rule(dag, x, y, set(given)) != all_blocked(dag, x, y, set(given))

    for _ in range(150):
        x, y, given = random_statement(rng, NODES, most_given=2)
        asked = min(x, y), max(x, y), given
        is_new = asked not in found and x + y not in edges and y + x not in edges
        if is_new and errs(wrong[len(found)], *asked) and not any(errs(r, *asked) for r in spared):
            found.append(asked)
        if len(found) == len(wrong):
            return [found[i] for i in rng.permutation(len(found))]
    return []


@grader.problems()
def seven_nodes(rng: Rng) -> Problem:
    def and_two_more(*rules: Rule) -> list[Rule]:
        """So that the number of true statements cannot be guessed."""
        return [*rules, *(rules[i] for i in rng.choice(3, 2, p=[0.25, 0.25, 0.5]))]

    on_chains = and_two_more(forks_never_block, chains_never_block, directed_paths_only)
    on_colliders = and_two_more(descendants_ignored, only_descendants_open, whole_graph_moralised)
    while True:
        edges = random_edges(rng, NODES, 7)
        second = catching(rng, edges, on_colliders, [forks_never_block, chains_never_block])
        spared: list[Rule] = [colliders_never_open, whole_graph_moralised]
        if second and (first := catching(rng, edges, on_chains, spared)):
            return {"edges": edges, "first": first, "second": second}


@grader.by_hand(decimals=0)
def hand_first(edges: list[str], first: list[Statement]) -> list[bool]:
    """By hand: the first five verdicts."""
    return verdicts(graphs.d_separated, NODES, edges, first)


@grader.by_hand(decimals=0)
def hand_second(edges: list[str], second: list[Statement]) -> list[bool]:
    """By hand: the second five verdicts."""
    return verdicts(graphs.d_separated, NODES, edges, second)


grader.choice(
    "what_follows",
    "What a verdict of d-separation does and does not promise.",
    right="BD",
    wrong={
        "A": "An open path allows dependence. It does not force it: effects can cancel.",
        "C": "Observing one more node can open a collider.",
        "E": "A chain and a fork on the same three nodes have the same separations.",
    },
)
