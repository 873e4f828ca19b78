"""The known mistakes, which feedback names."""

from collections.abc import Callable

import networkx as nx

from .criteria import (
    NODES,
    Rule,
    all_blocked,
    chains_never_block,
    colliders_never_open,
    d_separated,
    descendants_ignored,
    directed_paths_only,
    forks_never_block,
    hand_first,
    hand_second,
    verdicts,
    whole_graph_moralised,
)

# Wrong rules. Each one changes which inner nodes block a path.


@d_separated.mistake
def children_only(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """A collider is opened by an observed child, but not by a later descendant.

    Descendants count at any depth.
    """
    parents = {parent for node in given for parent in dag.predecessors(node)}
    return all_blocked(dag, x, y, given, collider=dag.nodes - given - parents)


@d_separated.mistake
def ancestors_for_descendants(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """A collider is opened by an observed ancestor, instead of a descendant.

    Check which way you follow the arrows.
    """
    below = {later for node in given for later in nx.descendants(dag, node)}
    return all_blocked(dag, x, y, given, collider=dag.nodes - given - below)


@d_separated.mistake
def arrows_ignored(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """Colliders are treated like any other node, as in an undirected graph.

    Where two arrowheads meet, observing has the opposite effect.
    """
    return all_blocked(dag, x, y, given, collider=given)


@d_separated.mistake
def one_blocked_path_is_enough(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """One blocked path is taken as enough.

    Every path must be blocked.
    """
    return all_blocked(dag, x, y, given, quantifier=any)


@d_separated.mistake
def arrows_reversed(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """The arrows are read backwards.

    The edge `(u, v)` is u → v: u is a predecessor of v, and v a successor of u.
    """
    return all_blocked(dag.reverse(), x, y, given)


@d_separated.mistake
def verdict_inverted(dag: nx.DiGraph, x: str, y: str, given: set[str]) -> bool:
    """Every verdict is the opposite of the right one.

    `True` means separated: no path is open.
    """
    return not all_blocked(dag, x, y, given)


# By hand. One list of statements turns on chains and forks, and the other on colliders, so that a
# wrong rule costs one list only.


def named_as(rule: Rule, formula: Callable) -> Callable:
    formula.__name__, formula.__doc__ = rule.__name__, rule.__doc__
    return formula


def on_first(rule: Rule) -> Callable:
    return named_as(rule, lambda edges, first: verdicts(rule, NODES, edges, first))


def on_second(rule: Rule) -> Callable:
    return named_as(rule, lambda edges, second: verdicts(rule, NODES, edges, second))


for rule in (forks_never_block, chains_never_block, directed_paths_only):
    hand_first.mistake(on_first(rule))
for rule in (descendants_ignored, colliders_never_open, whole_graph_moralised, arrows_ignored):
    hand_second.mistake(on_second(rule))
