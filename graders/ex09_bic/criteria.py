"""Counting the parameters of a Gaussian mixture, for BIC and AIC."""

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import model_selection
from reference.arrays import Array
from reference.model_selection import COVARIANCES

grader = Grader(__file__)


# By hand


def counts(components: int, dimension: int) -> Array:
    return np.array(
        [model_selection.count_parameters(components, dimension, kind) for kind in COVARIANCES]
    )


def criteria_disagree(
    components: int, dimension: int, points: int, log_likelihoods: Array, **_: float
) -> bool:
    parameters = counts(components, dimension)
    aic = hand_aic.formula(log_likelihoods, parameters)
    bic = hand_bic.formula(log_likelihoods, parameters, points)
    have_clear_winners = all(np.diff(np.sort(values))[0] > 3 for values in (aic, bic))
    return have_clear_winners and aic.argmin() != bic.argmin()


@grader.problems(well_posed=criteria_disagree)
def three_fits(rng: Rng) -> Problem:
    # Below dimension 4, several wrong counts of a full covariance give the right number.
    components, dimension = int(rng.integers(2, 7)), int(rng.integers(5, 8))
    points = rng.choice([200, 300, 400, 500, 600, 800])
    parameters = counts(components, dimension)
    gains = np.round(-np.diff(parameters) * rng.uniform(0.6, 4, 2))
    full = -10 * round(points * dimension * rng.uniform(0.12, 0.18))
    return {
        "components": components,
        "dimension": dimension,
        "points": points,
        "log_likelihoods": full - np.cumsum([0, *gains]).astype(int),
        "factor": rng.choice([1.5, 2.5, 3, 3.5]),
    }


@grader.by_hand(decimals=0)
def hand_counts(components: int, dimension: int) -> Array:
    """By hand: the numbers of free parameters."""
    return counts(components, dimension)


@grader.by_hand(decimals=0)
def hand_aic(log_likelihoods: Array, hand_counts: Array) -> Array:
    """By hand: the three values of AIC."""
    return np.vectorize(model_selection.aic)(log_likelihoods, hand_counts)


@grader.by_hand(decimals=1, within=1.2)  # log n to 2 decimals, times up to 215 parameters
def hand_bic(log_likelihoods: Array, hand_counts: Array, points: int) -> Array:
    """By hand: the three values of BIC."""
    return np.vectorize(model_selection.bic)(log_likelihoods, hand_counts, points)


def thresholds(*factors: float) -> Array:
    return np.array([model_selection.points_to_outcharge_aic(factor) for factor in factors])


@grader.by_hand(decimals=0)
def hand_sizes(factor: float) -> Array:
    """By hand: the sample sizes from which BIC is the stricter."""
    return thresholds(1, factor)


# count_parameters

count_parameters = grader.function(
    "count_parameters", model_selection.count_parameters, Close(rtol=0, atol=1e-6)
)


def sizes(rng: Rng) -> list[tuple[int, int]]:
    """(K, d): one of each parity of d, a single component, a single dimension, a large model."""
    small = [int(size) for size in rng.integers(2, 4, 3)]
    return [
        (small[0], 2 * small[1]),
        (small[1] + 6, 2 * small[2] + 1),
        (1, int(rng.integers(4, 20))),
        (int(rng.integers(2, 20)), 1),
        (int(rng.integers(10, 30)), int(rng.integers(40, 200))),
    ]


@count_parameters.cases()
def full_count(rng: Rng) -> Cases:
    """`count_parameters` is right for full covariances."""
    return [(*size, "full") for size in sizes(rng)]


@count_parameters.cases(edge=True)  # the weights and the means are charged above, once
def restricted_counts(rng: Rng) -> Cases:
    """`count_parameters` is right for diagonal and spherical covariances."""
    return [(*size, kind) for size in sizes(rng) for kind in ("diag", "spherical")]


# information_criteria

TWO_DECIMALS = Close(rtol=1e-5, atol=6e-3)
information_criteria = grader.function(
    "information_criteria", model_selection.information_criteria, TWO_DECIMALS
)


def fits(rng: Rng) -> Cases:
    # A log-density may be positive, and a model may have more parameters than there are points.
    # Here the likelihood itself is still a float.
    for points, level in [(4, -2), (9, 1.5), (1, -3), (60, -1), (300, -0.1)]:
        yield rng.normal(level, 1, points), int(rng.integers(11, 50))


@information_criteria.cases(part=1)
def bic_value(rng: Rng) -> Cases:
    """`information_criteria` returns the right BIC."""
    return fits(rng)


@information_criteria.cases(part=0, edge=True)  # the log-likelihood is charged above, once
def aic_value(rng: Rng) -> Cases:
    """`information_criteria` returns the right AIC, even where the likelihood underflows."""
    yield from fits(rng)
    for points, level in [(20, -60), (700, -4)]:
        yield rng.normal(level, 1, points), int(rng.integers(11, 50))
