"""Variable elimination, sum-product, Viterbi and a Baum–Welch step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng, as_array, require
from reference import elimination, hmm
from reference import sum_product as propagation
from reference.arrays import Array, IntArray
from reference.elimination import Factor

from . import calls, inputs

grader = Grader(__file__)
LIBRARIES = ["hmmlearn", "pgmpy"]

Factors = list[Factor]
Beliefs = dict[str, Array]


# By hand: p(a, b, c) ∝ u(a) f(a, b) g(b, c)


@grader.problems()
def chain_of_three(rng: Rng) -> Problem:
    u, f, g = rng.choice(np.arange(1, 5), 2, replace=False), *rng.integers(1, 7, (2, 2, 2))
    return {"u": u, "f": f, "g": g}


@grader.by_hand(decimals=0)
def hand_messages(u: Array, f: Array, g: Array) -> Array:
    """By hand: the two messages to b."""
    return np.array([u @ f, g.sum(axis=1)])


@grader.by_hand(decimals=3, within=0.002)
def hand_marginal(hand_messages: Array) -> Array:
    """By hand: the marginal of b."""
    return hmm.normalise_rows(hand_messages.prod(axis=0))


@grader.by_hand(decimals=0)
def hand_back(f: Array, hand_messages: Array) -> Array:
    """By hand: the message from f back to a."""
    return f @ hand_messages[1]


# Products and sums of factors

combine = grader.function("combine", elimination.combine, forbid=LIBRARIES)


@combine.cases()
def products_and_sums(rng: Rng) -> Cases:
    """`combine` multiplies factors, sums out variables and orders the axes."""
    for scopes in ["ab bc", "abc", "a a", "ab ab b", "ab cd", "abc cd da e", "aB Bc cA"]:
        factors = inputs.random_factors(rng, scopes.split())
        names = inputs.shuffled(rng, elimination.variables_of(factors))
        yield from ((factors, keep) for keep in dict.fromkeys([names[:2], names[::-1], ""]))
    yield inputs.random_factors(rng, ["", "ab", ""]), "b"
    yield inputs.random_factors(rng, [""]), ""
    # With equal numbers of states, axes in a wrong order raise no error.
    factors = inputs.random_factors(rng, ["abc", "bca"], most_states=2)
    yield from ((factors, keep) for keep in ["bca", "cab", "c"])


# Variable elimination


def eliminated(combine: Callable, factors: Factors, query: str, evidence: dict, order: str) -> Any:
    return elimination.variable_elimination(factors, query, evidence, order)


variable_elimination = grader.function("variable_elimination", eliminated, forbid=LIBRARIES)
GRAPHS = ["ab bc", "ab bc ca b", "ab ac ad ae", "abc cd de ea b d", "ab bc cd da ac ef"]


@variable_elimination.cases(via=calls.call_elimination, part=0)
def conditional_law(rng: Rng) -> Cases:
    """`variable_elimination` returns the law of the query given the evidence."""
    for scopes in GRAPHS:
        factors = inputs.random_factors(rng, scopes.split())
        for observed in range(3):
            query, *others = list(inputs.shuffled(rng, elimination.variables_of(factors)))
            evidence = {name: (observed + i) % 2 for i, name in enumerate(others[:observed])}
            yield factors, query, evidence, "".join(others[observed:])
    yield inputs.random_factors(rng, ["a", "", "a"]), "a", {}, ""
    yield inputs.random_factors(rng, ["ab", "cd", "d"]), "a", {"c": 1}, "db"
    for size, places in [(3, (0, 1)), (3, (2, 0)), (3, (1, 2)), (4, (0, 2)), (4, (3, 0, 1))]:
        yield inputs.observed_together(rng, size, places)
    factors, names = inputs.ladder(rng, 20)
    yield factors, names[-1], {names[-3]: 1, names[-4]: 0}, names[:-4] + names[-2]


@variable_elimination.cases(via=calls.call_elimination, part=1)
def table_sizes(rng: Rng) -> Cases:
    """`variable_elimination` follows the order given, and reports the size of each new table."""
    for scopes in sorted(2 * GRAPHS, key=len):
        factors = inputs.random_factors(rng, scopes.split())
        names = inputs.shuffled(rng, elimination.variables_of(factors))
        yield factors, names[0], {}, names[1:]


# Sum-product


def propagated(combine: Callable, factors: Factors, rounds: int) -> Beliefs:
    return propagation.sum_product(factors, rounds)


sum_product = grader.function("sum_product", propagated, Close(atol=2e-5), forbid=LIBRARIES)


@sum_product.cases(via=calls.call_sum_product)
def marginals_of_a_tree(rng: Rng) -> Cases:
    """`sum_product` returns every marginal of a tree."""
    yield from (inputs.tree(rng, joining) for joining in (1, 2, 5, 18))
    for scopes in ["a", "a bc c", "abcd a de"]:
        yield inputs.random_factors(rng, scopes.split()), 8


@sum_product.cases(via=calls.call_sum_product, edge=True)
def beliefs_with_cycles(rng: Rng) -> Cases:
    """`sum_product` reaches the fixed point of its messages on a graph with cycles."""
    # Of three factors on one pair, two also name it in the same order.
    for scopes in ["ab bc ca a", "ab ab ab b", "abc cd da", "ab bc ca cd db d"]:
        yield inputs.with_cycles(rng, scopes.split()), 60


# Viterbi


class BestPath(list):
    """One best path, with the problem that it solves, so that another can be weighed against it."""

    def __init__(self, initial: Array, transition: Array, emission: Array, obs: IntArray) -> None:
        self.problem: inputs.Observed = initial, transition, emission, obs
        super().__init__(hmm.viterbi(*self.problem).states.tolist())


class AsProbable(Close):
    """Any path matches a best path if it is as probable. A mistake's path must be met exactly."""

    def distance(self, got: Any, expected: Any) -> float:
        if not isinstance(expected, BestPath):
            return super().distance(got, expected)
        path, states = as_array(got, (len(expected),)), len(expected.problem[0])
        require(np.isin(path, range(states)).all(), f"A state is an integer below {states}.")
        found = hmm.path_log_joint(*expected.problem, path.astype(int))
        best = hmm.path_log_joint(*expected.problem, np.array(expected))
        return (best - found) / (self.atol + self.rtol * abs(best))


viterbi = grader.function(
    "viterbi",
    BestPath,
    AsProbable(rtol=1e-5, atol=1e-4),
    forbid=[*LIBRARIES, "hmmlearn._hmmc.viterbi"],
)


@viterbi.cases()
def most_probable_path(rng: Rng) -> Cases:
    """`viterbi` returns a most probable path."""
    for states, steps in [(2, 3), (3, 1), (3, 2), (2, 6), (3, 8), (5, 9), (4, 14)] * 3:
        yield inputs.without_ties(rng, states, steps + 3, steps)
    for states, symbols, steps in [(1, 3, 2), (4, 4, 4), (5, 2, 2), (3, 1, 1)]:
        yield inputs.without_ties(rng, states, symbols, steps)


def respects_zeros(got: Array, best: Array, initial: Array, transition: Array, *_: Any) -> bool:
    """Only where no state can be left does a general slip spare most of the path."""
    return bool(np.mean(got == best) > 0.5 or not np.array_equal(transition, np.eye(len(initial))))


# A generated self-check would accept only one of the tied paths.
@viterbi.cases(handled=respects_zeros, self_check=False)
def ties_and_zeros(rng: Rng) -> Cases:
    """`viterbi` is right when paths tie, and when some probabilities are 0."""
    yield inputs.with_a_barred_state(rng, by_the_start=False)
    yield inputs.with_a_barred_state(rng, by_the_start=True)
    for pairs, steps in [(1, 4), (2, 7), (3, 10)]:
        yield inputs.with_twins(rng, pairs, steps)
        yield inputs.with_zeros(rng, pairs + 2, steps + 2)


def keeps_moving(got: Array, *_: Any) -> bool:
    """Once δ has underflowed, a path stays in one state."""
    return all(np.ptp(third) > 0 for third in np.split(got, 3))


@viterbi.cases(handled=keeps_moving)
def long_sequence(rng: Rng) -> Cases:
    """`viterbi` is right on a sequence whose probability is too small for a float."""
    yield inputs.without_ties(rng, 3, 40, 1500)


# A Baum–Welch step

pair_posteriors = grader.function("pair_posteriors", hmm.pair_posteriors, forbid=LIBRARIES)


def passes(rng: Rng) -> Cases:
    """Each row of α and of β has a scale of its own."""
    sizes = [(2, 3, 2), (2, 4, 5), (3, 3, 4), (3, 2, 7), (1, 2, 3), (4, 6, 12)]
    for (states, symbols, steps), scale in zip(sizes, [1, 1, 1e-9, 1, 1, 1e4], strict=True):
        _, *seen = model = inputs.random_hmm(rng, states, symbols, steps)
        both = map(hmm.normalise_rows, (hmm.forward(*model), hmm.backward(*model[1:])))
        yield *seen, *(p * scale * rng.uniform(0.2, 5, (steps, 1)) for p in both)


@pair_posteriors.cases()
def neighbouring_states(rng: Rng) -> Cases:
    """`pair_posteriors` returns the joint law of each two neighbouring states."""
    return passes(rng)


def reestimated(gamma: Array, xi: Array, obs: IntArray, symbols: int) -> hmm.Tables:
    return hmm.reestimate(gamma, xi.sum(axis=0), obs, symbols)


reestimate = grader.function("reestimate", reestimated, forbid=LIBRARIES)


@reestimate.cases()
def new_tables(rng: Rng) -> Cases:
    """`reestimate` returns the three new tables."""
    for transition, emission, obs, alpha, beta in passes(rng):
        xi = hmm.pair_posteriors(transition, emission, obs, alpha, beta)
        yield hmm.posterior(alpha, beta), xi, obs, emission.shape[1] + (len(obs) > 10)
