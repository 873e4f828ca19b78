"""A submission's files, with archives opened. Nothing is written, and no link is followed."""

import io
import os
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from pgmlab.errors import Unreadable
from pgmlab.limits import MB, Limits
from pgmlab.text import printable

LITTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "venv", "node_modules")
# Zip files that are something else, or that code opens by itself.
NOT_ARCHIVES = (".npz", ".pt", ".pth", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".keras")
TIMESTAMP = "timestamp.txt"
EXCHANGE_FILES = (TIMESTAMP, "submission_secret.txt")  # nbgrader writes these, not the student
DEEPEST_ARCHIVE = 3
LONGEST_NAME = 255


@dataclass
class SubmittedFiles:
    files: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # each says which file, and why


def listing(folder: Path) -> Iterator[tuple[str, Path]]:
    """Every entry that is the student's own, in a fixed order. Links are listed, not entered."""
    pending = [folder]
    while pending:
        for path in sorted(pending.pop().iterdir()):
            name = path.relative_to(folder).as_posix()
            if _is_litter(path.name) or name in EXCHANGE_FILES:
                continue
            if is_plain(path, stat.S_IFDIR):
                pending.append(path)
            else:
                yield printable(name), path


def is_plain(path: Path, kind: int = stat.S_IFREG) -> bool:
    return stat.S_IFMT(os.lstat(path).st_mode) == kind


def read_folder(folder: Path, limits: Limits) -> SubmittedFiles:
    reader = _Reader(limits)
    for name, path in listing(folder):
        if is_plain(path):
            with path.open("rb") as stream:
                reader.add(name, stream, path.stat().st_size)
        else:
            reader.leave_out(name, "is a link or a special file")
    return reader.submission


def read_file(path: Path, limits: Limits) -> SubmittedFiles:
    reader = _Reader(limits)
    with path.open("rb") as stream:
        reader.add(printable(path.name), stream, path.stat().st_size)
    return reader.submission


class _Reader:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.submission = SubmittedFiles()
        self.size = self.count = 0

    def leave_out(self, name: str, why: str) -> None:
        self._count(0)
        self.submission.left_out.append(f"'{name}' {why}, so it was not read.")

    def add(self, name: str, stream: IO[bytes], size: int, depth: int = 0) -> None:
        if size > self.limits.file_mb * MB:
            self.leave_out(name, f"is larger than {self.limits.file_mb:g} MB")
            return
        self._count(size)
        content = self.submission.files[name] = stream.read(size)
        if depth < DEEPEST_ARCHIVE and not name.lower().endswith(NOT_ARCHIVES):
            try:
                self._open_archive(name, content, depth)
            except (Unreadable, MemoryError):
                raise
            except Exception:  # each compression format has its own ways to be damaged
                self.leave_out(name, "is a damaged or password-protected archive")

    def _count(self, size: int) -> None:
        self.size += size
        self.count += 1
        if self.size > self.limits.unzipped_mb * MB or self.count > self.limits.files:
            raise Unreadable(
                f"The submission holds more than {self.limits.unzipped_mb:g} MB or "
                f"{self.limits.files} files. Hand in only the notebook and what it needs."
            )

    def _open_archive(self, name: str, content: bytes, depth: int) -> None:
        def add_member(member: str, stream: IO[bytes], size: int) -> None:
            parts = PurePosixPath(printable(member).replace("\\", "/")).parts
            too_long = any(len(part.encode()) > LONGEST_NAME for part in parts)
            if not parts or ".." in parts or parts[0].startswith("/") or too_long:
                self.leave_out(f"{name}/{member[:80]}", "has a path that is not allowed")
            elif not any(map(_is_litter, parts)):
                self.add("/".join([name, *parts]), stream, size, depth + 1)

        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                for entry in archive.infolist():
                    if not entry.is_dir() and not stat.S_ISLNK(entry.external_attr >> 16):
                        with archive.open(entry) as stream:
                            add_member(entry.filename, stream, entry.file_size)
        elif name.lower().endswith((".tar", ".tar.gz", ".tgz")):
            with tarfile.open(fileobj=io.BytesIO(content)) as tar:
                for info in tar:
                    # Skipping an entry still means unpacking it.
                    self._count(info.size if info.size > self.limits.file_mb * MB else 0)
                    if info.isreg() and (member := tar.extractfile(info)):
                        add_member(info.name, member, info.size)


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in LITTER
