"""The system's libseccomp, which compiles rules into a filter for the kernel."""

import ctypes
import errno
import functools
import os
import struct
import tempfile
from collections.abc import Iterable
from typing import NamedTuple

from pgmlab.errors import UserError
from pgmlab.sandbox import libc

LIBRARY = "libseccomp.so.2"
# From <seccomp.h>.
ALLOW, ERRNO, KILL_PROCESS = 0x7FFF0000, 0x00050000, 0x80000000
LESS, EQUAL, GREATER, MASKED_EQUAL = 2, 4, 6, 7
ON_OTHER_ARCHITECTURE = 2
MODE_FILTER = 2
INSTRUCTION_BYTES = 8


class Condition(NamedTuple):
    argument: int
    comparison: int
    value: int  # the mask, for MASKED_EQUAL
    masked_value: int = 0


class Rule(NamedTuple):
    calls: str  # names, with spaces between
    action: int
    conditions: tuple[Condition, ...] = ()


def kernel_has_filters() -> bool:
    """A kernel that has them complains of the filter's address, and any other of the request."""
    try:
        libc.prctl(libc.PR_SET_SECCOMP, MODE_FILTER, None)
    except OSError as error:
        return error.errno == errno.EFAULT
    return False


@functools.cache
def library() -> ctypes.CDLL:
    try:
        found = ctypes.CDLL(LIBRARY)
    except OSError as error:
        raise UserError(
            "The sandbox needs the library libseccomp, so no code was run. Install it with "
            "`apt install libseccomp2` (Debian, Ubuntu) or `dnf install libseccomp` (Fedora, RHEL)."
        ) from error
    found.seccomp_init.restype = ctypes.c_void_p
    return found


class Filter:
    """Compiled once, so that loading it is one system call. No two rules may match one call."""

    def __init__(self, rules: Iterable[Rule], otherwise: int) -> None:
        seccomp = library()
        context = ctypes.c_void_p(seccomp.seccomp_init(otherwise))
        _check(seccomp.seccomp_attr_set(context, ON_OTHER_ARCHITECTURE, KILL_PROCESS))
        for calls, action, conditions in rules:
            array = b"".join(struct.pack("IIQQ", *condition) for condition in conditions)
            for name in calls.split():
                number = seccomp.seccomp_syscall_resolve_name(name.encode())
                if number >= 0:  # not every architecture has every call
                    add = seccomp.seccomp_rule_add_array
                    _check(add(context, action, number, len(conditions), array))
        with tempfile.TemporaryFile() as exported:
            _check(seccomp.seccomp_export_bpf(context, exported.fileno()))
            exported.seek(0)
            program = exported.read()
        seccomp.seccomp_release(context)
        self.program = ctypes.create_string_buffer(program, len(program))

    def load(self) -> None:
        libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
        length = len(self.program) // INSTRUCTION_BYTES
        header = struct.pack("HP", length, ctypes.addressof(self.program))
        libc.prctl(libc.PR_SET_SECCOMP, MODE_FILTER, header)


def _check(result: int) -> None:
    if result < 0:
        raise OSError(-result, f"libseccomp: {os.strerror(-result)}")
