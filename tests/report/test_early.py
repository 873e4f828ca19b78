"""What a student may see before the return."""

import json
from dataclasses import replace

import pytest

from pgmlab.assignment import Assignment, Cell, Notebook
from pgmlab.errors import CourseError
from pgmlab.intake.files import SubmittedFiles
from pgmlab.judge.pool import Job
from pgmlab.judge.result import CellResult, Result
from pgmlab.limits import Limits
from pgmlab.report.early import EarlyFeedback, early_feedback, early_options
from tests.notebooks import WRONG_M_STEP
from tests.support import files_of

WRONG_BY_HAND = "hand_resp = [0.1, 0.2, 0.3]\nhand_weights = [0.9, 0.1]\nhand_means = [7, 9]"


def showing(assignment, shows):
    metadata = {"pgmlab": {"early_feedback": shows}}
    notebooks = tuple(replace(nb, metadata=metadata) for nb in assignment.notebooks)
    return replace(assignment, notebooks=notebooks)


@pytest.fixture
def early(pool, ex03):
    def judged(assignment=ex03, options=None, **answers):
        files = SubmittedFiles(files_of(assignment, **answers))
        job = Job(assignment, files, options or early_options(assignment))
        return early_feedback(assignment, pool.grade(job))

    return judged


def line(early, name):
    return next(line for line in early.criteria if line.name == name)


@pytest.mark.parametrize("practice", [True, False])
def test_right_and_wrong_numbers_look_the_same(early, ex03, practice):
    options = replace(early_options(ex03), practice=practice)
    right = early(options=options)
    assert right == early(options=options, by_hand=WRONG_BY_HAND)
    assert line(right, "test_hand_resp").status == "received" and right.score is None


def test_a_function_gets_its_verdict_and_diagnosis_in_every_form(early):
    shown = early(m_step=WRONG_M_STEP)
    assert line(shown, "test_e_step").status == "passed"
    assert line(shown, "test_new_means").status == "failed"
    data = json.dumps(shown.to_json())
    for form in (data, shown.as_text(), shown.as_html(), shown.as_page("ada")):
        assert "divided by the number of points" in form
    assert EarlyFeedback.from_json(json.loads(data)) == shown


def test_an_assignment_can_show_everything_or_nothing(early, ex03):
    everything = early(showing(ex03, "everything"), by_hand=WRONG_BY_HAND)
    assert (everything.score, everything.max_score) == (7, 10)
    assert line(everything, "test_hand_resp").status == "failed"
    exam = showing(ex03, "nothing")
    assert early(exam) == early(exam, m_step=WRONG_M_STEP) == EarlyFeedback(ex03.name, "nothing")
    with pytest.raises(CourseError, match="nothing, verdicts, everything"):
        early_options(showing(ex03, "all"))


def test_the_form_of_a_number_is_checked(early):
    shown = early(by_hand="hand_resp = [0.1, 0.2]\nhand_weights = ...")
    assert line(shown, "test_hand_resp").status == "malformed"
    assert "(3,)" in line(shown, "test_hand_resp").message
    assert line(shown, "test_hand_weights").status == "not_attempted"


def one_test(source="assert f()", released="assert f()", is_practice=False, **fields):
    cell = Cell("id", "code", "test", "t", 1, True, source, released)
    assignment = Assignment("a", (Notebook("a", (cell,), {}),), {}, Limits())
    mark = CellResult("a", "t", "T", 1, "failed", 0, True, message="Told.", **fields)
    return early_feedback(assignment, Result(marks=[mark], is_practice=is_practice))


def test_a_plain_test_is_shown_only_if_none_of_it_is_hidden():
    assert one_test().criteria[0].status == "failed"
    hidden = one_test(source="assert f()\nassert g()")
    assert hidden.criteria[0].status == "withheld" and "Told" not in hidden.as_text()


def test_a_sampler_is_shown_only_from_practice_inputs():
    sampler = {"source": "hidden", "kind": "random"}
    assert one_test(**sampler).criteria[0].status == "withheld"
    shown = one_test(**sampler, is_practice=True)
    for form in (shown.as_text(), shown.as_html()):
        assert "provisional" in form and "Told." in form


def test_a_located_expression_is_marked_and_stays_text():
    shown = one_test(kind="function", diagnosis="located", excerpt=["    return ", "a<b", " & c"])
    assert "return <mark>a&lt;b</mark> &amp; c" in shown.as_html()
    code, carets = shown.as_text().splitlines()[-2:]
    assert carets.index("^^^") == code.index("a<b")


def test_a_fault_of_the_course_is_not_quoted(ex03):
    fault = Result(cause="graders/ex03.py: expected 0.731", is_course_fault=True)
    assert "0.731" not in early_feedback(ex03, fault).as_page("ada")
