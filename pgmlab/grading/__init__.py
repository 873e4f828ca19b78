"""The API that graders are written in. docs/writing-assignments.md walks through it."""

from pgmlab.grading.bounds import bernstein_margin, normal_margin
from pgmlab.grading.compare import Close, as_array, require, require_within
from pgmlab.grading.criterion import Cases, Rng, Wrong
from pgmlab.grading.grader import Grader, Problem
from pgmlab.grading.known_answers import right_answer, wrong_answer
from pgmlab.grading.work import Answer

__all__ = [
    "Answer",
    "Cases",
    "Close",
    "Grader",
    "Problem",
    "Rng",
    "Wrong",
    "as_array",
    "bernstein_margin",
    "normal_margin",
    "require",
    "require_within",
    "right_answer",
    "wrong_answer",
]
