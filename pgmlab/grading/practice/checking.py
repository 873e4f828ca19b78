"""What runs in the student's kernel. It is released as source, with the comparisons it uses."""

import numbers
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from pgmlab.grading.compare import Close, Part, part_of
from pgmlab.grading.criterion import Wrong
from pgmlab.grading.work import call_quietly

ROUNDING = 0.02  # a stored result is within this many tolerances of the true one


@dataclass
class Check:
    """The practice cases of one test."""

    function: str
    parameters: list[str]
    close: Close
    cases: list[tuple[tuple, Any]]  # the arguments, and the right result
    # A known mistake's message, the cases that it fails, and its results on some of those.
    mistakes: Sequence[tuple[str, list[int], dict[int, Any]]] = ()
    helper: Callable[..., Any] | None = None
    via: str = ""  # the name of a helper that makes the function's arguments from the case
    part: tuple[Any, Part] | None = None  # the form of the whole result, and the part judged
    after: Sequence[str] = ()  # the checks whose failure would explain this one's

    def outcomes(self, notebook: Mapping[str, Any]) -> list[tuple[Any, str]]:
        """For each case, what came back and what is wrong with it."""
        if self.function not in notebook:
            raise AssertionError(f"`{self.function}` is not defined. Run its cell first.")
        return [self.outcome(notebook[self.function], *case) for case in self.cases]

    def outcome(self, function: Callable, arguments: tuple, right: Any) -> tuple[Any, str]:
        got = None
        try:
            got = plain(call_quietly(function, arguments, self.helper))
            got = part_of(got, *self.part) if self.part else got
            is_right = self.close.distance(got, right) <= 1 + ROUNDING
            return got, "" if is_right else "The values differ."
        except NotImplementedError:
            raise
        except Wrong as wrong:
            return got, str(wrong)
        except Exception as error:
            file = getattr(getattr(function, "__code__", None), "co_filename", None)
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f"\n  at: {f.line}" for f in frames if f.filename == file and f.line]
            return None, f"It raised {type(error).__name__}: {error}{''.join(lines[-1:])}"

    def report(self, outcomes: list[tuple[Any, str]]) -> str:
        """The known mistake, if just one gives these results, then the first case that fails."""
        failed = [index for index, (_, problem) in enumerate(outcomes) if problem]
        if not failed:
            return ""
        known = [
            message
            for message, fails, results in self.mistakes
            if fails == failed
            and all(self.close.matches(outcomes[at][0], value) for at, value in results.items())
        ]
        (got, problem), (arguments, right) = outcomes[failed[0]], self.cases[failed[0]]
        through = f", through `{self.via}` in the cell of practice cases" if self.via else ""
        lines = [known[0] if len(known) == 1 else problem, f"  A practice case{through}:"]
        lines += [shown(f"{n} = ", a) for n, a in zip(self.parameters, arguments, strict=False)]
        lines += [] if got is None else [shown("Your result: ", got)]
        return "\n".join([*lines, shown("Expected:    ", right)])


def run_check(checks: Mapping[str, Check], name: str, notebook: Mapping[str, Any]) -> None:
    check = checks[name]
    if report := check.report(check.outcomes(notebook)):
        for earlier in (checks[other] for other in check.after):
            if any(problem for _, problem in earlier.outcomes(notebook)):
                report = f"First put right the earlier self-check of `{earlier.function}`."
                break
        raise AssertionError(report)


def plain(value: Any) -> Any:
    """As a result leaves the sandbox: tensors as arrays, and other collections as lists."""
    if isinstance(value, Mapping) and not isinstance(value, Set):
        return {key: plain(part) for key, part in value.items()}
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "detach"):
        tensor = value.detach().cpu().to_dense()
        value = (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    value = value.toarray() if hasattr(value, "toarray") else value
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        array = array.real if array.dtype.kind == "c" and not array.imag.any() else array
        return array.copy() if array.ndim and array.dtype.kind != "O" else plain(array.tolist())
    if isinstance(value, numbers.Real) or hasattr(type(value), "as_integer_ratio"):
        return float(value)
    if getattr(value, "is_number", False) and value.is_real:  # SymPy's
        return float(value)
    return [plain(part) for part in value] if isinstance(value, Iterable) else value


def shown(label: str, value: Any) -> str:
    def text(value: Any) -> str:
        if isinstance(value, list | tuple):
            parts = list(map(text, value))
            joined = ", ".join(parts)
            if "\n" in joined or (len(joined) > 80 and "[" in joined):
                joined = ",\n".join(parts).replace("\n", "\n ")
            return f"[{joined}]" if isinstance(value, list) else f"({joined})"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{k!r}: {text(part)}" for k, part in value.items()) + "}"
        if isinstance(value, Set):
            return "{" + ", ".join(sorted(map(text, value))) + "}" if value else "set()"
        if isinstance(value := plain(value), np.ndarray):
            digits: Any = {"float_kind": "{:.6g}".format}
            return np.array2string(value, separator=", ", formatter=digits, threshold=200)
        return f"{value:.6g}" if isinstance(value, float) else repr(value)

    return f"    {label}" + text(value).replace("\n", "\n    " + " " * len(label))
