"""Tweedie's formula: the score of a noisy law gives the best denoiser."""

import numpy as np
from scipy.special import ndtr

from pgmlab.grading import (
    Answer,
    Cases,
    Close,
    Grader,
    Problem,
    Rng,
    as_array,
    bernstein_margin,
    require,
    require_within,
)
from reference import denoising
from reference.arrays import Array

grader = Grader(__file__)


# By hand


def slips_follow_through(mean: int, deviation: float, y: int, **_: float) -> bool:
    """A clean law's score of 1 would be taken for filler."""
    return mean - y != deviation**2


@grader.problems(well_posed=slips_follow_through)
def one_gaussian(rng: Rng) -> Problem:
    mean = rng.choice([-4, -3, -2, -1, 1, 2, 3, 4])
    deviation, sigma = rng.choice([0.5, 1.5, 2, 3], 2, replace=False)
    y = mean + rng.choice([-5, -4, -3, -2, 2, 3, 4, 5])
    return {"mean": mean, "deviation": deviation, "sigma": sigma, "y": y}


@grader.by_hand(decimals=3)
def hand_variance(deviation: float, sigma: float) -> float:
    """By hand: the variance of the noisy value."""
    return deviation**2 + sigma**2


@grader.by_hand(decimals=3)
def hand_score(mean: int, y: int, hand_variance: float) -> float:
    """By hand: the score of the noisy law at your point."""
    return (mean - y) / hand_variance


@grader.by_hand(decimals=3, within=0.01)  # σ² magnifies the rounding of the score
def hand_denoised(y: int, sigma: float, hand_score: float) -> float:
    """By hand: the denoised value."""
    return y + sigma**2 * hand_score


# noisy_score

# Leaves room for finite differences.
noisy_score = grader.function("noisy_score", denoising.noisy_score, Close(rtol=5e-3, atol=3e-3))


def parameters(rng: Rng, components: int) -> tuple[Array, Array, Array]:
    weights = rng.dirichlet(np.full(components, 3.0))
    return weights, rng.normal(0, 2, components), rng.uniform(0.2, 3, components)


@noisy_score.cases()
def any_mixture(rng: Rng) -> Cases:
    """`noisy_score` is right for any mixture and any level of noise."""
    for points, components, sigma in [(3, 2, 0.6), (2, 3, 1.7), (4, 1, 2.5), (60, 5, 0.4)]:
        weights, means, variances = parameters(rng, components)
        y = denoising.draw_pairs(points, weights, means, variances, sigma, rng).y
        yield y, weights, means, variances, sigma


def is_steep_far_out(got: Array, expected: Array, *_: object) -> bool:
    """A hidden underflow gives 0. Another slip keeps the sign and the order of magnitude."""
    far = np.abs(expected) > 30
    ratios = got[far] / expected[far]
    return bool(got.all() and np.all((ratios > 0.4) & (ratios < 2.5)))


# float32 loses digits here.
@noisy_score.cases(edge=True, close=Close(rtol=1e-2, atol=0.05), handled=is_steep_far_out)
def far_points(rng: Rng) -> Cases:
    """`noisy_score` stays right far from every mean."""
    for distance in [150, 400]:
        y = np.array([-distance, -2, 0, 2, distance]) + rng.uniform(-0.5, 0.5, 5)
        yield y, np.array([0.15, 0.85]), np.array([-1.5, 1]), np.array([3, 0.3]), 0.6
    # Between two distant components, both densities underflow and neither one wins.
    y = rng.uniform(0.025, 0.04, 3)
    yield y, np.array([0.4, 0.6]), np.array([-80, 160.0]), np.array([1.75, 13.75]), 1.5


# denoise

denoise = grader.function("denoise", denoising.denoise, Close(atol=1e-5))


@denoise.cases()
def tweedie(rng: Rng) -> Cases:
    """`denoise` applies Tweedie's formula."""
    for points, sigma in [(3, 0.4), (1, 3.0), (20, 1.3)]:
        yield rng.normal(1, 2, points), rng.normal(0, 1, points), sigma


# draw_pairs

draw_pairs = grader.function("draw_pairs", denoising.draw_pairs)
PAIRS = 20_000


@draw_pairs.check
def law_of_the_pairs(answer: Answer, rng: Rng) -> None:
    """`draw_pairs` draws clean values from the mixture, and adds independent noise to them.

    It compares 70 frequencies with their exact values, each with a Bernstein margin of risk 1e-8:
    a right answer fails with probability under 1e-6.
    """
    for weights, centres, variances, sigma in [
        (np.array([0.55, 0.15, 0.3]), np.array([4, -5, 0]), np.array([0.2, 4, 0.4]), 2.5),
        (np.array([0.25, 0.75]), np.array([-1, 2]), np.array([0.1, 3]), 0.4),
    ]:
        means, deviations = centres + rng.uniform(-0.5, 0.5, len(centres)), np.sqrt(variances)
        pairs = answer(PAIRS, weights, means, variances, sigma, rng.spawn(1)[0])
        is_pair = isinstance(pairs, list | np.ndarray) and len(pairs) == 2
        require(is_pair, "Expected the two arrays `(x, y)`.")
        x, y = (as_array(part, (PAIRS,)) for part in pairs)
        require(np.ptp(y - x) > 1e-3, "y − x is the same in every pair. Each needs its own noise.")

        cuts = np.ravel(means + np.array([[-1.2], [1.2]]) * deviations)
        clean, p_clean = x[:, None] < cuts, ndtr((cuts[:, None] - means) / deviations) @ weights
        steps = np.array([-2, -1, 0.3, 1, 2])
        noise, p_noise = (y - x)[:, None] < sigma * steps, ndtr(steps)
        for events, exact, what in [
            (clean, p_clean, "x"),
            (noise, p_noise, "y − x"),
            (clean[:, :, None] & noise[:, None], np.outer(p_clean, p_noise), "both x and y − x"),
        ]:
            margin = bernstein_margin(exact * (1 - exact), 1, PAIRS, risk=1e-8)
            share = f"The share of pairs with {what} below a threshold"
            require_within(events.mean(axis=0), exact, margin, share)


# window_mean

window_mean = grader.function("window_mean", denoising.window_mean, Close(atol=1e-5))


@window_mean.cases()
def monte_carlo(rng: Rng) -> Cases:
    """`window_mean` averages the clean values whose noisy versions fall in each window."""
    for pairs, windows, half_width in [(6, 2, 0.75), (40, 1, 0.35), (300, 7, 0.45)]:
        # In tenths, so that no y is on the edge of a window.
        y = rng.normal(0, 1.2, pairs).round(1)
        yield y / 2 + rng.normal(0, 0.6, pairs), y, rng.choice(y, windows), half_width


# The figure and the proof

grader.choice(
    "why_between",
    "The reason why denoised values fall between the modes is right.",
    right="C",
    wrong={
        "A": "The formula is exact at every level of noise: the Monte Carlo points confirm it.",
        "B": "The histogram uses the exact score. More pairs would only make it smoother.",
        "D": "By the law of total expectation, the denoised values have the same mean as x.",
    },
)

grader.ordering(
    "proof_order",
    "The steps of the proof are in a valid order.",
    steps={"F": "", "B": "", "H": "F", "A": "BH", "I": "", "D": "AI", "G": "D"},
    distractors={
        "C": "An average varies less than what it averages: look at the two histograms.",
        "E": "The noise is independent of x, but not of y: a large y suggests a large noise.",
        "J": "The error has mean 0 at every y, but its spread depends on y.",
    },
)
