"""Factorisations, Markov blankets, moralisation and separation."""

import itertools

import networkx as nx
import numpy as np

from graders.shared.handling import keeps_its_size
from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import factorisations, graphs
from reference.arrays import Array, IntArray
from reference.factorisations import Factor

grader = Grader(__file__)
Sizes = list[int]
Factors = list[Factor]
Scopes = list[tuple[int, ...]]
Parents = list[list[int]]


def dag_of(parents: Parents) -> nx.DiGraph:
    return nx.DiGraph(dict(enumerate(parents))).reverse()


def blanket_in(parents: Parents, node: int) -> set:
    return graphs.markov_blanket(dag_of(parents), node)


# By hand. One letter names a node, and the edge "ac" is a → c.

NODES = "abcdef"


def parents_in(edges: list[str]) -> Parents:
    return [[NODES.index(edge[0]) for edge in edges if edge[1] == node] for node in NODES]


def suits_a_pencil(edges: list[str], **_: object) -> bool:
    return set("".join(edges)) == set(NODES) and max(map(len, parents_in(edges))) <= 3


@grader.problems(well_posed=suits_a_pencil)
def six_nodes_and_a_chain(rng: Rng) -> Problem:
    pairs = ["".join(pair) for pair in itertools.combinations(rng.permutation(list(NODES)), 2)]
    return {
        "edges": sorted(rng.choice(pairs, 7, replace=False).tolist()),
        "sizes": rng.permutation([2, 2, 2, 3, 3, 4]),
        "f": rng.integers(1, 7, (2, 2)),
        "g": rng.integers(1, 7, (2, 2)),
    }


@grader.by_hand(decimals=0)
def hand_parameters(edges: list[str], sizes: IntArray) -> int:
    """By hand: the number of free parameters."""
    return factorisations.free_parameters(sizes.tolist(), parents_in(edges))


@grader.by_hand(decimals=0)
def hand_blankets(edges: list[str]) -> list[int]:
    """By hand: the size of each Markov blanket."""
    return [len(blanket_in(parents_in(edges), v)) for v in range(len(NODES))]


@grader.by_hand(decimals=0)
def hand_partition(f: Array, g: Array) -> float:
    """By hand: the partition function."""
    return factorisations.joint_table([2, 2, 2], [((0, 1), f), ((1, 2), g)]).partition


# joint_table

joint_table = grader.function("joint_table", factorisations.joint_table, Close(atol=1e-8))


def model(rng: Rng, sizes: Sizes, scopes: Scopes) -> tuple[Sizes, Factors]:
    return sizes, [(scope, rng.uniform(0.2, 3, [sizes[v] for v in scope])) for scope in scopes]


def ordered_models(rng: Rng) -> Cases:
    yield model(rng, [2, 3], [(0,), (0, 1)])
    yield model(rng, [3, 2, 4], [(0, 2), (0, 2), (2,)])  # one scope twice, and a variable in none
    yield model(rng, [4], [(0,)])
    yield model(rng, [3, 1, 3], [(0, 2), (0, 1)])  # equal sizes, and a single state
    yield model(rng, [2, 4, 3, 2, 3], [(1, 2, 4), (0, 1), (0, 3), (3, 4), (2,)])
    sizes, factors = model(rng, [3, 2, 4], [(0,), (1,), (0, 1, 2)])
    factors[2][1][1, 0, 1] = 0
    yield sizes, [(scope, table / table.sum(axis=-1, keepdims=True)) for scope, table in factors]


@joint_table.cases()
def product_of_factors(rng: Rng) -> Cases:
    """`joint_table` returns the law and Z, for scopes in increasing order."""
    return ordered_models(rng)


def either_part_is_right(got: tuple, expected: tuple, *_: object) -> bool:
    """Axes in a wrong order spoil both the law and Z."""
    return any(np.allclose(*pair, rtol=1e-4) for pair in zip(got, expected, strict=True))


@joint_table.cases(handled=either_part_is_right)
def scopes_in_any_order(rng: Rng) -> Cases:
    """`joint_table` is right when a scope lists its variables in any order."""
    yield model(rng, [2, 3], [(1, 0), (0,)])
    yield model(rng, [2, 3, 4], [(2, 0, 1), (1, 0)])  # an order that is not its own inverse
    yield model(rng, [3, 3, 2, 3], [(1, 3, 0), (3, 1), (3, 1), (1, 3)])


# full_conditional

full_conditional = grader.function("full_conditional", factorisations.full_conditional)


@full_conditional.cases()
def one_given_the_rest(rng: Rng) -> Cases:
    """`full_conditional` is right for any variable and state."""
    for sizes, factors in ordered_models(rng):
        for node in range(len(sizes)):
            state = [int(rng.integers(size)) for size in sizes]
            # The zero in one table must not make what is given impossible.
            if factorisations.joint_table(sizes, factors).table[tuple(state)] == 0:
                state[1] = 1
            yield sizes, factors, node, state
    # The variable's own entry in `state` is impossible, and plays no part.
    sizes, factors = model(rng, [2, 3], [(0, 1), (1,)])
    factors[0][1][1, 2] = 0
    yield sizes, factors, 1, [1, 2]


@full_conditional.cases(handled=keeps_its_size)
def a_large_model(rng: Rng) -> Cases:
    """`full_conditional` is right among 300 variables, with scopes in any order."""
    sizes = rng.integers(2, 5, 300).tolist()
    scopes: Scopes = [(v, (v + 7) % 300, (v - 1) % 300) for v in range(300)]
    factors = [(scope, table / 100) for scope, table in model(rng, sizes, scopes)[1]]
    for node in rng.choice(300, 2, replace=False).tolist():
        yield sizes, factors, node, rng.integers(sizes).tolist()


grader.choice(
    "what_holds",
    "The true statements about factors and graphs are picked.",
    right="BE",
    wrong={
        "A": "Moralising can lose an independence: the two parents of a collider get an edge.",
        "C": "A factor is only a score. The marginal of its scope depends on the others too.",
        "D": "The factors of a Gaussian come from its precision matrix. In a chain, every two "
        "variables are correlated, yet only neighbours share a factor.",
    },
)
