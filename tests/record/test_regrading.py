"""What is regraded, what a regrade keeps, and whose fault a failure is."""

import os

import pytest

from pgmlab.commands.summary import summary
from pgmlab.report.wording import note_in_words
from pgmlab.workflow.release import release
from tests.notebooks import WRONG_M_STEP
from tests.support import (
    EX03,
    cell_named,
    edit_notebook,
    give_mark,
    grade,
    scorecard_of,
    submit,
)

CRITERIA = f"graders/{EX03}/criteria.py"


def append(path, text):
    path.write_text(path.read_text() + text)


def edit_source(course, change):
    edit_notebook(course.source_notebooks(EX03)[0], change)


def feedback(course, student):
    return (course.feedback(student, EX03) / f"{EX03}.html").read_text()


def test_work_is_regraded_exactly_when_something_that_it_rests_on_has_changed(course):
    ada = submit(course, "ada")
    submit(course, "bo")
    handed_in = ada.read_bytes()
    assert grade(course).graded_now == {"ada", "bo"}
    assert ada.read_bytes() == handed_in

    os.utime(ada, (0, 0))
    (ada.parent / "timestamp.txt").write_text("2027-01-01 10:00:00 UTC")
    (course.root / "graders" / "other.py").write_text("# another assignment's\n")
    edit_source(course, lambda cells: cell_named(cells, "setup").update(execution_count=7))
    assert grade(course).graded_now == set()

    submit(course, "ada", m_step=WRONG_M_STEP)
    os.utime(ada, (0, 0))
    assert scorecard_of(course, "ada").score is None
    outcome = grade(course)
    assert outcome.graded_now == {"ada"}
    assert "ada: the automatic score moved from 10 to 8." in summary([outcome])

    for path in (CRITERIA, "reference/mixture.py"):
        append(course.root / path, "# corrected\n")
        assert grade(course).graded_now == {"ada", "bo"}


def test_a_failed_regrade_withdraws_the_old_score_but_not_a_persons_mark(course):
    path = submit(course, "ada")
    grade(course)
    give_mark(course, "ada", "interpretation", 2)
    good = path.read_bytes()

    path.write_bytes(good[:100])
    (card,) = grade(course).scorecards
    assert (card.status, card.score) == ("not_graded", None)
    assert "cut short" in feedback(course, "ada") and "/ 12" not in feedback(course, "ada")

    path.write_bytes(good)
    (card,) = grade(course).scorecards
    assert (card.status, card.score) == ("graded", 12)


def test_an_override_is_put_up_for_review_when_the_module_under_it_changes(course):
    module = submit(course, "ada", m_step="from mine import m_step").with_name("mine.py")
    module.write_text(WRONG_M_STEP)
    grade(course)
    for cell in ("test_new_means", "test_e_step"):
        give_mark(course, "ada", cell, 1)
    append(module, "\nTOLERANCE = 1")
    cells = grade(course).scorecards[0].cells
    assert [key for key in cells if cells[key].is_under_review] == [f"{EX03}/test_new_means"]


def test_a_persons_mark_is_put_up_for_review_only_where_its_answer_changed(course):
    students = ("other_cell", "rewrote", "new_picture", "overridden")
    for student in students:
        submit(course, student)
    grade(course)
    for student in students:
        give_mark(course, student, "interpretation", 1.5, "Nearly <b>there</b>.")
    give_mark(course, "overridden", "test_new_means", 1)
    give_mark(course, "overridden", "test_e_step", 2)

    submit(course, "other_cell", m_step=WRONG_M_STEP)
    submit(course, "overridden", m_step=WRONG_M_STEP)
    submit(course, "rewrote", interpretation="I give up.")
    picture = {"p.png": {"image/png": "AAAA"}}
    path = submit(course, "new_picture")
    edit_notebook(
        path, lambda cells: cell_named(cells, "interpretation").update(attachments=picture)
    )

    for _ in ("the regrade", "and one more"):
        found = {s.student: s for s in grade(course, force=True).scorecards}
        reviews = {
            student: [key.split("/")[1] for key, cell in s.cells.items() if cell.is_under_review]
            for student, s in found.items()
        }
        assert reviews == {
            "other_cell": [],
            "overridden": ["test_new_means"],
            "rewrote": ["interpretation"],
            "new_picture": ["interpretation"],
        }
    assert {s.cells[f"{EX03}/interpretation"].manual for s in found.values()} == {1.5}
    assert (found["other_cell"].status, found["other_cell"].score) == ("graded", 9.5)
    assert (found["rewrote"].status, found["rewrote"].score) == ("needs_marking", 10)
    assert "Nearly" in feedback(course, "other_cell")

    give_mark(course, "rewrote", "interpretation", 0)
    assert scorecard_of(course, "rewrote").status == "graded"


def test_a_corrected_assignment_loses_no_mark_and_no_score_exceeds_its_maximum(course):
    submit(course, "ada")
    submit(course, "blank", blank=True)
    grade(course)
    give_mark(course, "ada", "interpretation", 2, "Good.")
    original = course.source_notebooks(EX03)[0].read_bytes()

    def correct(cells):
        cell_named(cells, "interpretation")["metadata"]["nbgrader"]["points"] = 1
        cell_named(cells, "interpretation_question")["source"] = "Why is one fit poor?"
        cells.remove(cell_named(cells, "test_far_points"))

    edit_source(course, correct)
    changes = list(map(note_in_words, release(course, [EX03])[EX03]))
    assert "'test_far_points' is dropped." in changes
    assert any("'interpretation' is worth 1, not 2" in change for change in changes)
    ada, blank = grade(course).scorecards
    assert (ada.score, ada.max_score, ada.notes) == (10, 10, [])
    assert (blank.status, blank.score) == ("graded", 0)

    edit_source(course, lambda cells: cells.remove(cell_named(cells, "interpretation")))
    ada, _ = grade(course).scorecards
    assert (ada.status, ada.score, ada.max_score) == ("graded", 9, 9)

    course.source_notebooks(EX03)[0].write_bytes(original)
    ada, _ = grade(course).scorecards
    assert (ada.status, ada.score) == ("graded", 12)
    assert list(ada.comments.values()) == ["Good."]


@pytest.mark.parametrize(
    ("path", "addition", "told"),
    [
        (CRITERIA, "import nowhere", "cannot be loaded"),
        (CRITERIA, "m_step.reference = lambda x, r: 1 / 0", "ZeroDivisionError"),
        (f"graders/{EX03}/mistakes.py", "m_step.reference = means_over_n", "model solution fails"),
        (CRITERIA, "del grader.criteria['e_step']", "names 'e_step'"),
        (f"source/{EX03}/{EX03}.ipynb", "}", "not a readable notebook"),
    ],
)
def test_a_fault_in_the_course_is_never_a_students_zero(course, path, addition, told):
    submit(course, "ada")
    append(course.root / path, addition)
    outcome = grade(course)
    assert told in outcome.faults[0]
    assert [(s.status, s.score) for s in outcome.scorecards] == [("not_graded", None)]
    assert "not your fault" in feedback(course, "ada") and told not in feedback(course, "ada")


def test_a_submission_that_kills_its_worker_leaves_the_class_graded(course):
    append(
        course.root / "graders" / EX03 / "criteria.py",
        "import os\nchosen = grader.problem_for\n"
        "grader.problem_for = lambda who, _: os._exit(9) if who == 'bo' else chosen(who)\n",
    )
    for student in ("ada", "bo", "cy"):
        submit(course, student)
    assert [s.score for s in grade(course).scorecards] == [10, None, 10]


def test_identifiers_that_are_blank_shared_or_anothers_are_flagged_and_still_marked(course):
    typed = {"Ada L@uni.example": "' adal'", "bo": "'bo'", "cy": "'BO'", "di": "'x'", "ed": "''"}
    for student, identifier in typed.items():
        submit(course, student, student_id=f"student_id = {identifier}")
    found = grade(course).scorecards
    assert [card.score for card in found] == [10] * 5
    assert ["".join(map(note_in_words, card.flags)).split(".")[0] for card in found] == [
        "",
        "The identifier is shared with another submission",
        "The identifier is not the student's own, and is shared",
        "The identifier is not the student's own",
        "The identifier is blank",
    ]
    assert "identifier is blank" in feedback(course, "ed")
