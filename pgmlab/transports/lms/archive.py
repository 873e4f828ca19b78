"""List a zip or a folder without trusting it. Nothing is unpacked by the names inside."""

import contextlib
import functools
import stat
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pgmlab.errors import Unreadable, UserError
from pgmlab.intake.files import is_plain
from pgmlab.record.submission_store import is_safe_path
from pgmlab.text import printable

LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints"}
BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others without limit
LINK = "it is a link or a special file"


@dataclass(frozen=True)
class Member:
    path: str
    size: int
    read: Callable[[], bytes]  # raises Unreadable
    problem: str = ""  # why it must not be read

    @property
    def parts(self) -> tuple[str, ...]:
        return PurePosixPath(self.path).parts


@contextlib.contextmanager
def open_download(path: Path) -> Iterator[list[Member]]:
    with contextlib.ExitStack() as stack:
        if path.is_dir():
            members = list(_walk(path, path))
        else:
            try:
                archive = stack.enter_context(zipfile.ZipFile(path))
            except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
                raise UserError(
                    f"{path} is not a folder or a readable zip ({error}). Download it again."
                ) from error
            files = [e for e in archive.infolist() if not e.filename.endswith(("/", "\\"))]
            members = [_zipped(archive, entry) for entry in files]
        yield sorted((m for m in members if not LITTER & set(m.parts)), key=lambda m: m.path)


def _walk(root: Path, folder: Path) -> Iterator[Member]:
    for path in folder.iterdir():
        if is_plain(path, stat.S_IFDIR):
            yield from _walk(root, path)
        else:
            name = printable(path.relative_to(root).as_posix())
            problem = "" if is_plain(path) else LINK
            yield Member(name, path.lstat().st_size, path.read_bytes, problem)


def _zipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Member:
    name, problem = entry.filename.replace("\\", "/"), ""
    if not is_safe_path(name):
        problem = "its path is not allowed"
    elif stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG):
        problem = LINK
    return Member(name, entry.file_size, functools.partial(_unzip, archive, entry), problem)


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.compress_type not in BOUNDED:
        raise Unreadable("a file is compressed in an unusual way. Zip it again")
    try:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size + 1)  # no more than it declares
    except Exception as error:  # zipfile and zlib have many ways to fail
        raise Unreadable("a file is damaged or has a password. Download it again") from error
