"""`multiprocessing.Manager` without its server, to which a run could not connect.

Each shared object is a file in the run's folder, so pools and forked processes both see it.
"""

import contextlib
import functools
import multiprocessing
import pickle
import queue
import tempfile
import types
from collections.abc import Callable, Iterator, Set, ValuesView
from pathlib import Path
from typing import Any

STORED: dict[str, Callable[..., Any]] = {
    "dict": dict,
    "list": list,
    "Namespace": types.SimpleNamespace,
    "Value": lambda typecode, value, lock=True: types.SimpleNamespace(value=value),
}
OPERATORS = "getitem setitem delitem contains len iter reversed str"


class Manager(contextlib.AbstractContextManager):
    def __getattr__(self, kind: str) -> Callable[..., Any]:
        if kind in STORED:
            return lambda *arguments, **options: Stored(STORED[kind](*arguments, **options))
        make = getattr(multiprocessing, kind)
        return lambda *arguments, **options: _never_copied(make(*arguments, **options))

    def Queue(self, maxsize: int = 0) -> Any:
        return StoredQueue()

    def shutdown(self) -> None:
        """There is no server to stop."""

    def __exit__(self, *_: object) -> None:
        self.shutdown()


class Stored:
    def __init__(self, value: Any) -> None:
        with tempfile.NamedTemporaryFile(prefix=".shared-", delete=False) as file:
            pickle.dump(value, file)
        vars(self).update(_path=Path(file.name), _lock=multiprocessing.RLock())
        _never_copied(self)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        with self._lock:
            value = pickle.loads(self._path.read_bytes())
            yield value
            self._path.write_bytes(pickle.dumps(value))

    def _call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        with self._opened() as value:
            result = getattr(value, name)(*arguments, **options)
            return list(result) if isinstance(result, Set | ValuesView) else result

    def __getattr__(self, name: str) -> Any:
        with self._opened() as value:
            found = getattr(value, name)
        return functools.partial(self._call, name) if callable(found) else found

    def __setattr__(self, name: str, value: Any) -> None:
        self._call("__setattr__", name, value)


for _name in (f"__{operator}__" for operator in OPERATORS.split()):
    setattr(Stored, _name, functools.partialmethod(Stored._call, _name))


class StoredQueue:
    def __init__(self) -> None:
        self.items, self.count = Stored([]), multiprocessing.Semaphore(0)
        _never_copied(self)

    def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
        self.items.append(item)
        self.count.release()

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        if not self.count.acquire(block, timeout):
            raise queue.Empty
        return self.items.pop(0)

    def qsize(self) -> int:
        return self.count.get_value()

    def empty(self) -> bool:
        return not self.qsize()

    put_nowait, get_nowait = put, functools.partialmethod(get, False)


def _never_copied(shared: Any) -> Any:
    """A pool copies the arguments of its tasks."""
    vars(shared)["__deepcopy__"] = lambda memo: shared
    return shared
