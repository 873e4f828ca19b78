"""How a function is called: on tensors, without forbidden calls, with earlier answers put right."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pgmlab.grading.criterion import BrokenRule, Wrong
from pgmlab.grading.inside.calls import directly, with_known_results
from pgmlab.grading.inside.forbidden import REFUSAL, forbidding
from pgmlab.grading.inside.tensors import on_tensors
from pgmlab.grading.work import Bound, Helper, Work, call_quietly

MOST_ROUNDS = 20
MOST_CALLS = 2000
# The student's code chooses these arguments, and the reference runs outside the sandbox's limits.
LARGEST_ARGUMENT = 10_000


def with_tensors(helper: Helper | None, dtype: str | None) -> Helper | None:
    return Bound(on_tensors, (dtype, helper or directly)) if dtype else helper


@dataclass(frozen=True)
class _AroundWork:
    work: Work

    @property
    def problems(self) -> Sequence[dict[str, Any]] | None:
        return self.work.problems

    def value(self, name: str) -> Any:
        return self.work.value(name)


@dataclass(frozen=True)
class Harnessed(_AroundWork):
    """The work, with every call made as the function's declaration asks."""

    dtype: str | None
    forbid: tuple[str, ...] = ()

    def call(self, name: str, arguments: tuple, helper: Helper | None = None) -> Any:
        helper = with_tensors(helper, self.dtype)
        if self.forbid:
            helper = Bound(forbidding, (self.forbid, helper or directly))
        try:
            return self.work.call(name, arguments, helper)
        except Wrong as wrong:
            for call in self.forbid:
                if REFUSAL.format(call) in str(wrong):
                    message = f"It calls `{call}`, which this question does not allow."
                    hint = "Write that step yourself. The statement says what you may use."
                    raise BrokenRule("forbidden_call", message, hint) from None
            raise


@dataclass(frozen=True)
class WithRightResults(_AroundWork):
    """The work, with right results from the earlier answers that a function calls.

    The references stay outside. The sandbox reports the calls that were made, and the function
    runs again with a table of their right results, until the table lacks none.
    """

    references: Mapping[str, tuple[Callable[..., Any], Helper | None]]

    def call(self, name: str, arguments: tuple, helper: Helper | None = None) -> Any:
        helper = Bound(with_known_results, (tuple(self.references), helper or directly))
        known: dict[str, Any] = {}
        for _ in range(MOST_ROUNDS):
            match self.work.call(name, (known, *arguments), helper):
                case [result, []]:
                    return result
                case [_, list(lacking)] if len(known) + len(lacking) <= MOST_CALLS:
                    known.update(map(self._right_result, lacking))
                case _:
                    break
        raise Wrong("It makes too many calls to an earlier answer.")

    def _right_result(self, call: Any) -> tuple[str, Any]:
        with contextlib.suppress(Exception):  # on arguments that the reference refuses
            key, name, given, named = call
            if _size([given, named]) <= LARGEST_ARGUMENT:
                reference, helper = self.references[name]
                function = functools.partial(reference, **named)
                return str(key), call_quietly(function, tuple(given), helper)
        raise Wrong("It calls an earlier answer with arguments that do not fit.")


def _size(value: Any) -> float:
    """Entries in all. An integer counts as its value, as it may be a number of steps."""
    if isinstance(value, list | dict):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return abs(value) if isinstance(value, int) else np.prod(np.shape(value))
