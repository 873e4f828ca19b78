"""Answers that test a grader. They live in `graders/<name>/answers.py`, for `pgmlab audit`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Function = Callable[..., Any]


@dataclass(frozen=True)
class KnownAnswer:
    answer: str
    function: Function
    is_right: bool


def right_answer(answer: str) -> Callable[[Function], KnownAnswer]:
    """Another honest way to write the notebook's function `answer`. It must earn every point."""
    return lambda function: KnownAnswer(answer, function, True)


def wrong_answer(answer: str) -> Callable[[Function], KnownAnswer]:
    """A wrong way that is too rare to have a name. It must lose a point."""
    return lambda function: KnownAnswer(answer, function, False)
