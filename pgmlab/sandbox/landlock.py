"""Landlock's three system calls. See https://docs.kernel.org/userspace-api/landlock.html."""

import os
import stat
import struct
from pathlib import Path

from pgmlab.sandbox import libc

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # on x86-64 and on Arm64
ASK_VERSION = 1
PATH_BENEATH = 1

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
MAKE_CHAR, MAKE_BLOCK = 1 << 6, 1 << 11
REFER, TRUNCATE, IOCTL_DEV = 1 << 13, 1 << 14, 1 << 15
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV
RIGHTS_BY_VERSION = {1: REFER - 1, 2: REFER, 3: TRUNCATE, 5: IOCTL_DEV}

SCOPES = 0b11  # abstract Unix sockets, and signals
VERSION_WITH_SCOPES = 6


def version() -> int:
    """Raises OSError if Landlock is absent or switched off."""
    return libc.call("syscall", CREATE_RULESET, None, 0, ASK_VERSION)


def all_rights(abi: int) -> int:
    return sum(rights for since, rights in RIGHTS_BY_VERSION.items() if since <= abi)


class Ruleset:
    """Denies the `handled` rights everywhere but where they are allowed."""

    def __init__(self, handled: int, scopes: int = 0) -> None:
        self.handled = handled
        attributes = struct.pack("=QQQ", handled, 0, scopes)  # files, network, scopes
        self.descriptor = libc.call("syscall", CREATE_RULESET, attributes, len(attributes), 0)

    def allow(self, path: Path | str, rights: int) -> None:
        """On a file, or on all that is beneath a folder."""
        opened = os.open(path, os.O_PATH)
        try:
            if not stat.S_ISDIR(os.fstat(opened).st_mode):
                rights &= FILE_RIGHTS
            rule = struct.pack("=Qi", rights & self.handled, opened)
            libc.call("syscall", ADD_RULE, self.descriptor, PATH_BENEATH, rule, 0)
        finally:
            os.close(opened)

    def restrict_self(self) -> None:
        libc.call("syscall", RESTRICT_SELF, self.descriptor, 0)
        os.close(self.descriptor)  # later children share these rules, so none may add to them
