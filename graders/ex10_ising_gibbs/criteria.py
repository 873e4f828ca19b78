"""Gibbs sampling for the Ising model."""

import numpy as np

from pgmlab.grading import (
    Answer,
    Cases,
    Grader,
    Problem,
    Rng,
    Wrong,
    as_array,
    require_given_rng,
    require_within,
)
from reference import ising
from reference.arrays import Array, IntArray

from .ising_statistics import (
    chain,
    require_fresh_coins,
    require_invariance,
    require_one_visit,
    require_random,
    require_right_limit,
    require_walls_to_hold,
)

grader = Grader(__file__)


# By hand


@grader.problems()
def small_torus(rng: Rng) -> Problem:
    return {
        "spins": rng.choice([-1, 1], (4, 4)),
        "beta": rng.integers(2, 10) / 20,
        "site": rng.permutation([rng.choice([0, 3]), rng.integers(4)]),
    }


@grader.by_hand(decimals=0)
def hand_energy(spins: IntArray) -> Array:
    """By hand: the energy of the lattice."""
    return ising.energy(spins)


@grader.by_hand(decimals=3)
def hand_up(spins: IntArray, beta: float, site: IntArray) -> float:
    """By hand: the probability that the site is redrawn as +1."""
    return ising.probability_up(spins, beta)[*site]


# gibbs_sweep

gibbs_sweep = grader.function("gibbs_sweep", ising.gibbs_sweep)


@gibbs_sweep.check
def keeps_the_law(answer: Answer, rng: Rng) -> None:
    """`gibbs_sweep` draws from the given `rng`, and keeps the Ising law of a 4 × 4 torus.

    Exact, independent draws are swept once, so under any valid scan they stay exact and
    independent. Bernstein's inequality with enumerated variances gives each of the 2 × 38 + 2
    statistics a risk of 1e-8: a right answer fails with probability below 1e-6.
    """
    require_random(answer, rng)
    try:
        require_invariance(answer, rng)
    except Wrong:
        require_right_limit(answer, rng)  # only to name the mistake
        raise
    require_walls_to_hold(answer, rng)
    start = rng.choice([-1, 1], (6, 6))
    require_given_rng(lambda given: as_array(answer(start, 0.1, given), (6, 6)), rng)


@gibbs_sweep.check
def one_sweep(answer: Answer, rng: Rng) -> None:
    """`gibbs_sweep` makes exactly one sweep of Gibbs updates.

    On a 6 × 6 torus, at temperatures where the outcome depends only on how often a site is
    visited, not in what order. Bernstein's inequality gives each of 39 means of independent
    sweeps a risk of 2e-8: a right answer fails with probability below 1e-6.
    """
    require_random(answer, rng)
    missed = require_fresh_coins(answer, rng)
    try:
        require_one_visit(answer, rng, missed)
    except Wrong:
        keeps_the_law(answer, rng)  # a wrong conditional would be the better explanation
        raise


# β, the share of +1 at the start, sweeps, and the limits of |m| and of the energy per site.
RUNS = [
    (0.2, 1.0, 130, [0.0845, -0.428]),
    (0.44, 1.0, 180, [0.7085, -1.447]),
    (0.6, 0.85, 110, [0.9736, -1.909]),
]
BANDS = [[0.08, 0.09], [0.66, 0.45], [0.13, 0.16]]  # |m| wanders widely near 0.44
BURN_IN = 30


@gibbs_sweep.check
def converges(answer: Answer, rng: Rng) -> None:
    """Chains of `gibbs_sweep` reach the magnetisation and the energy of the 16 × 16 torus.

    The bands are measured: no failure in 30,000 runs of the random scan, which is the noisiest,
    nor in 5,000 each of the checkerboard and of the scan by rows.
    """
    measured = []
    for beta, share_up, sweeps, _ in RUNS:
        start = np.where(rng.permutation(256).reshape(16, 16) < 256 * share_up, 1, -1)
        states = chain(answer, start, beta, rng, sweeps)
        energy = ising.energy(states[BURN_IN:]).mean() / 256
        measured.append([ising.mean_abs_magnetisation(states, BURN_IN), energy])
    require_within(
        measured,
        [limits for *_, limits in RUNS],
        BANDS,
        "Of the mean |m| and the mean energy per site at three β, the one that is furthest off",
    )


# mean_abs_magnetisation

mean_abs_magnetisation = grader.function("mean_abs_magnetisation", ising.mean_abs_magnetisation)


@mean_abs_magnetisation.cases()
def average_of_a_chain(rng: Rng) -> Cases:
    """`mean_abs_magnetisation` is right for any chain and any burn-in."""
    for sweeps, side, burn_in in [(3, 4, 1), (7, 4, 2), (5, 6, 0), (9, 10, 8), (40, 16, 13)]:
        share_up = rng.permutation(np.linspace(0.05, 0.9, sweeps))[:, None, None]
        yield np.where(rng.random((sweeps, side, side)) < share_up, 1, -1), burn_in


# The proof

grader.ordering(
    "proof_order",
    "The steps of the proof are in a valid order.",
    steps={"E": "", "B": "E", "G": "", "A": "BG", "F": "A", "C": "F"},
    distractors={
        "D": "An update favours the value that agrees with the neighbours, so it is not symmetric.",
        "H": "K adds up to 1 over where the update ends, not over where it starts.",
    },
)
