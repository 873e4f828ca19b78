"""Maximum likelihood for a Gaussian and a linear model, and K-means with k-means++ seeding."""

import itertools
import math
from collections import Counter
from collections.abc import Callable

import numpy as np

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
    require_given_rng,
    require_within,
)
from reference import gaussian, kmeans, regression
from reference.arrays import Array

grader = Grader(__file__)
CLOSE = Close(rtol=1e-3, atol=1e-4)
IN_SCIKIT_LEARN = [f"sklearn.{m}" for m in ("cluster", "covariance", "linear_model", "mixture")]
READY_MADE = [*IN_SCIKIT_LEARN, "statsmodels", "scipy.cluster"]


def cloud(rng: Rng, points: int, dimension: int) -> Array:
    """Correlated features of unequal spread, away from the origin."""
    mixing = np.diag(rng.uniform(0.8, 2.5, dimension)) + np.tri(dimension, k=-1) * 0.6
    return rng.normal(size=(points, dimension)) @ mixing + rng.uniform(1, 3, dimension)


# By hand


def slips_follow_through(x: Array, **_: Array) -> bool:
    """A mean of 0 would hide a missing centring, and one of 1 would be taken for filler."""
    return x.mean() not in (0, 1)


@grader.problems(well_posed=slips_follow_through)
def five_points(rng: Rng) -> Problem:
    x = np.sort(rng.choice(np.arange(-4, 10), 5, replace=False))
    return {"x": x, "chosen": np.sort(rng.choice(x, 2, replace=False))}


@grader.by_hand(decimals=3)
def hand_mean(x: Array) -> float:
    """By hand: the MLE of the mean."""
    return float(x.mean())


@grader.by_hand(decimals=3)
def hand_variance(x: Array, hand_mean: float) -> float:
    """By hand: the MLE of the variance."""
    return float(np.mean((x - hand_mean) ** 2))


@grader.by_hand(decimals=3)
def hand_probabilities(x: Array, chosen: Array) -> Array:
    """By hand: the law of the third centre."""
    return kmeans.seeding_probabilities(x[:, None], chosen[:, None])


# gaussian_mle

gaussian_mle = grader.function("gaussian_mle", gaussian.fit, CLOSE, forbid=READY_MADE)


@gaussian_mle.cases()
def mean_and_covariance(rng: Rng) -> Cases:
    """`gaussian_mle` returns the maximum-likelihood mean and covariance."""
    for points, dimension in [(4, 2), (7, 3), (90, 5)]:
        yield (cloud(rng, points, dimension),)
    yield (-cloud(rng, 3, 2),)  # the fewest points
    yield (cloud(rng, 4, 3)[[0, 1, 2, 3, 0, 0]] * [1, -1, 30],)  # repeats, and unequal units


# least_squares

least_squares = grader.function(
    "least_squares", regression.least_squares, Close(1e-3, 1e-3), forbid=READY_MADE
)


@least_squares.cases()
def linear_fit(rng: Rng) -> Cases:
    """`least_squares` returns the maximum-likelihood slopes, intercept and noise variance."""
    for points, dimension in [(5, 1), (9, 2), (60, 4)]:
        x = cloud(rng, points, dimension)
        yield x, rng.normal(x @ rng.normal(0, 1.5, dimension) + rng.uniform(2, 5), 1.8)
    yield rng.normal([[-3], [0], [2]], 0.3), rng.normal([-4, 1, -6], 0.5)  # the fewest points
    x = cloud(rng, 8, 2) * [0.01, -1]  # a small ridge would show
    yield x, rng.normal(x @ [150, 1] - 6, 0.3)


# lloyd

lloyd = grader.function("lloyd", kmeans.lloyd, CLOSE, forbid=READY_MADE)


def lloyd_case(rng: Rng, shape: tuple[int, int, int], steps: int, with_empty: bool) -> tuple:
    """A run with no near tie, in which labels change in each of the first steps, up to 12.

    It has either no empty cluster, or one at the start that has points in the end.
    """
    points, dimension, k = shape
    while True:
        x = cloud(rng, points, dimension)
        path: list[Array] = [x[:k] + rng.normal(0, 2 if with_empty else 0.3, (k, dimension))]
        for _ in range(steps):
            path.append(kmeans.lloyd(x, path[-1], 1).centres)
        squares = np.array([kmeans.squared_distances(x, centres) for centres in path])
        labels, ranked = squares.argmin(axis=2), np.sort(squares, axis=2)
        full = [len(set(row)) == k for row in labels]
        if (
            np.min(ranked[..., 1] - ranked[..., 0]) > 1e-3
            and np.diff(labels[:13], axis=0).any(axis=1).all()
            and (full[-1] and not full[0] if with_empty else all(full))
        ):
            return x, path[0], steps


@lloyd.cases()
def lloyd_steps(rng: Rng) -> Cases:
    """`lloyd` returns the right centres, with their labels and their distortion."""
    for shape, steps in [((6, 2, 3), 1), ((20, 1, 3), 2), ((50, 3, 4), 4), ((200, 2, 6), 30)]:
        yield lloyd_case(rng, shape, steps, with_empty=False)
    yield lloyd_case(rng, (9, 3, 3), 1, with_empty=False)  # K = d
    x = -cloud(rng, 3, 2)
    yield x, rng.normal(size=(1, 2)), 2
    yield x, x[::-1] + rng.uniform(-1e-3, 1e-3, x.shape), 3  # a centre for each point


def idle_centres_stay(got: tuple, expected: tuple, x: Array, centres: Array, steps: int) -> bool:
    idle = (expected[0] == centres).all(axis=1)
    return np.allclose(got[0][idle], centres[idle], rtol=1e-3)


@lloyd.cases(handled=idle_centres_stay)
def empty_cluster(rng: Rng) -> Cases:
    """`lloyd` leaves a centre that has no points where it is."""
    x, centres, steps = lloyd_case(rng, (7, 2, 3), 1, with_empty=False)
    yield x, np.insert(centres, 1, rng.uniform(30, 40, 2), axis=0), steps
    yield x, np.vstack([rng.uniform(30, 40, 2), centres, rng.uniform(-40, -30, 2)]), 2
    yield lloyd_case(rng, (30, 2, 5), 3, with_empty=True)


# seeding_probabilities

seeding_probabilities = grader.function(
    "seeding_probabilities",
    kmeans.seeding_probabilities,
    Close(rtol=1e-3, atol=1e-5),
    forbid=READY_MADE,
)


@seeding_probabilities.cases()
def next_centre(rng: Rng) -> Cases:
    """`seeding_probabilities` returns the law of the next centre."""
    for points, dimension, chosen in [(5, 3, 2), (4, 2, 1), (7, 1, 3), (40, 4, 6)]:
        x = cloud(rng, points, dimension)
        yield x, rng.choice(x, chosen, replace=False)
    x = cloud(rng, 3, 3)
    yield x, x[[2, 0]]  # one point is left
    x = -1e-4 * cloud(rng, 5, 2)[[0, 1, 2, 3, 4, 1, 3]]  # repeats, at a small scale
    yield x, x[[3, 0]]


# seed_centres

# SciPy has no public seeding, and watching it would slow these thousands of calls.
seed_centres = grader.function("seed_centres", kmeans.seed_centres, forbid=IN_SCIKIT_LEARN)


def many_seedings(function: Callable, x: Array, k: int, calls: int, rng: Rng) -> list:
    def probabilities(x: Array, centres: Array) -> Array:
        gaps = np.asarray(x, float)[:, None] - np.asarray(centres, float)
        nearest = (gaps**2).sum(axis=2).min(axis=1)
        return nearest / nearest.sum()

    return [np.array(function(x.copy(), k, probabilities, rng)).tolist() for _ in range(calls)]


def law_of_sets(x: Array, k: int) -> dict[tuple[int, ...], float]:
    """The probability of each set of k rows, summed over the orders in which it can be drawn."""
    law = dict.fromkeys(itertools.combinations(range(len(x)), k), 0.0)
    for rows in itertools.permutations(range(len(x)), k):
        later = (kmeans.seeding_probabilities(x, x[list(rows[:j])])[rows[j]] for j in range(1, k))
        law[tuple(sorted(rows))] += math.prod(later) / len(x)
    return law


@seed_centres.check
def law_of_the_seeding(answer: Answer, rng: Rng) -> None:
    """`seed_centres` draws each set of centres as often as k-means++ does.

    It compares the frequencies of 21 sets with their exact values, each with a Bernstein margin of
    risk 4e-8: a right answer fails with probability under 1e-6.
    """
    layout = np.array([[0, 0], [1, 0.5], [-0.5, 2], [5, 1], [4, 4]])
    for k, calls in [(1, 800), (3, 2500), (4, 500), (5, 5)]:
        x = layout + rng.uniform(-0.25, 0.25, layout.shape) + rng.uniform(1, 3, 2)
        draws = answer.via(many_seedings, x, k, calls, rng.spawn(1)[0])
        as_array(draws[0], (k, 2))  # so that a wrong shape is reported as that of one call
        squares = kmeans.squared_distances(as_array(draws, (calls, k, 2)).reshape(-1, 2), x)
        require(squares.min(axis=1).max() < 1e-6, "Every centre must be a row of `x`.")
        rows = squares.argmin(axis=1).reshape(calls, k)

        law, counts = law_of_sets(x, k), Counter(map(tuple, np.sort(rows).tolist()))
        # Where in a call the repeats fall tells one mistake from another.
        repeats = [np.mean(a == b) for a, b in itertools.combinations(rows.T, 2)]
        shares = [counts[chosen] / calls for chosen in law] + repeats
        exact = np.pad([*law.values()], (0, len(repeats)))
        what = f"With k = {k} of 5 points, the share of calls that give a certain set, or a repeat"
        # The widest margin first: two runs of one mistake agree within it, so that it is named.
        for variance in (1 / 4, np.abs(exact * (1 - exact))):
            require_within(shares, exact, bernstein_margin(variance, 1, calls, risk=4e-8), what)
        require(not any(repeats), "The same point is chosen twice in one call.")
    require_given_rng(lambda given: answer.via(many_seedings, x, 2, 30, given), rng)
