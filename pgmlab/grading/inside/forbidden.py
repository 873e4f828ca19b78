"""Notice the library calls that a question forbids.

This watches what runs, not what is written, so no alias or import style matters. Only a call from
the student's own code counts: what a library does inside itself is its own affair.
"""

import collections
import contextlib
import functools
import os
import sys
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

REFUSAL = "this question does not allow `{}`"
MOST_LOOKS = 20  # at a function of another library, which can only be handed a forbidden one


def forbidding(names: tuple[str, ...], inner: Callable, function: Callable, *arguments: Any) -> Any:
    watch = Watch(names, function)
    try:
        return inner(watch.call, *arguments)
    finally:
        if watch.used:  # raised only now, so that the function's own `except` cannot hide it
            raise RuntimeError(REFUSAL.format(watch.used[0]))


def start(function: Callable, arguments: list, named: dict) -> Any:
    """This frame counts as the student's, whose answer may be the library's function itself."""
    return function(*arguments, **named)


class Watch:
    def __init__(self, names: tuple[str, ...], function: Callable) -> None:
        self.names, self.function = names, function
        self.used: list[str] = []
        self.notebook = getattr(function, "__globals__", {})
        self.targets: dict[str, Any] = {}
        self.modules_seen = 0
        self.looks: collections.Counter = collections.Counter()
        self.folder = f"{Path.cwd()}{os.sep}"

    def call(self, *arguments: Any, **named: Any) -> Any:
        with contextlib.ExitStack() as self.undo:
            self.undo.callback(sys.settrace, sys.gettrace())
            self.undo.callback(threading.settrace, threading.gettrace())
            # Tracing is slow, so it waits until something forbidden is loaded.
            sys.meta_path.insert(0, self)
            self.undo.callback(sys.meta_path.remove, self)
            self.look_up()
            function = self.function
            for name, target in self.targets.items():
                if has_frames(target):
                    self.find_spec(name)
                else:
                    self.replace(name, target)
                    function = self.guard(name, target) if function is target else function
            return start(function, list(map(self.watched_generator, arguments)), named)

    def find_spec(self, module: str, *_: Any) -> None:
        """Python asks this of every new import."""
        if any(f"{name}.".startswith(f"{module}.") for name in self.names):
            threading.settrace(self.trace)
            sys.settrace(self.trace)

    def look_up(self) -> None:
        if self.modules_seen != len(sys.modules):
            self.modules_seen = len(sys.modules)
            found = {name: loaded(name) for name in self.names}
            self.targets = {name: target for name, target in found.items() if target is not None}

    def trace(self, frame: types.FrameType, *_: Any) -> None:
        if self.looks[frame.f_code] > MOST_LOOKS:
            return
        if self.is_students(frame.f_back) and not self.is_students(frame):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            self.looks[frame.f_code] += all(n.partition(".")[0] != package for n in self.names)
            self.look_up()
            self.used += [name for name, target in self.targets.items() if enters(frame, target)]

    def is_students(self, frame: types.FrameType | None) -> bool:
        if frame is None:
            return False
        scope = frame.f_globals
        if scope is self.notebook or frame.f_code is start.__code__:
            return True
        file, module = scope.get("__file__") or "", str(scope.get("__name__"))
        is_own_file = file.startswith(self.folder) and "-packages" not in file
        return scope is not globals() and (module == "__main__" or is_own_file)

    def guard(self, name: str, target: Any) -> Any:
        def note() -> None:
            if self.is_students(sys._getframe(2)):
                self.used.append(name)

        class Guard:
            def __call__(self, *arguments: Any, **named: Any) -> Any:
                note()
                return target(*arguments, **named)

            def __getattr__(self, attribute: str) -> Any:
                note()  # as in `logaddexp.reduce`
                return getattr(target, attribute)

            def __get__(self, instance: Any, owner: type) -> Any:
                return self if instance is None else functools.partial(self, instance)

        return Guard()

    def replace(self, name: str, target: Any) -> None:
        """A compiled function leaves no frame to see, so its names get a guard for a while."""
        guard, (home, _, attribute) = self.guard(name, target), name.rpartition(".")
        with contextlib.suppress(TypeError):  # a compiled class: see `watched_generator`
            setattr(loaded(home), attribute, guard)
            self.undo.callback(setattr, loaded(home), attribute, target)
        for alias in [alias for alias, value in self.notebook.items() if value is target]:
            self.notebook[alias] = guard
            self.undo.callback(self.notebook.__setitem__, alias, target)

    def watched_generator(self, argument: Any) -> Any:
        methods = {
            name.rpartition(".")[2]: self.guard(name, target)
            for name, target in self.targets.items()
            if name.startswith("numpy.random.Generator.")
        }
        if methods and isinstance(argument, np.random.Generator):
            return type("Generator", (np.random.Generator,), methods)(argument.bit_generator)
        return argument


def loaded(name: str) -> Any:
    """What the dotted name stands for, or None. Nothing is imported."""
    if name in sys.modules or "." not in name:
        return sys.modules.get(name)
    home, _, attribute = name.rpartition(".")
    owner = loaded(home)
    if isinstance(owner, types.ModuleType):
        return vars(owner).get(attribute)
    return getattr(owner, attribute, None)


def layers(target: Any) -> list[Any]:
    """The target, then each function that its decorators wrap."""
    found = [getattr(target, "__func__", target)]
    while hasattr(found[-1], "__wrapped__") and len(found) < 20:
        found.append(found[-1].__wrapped__)
    return found


def has_frames(target: Any) -> bool:
    """Whether a use of it runs Python code."""
    if isinstance(target, types.ModuleType | type) or not callable(target):
        return True
    functions = [*layers(target), type(target).__call__]
    written = any(isinstance(function, types.FunctionType) for function in functions)
    # NumPy gives some of its compiled functions a Python stub that never runs.
    return written and getattr(layers(target)[-1], "__module__", "") != "numpy._core.multiarray"


def enters(frame: types.FrameType, target: Any) -> bool:
    """Whether this new frame is the target's, a decorator's around it, or is handed it to call."""
    code, values = frame.f_code, frame.f_locals
    if code.co_name in ("__getattr__", "<module>", "__del__"):
        return False
    callables = [value for value in values.values() if callable(value)]
    if isinstance(target, types.ModuleType):
        # NetworkX's decorators compile a function's entry in a module of their own.
        callables += [
            member
            for member in vars(target).values()
            if type(member) is types.FunctionType
            and member.__code__ is code
            and member.__name__ in code.co_name
        ]
        homes = [
            frame.f_globals.get("__name__"),
            *(getattr(c, "__module__", "") for c in callables),
        ]
        return any(f"{home}.".startswith(f"{target.__name__}.") for home in homes)
    owner = values.get("self", values.get("cls"))
    if isinstance(target, type):
        return owner is target or type(owner) is target
    if isinstance(target, types.MethodType):
        is_handed = any(isinstance(c, types.MethodType) and c == target for c in callables)
        return is_handed or (owner is target.__self__ and code.co_name == target.__name__)
    held = [owner, *callables, *(getattr(value, "__self__", None) for value in callables)]
    return any(
        any(value is layer for value in held)
        # Functions under one decorator share its code, but not its name.
        or (code is getattr(layer, "__code__", None) and layer.__name__ in code.co_name)
        for layer in layers(target)
    )
