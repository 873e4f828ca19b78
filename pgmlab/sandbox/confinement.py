"""Landlock and seccomp: prepared once in the warm process, applied by each child to itself."""

import contextlib
import os
import platform
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from pgmlab.errors import UserError
from pgmlab.sandbox import landlock, libc, seccomp
from pgmlab.sandbox.landlock import EXECUTE, READ_DIR, READ_FILE, Ruleset
from pgmlab.sandbox.readable import import_folders, readable_paths
from pgmlab.sandbox.syscalls import build_filter

UNCONFINED = None  # in place of a version of Landlock
MACHINES = ("x86_64", "aarch64")
OWN_PROC = ("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat")


def landlock_abi() -> int | None:
    """The version of Landlock that this machine offers, if it can confine.

    A machine that lacks only libseccomp is refused: that is no reason to run anything unconfined.
    """
    if sys.platform != "linux" or platform.machine() not in MACHINES:
        return UNCONFINED
    try:
        abi = landlock.version()
    except OSError:
        return UNCONFINED
    if not seccomp.kernel_has_filters():
        return UNCONFINED
    seccomp.library()
    return abi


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
        libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)


class Confinement:
    def __init__(
        self, abi: int, course: Path, scratch: Path, read_only: Sequence[Path] = ()
    ) -> None:
        has_scopes = abi >= landlock.VERSION_WITH_SCOPES
        self.rights = landlock.all_rights(abi)
        self.files = Ruleset(self.rights, landlock.SCOPES if has_scopes else 0)
        for path in readable_paths(course):
            self.files.allow(path, READ_FILE | READ_DIR | EXECUTE)
        for folder in read_only:
            self.files.allow(folder, READ_FILE | READ_DIR)
        for folder in import_folders():
            self.files.allow(folder, READ_DIR)
        self.files.allow("/dev/null", READ_FILE | landlock.WRITE_FILE)
        self.files.allow(scratch, self.rights & ~(landlock.MAKE_CHAR | landlock.MAKE_BLOCK))
        self.all_but_proc = [f"/{name}" for name in os.listdir("/") if name != "proc"]  # noqa: PTH208
        self.calls = build_filter(signals_are_scoped=has_scopes)

    def apply(self) -> None:
        libc.prctl(libc.PR_SET_PDEATHSIG, signal.SIGKILL)
        libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
        self._hide_other_processes()
        self.files.restrict_self()
        self.calls.load()

    def _hide_other_processes(self) -> None:
        """A layer of its own: the shared rules cannot name a /proc/self that is yet to exist."""
        rules = Ruleset((READ_FILE | READ_DIR | landlock.REFER) & self.rights)
        for path in (*self.all_but_proc, *OWN_PROC):
            with contextlib.suppress(OSError):
                rules.allow(path, rules.handled)
        rules.restrict_self()
