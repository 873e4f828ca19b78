"""The judge's side of the sandbox."""

import contextlib
import os
import pickle
import re
import select
import signal
import site
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing import Pipe, reduction
from pathlib import Path
from typing import Any

from pgmlab.course.read_only import read_only_folders
from pgmlab.errors import CourseError, UserError
from pgmlab.limits import MB, Limits
from pgmlab.sandbox import scratch, wire
from pgmlab.sandbox.ceilings import too_low_for
from pgmlab.sandbox.clock import TICK, Clock
from pgmlab.sandbox.readable import PACKAGE
from pgmlab.text import printable

STALL_FACTOR = 100  # this many times the limit in real time: the machine is stuck, not the code
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

# Slow imports are made once, before the fork, for code that matches the pattern beside them.
WARM = {
    "matplotlib.pyplot": r"matplotlib",
    "networkx": r"networkx",
    "pandas": r"pandas",
    "scipy.special": r"scipy",
    "scipy.stats": r"scipy\.(?!special)|from scipy import",
    "sklearn.cluster": r"sklearn",
    "sklearn.linear_model": r"sklearn",
    "sklearn.mixture": r"sklearn",
    "torch": r"torch",
    "torch._dynamo": r"torch\.(optim|func)|import optim",
}


class SandboxError(CourseError):
    """The sandbox itself failed. Nothing can be said about the submission."""


class Stopped(Exception):
    """The run crashed or went past a limit. The message completes "This code ..."."""


class Raised(Exception):
    """Student code raised an error. Every field is the student's text."""

    def __init__(self, kind: str, message: str, line: str) -> None:
        super().__init__(f"{kind}: {message}" + (f"\n  at: {line}" if line else ""))
        self.kind, self.line = kind, line


def modules_to_warm(code: str) -> list[str]:
    imports = "\n".join(re.findall(r"(?m)^[^#\n]*(?:\bimport\b|\btorch\.).*", code))
    return [module for module, pattern in WARM.items() if re.search(pattern, imports)]


def check_can_run(course: Path) -> None:
    """Refuse now what would otherwise fail in every worker."""
    if not hasattr(os, "fork"):
        raise UserError("pgmlab cannot run notebooks on Windows. Use WSL 2, or a Linux machine.")
    read_only_folders(course)


class Sandbox:
    """A warm process that serves one run at a time. `landlock` is a version, or UNCONFINED."""

    def __init__(self, course: Path, landlock: int | None) -> None:
        read_only = read_only_folders(course)
        self.control, theirs = Pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pgmlab.sandbox.zygote", str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env=_environment(),
            cwd="/",
            process_group=0,  # it must outlive a Ctrl-C, to clean up
        )
        theirs.close()
        self.control.send((landlock, course, read_only))
        self.folder: Path | None = None

    def close(self) -> None:
        self.control.close()
        self.process.wait()

    @contextlib.contextmanager
    def child(
        self, files: Mapping[str, bytes], limits: Limits, modules: Sequence[str]
    ) -> Iterator["Child"]:
        """A fresh interpreter, in a folder that holds `files` and nothing else."""
        if cause := too_low_for(limits):
            raise SandboxError(cause)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            try:
                self.folder = self.folder or self.control.recv()
                assert self.folder
                scratch.fill(self.folder, files)
                given = sum(map(len, files.values())), len(files)
                self.control.send((modules, limits, *given))
                reduction.send_handle(self.control, theirs.fileno(), self.process.pid)
                theirs.close()
                child = Child(self, self.control.recv(), ours, limits)
            except (EOFError, OSError) as error:
                self.close()
                raise SandboxError(f"The sandbox could not start: {error!r}") from error
            try:
                child.wait_until_confined()
                yield child
            finally:
                child.end()


class Child:
    def __init__(self, sandbox: Sandbox, pid: int, channel: socket.socket, limits: Limits) -> None:
        self.sandbox = sandbox
        self.pid = pid
        self.channel = channel
        self.limits = limits
        self.clock = Clock(pid)
        self.next_tick = time.monotonic() + TICK
        self.ended = False
        channel.setblocking(False)
        self.start_step()

    def start_step(self) -> None:
        """The requests from here to the next step share one time limit."""
        self.seconds = 0.0
        self.stall_at = time.monotonic() + 60 + STALL_FACTOR * self.limits.cell_seconds

    def wait_until_confined(self) -> None:
        try:
            fault = self._receive()
        except Stopped as stop:
            raise SandboxError(f"The sandbox could not confine a run: it {stop}.") from stop
        if fault:
            self.end()
            self.sandbox.close()  # new rules may match again, if a folder was only replaced
            raise SandboxError(
                f"The sandbox does not work here: confined code {fault}. Landlock misbehaves on "
                "some network and shared file systems. Keep Python, the course, its read-only "
                "folders and TMPDIR on a local disk, and run this again."
            )

    def request(self, method: str, *arguments: Any) -> Any:
        """Call a method of the child's `Interpreter`."""
        unsent = memoryview(pickle.dumps((method, arguments)))
        while unsent:
            self._wait(select.POLLOUT)
            try:
                unsent = unsent[self.channel.send(unsent) :]
            except ConnectionError:
                raise self._crash() from None
        return self._receive()

    @contextlib.contextmanager
    def lent(self, files: Mapping[str, bytes]) -> Iterator[None]:
        """The files are in the run's folder, and can be imported, only inside this block."""
        if not files:
            yield
            return
        with contextlib.suppress(OSError):  # if the warm process is gone, `end` says so
            self.sandbox.control.send((sum(map(len, files.values())), len(files)))
        self._insist("lend", dict(files))
        try:
            yield
        except (Stopped, SandboxError):
            raise  # the run is over
        except Exception:
            self._insist("take_back")
            raise
        self._insist("take_back")

    def _insist(self, method: str, *arguments: Any) -> None:
        try:
            self.request(method, *arguments)
        except Raised as raised:
            raise Stopped("left no way to put a test's files in its folder") from raised

    def end(self) -> str:
        """Kill the run and all that it started. Returns the limit that it went past, if any."""
        if self.ended:
            return ""
        self.ended = True
        try:
            self.sandbox.control.send("end")
            excess: str = self.sandbox.control.recv()
        except (EOFError, OSError) as error:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self.sandbox.close()
            raise SandboxError("The sandbox's warm process died. Run this again.") from error
        return excess

    def _receive(self) -> Any:
        size = int.from_bytes(self._read(wire.HEADER))
        if size > self.limits.value_mb * MB:
            raise self._crash()
        try:
            return read_reply(self._read(size), self.limits)
        except wire.Malformed:
            raise self._crash() from None

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            self._wait(select.POLLIN)
            chunk = b""
            with contextlib.suppress(ConnectionError):
                chunk = self.channel.recv(min(size - len(data), MB))
            if not chunk:
                raise self._crash()
            data += chunk
        return bytes(data)

    def _wait(self, event: int) -> None:
        poller = select.poll()
        poller.register(self.channel, event)
        while True:
            # Ticks keep to their own beat, or many short sleeps would never meet one.
            ready = poller.poll(max(0, self.next_tick - time.monotonic()) * 1000)
            now = time.monotonic()
            if now >= self.next_tick:
                self.next_tick = now + TICK
                self.seconds += self.clock.tick(has_replied=lambda: bool(poller.poll(0)))
                if self.seconds > self.limits.cell_seconds:
                    raise Stopped(f"ran for more than {self.limits.cell_seconds:g} seconds")
                if now > self.stall_at:
                    raise SandboxError("This machine is too busy to grade. Run this again.")
            if ready:
                return

    def _crash(self) -> Stopped:
        return Stopped(self.end() or "crashed or ended Python")


def read_reply(data: bytes, limits: Limits) -> Any:
    match wire.decode(data):
        case [str("ok"), value]:
            return value
        case [str("raised"), [str(kind), str(message), str(line)]]:
            raise Raised(*(printable(text[:500]) for text in (kind, message, line)))
        case [str("too large")]:
            raise Stopped(f"returned more than {limits.value_mb:g} MB")
        case [str("no memory")]:
            raise Stopped(f"used more than {limits.memory_mb:g} MB of memory")
    raise wire.Malformed("not a reply")


def _environment() -> dict[str, str]:
    """Built from nothing: the judge's own variables may hold secrets."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **ONE_THREAD,
        "PATH": "/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "USER": "student",
        "TMPDIR": tempfile.gettempdir(),
        "PYTHONHASHSEED": "0",
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONPATH": str(PACKAGE.parent),
        "MPLBACKEND": "module://pgmlab.sandbox.backend",
        "MPLCONFIGDIR": str(cache / "pgmlab" / "matplotlib"),
        "JOBLIB_MULTIPROCESSING": "0",
        "PIP_NO_INDEX": "1",
        "NBGRADER_EXECUTION": "autograde",
    }
