"""Calls a student's function with DoubleML out of its reach. It is sent into the sandbox."""

import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

REFUSAL = "DoubleML was used, which earns nothing here"


def unaided(function: Callable[..., Any], *arguments: Any) -> Any:
    """Looks at what runs, not at what is written, so that no alias or import style matters."""
    if sys.modules.get("doubleml"):
        return watched(function, *arguments)
    # It is not loaded yet. Barring its import is enough, and does not slow the function down.
    sys.modules["doubleml"] = None  # type: ignore[assignment]
    try:
        return function(*arguments)
    except ImportError as error:
        if str(error.name).partition(".")[0] == "doubleml":
            raise RuntimeError(REFUSAL) from None
        raise
    finally:
        sys.modules.pop("doubleml", None)


def watched(function: Callable[..., Any], *arguments: Any) -> Any:
    """A notebook may have loaded DoubleML to compare results, and that costs nothing."""
    borrowed = []

    def watch(frame: FrameType, event: str, argument: Any) -> None:
        if event == "call" and str(frame.f_globals.get("__name__")).startswith("doubleml."):
            borrowed.append(frame.f_code.co_name)

    earlier, earlier_in_threads = sys.getprofile(), threading.getprofile()
    sys.setprofile(watch)
    threading.setprofile(watch)
    try:
        result = function(*arguments)
    finally:
        sys.setprofile(earlier)
        threading.setprofile(earlier_in_threads)
    if borrowed:
        raise RuntimeError(REFUSAL)
    return result
