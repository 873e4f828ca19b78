"""How `lab05_exact_inference` calls the student's functions. All of it runs in the sandbox."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from graders.shared.hmm_libraries import unaided

Factors = list[tuple[str, Any]]


def given_combine(factors: Factors, keep: Iterable[str]) -> Any:
    """A right `combine`, so that a mistake in the student's costs once. It refuses brute force."""
    pairs = [("".join(names), np.asarray(table)) for names, table in factors]
    states = {n: k for names, table in pairs for n, k in zip(names, table.shape, strict=True)}
    if math.prod(states.values()) > 10**6:
        raise ValueError("`combine` was asked for a product of more than a million entries")
    scopes, tables = zip(*pairs, strict=True)
    return np.array(np.einsum(f"{','.join(scopes)}->{''.join(keep)}", *tables))


def call_combine(function: Callable, factors: Factors, keep: str) -> Any:
    return unaided(function, factors, keep)


def call_for_law(
    function: Callable, factors: Factors, query: str, evidence: dict, order: str
) -> Any:
    law, _ = unaided(function, given_combine, factors, query, evidence, order)
    return law


def call_for_sizes(
    function: Callable, factors: Factors, query: str, evidence: dict, order: str
) -> Any:
    _, sizes = unaided(function, given_combine, factors, query, evidence, order)
    return sizes


def call_sum_product(function: Callable, factors: Factors, rounds: int) -> Any:
    return unaided(function, given_combine, factors, rounds)


def call_viterbi(function: Callable, initial: Any, transition: Any, emission: Any, obs: Any) -> Any:
    return unaided(function, initial, transition, emission, obs)


def call_pairs(
    function: Callable, transition: Any, emission: Any, obs: Any, alpha: Any, beta: Any
) -> Any:
    return unaided(function, transition, emission, obs, alpha, beta)


def call_reestimate(function: Callable, gamma: Any, xi: Any, obs: Any, symbols: int) -> Any:
    return unaided(function, gamma, xi, obs, symbols)
