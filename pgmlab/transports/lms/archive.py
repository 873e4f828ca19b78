"""The files of a download, which is a zip or a folder."""

import contextlib
import zipfile
from collections.abc import Iterator
from pathlib import Path

from pgmlab.errors import UserError
from pgmlab.intake.walking import Entry, walk_folder, walk_zip

LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints"}


@contextlib.contextmanager
def open_download(path: Path) -> Iterator[list[Entry]]:
    with contextlib.ExitStack() as stack:
        if path.is_dir():
            entries = walk_folder(path, LITTER.__contains__)
        else:
            try:
                entries = walk_zip(stack.enter_context(zipfile.ZipFile(path)))
            except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
                raise UserError(
                    f"{path.name} is not a folder or a readable zip ({error}). Download it again."
                ) from error
        yield sorted((e for e in entries if not LITTER & set(e.parts)), key=lambda e: e.path)
