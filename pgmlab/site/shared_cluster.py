"""A Dask cluster for the queue. A `ClusterPool` serves one thread, so each borrows its own."""

import contextlib
from collections import deque
from pathlib import Path

from pgmlab.cluster.pool import ClusterPool
from pgmlab.judge.pool import Job
from pgmlab.judge.result import Result


class SharedCluster:
    def __init__(self, course: Path, address: str) -> None:
        self.course, self.address = course, address
        self.idle = deque([ClusterPool(course, address)])  # now, so that a wrong address is told

    def __enter__(self) -> "SharedCluster":
        return self

    def __exit__(self, *error: object) -> None:
        while self.idle:
            self.idle.pop().__exit__(*error)

    def grade(self, job: Job) -> Result:
        try:
            pool = self.idle.pop()
        except IndexError:
            pool = ClusterPool(self.course, self.address)
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(pool)  # the next job then connects afresh
            pool.start()
            result = pool.grade(job)
            on_failure.pop_all()
        self.idle.append(pool)
        return result
