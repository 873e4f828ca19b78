"""A kill, a second run, an open gradebook or a full disk loses nothing."""

import contextlib
import os
import resource
import signal
import sqlite3
import subprocess
import time

import psutil
import pytest

from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import scorecards
from tests.notebooks import WRONG_M_STEP
from tests.support import EX03, command, grade, run, submit, wait_for

EXPECTED = {f"s{number:02}": 8 if number % 3 == 0 else 10 for number in range(16)}


@pytest.fixture
def classroom(course):
    template = {10: submit(course, "s01"), 8: submit(course, "s00", m_step=WRONG_M_STEP)}
    for student, score in EXPECTED.items():
        course.submitted(student, EX03).mkdir(parents=True, exist_ok=True)
        (course.submitted(student, EX03) / template[8].name).write_bytes(
            template[score].read_bytes()
        )
    return course


def start_grading(course, **options):
    return psutil.Popen(
        command("pgmlab", "grade"),
        cwd=course.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        **options,
    )


def scores(course):
    with open_gradebook(course) as gradebook:
        return {s.student: s.score for s in scorecards(course, gradebook, EX03)}


def wait_until(condition):
    wait_for(condition, seconds=300, pause=0.002)  # soon enough to catch it in mid-run


def kill_and_see_nothing_left(grading, how):
    family = grading.children(recursive=True)
    if how == signal.SIGINT:
        os.killpg(grading.pid, how)  # as the terminal does
    else:
        grading.send_signal(how)
    grading.communicate()

    def is_gone(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(lambda: all(map(is_gone, family)))


def test_killed_at_many_points_nothing_is_half_recorded_and_the_next_run_finishes(classroom):
    def count(pattern):
        return len(list(classroom.root.glob(pattern)))

    points = [
        lambda: len(grading.children()) >= 2,
        lambda: len(grading.children(recursive=True)) >= 5,
        *(lambda n=n: count("autograded/*") >= n for n in (1, 4, 7, 10, 13, 16)),
        *(lambda n=n: count("feedback/*/*/*.html") >= n for n in (1, 8)),
    ]
    for number, point in enumerate(points):
        grading = start_grading(classroom)
        wait_until(lambda: grading.poll() is not None or point())  # noqa: B023
        with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
            kill_and_see_nothing_left(grading, (signal.SIGKILL, signal.SIGINT)[number % 2])
        assert all(score in (None, EXPECTED[s]) for s, score in scores(classroom).items())

    run("pgmlab", "grade", cwd=classroom.root)
    assert scores(classroom) == EXPECTED
    assert count("feedback/*/*/*") == len(EXPECTED)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_student_code_and_its_files_do_not_outlive_a_killed_run(course, tmp_path, how):
    stubborn = "import subprocess\nsubprocess.Popen(['sleep', '600'])\nopen('started', 'w')"
    submit(course, "ada", m_step=f"{stubborn}\nwhile True: pass")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    grading = start_grading(course, env=os.environ | {"TMPDIR": str(temporary)})

    def has_started():
        assert grading.poll() is None, grading.communicate()[0]
        return any("started" in files for _, _, files in os.walk(temporary))

    wait_until(has_started)
    kill_and_see_nothing_left(grading, how)
    assert list(temporary.iterdir()) == []


def test_two_runs_at_once_beside_a_markers_open_transaction(classroom):
    marker = sqlite3.connect(classroom.root / "gradebook.db")
    marker.execute("insert into student (id) values ('added meanwhile')")
    runs = [start_grading(classroom) for _ in range(2)]
    wait_until(lambda: any(f.path.endswith("gradebook.db") for r in runs for f in r.open_files()))
    time.sleep(7)  # the marker outstays the 5 seconds after which SQLite gives up by default
    marker.commit()
    marker.close()
    outputs = [grading.communicate()[0] for grading in runs]
    assert [grading.returncode for grading in runs] == [0, 0], outputs
    assert scores(classroom) == EXPECTED | {"added meanwhile": None}


def test_when_the_gradebook_cannot_grow_it_says_so_and_loses_nothing(classroom):
    size = (classroom.root / "gradebook.db").stat().st_size + 20_000
    full_disk = start_grading(
        classroom, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, -1))
    )
    output = full_disk.communicate()[0]
    assert full_disk.returncode == 1 and "run this again" in output and "Traceback" not in output
    assert all(score in (None, EXPECTED[s]) for s, score in scores(classroom).items())
    grade(classroom, workers=3)
    assert scores(classroom) == EXPECTED
