"""The warm process: it forks a child for each run, watches it, and cleans up after it.

It never holds a solution, a grader or student code, so no child inherits one. It ends, and ends
its child, when the judge's end of the control socket closes, however the judge died.
"""

import contextlib
import gc
import importlib
import os
import signal
import sys
import tempfile
from dataclasses import dataclass
from multiprocessing import reduction
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

import psutil

from pgmlab.limits import GC_THRESHOLD, MB, Limits
from pgmlab.sandbox import child, scratch, wire
from pgmlab.sandbox.adapting import adapt_libraries
from pgmlab.sandbox.confinement import Confinement, adopt_orphans
from pgmlab.sandbox.family import members
from pgmlab.sandbox.readable import PACKAGE, import_folders
from pgmlab.sandbox.trial import Trial

WATCH_INTERVAL = 0.05
OPEN_FILES = 128


@dataclass
class Zygote:
    control: Connection
    folder: Path
    confinement: Confinement | None
    trial: Trial
    interpreter: child.Interpreter

    def serve(self) -> NoReturn:
        while True:
            modules, limits, given_bytes, given_files = self.control.recv()
            channel = reduction.recv_handle(self.control)
            warm(modules)
            pid = os.fork()
            if pid == 0:
                self.become_child(channel, limits)
            os.close(channel)
            try:
                with contextlib.suppress(OSError):  # the child does it too: either may be first
                    os.setpgid(pid, pid)
                self.control.send(pid)
                excess = self.watch(pid, limits, given_bytes, given_files)
            finally:
                end_group(pid)
            while excess is not None and self.control.recv() != "end":
                pass
            scratch.empty(self.folder)
            self.control.send(excess or "")

    def become_child(self, channel: int, limits: Limits) -> NoReturn:
        try:
            os.setpgid(0, 0)
            self.control.close()
            os.chdir(self.folder)
            os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
            restrict_resources(limits)
            if self.confinement:
                self.confinement.apply()
                if fault := self.trial.fault():
                    reply = wire.encode(["ok", fault], MB)
                    os.write(channel, len(reply).to_bytes(wire.HEADER) + reply)
                    os._exit(1)
            self.interpreter.serve(channel, limits)
        finally:
            os._exit(1)

    def watch(self, pid: int, limits: Limits, given_bytes: int, given_files: int) -> str | None:
        """The limit that the child went past, "" if it is gone, or None if the judge is done."""
        inherited = psutil.Process().memory_info().rss
        lent_bytes = lent_files = 0
        while True:
            if self.control.poll(WATCH_INTERVAL):
                if (message := self.control.recv()) == "end":
                    return None
                lent_bytes, lent_files = max(lent_bytes, message[0]), max(lent_files, message[1])
                continue
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return ""
            processes = members(pid)
            if len(processes) > limits.processes:
                return f"started more than {limits.processes} processes"
            with contextlib.suppress(psutil.NoSuchProcess):
                if sum(process.num_threads() for process in processes) > limits.threads:
                    return f"started more than {limits.threads} threads"
                used = sum(max(0, p.memory_info().rss - inherited) for p in processes)
                if used > limits.memory_mb * MB:
                    return f"used more than {limits.memory_mb:g} MB of memory"
            most_bytes = limits.written_mb * MB + given_bytes + lent_bytes
            most_files = limits.written_files + given_files + lent_files
            # A message that is waiting may announce the very files that were just counted.
            if scratch.exceeds(self.folder, most_bytes, most_files) and not self.control.poll():
                return f"wrote more than {limits.written_mb:g} MB or {limits.written_files} files"


def warm(modules: list[str]) -> None:
    missing = [name for name in modules if name not in sys.modules]
    for name in missing:
        with contextlib.suppress(ImportError):  # the notebook's own import will say so
            importlib.import_module(name)
    gc.freeze()  # or each child's first collection copies every page


def restrict_resources(limits: Limits) -> None:
    import resource  # Windows has none

    bounds = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_NOFILE: OPEN_FILES,
        resource.RLIMIT_FSIZE: int(limits.written_mb * MB),
    }
    if sys.platform == "linux":
        # Data, not address space: torch and BLAS reserve far more than they use.
        inherited = psutil.Process().memory_info().data
        bounds[resource.RLIMIT_DATA] = inherited + int(limits.memory_mb * MB)
    for kind, bound in bounds.items():
        resource.setrlimit(kind, (bound, bound))
    os.nice(5)  # the watch must get its turn


def end_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-pid, 0)


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    control = Connection(int(sys.argv[1]))
    top = Path(tempfile.mkdtemp(prefix="pgmlab-")).resolve()
    try:
        landlock, course, read_only = control.recv()
        folder = scratch.make(top, read_only)
        fonts = Path(os.environ["MPLCONFIGDIR"])  # their list takes seconds to make again
        with contextlib.suppress(OSError):
            fonts.mkdir(parents=True, exist_ok=True)
        readable = [*read_only.values(), *filter(os.path.isdir, [fonts])]
        adopt_orphans()
        confinement = Confinement(landlock, course, folder, readable) if landlock else None
        trial = Trial(course, folder, list(read_only.values()))
        adapt_libraries()
        if PACKAGE.parent not in import_folders():
            sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != PACKAGE.parent]
        interpreter = child.Interpreter(folder)
        scratch.empty(folder)
        control.send(folder)
        Zygote(control, folder, confinement, trial, interpreter).serve()
    except (EOFError, ConnectionError):
        pass
    finally:
        scratch.remove(top)


if __name__ == "__main__":
    main()
    os._exit(0)  # tearing down the scientific stack takes longer than a submission
