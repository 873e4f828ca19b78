"""How `lab05_exact_inference` calls the student's functions. All of it runs in the sandbox."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

Factors = list[tuple[str, Any]]


def given_combine(factors: Factors, keep: Iterable[str]) -> Any:
    """A right `combine`, so that a mistake in the student's costs once. It refuses brute force."""
    pairs = [("".join(names), np.asarray(table)) for names, table in factors]
    states = {n: k for names, table in pairs for n, k in zip(names, table.shape, strict=True)}
    if math.prod(states.values()) > 10**6:
        raise ValueError("`combine` was asked for a product of more than a million entries")
    scopes, tables = zip(*pairs, strict=True)
    return np.array(np.einsum(f"{','.join(scopes)}->{''.join(keep)}", *tables))


def call_elimination(
    function: Callable, factors: Factors, query: str, evidence: dict, order: str
) -> Any:
    return function(given_combine, factors, query, evidence, order)


def call_sum_product(function: Callable, factors: Factors, rounds: int) -> Any:
    return function(given_combine, factors, rounds)
