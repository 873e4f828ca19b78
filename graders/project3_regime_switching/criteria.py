"""Hidden Markov models with Gaussian emissions, against a mixture that ignores time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graders.shared.hmm_libraries import unaided
from pgmlab.grading import Answer, Cases, Close, Grader, Rng, require
from reference import gaussian_hmm, hmm
from reference.arrays import Array, IntArray
from reference.gaussian_hmm import Model

from . import method, milestones

grader = Grader(__file__)


def random_series(rng: Rng, states: int, steps: int) -> tuple[Model, Array]:
    initial, *rows = hmm.normalise_rows(0.03 + rng.dirichlet(np.ones(states), states + 1))
    model = Model(initial, np.array(rows), rng.normal(2, 1.5, states), rng.uniform(0.4, 3, states))
    return model, gaussian_hmm.simulate(model, steps, rng).x


# The E-step

forward_backward = grader.function("forward_backward", hmm.forward_backward, Close(atol=1e-5))


def call_e_step(function: Callable, initial: Array, transition: Array, log_densities: Array) -> Any:
    return unaided(function, initial, transition, log_densities)


@forward_backward.cases(via=call_e_step)
def expected_counts(rng: Rng) -> Cases:
    """`forward_backward` returns the posteriors, the expected moves and the log-likelihood."""
    for states, steps in [(2, 3), (3, 2), (1, 4), (3, 7), (4, 15)]:
        model, x = random_series(rng, states, steps)
        yield model.initial, model.transition, gaussian_hmm.log_densities(x, model)


# Logarithms in the thousands leave float32 three decimals.
@forward_backward.cases(via=call_e_step, edge=True, close=Close(rtol=5e-3, atol=2e-3))
def long_series_and_outliers(rng: Rng) -> Cases:
    """`forward_backward` is right on a long series, and where every density underflows."""
    for states, steps, outliers in [(2, 4, 1), (4, 3000, 0), (3, 9, 2)]:
        model, x = random_series(rng, states, steps)
        log_densities = gaussian_hmm.log_densities(x, model)
        far_out = rng.choice(steps, outliers, replace=False)
        log_densities[far_out] -= 900
        log_densities[far_out[1:], rng.integers(states)] -= 1500  # a narrow state falls further
        yield model.initial, model.transition, log_densities


# The M-step

m_step = grader.function("m_step", gaussian_hmm.m_step, Close(atol=2e-5))


def call_m_step(function: Callable, x: Array, gamma: Array, moves: Array, floor: float) -> Any:
    return unaided(function, x, gamma, moves, floor)


def after_an_e_step(rng: Rng, states: int, steps: int) -> tuple[Array, Array, Array]:
    model, x = random_series(rng, states, steps)
    return x, *hmm.forward_backward(*model[:2], gaussian_hmm.log_densities(x, model))[:2]


@m_step.cases(via=call_m_step)
def new_parameters(rng: Rng) -> Cases:
    """`m_step` returns the new initial law, transitions, means and variances."""
    for states, steps in [(2, 5), (1, 4), (3, 12), (4, 60)]:
        yield *after_an_e_step(rng, states, steps), 0.0


@m_step.cases(via=call_m_step, edge=True)
def variance_floor(rng: Rng) -> Cases:
    """`m_step` raises a variance that is below the floor, and leaves the others."""
    for states, steps in [(2, 5), (3, 12), (4, 30)]:
        x, gamma, moves = after_an_e_step(rng, states, steps)
        variances = gaussian_hmm.m_step(x, gamma, moves, 0).variances
        yield x, gamma, moves, float(variances.max() + variances.min()) / 2


# BIC

hmm_bic = grader.function("hmm_bic", gaussian_hmm.bic, Close(rtol=1e-5, atol=1e-3))


def call_bic(function: Callable, log_likelihood: float, states: int, steps: int) -> Any:
    return unaided(function, log_likelihood, states, steps)


@hmm_bic.cases(via=call_bic)
def charge_for_states(rng: Rng) -> Cases:
    """`hmm_bic` charges for every free parameter, once."""
    for states in (3, 1, 2, 4, 7):
        yield round(rng.uniform(-900, 200), 1), states, int(rng.integers(50, 2000))


# Milestones

fit_hmm = grader.function("fit_hmm", gaussian_hmm.fit)


@fit_hmm.check
def as_likely_as_the_truth(answer: Answer, rng: Rng) -> None:
    """`fit_hmm` finds a model at least as likely as the true one, at which Baum–Welch settles.

    No bound. The model solution failed under 0 of 30 seeds, and missed 1 series of 181. Random
    starts with no taste for staying failed under 0 of 10, and missed 8 series of 68.
    """
    tally = milestones.Tally(6, 10, "The fit was as likely as the truth")
    while tally.is_open:
        regimes = (3, 2, 3, 4, 3)[(tally.hits + tally.misses) % 5]
        series = milestones.levels(rng, regimes)
        fitted = milestones.ask(answer, series.x, regimes, rng)
        likelihood = milestones.likelihood_of(fitted, regimes, series.x)
        tally.record(milestones.shortfall(likelihood, series))
    method.require_settled(lambda x: milestones.ask(answer, x, 2, rng), rng)


def decoded(x: Array, states: int, rng: Rng) -> IntArray:
    return gaussian_hmm.viterbi(x, gaussian_hmm.fit(x, states, rng))


decode = grader.function("decode", decoded)


def require_decoding(answer: Answer, rng: Rng, many: list[milestones.Drawn]) -> None:
    paths = [milestones.path_of(answer, series, rng) for series in many]
    milestones.require_gain(paths, many, 0.85)
    method.require_most_probable(paths, many)


@decode.check
def beats_the_mixture(answer: Answer, rng: Rng) -> None:
    """`decode` finds Viterbi's path, with most of what time adds to accuracy, on three regimes.

    No bound. The model solution failed under 0 of 12 seeds, where its least share was 0.97.
    Viterbi without backtracking gains about 0.78, and a moving median about 0.73.
    """
    require_decoding(answer, rng, [milestones.levels(rng, 3) for _ in range(21)])


@decode.check
def calm_and_storm(answer: Answer, rng: Rng) -> None:
    """`decode` does so too when two regimes differ only in their variances.

    No bound. The model solution failed under 0 of 15 seeds, where its least share was 0.98.
    """
    require_decoding(answer, rng, [milestones.calm_and_storm(rng) for _ in range(15)])


def fitted_sizes(x: Array, most_states: int, rng: Rng) -> list[Model]:
    return [gaussian_hmm.fit(x, states, rng) for states in range(1, most_states + 1)]


fit_sizes = grader.function("fit_sizes", fitted_sizes)


@fit_sizes.check
def bic_finds_the_regimes(answer: Answer, rng: Rng) -> None:
    """On the fits of `fit_sizes`, BIC finds the number of regimes of enough series.

    No bound. The model solution failed under 0 of 8 seeds. It missed 0 of 24 series with 2
    regimes, 0 of 88 with 3, and 4 of 28 with 4.
    """

    def second_fit(x: Array) -> Any:
        fits = milestones.ask(answer, x, 2, rng)
        require(isinstance(fits, list) and len(fits) == 2, "Expected a list of 2 models.")
        return fits[1]

    for regimes, needed, out_of in [(2, 3, 12), (4, 3, 12), (3, 11, 20)]:
        tally = milestones.Tally(needed, out_of, f"With {regimes} regimes, BIC chose a good fit")
        while tally.is_open:
            series = milestones.levels(rng, regimes)
            fits = milestones.ask(answer, series.x, 4, rng)
            tally.record(milestones.fault_of_bic(fits, series, 4))
    method.require_settled(second_fit, rng)
