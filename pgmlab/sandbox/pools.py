"""Pools of processes, in a run that has no /dev/shm and may start only a few processes.

A pool does its tasks in order, in one thread, on copies of their arguments. So its results do not
depend on the machine's cores, and a function may start one on each of a thousand calls.
"""

import copy
import ctypes
import mmap
from typing import Any

from pgmlab.sandbox import libc
from pgmlab.sandbox.manager import Manager

SEMAPHORE_BYTES = 64


def always_fork(context: Any) -> None:
    """Any other way to start a process needs named semaphores, or a socket."""
    fork = context._concrete_contexts["fork"]
    context._concrete_contexts.update(spawn=fork, forkserver=fork)
    context._default_context._default_context = fork


def serverless_manager(package: Any) -> None:
    package.Manager = Manager
    package.context.BaseContext.Manager = staticmethod(Manager)


def unnamed_semaphores(native: Any) -> None:
    class SemLock(native.SemLock):
        def __new__(cls, kind: int, value: int, most: int, *_: object) -> "SemLock":
            memory = mmap.mmap(-1, SEMAPHORE_BYTES)  # shared with the processes forked later
            address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            libc.call("sem_init", address, 1, value)
            lock: SemLock = cls._rebuild(address, kind, most, None)
            lock.memory = memory
            return lock

    native.SemLock = SemLock


def shared_values_in_scratch(heap: Any) -> None:
    heap.Arena._dir_candidates = []


def serial_pool(pool: Any) -> None:
    class SerialPool(pool.ThreadPool):
        def __init__(
            self,
            processes: int | None = None,
            initializer: Any = None,
            initargs: Any = (),
            maxtasksperchild: int | None = None,
            context: Any = None,
        ) -> None:
            super().__init__(1, initializer, initargs)

        def _setup_queues(self) -> None:
            super()._setup_queues()
            put = self._inqueue.put
            self._quick_put = lambda task: put(copy.deepcopy(task))

    # ThreadPool calls Pool by its name, so the name has to stay.
    pool.Pool.__new__ = lambda cls, *_, **__: object.__new__(
        SerialPool if cls is pool.Pool else cls
    )


def serial_executor(process: Any) -> None:
    from concurrent.futures import Future, ThreadPoolExecutor

    class ProcessPoolExecutor(ThreadPoolExecutor):
        def __init__(
            self,
            max_workers: int | None = None,
            mp_context: Any = None,
            initializer: Any = None,
            initargs: Any = (),
            *,
            max_tasks_per_child: int | None = None,
        ) -> None:
            super().__init__(1, initializer=initializer, initargs=initargs)

        def submit(self, function: Any, /, *arguments: Any, **options: Any) -> Future:
            function, arguments, options = copy.deepcopy((function, arguments, options))
            return super().submit(function, *arguments, **options)

    process.ProcessPoolExecutor = ProcessPoolExecutor


def serial_data_loader(dataloader: Any) -> None:
    iterate = dataloader.DataLoader.__iter__

    def iterate_without_workers(loader: Any) -> Any:
        if loader.num_workers:
            loader = copy.copy(loader)
            loader.num_workers = loader.timeout = 0
        return iterate(loader)

    dataloader.DataLoader.__iter__ = iterate_without_workers
