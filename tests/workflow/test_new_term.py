"""Next year's course."""

import pytest

from pgmlab.course.folder import Course
from pgmlab.course.seed import course_seed
from pgmlab.errors import UserError
from pgmlab.record.gradebook import open_gradebook, transaction
from pgmlab.record.rubric import Rubric
from pgmlab.sandbox.confinement import required_abi
from pgmlab.workflow.new_term import new_term
from pgmlab.workflow.release import drifted
from tests.support import EX03, edit_notebook, give_mark, grade, submit

STUDENT = "a-student-of-this-year"


def every_file(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_it_keeps_the_instructors_work_and_nothing_of_the_students(course, tmp_path):
    notebook = course.source_notebooks(EX03)[0]
    edit_notebook(notebook, lambda cells: cells[0].update(source="# My own title"))
    submit(course, STUDENT)
    grade(course)
    give_mark(course, STUDENT, "interpretation", 2, f"Well done, {STUDENT}.")
    with open_gradebook(course) as gradebook, transaction(gradebook):
        rubric = Rubric(gradebook, EX03, EX03, "interpretation")
        rubric.add("Draws a picture.", 0.5)
        rubric.update(rubric.items()[0].id, points=0.25)
        items = [(item.text, item.points) for item in rubric.items()]
    (course.root / "class.csv").write_text(STUDENT)
    (course.root / "course.toml").write_text("[late]\npercent_per_day = 5  # agreed in May\n")
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f'c.CourseDirectory.db_url = "sqlite:///{course.root}/gradebook.db"\n')
    before = every_file(course.root)

    made = new_term(Course(course.root), tmp_path / "next", required_abi())
    assert (made.redrawn, made.faults) == ([EX03], {})
    assert every_file(course.root) == before
    following = Course(tmp_path / "next")
    assert not any(STUDENT.encode() in data for data in every_file(following.root).values())
    assert "My own title" in (following.release(EX03) / notebook.name).read_text()
    assert "# agreed in May" in (following.root / "course.toml").read_text()
    assert course_seed(following.root) and not drifted(following, [EX03])
    table = f"graders/{EX03}/problems.json"
    assert (following.root / table).read_text() != (course.root / table).read_text()
    with open_gradebook(following) as gradebook:
        kept = Rubric(gradebook, EX03, EX03, "interpretation").items()
        assert [(item.text, item.points) for item in kept] == items and not gradebook.students
    seed = str(course_seed(following.root)).encode()
    assert not any(seed in data for data in every_file(following.release(EX03)).values())


def test_it_writes_over_nothing(course, tmp_path):
    for target in (course.root / "next", tmp_path):
        with pytest.raises(UserError, match="folder"):
            new_term(course, target, None)
