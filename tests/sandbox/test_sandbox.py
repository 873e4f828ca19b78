"""What student code cannot do. Every target is a file, socket or process that the test made."""

import contextlib
import os
import socket
import subprocess
import sys
import textwrap
import time

import psutil
import pytest

from pgmlab.limits import Limits
from pgmlab.sandbox.confinement import required_abi
from pgmlab.sandbox.readable import PACKAGE, readable_paths
from pgmlab.sandbox.session import Raised, Sandbox, Stopped
from tests.support import EX03, REPOSITORY

LOW = Limits(cell_seconds=1, memory_mb=100, written_mb=2, written_files=50, processes=4, threads=9)


# Version 2 is Debian 12's: it cannot scope signals or stop truncation, so seccomp must.
@pytest.fixture(scope="module", params=["newest Landlock", "Landlock 2"])
def sandbox(request, pristine_course):
    abi = required_abi() if request.param == "newest Landlock" else 2
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_TOKEN", "judge-only")
        with contextlib.closing(Sandbox(pristine_course.root, abi)) as started:
            yield started


def run(sandbox, code, limits=Limits(), files=None):  # noqa: B008
    with sandbox.child(files or {}, limits, []) as child:
        child.request("test", "import os, sys, subprocess\n" + textwrap.dedent(code))
        return child.request("printed").strip()


def refused(sandbox, code):
    with pytest.raises(Raised) as raised:
        run(sandbox, code)
    return raised.value.kind in ("PermissionError", "OSError", "CalledProcessError")


def test_no_copy_of_the_course_can_be_read(sandbox, pristine_course):
    root = pristine_course.root
    secrets = [
        root / "gradebook.db",
        *(top / "source" / EX03 / f"{EX03}.ipynb" for top in (root, REPOSITORY)),
        *(top / "graders" / EX03 / "criteria.py" for top in (root, REPOSITORY)),
        *(top / "reference" / "mixture.py" for top in (root, REPOSITORY)),
        PACKAGE / "cli.py",
    ]
    for path in secrets:
        assert path.exists()
        assert refused(sandbox, f"open({str(path)!r}, 'rb')")
    path = str(secrets[1])
    assert refused(sandbox, f"os.listdir({str(root)!r})")
    assert refused(sandbox, f"os.symlink({path!r}, 'link'); open('link')")
    assert refused(sandbox, f"os.link({path!r}, 'link')")
    assert refused(sandbox, f"open('/proc/self/root' + {path!r})")
    assert refused(sandbox, f"subprocess.run(['cat', {path!r}], check=True)")


def test_the_process_holds_no_grader_and_nothing_of_the_judge(sandbox):
    found = run(
        sandbox,
        """
        print([m for m in sys.modules if m.startswith(("graders", "reference", "pgmlab.grading"))])
        print(os.environ.get("COURSE_TOKEN"), "judge-only" in open("/proc/self/environ").read())
        links = [os.readlink(e.path) for e in os.scandir("/proc/self/fd")]
        print(sum(link.startswith(("socket", "pipe", "anon_inode")) for link in links))
        """,
    )
    assert found.split("\n") == ["[]", "None False", "1"]


def test_an_environment_inside_the_course_is_readable_but_not_the_course():
    paths = readable_paths(course=REPOSITORY / ".venv" / "..")
    assert any(path.name == "numpy" for path in paths)
    assert not any(
        REPOSITORY.is_relative_to(path) or PACKAGE.is_relative_to(path) for path in paths
    )


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path, 'w')",
        "open(path + '.new', 'w')",
        "os.remove(path)",
        "os.rename(path, 'mine')",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.chmod(path, 0)",
        "os.chown(path, 12345, 12345)",
        "os.utime(path, (0, 0))",
        "os.setxattr(path, 'user.note', b'x')",
    ],
)
def test_nothing_outside_the_scratch_folder_can_be_changed(sandbox, tmp_path, attempt):
    path = tmp_path / "marks"
    path.write_text("kept")
    before = path.stat()
    with contextlib.suppress(Raised):
        run(sandbox, f"path = {str(path)!r}; {attempt}")
    assert (path.stat(), path.stat().st_ctime_ns) == (before, before.st_ctime_ns)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("family", "kind"),
    [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM")],
)
def test_no_socket_can_be_reached(sandbox, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else f"\0pgmlab-test-{os.getpid()}")
        if kind == "SOCK_STREAM":
            server.listen()
        connect = f"socket(s.{family}, s.{kind}).connect({server.getsockname()!r})"
        assert refused(sandbox, f"import socket as s; s.{connect}")


@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill(pid, 15)",
        "os.pidfd_open(pid)",
        "open(f'/proc/{pid}/environ')",
        "open(f'/proc/{pid}/cmdline')",
        "open(f'/proc/{pid}/mem')",
        "os.listdir('/proc')",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
        "import resource; resource.prlimit(pid, resource.RLIMIT_NOFILE, (1, 1))",
        "import fcntl; fcntl.fcntl(0, fcntl.F_SETOWN, pid)",
        "import ctypes; assert ctypes.CDLL(None).ptrace(16, pid, 0, 0) == -1; raise OSError",
        "os.kill(os.getppid(), 0)",
        "os.setsid()",
    ],
)
def test_other_processes_cannot_be_signalled_or_inspected(sandbox, attempt):
    with subprocess.Popen(["sleep", "60"]) as other:
        try:
            assert refused(sandbox, f"pid = {other.pid}; {attempt}")
            assert other.poll() is None
        finally:
            other.kill()


def test_nothing_outlives_its_run(sandbox):
    run(sandbox, "subprocess.run('nohup sleep 60 > out &', shell=True); os.mkdir('shut', 0)")
    assert psutil.Process(sandbox.process.pid).children(recursive=True) == []
    assert run(sandbox, "print(os.listdir())") == "[]"


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import signal; signal.signal(2, signal.SIG_IGN)\nwhile True: pass", "1 seconds"),
        ("import time; time.sleep(60)", "1 seconds"),
        ("subprocess.run('while :; do :; done', shell=True)", "1 seconds"),
        ("x = bytearray(200 * 2**20)", "100 MB of memory"),
        ("import mmap; m = mmap.mmap(-1, 2**28); m[::4096] = b'x' * 2**16; wait()", "of memory"),
        ("[subprocess.Popen(['sleep', '60']) for _ in range(6)]; wait()", "4 processes"),
        ("import _thread; [_thread.start_new(wait, ()) for _ in range(10)]; wait()", "9 threads"),
        ("[open(str(n), 'w').write('x' * 2**20) for n in range(3)]; wait()", "2 MB or 50 files"),
        ("[open(str(n), 'w').close() for n in range(60)]; wait()", "2 MB or 50 files"),
        ("import ctypes; ctypes.string_at(0)", "crashed"),
    ],
)
def test_past_a_limit_the_run_is_stopped_and_told_why(sandbox, code, reason):
    limits = LOW if "seconds" in reason else Limits(**vars(LOW) | {"cell_seconds": 20})
    with pytest.raises(Stopped, match=reason):
        run(sandbox, f"import time; wait = lambda: time.sleep(60)\n{code}", limits)


def test_waiting_for_the_cpu_is_not_charged(sandbox):
    """The run gets a sliver of one busy core, so it takes longer than its limit."""
    core = [min(os.sched_getaffinity(0))]
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            with sandbox.child({}, Limits(cell_seconds=0.5), []) as child:
                for pid in (busy.pid, child.pid):
                    os.sched_setaffinity(pid, core)
                work = "import time\nend = time.process_time() + 0.25\n"
                child.request("test", work + "while time.process_time() < end: pass")
        finally:
            busy.kill()
    assert 0.1 < child.seconds < 0.5


def test_ordinary_work_is_allowed(sandbox):
    code = """
        import asyncio, shutil, sqlite3, tempfile
        from concurrent.futures import ThreadPoolExecutor
        os.makedirs("a/b"); shutil.copy2("data/in.txt", "a/copy"); os.rename("a/copy", "a/b/c")
        tempfile.NamedTemporaryFile().write(b"x")
        sqlite3.connect("own.db").execute("create table t (x)")
        asyncio.run(asyncio.sleep(0))
        print(list(ThreadPoolExecutor(2).map(abs, [-1])), subprocess.getoutput("cat a/b/c"))
    """
    assert run(sandbox, code, files={"data/in.txt": b"hello"}) == "[1] hello"


def test_unseeded_randomness_repeats(sandbox):
    code = """
        import random, numpy as np
        print(random.random(), np.random.rand(), np.random.default_rng().random(), hash("a"))
    """
    first = run(sandbox, code)
    time.sleep(0.01)
    assert run(sandbox, code) == first


def test_a_run_imports_nothing_to_send_its_answers(sandbox):
    with sandbox.child({}, Limits(), []) as child:
        child.request("execute", "import sys, numpy; warm = set(sys.modules)", False)
        child.request("execute", "answer = [numpy.eye(2), {'a': 1.5}]", False)
        child.request("value", "answer")
        child.request("execute", "late = sorted(set(sys.modules) - warm)", False)
        assert child.request("value", "late") == []
