"""What runs beside student code. Nothing here is trusted, and nothing here knows an answer."""

import ast
import asyncio
import builtins
import contextlib
import functools
import inspect
import io
import itertools
import linecache
import numbers
import os
import pickle
import random
import re
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import numpy.random.bit_generator
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from pgmlab.limits import MB, Limits
from pgmlab.sandbox import backend, drawing, wire
from pgmlab.sandbox.lending import Lender

CELL_FILE = "<cell"
# These set up the student's own machine, and mean nothing here.
IDLE_MAGICS = ("pip", "conda", "mamba", "matplotlib", "load_ext", "autoreload", "debug", "pdb")
CAPTURE = re.compile(r"\A(?:\s*#.*\n)*\s*%%capture\b(.*)")
# A kernel's event loop is always running. Ours runs only for code that needs it.
NEEDS_LOOP = re.compile(r"\basyncio\.(create_task|ensure_future|gather|get_running_loop)\(")
# The share of a step's time that drawing may take. Tests often examine figures, graders seldom.
DRAWING_IN_CELLS, DRAWING_IN_CALLS = 0.5, 0.1
EXAMINES_FIGURES = re.compile(r"\b(matplotlib|plt|gca|gcf|get_[xy]data|get_lines)\b")
NO_MEMORY = wire.encode(["no memory"], MB)  # made while there is room


def seed_everything(seed: int = 0) -> None:
    random.seed(seed)
    np.random.seed(seed)
    # A generator made without a seed draws one from here.
    numpy.random.bit_generator.randbits = random.Random(seed + 1).getrandbits  # type: ignore[attr-defined]
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(seed)


class Undefined(Exception):
    """The notebook never defined the name that a grader asks for."""


class Output(io.TextIOBase):
    """Keeps the start of what is printed, and drops the rest."""

    encoding = "utf-8"

    def __init__(self, room: int) -> None:
        self.room = room
        self.text = ""

    def write(self, text: str) -> int:
        if len(self.text) <= self.room:
            self.text += text[: self.room + 1]
        return len(text)

    def take(self) -> str:
        text, self.text = self.text, ""
        return text


class Interpreter:
    """Stands in for a Jupyter kernel, one request at a time."""

    def __init__(self, folder: Path) -> None:
        os.environ.update(HOME=str(folder), TMPDIR=str(folder))
        tempfile.tempdir = str(folder)
        config = Config({"HistoryManager": {"enabled": False}})
        shell: Any = InteractiveShell.instance(config=config, ipython_dir=str(folder))
        self.shell = shell
        for name in IDLE_MAGICS:
            self.shell.register_magic_function(lambda line: None, "line", name)
        timeit = shell.find_line_magic("timeit")
        shell.register_magic_function(functools.partial(_time_once, timeit), "line", "timeit")
        # The stock `!command` needs a terminal.
        shell.system = lambda line: print(shell.getoutput(line, split=False, depth=1))
        self.cell_numbers = itertools.count(1)
        self.names = self.shell.user_ns
        self.names.update(exit=sys.exit, quit=sys.exit)
        sys.breakpointhook = lambda *args, **kwargs: None
        builtins.get_ipython = self.shell.get_ipython  # type: ignore[attr-defined]
        sys.argv = ["ipykernel_launcher.py"]
        sys.path.append("")
        self.lender = Lender(folder, self.names)
        self.loan = contextlib.ExitStack()
        self.capture = contextlib.ExitStack()
        self.streams: tuple[Any, Any] | None = None  # those of `%%capture`
        self.source = ""
        drawing.Allowance.own_files = (CELL_FILE, str(folder))
        self.last_value: Any = None

    def serve(self, descriptor: int, limits: Limits) -> NoReturn:
        channel = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)
        requests = channel.makefile("rb")
        self.output = Output(limits.output_characters)
        self.seconds = limits.cell_seconds
        sys.dont_write_bytecode = True  # or a lent module would leave a copy behind
        seed_everything()
        me = os.getpid()
        reply = wire.encode(["ok", None], MB)
        while os.getpid() == me:  # a copy forked by the notebook must not answer too
            channel.sendall(len(reply).to_bytes(wire.HEADER) + reply)
            method, arguments = pickle.load(requests)
            sys.stdout, sys.stderr = self.streams or (self.output, self.output)
            reply = self.answer(getattr(self, method), arguments, limits)
        os._exit(0)

    def answer(self, method: Callable[..., Any], arguments: tuple, limits: Limits) -> bytes:
        try:
            return wire.encode(["ok", method(*arguments)], int(limits.value_mb * MB))
        except wire.TooLarge:
            return wire.encode(["too large"], MB)
        except MemoryError:
            return NO_MEMORY
        except BaseException as error:
            return wire.encode(["raised", _describe(error)], MB)

    def printed(self) -> str:
        return self.output.take()

    def begin_cell(self, source: str) -> None:
        """`source` is the cell as it was typed, magics and all."""
        self._end_capture()
        self.source, self.last_value = source, None
        has_magic = re.search(r"(?m)^\s*[%!]", source)
        python = self.shell.transform_cell(source) if has_magic else source
        self.shell.history_manager.store_inputs(self.shell.execution_count, python, source)
        if magic := CAPTURE.match(source):
            self._begin_capture(magic[1].partition("#")[0].split())

    def end_cell(self) -> None:
        """What a kernel does after a cell. The value of the last statement run is the cell's."""
        value, self.last_value = self.last_value, None
        is_quiet = self._end_capture() or self.source.rstrip().endswith(";")
        number = self.shell.execution_count
        self.shell.execution_count += 1
        if value is not None and not is_quiet:
            self._remember(number, value)
        backend.close_figures()

    def _remember(self, number: int, value: Any) -> None:
        hook, recent = self.shell.displayhook, ("_", "__", "___")
        is_ours = all(self.names.get(name, "") is getattr(hook, name) for name in recent)
        hook._, hook.__, hook.___ = value, hook._, hook.__
        if is_ours:  # as in IPython, a notebook that sets `_` keeps it
            self.names.update({name: getattr(hook, name) for name in recent})
        self.names[f"_{number}"] = self.shell.history_manager.output_hist[number] = value

    def _begin_capture(self, words: list[str]) -> None:
        kinds = (f"--no-{kind}" not in words for kind in ("stdout", "stderr", "display"))
        captured = self.capture.enter_context(capture_output(*kinds))
        self.streams = sys.stdout, sys.stderr
        self.capture.callback(self.names.update, {w: captured for w in words if w.isidentifier()})

    def _end_capture(self) -> bool:
        was_capturing, self.streams = self.streams is not None, None
        self.capture.close()
        return was_capturing

    def lend(self, files: dict[str, bytes]) -> None:
        self.loan.enter_context(self.lender.lent(files))

    def take_back(self) -> None:
        self.loan.close()

    def execute(self, statement: str, show: bool) -> None:
        """Run one top-level statement. With `show`, its value is printed, as Jupyter would."""
        value = self._run(statement)
        if show and value is not None and not self.streams:
            self.output.write(f"{value!r}\n")

    def test(self, python: str) -> bool | float | None:
        """Run an ordinary test cell. Its last value, if a number, is nbgrader's partial credit."""
        value = self._run(python)
        if python.rstrip().endswith(";"):
            return None
        if isinstance(value, bool | np.bool_):
            return bool(value)
        return float(value) if isinstance(value, numbers.Real) else None

    def _run(self, python: str) -> Any:
        """The value of the last statement, if that is an expression."""
        file = f"{CELL_FILE} {next(self.cell_numbers)}>"
        linecache.cache[file] = (len(python), None, python.splitlines(keepends=True), file)
        self.last_value = None
        drawing.allow(self.seconds * DRAWING_IN_CELLS)
        module = ast.parse(python)
        last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
        needs_loop = bool(NEEDS_LOOP.search(python)) and not re.search(r"\.run\w*\(", python)
        self._evaluate(module, file, "exec", needs_loop)
        if isinstance(last, ast.Expr):
            self.last_value = self._evaluate(ast.Expression(last.value), file, "eval", needs_loop)
        return self.last_value

    def _evaluate(self, tree: ast.AST, file: str, mode: str, needs_loop: bool) -> Any:
        with self.shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            code = self.shell.compile(tree, file, mode)
        awaits = code.co_flags & inspect.CO_COROUTINE
        if not awaits and not needs_loop:
            return eval(code, self.names)

        async def in_the_loop() -> Any:
            value = eval(code, self.names)
            return await value if awaits else value

        return _event_loop().run_until_complete(in_the_loop())

    def reseed(self, seed: int = 0) -> None:
        """A criterion begins."""
        seed_everything(seed)
        drawing.allow(self.seconds * DRAWING_IN_CALLS)

    def value(self, name: str) -> Any:
        if name not in self.names:
            raise Undefined
        return self.names[name]

    def call(self, name: str, arguments: tuple, helper: str | None) -> Any:
        if helper is None:
            return self.value(name)(*arguments)
        if EXAMINES_FIGURES.search(helper):
            drawing.allow(self.seconds)
        scope: dict[str, Any] = {"__name__": "helper"}
        exec(_compile_helper(helper), scope)
        return scope["helper"](self.value(name), *arguments)


def _time_once(timeit: Any, line: str) -> Any:
    """Left to itself, `%timeit` repeats its statement for several seconds."""
    is_counted = re.match(r"\s*(-\w+\s+)*-[nr]", line)
    return timeit(line if is_counted else f"-n1 -r1 {line}")


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


@functools.cache
def _compile_helper(source: str) -> Any:
    return compile(source, "<grader>", "exec")


def _describe(error: BaseException) -> list[str]:
    """The error's class, its message, and the notebook's line that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.line or "" for frame in frames if frame.filename.startswith(CELL_FILE)]
    message = ""
    with contextlib.suppress(Exception):
        message = str(error)
    return [type(error).__name__[:80], message[:500], lines[-1][:200] if lines else ""]
