"""Importance sampling, Metropolis–Hastings, and Langevin dynamics with and without adjustment."""

import numpy as np
from scipy.special import ndtr

from graders.shared.handling import keeps_its_size
from pgmlab.grading import Answer, Cases, Close, Grader, Problem, Rng, as_array, require_within
from reference import importance_sampling, mcmc
from reference.arrays import Array

from . import laws

grader = Grader(__file__)


# By hand


def slips_follow_through(x: int, a: int, h: float, xi: float, **_: Array) -> bool:
    """A proposal of 0 or 1 would be taken for filler."""
    return round(hand_proposal.formula(x, a, h, xi), 9) not in (0, 1)


@grader.problems(well_posed=slips_follow_through)
def four_weights_and_a_step(rng: Rng) -> Problem:
    return {
        "weights": rng.choice(np.arange(1, 10), 4, replace=False),
        "a": rng.choice([2, 3, 4]),
        "x": rng.choice([-2, -1, 1, 2]),
        "h": rng.choice([0.08, 0.125, 0.18, 0.32]),
        "xi": rng.choice([-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2]),
    }


@grader.by_hand(decimals=3)
def hand_size(weights: Array) -> float:
    """By hand: the effective sample size."""
    return importance_sampling.effective_size(weights)


@grader.by_hand(decimals=3)
def hand_proposal(x: int, a: int, h: float, xi: float) -> float:
    """By hand: the Langevin proposal."""
    return x - h * a * x + np.sqrt(2 * h) * xi


@grader.by_hand(decimals=3, within=0.015)  # rounding on the way is divided by 4h
def hand_log_ratio(x: int, a: int, h: float, hand_proposal: float) -> float:
    """By hand: the logarithm of the acceptance ratio."""
    return h * a**2 * (x**2 - hand_proposal**2) / 4  # all that is left, on a Gaussian


# importance_weights

importance_weights = grader.function(
    "importance_weights", importance_sampling.normalised_weights, Close(rtol=1e-3, atol=1e-9)
)


@importance_weights.cases()
def normalised_weights(rng: Rng) -> Cases:
    """`importance_weights` returns the normalised ratios of the target to the proposal."""
    for draws in [3, 1, 8, 200]:
        yield rng.normal(1, 1.5, draws), rng.normal(-2, 1, draws)


@importance_weights.cases(handled=keeps_its_size, close=Close(5e-3, 1e-9))  # float32 loses digits
def extreme_logarithms(rng: Rng) -> Cases:
    """`importance_weights` stays right where the densities underflow, overflow or are 0."""
    for target, proposal in [(-2000, 0), (900, -800)]:
        yield rng.normal(target, 1.5, 4), rng.normal(proposal, 1, 4)
    level = rng.choice([-1500, 1500])  # each density is out of range, and their ratio is not
    yield rng.normal(level, 1.5, 3), rng.normal(level, 1, 3)
    spread = np.array([-np.inf, -900, 0, 0, -1800, 0])
    yield rng.normal(size=6) + spread, rng.normal(size=6) + spread.clip(-900)


# weighted_summary

weighted_summary = grader.function("weighted_summary", importance_sampling.summarise)


def weighted_values(rng: Rng) -> Cases:
    for draws in [3, 1, 60]:
        yield rng.normal(2, 1, draws), rng.exponential(3, draws)
    yield rng.normal(-3, 1, 5), rng.dirichlet(np.ones(5)) * [1, 0, 1, 1, 0]
    yield rng.normal(0, 3, 4), rng.uniform(1e-10, 5e-10, 4)  # a guard in a denominator would show


@weighted_summary.cases(part=0, close=Close(atol=1e-5))
def weighted_estimate(rng: Rng) -> Cases:
    """`weighted_summary` returns the self-normalised estimate first."""
    return weighted_values(rng)


@weighted_summary.cases(part=1, edge=True)
def effective_size(rng: Rng) -> Cases:
    """`weighted_summary` returns the effective sample size second."""
    return weighted_values(rng)


# mh_step

mh_step = grader.function("mh_step", mcmc.metropolis_hastings_step)


@mh_step.check
def symmetric_proposal(answer: Answer, rng: Rng) -> None:
    """With a random walk, `mh_step` moves as Metropolis does, and keeps the target's law.

    At most 80 frequencies, each with a Bernstein margin of risk 1e-8: a right answer fails with
    probability under 1e-6.
    """
    laws.require_metropolis(answer, rng, pull=1, shift=0, deviation=0.9)
    laws.require_its_generator(answer, laws.run_metropolis, (1, 0, 0.9), rng)


@mh_step.check
def asymmetric_proposal(answer: Answer, rng: Rng) -> None:
    """With a drifting proposal, `mh_step` moves as it should, and keeps the target's law.

    At most 80 frequencies, each with a Bernstein margin of risk 1e-8: a right answer fails with
    probability under 1e-6.
    """
    laws.require_metropolis(answer, rng, pull=0.6, shift=0.5, deviation=0.8)


@mh_step.check
def extreme_densities(answer: Answer, rng: Rng) -> None:
    """`mh_step` stays where the density is positive, and moves whatever the target's constant.

    The target is flat on a box. The bands are wide, so as not to charge again for a wrong rule.
    By Hoeffding's inequality a right answer fails with probability under 1e-30.
    """
    x, inside = np.zeros((400, 2)), (ndtr(1) - ndtr(-1)) ** 2
    for constant in [0, -2000, 2000]:
        y = as_array(answer.via(laws.step_in_a_box, x, constant, rng.spawn(1)[0]), x.shape)
        where = f"With a log-density of {constant} in a box and −∞ outside, the share that"
        require_within(np.mean(np.abs(y).max(axis=1) > 1), 0, 0, f"{where} leaves")
        require_within(np.mean(y.any(axis=1)), inside, 0.7 * inside, f"{where} moves")


# ula_step

ula_step = grader.function("ula_step", mcmc.ula_step)


@ula_step.check
def unadjusted_law(answer: Answer, rng: Rng) -> None:
    """`ula_step` makes one Langevin step, and keeps its own law, which is wider than the target.

    At most 80 frequencies, each with a Bernstein margin of risk 1e-8: a right answer fails with
    probability under 1e-6.
    """
    laws.require_unadjusted(answer, rng)
    laws.require_its_generator(answer, laws.run_ula, 0.2, rng)


# mala_step

mala_step = grader.function("mala_step", mcmc.mala_step)


@mala_step.check
def adjusted_law(answer: Answer, rng: Rng) -> None:
    """`mala_step` moves as adjusted Langevin does, and keeps the target's law.

    At most 80 frequencies, each with a Bernstein margin of risk 1e-8: a right answer fails with
    probability under 1e-6.
    """
    laws.require_adjusted(answer, rng)
    laws.require_its_generator(answer, laws.run_mala, 0.35, rng)


# The figure

grader.choice(
    "why_confident",
    "The reason why a large effective size came with a wrong estimate is right.",
    right="B",
    wrong={
        "A": "The constant cancels when the weights are normalised.",
        "C": "That bias is not the same for every n: it tends to 0 as n grows.",
        "D": "The draws are independent: it is the states of a Markov chain that are correlated.",
    },
)
