"""On Windows and macOS, which are simulated, a course can be managed and grading is refused."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import EX03, submit


def run_on(platform, *arguments, cwd):
    script = Path(__file__).with_name("other_system.py")
    command = [sys.executable, script, platform, *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_every_module_can_be_imported_on_windows(tmp_path):
    assert run_on("win32", "import-all", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_grading_is_refused(course, platform):
    done = run_on(platform, "grade", cwd=course.root)
    assert done.returncode and "cannot confine student code" in done.stderr


@pytest.mark.long
def test_a_course_can_be_managed_on_windows(course, tmp_path):
    assert run_on("win32", "init", "new", "--only", EX03, cwd=tmp_path).returncode == 0
    submit(course, "ann")
    for arguments in (["--help"], ["release"], ["status"]):
        assert run_on("win32", *arguments, cwd=course.root).returncode == 0
    assert "WSL" in run_on("win32", "grade", "--unconfined", cwd=course.root).stderr
