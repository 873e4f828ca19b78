"""Marks stay with their work while an instructor looks after the course's folders."""

import shutil

import pytest

from pgmlab.commands.summary import summary
from pgmlab.course.folder import Course
from pgmlab.errors import CourseError, UserError
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import scorecards
from pgmlab.transports.lms.table import Upload
from pgmlab.workflow.class_list import import_class_list
from pgmlab.workflow.regroup import set_groups
from pgmlab.workflow.release import release
from pgmlab.workflow.term import excuse
from tests.support import (
    EX03,
    cell_named,
    edit_notebook,
    give_mark,
    grade,
    run,
    scorecard_of,
    status,
    submit,
)

COMMENT = "A comment that a person typed."


@pytest.fixture(scope="module")
def marked_once(pristine_course, tmp_path_factory):
    course = Course(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("kept") / "c"))
    for student in ("ada", "bo"):
        submit(course, student)
    grade(course)
    for student in ("ada", "bo"):
        give_mark(course, student, "interpretation", 2, COMMENT)
    return course


@pytest.fixture
def marked(marked_once, tmp_path):
    return Course(shutil.copytree(marked_once.root, tmp_path / "course"))


def standing(course, student="ada", name=EX03):
    card = scorecard_of(course, student, name)
    return card.status, card.score, list(card.comments.values())


def every_file(course):
    return {p: p.read_bytes() for p in course.root.rglob("*") if p.is_file() and p.suffix != ".pyc"}


def replace_in(course, path, old, new):
    text = (course.root / path).read_text()
    assert old in text
    (course.root / path).write_text(text.replace(old, new, 1))


NOTEBOOK, CRITERIA = f"source/{EX03}/{EX03}.ipynb", f"graders/{EX03}/criteria.py"
MARKED = ("graded", 12, [COMMENT])


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("reference/mixture.py", "\ndef ", "\n# A comment.\n\ndef "),
        (CRITERIA, '"""', '"""Reworded. '),
        (NOTEBOOK, '"# ', '"# Reworded '),
        (NOTEBOOK, "import numpy as np", "import numpy as np  # arrays"),
    ],
)
def test_a_change_that_cannot_move_a_mark_leaves_it_standing(marked, path, old, new):
    replace_in(marked, path, old, new)
    assert standing(marked) == MARKED
    assert scorecard_of(marked, "ada").is_outdated


def test_files_that_the_assignment_does_not_use_change_nothing(marked):
    for path in ("reference/unused.py", f"graders/{EX03}/answers.py", f"graders/{EX03}/notes.md"):
        (marked.root / path).write_text("x = 1")
    assert not scorecard_of(marked, "ada").is_outdated


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("reference/mixture.py", "\ndef ", "\nLIMIT = 1\ndef "),
        (f"graders/{EX03}/problems.json", "1", "2"),
        (NOTEBOOK, '"points": 2', '"points": 3'),
        (NOTEBOOK, "import numpy as np", "import cupy as np"),
    ],
)
def test_a_change_that_can_move_a_mark_withdraws_it(marked, path, old, new):
    replace_in(marked, path, old, new)
    assert standing(marked)[:2] == ("not_graded", None)


def test_marks_follow_a_renamed_notebook_and_are_still_tied_to_the_answer(marked):
    (marked.root / NOTEBOOK).rename(marked.source(EX03) / "em.ipynb")

    def rewrite(cells):
        cell_named(cells, "interpretation")["source"] = "Something else."

    edit_notebook(marked.submitted("bo", EX03) / f"{EX03}.ipynb", rewrite)
    assert "Their marks went with them" in summary([grade(marked)])
    assert standing(marked) == MARKED
    assert standing(marked, "bo") == ("needs_marking", 10, [COMMENT])


def test_marks_follow_a_renamed_assignment_and_are_named_until_they_can(marked):
    marked.source(EX03).rename(marked.source("homework"))
    release(marked, ["homework"])
    assert (
        f"The marks of {EX03}" in run("pgmlab", "export", "--out", "m.csv", cwd=marked.root).stdout
    )
    for student in ("ada", "bo"):
        marked.submitted(student, EX03).rename(marked.submitted(student, "homework"))
    assert f"It was called {EX03}" in summary([grade(marked, "homework")])
    assert standing(marked, name="homework") == MARKED


def test_marks_follow_a_renamed_student_and_a_vanished_folder_is_told(marked):
    marked.submitted("ada", EX03).parent.rename(marked.root / "submitted" / "cy")
    shutil.rmtree(marked.submitted("bo", EX03))
    outcome = grade(marked)
    assert {card.student: card.score for card in outcome.scorecards} == {"bo": 12, "cy": 12}
    assert "bo: The work that was graded is no longer in submitted/" in summary([outcome])


def test_work_that_moves_to_a_partners_folder_still_counts_for_both(marked):
    import_class_list(marked, Upload("class.csv", b"id\nada\nbo\ncy\n"))
    set_groups(marked, EX03, Upload("groups.csv", b"id,group\nada,pair\ncy,pair\n"))
    marked.submitted("ada", EX03).parent.rename(marked.root / "submitted" / "cy")
    assert {c.student: c.score for c in grade(marked).scorecards} == {"ada": 12, "bo": 12, "cy": 12}


def test_work_that_was_filed_under_a_classmate_moves_without_their_excuse(marked):
    import_class_list(marked, Upload("class.csv", b"id,name\nada,Ada Li\ncy,Cy Roy\n"))
    excuse(marked, EX03, "ada")
    marked.submitted("ada", EX03).parent.rename(marked.root / "submitted" / "cy")
    cards = {card.student: card for card in grade(marked).scorecards}
    assert (cards["ada"].status, cards["cy"].score, cards["cy"].is_excused) == (
        "excused",
        12,
        False,
    )


@pytest.mark.parametrize("left", [None, b""])
def test_a_lost_gradebook_is_not_made_anew(marked, left):
    gradebook = marked.root / "gradebook.db"
    gradebook.unlink()
    if left is not None:
        gradebook.write_bytes(left)
    before = every_file(marked)
    for command in (grade, lambda course: release(course, [EX03])):
        with pytest.raises(CourseError, match="Restore it from a backup"):
            command(marked)
    assert every_file(marked) == before


def test_a_gradebook_is_missed_even_before_anything_is_graded(course):
    (course.root / "gradebook.db").unlink()
    with pytest.raises(CourseError, match=r"move gradebook\.db\.made"):
        release(course, [EX03])


def test_asking_for_the_status_writes_nothing(marked, pristine_course, tmp_path):
    never_used = shutil.ignore_patterns("gradebook.db*")
    clone = Course(shutil.copytree(pristine_course.root, tmp_path / "clone", ignore=never_used))
    for course in (marked, clone):
        before = every_file(course)
        assert "Next:" in status(course, [EX03], True)
        assert every_file(course) == before


@pytest.mark.parametrize("name", ["which pgm?", "pgm 100%25", "a#b [1] {c}"])
def test_the_courses_path_can_hold_any_character(marked, name):
    moved = Course(marked.root.rename(marked.root.with_name(name)))
    assert standing(moved) == MARKED
    assert list(moved.root.parent.iterdir()) == [moved.root]


def test_nbgraders_commands_find_the_same_gradebook(marked):
    root = marked.root.rename(marked.root.with_name("which pgm?"))
    assert "ada" in run("nbgrader", "db", "student", "list", cwd=root).stdout
    assert list(root.parent.iterdir()) == [root]


def test_no_output_replaces_what_the_course_depends_on(marked, tmp_path):
    root = marked.root
    (tmp_path / "link.csv").symlink_to(root / "gradebook.db")
    (tmp_path / "elsewhere").symlink_to(root / "submitted")
    shutil.copy(root / "gradebook.db", tmp_path / "backup")
    inside = ["gradebook.db", "gradebook.db-journal", "course.toml", "nbgrader_config.json"]
    inside += [NOTEBOOK, CRITERIA, f"release/{EX03}/marks.csv", "a/../.pgmlab.lock"]
    (root / "data").mkdir()
    (root / "course.toml").write_text('[sandbox]\nread_only = ["data"]')
    inside += ["data/train.csv", "backups/before-update.zip", f"handouts/{EX03}.zip"]
    outside = ["link.csv", "backup", f"elsewhere/ada/{EX03}/marks.csv"]
    before = every_file(marked)
    for path in [root / name for name in inside] + [tmp_path / name for name in outside]:
        with pytest.raises(UserError, match="Choose another name"):
            marked.write_output(path, b"marks")
    assert every_file(marked) == before
    for content in (b"first", b"second"):
        marked.write_output(root / "marks.csv", content)
    assert (root / "marks.csv").read_bytes() == b"second"


def test_an_output_that_links_to_itself_is_refused(marked, tmp_path):
    (tmp_path / "loop.csv").symlink_to("loop.csv")
    with pytest.raises(UserError, match="leads back to itself"):
        marked.write_output(tmp_path / "loop.csv", b"marks")


def test_a_source_directory_that_is_not_there_is_named(marked):
    with (marked.root / "nbgrader_config.py").open("a") as config:
        config.write('c.CourseDirectory.source_directory = "master"\n')
    done = run("pgmlab", "grade", cwd=marked.root, check=False)
    assert done.returncode == 1 and "sets source_directory to 'master'" in done.stdout


def test_the_sources_may_be_in_a_folder_of_another_name(marked):
    (marked.root / "source").rename(marked.root / "master")
    with (marked.root / "nbgrader_config.py").open("a") as config:
        config.write('c.CourseDirectory.source_directory = "master"\n')
    assert "2 graded in full" in run("pgmlab", "status", cwd=marked.root / "master").stdout


def test_one_students_scorecard_is_the_same_alone(marked):
    with open_gradebook(marked) as gradebook:
        everyone = scorecards(marked, gradebook, EX03)
        assert scorecards(marked, gradebook, EX03, only=["bo"]) == everyone[1:]
