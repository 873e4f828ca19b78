"""Map grading over local processes, each with a sandbox of its own."""

import contextlib
import functools
import itertools
import os
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from pgmlab.judge.limited import OverLimit
from pgmlab.judge.result import Result
from pgmlab.judge.worker import Job, run_job, run_within, start_worker
from pgmlab.limits import Limits
from pgmlab.sandbox.session import ONE_THREAD, check_can_run

__all__ = ["Job", "OverLimit", "Pool"]

Key = TypeVar("Key")
Value = TypeVar("Value")
JOBS_AHEAD = 4  # per worker; so memory does not grow with the class
# loky replaces a worker that grows by more than this. Importing torch must not count as a leak.
ENVIRONMENT = ONE_THREAD | {"PYTHONHASHSEED": "0", "LOKY_MAX_MEMORY_LEAK_SIZE": "1.5e9"}


class Pool:
    """Workers for any of a course's assignments. Several threads may use it at once.

    Graders are loaded in the workers alone, and the workers are replaced when a grader changes.
    """

    def __init__(self, course: Path, landlock: int | None, workers: int | None = None) -> None:
        check_can_run(course)
        self.course, self.workers = course, workers or cpu_count()
        self.new_executor = functools.partial(
            ProcessPoolExecutor,
            initializer=start_worker,
            initargs=(course, landlock, os.getpid()),
            env=ENVIRONMENT,
        )
        self.lock = threading.Lock()
        self.is_closed = False
        self.stamp = _code_stamp(course)
        self.executor = self.new_executor(self.workers)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self.lock:  # another thread may be starting the workers
            self.is_closed = True
        if error_type:  # killing them outright would take the sandboxes before they clean up
            for worker in list(self.executor._processes.values()):
                worker.terminate()
        self.executor.shutdown()

    def start(self) -> None:
        """Start the workers now, while the caller goes on."""
        self._submit(os.getpid)

    def grade(self, job: Job) -> Result:
        """Waits for the result. Whatever goes wrong is told in it, and nothing is raised."""
        ((_, result),) = self.grade_all([(None, job)])
        return result

    def grade_all(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Result]]:
        """Results come as they are ready."""
        for key, future in self._map(run_job, ((key, (job,)) for key, job in jobs)):
            if isinstance(future.exception(), BrokenProcessPool):
                yield key, Result("A grading process died on this submission.", True)
            else:
                yield key, future.result()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run something that needs the course's graders, with no limit."""
        self._follow_the_course()
        return self._submit(function, *arguments).result()

    def run(self, limits: Limits, function: Callable[..., Value], *arguments: Any) -> Value:
        """Run our own function on a student's content, under the limits. Raises `OverLimit`."""
        ((_, value),) = self.run_all(limits, function, [(None, arguments)])
        if isinstance(value, Exception):
            raise value
        return value

    def run_all(
        self, limits: Limits, function: Callable[..., Value], calls: Iterable[tuple[Key, tuple]]
    ) -> Iterator[tuple[Key, Value | Exception]]:
        """`run` for each tuple of arguments. A call that fails gives its error as its value."""
        for key, future in self._map(run_within, ((k, (limits, function, a)) for k, a in calls)):
            error = future.exception()
            if isinstance(error, BrokenProcessPool):
                error = OverLimit("It takes too much time or memory to read.")
            yield key, error if isinstance(error, Exception) else pickle.loads(future.result())

    def _map(
        self, function: Callable[..., Any], calls: Iterable[tuple[Key, tuple]]
    ) -> Iterator[tuple[Key, Future]]:
        self._follow_the_course()
        running: dict[Future, tuple[Key, tuple]] = {}
        remaining = iter(calls)
        while True:
            for call in itertools.islice(remaining, JOBS_AHEAD * self.workers - len(running)):
                running[self._submit(function, *call[1])] = call
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key, arguments = running.pop(future)
                if isinstance(future.exception(), BrokenProcessPool) and not self.is_closed:
                    # A worker's death loses every call under way. Alone, only its cause fails.
                    with self.new_executor(1) as alone:
                        future = alone.submit(function, *arguments)
                yield key, future

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        with self.lock:
            try:
                future: Future = self.executor.submit(function, *arguments)
            except BrokenProcessPool:
                if self.is_closed:
                    raise
                self.executor = self.new_executor(self.workers)
                future = self.executor.submit(function, *arguments)
            return future

    def _follow_the_course(self) -> None:
        with self.lock:
            if (stamp := _code_stamp(self.course)) != self.stamp:
                self.executor.shutdown(wait=False)  # the old workers finish what they have
                self.stamp, self.executor = stamp, self.new_executor(self.workers)


def _code_stamp(course: Path) -> set[tuple[str, int, int]]:
    """Changes when a file of the graders or the reference does, or the course's rules."""
    stamp = {(str(path), path.stat().st_ctime_ns, 0) for path in course.glob("course.toml")}
    for top in ("graders", "reference"):
        for folder, _, names in os.walk(course / top):
            for path in (f"{folder}/{name}" for name in names if name.endswith((".py", ".json"))):
                with contextlib.suppress(FileNotFoundError):  # an editor is replacing it
                    status = os.stat(path)  # noqa: PTH116
                    stamp.add((path, status.st_ctime_ns, status.st_size))
    return stamp
