"""Running a student's Gibbs sweep, and the statistics by which its law is judged."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pgmlab.grading import Answer, Rng, as_array, bernstein_margin, require, require_within
from reference import ising
from reference.arrays import Array, IntArray

# At these two, conditionals are within 1e-8 of a fair coin and of the neighbours' majority.
HOT, COLD = 1e-9, 5.0
MISSED_BY_RANDOM_SCAN = (1 - 1 / 36) ** 36


def sweep_each(sweep: Callable, starts: IntArray, beta: float, rng: Rng) -> Array:
    return np.array([np.array(sweep(start.copy(), beta, rng), float) for start in starts])


def sweep_on(sweep: Callable, spins: IntArray, beta: float, rng: Rng, sweeps: int) -> Array:
    states = []
    for _ in range(sweeps):
        states.append(np.array(sweep(spins, beta, rng), float))
        spins = states[-1].astype(int)
    return np.array(states)


def after_one_sweep(answer: Answer, starts: IntArray, beta: float, rng: Rng) -> IntArray:
    """Each of the lattices, swept once."""
    as_spins(answer(starts[0], beta, own_stream(rng)), starts[0].shape)  # for a plainer message
    return as_spins(answer.via(sweep_each, starts, beta, own_stream(rng)), starts.shape)


def chain(answer: Answer, start: IntArray, beta: float, rng: Rng, sweeps: int) -> IntArray:
    as_spins(answer(start, beta, own_stream(rng)), start.shape)
    states = answer.via(sweep_on, start, beta, own_stream(rng), sweeps)
    return as_spins(states, (sweeps, *start.shape))


def own_stream(rng: Rng) -> Rng:
    """The answer gets a copy of its generator: a copy of ours would repeat our own draws."""
    return np.random.default_rng(rng.integers(2**63))


def as_spins(value: object, shape: tuple[int, ...]) -> IntArray:
    spins = as_array(value, shape)
    require(np.all(np.abs(spins) == 1), "The lattice holds values other than +1 and −1.")
    return spins.astype(int)


def summaries(spins: IntArray, beta: float) -> Array:
    """38 statistics of each of a stack of 4 × 4 lattices, of shape (lattices, 38).

    Most are built on a spin's surprise: its value less its conditional mean. Under the Ising law
    that is uncorrelated with every other spin. It reacts within one sweep, and at the very place
    where a neighbour is missed, while the energy and the magnetisation drift slowly.
    """
    x = np.ascontiguousarray(spins.transpose(1, 2, 0), np.float32)  # long axis last, for speed
    sums = ising.neighbour_sum(spins).transpose(1, 2, 0).astype(np.float32, order="C")
    surprise = x - np.tanh(np.float32(beta) * sums)
    by_site = (surprise * sums).reshape(16, -1) / 4

    def with_spin_at(down: int, right: int) -> Array:
        shift = functools.partial(np.roll, shift=(down, right), axis=(0, 1))
        return (surprise * shift(x) + shift(surprise) * x) / 2

    m = x.mean(axis=(0, 1))
    overall = [m, np.abs(m), surprise.mean(axis=(0, 1)), by_site.mean(axis=0)]
    overall += [(x * sums).mean(axis=(0, 1)) / 4, (surprise * (sums / 4) ** 3).mean(axis=(0, 1))]
    by_offset = [
        with_spin_at(*offset).mean(axis=(0, 1))
        for offset in [(0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0), (1, 2), (2, 1)]
    ]
    by_seam = [with_spin_at(1, 0).mean(axis=1), with_spin_at(0, 1).mean(axis=0)]
    return np.vstack([*overall, *by_offset, *by_seam, by_site]).T


class Moments(NamedTuple):
    law: ising.Law
    mean: Array
    variance: Array
    reach: Array  # the furthest that each statistic gets from its mean


@functools.cache
def exact_moments(beta: float) -> Moments:
    """Of `summaries`, by enumeration."""
    law = ising.exact_law(4, beta)
    values = summaries(law.states, beta)
    mean = law.probabilities @ values
    errors = values - mean
    return Moments(law, mean, law.probabilities @ errors**2, np.abs(errors).max(axis=0))


def require_random(answer: Answer, rng: Rng) -> None:
    """The identity keeps every law. A right sweep fails this with probability below 1e-12."""
    start = rng.choice([-1, 1], (4, 4))
    results = after_one_sweep(answer, np.tile(start, (30, 1, 1)), 0.1, rng)
    repeats = [np.all(results == lattice, axis=(1, 2)).mean() for lattice in (results[0], start)]
    require_within(repeats, 0, 0.95, "The share of sweeps of one lattice that give the same result")


def require_invariance(answer: Answer, rng: Rng) -> None:
    for beta, draws in [(0.27, 2000), (0.44, 800)]:
        exact = exact_moments(beta)
        starts = rng.choice(exact.law.states, draws, p=exact.law.probabilities).astype(int)
        require_within(
            summaries(after_one_sweep(answer, starts, beta, rng), beta).mean(axis=0),
            exact.mean,
            bernstein_margin(exact.variance, exact.reach, draws, risk=1e-8),
            f"Exact draws at β = {beta} no longer follow the Ising law after one sweep. "
            "Of 38 averages of spins and of their agreement, the one that is furthest off",
        )


def agreements(spins: IntArray) -> Array:
    """The mean of x_i x_j down and across, inside the lattice and over its border; (..., 4)."""
    down = (spins * np.roll(spins, 1, axis=-2)).mean(axis=-1)
    across = (spins * np.roll(spins, 1, axis=-1)).mean(axis=-2)
    inside = [down[..., 1:].mean(axis=-1), across[..., 1:].mean(axis=-1)]
    return np.stack([*inside, down[..., 0], across[..., 0]], axis=-1)


@functools.cache
def exact_agreements(beta: float) -> Array:
    law = ising.exact_law(4, beta)
    return law.probabilities @ agreements(law.states)


def require_right_limit(answer: Answer, rng: Rng, beta: float = 0.18) -> None:
    """What one wrong sweep does depends on its scan. Where its chain settles mostly does not."""
    states = chain(answer, rng.choice([-1, 1], (4, 4)), beta, rng, 2500)
    require_within(
        agreements(states).mean(axis=0),
        exact_agreements(beta),
        0.07,
        f"In a long chain on a 4 × 4 torus at β = {beta}, the mean product of two neighbours",
    )


def require_walls_to_hold(answer: Answer, rng: Rng, draws: int = 50) -> None:
    """A neighbour counted in place of its opposite barely changes the law, but makes walls move."""
    bands = np.outer([1, 1, -1, -1], np.ones(4, int))
    for start in (bands, bands.T):
        swept = after_one_sweep(answer, np.tile(start, (draws, 1, 1)), COLD, rng)
        require_within(
            (swept != start).any(axis=(1, 2)).mean(),
            0,
            bernstein_margin(1e-7, 1, draws, risk=1e-8) + 1e-7,
            f"At β = {COLD:g} a spin follows three of its four neighbours. The share of sweeps "
            "that move a straight wall between +1 and −1",
        )


def margin(variance: Array | float, reach: float, draws: int) -> Array:
    return bernstein_margin(variance, reach, draws, risk=2e-8) + 1e-5


def require_fresh_coins(answer: Answer, rng: Rng, draws: int = 400) -> float:
    """When hot, a site remembers its spin only if it is missed. Returns the chance of that."""
    starts = rng.choice([-1, 1], (draws, 6, 6))
    memory = (starts * after_one_sweep(answer, starts, HOT, rng)).mean(axis=0)
    missed = MISSED_BY_RANDOM_SCAN if memory.mean() > 0.25 else 0
    # Of the mean over 36 sites, the coins add at most 1/36 to the variance, the misses 1/144.
    require_within(
        [memory.mean(), memory.max()],
        missed,
        margin(np.array([5 / 144, 1]), 1 + missed, draws),
        "Near β = 0 an update is a fair coin. The correlation of a spin before and after a sweep",
    )
    return missed


def require_one_visit(answer: Answer, rng: Rng, missed: float, draws: int = 1200) -> None:
    """When cold, a lone spin lasts until it is visited. A square lasts while it wins its ties."""
    start = np.ones((6, 6), int)
    start[4, 4] = start[1:3, 1:3] = -1
    is_down = after_one_sweep(answer, np.tile(start, (draws, 1, 1)), COLD, rng) == -1
    require_within(
        is_down[:, 4, 4].mean(),
        missed,
        margin(1 / 4, 1, draws),
        f"At β = {COLD:g}, the share of lone −1 spins among +1 spins that outlast a sweep",
    )
    if not missed:  # otherwise, the share of misses has counted the updates already
        require_within(
            is_down[:, 1:3, 1:3].all(axis=(1, 2)).mean(),
            1 / 16,
            margin(15 / 256, 1, draws),
            f"At β = {COLD:g}, the share of 2 × 2 squares of −1 among +1 that outlast a sweep",
        )
