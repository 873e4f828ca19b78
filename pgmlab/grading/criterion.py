"""What every kind of criterion has in common."""

import inspect
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from pgmlab.course.seed import derived

if TYPE_CHECKING:
    from pgmlab.grading.work import Work

F = TypeVar("F", bound=Callable[..., Any])
Rng = np.random.Generator
Cases = Iterable[tuple[Any, ...]]
Status = Literal["passed", "failed", "not_attempted"]
# Each purpose has inputs of its own. Only those for marking carry marks.
Purpose = Literal["marking", "example", "confirmation", "practice"]
# `function` is deterministic. With `random`, trying other seeds could turn a failure into a pass.
Kind = Literal["function", "random", "by_hand", "choice"]
PRACTICE_SEEDS = 2**31  # and up: far past any seed of an audit


class Wrong(Exception):
    """The answer is wrong. The message is written for the student."""


class Undefined(Wrong):
    def __init__(self, name: str) -> None:
        super().__init__(f"`{name}` is not defined: its cell is missing, or stops on an error.")


class Crashed(Wrong):
    """The student's code raised an error. `line` is the text of their last line that ran."""

    def __init__(self, message: str, kind: str, line: str) -> None:
        super().__init__(message)
        self.kind, self.line = kind, line


class BrokenRule(Wrong):
    """The answer breaks a stated rule. Every word is the course's, so a verdict may hold it."""

    def __init__(self, name: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.verdict = Verdict("failed", message, hint, name)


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


class HasMistakes:
    """A function or a by-hand answer, with the ways in which it is known to go wrong."""

    mistakes: list[Mistake]

    def mistake(self, function: F) -> F:
        """Register a known mistake. Its docstring says what is wrong, then gives a hint."""
        paragraphs(function)
        self.mistakes.append(Mistake(function))
        return function


class Criterion(ABC):
    kind: Kind
    secret = 0  # the course's seed

    def __init__(self, name: str, title: str, answer: str) -> None:
        self.name = name
        self.title = title
        self.answer = answer  # the notebook's function or variable that is judged

    @property
    def needs(self) -> tuple[str, ...]:
        """Every name that is read from the notebook."""
        return (self.answer,)

    def mark(self, work: "Work", seed: int = 0, practice: bool = False) -> Verdict:
        """With `practice`, a random criterion meets draws that say nothing of the marking ones."""
        is_practice = practice and self.kind == "random"
        try:
            return self.judge(work, seed + PRACTICE_SEEDS * is_practice)
        except NotAttempted:
            return Verdict("not_attempted", "Not attempted.")
        except BrokenRule as broken:
            return broken.verdict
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
            self.try_examples(work, seed)
        except Wrong as wrong:
            return str(wrong)
        except NotAttempted:
            pass
        return ""

    @abstractmethod
    def try_examples(self, work: "Work", seed: int) -> None:
        """Raise `Wrong`, using only inputs that carry no marks."""

    def rng(self, seed: int, purpose: Purpose) -> Rng:
        if purpose == "marking" and self.secret:
            return np.random.default_rng(derived(self.secret, f"{self.name} {seed}"))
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
