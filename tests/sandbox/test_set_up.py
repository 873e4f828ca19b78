"""The sandbox refuses a machine or a setting on which it could not keep its promises."""

import contextlib
import json
import socket
import subprocess

import pytest

from pgmlab.commands.shared import best_confinement
from pgmlab.course.read_only import read_only_folders
from pgmlab.errors import CourseError, UserError
from pgmlab.files import write_folder
from pgmlab.limits import Limits
from pgmlab.sandbox import seccomp
from pgmlab.sandbox.confinement import required_abi
from pgmlab.sandbox.session import Raised, Sandbox, SandboxError
from pgmlab.sandbox.trial import Trial
from tests.support import EX03, command, submit

CONFIG = b"""
c.CourseDirectory.source_directory = "master"
c.CourseDirectory.db_url = "sqlite:///store/marks.db"
c.Exchange.root = "../post"
"""


@pytest.fixture
def root(tmp_path):
    folders = ["master/a", "graders", "reference", "submitted/ann", "store", ".git", "data/big"]
    files = {f"course/{folder}/file": b"1" for folder in folders}
    files |= {"course/nbgrader_config.py": CONFIG, "post/file": b"", "sets/file": b"2"}
    files |= {"course/attempts/1/file": b"", "course/replaced/ann/file": b""}
    files |= {"old/2025/nbgrader_config.py": b"", "old/2025/source/a/file": b""}
    write_folder(tmp_path / "top", files)
    return tmp_path / "top" / "course"


def name_folders(root, *names):
    (root / "course.toml").write_text(f"[sandbox]\nread_only = {json.dumps(names)}")


def test_named_folders_can_be_read_and_nothing_more(root):
    outside = root.parent / "sets"
    name_folders(root, "data/big", "data", str(outside))
    (root / "data" / "link").symlink_to(root / "graders" / "file")
    with contextlib.closing(Sandbox(root, required_abi())) as sandbox:
        with sandbox.child({}, Limits(), []) as child:
            for folder in (root / "data", "../data", "../../data", "../../../data"):
                assert child.request("test", f"int(open('{folder}/big/file').read())") == 1
            assert child.request("test", f"import os; os.listdir('{outside}') == ['file']")
            for attempt in ("link'", "../graders/file'", "big/file', 'a'", "new', 'w'"):
                with pytest.raises(Raised, match="PermissionError"):
                    child.request("test", f"open('../data/{attempt})")

        # To Landlock, this is what a file system that does not keep its inodes looks like.
        outside.rename(root.parent / "moved")
        outside.mkdir()
        with (
            pytest.raises(SandboxError, match=r"cannot use .*sets"),
            sandbox.child({}, Limits(), []),
        ):
            pass
    assert sorted(path.name for path in (root / "data").rglob("*")) == ["big", "file", "link"]


EXPOSING = (
    ". .. / master master/a graders reference submitted/ann store .git data/../graders alias "
    "../post ../old ../old/2025/source/a /proc attempts replaced/ann"
)


@pytest.mark.parametrize("name", EXPOSING.split())
def test_a_folder_that_would_give_something_away_is_refused(root, name):
    (root / "alias").symlink_to("submitted")
    name_folders(root, "data", name)
    with pytest.raises(CourseError, match="would let student code read"):
        read_only_folders(root)


def test_a_missing_folder_is_named(root):
    name_folders(root, "dta")
    with pytest.raises(CourseError, match="'dta', but there is no folder"):
        read_only_folders(root)


def test_the_trial_notices_that_nothing_is_denied(tmp_path):
    assert Trial(tmp_path, tmp_path, []).fault().startswith("can read")


@pytest.mark.parametrize("ask", [required_abi, best_confinement])
def test_without_libseccomp_nothing_runs(monkeypatch, ask):
    monkeypatch.setattr(seccomp, "LIBRARY", "libseccomp-absent.so")
    seccomp.library.cache_clear()
    with pytest.raises(UserError, match="apt install libseccomp2"):
        ask()


@pytest.mark.parametrize(
    "attempt",
    [
        "import urllib.request; urllib.request.urlopen(f'http://127.0.0.1:{port}')",
        "subprocess.run(['bash', '-c', f'echo > /dev/tcp/127.0.0.1/{port}'], check=True)",
        "socket.socket(socket.AF_INET6).connect(('::ffff:127.0.0.1', port))",
        "socket.socket(socket.AF_UNIX).connect(path)",
        "socket.socketpair()[0].connect(path)",
        "socket.socketpair(type=socket.SOCK_DGRAM)",
    ],
)
def test_a_site_on_this_machine_cannot_be_reached(warm, tmp_path, monkeypatch, attempt):
    monkeypatch.chdir(tmp_path)  # a socket's name has to be short
    with (
        socket.create_server(("127.0.0.1", 0)) as by_port,
        socket.create_server("site", family=socket.AF_UNIX) as by_path,
        warm.child({}, Limits(), []) as child,
    ):
        child.request("test", f"port = {by_port.getsockname()[1]}; import os, socket, subprocess")
        child.request("test", f"path = 'site'; os.chdir({str(tmp_path)!r})")
        with pytest.raises(Raised, match=r"Errno (13|38)|CalledProcessError"):
            child.request("test", attempt)
        for server in (by_port, by_path):
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                server.accept()


def under_ulimit(setting, *arguments, cwd):
    shell = ["bash", "-c", f'ulimit {setting} && exec "$@" 2>&1', "-"]
    return subprocess.run(
        shell + command("pgmlab", *arguments), cwd=cwd, stdout=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize("setting", ["-d 2048000", "-v 3000000", "-f 100000", "-t 100"])
def test_an_account_with_less_room_than_the_assignment_is_refused(course, setting):
    submit(course, "ada")
    done = under_ulimit(setting, "grade", cwd=course.root)
    assert done.returncode == 1 and f"`ulimit {setting[:2]}` allows" in done.stdout
    assert not list(course.root.glob("feedback/*/*/*"))


def test_the_sandbox_itself_refuses_too_little_room_and_takes_enough(course):
    notebook = submit(course, "ada")
    assert "`ulimit -d` allows 2000 MB" in (
        under_ulimit("-d 2048000", "check", notebook, cwd=course.root).stdout
    )
    assert under_ulimit("-d 3200000", "grade", cwd=course.root).returncode == 0
    assert list(course.root.glob(f"feedback/ada/{EX03}/*.html"))
