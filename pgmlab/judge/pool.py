"""Map grading over local processes, each with a sandbox of its own."""

import atexit
import functools
import gc
import itertools
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from pgmlab.assignment import Assignment
from pgmlab.errors import Unreadable
from pgmlab.intake.files import SubmittedFiles, read_folder
from pgmlab.judge.graders import use_course
from pgmlab.judge.notebook import Options
from pgmlab.judge.result import Result
from pgmlab.judge.submission import grade_submission
from pgmlab.limits import GC_THRESHOLD
from pgmlab.sandbox.session import ONE_THREAD, Sandbox

Key = TypeVar("Key")
JOBS_AHEAD = 4  # per worker; so memory does not grow with the class


@dataclass(frozen=True)
class Job:
    assignment: Assignment
    work: Path | SubmittedFiles  # a submission's folder, or its files
    options: Options = field(default_factory=Options)


class Pool:
    """Graders are loaded in the workers alone, so each pool sees the course as it is now."""

    def __init__(self, course: Path, landlock: int | None, workers: int | None = None) -> None:
        self.workers = workers or cpu_count()
        self.new_executor = functools.partial(
            ProcessPoolExecutor,
            self.workers,
            initializer=_start_worker,
            initargs=(course, landlock, os.getpid()),
            # loky would take the import of torch for a leak, and start the worker again.
            env=ONE_THREAD | {"PYTHONHASHSEED": "0", "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"},
        )
        self.executor = self.new_executor()

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type:  # killing them outright would take the sandboxes before they clean up
            for worker in multiprocessing.active_children():
                if worker.name.startswith("LokyProcess"):
                    worker.terminate()
        self.executor.shutdown()

    def start(self) -> None:
        """Start the workers now, while the caller goes on."""
        self.executor.submit(os.getpid)

    def grade(self, job: Job) -> Result:
        """One job by itself. If it takes a worker down twice, it is the one to go ungraded."""
        for _ in range(2):
            try:
                result: Result = self.executor.submit(run_job, job).result()
                return result
            except BrokenProcessPool:
                self.executor = self.new_executor()
        return Result("A grading process died on this submission.", is_course_fault=True)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run something that needs the course's graders."""
        return self.executor.submit(function, *arguments).result()

    def grade_all(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Result]]:
        """Results come as they are ready."""
        running: dict[Future[Result], tuple[Key, Job]] = {}
        remaining = iter(jobs)
        while True:
            for key, job in itertools.islice(remaining, JOBS_AHEAD * self.workers - len(running)):
                running[self._submit(job)] = key, job
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key, job = running.pop(future)
                was_lost = isinstance(future.exception(), BrokenProcessPool)
                yield key, self.grade(job) if was_lost else future.result()

    def _submit(self, job: Job) -> Future[Result]:
        try:
            future: Future[Result] = self.executor.submit(run_job, job)
        except BrokenProcessPool as error:
            future = Future()
            future.set_exception(error)
        return future


class _Worker:
    course: Path
    landlock: int | None
    sandbox: Sandbox
    is_stopping = False


def _start_worker(course: Path, landlock: int | None, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    use_course(course)
    _Worker.course, _Worker.landlock, _Worker.sandbox = course, landlock, Sandbox(course, landlock)
    atexit.register(lambda: _Worker.sandbox.close())
    signal.signal(signal.SIGTERM, _stop)


def _stop(*_: object) -> None:
    """End the job in hand, by cutting its sandbox off, and turn down those that are queued."""
    _Worker.is_stopping = True
    _Worker.sandbox.control.close()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def run_job(job: Job) -> Result:
    if _Worker.is_stopping:
        return Result(cause="Grading was stopped.", is_course_fault=True)
    if _Worker.sandbox.control.closed:
        _Worker.sandbox = Sandbox(_Worker.course, _Worker.landlock)
    try:
        work = job.work
        submission = (
            work if isinstance(work, SubmittedFiles) else read_folder(work, job.assignment.limits)
        )
        return grade_submission(job.assignment, submission, _Worker.sandbox, job.options)
    except Unreadable as cause:
        return Result(cause=str(cause))
    except Exception:  # one submission must not stop the class, nor be given a zero for it
        return Result(cause=f"Grading failed:\n{traceback.format_exc(-3)}", is_course_fault=True)
