"""Hold a worker's own handling of a student's content to the limits on time and memory."""

import contextlib
import math
import signal
import time
from collections.abc import Iterator
from typing import NoReturn

import psutil

from pgmlab.errors import Unreadable
from pgmlab.limits import MB, Limits

# Our own work is not held to limits that were set low for the students' code.
LEAST_SECONDS, LEAST_MB = 10, 512


class OverLimit(Unreadable):
    """Handling a student's content took too much time or memory, or ended its worker."""


class _OutOfTime(BaseException):
    """Not an `Exception`, which a parser or a renderer might catch and go on from."""


@contextlib.contextmanager
def within(limits: Limits) -> Iterator[None]:
    """For a worker's main thread. Compiled code that ignores the timer ends the worker instead."""
    import resource  # Windows has none

    seconds, megabytes = max(limits.cell_seconds, LEAST_SECONDS), max(limits.memory_mb, LEAST_MB)
    in_use = getattr(psutil.Process().memory_info(), "data", None)  # only Linux tells
    signal.signal(signal.SIGPROF, _interrupt)
    try:
        with contextlib.ExitStack() as undo:
            _lower(resource.RLIMIT_CORE, 0, undo)
            _lower(resource.RLIMIT_CPU, time.process_time() + 2 * seconds, undo)
            if in_use:
                _lower(resource.RLIMIT_DATA, in_use + megabytes * MB, undo)
            undo.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            yield
    except _OutOfTime:
        raise OverLimit(f"It takes more than {seconds:g} seconds to read.") from None
    except MemoryError:
        raise OverLimit(f"It takes more than {megabytes:g} MB of memory to read.") from None


def _lower(kind: int, value: float, undo: contextlib.ExitStack) -> None:
    import resource

    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or value < soft:
        resource.setrlimit(kind, (math.ceil(value), hard))
        undo.callback(resource.setrlimit, kind, (soft, hard))


def _interrupt(*_: object) -> NoReturn:
    raise _OutOfTime
