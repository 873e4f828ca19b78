"""Real reads, tried by each child once it is confined and before it is sent any code.

Landlock knows a file by its inode. On a file system that does not keep inodes, as some shared
folders of virtual machines do not, its rules stop matching, and right answers would fail.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pgmlab.course.location import CONFIG


class Trial:
    def __init__(self, course: Path, scratch: Path, read_only: Sequence[Path]) -> None:
        self.own_file = str(scratch / ".pgmlab-trial")
        libraries = [Path(os.__file__), Path(np.__file__)]
        folders = [scratch, *read_only, *(file.parent for file in libraries)]
        self.allowed = [str(path) for path in (*libraries, *folders)]
        self.denied = [str(path) for path in (__file__, course / CONFIG, scratch.parent)]

    def fault(self) -> str:
        """What went wrong, if anything."""
        try:
            os.close(os.open(self.own_file, os.O_CREAT | os.O_RDWR))
            os.unlink(self.own_file)  # noqa: PTH108
            for path in self.allowed:
                os.close(os.open(path, os.O_RDONLY))
        except OSError as error:
            return f"cannot use {error.filename} ({error.strerror})"
        for path in self.denied:
            try:
                os.close(os.open(path, os.O_RDONLY))
            except OSError:
                continue
            return f"can read {path}"
        return ""
