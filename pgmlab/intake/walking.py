"""List and read a folder or an archive that someone else made, and may still be changing.

No link is followed, and nothing is unpacked by the names inside an archive. Each part of a path
is opened from its parent's descriptor, so that nothing can be swapped for a link in between.
"""

import contextlib
import functools
import os
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path, PurePosixPath
from typing import IO

from pgmlab.errors import Unreadable
from pgmlab.text import printable

DEEPEST_FOLDER = 40
LONGEST_NAME = 255
BY_DESCRIPTOR = hasattr(os, "O_DIRECTORY")  # not on Windows, which grades nothing
BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others without limit
CHANGED = "It changed while it was read."


class Obstacle(Enum):
    """Why a file is not read. Each value completes a sentence that starts with its name."""

    LINK = "is a link or a special file"
    BAD_PATH = "has a path that is not allowed"
    OTHER_OWNER = "belongs to another account"
    TOO_LARGE = "is larger than {file_mb:g} MB"
    DAMAGED_ARCHIVE = "is a damaged or password-protected archive"
    UNKNOWN_ARCHIVE = "is not a zip or tar archive, the only kinds that are opened"


@dataclass(frozen=True)
class Entry:
    path: str  # relative, with forward slashes
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    obstacle: Obstacle | None = None  # if there is one, it must not be opened
    changed: float = 0  # on disk: the latest ctime of the file and of the folders above it

    @property
    def parts(self) -> tuple[str, ...]:
        return PurePosixPath(self.path).parts

    def read(self) -> bytes:
        """No more than it declared. Raises `Unreadable` if it is damaged or has changed."""
        with self.open() as stream:
            return stream.read(self.size)


def is_safe_path(name: str) -> bool:
    """Whether it stays inside the folder that it is joined to, and can be written there."""
    parts = PurePosixPath(name).parts
    is_too_long = any(len(part.encode(errors="replace")) > LONGEST_NAME for part in parts)
    return bool(parts) and not (name[0] == "/" or ".." in parts or "\0" in name or is_too_long)


def walk_folder(
    root: Path,
    skip: Callable[[str], bool] = lambda name: False,
    owner: int | None = None,
    most: int | None = None,
) -> Iterator[Entry]:
    """Everything but folders, in a fixed order. `skip` is given the last part of each path.

    With `owner`, a uid, the root must be theirs and no link. More than `most` names, folders and
    skipped ones included, raise `Unreadable`.
    """
    pending: list[tuple[tuple[str, ...], float]] = [((), 0)]
    count = 0
    while pending:
        above, changed = pending.pop()
        children = {}
        with _listable(root, above, owner) as folder, os.scandir(folder) as found:
            for child in found:
                count += 1
                if most is not None and count > most:
                    raise Unreadable(f"It holds more than {most} files.")
                if not skip(child.name):
                    children[child.name] = child.stat(follow_symlinks=False)
            changed = max(changed, os.stat(folder).st_ctime)  # noqa: PTH116
        for name, status in sorted(children.items()):
            parts = (*above, name)
            obstacle = _obstacle(status, len(parts), owner)
            if stat.S_ISDIR(status.st_mode) and not obstacle:
                pending.append((parts, changed))
            else:
                opener = functools.partial(_open_file, root, parts, owner, status)
                path = printable("/".join(parts))
                yield Entry(path, status.st_size, opener, obstacle, max(changed, status.st_ctime))


def walk_zip(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for info in archive.infolist():
        if not info.filename.endswith(("/", "\\")):
            is_plain = stat.S_IFMT(info.external_attr >> 16) in (0, stat.S_IFREG)
            opener = functools.partial(_open_zipped, archive, info)
            yield _member(info.filename, info.file_size, is_plain, opener)


def walk_tar(archive: tarfile.TarFile) -> Iterator[Entry]:
    """Going past an entry unpacks it, so the caller must count the sizes of all."""
    for info in archive:
        if not info.isdir():
            opener = functools.partial(archive.extractfile, info)
            yield _member(info.name, info.size, info.isreg(), opener)


def _member(name: str, size: int, is_plain: bool, opener: Callable) -> Entry:
    path = printable(name).replace("\\", "/")
    if not is_safe_path(path):
        return Entry(path, size, opener, Obstacle.BAD_PATH)
    return Entry(str(PurePosixPath(path)), size, opener, None if is_plain else Obstacle.LINK)


def _obstacle(status: os.stat_result, depth: int, owner: int | None) -> Obstacle | None:
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        return Obstacle.LINK
    if owner not in (None, status.st_uid):
        return Obstacle.OTHER_OWNER
    return Obstacle.BAD_PATH if depth > DEEPEST_FOLDER else None


def _listable(root: Path, parts: tuple[str, ...], owner: int | None) -> AbstractContextManager:
    if BY_DESCRIPTOR:
        return _opened(root, parts, owner)
    return contextlib.nullcontext(root.joinpath(*parts))


@contextlib.contextmanager
def _opened(root: Path, parts: tuple[str, ...], owner: int | None) -> Iterator[int]:
    no_link_no_wait = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    with contextlib.ExitStack() as stack:
        descriptor = os.open(root, os.O_DIRECTORY | (0 if owner is None else os.O_NOFOLLOW))
        stack.callback(os.close, descriptor)
        for part in parts:
            descriptor = os.open(part, no_link_no_wait, dir_fd=descriptor)
            stack.callback(os.close, descriptor)
        if owner not in (None, os.fstat(descriptor).st_uid):
            raise Unreadable(CHANGED)
        yield descriptor


@contextlib.contextmanager
def _open_file(
    root: Path, parts: tuple[str, ...], owner: int | None, listed: os.stat_result
) -> Iterator[IO[bytes]]:
    def require_as_listed() -> None:
        now = os.fstat(descriptor)
        if not os.path.samestat(now, listed) or now.st_ctime_ns != listed.st_ctime_ns:
            raise Unreadable(CHANGED)

    if not BY_DESCRIPTOR:
        with root.joinpath(*parts).open("rb") as plain:
            yield plain
        return
    with _opened(root, parts, owner) as descriptor:
        require_as_listed()
        with os.fdopen(descriptor, "rb", closefd=False) as stream:
            yield stream
        require_as_listed()


@contextlib.contextmanager
def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if info.compress_type not in BOUNDED:
        raise Unreadable("a file is compressed in an unusual way. Zip it again")
    try:
        with archive.open(info) as stream:
            yield stream
    except Exception as error:  # zipfile and zlib have many ways to fail
        raise Unreadable("a file is damaged or has a password. Download it again") from error
