"""Calls to a student's function that refuse the work of hmmlearn and pgmpy. Runs in the sandbox."""

import copy
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

LIBRARIES = ("hmmlearn", "pgmpy")


def unaided(function: Callable, *arguments: Any) -> Any:
    """`function(*arguments)`, unless it calls one of the libraries. Importing one is harmless.

    Watches what runs, not what is written, so that no alias or import style matters. Watching is
    slow, so it waits until a library is loaded: a call that loads one is made again.
    """
    if sys.modules.keys().isdisjoint(LIBRARIES):
        result = function(*copy.deepcopy(arguments))
        if sys.modules.keys().isdisjoint(LIBRARIES):
            return result
    borrowed: set[str] = set()

    def watch(frame: FrameType, event: str, called: Any) -> None:
        if event == "call":
            borrowed.add(str(frame.f_globals.get("__name__")))
        elif event == "c_call":
            borrowed.add(str(getattr(called, "__module__", "")))

    earlier = sys.getprofile()
    sys.setprofile(watch)
    try:
        result = function(*arguments)
    finally:
        sys.setprofile(earlier)
    for module in borrowed:
        if (package := module.partition(".")[0]) in LIBRARIES:
            raise RuntimeError(f"{package} was called, which earns nothing here")
    return result
