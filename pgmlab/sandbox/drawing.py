"""Keeps a function that draws on each of many calls within its time.

Drawing is real until it has used up its allowance for the step. From then on, a drawing call of
the notebook's is skipped if its result is thrown away. If its result is only a figure, a part of
one or a layout, it gets what the same call gave before. Numbers, as from `hist`, are always real.
"""

import dis
import functools
import inspect
import math
import sys
import time
from collections.abc import Callable, Hashable, Sized
from types import FrameType
from typing import Any

import numpy as np

CACHE, POP_TOP = dis.opmap["CACHE"], dis.opmap["POP_TOP"]
NEVER_WRAPPED = ("_", "get", "close", "switch_backend", "rc", "contour", "tricontour")
# Not `spectral_layout`, whose numbers can be part of an answer.
SLOW_LAYOUTS = ("spring_layout", "fruchterman_reingold_layout", "kamada_kawai_layout", "arf_layout")


class Allowance:
    own_files: tuple[str, ...] = ()  # how the names of the notebook's cells and modules begin
    seconds = math.inf
    earlier: dict[Hashable, Any] = {}  # noqa: RUF012


def allow(seconds: float) -> None:
    Allowance.seconds = seconds
    Allowance.earlier.clear()


def ration_matplotlib(pyplot: Any) -> None:
    pyplot.pause = lambda interval: None
    figure = sys.modules["matplotlib.figure"]
    for owner in (pyplot, pyplot.Axes, pyplot.Axes.__base__, figure.Figure, figure.FigureBase):
        for name, function in list(vars(owner).items()):
            if inspect.isfunction(function) and not name.startswith(NEVER_WRAPPED):
                setattr(owner, name, _rationed(function))


def ration_networkx(networkx: Any) -> None:
    for name, function in list(vars(networkx).items()):
        if inspect.isfunction(function) and (name.startswith("draw") or name in SLOW_LAYOUTS):
            setattr(networkx, name, _rationed(function))


def _rationed(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def draw(*arguments: Any, **options: Any) -> Any:
        caller = sys._getframe(1)
        if not caller.f_code.co_filename.startswith(Allowance.own_files):
            return function(*arguments, **options)
        if Allowance.seconds <= 0:
            return _draw_cheaply(function, arguments, options, caller)
        started = time.thread_time()
        try:
            return function(*arguments, **options)
        finally:
            Allowance.seconds -= time.thread_time() - started

    return draw


def _draw_cheaply(function: Any, arguments: tuple, options: dict, caller: FrameType) -> Any:
    fills_a_buffer = function.__name__ == "savefig" and any(hasattr(a, "write") for a in arguments)
    if _discards_result(caller) and not fills_a_buffer:
        return None
    outline = tuple(map(_outline, (*arguments, *options.values())))
    key = function, caller.f_code, caller.f_lasti, outline
    if key in Allowance.earlier:
        return Allowance.earlier[key]
    if function.__name__ == "colorbar":  # the image that it describes may have been skipped
        from unittest.mock import MagicMock

        return Allowance.earlier.setdefault(key, MagicMock())
    result = function(*arguments, **options)
    if function.__module__.startswith("networkx") or _is_drawn(result):
        Allowance.earlier[key] = result
    return result


def _discards_result(caller: FrameType) -> bool:
    following = caller.f_code.co_code[caller.f_lasti + 2 :: 2]
    return next(opcode for opcode in following if opcode != CACHE) == POP_TOP


def _outline(value: Any) -> Hashable:
    """As much of an argument as decides the shape of the result."""
    if hasattr(value, "nodes"):
        return frozenset(value.nodes)
    if isinstance(value, int | np.integer):
        return int(value)
    if hasattr(value, "shape"):
        return tuple(value.shape)
    return len(value) if isinstance(value, Sized) and not isinstance(value, str) else None


def _is_drawn(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype == object and _is_drawn(list(value.flat))
    if isinstance(value, list | tuple):
        return bool(value) and all(map(_is_drawn, value))
    return isinstance(value, sys.modules["matplotlib.artist"].Artist)
