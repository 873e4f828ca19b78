"""Call a function under each of many edits. Whether a result is right is decided outside."""

import contextlib
import functools
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from pgmlab.diagnosis.inside.operations import Operations
from pgmlab.sandbox import wire

STEPS = 1_500_000  # lines and calls, for all the edits on one input
LEAST_STEPS = 10_000  # for one edit
SLOWER = 20  # an edit may always take this many times the steps of the code as it is
# Compiled code takes no steps, so CPU time is limited too.
SECONDS, SECONDS_EACH = 6, 1
BYTES = 16_000_000


class TooLong(BaseException):
    """Not an `Exception`, which the student's code may catch."""


class Steps:
    """Counts the lines and calls that run, and ends them at a limit."""

    def __init__(self, most: int) -> None:
        self.most, self.taken = most, 0

    def __enter__(self) -> "Steps":
        self.before = sys.gettrace()
        sys.settrace(self.count)
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(self.before)

    def count(self, frame: Any, event: str, _: object) -> Any:
        self.taken += 1
        if self.taken > self.most and frame.f_code.co_name != "__exit__":
            raise TooLong
        is_library = event == "call" and "-packages" in frame.f_code.co_filename
        return None if is_library else self.count


def under_each_edit(
    inner: Callable, _: Callable, name: str, repairs: list[str], edits: list, arguments: tuple
) -> dict[str, list[int]]:
    """Each distinct result, encoded, with the positions of the edits that give it.

    An edit is a top-level statement, the `_edit.choice` and `_edit.apply` that hold in it, and a
    statement to use if the first does not compile. The statements `repairs` hold throughout.
    """
    notebook = vars(sys.modules["__main__"])
    before, packed = dict(notebook), pickle.dumps(arguments)
    operations = Operations()

    @functools.cache
    def compiled(text: str) -> Any:
        with contextlib.suppress(SyntaxError):
            return compile(text, "<edit>", "exec")

    def result_of(steps: Steps, text: str, choice: int, operation: str, alone: str) -> str:
        operations.choose(choice, operation)
        code, given = compiled(text) or compiled(alone), pickle.loads(packed)
        signal.setitimer(signal.ITIMER_PROF, SECONDS_EACH, SECONDS_EACH)
        try:
            with steps:
                exec(code, notebook)
                result = inner(notebook[name], *given)
            return wire.encode(result, BYTES // len(edits)).decode()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            notebook.update(repaired)

    def stop(*_: object) -> None:
        raise TooLong

    found: dict[str, list[int]] = {}
    with contextlib.ExitStack() as undo:
        undo.enter_context(np.errstate(all="ignore"))
        undo.enter_context(warnings.catch_warnings(action="ignore"))
        undo.callback(signal.signal, signal.SIGPROF, signal.signal(signal.SIGPROF, stop))
        undo.callback(notebook.update, before)
        notebook["_edit"] = operations
        for text in repairs:
            exec(text, notebook)
        repaired = dict(notebook)

        most, left = max(LEAST_STEPS, STEPS // len(edits)), STEPS
        if most < STEPS // SLOWER:
            for _round in ("imports", "counts"):
                own = Steps(STEPS)
                with contextlib.suppress(BaseException):
                    result_of(own, "", 0, "", "")
            most = max(most, SLOWER * own.taken)
        end = time.process_time() + SECONDS
        for position, edit in enumerate(edits):
            steps = Steps(min(most, left))
            with contextlib.suppress(BaseException):
                found.setdefault(result_of(steps, *edit), []).append(position)
            left -= steps.taken
            if left <= 0 or time.process_time() > end:
                break
    return found
