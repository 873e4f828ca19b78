"""What runs in a Dask worker. Graders and sandboxes are not thread-safe, so each job borrows a
one-process `Pool`. A run is one client's use of one version of a course."""

import contextlib
import functools
import multiprocessing
import shutil
import tempfile
import threading
import time
from pathlib import Path

from distributed import get_worker

from pgmlab.cluster.versions import differences
from pgmlab.errors import UserError
from pgmlab.files import write_folder
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import Result
from pgmlab.limits import Limits
from pgmlab.sandbox.confinement import landlock_abi
from pgmlab.sandbox.readable import PACKAGE, readable_paths
from pgmlab.sandbox.session import Sandbox, check_can_run

IDLE_SECONDS = 600  # a client that was killed never says that it has finished
KEY_SETTINGS = [
    f"tls_{role}_{part}" for role in ("worker", "scheduler", "client") for part in ("key", "cert")
]

_lock = threading.Lock()
_runs: dict[str, "_Run"] = {}


def enter(run: str, versions: dict[str, str]) -> str:
    """Join a run, or say why this worker must not. Nothing of the course has been sent yet."""
    if objection := "; ".join(differences(versions)) or _sandbox_objection():
        return objection
    # Dask's nanny makes its worker a daemon, and a daemon may not start processes.
    multiprocessing.current_process().daemon = False
    with _lock:
        if run not in _runs:
            _runs[run] = _Run(run)
    return ""


def receive(run: str, course: dict[str, bytes]) -> str:
    """Returns why this worker cannot grade the course, if it cannot."""
    write_folder(_runs[run].folder, course)
    try:
        check_can_run(_runs[run].folder)
    except UserError as error:
        leave(run)
        return str(error).rstrip(".")
    return ""


def grade(run: str, job: Job) -> Result | None:
    """None if this worker is not in the run: it was restarted, or long idle."""
    with _lock:
        if run not in _runs:
            return None
        state = _runs[run]
        pool = state.borrow()
    try:
        return pool.grade(job)
    finally:
        with _lock:
            state.free.append(pool)
            state.ends_at = max(state.ends_at, time.monotonic() + IDLE_SECONDS)


def leave(run: str) -> None:
    if state := _runs.get(run):
        state.is_over = True


class _Run:
    def __init__(self, name: str) -> None:
        # Dask clears its own folder, even of what a killed worker left there.
        self.folder = Path(tempfile.mkdtemp(prefix="course-", dir=get_worker().local_directory))
        self.pools: list[Pool] = []
        self.free: list[Pool] = []
        self.is_over = False
        self.ends_at = time.monotonic() + IDLE_SECONDS
        threading.Thread(target=self._clean_up_when_over, args=(name,), daemon=True).start()

    def borrow(self) -> Pool:
        if self.free:
            return self.free.pop()
        self.pools.append(Pool(self.folder, landlock_abi(), workers=1))
        return self.pools[-1]

    def _clean_up_when_over(self, name: str) -> None:
        while True:
            time.sleep(0.5)
            with _lock:
                is_idle = len(self.free) == len(self.pools)
                if is_idle and (self.is_over or time.monotonic() > self.ends_at):
                    del _runs[name]
                    break
        shutil.rmtree(self.folder, ignore_errors=True)
        with contextlib.ExitStack() as closing:
            for pool in self.pools:
                closing.push(pool)


def _sandbox_objection() -> str:
    if not landlock_abi():
        return "it cannot confine student code, which takes Linux with Landlock and seccomp"
    worker = get_worker()
    folder = Path(worker.local_directory)
    settings = [getattr(worker.security, name) for name in KEY_SETTINGS]
    keys = [Path(setting) for setting in settings if setting and "\n" not in setting]
    readable = readable_paths(course=PACKAGE)  # with no exception made for a course
    for secret in (folder.parent, *keys):
        if any(secret.resolve().is_relative_to(path) for path in readable):
            return f"student code could read {secret}: keep it outside Python's and system folders"
    _try_the_sandbox(folder)
    return ""


@functools.cache
def _try_the_sandbox(folder: Path) -> None:
    """A worker whose sandbox is broken would fail every job, and be the quickest to get more."""
    sandbox = Sandbox(folder, landlock_abi())
    with contextlib.closing(sandbox), sandbox.child({}, Limits(), []):
        pass
