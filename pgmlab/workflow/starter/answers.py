"""Answers that test the grader. `pgmlab audit` checks that each gets the verdict it should."""

import numpy as np

from pgmlab.grading import right_answer, wrong_answer

# Changes to the model solution that leave it right, each with the reason. The audit names them.
EQUIVALENT_MUTANTS: dict[str, str] = {}


@right_answer("weighted_mean")
def with_a_loop(values, weights):
    return sum(v * w for v, w in zip(values, weights, strict=True)) / sum(weights)


@right_answer("weighted_mean")
def in_float32(values, weights):
    return np.float32(values @ weights / weights.sum())


@wrong_answer("weighted_mean")
def signs_lost(values, weights):
    return np.abs(values) @ weights / weights.sum()
