import pytest

from tests.support import EX03, grade, run, scorecard_of, submit

pytestmark = pytest.mark.long


def test_a_submission_reads_the_shared_data(course):
    (course.root / "data").mkdir()
    (course.root / "data" / "name.txt").write_text("ann")
    (course.root / "course.toml").write_text("[sandbox]\nread_only = ['data']")
    submit(course, "ann", student_id="student_id = open('../../data/name.txt').read()")
    grade(course)
    assert scorecard_of(course, "ann").result.identifier == "ann"


def test_grading_refuses_to_share_the_solutions(course):
    (course.root / "course.toml").write_text("[sandbox]\nread_only = ['source']")
    submit(course, "ann")
    done = run("pgmlab", "grade", EX03, cwd=course.root, check=False)
    assert done.returncode and "would let student code read" in done.stdout
    assert "Traceback" not in done.stdout
