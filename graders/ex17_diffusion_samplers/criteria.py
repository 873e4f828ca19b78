"""A diffusion model, in pieces: the loss on fixed weights, the samplers on an exact score."""

import numpy as np
from scipy.special import chdtri

from pgmlab.grading import (
    Answer,
    Cases,
    Close,
    Grader,
    Problem,
    Rng,
    as_array,
    normal_margin,
    require,
    require_within,
)
from reference import diffusion
from reference.arrays import Array

from . import calls

grader = Grader(__file__)


# By hand


def slips_follow_through(mean: int, variance: int, high: float, x: int, **_: float) -> bool:
    """A mistaken score of 1 would be taken for filler."""
    return mean - x not in (variance, -variance - high**2)


@grader.problems(well_posed=slips_follow_through)
def one_step(rng: Rng) -> Problem:
    mean, high = rng.integers(-3, 4), rng.choice([1.5, 2, 2.5, 3])
    return {
        "mean": mean,
        "variance": rng.choice([1, 2, 4]),
        "high": high,
        "low": high - rng.choice([0.5, 1]),
        "x": mean + rng.choice([-5, -4, -3, -2, 2, 3, 4, 5]),
        "z": rng.choice([-1.5, -0.8, -0.5, 0.4, 0.6, 1.2]),
    }


@grader.by_hand(decimals=3)
def hand_score(mean: int, variance: int, high: float, x: int) -> float:
    """By hand: the score at the start of the step."""
    return (mean - x) / (variance + high**2)


# The step multiplies the rounding of the score by up to 5.
@grader.by_hand(decimals=3, within=0.01)
def hand_sde(x: int, z: float, high: float, low: float, hand_score: float) -> float:
    """By hand: one step of the reverse SDE."""
    return x + (high**2 - low**2) * hand_score + np.sqrt(high**2 - low**2) * z


@grader.by_hand(decimals=3, within=0.01)
def hand_ode(x: int, high: float, low: float, hand_score: float) -> float:
    """By hand: one step of the probability-flow ODE."""
    return x + (high**2 - low**2) * hand_score / 2


# dsm_loss

dsm_loss = grader.function("dsm_loss", diffusion.dsm_loss, Close(rtol=1e-3))


def batch(rng: Rng, n: int, d: int) -> tuple[Array, Array, Array, Array]:
    sigma = np.exp(rng.uniform(-3, 1, (n, 1)))
    return rng.normal(1, 2, (n, d)), sigma, rng.normal(size=(n, d)), rng.normal(0, 0.6, (d + 1, d))


@dsm_loss.cases(via=calls.loss_of_a_small_network)
def loss_value(rng: Rng) -> Cases:
    """`dsm_loss` has the right value on a fixed network and fixed noise."""
    for n, d in [(2, 3), (5, 1), (1, 2), (64, 5)]:
        yield batch(rng, n, d)


@dsm_loss.check(random=False)
def loss_gradient(answer: Answer, rng: Rng) -> None:
    """The gradient of `dsm_loss` flows back to the network's weights.

    The noise is given, so no right answer fails by chance.
    """
    slopes = answer.via(calls.slopes_of_the_loss, *batch(rng, 9, 3))
    by_autograd, by_differences = as_array(slopes, (2, 12))
    size = np.abs(by_differences).max()
    require(size > 0, "The loss does not depend on the network.")
    what = "The slope of your loss in one weight, by `backward` against finite differences"
    require_within(by_autograd, by_differences, 0.03 * size, what)


# Both samplers are driven by the exact score of a Gaussian, for which both equations can be solved.


def gaussians_and_levels(rng: Rng) -> Cases:
    """Two long grids, on which any scheme has converged, and a short one where each step shows."""
    for variances, sigmas in [
        ([0.3, 1.5], np.geomspace(3, 0.4, 301)),
        ([0.8, 0.25, 2], np.linspace(2, 0.05, 301)),
        ([0.7], np.array([2, 1.98, 1.96])),
    ]:
        yield sigmas, rng.normal(0, 1.5, len(variances)), np.array(variances)


# reverse_sde

reverse_sde = grader.function("reverse_sde", diffusion.reverse_sde)
PARTICLES = 5000
RISK = 5e-8
# Room for a scheme's own error: relative for a deviation, and in deviations for a mean.
SCHEME_ERROR = 0.04


def whitened(end: Array, start: Array, sigmas: Array, mean: Array, variances: Array) -> Array:
    """N(0, 1) under the exact SDE. The last column shows noise that the coordinates share."""
    first, last = variances + sigmas[0] ** 2, variances + sigmas[-1] ** 2
    z = (end - mean - last / first * (start - mean)) / np.sqrt(last * (1 - last / first))
    return np.column_stack([z, z.sum(axis=1) / np.sqrt(len(mean))])


@reverse_sde.check
def sde_law(answer: Answer, rng: Rng) -> None:
    """`reverse_sde` ends with the right law, given where each point started.

    The end points of a scheme with Gaussian noise are Gaussian here. 18 means and deviations each
    have an exact margin of risk 5e-8, plus 4% for the scheme's own error: a scheme within that
    fails with probability under 1e-6.
    """
    spread_margin = -np.log(chdtri(PARTICLES - 1, 1 - RISK / 2) / (PARTICLES - 1)) / 2
    mean_margin = normal_margin(np.exp(SCHEME_ERROR) / np.sqrt(PARTICLES), RISK)
    for sigmas, mean, variances in gaussians_and_levels(rng):
        start = rng.normal(mean + 2, sigmas[0], (PARTICLES, len(mean)))
        end = answer.via(calls.end_points, start, sigmas, mean, variances, int(rng.integers(2**31)))
        z = whitened(as_array(end, start.shape), start, sigmas, mean, variances)
        after = f"After {len(sigmas) - 1} steps with a Gaussian's score"
        # The floor makes all samplers without noise look alike, so that they can be named.
        spread = np.log(np.maximum(z.std(axis=0, ddof=1), 0.05))
        what = f"{after}, log(your standard deviation / the exact one)"
        require_within(spread, 0, spread_margin + SCHEME_ERROR, what)
        what = f"{after}, the error of the mean, in standard deviations"
        require_within(z.mean(axis=0), 0, mean_margin + SCHEME_ERROR, what)


# probability_flow

# A scheme's own error is up to 3% of the distance that a point moves.
flow = grader.function("probability_flow", diffusion.probability_flow, Close(rtol=0.06, atol=1e-3))


@flow.cases(via=calls.displacement)
def flow_map(rng: Rng) -> Cases:
    """`probability_flow` moves each point by the right amount, with a Gaussian's score."""
    for sigmas, mean, variances in reversed(list(gaussians_and_levels(rng))):
        shape = len(mean) + 2, len(mean)
        yield mean + rng.choice([-1, 1], shape) * rng.uniform(1, 5, shape), sigmas, mean, variances


# summarise

summarise = grader.function("summarise", diffusion.summarise, tensors=True)


def clouds(rng: Rng) -> Cases:
    # The first is short enough for a self-check, and long enough for n and n − 1 to agree.
    for n, modes, d, missed in [(160, 3, 2, -1), (1500, 5, 3, 1), (300, 4, 1, 0), (2000, 8, 2, -1)]:
        centres = rng.normal(1, 2, (modes, d))
        x = rng.normal(centres[rng.integers(modes, size=n)], 0.8).round(2)
        centres[missed] += 30  # a mode that the sampler has missed
        gaps = np.sort(np.linalg.norm(x[:, None] - centres, axis=2), axis=1)
        yield x[gaps[:, 1] - gaps[:, 0] > 1e-3], centres  # no ties, even in float32


@summarise.cases(part=(0, 1), close=Close(rtol=5e-3))  # either divisor, n or n − 1
def radius_statistics(rng: Rng) -> Cases:
    """`summarise` returns the mean and the standard deviation of the radius."""
    return clouds(rng)


@summarise.cases(part=2)
def mode_counts(rng: Rng) -> Cases:
    """`summarise` counts the samples nearest to each centre, even where there are none."""
    return clouds(rng)
