"""The optimal discriminator of a GAN, and the value of the game."""

import numpy as np
from scipy.special import expit

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import gan
from reference.arrays import Array

grader = Grader(__file__)


def gaussian(x: Array, mean: float, variance: float) -> Array:
    return np.exp(gan.log_gaussian(x, mean, variance))


# By hand


def nothing_is_degenerate(data_mean: int, gen_mean: int, variance: int, x: int, js: float) -> bool:
    d = float(gan.optimal_discriminator(np.array(x), data_mean, variance, gen_mean, variance))
    # At a sum of 0 the intercept vanishes, and at ±2 it equals the slope but for its sign.
    return data_mean + gen_mean not in (0, -2, 2) and x != 0 and 0.03 < d < 0.97 and js > 0.02


@grader.problems(well_posed=nothing_is_degenerate)
def two_gaussians(rng: Rng) -> Problem:
    data_mean, variance = int(rng.integers(-4, 6)), rng.choice([2, 4, 5])
    gen_mean = data_mean + rng.choice([-4, -3, -2, -1, 1, 2, 3, 4])
    grid, dx = np.linspace(-30, 30, 601, retstep=True)
    densities = gaussian(grid, data_mean, variance), gaussian(grid, gen_mean, variance)
    return {
        "data_mean": data_mean,
        "gen_mean": gen_mean,
        "variance": variance,
        "x": data_mean + rng.integers(-3, 4),
        "js": round(gan.jensen_shannon(*densities, float(dx)), 3),
    }


def slope_and_intercept(data_mean: float, gen_mean: float, variance: float) -> Array:
    return np.array([data_mean - gen_mean, (gen_mean**2 - data_mean**2) / 2]) / variance


@grader.by_hand(decimals=3)
def hand_logit(data_mean: int, gen_mean: int, variance: int) -> Array:
    """By hand: the slope and the intercept of the optimal discriminator."""
    return slope_and_intercept(data_mean, gen_mean, variance)


@grader.by_hand(decimals=3)
def hand_d(x: int, hand_logit: Array) -> float:
    """By hand: the optimal discriminator at your point."""
    return expit(hand_logit[0] * x + hand_logit[1])


@grader.by_hand(decimals=3)  # wide enough for the unrounded divergence too
def hand_value(js: float) -> float:
    """By hand: the value of the game at the optimal discriminator."""
    return gan.optimal_value(js)


# optimal_discriminator

discriminator = grader.function(
    "optimal_discriminator", gan.optimal_discriminator, Close(rtol=1e-3, atol=1e-4)
)


@discriminator.cases()
def any_two_gaussians(rng: Rng) -> Cases:
    """`optimal_discriminator` is right for any means and variances."""
    for points, data_variance, gen_variance, scale in [
        (3, 0.6, 2.5, 1),
        (1, 3, 1.4, 1),
        (40, 1.7, 0.4, 1),
        (7, 0.5, 1.5, 0.05),
    ]:
        data_mean, gen_mean = (scale * rng.uniform(-1.5, 1.5, 2)).tolist()
        spread = scale**2 * rng.uniform(0.9, 1.1)
        x = scale * rng.uniform(-2.5, 2.5, points)
        yield x, data_mean, data_variance * spread, gen_mean, gen_variance * spread
    yield rng.uniform(-2, 3, 5), -0.5, 2.0, 1.5, 2.0


def picks_the_winner_far_out(got: Array, expected: Array, x: Array, *_: float) -> bool:
    return bool(np.all(np.abs(got - expected)[np.abs(x) > 100] < 0.01))


# float32 loses digits here.
@discriminator.cases(edge=True, close=Close(rtol=5e-3, atol=1e-4), handled=picks_the_winner_far_out)
def far_points(rng: Rng) -> Cases:
    """`optimal_discriminator` stays right far from both means."""
    yield np.array([-200, 0, 1, 150]) + rng.uniform(-0.5, 0.5, 4), 1.0, 0.6, -0.5, 2.5
    yield np.array([-900, 0, 700]) + rng.uniform(-0.5, 0.5, 3), -1.0, 3.0, 0.5, 0.7
    # Between two distant laws, both densities underflow and neither one wins.
    yield rng.uniform(-0.02, 0.02, 4), -42.0, 1.0, 84.0, 4.0


# game_value

# Leaves room for any quadrature rule, and for a small constant inside a logarithm.
INTEGRAL = Close(rtol=1e-3, atol=1e-4)
game_value = grader.function("game_value", gan.game_value, INTEGRAL)


def two_densities(rng: Rng, points: int, scale: float) -> tuple[Array, Array, float]:
    """One with two bumps, and a Gaussian. Neither underflows, even in float32."""
    x, dx = np.linspace(-9, 9, points, retstep=True)
    left, right, middle = rng.uniform([-2.5, 1, -1.5], [-1.5, 2, -0.5])
    p = 0.3 * gaussian(x, left, 0.8) + 0.7 * gaussian(x, right, 1.1)
    return p / scale, gaussian(x, middle, rng.uniform(1.5, 2)) / scale, float(dx * scale)


@game_value.cases()
def any_discriminator(rng: Rng) -> Cases:
    """`game_value` is right for any discriminator, optimal or not."""
    for points, scale in [(101, 1), (240, 0.1), (601, 7)]:
        logit = rng.uniform(3, 5) * np.tanh(np.linspace(-4, 4, points)) + rng.uniform(0.5, 1)
        yield expit(logit), *two_densities(rng, points, scale)


# jensen_shannon

jensen_shannon = grader.function("jensen_shannon", gan.jensen_shannon, INTEGRAL, uses=[game_value])


@jensen_shannon.cases()
def divergence(rng: Rng) -> Cases:
    """`jensen_shannon` is right for positive densities."""
    for points, scale in [(101, 1), (240, 0.1), (601, 7)]:
        yield two_densities(rng, points, scale)


def bump(x: Array, centre: float, width: float) -> Array:
    shape = np.maximum(1 - ((x - centre) / width) ** 2, 0) ** 3  # smooth, so all rules agree
    return shape / (shape.sum() * (x[1] - x[0]))


@jensen_shannon.cases(edge=True)
def zero_densities(rng: Rng) -> Cases:
    """`jensen_shannon` stays right where one density is zero, or both are."""
    for reach, points, gap in [(4.5, 121, 1.5), (6, 401, 1.5), (6, 401, 5)]:
        x, dx = np.linspace(-reach, reach, points, retstep=True)
        start, narrow, wide = rng.uniform([-2.9, 1, 1.8], [-2, 1.5, 2.4])
        yield bump(x, start, narrow), bump(x, start + gap, wide), float(dx)
