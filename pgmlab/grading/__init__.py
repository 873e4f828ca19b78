"""The API that graders are written in. docs/grader-api.md describes it."""

from pgmlab.grading.bounds import bernstein_margin, normal_margin
from pgmlab.grading.checks import require_given_rng, require_gradient, require_law
from pgmlab.grading.compare import Close, as_array, require, require_within
from pgmlab.grading.criterion import Cases, Rng, Wrong
from pgmlab.grading.domains import corners
from pgmlab.grading.grader import Grader, Problem
from pgmlab.grading.inside.tensors import as_tensors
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
    "as_tensors",
    "bernstein_margin",
    "corners",
    "normal_margin",
    "require",
    "require_given_rng",
    "require_gradient",
    "require_law",
    "require_within",
    "right_answer",
    "wrong_answer",
]
