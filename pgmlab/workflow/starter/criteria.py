"""What earns the automatic points. A criterion's docstring is the sentence that students read."""

import numpy as np

from pgmlab.grading import Cases, Grader, Problem, Rng

grader = Grader(__file__)


def right_mean(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.average(values, weights=weights))


# By hand. After changing this part, draw the table again with `pgmlab problems`.


@grader.problems()
def three_values(rng: Rng) -> Problem:
    return {"values": rng.integers(1, 20, 3), "weights": rng.integers(1, 6, 3)}


@grader.by_hand(decimals=2)
def hand_mean(values: np.ndarray, weights: np.ndarray) -> float:
    """By hand: the weighted mean."""
    return right_mean(values, weights)


# The function

weighted_mean = grader.function("weighted_mean", right_mean)


@weighted_mean.cases()
def any_weights(rng: Rng) -> Cases:
    """`weighted_mean` is right for any values and weights."""
    for size in [3, 1, 8, 200]:
        yield rng.normal(2, 5, size), rng.uniform(0.1, 4, size)
