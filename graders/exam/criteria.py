"""The practice exam. A paragraph that starts "On paper:" goes into the key of `pgmlab paper`."""

import itertools
from collections.abc import Callable

import networkx as nx
import numpy as np

from graders.shared import hmm_by_hand
from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import graphs, hmm, sbm
from reference.arrays import Array, IntArray

grader = Grader(__file__)


# Question 1: EM

grader.ordering(
    "em_order",
    "The steps of the proof of Fisher's identity are in a valid order.",
    steps={"G": "", "D": "", "B": "GD", "E": "", "C": "BE"},
    distractors={
        "A": "The logarithm of a sum is not the sum of the logarithms.",
        "F": "The two differ by the gradient of log p(x), which need not be 0.",
    },
)


# Question 2: the hidden Markov model


def keeps_the_lesson(initial: Array, transition: Array, emission: Array, obs: IntArray) -> bool:
    """The best path clearly wins, and starts in the state that is clearly the less probable."""
    paths = np.array(list(itertools.product(range(2), repeat=3)))
    joint = initial[paths[:, 0]] * transition[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    joint *= emission[paths, obs].prod(axis=1)
    runner_up, best = np.sort(joint)[-2:]
    starts_alike = paths[:, 0] == paths[joint.argmax(), 0]
    return runner_up < 0.92 * best and joint[starts_alike].sum() < 0.46 * joint.sum()


@grader.problems(well_posed=keeps_the_lesson)
def three_steps(rng: Rng) -> Problem:
    while True:  # few draws keep the lesson
        problem = {
            "initial": hmm_by_hand.tenths(rng, 2),
            "transition": np.array([hmm_by_hand.tenths(rng, 2), hmm_by_hand.tenths(rng, 2)]),
            "emission": np.array([hmm_by_hand.tenths(rng, 3), hmm_by_hand.tenths(rng, 3)]),
            "obs": np.array([rng.integers(3), *rng.choice(3, 2, replace=False)]),
        }
        if keeps_the_lesson(**problem):
            return problem


# Three significant digits, rounded at each of two steps, can be 1% off.
to_three_digits = grader.by_hand(decimals=6, within=1e-6, rtol=0.012)


@to_three_digits
def hand_alpha(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """By hand: the forward variables, a row per step."""
    return hmm.forward(initial, transition, emission, obs)


@grader.by_hand(decimals=6, within=1e-6, rtol=0.016)  # rounded once more
def hand_likelihood(hand_alpha: Array) -> float:
    """By hand: p(x)."""
    return hand_alpha[-1].sum()


@to_three_digits
def hand_beta(transition: Array, emission: Array, obs: IntArray) -> Array:
    """By hand: the backward variable β₁."""
    return hmm.backward(transition, emission, obs)[0]


@grader.by_hand(decimals=2, within=0.011)
def hand_posterior(hand_alpha: Array, hand_beta: Array) -> Array:
    """By hand: the posterior of the first state."""
    return hmm.posterior(hand_alpha[:1], hand_beta)[0]


@to_three_digits
def hand_delta(initial: Array, transition: Array, emission: Array, obs: IntArray) -> Array:
    """By hand: the Viterbi variables, a row per step."""
    return np.exp(hmm.log_best_joints(initial, transition, emission, obs))


@grader.by_hand(decimals=0)
def hand_path(hand_delta: Array, transition: Array) -> IntArray:
    """By hand: the Viterbi path."""
    return hmm.backtrack(np.log(hand_delta), transition)


grader.choice(
    "hmm_comment",
    "How the most probable path relates to the most probable states.",
    right="BE",
    wrong={
        "A": "Both use the whole sequence. One sums over paths, and the other maximises.",
        "C": "Both are exact, and answer different questions.",
        "D": "That is what the most probable state at each step achieves.",
    },
)


# Question 3: AIPW

grader.ordering(
    "aipw_order",
    "The steps of the proof that the propensity is enough to adjust for are in a valid order.",
    # A follows from F alone too, as the right side of F does not depend on Y(1).
    steps={"G": "", "C": "", "F": "GC", "D": "", "A": "F"},
    distractors={
        "B": "Ignorability holds given X only: the treated are no random sample.",
        "E": "The observed outcome depends on the treatment, so it is evidence about it.",
    },
)


# Question 4: the block model


def block_model(n: int) -> nx.DiGraph:
    pairs = itertools.combinations(range(n), 2)
    return nx.DiGraph([(f"z{end}", f"x{i}{j}") for i, j in pairs for end in (i, j)])


def moralised(n: int) -> list:
    return list(graphs.moral_graph(block_model(n)).edges)


def undirected_edges(moral_edges: Callable, n: int) -> set[str]:
    found = moral_edges(n)
    if found is None:
        raise TypeError("it returned None; is a `return` missing?")
    return {"–".join(sorted(edge)) for edge in (found.edges if hasattr(found, "edges") else found)}


moral_edges = grader.function("moral_edges", moralised)


@moral_edges.cases(via=undirected_edges, self_check=False)  # one result would answer (a) and (b)
def moral_graph(rng: Rng) -> Cases:
    """`moral_edges` gives the moral graph of the block model.

    On paper: for every pair $i < j$, the three edges $z_i$–$X_{ij}$, $z_j$–$X_{ij}$ and
    $z_i$–$z_j$, and no other. So the labels form a complete graph. A right drawing for $n = 3$ or
    more will do.
    """
    for n in (rng.integers(3, 5), 2, rng.integers(5, 10), 10):
        yield (int(n),)


mean_field_update = grader.function("mean_field_update", sbm.node_update, Close(1e-3, 1e-6))


@mean_field_update.cases()
def mean_field(rng: Rng) -> Cases:
    r"""`mean_field_update` gives the best law of one label, given the others.

    On paper: $$\tau_{ik} \propto \alpha_k \prod_{j \ne i} \prod_l
    \left[\pi_{kl}^{X_{ij}} (1 - \pi_{kl})^{1 - X_{ij}}\right]^{\tau_{jl}},$$ normalised over $k$,
    or the same in logarithms.
    """
    for n, classes in [(3, 2), (4, 3), (5, 2), (3, 1), (3, 4), (7, 4), (12, 3), (25, 2)]:
        upper = np.triu(rng.random((n, n)) < 0.45, 1)
        upper[0, 1], upper[1, 2] = True, False
        chances = np.triu(rng.uniform(0.15, 0.8, (classes, classes)))
        proportions, *tau = 0.9 * rng.dirichlet(np.ones(classes), n + 1) + 0.1 / classes
        connections = chances + np.triu(chances, 1).T
        for i in (1, 0, n - 1):
            yield i, (upper + upper.T).astype(float), np.array(tau), proportions, connections
