"""Contrastive divergence, Hyvärinen's score matching, and the forward noising processes."""

from collections.abc import Callable, Iterable

import numpy as np

from pgmlab.grading import (
    Answer,
    Cases,
    Close,
    Grader,
    Problem,
    Rng,
    as_array,
    require,
    require_within,
)
from reference import energy_models, noising, score_matching
from reference.arrays import Array, IntArray

from . import calls

grader = Grader(__file__)
FLOAT32 = Close(rtol=1e-3, atol=1e-4)


# By hand


@grader.problems()
def three_points_and_two_steps(rng: Rng) -> Problem:
    data, ends = (rng.choice([-3, -2, -1, 1, 2, 3, 4], 3, replace=False) for _ in range(2))
    return {
        "theta": rng.choice([0.5, 1.5, 2, 3]),
        "data": data,
        "ends": ends,
        "betas": np.sort(rng.choice([0.1, 0.2, 0.3, 0.4, 0.5], 2, replace=False)),
    }


@grader.by_hand(decimals=3)
def hand_contrast(data: Array, ends: Array) -> float:
    """By hand: the derivative of the contrastive loss."""
    return float(np.mean(data**2 - ends**2) / 2)


@grader.by_hand(decimals=3)
def hand_objective(theta: float, data: Array) -> float:
    """By hand: Hyvärinen's loss."""
    return float(theta**2 * np.mean(data**2) / 2 - theta)


@grader.by_hand(decimals=3)
def hand_variance(betas: Array) -> float:
    """By hand: the variance after two steps."""
    return float(1 - np.prod(1 - betas))


# What the three trainable functions share


def networks(rng: Rng, is_score: bool = False) -> Cases:
    """Points, a hidden layer and output weights. No Jacobian of such a score is symmetric."""
    for points, dimension, units in [(3, 2, 4), (1, 3, 2), (5, 1, 3), (3, 3, 2), (12, 4, 6)]:
        weights = rng.normal(0.4, 1, (units, dimension) if is_score else units)
        yield (
            rng.normal(0.3, 1, (points, dimension)),
            rng.normal(0, 0.7, (dimension, units)),
            weights,
        )


def require_slopes(answer: Answer, helper: Callable, cases: Iterable[tuple], what: str) -> None:
    """Autograd must agree with differences of the student's own values, even if those are wrong."""
    automatic, numerical = np.transpose([as_array(answer.via(helper, *c), (2,)) for c in cases])
    size = np.abs(numerical).max()
    require(size > 1e-3, f"The result does not depend on {what}.")
    require_within(
        automatic,
        numerical,
        0.01 * size + 2e-3,
        f"The slope in {what} by autograd, against finite differences of your own result",
    )


# energy_score

energy_score = grader.function("energy_score", energy_models.energy_score, FLOAT32)


@energy_score.cases(via=calls.of_network)
def score_value(rng: Rng) -> Cases:
    """`energy_score` returns the gradient of the log-density at each point."""
    return networks(rng)


@energy_score.check(random=False)
def score_graph(answer: Answer, rng: Rng) -> None:
    """The result of `energy_score` can be differentiated in the weights and in `x`.

    Nothing is random. The difference in the weights is exact. That in `x` has a step of 0.01, and
    failed none of four right answers on 100 sets of inputs.
    """
    require_slopes(answer, calls.slopes_in_weights, networks(rng), "the weights")
    require_slopes(answer, calls.slopes_in_x, networks(rng), "`x`")


# contrastive_loss

contrastive_loss = grader.function("contrastive_loss", energy_models.contrastive_loss, FLOAT32)


def chains(rng: Rng) -> Cases:
    return [(*case, steps) for case, steps in zip(networks(rng), [2, 1, 3, 2, 5], strict=True)]


@contrastive_loss.cases(via=calls.of_chains)
def contrast_value(rng: Rng) -> Cases:
    """`contrastive_loss` compares the data with the ends of chains that start at them."""
    return chains(rng)


@contrastive_loss.check(random=False)
def contrast_gradient(answer: Answer, rng: Rng) -> None:
    """The gradient of `contrastive_loss` has both phases, and does not go through the chains.

    Nothing is random, and the differences are exact.
    """
    cases = list(chains(rng))
    require_slopes(answer, calls.slopes_with_fixed_ends, cases, "the weights (with the ends fixed)")
    require(
        any(answer.via(calls.uses_the_ends, *case) is True for case in cases),
        "The loss does not depend on where the chains end.",
    )


# hyvarinen_loss

hyvarinen_loss = grader.function("hyvarinen_loss", score_matching.hyvarinen_loss, FLOAT32)


@hyvarinen_loss.cases(via=calls.of_network)
def matching_value(rng: Rng) -> Cases:
    """`hyvarinen_loss` is right for any score, in any dimension."""
    return networks(rng, is_score=True)


@hyvarinen_loss.check(random=False)
def matching_gradient(answer: Answer, rng: Rng) -> None:
    """The gradient of `hyvarinen_loss` reaches the weights through both terms.

    Nothing is random, and the differences are exact.
    """
    require_slopes(answer, calls.slopes_in_weights, networks(rng, is_score=True), "the weights")


# exploding_path

exploding_path = grader.function("exploding_path", noising.exploding_path, FLOAT32, tensors=True)


@exploding_path.cases()
def path_of_the_noise(rng: Rng) -> Cases:
    """`exploding_path` adds, at each step, the noise that reaches the next level."""
    for levels, points, dimension in [
        (3, 2, 1),
        (1, 3, 2),
        (2, 1, 4),
        (2, 2, 2),
        (1, 1, 1),
        (9, 5, 3),
    ]:
        sigmas = rng.uniform(0.2, 0.9, levels).cumsum()
        x0 = rng.normal(1, 2, (points, dimension))
        yield x0, sigmas, rng.normal(size=(levels, points, dimension))
    sigmas = np.geomspace(0.01, 50, 5) * rng.uniform(0.8, 1.2, 5)  # as diffusion models have them
    yield rng.normal(0, 0.01, (1, 2)), sigmas, rng.normal(size=(5, 1, 2))


# preserving_jump

preserving_jump = grader.function("preserving_jump", noising.preserving_jump, FLOAT32, tensors=True)


def jump(rng: Rng, length: int, steps: IntArray | list[int], dimension: int) -> tuple:
    x0, noise = rng.normal(size=(2, len(steps), dimension))
    return 1 + 2 * x0, rng.uniform(0.05, 0.3, length), np.array(steps), noise


@preserving_jump.cases()
def jump_in_one_draw(rng: Rng) -> Cases:
    """`preserving_jump` takes each row to its own step in one draw."""
    yield jump(rng, 4, [3, 1], 1)
    yield jump(rng, 3, [2], 4)
    yield jump(rng, 3, [2, 1, 2], 3)  # n = d = K, where a wrong broadcast raises no error
    x0, _, steps, noise = jump(rng, 4, [1, 3, 2], 2)
    yield x0, rng.uniform([0.001, 0.9, 0.5, 0.1], [0.002, 0.99, 0.6, 0.2]), steps, noise
    yield jump(rng, 12, rng.integers(1, 12, 20), 3)


def no_step_is_made(
    got: Array, expected: Array, x0: Array, _: Array, steps: Array, *__: Array
) -> bool:
    return np.allclose(got[steps == 0], x0[steps == 0], rtol=1e-3, atol=1e-4)


@preserving_jump.cases(handled=no_step_is_made)
def first_and_last_step(rng: Rng) -> Cases:
    """`preserving_jump` is right for k = 0 and for k = K."""
    yield jump(rng, 2, [2, 0, 1], 1)
    yield jump(rng, 1, [0, 1], 2)
    yield jump(rng, 7, [0, 7, 3, 7, 0], 2)


# The figure

grader.choice(
    "why_stuck",
    "The reason why contrastive divergence misses the weights of the modes is right.",
    right="D",
    wrong={
        "A": "The same model finds the weights from noisy data, so it can express them.",
        "B": "The negative phase is the gradient of log Z: with exact draws, nothing is missing.",
        "C": "The share of the data in each mode is known to about 0.02 from 500 points.",
    },
)
