"""Files that are in a run's folder only while a hidden test runs.

The run writes them itself, so whatever links it has made lead nowhere that it could not write.
"""

import contextlib
import importlib
import inspect
import linecache
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any


class Lender:
    def __init__(self, folder: Path, names: dict[str, Any]) -> None:
        self.folder, self.names = folder, names
        # What earlier tests imported from lent files, as later ones may rely on it.
        self.kept_names: dict[str, Any] = {}
        self.kept_modules: dict[str, Any] = {}

    @contextlib.contextmanager
    def lent(self, files: Mapping[str, bytes]) -> Iterator[None]:
        with contextlib.ExitStack() as undo:
            for name, content in files.items():
                self._write(Path(name), content, undo)
            with self._importable({str(self.folder / name) for name in files}):
                yield

    def _write(self, name: Path, content: bytes, undo: contextlib.ExitStack) -> None:
        for parent in reversed(name.parents[:-1]):
            folder = self.folder / parent
            if folder.is_symlink() or not folder.is_dir():
                self._make_room(folder, undo)
                folder.mkdir()
        self._make_room(self.folder / name, undo)
        (self.folder / name).write_bytes(content)

    def _make_room(self, path: Path, undo: contextlib.ExitStack) -> None:
        """What the notebook had put there comes back afterwards."""
        if os.path.lexists(path):
            aside = Path(tempfile.mkdtemp(prefix=".aside-", dir=self.folder))
            undo.callback(_remove, aside)
            undo.callback(_move_back, path.rename(aside / path.name), path)
        undo.callback(_remove, path)

    @contextlib.contextmanager
    def _importable(self, paths: set[str]) -> Iterator[None]:
        own_modules, own_names = _take_modules(paths), dict(self.names)
        sys.modules.update(self.kept_modules)
        self.names.update({k: v for k, v in self.kept_names.items() if k not in own_names})
        importlib.invalidate_caches()
        try:
            yield
        finally:
            self.kept_modules = _take_modules(paths) | {
                name: sys.modules.pop(name) for name in self.kept_modules if name in sys.modules
            }
            for name, value in list(self.names.items()):
                if value is not own_names.get(name) and _home(value) in self.kept_modules:
                    self.kept_names[name] = self.names.pop(name)
                    if name in own_names:
                        self.names[name] = own_names[name]
            sys.modules.update(own_modules)
            for path in paths:
                linecache.cache.pop(path, None)


def _take_modules(paths: set[str]) -> dict[str, Any]:
    """Out of `sys.modules`: those loaded from these files, and the packages around them."""
    if not any(path.endswith(".py") for path in paths):
        return {}
    taken = [
        name
        for name, module in list(sys.modules.items())
        if inspect.ismodule(module)
        and isinstance(file := object.__getattribute__(module, "__dict__").get("__file__"), str)
        and os.path.abspath(file) in paths  # noqa: PTH100
    ]
    packages = {name.rpartition(".")[0] for name in taken} & sys.modules.keys()
    return {name: sys.modules.pop(name) for name in {*taken, *packages}}


def _home(value: Any) -> str | None:
    if inspect.ismodule(value):
        return value.__name__
    return value.__module__ if inspect.isfunction(value) or inspect.isclass(value) else None


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(OSError):
            path.unlink()


def _move_back(aside: Path, path: Path) -> None:
    with contextlib.suppress(OSError):  # the test may have removed its folder
        aside.rename(path)
