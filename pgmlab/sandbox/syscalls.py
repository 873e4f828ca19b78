"""The seccomp filter: a list of what computing needs. Anything else fails.

Left out on purpose: sockets, tracing, mounts, new sessions and process groups (so one signal
ends a whole run), shared memory, io_uring, hard links, and changes to other processes.
"""

import errno
import os
import socket

from pgmlab.sandbox import seccomp
from pgmlab.sandbox.seccomp import ALLOW, EQUAL, ERRNO, GREATER, LESS, Condition, Filter, Rule

ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
    getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    readlink readlinkat symlink symlinkat ftruncate fsync fdatasync umask sendfile fadvise64
    mmap munmap mremap mprotect madvise msync brk membarrier
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom shutdown getsockname getsockopt
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack pause
    alarm setitimer getitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday
    time times getrusage restart_syscall futex set_robust_list set_tid_address rseq arch_prctl
    fork vfork execve wait4 waitid exit exit_group sched_yield sched_getaffinity getcpu
    getpid gettid getppid getpgrp getuid geteuid getgid getegid getgroups getrlimit
    uname sysinfo getrandom
"""
# Landlock does not cover a file's mode, owner and dates. Copying a file sets them, so these
# calls report success and do nothing.
IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat
    listxattr llistxattr flistxattr
"""
SIGNALS = "kill tkill tgkill"

# Not F_SETOWN, as a file's owner is sent signals, nor F_SETLEASE, which stalls other readers.
FILE_CONTROLS = """
    F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW
    F_OFD_GETLK F_OFD_SETLK F_OFD_SETLKW F_GETPIPE_SZ
"""

NEW_NAMESPACES = 0x7E020000
CLONE_PARENT = 0x8000
INT = 0xFFFFFFFF


def build_filter(signals_are_scoped: bool) -> Filter:
    import fcntl  # Windows has neither
    import termios

    rules = [
        Rule(ALLOWED, ALLOW),
        Rule(IGNORED, ERRNO | 0),
        Rule(SIGNALS, ALLOW if signals_are_scoped else ERRNO | errno.EPERM),
        Rule("socket", ERRNO | errno.EACCES),
        Rule("socketpair", ALLOW, _bits(1, 0xF, socket.SOCK_STREAM)),
        Rule("clone", ALLOW, _bits(0, NEW_NAMESPACES | CLONE_PARENT, 0)),
        Rule("prlimit64", ALLOW, (Condition(0, EQUAL, 0), Condition(2, EQUAL, 0))),
    ]
    for command in FILE_CONTROLS.split():
        rules.append(Rule("fcntl", ALLOW, _bits(1, INT, getattr(fcntl, command))))
    requests = (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO)
    rules += [Rule("ioctl", ALLOW, (Condition(1, EQUAL, request),)) for request in requests]
    for others in (Condition(1, LESS, min(requests)), Condition(1, GREATER, max(requests))):
        rules.append(Rule("ioctl", ERRNO | errno.ENOTTY, (others,)))
    # Before Linux 6.2, Landlock lets a file be emptied by opening it for reading.
    for name, flags in (("open", 1), ("openat", 2)):
        rules.append(Rule(name, ALLOW, _bits(flags, os.O_TRUNC, 0)))
        for mode in (os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_ACCMODE):
            action = ALLOW if mode in (os.O_WRONLY, os.O_RDWR) else ERRNO | errno.EACCES
            truncating = _bits(flags, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC)
            rules.append(Rule(name, action, truncating))
    # ENOSYS makes the C library fall back from newer calls, such as clone3, to those listed here.
    return Filter(rules, otherwise=ERRNO | errno.ENOSYS)


def _bits(argument: int, mask: int, value: int) -> tuple[Condition]:
    return (Condition(argument, seccomp.MASKED_EQUAL, mask, value),)
