"""A shared server in a temporary folder, with throwaway accounts that are removed again.

As in docs/exchange.md, everyone shares a Python without pgmlab, and the instructor has a
private copy of pgmlab.
"""

import contextlib
import fcntl
import os
import pwd
import secrets
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from pgmlab.transports.exchange.privacy import is_private
from tests.support import EX03, REPOSITORY

COURSE_ID = "pgm"
NOT_SHARED = ("*pgmlab*", "torch", "playwright", "mypy*", "sympy", "pip", "tests")


class Account:
    def __init__(self, server, name):
        self.server, self.name = server, name
        entry = pwd.getpwnam(name)
        self.uid, self.gid, self.home = entry.pw_uid, entry.pw_gid, Path(entry.pw_dir)
        self.cwd = self.home
        self.environment = {
            "HOME": str(self.home),
            "PATH": f"{server.python.parent}:/usr/bin:/bin",
            "JUPYTER_RUNTIME_DIR": str(self.home / ".run"),
            "LANG": "C.UTF-8",
            "OMP_NUM_THREADS": "1",
        }

    def start(self, *arguments, **options):
        """Run Python as this account."""
        return subprocess.Popen(
            [self.server.python, *map(str, arguments)],
            **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options,
            cwd=self.cwd,
            env=self.environment,
            user=self.uid,
            group=self.gid,
            extra_groups=[],
            umask=0o022,
        )

    def python(self, *arguments, check=True):
        process = self.start(*arguments)
        try:
            output = process.communicate(timeout=600)[0]
        finally:
            process.kill()
        assert not check or process.returncode == 0, output
        return subprocess.CompletedProcess(arguments, process.returncode, output)

    def run(self, program, *arguments, check=True):
        return self.python("-m", program, *arguments, check=check)

    def is_denied(self, statement):
        return "PermissionError" in self.python("-c", f"import os; {statement}", check=False).stdout

    def own(self, folder):
        for path in (folder, *folder.rglob("*")):
            os.lchown(path, self.uid, self.gid)


class Server:
    def __init__(self, folder, cleanup):
        self.folder, self.cleanup = folder, cleanup
        self.python = _shared_python(folder / "env")
        self.exchange = folder / "exchange"
        self.exchange.mkdir()
        self.exchange.chmod(0o1777)
        settings = folder / "env/etc/jupyter/nbgrader_config.py"
        settings.write_text(
            f"c.CourseDirectory.course_id = {COURSE_ID!r}\n"
            f"c.Exchange.root = {str(self.exchange)!r}\n"
            "c.KernelManager.transport = 'ipc'\n"
        )

    def account(self, role):
        name = f"{role}-{secrets.token_hex(2)}"
        home = self.folder / name
        _change_accounts("useradd", "-M", "-l", "-U", "-s", "/usr/sbin/nologin", "-d", home, name)
        self.cleanup.callback(_change_accounts, "userdel", "--force", name)
        home.mkdir(mode=0o700)
        account = Account(self, name)
        account.own(home)
        return account

    def instructor(self, course):
        """With a copy of `course` as the current folder."""
        account = self.account("instructor")
        package = shutil.copytree(REPOSITORY / "pgmlab", account.home / "lib/pgmlab")
        shutil.copytree(course.root / "source", package / "_course/source")
        account.environment["PYTHONPATH"] = str(package.parent)
        account.cwd = shutil.copytree(course.root, account.home / "course")
        account.own(account.home)
        return account

    def inbound(self, student):
        return sorted((self.exchange / COURSE_ID / "inbound").glob(f"{student.name}+{EX03}+*"))


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@contextlib.contextmanager
def shared_server():
    if os.geteuid() != 0 or not shutil.which("useradd", path="/usr/sbin:/sbin"):
        unavailable("Making separate accounts needs root and useradd")
    with contextlib.ExitStack() as cleanup:
        # Not pytest's folder, which only its owner can enter.
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pgm-", dir="/tmp")))
        folder.chmod(0o755)
        cleanup.callback(os.umask, os.umask(0o022))
        yield Server(folder, cleanup)


def _change_accounts(program, *arguments):
    with Path(__file__).open() as lock:  # tests run side by side
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([shutil.which(program, path="/usr/sbin:/sbin"), *arguments], check=True)


def _shared_python(folder):
    """The packages of the tests' own environment, on an interpreter that any account can run."""
    name = "python{}.{}".format(*sys.version_info)
    known = [Path(sys.executable).resolve(), Path("/usr/bin", name), Path("/usr/local/bin", name)]
    usable = [path for path in known if path.exists() and not is_private(path.resolve().parent)]
    if not usable:
        unavailable(f"There is no {name} that other accounts can run")
    subprocess.run([usable[0], "-m", "venv", "--without-pip", folder], check=True)
    packages = folder / "lib" / name / "site-packages"
    ignore = shutil.ignore_patterns(*NOT_SHARED)
    for origin, copy in [
        (sysconfig.get_path("purelib"), packages),
        (Path(sys.prefix, "share/jupyter"), folder / "share/jupyter"),
    ]:
        shutil.copytree(origin, copy, ignore=ignore, copy_function=_link, dirs_exist_ok=True)
    # Real copies, as these are edited.
    shutil.copytree(Path(sys.prefix, "etc/jupyter"), folder / "etc/jupyter", ignore=ignore)
    # As `pgmlab` does, to start 1.4 s sooner.
    (packages / "quick.pth").write_text("import sys; sys.modules['rfc3987_syntax'] = None\n")
    return folder / "bin/python"


def _link(origin, copy):
    try:
        os.link(origin, copy)
    except OSError:
        shutil.copy2(origin, copy)
