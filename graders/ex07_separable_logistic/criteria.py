"""Logistic regression on separable data, with and without a ridge penalty."""

from collections.abc import Callable

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Problem, Rng
from reference import logistic
from reference.arrays import Array, IntArray

grader = Grader(__file__)


# By hand


@grader.problems()
def four_separable_points(rng: Rng) -> Problem:
    left = rng.integers(1, 4)
    sizes = [rng.choice(np.arange(1, 6), count, replace=False) for count in (left, 4 - left)]
    x = np.sort([*-sizes[0], *sizes[1]])
    y = x * rng.choice([-1, 1]) > 0
    return {"x": x, "y": y.astype(int), "penalty": rng.choice([0.5, 1.5, 2, 3, 4])}


@grader.by_hand(decimals=3)
def hand_slope(x: Array, y: IntArray, penalty: float) -> float:
    """By hand: the first derivative at 0."""
    return logistic.gradient(np.zeros(1), x[:, None], y, penalty).item()


@grader.by_hand(decimals=3)
def hand_curvature(x: Array, penalty: float) -> float:
    """By hand: the second derivative at 0."""
    return logistic.hessian(np.zeros(1), x[:, None], penalty).item()


@grader.by_hand(decimals=3)
def hand_step(hand_slope: float, hand_curvature: float) -> float:
    """By hand: the weight after one Newton step."""
    return -hand_slope / hand_curvature


# objective

objective = grader.function("objective", logistic.objective)


def labelled(rng: Rng, points: int, features: int) -> tuple[Array, Array, IntArray]:
    """Weights, inputs, and labels of both classes that owe nothing to the weights."""
    w = rng.choice([-1, 1], features) * rng.uniform(0.3, 0.8, features)
    return w, rng.normal(0.3, 1, (points, features)), rng.permutation(points) % 3 // 2


def datasets(rng: Rng) -> Cases:
    for points, features in [(3, 2), (5, 1), (12, 4), (60, 3)]:
        yield *labelled(rng, points, features), float(rng.uniform(0.2, 0.8))
    yield *labelled(rng, 9, 2), float(rng.uniform(2, 5))
    yield *labelled(rng, 30, 2), 0.0


@objective.cases()
def penalised_likelihood(rng: Rng) -> Cases:
    """`objective` is right for any data and penalty."""
    return datasets(rng)


def is_roughly_right(got: Array, expected: Array, *_: object) -> bool:
    """Clipped probabilities give a result that is many times too small."""
    return bool(np.allclose(got, expected, rtol=0.5))


@objective.cases(edge=True, handled=is_roughly_right)
def large_weights(rng: Rng) -> Cases:
    """`objective` stays right where the probabilities round to 0 or 1."""
    for size, penalty in [(60, 0.0), (2000, 0.0), (2000, 1e-3)]:
        x = np.array([[1], [1], [-1], [-1]]) * rng.uniform(0.5, 1, (4, 2))
        yield size * rng.uniform(0.5, 1, 2), x, np.array([0, 1, 0, 1]), penalty
    yield *labelled(rng, 5, 2), float(rng.uniform(0.2, 0.8))  # ordinary weights must still work


# newton_step

newton_step = grader.function("newton_step", logistic.newton_step, Close(atol=1e-4))


@newton_step.cases()
def one_step(rng: Rng) -> Cases:
    """`newton_step` is right for any weights, data and penalty."""
    return datasets(rng)


@newton_step.cases(edge=True, close=Close(rtol=2e-3, atol=2e-3))  # 1 − p loses digits in float32
def diverging_path(rng: Rng) -> Cases:
    """Without a penalty, `newton_step` follows the path that runs away on separable data."""
    for points, features in [(4, 1), (20, 2)]:
        x = rng.normal(0, 2, (points, features))
        x[:, 0] += np.sign(x[:, 0])  # a gap between the classes
        y = (x[:, 0] > 0).astype(int)
        w: Array = np.zeros(features)
        for _ in range(6):
            w = logistic.newton_step(w, x, y, 0)
            yield w, x, y, 0.0


# newton_path

newton_path = grader.function("newton_path", logistic.newton_path, Close(atol=1e-5))


def along_affine_steps(
    newton_path: Callable, rate: float, shift: Array, start: Array, tolerance: float, max_steps: int
) -> Array:
    return newton_path(lambda w: rate * np.asarray(w) + shift, start, tolerance, max_steps)


@newton_path.cases(via=along_affine_steps)
def stopping_rule(rng: Rng) -> Cases:
    """`newton_path` records every iterate, and stops when it should.

    The step is w -> rate * w + shift, so step k has length rate^(k − 1) times that of the first.
    """
    for features, rate, short_step, max_steps in [
        (2, 0.5, 3, 10),
        (1, 0.5, 1, 10),
        (3, 0.9, 12, 7),  # stopped by the limit
        (2, 0.5, 4, 1),
        (2, 0.7, 4, 4),  # both rules stop it at the same step
        (5, -0.8, 14, 50),  # slow enough for another norm to stop at another step
    ]:
        start, first_step = rng.normal(0, 3, features), rng.uniform(0.7, 1, features)
        tolerance = np.linalg.norm(first_step) * abs(rate) ** (short_step - 1.5)
        yield rate, (1 - rate) * start + first_step, start, float(tolerance), max_steps
    yield 1.0, rng.uniform(1, 2, 2), np.zeros(2), 1e-6, 30  # a path that runs away


# The proofs

grader.ordering(
    "no_maximiser_order",
    "The steps of the proof about contradictory labels are in a valid order.",
    steps={"E": "", "C": "", "F": "C", "B": "EF"},
    distractors={
        "A": "No weights put one input on both sides of the boundary.",
        "D": "A pair's likelihood p(1 − p) falls as p moves away from ½.",
    },
)
grader.ordering(
    "unique_maximiser_order",
    "The steps of the proof that the penalty limits confidence are in a valid order.",
    steps={"G": "", "B": "G", "E": "B", "H": "", "A": "H", "D": "EA"},
    distractors={
        "C": "It is the gradient of J that vanishes at its maximiser, with the penalty's term.",
        "F": "The terms of the gradient point in different directions, and are shorter than that.",
    },
)
