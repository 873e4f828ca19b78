"""What every kind of criterion has in common."""

import inspect
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from pgmlab.grading.work import Work

Rng = np.random.Generator
Cases = Iterable[tuple[Any, ...]]
Status = Literal["passed", "failed", "not_attempted"]
# `function` is deterministic. With `random`, trying other seeds could turn a failure into a pass.
Kind = Literal["function", "random", "by_hand", "choice"]


class Wrong(Exception):
    """The answer is wrong. The message is written for the student."""


class Undefined(Wrong):
    def __init__(self, name: str) -> None:
        super().__init__(f"`{name}` is not defined: its cell is missing, or stops on an error.")


class NotAttempted(Exception):
    """The answer is as it was released."""


@dataclass(frozen=True)
class Verdict:
    """Holds only the course's own words: it is made where student code saw marking inputs."""

    status: Status
    message: str = ""
    hint: str = ""
    mistake: str = ""
    output_digest: str = ""  # equal for students who gave the same unnamed wrong output
    distance: float | None = None  # from the right value, in tolerances
    form_error: str = ""


@dataclass(frozen=True)
class Mistake:
    """A small wrong implementation. Its docstring is what is wrong, a blank line, then a hint."""

    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.function.__name__

    def verdict(self, distance: float | None = None) -> Verdict:
        message, hint = paragraphs(self.function)
        return Verdict("failed", message, hint, self.name, distance=distance)


class Criterion(ABC):
    kind: Kind

    def __init__(self, name: str, title: str, answer: str) -> None:
        self.name = name
        self.title = title
        self.answer = answer  # the notebook's function or variable that is judged

    @property
    def needs(self) -> tuple[str, ...]:
        """Every name that is read from the notebook."""
        return (self.answer,)

    def mark(self, work: "Work", seed: int = 0) -> Verdict:
        try:
            return self.judge(work, seed)
        except NotAttempted:
            return Verdict("not_attempted", "Not attempted.")
        except Wrong:
            return Verdict("failed")

    @abstractmethod
    def judge(self, work: "Work", seed: int) -> Verdict:
        """Decide on the marking inputs. What it raises is never shown."""

    def mark_form(self, work: "Work") -> Verdict:
        """For an answer that could be found by trying: it passes if it can be read at all."""
        try:
            error = self.form_error(work)
        except NotAttempted:
            return Verdict("not_attempted", "Not attempted.")
        return Verdict("failed", error, form_error=error) if error else Verdict("passed")

    def form_error(self, work: "Work") -> str:
        """In the course's own words, which must not depend on the right answer."""
        return ""

    def explain(self, work: "Work", seed: int = 0) -> str:
        """Say what is wrong. `work` must never have seen a marking input."""
        try:
            self.rehearse(work, seed)
        except Wrong as wrong:
            return str(wrong)
        except NotAttempted:
            pass
        return ""

    @abstractmethod
    def rehearse(self, work: "Work", seed: int) -> None:
        """Raise `Wrong`, using only inputs that carry no marks."""

    def rng(self, seed: int, purpose: Literal["marking", "example"]) -> Rng:
        return np.random.default_rng([seed, zlib.crc32(f"{self.name} {purpose}".encode())])


def paragraphs(function: Callable[..., Any]) -> tuple[str, str]:
    """A docstring's first paragraph and the rest, each on one line."""
    text = inspect.getdoc(function)
    if not text:
        raise ValueError(f"{function.__name__} needs a docstring: it is what the student reads")
    first, _, rest = text.partition("\n\n")
    return " ".join(first.split()), " ".join(rest.split())


def only(matches: list[Mistake]) -> Mistake | None:
    """A mistake is named only where nothing else explains the same output."""
    return matches[0] if len(matches) == 1 else None
