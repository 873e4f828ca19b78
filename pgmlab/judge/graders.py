"""Load a course's graders from its folder."""

import importlib
import sys
from pathlib import Path

from pgmlab.assignment import Link
from pgmlab.errors import CourseError
from pgmlab.grading import Grader
from pgmlab.grading.criterion import Criterion
from pgmlab.judge.grader_errors import located


def use_course(root: Path) -> None:
    """Make this course's `graders` and `reference` the ones that are imported."""
    sys.dont_write_bytecode = True  # a cached file can hide an edit made in the same second
    sys.path.insert(0, str(root))


def load_grader(module: str) -> Grader:
    try:
        grader: Grader = importlib.import_module(module).grader
    except Exception as error:
        raise CourseError(f"{module} cannot be loaded: {located(error)}") from error
    return grader


def load_criterion(link: Link) -> Criterion:
    criteria = load_grader(link.module).criteria
    if link.criterion not in criteria:
        raise CourseError(f"A cell names '{link.criterion}', which {link.module} does not have.")
    return criteria[link.criterion]
