"""Choices whose options each student sees in an order of their own."""

import itertools
import json
from collections import Counter

import pytest

from graders.quiz import grader as quiz_grader
from pgmlab.audit.trials import TrialMaker, _grader_faults
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.demo.simulation import Simulated, simulate_answers
from pgmlab.grading import Grader
from pgmlab.grading.work import LocalWork
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.judge.pool import Job, Pool
from pgmlab.report.class_statistics import Question, named_mistakes
from pgmlab.sandbox.confinement import required_abi
from tests.support import REPOSITORY

ORDERS = ["".join(order) for order in itertools.permutations("ABCD")]
STUDENTS = [f"student-{n}" for n in range(12)]
QUESTION = "guide_role"


def choice_over(orders, right="B", name="why"):
    grader = Grader(__file__)
    grader.table = [{name: order} for order in orders]
    wrong = {option: f"Reason {n}." for n, option in enumerate("ABCD") if option not in right}
    grader.choice(name, "", right, wrong, because="It is so.", personal=True)
    return grader


def verdict_on(answer, order="CADB", right="B"):
    work = LocalWork({"why": answer, "PROBLEM_KEY": "someone"})
    return choice_over([order], right).criteria["why"].mark(work)


@pytest.mark.parametrize("answer", ["D", " d. ", ["D"], "(D)"])
def test_the_right_option_passes_under_the_students_letter_and_is_explained(answer):
    verdict = verdict_on(answer)
    assert (verdict.status, verdict.message) == ("passed", "You picked D. It is so.")


@pytest.mark.parametrize("order", ORDERS)
def test_a_mistake_is_named_by_the_option_and_told_in_the_students_letter(order):
    letter = "ABCD"[order.index("C")]
    verdict = verdict_on(letter, order)
    assert (verdict.status, verdict.mistake, verdict.message) == ("failed", "picked_C", "Reason 2.")
    assert verdict.hint.startswith(f"You picked {letter},")


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("B", "failed"),  # the right option's own letter
        ("ABCD", "failed"),
        ("DA", "failed"),
        ("E", "failed"),
        (3, "failed"),
        ("", "not_attempted"),
        (..., "not_attempted"),
    ],
)
def test_nothing_else_passes(answer, status):
    assert verdict_on(answer).status == status


@pytest.mark.parametrize(("answer", "passes"), [("DB", True), ("D", False), ("AB", False)])
def test_several_right_options_are_all_needed(answer, passes):
    assert (verdict_on(answer, right="AB").status == "passed") == passes


def test_an_ordinary_choice_explains_its_right_answer_too():
    grader = Grader(__file__)
    grader.choice("why", "", "B", {"A": "No."}, because="It is so.")
    assert grader.criteria["why"].mark(LocalWork({"why": "B"})).message == "It is so."


@pytest.mark.parametrize("problem", [{"why": "ABC"}, {"why": "AABC"}, {"why": 4}, {}])
def test_a_problem_without_an_order_of_the_options_is_turned_down(problem):
    assert choice_over(ORDERS).flaws(problem) == ["why is not an order of the letters ABCD"]


@pytest.fixture(scope="module")
def quiz():
    return read_source(Course(REPOSITORY), "quiz").assignment


@pytest.fixture(scope="module")
def marks_of(quiz):
    """From the answer cells to the marks of the nine questions."""
    names = {choice.name for choice in quiz_grader.personal}
    with Pool(REPOSITORY, required_abi(), workers=1) as pool:

        def marks(answers):
            result = pool.grade(Job(quiz, submission_with(quiz, answers)))
            return {mark.criterion: mark for mark in result.marks if mark.criterion in names}

        yield marks


def notebook_of(quiz, student):
    """The released cells that show the options, run for this student."""
    names = {"student_id": student}
    for cell in quiz.cells:
        if cell.name in ("self_check_tools", "personal_problems", "options", "your_order"):
            exec(cell.released, names)
    return names


def letter_of(quiz, student, words):
    shown = notebook_of(quiz, student)["my_options"](QUESTION)
    (letter,) = [letter for letter, text in shown.items() if words in text]
    return letter


def answering(student, letter, also=""):
    return {
        ("quiz", "student_id"): f"student_id = {student!r}",
        ("quiz", QUESTION): f"{also}\n{QUESTION} = {letter!r}",
    }


def test_the_text_that_a_student_picks_is_what_is_marked_and_grouped(quiz, marks_of):
    by_letter = {letter_of(quiz, student, "place of the prior"): student for student in STUDENTS}
    question = Question(QUESTION, "", 1, True)
    for letter, student in by_letter.items():
        question.marks[student] = marks_of(answering(student, letter))[QUESTION]
        question.scores[student] = question.marks[student].score

    (group,) = named_mistakes([question])
    assert len(group.students) == len(by_letter) > 2
    assert "a new prior" in group.mark.message


def test_a_neighbours_letter_fails_even_with_their_order_pasted_in(quiz, marks_of):
    letters = {letter_of(quiz, student, "suggests values"): student for student in STUDENTS}
    (own, student), (copied, neighbour), *_ = letters.items()
    pasted = f"mine = personal_problem({neighbour!r})[1]"
    assert marks_of(answering(student, own))[QUESTION].score == 1
    assert marks_of(answering(student, copied, pasted))[QUESTION].score == 0


def test_the_self_check_echoes_any_option_and_gives_no_verdict(quiz, capsys):
    names = notebook_of(quiz, "someone")
    for letter, text in names["my_options"](QUESTION).items():
        names["echo_choice"](QUESTION, letter.lower())
        assert capsys.readouterr().out == f"You picked {letter}. {text}\n"


def test_without_an_identifier_no_order_is_shown_or_answered(quiz, capsys):
    names = notebook_of(quiz, ...)
    names["show_options"](QUESTION)
    assert "A." not in capsys.readouterr().out
    with pytest.raises(AssertionError, match="identifier"):
        names["echo_choice"](QUESTION, "A")


def test_the_release_singles_out_no_option_and_any_fixed_letter_scores_chance(quiz):
    released = json.dumps([cell.released for cell in quiz.cells], ensure_ascii=False)
    texts = notebook_of(quiz, "someone")["OPTIONS"]
    for choice in quiz_grader.personal:
        assert texts[choice.name] == sorted(texts[choice.name], key=str.casefold)
        assert choice.options.because[:40] not in released
        places = Counter(pair for row in quiz_grader.table for pair in enumerate(row[choice.name]))
        assert set(places.values()) == {len(quiz_grader.table) / 4}


def test_the_audit_answers_under_several_identifiers(quiz):
    trials = list(TrialMaker(quiz).from_grader(choice_over(ORDERS, name=QUESTION)))
    assert [trial.mistake for trial in trials] == ["", "", "", "picked_A", "picked_C", "picked_D"]
    assert len({trial.changes["quiz", "student_id"] for trial in trials}) == 3


@pytest.mark.parametrize(
    ("orders", "fault"),
    [
        (ORDERS, None),
        ([order for order in ORDERS if "B" in order[:2]], "in 50% of the personal orders"),
        ([*ORDERS, "ABC"], "Personal problem 24: guide_role is not an order"),
    ],
)
def test_the_audit_reports_a_table_that_rewards_guessing_or_is_broken(quiz, orders, fault):
    grader = choice_over(orders, name=QUESTION)
    list(TrialMaker(quiz).from_grader(grader))  # a broken table must not stop it
    faults = list(_grader_faults(quiz, "quiz", grader))
    assert [fault in found for found in faults] == ([True] if fault else [])


def test_the_simulated_class_answers_in_each_students_own_letters(quiz, marks_of):
    students = [Simulated("able-1", 1, 1), Simulated("able-2", 1, 1), Simulated("lost", 0, 1)]
    first, second, lost = simulate_answers(quiz, REPOSITORY, students)
    slots = [("quiz", choice.name) for choice in quiz_grader.personal]

    assert [first[slot] for slot in slots] != [second[slot] for slot in slots]
    assert all(first[slot] != model_answers(quiz)[slot] for slot in slots)
    for answers in (first, second):
        assert [mark.score for mark in marks_of(answers).values()] == [1] * 9
    assert all(mark.mistake.startswith("picked_") for mark in marks_of(lost).values())
