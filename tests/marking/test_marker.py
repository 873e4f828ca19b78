"""The rules of marking, on a real gradebook."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.marking.comments import reusable_comments
from pgmlab.marking.marker import Conflict, Marker
from pgmlab.marking.questions import find_question
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.sheet import Sheet
from pgmlab.record.tables.grading import results
from pgmlab.report.wording import note_in_words
from pgmlab.workflow.feedback import refresh_feedback
from pgmlab.workflow.release import release
from tests import support
from tests.marking.classroom import BLANK, PROVERS, WEEK, cell_of, edit_proof, submit

ONE, TWO, THREE = PROVERS[:3]


@contextlib.contextmanager
def marker_at(course, cell="proof", name="first"):
    question = find_question(read_source(course, WEEK).assignment, f"{WEEK}/{cell}")
    with open_gradebook(course) as gradebook:
        yield Marker(Sheet(gradebook, WEEK, WEEK, question.cell), name, tab=name)


def answer_of(marker, student):
    return next(answer for answer in marker.sheet.answers() if answer.student == student)


def look(marker, student):
    answer = answer_of(marker, student)
    return answer.id, answer.revision


def tick(marker, student, *numbers):
    for number in numbers:
        marker.toggle(*look(marker, student), marker.rubric.items()[number - 1].id)


def feedback_of(course, student):
    refresh_feedback(course, WEEK)
    return (course.feedback(student, WEEK) / f"{WEEK}.html").read_text()


def test_items_add_up_in_nbgraders_gradebook_and_undo_walks_back(week):
    with marker_at(week) as marker:
        tick(marker, ONE, 1, 2, 3, 1)
        marker.set_comment(*look(marker, ONE), "Tidy.")
    with open_gradebook(week) as gradebook:
        grade = gradebook.find_grade("proof", WEEK, WEEK, ONE)
        assert (grade.score, grade.needs_manual_grade) == (3, False)
        assert gradebook.find_comment("proof", WEEK, WEEK, ONE).comment == "Tidy."
    with marker_at(week) as marker:
        for score in (3, 4, 3, 1, None):
            assert marker.undo() == answer_of(marker, ONE).id
            assert (answer_of(marker, ONE).cell.score, answer_of(marker, ONE).decision.comment) == (
                score,
                "",
            )
        with pytest.raises(UserError, match="nothing to undo"):
            marker.undo()
    assert cell_of(week, ONE).is_waiting


def test_a_comment_alone_is_no_mark_and_is_reusable(week):
    with marker_at(week) as marker:
        marker.set_comment(*look(marker, ONE), "Why?\n\nName the inequality.")
        marker.reuse_comment(*look(marker, TWO), "Name the inequality.")
        assert reusable_comments(marker.sheet.answers()) == ["Name the inequality.", "Why?"]
        marker.reuse_comment(*look(marker, ONE), "Why?")
        assert answer_of(marker, ONE).decision.comment == "Name the inequality."
    assert cell_of(week, TWO).score is None


@pytest.mark.parametrize("score", [-1, 4.5, float("nan"), float("inf")])
def test_a_score_out_of_range_is_refused(week, score):
    with marker_at(week) as marker, pytest.raises(UserError, match="from 0 to 4"):
        marker.set_score(*look(marker, ONE), score, "")


def test_new_points_rescore_holders_up_to_the_maximum_and_outlast_release_and_grade(week):
    def scores():
        return [cell_of(week, student).manual for student in (ONE, TWO, THREE)]

    with marker_at(week) as marker:
        tick(marker, ONE, 1, 2, 3)
        tick(marker, TWO, 1)
        marker.set_score(*look(marker, TWO), 1.5, "")
        tick(marker, THREE, 2)
        assert marker.set_points(marker.rubric.items()[0].id, 1, 2) == 1
    assert scores() == [4, 2.5, 2]
    release(week, [WEEK])
    support.grade(week, WEEK, force=True, includes={TWO}.__contains__)
    assert scores() == [4, 2.5, 2]
    with marker_at(week) as marker:
        assert marker.rubric.items()[0].points == 2
        marker.undo()
    assert scores() == [4, 1.5, 2]


def test_editing_the_sources_rubric_rescores_and_loses_no_mark(week):
    with marker_at(week) as marker:
        tick(marker, ONE, 2)
        tick(marker, TWO, 3)
    edit_proof(week, "(2) Applies Jensen's inequality the", "(3) Applies Jensen's inequality, the")
    edit_proof(week, "- (1) Says when the bound is tight.")
    told = " ".join(map(note_in_words, release(week, [WEEK])[WEEK]))
    assert "rescored 1 mark" in told and "still counts in 1 mark" in told
    assert (cell_of(week, ONE).score, cell_of(week, TWO).score) == (3, 1)
    assert "rubric" not in " ".join(map(note_in_words, release(week, [WEEK])[WEEK]))


def test_a_mark_above_a_lowered_maximum_waits_for_review(week):
    with marker_at(week) as marker:
        tick(marker, ONE, 1, 2, 3)
    edit_proof(week, points=3)
    release(week, [WEEK])
    with marker_at(week) as marker:
        assert answer_of(marker, ONE).needs_review
        marker.confirm(*look(marker, ONE))
        assert (cell_of(week, ONE).manual, cell_of(week, ONE).is_waiting) == (3, False)
        marker.undo()
    assert (cell_of(week, ONE).score, cell_of(week, ONE).is_too_high) == (3, True)


def test_added_items_deduct_and_task_cells_take_marks(week):
    with marker_at(week, "talk") as marker:
        marker.add_item("Clear", 3)
        marker.add_item("Ran over time", -1)
        tick(marker, ONE, 1, 2)
        tick(marker, TWO, 2)
        marker.set_comment(*look(marker, ONE), "Well spoken.")
    release(week, [WEEK])
    assert [cell_of(week, student, "talk").score for student in (ONE, TWO)] == [2, 0]
    page = feedback_of(week, ONE)
    assert "Ran over time" in page and "Well spoken." in page


def test_of_two_markers_at_one_instant_one_is_told(week):
    barrier = Barrier(2)

    def mark(score):
        with marker_at(week, name=str(score)) as marker:
            seen = look(marker, ONE)
            barrier.wait(60)
            with contextlib.suppress(Conflict):
                marker.set_score(*seen, score, "")
                return score
        return None

    with ThreadPoolExecutor(2) as pool:
        saved = [score for score in pool.map(mark, (1, 2)) if score]
    assert saved == [cell_of(week, ONE).score]


def test_neither_undo_nor_points_overwrite_another_marker(week):
    with marker_at(week) as first, marker_at(week, name="second") as second:
        tick(first, TWO, 1)
        tick(first, ONE, 1)
        tick(second, ONE, 2)
        with pytest.raises(Conflict):
            first.undo()
        first.undo()
        item = first.rubric.items()[1].id
        second.set_points(item, 2, 1.5)
        with pytest.raises(Conflict, match=r"worth 1\.5"):
            first.set_points(item, 2, 3)
    assert (cell_of(week, ONE).score, cell_of(week, TWO).score) == (2.5, None)


def test_a_score_from_formgrader_replaces_the_items(week):
    with marker_at(week) as marker:
        tick(marker, ONE, 1)
        seen, item = look(marker, ONE), marker.rubric.items()[0].id
        support.give_mark(week, ONE, "proof", 3.5, name=WEEK)
        with pytest.raises(Conflict):
            marker.toggle(*seen, item)
        marker.set_points(item, 1, 2)
    assert cell_of(week, ONE).score == 3.5
    assert "Writes the evidence" not in feedback_of(week, ONE)


def test_blanks_are_settled_together_but_not_over_a_mark(week):
    with marker_at(week) as marker:
        marker.set_score(*look(marker, BLANK[0]), 2, "Handed in on paper.")
        assert marker.settle_blanks("Nothing here.") == 1
        assert [answer_of(marker, student).cell.manual for student in (*BLANK, ONE)] == [2, 0, None]
        marker.undo()
        assert [answer_of(marker, student).cell.manual for student in BLANK] == [2, None]


def test_an_override_needs_a_reason_and_survives_a_regrade(week):
    with marker_at(week, "test_double") as marker:
        with pytest.raises(UserError, match="reason"):
            marker.set_score(*look(marker, ONE), 1, " ")
        marker.set_score(*look(marker, ONE), 1, "Half for the method.")
    support.grade(week, WEEK, force=True, includes={ONE}.__contains__)
    assert cell_of(week, ONE, "test_double").score == 1
    page = feedback_of(week, ONE)
    assert "Half for the method." in page and "replaced the automatic mark of 2" in page
    with marker_at(week, "test_double") as marker:
        marker.set_score(*look(marker, ONE), None, "Half for the method.")
    assert cell_of(week, ONE, "test_double").score == 2
    assert "Half for the method." not in feedback_of(week, ONE)


def test_an_answer_that_changed_under_a_mark_is_reviewed(week):
    with marker_at(week) as marker:
        tick(marker, ONE, 1, 2)
        seen = look(marker, TWO)
    for student in (ONE, TWO):
        submit(week, student, proof="I give up.")
    support.grade(week, WEEK)
    assert "Writes the evidence" not in feedback_of(week, ONE)
    with marker_at(week) as marker:
        with pytest.raises(Conflict):
            marker.set_score(*seen, 4, "")
        marker.set_comment(*look(marker, ONE), "What happened?")
        marker.set_points(marker.rubric.items()[0].id, 1, 0.5)
        assert cell_of(week, ONE).is_under_review
        marker.confirm(*look(marker, ONE))
        assert cell_of(week, ONE).score == 2.5
        marker.undo()
    assert cell_of(week, ONE).is_under_review


def test_work_that_is_not_graded_is_left_out_whatever_a_result_holds(week):
    submit(week, TWO).write_text("not a notebook")
    support.grade(week, WEEK)
    with marker_at(week) as marker:
        result = support.scorecard_of(week, ONE, WEEK).result
        result.marks[0].distance = float("inf")
        marker.gradebook.db.execute(
            results.update().filter_by(student=ONE).values(result=result.to_json())
        )
        students = {answer.student for answer in marker.sheet.answers()}
    assert ONE in students and TWO not in students


def test_feedback_follows_the_items_even_when_the_score_stays(week):
    def has(page, text):
        return "✓" in next(row for row in page.splitlines() if text in row)

    with marker_at(week) as marker:
        tick(marker, ONE, 1)
        before = feedback_of(week, ONE)
        tick(marker, ONE, 3, 1)
    after = feedback_of(week, ONE)
    assert has(before, "Writes the evidence") and not has(before, "is tight")
    assert has(after, "is tight") and not has(after, "Writes the evidence")
