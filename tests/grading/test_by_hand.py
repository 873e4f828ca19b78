"""Personal numbers, follow-through marks, and proofs put in order."""

import numpy as np
import pytest

from graders.ex03_em_step import grader
from pgmlab.grading import Grader
from pgmlab.grading.selections import Ordering, Selection
from pgmlab.grading.work import LocalWork
from tests.notebooks import Draft, code, lost, mark_of

NAMES = ("hand_resp", "hand_weights", "hand_means")


def typed(identifier, slip=0):
    problem = grader.problem_for(identifier)
    resp = grader.criteria["hand_resp"].right(problem).round(3) * (1 - slip)
    later = [grader.criteria[name].formula(problem["x"], resp) for name in NAMES[1:]]
    values = zip(NAMES, [resp, *later], strict=True)
    return "\n".join(f"{name} = {np.round(value, 3).tolist()}" for name, value in values)


@pytest.mark.parametrize(
    ("line", "identifier"),
    [
        ("student_id = ' ZOË  Ab\\t12 '", "zoëab12"),
        ("student_id = 'zoe\\u0308ab12'", "zoëab12"),
        ("student_id = 20261234", "20261234"),
        ("student_id = ...", ""),
        ("student_id = unquoted", ""),
    ],
)
def test_answers_are_marked_on_the_numbers_that_the_student_saw(judge, ex03, line, identifier):
    result = judge(Draft(ex03, student_id=line, by_hand=typed(identifier)).files)
    assert (lost(result), result.identifier) == (set(), identifier)


def test_a_friends_numbers_fail_even_with_their_problem_pasted_in(judge, ex03):
    draft = Draft(ex03, student_id="student_id = 'mine'", by_hand=typed("a friend"))
    draft.above("by_hand", code("mine = personal_problem('a friend')[1]; PROBLEMS[:] = [mine]"))
    assert "test_hand_resp" in lost(judge(draft.files))


def test_a_slip_costs_once(judge, ex03):
    result = judge(Draft(ex03, by_hand=typed("model", slip=0.3)).files)
    assert lost(result) == {"test_hand_resp"}
    assert "follows correctly" in mark_of(result, "test_hand_means").message


@pytest.mark.parametrize(("first", "second"), [(1, 3), (-1, 1), (0, 0)])
def test_a_slip_that_happens_to_be_zero_or_one_is_followed_through(first, second):
    chain = Grader(__file__)
    chain.table = [{"a": 5}]

    @chain.by_hand(decimals=0)
    def start(a):
        """The first step."""
        return a

    @start.mistake
    def cancelled(a):
        """A known way to get 0."""
        return a - a

    @chain.by_hand(decimals=0)
    def end(start):
        """The second step."""
        return start * (2 * start + 1)

    assert end.mark(LocalWork({"start": first, "end": second})).status == "passed"


def test_filler_is_not_followed_through(judge, ex03):
    filler = "hand_resp = [0.5] * 3\nhand_weights = hand_means = [0.5] * 2"
    assert len(lost(judge(Draft(ex03, by_hand=filler).files))) == 3


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("DAB", "passed"),
        (["a", " d", "B"], "passed"),
        ("A -> D, then B", "passed"),
        ("ABD", "failed"),
        ("DB", "failed"),
        ("DABB", "failed"),
        ("DABC", "failed"),
        ("DABZ", "failed"),
        (3, "failed"),
        (..., "not_attempted"),
    ],
)
def test_any_order_that_respects_the_dependencies_is_right(answer, status):
    ordering = Ordering("order", "", {"D": "", "A": "", "B": "DA"}, {"C": "It is false."})
    assert ordering.mark(LocalWork({"order": answer})).status == status


def test_picking_every_choice_fails_with_the_reason():
    verdict = Selection("why", "", "B", {"A": "No."}).mark(LocalWork({"why": "AB"}))
    assert (verdict.status, verdict.hint) == ("failed", "No.")
