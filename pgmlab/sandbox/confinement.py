"""Landlock and seccomp: prepared once in the warm process, applied by each child to itself."""

import contextlib
import ctypes
import signal
import sys
from pathlib import Path

from pgmlab.errors import UserError
from pgmlab.sandbox.readable import import_folders, readable_paths

UNCONFINED = None  # in place of a version of Landlock
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
ABI_WITH_SCOPES = 6
OWN_PROC = ("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat")


def landlock_abi() -> int | None:
    """The version of Landlock that this machine offers, if it can confine."""
    if sys.platform != "linux":
        return UNCONFINED
    import landlockpy
    import seccompy

    try:
        return landlockpy.abi_version() if seccompy.supported() else UNCONFINED
    except OSError:
        return UNCONFINED


def required_abi() -> int:
    if abi := landlock_abi():
        return abi
    raise UserError(
        "This machine cannot confine student code, so nothing was graded. Grade on Linux 5.13 or "
        "later with Landlock and seccomp enabled. Or, on a throwaway machine that holds nothing "
        "but the course, run `pgmlab grade --unconfined`."
    )


def adopt_orphans() -> None:
    """Keep a run's background processes below this one, which can then wait for their end."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


class Confinement:
    def __init__(self, abi: int, course: Path, scratch: Path) -> None:
        from landlockpy import AccessFS, Ruleset, Scope, fs_for_abi, scope_for_abi

        from pgmlab.sandbox.syscalls import build_filter

        self.files = Ruleset(
            handled_fs=fs_for_abi(abi),
            scoped=(Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) & scope_for_abi(abi),
        )
        read = AccessFS.READ_FILE | AccessFS.EXECUTE
        for path in readable_paths(course):
            self.files.allow_path(path, read | AccessFS.READ_DIR if path.is_dir() else read)
        for folder in import_folders():
            self.files.allow_path(folder, AccessFS.READ_DIR)
        self.files.allow_path("/dev/null", AccessFS.READ_FILE | AccessFS.WRITE_FILE)
        devices = AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK
        self.files.allow_path(scratch, fs_for_abi(abi) & ~devices)

        self.calls = build_filter(signals_are_scoped=abi >= ABI_WITH_SCOPES)
        # Or each child would compile the filter, and start a program to find the C library.
        _ = self.calls.program, landlock_abi()

    def apply(self) -> None:
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        hide_other_processes()
        self.files.restrict()
        self.files.close()  # later children share these rules, so none may add to them
        self.calls.load()


def hide_other_processes() -> None:
    """A layer of its own, as the shared rules cannot name a /proc/self that does not exist yet."""
    from landlockpy import AccessFS, Ruleset

    read = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.REFER
    with Ruleset(handled_fs=read) as rules:
        for path in [*Path("/").iterdir(), *map(Path, OWN_PROC)]:
            with contextlib.suppress(OSError):
                if path.name != "proc":
                    rules.allow_path(path, read if path.is_dir() else AccessFS.READ_FILE)
        rules.restrict()
