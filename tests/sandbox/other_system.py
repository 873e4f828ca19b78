"""`python other_system.py PLATFORM ARGUMENT...` runs pgmlab as if on Windows or macOS.

Only pgmlab's own modules are deceived. Libraries have their own code for those systems.
"""

import builtins
import importlib
import pkgutil
import sys
import types

UNIX_MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}
LINUX_NAMES = "O_PATH memfd_create sched_getaffinity sched_setaffinity pidfd_open"
UNIX_NAMES = """
    O_DIRECTORY O_NOFOLLOW O_NONBLOCK O_NOCTTY O_CLOEXEC O_ACCMODE fork getuid geteuid getgid
    getegid chown fchown fchmod killpg setsid setpgid getpgid nice sysconf statvfs uname mkfifo
    SIGKILL SIGALRM SIGHUP SIGPROF SIGUSR1 SIGCHLD setitimer alarm AF_UNIX poll
"""
platform = sys.argv.pop(1)
absent = set(LINUX_NAMES.split() + (UNIX_NAMES.split() if platform == "win32" else []))
real_import = builtins.__import__


class Seen(types.ModuleType):
    def __getattr__(self, name):
        if name in absent:
            raise AttributeError(name)
        if (self.__name__, name) == ("sys", "platform"):
            return platform
        return getattr(sys.modules[self.__name__], name)


def deceiving_import(name, scope=None, *more, **options):
    if (scope or {}).get("__name__", "").startswith("pgmlab"):
        if name in UNIX_MODULES and platform == "win32":
            raise ModuleNotFoundError(f"No module named {name!r}")
        if name in ("os", "select", "signal", "socket", "sys"):
            real_import(name)
            return Seen(name)
    return real_import(name, scope, *more, **options)


builtins.__import__ = deceiving_import
if sys.argv[1] == "import-all":
    sys.modules["rfc3987_syntax"] = None
    for module in pkgutil.walk_packages(importlib.import_module("pgmlab").__path__, "pgmlab."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
else:
    importlib.import_module("pgmlab.cli").main()
