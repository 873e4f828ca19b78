"""`Pool`'s interface, over a cluster. Each job goes to one checked worker, and to another if that
one is lost: left to itself, Dask would hand submissions to any worker that joins."""

import contextlib
import functools
import random
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pgmlab.cluster import worker
from pgmlab.cluster.checked_workers import ROLL_CALL_SECONDS, CheckedWorkers, Member
from pgmlab.cluster.connection import Connection
from pgmlab.cluster.course_copy import course_files
from pgmlab.errors import Unreadable
from pgmlab.intake.files import SubmittedFiles, read_folder
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import Result
from pgmlab.limits import Limits
from pgmlab.sandbox.confinement import landlock_abi

Key = TypeVar("Key")
Value = TypeVar("Value")
JOBS_AHEAD = 2  # per thread; so memory does not grow with the class
ATTEMPTS = 3


class ClusterPool:
    def __init__(self, course: Path, address: str) -> None:
        self.course = course
        self.connection = Connection(address)
        self.checked: CheckedWorkers | None = None
        self.closing = contextlib.ExitStack()

    def __enter__(self) -> "ClusterPool":
        return self

    def __exit__(self, *error: Any) -> None:
        if self.checked:
            self.checked.dismiss()
        self.connection.close()
        self.closing.__exit__(*error)

    def start(self) -> None:
        """Start to bring the workers the course as it is now, while the caller goes on."""
        files = course_files(self.course)
        if self.checked and self.checked.course != files:
            self.checked.dismiss()
            self.checked = None
        self.checked = self.checked or CheckedWorkers(self.connection, files)

    def grade(self, job: Job) -> Result:
        ((_, result),) = self.grade_all([(None, job)])
        return result

    def grade_all(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Result]]:
        """Results come as they are ready, one for each job."""
        if self.checked is None:
            self.start()
        assert self.checked
        return _Batch(self.checked, jobs).results()

    def run(self, limits: Limits, function: Callable[..., Value], *arguments: Any) -> Value:
        return self._local.run(limits, function, *arguments)

    def run_all(
        self, limits: Limits, function: Callable[..., Value], calls: Iterable[tuple[Key, tuple]]
    ) -> Iterator[tuple[Key, Value | Exception]]:
        return self._local.run_all(limits, function, calls)

    @functools.cached_property
    def _local(self) -> Pool:
        """For our own work on students' content, such as feedback, which needs our disk."""
        return self.closing.enter_context(Pool(self.course, landlock_abi()))


@dataclass
class _Task:
    key: Any
    job: Job
    losses: int = 0


class _Batch:
    def __init__(self, checked: CheckedWorkers, jobs: Iterable[tuple[Any, Job]]) -> None:
        self.checked = checked
        self.fresh = (_Task(key, job) for key, job in jobs)
        self.upcoming = next(self.fresh, None)
        self.lost: deque[_Task] = deque()
        self.running: dict[Future, tuple[_Task, Member]] = {}

    def results(self) -> Iterator[tuple[Any, Result]]:
        while self.upcoming or self.lost or self.running:
            self.checked.update()
            yield from self._hand_out()
            if awaited := [*self.running, *self.checked.admissions]:
                wait(awaited, ROLL_CALL_SECONDS, FIRST_COMPLETED)
            elif self.upcoming or self.lost:
                time.sleep(ROLL_CALL_SECONDS)
            yield from self._collect()

    def _hand_out(self) -> Iterator[tuple[Any, Result]]:
        load = Counter(member for _, member in self.running.values())
        # One lost job to a worker, so that a job that brings workers down fails alone.
        retrying = {member for task, member in self.running.values() if task.losses}
        # Shuffled, or single jobs from the site would all go to the first worker.
        ready = random.sample(self.checked.ready, len(self.checked.ready))
        while ready:
            member = min(ready, key=lambda m: load[m] / m.threads)
            if load[member] >= JOBS_AHEAD * member.threads:
                return
            if self.lost and member not in retrying:
                task = self.lost.popleft()
                retrying.add(member)
            elif self.upcoming:
                task, self.upcoming = self.upcoming, next(self.fresh, None)
            else:
                return
            job = _with_files(task.job)
            if isinstance(job, Result):
                yield task.key, job
                continue
            future = self.checked.connection.call(
                member.address, worker.grade, self.checked.run, job
            )
            self.running[future] = task, member
            load[member] += 1

    def _collect(self) -> Iterator[tuple[Any, Result]]:
        """A future is dropped before its job is sent again, so no job can answer twice."""
        for future, (task, member) in list(self.running.items()):
            is_present = self.checked.members.get(member.address) is member
            if is_present and not future.done():
                continue
            del self.running[future]
            error = None if future.cancel() else future.exception()
            if not future.cancelled() and not error and (result := future.result()):
                yield task.key, result
                continue
            if is_present:
                self.checked.forget(member)
            task.losses += 1
            if task.losses < ATTEMPTS:
                self.lost.append(task)
                continue
            how = repr(error) if error else "it was lost"
            cause = f"Workers failed {ATTEMPTS} times on this submission. {member.name}: {how}."
            yield task.key, Result(cause, is_course_fault=True)


def _with_files(job: Job) -> Job | Result:
    """Workers share no disk with us."""
    if isinstance(job.work, SubmittedFiles):
        return job
    try:
        return replace(job, work=read_folder(job.work, job.assignment.limits))
    except Unreadable as cause:
        return Result(cause=str(cause))
    except Exception as error:  # one submission must not stop the class, nor get a zero for it
        return Result(cause=f"Grading failed: {error!r}", is_course_fault=True)
