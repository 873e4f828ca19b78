"""Random factor graphs and hidden Markov models for `lab05_exact_inference`."""

import string
from collections.abc import Iterable

import numpy as np

from pgmlab.grading import Rng
from reference import elimination, hmm, sum_product
from reference.arrays import Array, IntArray
from reference.elimination import Factor

Observed = tuple[Array, Array, Array, IntArray]  # initial, transition, emission, obs


def shuffled(rng: Rng, letters: Iterable[str]) -> str:
    return "".join(rng.permutation(list(letters)))


def random_factors(rng: Rng, scopes: Iterable[str], most_states: int = 4) -> list[Factor]:
    """Positive tables on these scopes. The factors and their axes come in any order."""
    scopes = list(scopes)
    letters = shuffled(rng, sorted(set("".join(scopes))))
    states = {name: 2 + i % (most_states - 1) for i, name in enumerate(letters)}
    mixed = [shuffled(rng, scopes[i]) for i in rng.permutation(len(scopes))]
    return [
        (names, np.array(0.05 + rng.lognormal(0, 0.8, [states[n] for n in names]).round(2)))
        for names in mixed
    ]


def observed_together(rng: Rng, size: int, places: tuple[int, ...]) -> tuple:
    """A query on one factor of `size` variables, of which those on these axes are observed."""
    factors = random_factors(rng, ["abcd"[:size], "ae"])
    names, table = max(factors, key=lambda factor: len(factor[0]))
    evidence = {names[axis]: int(rng.integers(table.shape[axis])) for axis in places}
    evidence[names[places[0]]] = table.shape[places[0]] - 1  # so that not all are 0
    query, *others = [name for name in names + "e" if name not in evidence]
    return factors, query, evidence, "".join(others)


def ladder(rng: Rng, length: int) -> tuple[list[Factor], str]:
    """A grid of two rows, with its variables in an order that is cheap to eliminate."""
    names = shuffled(rng, string.ascii_letters)[: 2 * length]
    rungs = [names[i : i + 2] for i in range(0, len(names), 2)]
    rails = [a + b for a, b in zip(names, names[2:], strict=False)]
    return random_factors(rng, rungs + rails, most_states=3), names


def tree(rng: Rng, joining: int) -> tuple[list[Factor], int]:
    """A tree with this many factors of 2 or 3 variables, and twice the rounds that it needs."""
    unused = list(shuffled(rng, string.ascii_lowercase))
    depths, scopes = {unused.pop(): 0}, []
    for i in range(joining):
        parent = str(rng.choice(list(depths)))
        children = [unused.pop() for _ in range(2 if i % 3 == 1 else 1)]
        depths |= dict.fromkeys(children, depths[parent] + 1)
        scopes.append(parent + "".join(children))
    scopes += rng.choice(list(depths), 1 + joining // 3).tolist()
    if joining > 1:
        scopes.append(scopes[-1])  # a name does not identify a factor
    return random_factors(rng, scopes), 4 * max(depths.values()) + 4


def with_cycles(rng: Rng, scopes: list[str]) -> list[Factor]:
    """Sum-product settles within 20 rounds, on beliefs that are plainly not the marginals."""
    while True:
        factors = random_factors(rng, scopes, most_states=3)
        early, late = (sum_product.sum_product(factors, rounds) for rounds in (20, 21))
        exact = {name: hmm.normalise_rows(elimination.combine(factors, name)) for name in late}
        moved, bias = (max(np.abs(b[n] - late[n]).max() for n in late) for b in (early, exact))
        if moved < 1e-7 and bias > 3e-3:
            return factors


def random_hmm(rng: Rng, states: int, symbols: int, steps: int) -> Observed:
    def laws(*shape: int) -> Array:
        return hmm.normalise_rows(0.02 + rng.dirichlet(np.ones(shape[-1]), shape[:-1]))

    tables = laws(states), laws(states, states), laws(states, symbols)
    return *tables, rng.integers(symbols, size=steps)


def without_ties(rng: Rng, states: int, symbols: int, steps: int) -> Observed:
    """Two stretches of a path tie when they can trade places. That takes a symbol that recurs."""
    cycle = rng.permutation(symbols)
    return *random_hmm(rng, states, symbols, 0)[:3], np.resize(cycle, steps)


def with_twins(rng: Rng, pairs: int, steps: int) -> Observed:
    """Each state has a twin, and a best path changes sides at every step. Its mirror ties."""
    initial, transition, emission, obs = random_hmm(rng, pairs, 3, steps)
    order = rng.permutation(2 * pairs)
    transition = np.kron(transition, [[0.125, 0.875], [0.875, 0.125]])[np.ix_(order, order)]
    return initial.repeat(2)[order] / 2, transition, emission.repeat(2, axis=0)[order], obs


def with_zeros(rng: Rng, states: int, steps: int) -> Observed:
    """Each row of each table has a zero. The model emits the sequence, so it is possible."""
    *tables, _ = random_hmm(rng, states, states + 1, 0)
    for table in map(np.atleast_2d, tables):
        table[np.arange(len(table)), rng.integers(table.shape[1], size=len(table))] = 0
    initial, transition, emission = map(hmm.normalise_rows, tables)
    path = hmm.sample_states(initial, transition, steps, rng)
    obs = np.array([rng.choice(states + 1, p=emission[state]) for state in path])
    return initial, transition, emission, obs


def with_a_barred_state(rng: Rng, by_the_start: bool) -> Observed:
    """One state fits the symbols some 10³³ times better, and a single 0 rules it out.

    So a 0 that is raised to 1e-30 changes the path. Plain products still fit in a float32, since
    underflow has a criterion of its own.
    """
    poor, good, first = rng.uniform([0.088, 0.88, 0.4], [0.092, 0.92, 0.6])
    emission = np.array([[poor, 0.3 - poor, 0.7], [good, 1 - good, 0]])
    if by_the_start:
        initial, transition, obs = [1.0, 0], np.array([[1, 0], [0.02, 0.98]]), [0] * 33
    else:
        initial, transition, obs = [first, 1 - first], np.eye(2), [0, 2] + [0] * 32
    order = [1, 0] if by_the_start else [0, 1]
    return (
        np.array(initial)[order],
        transition[np.ix_(order, order)],
        emission[order],
        np.array(obs),
    )
