"""A variance-preserving diffusion: its pieces on exact scores, then sampling and training whole."""

import numpy as np
import torch
from torch import Tensor

from pgmlab.grading import (
    Answer,
    Cases,
    Close,
    Grader,
    Rng,
    Wrong,
    as_array,
    require,
    require_within,
)
from reference import score_sde
from reference.score_sde import Field

from . import calls, rings

grader = Grader(__file__)
FLOAT32 = Close(rtol=1e-3, atol=1e-4)


def mixture(rng: Rng, d: int) -> calls.Law:
    return rng.dirichlet([4, 6, 8]), rng.uniform(-1.5, 2, (3, d)), rng.uniform(0.3, 0.7, 3)


def betas(rng: Rng) -> calls.Betas:
    return rng.uniform(0.3, 0.8), rng.uniform(5, 9)


# vp_marginal

vp_marginal = grader.function("vp_marginal", score_sde.marginal, FLOAT32)


@vp_marginal.cases(via=calls.at_times)
def signal_and_noise(rng: Rng) -> Cases:
    """`vp_marginal` returns α and σ at each time, for any linear schedule."""
    for shape in [(3,), (7, 1)]:
        yield rng.uniform(0.02, 1, shape), *betas(rng)


# predict

predict = grader.function("predict", score_sde.reverse_step, FLOAT32)


@predict.cases(via=calls.one_step)
def reverse_step(rng: Rng) -> Cases:
    """`predict` takes one step of the reverse SDE, with the noise that it is given."""
    for n, d in [(2, 3), (5, 1), (16, 4)]:
        x, noise = rng.normal(size=(2, n, d))
        yield mixture(rng, d), betas(rng), x, rng.uniform(0.2, 0.5), rng.uniform(0.05, 0.1), noise


# correct

correct = grader.function("correct", score_sde.correct, FLOAT32)


@correct.cases(via=calls.corrections)
def langevin_corrector(rng: Rng) -> Cases:
    """`correct` takes Langevin steps whose size follows the signal-to-noise rule."""
    for steps, n, d in [(1, 2, 3), (3, 5, 2), (4, 16, 1)]:
        t, snr = rng.uniform(0.02, 0.1), rng.uniform(0.2, 0.4)
        yield mixture(rng, d), rng.normal(0, 3, (n, d)), t, snr, rng.normal(size=(steps, n, d))


# divergence

# Room for central differences in float32.
divergence = grader.function("divergence", score_sde.divergence, Close(rtol=5e-3, atol=5e-3))


@divergence.cases(via=calls.of_a_small_network)
def trace_estimate(rng: Rng) -> Cases:
    """`divergence` gives Hutchinson's estimate at each row, with the probes that it is given."""
    for m, n, d in [(1, 2, 3), (3, 5, 2), (4, 9, 6)]:
        yield rng.normal(0, d**-0.5, (2, d, d)), rng.normal(size=(n, d)), rng.normal(size=(m, n, d))


# log_likelihood

# Room for a first-order scheme's own error, in nats.
likelihood = grader.function("log_likelihood", score_sde.log_likelihood, Close(rtol=0, atol=0.1))


@likelihood.cases(via=calls.along_the_flow)
def likelihood_by_the_flow(rng: Rng) -> Cases:
    """`log_likelihood` recovers the log-density of a mixture from its exact score."""
    for n, d, times in [
        (2, 1, np.linspace(0.001, 0.8, 301)),
        (6, 3, np.linspace(0.1, 1, 401) ** 2),
    ]:
        law = mixture(rng, d)
        yield law, betas(rng), rng.choice(law[1], n) + rng.uniform(-1, 1, (n, d)), times


# Milestone: draw_samples


def predictor_and_corrector(score: Field, n: int, d: int) -> Tensor:
    times = torch.linspace(1, calls.FIRST_TIME, 251)
    return score_sde.sample(
        score, calls.schedule(calls.STANDARD_BETAS), torch.randn(n, d), times, 1
    )


draw_samples = grader.function("draw_samples", predictor_and_corrector)
SAMPLER_BARS = rings.Bars(least_share=0.7, radius_error=0.02, spread=(0.85, 1.15), most_strays=0.01)
SAMPLES = 4000


@draw_samples.check
def samples_of_an_exact_score(answer: Answer, rng: Rng) -> None:
    """Milestone: given a ring's exact score, `draw_samples` reproduces the ring.

    There is no bound, as each scheme has its own bias. Four right samplers failed 0 of 250 runs.
    For exact draws, every bar is over 5 standard errors away.
    """
    for deviations in [(0.16, 0.19), (0.09, 0.11)]:
        ring = rings.draw_ring(rng, deviations, imbalance=4)
        x = answer.via(calls.with_the_exact_score, ring.law, SAMPLES, int(rng.integers(2**31)))
        rings.require_the_ring(as_array(x, (SAMPLES, 2)), ring, SAMPLER_BARS)


# Milestone: train_score


def no_single_result(data: Tensor) -> Field:
    """A training run has no reference: its score is judged by the samples that it gives."""
    raise NotImplementedError


train_score = grader.function("train_score", no_single_result)
NETWORK_BARS = rings.Bars(least_share=0.4, radius_error=0.1, spread=(0.8, 1.5), most_strays=0.2)
# In the plane, a new point lies as near to the training set as a jittered copy does. Not so in 8-d.
DIMENSION = 8
TRAINING_POINTS, DRIVEN, STEPS = 4000, 2000, 500
MOST_NEAR_THE_TRAINING_SET = 0.6
LEAST_PASSES = 100  # the recipe makes 3000
RUNAWAY = 50  # no coordinate of the data comes near this
ADVICE = "The score may be undertrained. Compare with the recipe, starting with the learning rate."
RUNAWAY_ADVICE = "Samples run away. Check the sign, and return the score, not the predicted noise."


@train_score.check
def trained_score(answer: Answer, rng: Rng) -> None:
    """Milestone: the score from `train_score`, in the grader's sampler, gives new points of a ring.

    A training run has no bound. The statement's recipe failed 0 of 16 runs, and four other right
    recipes 0 of 32. Two weaker ones that passed the stricter self-check failed 0 of 8. Undertrained
    networks do fail: the course's, unchanged, in 4 of 6 runs. The statement warns of undertraining.
    """
    ring = rings.draw_ring(rng, (0.15, 0.18), imbalance=2)
    data, held_out = (rings.draw_points(rng, ring, TRAINING_POINTS, DIMENSION) for _ in range(2))
    run = answer.via(calls.trained_and_driven, data, DRIVEN, STEPS, int(rng.integers(2**31)))
    is_pair = isinstance(run, list) and len(run) == 2
    require(is_pair, "Return a function `score(x, t)`, whose result is shaped as x.")
    x, passes = as_array(run[0], (DRIVEN, DIMENSION)), as_array(run[1], ())

    try:
        rings.require_the_ring(x[:, :2], ring, NETWORK_BARS)
    except Wrong as miss:
        raise Wrong(f"{miss}\n{ADVICE if np.abs(x).max() < RUNAWAY else RUNAWAY_ADVICE}") from None
    what = "The standard deviation of the samples outside the ring's plane"
    require_within(np.sqrt(x[:, 2:].var(axis=0).mean()), 1, 0.12, what)
    share = rings.share_nearer_to(data, held_out, x)
    require(
        share <= MOST_NEAR_THE_TRAINING_SET,
        f"The score has memorised its data: {share:.0%} of its samples are nearer to the training "
        f"points than to as many held-out ones. At most {MOST_NEAR_THE_TRAINING_SET:.0%} may be.",
    )
    require(
        passes >= LEAST_PASSES,
        f"The samples are good, but training made {passes:.0f} backward passes in torch, and at "
        f"least {LEAST_PASSES} are needed. Train a network by denoising score matching: the score "
        "of a fitted density, such as a mixture, does not count.",
    )
