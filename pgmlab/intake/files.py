"""A submission's files, with archives opened. Nothing is written, and no link is followed."""

import io
import os
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from pgmlab.errors import Unreadable
from pgmlab.intake.walking import Entry, Obstacle, walk_folder, walk_tar, walk_zip
from pgmlab.limits import MB, Limits
from pgmlab.text import printable

LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "venv", "node_modules")
# Zip files that are something else, or that code opens by itself.
NOT_ARCHIVES = (".npz", ".pt", ".pth", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".keras")
TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
OTHER_ARCHIVES = (".7z", ".rar", ".tar.zst")
ARCHIVES = (".zip", *TARS, *OTHER_ARCHIVES)
TIMESTAMP = "timestamp.txt"
EXCHANGE_FILES = (TIMESTAMP, "submission_secret.txt")  # nbgrader writes these, not the student
DEEPEST_ARCHIVE = 3


@dataclass
class SubmittedFiles:
    files: dict[str, bytes] = field(default_factory=dict)
    left_out: dict[str, Obstacle] = field(default_factory=dict)


def listing(folder: Path, most: int | None = None) -> Iterator[Entry]:
    """Every entry that is the student's own, in a fixed order."""
    entries = walk_folder(folder, is_litter, most=most)
    return (entry for entry in entries if entry.path not in EXCHANGE_FILES)


def is_plain(path: Path, kind: int = stat.S_IFREG) -> bool:
    return stat.S_IFMT(os.lstat(path).st_mode) == kind


def read_folder(folder: Path, limits: Limits) -> SubmittedFiles:
    reader = _Reader(limits)
    for entry in listing(folder, most=10 * limits.files):  # folders and litter count here too
        reader.add(entry)
    return reader.submission


def read_file(path: Path, limits: Limits) -> SubmittedFiles:
    reader = _Reader(limits)
    reader.add(Entry(printable(path.name), path.stat().st_size, lambda: path.open("rb")))
    return reader.submission


class _Reader:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.submission = SubmittedFiles()
        self.size = self.count = 0

    def add(self, entry: Entry, depth: int = 0) -> None:
        is_too_large = entry.size > self.limits.file_mb * MB
        if obstacle := entry.obstacle or (is_too_large and Obstacle.TOO_LARGE):
            self._count(0)
            self.submission.left_out[entry.path[:300]] = obstacle
            return
        self._count(entry.size)
        content = self.submission.files[entry.path] = entry.read()
        if depth < DEEPEST_ARCHIVE and not entry.path.lower().endswith(NOT_ARCHIVES):
            try:
                self._open_archive(entry.path, content, depth)
            except (_TooMuch, MemoryError):
                raise
            except Exception:  # each compression format has its own ways to be damaged
                self.submission.left_out[entry.path] = Obstacle.DAMAGED_ARCHIVE

    def _count(self, size: int, files: int = 1) -> None:
        self.size += size
        self.count += files
        if self.size > self.limits.unzipped_mb * MB or self.count > self.limits.files:
            raise _TooMuch(
                f"The submission holds more than {self.limits.unzipped_mb:g} MB or "
                f"{self.limits.files} files. Hand in only the notebook and what it needs."
            )

    def _open_archive(self, name: str, content: bytes, depth: int) -> None:
        def add(entry: Entry) -> None:
            if entry.obstacle is Obstacle.BAD_PATH or not any(map(is_litter, entry.parts)):
                self.add(replace(entry, path=f"{name}/{entry.path}"), depth + 1)

        lower = name.lower()
        if lower.endswith(TARS) and not content.startswith(b"PK\x03\x04"):
            with tarfile.open(fileobj=io.BytesIO(content)) as tar:
                for entry in walk_tar(tar):
                    before = self.size
                    add(entry)
                    if self.size == before:  # going past an entry still unpacks it
                        self._count(entry.size, files=0)
                if not _has_end_marker(tar):
                    raise tarfile.ReadError
        elif content.startswith(b"PK") or lower.endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                for entry in walk_zip(archive):
                    add(entry)
        elif lower.endswith(OTHER_ARCHIVES):
            self.submission.left_out[name] = Obstacle.UNKNOWN_ARCHIVE


class _TooMuch(Unreadable):
    """Unlike damage to one archive, this ends the reading."""


def _has_end_marker(tar: tarfile.TarFile) -> bool:
    """`tarfile` takes a cut or damaged header for the end of the archive."""
    tar.fileobj.seek(tar.offset)
    return tar.fileobj.read(tarfile.BLOCKSIZE) == bytes(tarfile.BLOCKSIZE)


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in LITTER
