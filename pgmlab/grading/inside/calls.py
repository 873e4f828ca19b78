"""Plain ways to call a function."""

import copy
import hashlib
import pickle
from collections.abc import Callable
from typing import Any


def directly(function: Callable, *arguments: Any) -> Any:
    return function(*arguments)


def repeatedly(function: Callable, times: int, *arguments: Any) -> list[Any]:
    """Each call gets fresh copies of the arguments, but a generator moves on."""
    generators = {id(given): given for given in arguments if hasattr(given, "bit_generator")}
    return [function(*copy.deepcopy(arguments, dict(generators))) for _ in range(times)]


def with_known_results(
    names: tuple[str, ...], inner: Callable, function: Callable, known: dict, *arguments: Any
) -> tuple[Any, list]:
    """The notebook's functions `names` answer from `known`. Also returns the calls it lacks."""
    notebook = getattr(function, "__globals__", {})
    own = {name: notebook[name] for name in names if name in notebook}
    lacking = {}

    def stand_in(name: str) -> Callable:
        def look_up(*given: Any, **named: Any) -> Any:
            key = hashlib.sha256(pickle.dumps((name, given, named))).hexdigest()
            if key in known:
                return copy.deepcopy(known[key])
            lacking[key] = copy.deepcopy([key, name, given, named])
            return own[name](*given, **named)

        return look_up

    notebook.update({name: stand_in(name) for name in own})
    try:
        result = inner(function, *arguments)
    except Exception:
        if not lacking:
            raise
        result = None
    finally:
        notebook.update(own)
    return result, list(lacking.values())
