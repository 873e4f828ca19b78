"""The command, as an instructor types it."""

import errno
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from pgmlab.course.folder import Course
from pgmlab.sandbox.seccomp import ALLOW, ERRNO, Filter, Rule
from tests.notebooks import RIGHT_M_STEP, WRONG_M_STEP
from tests.support import EX03, REPOSITORY, command, give_mark, read_csv, run, submit

ODD_IDS = ["Zoë O'Neil, Jr.", "a.b@uni.example", "[g*1] (2)", "=1+1", "<b>{x}%s"]


def test_grade_export_and_show_with_every_status_and_odd_ids(course):
    for student in ODD_IDS:
        submit(course, student)
    submit(course, "unreadable").write_bytes(b"")
    submit(course, "blank", blank=True).parent.with_name("Ex3").mkdir()
    run("nbgrader", "db", "student", "add", "absent", "--last-name=Smith, Jr.", cwd=course.root)

    output = run("pgmlab", "grade", cwd=course.root / "source", PATH="/usr/bin:/bin").stdout
    assert "unreadable: NOT GRADED" in output and "blank: The notebook is blank" in output
    assert "/<assignment>/: blank/Ex3" in output
    give_mark(course, ODD_IDS[0], "interpretation", 1.5)

    run("pgmlab", "export", "--out", "marks.csv", cwd=course.root)
    rows = read_csv(course.root / "marks.csv")
    assert list(rows[0]) == ["student", "assignment", "status", "score", "max_score"]
    assert {row["student"]: (row["status"], row["score"]) for row in rows} == {
        **dict.fromkeys([*ODD_IDS[1:3], "'=1+1", ODD_IDS[4]], ("needs_marking", "10")),
        ODD_IDS[0]: ("graded", "11.5"),
        "unreadable": ("not_graded", ""),
        "blank": ("graded", "0"),
        "absent": ("missing", ""),
    }

    run("nbgrader", "export", cwd=course.root)
    theirs = {row["student_id"]: row for row in read_csv(course.root / "grades.csv")}
    assert (theirs["absent"]["last_name"], theirs["absent"]["score"]) == ("Smith, Jr.", "")
    assert [theirs[s]["score"] for s in (ODD_IDS[0], "unreadable", "blank")] == ["11.5", "", "0.0"]

    shown = run("pgmlab", "show", "ex03", ODD_IDS[0], cwd=course.root).stdout
    assert f"File: {EX03}.ipynb (SHA-256" in shown and "A person gave 1.5 of 2" in shown


def test_check_prints_feedback_and_records_nothing(course):
    path = submit(course, "ada", m_step=WRONG_M_STEP)
    path = path.rename(course.root / "mine.ipynb")
    before = {file: file.read_bytes() for file in course.root.rglob("*") if file.is_file()}
    output = run("pgmlab", "check", path, cwd=course.root).stdout
    assert "8 of 10 automatic points" in output and "divided by the number of points" in output
    assert {file: file.read_bytes() for file in course.root.rglob("*") if file.is_file()} == before


def test_check_takes_the_modules_that_the_notebook_imports_and_theirs(course):
    path = submit(course, "ada", m_step="from mine import m_step")
    path.with_name("mine.py").write_text("from tools.steps import m_step")
    (path.parent / "tools").mkdir()
    (path.parent / "tools" / "steps.py").write_text(RIGHT_M_STEP)
    assert "10 of 10" in run("pgmlab", "check", path, cwd=course.root).stdout


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["grade", "ex3_em"], f"Did you mean: {EX03}"), (["init", "."], "Nothing was overwritten")],
)
def test_errors_say_what_to_do(course, arguments, advice):
    done = run("pgmlab", *arguments, cwd=course.root, check=False)
    assert done.returncode == 1 and advice in done.stdout


def test_outside_a_course_it_says_how_to_make_one(tmp_path):
    assert "pgmlab init DIR" in run("pgmlab", "grade", cwd=tmp_path, check=False).stdout


def test_help_imports_nothing_heavy():
    script = "import sys, pgmlab.cli; print({'numpy', 'nbgrader', 'rich'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_without_landlock_grade_refuses_but_the_flag_and_check_work(course):
    def without_landlock(*words):
        rules = Filter([Rule("landlock_create_ruleset", ERRNO | errno.ENOSYS)], ALLOW)
        return subprocess.run(
            command(*words), cwd=course.root, capture_output=True, text=True, preexec_fn=rules.load
        )

    path = submit(course, "ada")
    for refused in (["pgmlab", "grade"], ["nbgrader", "autograde", EX03]):
        done = without_landlock(*refused)
        assert done.returncode == 1 and "pgmlab grade --unconfined" in done.stderr
    assert not (course.root / "autograded").exists()
    assert "10 of 10" in without_landlock("pgmlab", "check", path).stdout
    assert "10.0/12" in without_landlock("pgmlab", "grade", "--unconfined").stdout


def test_the_demo_runs_from_a_wheel_whose_copy_of_the_course_students_cannot_read(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=REPOSITORY, check=True)
    installed = tmp_path / "installed"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)

    def pgmlab(*arguments):
        return run("pgmlab", *arguments, cwd=tmp_path, PYTHONPATH=str(installed)).stdout

    told = pgmlab("demo")
    assert "Worth a look: simulated-04 and simulated-17" in told
    finals = [row["final"] for row in read_csv(tmp_path / "demo" / "final.csv")]
    assert 15 < len([final for final in finals if final]) < 30
    page = told.split("feedback:\n")[1].split("\n")[0].strip()
    assert Path(page).exists()
    rows = read_csv(tmp_path / "demo" / "marks.csv")
    assert len(rows) == 4 * 30
    assert {row["status"] for row in rows} == {"graded", "needs_marking", "not_graded", "missing"}
    assert len({row["score"] for row in rows}) > 8

    course = Course(tmp_path / "demo")
    secret = installed / "pgmlab" / "_course" / "reference" / "mixture.py"
    thief = submit(course, "thief", m_step=f"def m_step(x, resp):\n    open({str(secret)!r})")
    assert secret.exists()
    assert "PermissionError" in pgmlab("check", thief)
