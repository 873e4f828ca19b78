"""The known mistakes, which feedback names."""

import math

import numpy as np

from reference import factorisations
from reference.arrays import Array, IntArray

from .criteria import (
    NODES,
    Factors,
    Sizes,
    blanket_in,
    full_conditional,
    hand_blankets,
    hand_parameters,
    hand_partition,
    joint_table,
    parents_in,
)
from .structure import children_of

# By hand. One letter names a node, and the edge "ac" is a → c.


@hand_parameters.mistake
def entries_counted(edges: list[str], sizes: IntArray) -> int:
    """Every entry of every table is counted.

    Each conditional law adds up to 1, so one of its entries is not free.
    """
    return sum(sizes[[v, *own]].prod() for v, own in enumerate(parents_in(edges)))


@hand_parameters.mistake
def one_constraint_per_table(edges: list[str], sizes: IntArray) -> int:
    """Only one entry per table is taken off.

    A table holds a law for each joint state of the parents, and each adds up to 1.
    """
    return entries_counted(edges, sizes) - len(sizes)


@hand_parameters.mistake
def parents_states_added(edges: list[str], sizes: IntArray) -> int:
    """The numbers of states of the parents are added.

    A node needs a law for every combination of them.
    """
    return sum((sizes[v] - 1) * max(sizes[own].sum(), 1) for v, own in enumerate(parents_in(edges)))


@hand_parameters.mistake
def all_taken_as_binary(edges: list[str]) -> int:
    """Every variable is taken to have two states.

    Some of yours have more.
    """
    return sum(2 ** len(own) for own in parents_in(edges))


@hand_blankets.mistake
def neighbours_only(edges: list[str]) -> list[int]:
    """Only parents and children are counted.

    The factor of a child holds its other parents too.
    """
    return ["".join(edges).count(node) for node in NODES]


@hand_blankets.mistake
def counted_twice(edges: list[str]) -> list[int]:
    """A node that is in a blanket for two reasons is counted twice.

    A blanket is a set.
    """
    parents = parents_in(edges)
    return [
        len(own) + sum(len(parents[child]) for child in children_of(parents, v))
        for v, own in enumerate(parents)
    ]


@hand_blankets.mistake
def itself_counted(edges: list[str]) -> list[int]:
    """Each node is counted in its own blanket.

    The blanket is what shields a node from the rest, and leaves it out.
    """
    return [len(blanket_in(parents_in(edges), v)) + 1 for v in range(len(NODES))]


@hand_partition.mistake
def totals_multiplied(f: Array, g: Array) -> float:
    """The totals of the two tables are multiplied.

    Both factors see the same v, so it is summed once.
    """
    return f.sum() * g.sum()


@hand_partition.mistake
def first_table_transposed(f: Array, g: Array) -> float:
    """v is read as the row of both tables.

    It is the column of ψ₁, and the row of ψ₂.
    """
    return (f.T @ g).sum()


@hand_partition.mistake
def entries_paired(f: Array, g: Array) -> float:
    """The tables are multiplied entry by entry.

    They are about different pairs of variables, and the sum has eight terms.
    """
    return (f * g).sum()


# joint_table


@joint_table.mistake
def not_normalised(sizes: Sizes, factors: Factors) -> tuple[Array, float]:
    """The product is returned without being divided by Z.

    A law adds up to 1.
    """
    joint, partition = factorisations.joint_table(sizes, factors)
    return joint * partition, partition


@joint_table.mistake
def factors_added(sizes: Sizes, factors: Factors) -> tuple[Array, float]:
    """The factors are added.

    The tables hold the factors themselves, not their logarithms.
    """
    states = np.indices(sizes)
    total = np.sum([table[tuple(states[v] for v in scope)] for scope, table in factors], axis=0)
    return total / total.sum(), total.sum()


@joint_table.mistake
def summed_too_late(sizes: Sizes, factors: Factors) -> tuple[Array, float]:
    """Z is always 1.

    Take the sum before you normalise.
    """
    return factorisations.joint_table(sizes, factors).table, 1.0


@joint_table.mistake
def partition_by_factor(sizes: Sizes, factors: Factors) -> tuple[Array, float]:
    """Z is the product of the totals of the tables.

    A sum of products does not split while the factors share variables.
    """
    totals = math.prod(table.sum() for _, table in factors)
    return factorisations.joint_table(sizes, factors).table, totals


@joint_table.mistake
def one_factor_per_scope(sizes: Sizes, factors: Factors) -> tuple[Array, float]:
    """Of two factors with the same scope, one is lost.

    Both count, so a dict by scope cannot hold them.
    """
    return factorisations.joint_table(sizes, list(dict(factors).items()))


@joint_table.mistake
def reshaped_not_transposed(sizes: Sizes, factors: Factors) -> tuple[Array, float]:
    """A table is reshaped as if its scope were in increasing order.

    Reshaping does not move axes. Put them in the order of the variables first.
    """
    tables = [(tuple(sorted(scope)), table) for scope, table in factors]
    return factorisations.joint_table(
        sizes, [(scope, table.reshape([sizes[v] for v in scope])) for scope, table in tables]
    )


# full_conditional


def lines_through(sizes: Sizes, factors: Factors, node: int, state: list[int]) -> Array:
    """Each factor's value at each state of the node, with the others as in `state`."""
    states = [[*state[:node], value, *state[node + 1 :]] for value in range(sizes[node])]
    values = [[table[tuple(x[v] for v in scope)] for x in states] for scope, table in factors]
    return np.reshape(values, (-1, sizes[node]))


@full_conditional.mistake
def left_unnormalised(sizes: Sizes, factors: Factors, node: int, state: list[int]) -> Array:
    """The product of the factors is not normalised.

    Z cancels, but the sum over the states of this one variable is still needed.
    """
    own = [factor for factor in factors if node in factor[0]]
    return lines_through(sizes, own, node, state).prod(axis=0)


@full_conditional.mistake
def children_ignored(sizes: Sizes, factors: Factors, node: int, state: list[int]) -> Array:
    """Only the factors that end with the variable are used.

    In a directed model, that leaves out its children. Every factor that holds it counts.
    """
    own = [factor for factor in factors if factor[0][-1] == node]
    return factorisations.full_conditional(sizes, own, node, state)


@full_conditional.mistake
def last_factor_only(sizes: Sizes, factors: Factors, node: int, state: list[int]) -> Array:
    """Only the last factor that holds the variable is used.

    Multiply into the result, instead of replacing it.
    """
    own = [factor for factor in factors if node in factor[0]]
    return factorisations.full_conditional(sizes, own[-1:], node, state)


@full_conditional.mistake
def state_never_changed(sizes: Sizes, factors: Factors, node: int, state: list[int]) -> Array:
    """The result is always uniform.

    Read the factors at each state of the variable in turn, not at `state[node]`.
    """
    return np.full(sizes[node], 1 / sizes[node])


@full_conditional.mistake
def every_factor_multiplied(sizes: Sizes, factors: Factors, node: int, state: list[int]) -> Array:
    """All the factors are multiplied, and in a large model their product rounds to 0.

    Those that do not hold the variable cancel.
    """
    product = lines_through(sizes, factors, node, state).prod(axis=0)
    return product / product.sum()
