"""The two KL projections of a mixture onto the Gaussians."""

from collections.abc import Callable

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import divergences, mixture, projections
from reference.arrays import Array

grader = Grader(__file__)


# By hand


def mean_is_not_trivial(weights: Array, means: Array, **_: Array) -> bool:
    size = abs(float(weights @ means))
    # An unweighted mean of 0 or 1 would be taken for filler, and not followed through.
    return size > 0.3 and abs(size - 1) > 0.05 and means.mean() not in (0, 1)


@grader.problems(well_posed=mean_is_not_trivial)
def two_components(rng: Rng) -> Problem:
    tenths = rng.choice([1, 2, 3, 4, 6, 7, 8, 9])
    return {
        "weights": [tenths / 10, (10 - tenths) / 10],
        "means": [rng.integers(-6, -1), rng.integers(2, 7)],
        "variances": rng.choice([1, 2, 3, 4], 2, replace=False),
    }


@grader.by_hand(decimals=2)
def hand_mean(weights: Array, means: Array) -> float:
    """By hand: the mean of the forward projection."""
    return float(weights @ means)


@grader.by_hand(decimals=2)
def hand_square(weights: Array, means: Array, variances: Array) -> float:
    """By hand: the mean square under p."""
    return float(weights @ (variances + means**2))


@grader.by_hand(decimals=2)
def hand_variance(hand_mean: float, hand_square: float) -> float:
    """By hand: the variance of the forward projection."""
    return hand_square - hand_mean**2


@grader.by_hand(decimals=3)
def hand_bound(weights: Array) -> float:
    """By hand: the bound on the reverse KL of the first component."""
    return -np.log(weights[0])


# kl_both_ways

kl_both_ways = grader.function("kl_both_ways", divergences.kl_both_ways, Close(1e-3, 1e-4))


def log_density(x: Array, *parameters: Array) -> Array:
    return np.logaddexp.reduce(mixture.log_joint(x, *parameters), axis=1)


def log_gaussian(x: Array, mean: float, variance: float) -> Array:
    return log_density(x, np.ones(1), np.array([mean]), np.array([variance]))


@kl_both_ways.cases()
def quadrature(rng: Rng) -> Cases:
    """`kl_both_ways` is right on grids of any size and spacing."""
    # No density underflows here, even in float32, and every usual rule gives the same integral.
    for points, components in [(81, 2), (200, 3), (601, 2)]:
        x = np.linspace(-14, 14, points) + rng.uniform(-0.5, 0.5)
        means, variances = rng.uniform(0, 1.2, components), rng.uniform(1.6, 2, components)
        log_p = log_density(x, rng.dirichlet(np.full(components, 4)), means, variances)
        yield log_p, log_gaussian(x, rng.uniform(-1, -0.5), rng.uniform(2.8, 3.3)), x


@kl_both_ways.cases(edge=True)
def far_tails(rng: Rng) -> Cases:
    """`kl_both_ways` stays right where a density is too small for a float."""
    x = np.linspace(-27.5, 27.5, 85)  # short enough for a self-check
    (left, right), variances = rng.uniform(21, 21.5, 2), rng.uniform(1, 1.1, 2)
    yield log_gaussian(x, -left, variances[0]), log_gaussian(x, right, variances[1]), x
    for reach, points, distance in [(50, 601, 3), (70, 1201, 25)]:
        x = np.linspace(-reach, reach, points)
        means = np.array([-distance, distance]) + rng.uniform(-1, 1, 2)
        log_p = log_density(x, rng.dirichlet([6, 6]), means, rng.uniform(0.6, 1.2, 2))
        yield log_p, log_gaussian(x, means[1] + rng.uniform(1, 2), rng.uniform(0.4, 0.8)), x


# forward_projection

forward_projection = grader.function(
    "forward_projection", projections.forward_projection, Close(rtol=1e-3, atol=1e-3)
)


@forward_projection.cases()
def moment_matching(rng: Rng) -> Cases:
    """`forward_projection` is right for any mixture."""
    for components in [2, 1, 3, 6]:
        weights = rng.dirichlet(np.linspace(2, 8, components))
        yield weights, rng.uniform(-4, 8, components), rng.uniform(0.3, 4, components)


# reverse_projection

# Any Gaussian that attains the minimum is right, so only the divergences are compared.
reverse_projection = grader.function(
    "reverse_projection",
    projections.reverse_projection,
    Close(rtol=0, atol=1e-3, canonical=lambda found: found["reverse KL"]),
    uses=[forward_projection],
)


def with_its_divergence(
    reverse_projection: Callable, weights: Array, means: Array, variances: Array
) -> dict[str, float]:
    """Passes in the objective that the notebook's `reverse_kl_to` builds."""
    nodes = np.linspace(-8, 8, 321)
    shares = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    heights = np.log(weights / np.sqrt(variances))[:, None]
    centres, widths = means[:, None].copy(), 2 * variances[:, None]

    def reverse_kl(mean: float, variance: float) -> float:
        if not 0 < variance < np.inf:
            return np.inf
        x = mean + np.sqrt(variance) * nodes
        log_p = np.logaddexp.reduce(heights - (x - centres) ** 2 / widths)
        return float(-shares @ log_p - (1 + np.log(variance).item()) / 2)

    mean, variance = map(float, reverse_projection(reverse_kl, weights, means, variances))
    return {"mean": mean, "variance": variance, "reverse KL": reverse_kl(mean, variance)}


def moved(rng: Rng, weights: list[float], means: list[float], variances: list[float]) -> tuple:
    """Shifting and scaling a mixture keeps its divergences, and which minimum is the lowest."""
    shift, scale = rng.uniform(-1.5, 1.5), rng.uniform(0.8, 1.2)
    return np.array(weights), shift + scale * np.array(means), scale**2 * np.array(variances)


def in_a_row(rng: Rng, weights: list[float], first: float, gap: float) -> tuple:
    """Three narrow modes, equally spaced: a search ends on the one that it starts near."""
    means = first + rng.uniform(-0.1, 0.1) + gap * np.arange(3)
    return np.array(weights), means, rng.uniform(0.3, 0.33, 3)


@reverse_projection.cases(via=with_its_divergence)
def best_mode(rng: Rng) -> Cases:
    """`reverse_projection` comes within 0.001 of the smallest reverse KL. Either mode is right."""
    yield moved(rng, [0.4, 0.6], [-4, 4], [0.7, 2])
    yield moved(rng, [0.5, 0.5], [-3.6, 3.6], [1, 1])
    yield moved(rng, [0.7, 0.3], [-1, 1.5], [1.5, 0.8])  # one minimum, on neither component
    # Two light components that overlap beat the heaviest one.
    yield moved(rng, [0.27, 0.27, 0.46], [-4.6, -3, 3.6], [0.6, 0.8, 1.3])
    # Starts that ignore the mixture miss the heaviest mode: at either end, or off the centre.
    yield in_a_row(rng, [0.5, 0.35, 0.15], -7.85, 4.1)
    yield in_a_row(rng, [0.15, 0.35, 0.5], -0.35, 4.1)
    yield in_a_row(rng, [0.25, 0.45, 0.3], -6.5, 4.4)


@reverse_projection.cases(via=with_its_divergence, edge=True)
def wide_minimum(rng: Rng) -> Cases:
    """`reverse_projection` finds the wide minimum where it is lower than those on the modes."""
    yield moved(rng, [0.5, 0.5], [-2.65, 2.65], [1, 1])
    yield moved(rng, [0.48, 0.52], [-2.6, 2.6], [1.1, 0.8])


# The experiment and the proof

grader.choice(
    "comparison",
    "The true statements about the two candidates are picked, and no others.",
    right="AD",
    wrong={
        "B": "KL(p ‖ q) averages −log q over p, and −log q grows like the squared distance.",
        "C": "Compare the two variances in the panel where the modes are closer.",
        "E": "Compare the two columns of the table.",
    },
)

grader.ordering(
    "proof_order",
    "The steps of the proof are in a valid order.",
    steps={"E": "", "B": "E", "G": "B", "A": "G", "D": "A"},
    distractors={
        "C": "The mean square about m is the variance only if m is the mean.",
        "F": "KL(p ‖ q) averages over p, not over q.",
    },
)
