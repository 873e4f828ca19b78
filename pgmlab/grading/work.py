"""A notebook's names, as a grader sees them."""

import contextlib
import copy
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pgmlab.grading.criterion import NotAttempted, Undefined, Wrong
from pgmlab.grading.inside.calls import repeatedly
from pgmlab.limits import MB, Limits
from pgmlab.sandbox import wire

Helper = Callable[..., Any]


@dataclass(frozen=True)
class Bound:
    """The helper `outer(*settings, function, *arguments)`. A setting is a literal or a helper."""

    outer: Helper
    settings: tuple[Any, ...]

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.outer(*self.settings, function, *arguments)


class Work(Protocol):
    """What a student's notebook defines: in the sandbox, or in this process."""

    @property
    def problems(self) -> Sequence[dict[str, Any]] | None:
        """The table of personal problems that this student received, or None for the course's."""

    def value(self, name: str) -> Any:
        """The variable, as plain data."""

    def call(self, name: str, arguments: tuple, helper: Helper | None = None) -> Any:
        """`function(*arguments)` or `helper(function, *arguments)`, as plain data."""


@dataclass(frozen=True)
class Answer:
    """The student's function, as an ordinary callable."""

    work: Work
    name: str

    def __call__(self, *arguments: Any) -> Any:
        return self.work.call(self.name, arguments)

    def via(self, helper: Helper, *arguments: Any) -> Any:
        """Run `helper(function, *arguments)` beside the function. It must hold no answer."""
        return self.work.call(self.name, arguments, helper)

    def repeat(self, times: int, *arguments: Any) -> Any:
        """The results of so many calls, in one trip. A generator among the arguments moves on."""
        return self.via(repeatedly, times, *arguments)


@dataclass(frozen=True)
class LocalWork:
    """Names in this process: a plain kernel's, or a known mistake under the answer's name."""

    names: Mapping[str, Any]
    problems: Sequence[dict[str, Any]] | None = None

    def value(self, name: str) -> Any:
        return self._plain(name, lambda found: found)

    def call(self, name: str, arguments: tuple, helper: Helper | None = None) -> Any:
        return self._plain(name, lambda function: call_quietly(function, arguments, helper))

    def _plain(self, name: str, use: Callable[[Any], Any]) -> Any:
        if name not in self.names:
            raise Undefined(name)
        try:
            return wire.decode(wire.encode(use(self.names[name]), int(Limits.value_mb * MB)))
        except NotImplementedError:
            raise NotAttempted from None
        except Exception as error:
            raise Wrong(f"It raised {type(error).__name__}: {error}") from error


def call_quietly(function: Callable[..., Any], arguments: tuple, helper: Helper | None) -> Any:
    """On copies, as work may be done in place; and silently, as nbgrader fails any stderr."""
    arguments = copy.deepcopy(arguments)
    silence = io.StringIO()
    with (
        warnings.catch_warnings(),
        contextlib.redirect_stdout(silence),
        contextlib.redirect_stderr(silence),
    ):
        warnings.simplefilter("ignore")  # this also runs in students' kernels, on older Pythons
        return helper(function, *arguments) if helper else function(*arguments)
