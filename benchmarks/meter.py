"""What commands cost, with every process that they start.

The meter is a process of its own that adopts orphans, so all that it reaps belongs to the commands.
"""

import contextlib
import json
import os
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from pgmlab.sandbox.confinement import adopt_orphans
from pgmlab.sandbox.session import ONE_THREAD

REPOSITORY = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
SHORTEST_PAUSE = 0.05
PAUSE_PER_SAMPLE_SECOND = 50  # so sampling takes at most 2% of one core


class Invalid(Exception):
    """The measurement cannot be trusted."""


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    folder: str
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    main_cpu: float  # of the commands' own processes, without their children
    memory_mb: float  # the peak of the summed proportional set sizes


def measure(*commands: Command) -> Cost:
    """Run the commands side by side, each with one BLAS thread."""
    inherited = {name: v for name, v in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.meter"],
        input=json.dumps([asdict(command) for command in commands]),
        cwd=REPOSITORY,
        env=inherited | ONE_THREAD | {"PATH": f"{BIN}:/usr/bin:/bin"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise Invalid(done.stderr[-4000:])
    return Cost(**json.loads(done.stdout))


class Sampler(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.peak_bytes = 0
        self.cpu_seen: dict[psutil.Process, float] = {}
        self.stop = threading.Event()

    def run(self) -> None:
        pause = SHORTEST_PAUSE
        while not self.stop.wait(pause):
            began, total = time.thread_time(), 0
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
                    self.cpu_seen[process] = _own_cpu(process)
                    total += pss(process.pid)
            self.peak_bytes = max(self.peak_bytes, total)
            pause = max(SHORTEST_PAUSE, PAUSE_PER_SAMPLE_SECOND * (time.thread_time() - began))


def _own_cpu(process: psutil.Process) -> float:
    times = process.cpu_times()
    return float(times.user + times.system)


def pss(pid: int) -> int:
    """Shared pages count once across a tree. A process that is ending has none."""
    with contextlib.suppress(FileNotFoundError, PermissionError):
        for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
            if line.startswith("Pss:"):
                return int(line.split()[1]) * 1024
    return 0


def _run(commands: list[Command]) -> Cost:
    adopt_orphans()
    sampler = Sampler()
    sampler.start()
    began = time.perf_counter()
    processes = [
        subprocess.Popen(c.arguments, cwd=c.folder, env=os.environ | c.environment, stdout=2)
        for c in commands
    ]
    for process in processes:  # left unreaped, so that its own CPU time can still be read
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    wall = time.perf_counter() - began
    sampler.stop.set()
    sampler.join()
    main_cpu = sum(_own_cpu(psutil.Process(process.pid)) for process in processes)
    if failed := [process.args for process in processes if process.wait()]:
        sys.exit(f"This failed: {failed[0]!r}")
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu, seen = usage.ru_utime + usage.ru_stime, sum(sampler.cpu_seen.values())
    if cpu < seen:
        sys.exit(f"A process escaped the count: {seen:.2f} s of CPU seen, {cpu:.2f} s counted.")
    return Cost(wall, cpu, main_cpu, sampler.peak_bytes / 2**20)


if __name__ == "__main__":
    print(json.dumps(asdict(_run([Command(**fields) for fields in json.load(sys.stdin)]))))
