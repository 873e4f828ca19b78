"""The known mistakes, which feedback names."""

from collections.abc import Callable
from typing import Any

import numpy as np

from reference import elimination, hmm
from reference import sum_product as propagation
from reference.arrays import Array

from .criteria import (
    Beliefs,
    Factors,
    combine,
    hand_back,
    hand_marginal,
    hand_messages,
    sum_product,
    variable_elimination,
)

# By hand: p(a, b, c) ∝ u(a) f(a, b) g(b, c)


@hand_messages.mistake
def u_left_out(f: Array, g: Array) -> Array:
    """The message from f leaves out u.

    Before f sums over a, it is multiplied by what a has heard from its other factor.
    """
    return np.array([f.sum(axis=0), g.sum(axis=1)])


@hand_messages.mistake
def f_along_wrong_axis(u: Array, f: Array, g: Array) -> Array:
    """The table of f is read with its axes swapped.

    Its rows are the values of a, and its columns those of b.
    """
    return np.array([f @ u, g.sum(axis=1)])


@hand_messages.mistake
def g_along_wrong_axis(u: Array, f: Array, g: Array) -> Array:
    """The table of g is summed over b.

    A message to b is a function of b: the other variable is summed out.
    """
    return np.array([u @ f, g.sum(axis=0)])


@hand_marginal.mistake
def messages_added(hand_messages: Array) -> Array:
    """The two messages are added.

    They come from separate parts of a product.
    """
    return hmm.normalise_rows(hand_messages.sum(axis=0))


@hand_back.mistake
def own_message_returned(f: Array, hand_messages: Array) -> Array:
    """What b tells f includes f's own message.

    A variable passes on what its other factors said.
    """
    return f @ hand_messages.prod(axis=0)


@hand_back.mistake
def u_counted(u: Array, f: Array, hand_messages: Array) -> Array:
    """The message to a includes u.

    That is the marginal of a, up to a constant. A message holds only what lies behind its sender.
    """
    return u * (f @ hand_messages[1])


# Products and sums of factors


@combine.mistake
def axes_sorted(factors: Factors, keep: str) -> Array:
    """The axes are in alphabetical order.

    They must be in the order of `keep`.
    """
    return elimination.combine(factors, "".join(sorted(keep)))


@combine.mistake
def axes_as_met(factors: Factors, keep: str) -> Array:
    """The axes are in the order in which the factors name them.

    They must be in the order of `keep`.
    """
    met = "".join(name for name in elimination.variables_of(factors) if name in keep)
    return elimination.combine(factors, met)


@combine.mistake
def table_normalised(factors: Factors, keep: str) -> Array:
    """The table is normalised.

    A factor need not add up to 1. With nothing kept, the result is the partition function.
    """
    return elimination.combine(factors, keep) / elimination.combine(factors, "")


@combine.mistake
def summed_before_multiplying(factors: Factors, keep: str) -> Array:
    """Each factor is summed by itself, before the product.

    A variable that two factors share takes the same value in both.
    """
    kept = ["".join(name for name in names if name in keep) for names, _ in factors]
    summed = [(n, elimination.combine([f], n)) for n, f in zip(kept, factors, strict=True)]
    return elimination.combine(summed, keep)


# Variable elimination


@variable_elimination.mistake
def evidence_ignored(_: Callable, factors: Factors, query: str, evidence: dict, order: str) -> Any:
    """The observed variables are summed out like the others.

    Only the observed value of each one counts.
    """
    return elimination.variable_elimination(factors, query, {}, order)


@variable_elimination.mistake
def zero_not_observed(_: Callable, factors: Factors, query: str, evidence: dict, order: str) -> Any:
    """A variable that is observed to be 0 counts as not observed.

    In a condition, 0 is false. Ask whether the name is in `evidence`.
    """
    nonzero = {name: value for name, value in evidence.items() if value}
    return elimination.variable_elimination(factors, query, nonzero, order)


@variable_elimination.mistake
def law_not_normalised(
    _: Callable, factors: Factors, query: str, evidence: dict, order: str
) -> Any:
    """The law is not normalised.

    What remains after the last step is only proportional to it.
    """
    remaining = elimination.observe(factors, evidence)
    for variable in order:
        remaining = elimination.eliminate(remaining, variable)
    sizes = elimination.variable_elimination(factors, query, evidence, order).sizes
    return elimination.combine(remaining, query), sizes


@variable_elimination.mistake
def sized_before_sum(_: Callable, factors: Factors, query: str, evidence: dict, order: str) -> Any:
    """The sizes are those of the products, before the variable is summed out.

    Count the entries of the factor that the step leaves behind.
    """
    law, sizes = elimination.variable_elimination(factors, query, evidence, order)
    states = {n: k for names, table in factors for n, k in zip(names, table.shape, strict=True)}
    return law, [size * states[name] for size, name in zip(sizes, order, strict=True)]


# Sum-product


def with_rule(factors: Factors, rounds: int, to_factor: Callable) -> propagation.Messages:
    """The messages, when `to_factor` says what a variable tells a factor."""
    messages = propagation.uniform_messages(factors)

    def to_variable(f: int, variable: str) -> Array:
        heard = [(n, to_factor(messages, n, f)) for n in factors[f][0] if n != variable]
        return hmm.normalise_rows(elimination.combine([factors[f], *heard], variable))

    for _ in range(rounds):
        messages = {v: {f: to_variable(f, v) for f in inbox} for v, inbox in messages.items()}
    return messages


@sum_product.mistake
def messages_echoed(combine: Callable, factors: Factors, rounds: int) -> Beliefs:
    """What a variable tells a factor includes that factor's own message.

    The factor is then counted again in every round. Leave its message out of the product.
    """
    messages = with_rule(factors, rounds, lambda m, v, f: np.prod(list(m[v].values()), axis=0))
    return propagation.beliefs(messages)


@sum_product.mistake
def nothing_passed_on(combine: Callable, factors: Factors, rounds: int) -> Beliefs:
    """Each belief uses only the factors that touch its variable.

    A factor's message must take in what its other variables heard in the round before.
    """
    return propagation.sum_product(factors, 1)


@sum_product.mistake
def factors_known_by_names(combine: Callable, factors: Factors, rounds: int) -> Beliefs:
    """Of the factors with the same names, only the last one counts.

    Tell factors apart by their places in the list.
    """
    return propagation.sum_product(list(dict(factors).items()), rounds)


@sum_product.mistake
def incoming_added(combine: Callable, factors: Factors, rounds: int) -> Beliefs:
    """A belief is the sum of the messages to its variable.

    They come from separate parts of a product.
    """
    messages = with_rule(factors, rounds, propagation.to_factor)
    return {v: np.mean(list(inbox.values()), axis=0) for v, inbox in messages.items()}


@sum_product.mistake
def beliefs_not_normalised(combine: Callable, factors: Factors, rounds: int) -> Beliefs:
    """The beliefs do not add up to 1.

    A product of normalised messages is not normalised.
    """
    messages = with_rule(factors, rounds, propagation.to_factor)
    return {v: np.prod(list(inbox.values()), axis=0) for v, inbox in messages.items()}
