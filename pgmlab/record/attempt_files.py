"""The files of each attempt, in attempts/<id>-<start of its SHA-256>/. None ever changes."""

import contextlib
import hashlib
import os
import shutil
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.intake.files import EXCHANGE_FILES, is_litter
from pgmlab.intake.walking import is_safe_path
from pgmlab.record.submission_store import stored_files, stored_name

ATTEMPTS = "attempts"
STAGING = ".pgmlab-"
MOST_FILES = 200
LONGEST_PATH = 500
DEEPEST_PATH = 10
BLOCK = 4096  # each file and folder is charged for whole blocks, as the disk does


@dataclass(frozen=True)
class Upload:
    """Files that have come in, and are not kept yet."""

    streams: dict[str, IO[bytes]]
    digests: dict[str, str]
    size: int

    @property
    def sha256(self) -> str:
        return receipt_digest(self.digests)

    def is_named_like(self, names: Iterable[str]) -> bool:
        """One file's digest leaves out its name, but a new name may be what lets it be read."""

        def kinds(names: Iterable[str]) -> list[tuple[str, bool]]:
            paths = map(PurePosixPath, names)
            return sorted((path.suffix.lower(), any(map(is_litter, path.parts))) for path in paths)

        return kinds(self.digests) == kinds(names)


def read_upload(files: Iterable[tuple[str, IO[bytes]]]) -> Upload:
    streams: dict[str, IO[bytes]] = {}
    for sent_as, stream in files:
        name = stored_name(sent_as.replace("\\", "/"))
        is_too_long = len(name) > LONGEST_PATH or name.count("/") > DEEPEST_PATH
        # Other spaces than the plain one are common, as in the name of a Mac's screenshot.
        is_legible = all(c.isprintable() or unicodedata.category(c) == "Zs" for c in name)
        if is_too_long or not (is_safe_path(name) and is_legible):
            raise UserError(f"The file name {sent_as[:80]!r} cannot be used. Rename the file.")
        if name in streams:
            raise UserError(f"Two of the files are named '{name}'. Hand in one of them.")
        streams[name] = stream
    if not streams:
        raise UserError("No file was sent. Choose your notebook, and hand it in again.")
    if len(streams) > MOST_FILES:
        raise UserError(f"Hand in at most {MOST_FILES} files, or put them in a zip.")
    folders = {str(parent) for name in streams for parent in PurePosixPath(name).parents}
    if both := folders & streams.keys():
        raise UserError(f"'{both.pop()}' is the name of both a file and a folder.")
    digests, blocks = {}, len(folders)
    for name, stream in sorted(streams.items()):
        digests[name] = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
        blocks += stream.seek(0, os.SEEK_END) // BLOCK + 1
    return Upload(streams, digests, blocks * BLOCK)


def receipt_digest(digests: Mapping[str, str]) -> str:
    """Of the one file; or of the lines that `sha256sum` prints for several, sorted by name."""
    if len(digests) == 1:
        return next(iter(digests.values()))
    lines = "".join(f"{digest}  {name}\n" for name, digest in sorted(digests.items()))
    return hashlib.sha256(lines.encode()).hexdigest()


def attempt_folder(course: Course, id_: int, sha256: str) -> Path:
    """With the digest, as a gradebook that is restored from a backup gives out ids again."""
    return course.root / ATTEMPTS / f"{id_}-{sha256[:16]}"


def folder_digest(folder: Path) -> str:
    """What the receipt for a folder of submitted/ would say."""
    files = stored_files(folder)
    names = files.keys() - set(EXCHANGE_FILES)
    return receipt_digest({name: hashlib.sha256(files[name]).hexdigest() for name in names})


@contextlib.contextmanager
def staged_upload(course: Course, upload: Upload) -> Iterator[Path]:
    """A whole copy, on the disk itself and not just in its cache. It goes unless it is kept."""
    (course.root / ATTEMPTS).mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=STAGING, dir=course.root / ATTEMPTS) as scratch:
        staged = Path(scratch, "files")
        for name, stream in upload.streams.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            stream.seek(0)
            with (staged / name).open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        _sync(staged, *staged.rglob("*"))
        yield staged


def keep_upload(staged: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # from a try that never got its receipt
    staged.rename(folder)
    _sync(*folder.parents[:2])


def clear_staging(course: Course) -> None:
    """What a kill left of uploads that had no receipt yet. Only while none is coming in."""
    for scratch in (course.root / ATTEMPTS).glob(f"{STAGING}*"):
        shutil.rmtree(scratch)


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
