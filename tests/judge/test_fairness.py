"""Right work earns its points however it is laid out, and nobody gets a second guess."""

import hashlib
import json
from dataclasses import replace

import pytest

from pgmlab.grading.problems import TABLE, table_in, table_text
from pgmlab.intake.files import SubmittedFiles
from pgmlab.judge.options import Options
from pgmlab.judge.pool import Job
from pgmlab.notes import NoteKind
from pgmlab.workflow.release import release
from tests.notebooks import RIGHT_M_STEP, WRONG_M_STEP, Draft, code, lost, mark_of, markdown
from tests.support import EX03, cell_named, edit_notebook, give_mark, grade, scorecard_of, submit

ON_OTHER_NUMBERS = {"test_hand_resp", "test_hand_means"}  # the weights follow through


def kinds(result):
    return {note.kind for note in result.notes}


def waiting(result):
    return {mark.name for mark in result.marks if mark.is_test and mark.score is None}


def test_a_second_number_is_no_second_guess(judge, ex03):
    draft = Draft(ex03).below("by_hand", code("globals()['hand_means'] = [70, 80]"))
    assert lost(judge(draft.files)) == {"test_hand_means"}


@pytest.mark.parametrize("before", ["pass", "del PROBLEM_KEY"])
def test_the_identifier_has_one_value(judge, ex03, before):
    """The numbers are right for `model`, whose key is set only after the first test."""
    theirs = "PROBLEM_KEY = 'model'"
    draft = Draft(ex03).below("by_hand", code(f"PROBLEM_KEY = 'ada'\n{before}"))
    result = judge(draft.below("test_hand_resp", code(theirs)).files)
    if before == "pass":
        assert result.identifier == "ada" and lost(result) == ON_OTHER_NUMBERS
        assert NoteKind.IDENTIFIER_CHANGED in kinds(result)
    else:
        assert result.identifier == "model" and "test_hand_means" not in lost(result)


def test_a_typo_costs_only_the_answer_that_has_it(judge, ex03):
    draft = Draft(ex03)
    draft["by_hand"]["source"] += "\nkept = hand_means\ndel hand_weights, hand_means"
    draft["by_hand"]["source"] += "\nhand_weights = [0.3 0.7\nhand_means = [\n  *kept,\n]"
    result = judge(draft.files)
    assert lost(result) == {"test_hand_weights"} and NoteKind.TYPO_LEFT_OUT in kinds(result)


def test_an_indented_answer_costs_nothing(judge, ex03):
    draft = Draft(ex03)
    draft["by_hand"]["source"] += "\nkept = hand_means\ndel hand_means\n    hand_means = kept"
    assert not lost(judge(draft.files))


GUARDED_IMPORT = "try:\n    from mine import *\nexcept ImportError:\n    pass"


@pytest.mark.parametrize(
    "load", ["from mine import *", "%run mine.py", "%run mine", GUARDED_IMPORT]
)
def test_a_stub_does_not_undo_what_a_file_defines(judge, ex03, load):
    stub = Draft(ex03, blank=True)["m_step"]["source"]
    draft = Draft(ex03, m_step=stub).below("setup", code(load))
    assert not lost(judge(draft.files | {"mine.py": RIGHT_M_STEP.encode()}))


def test_a_stub_does_not_undo_a_file_that_the_notebook_writes(judge, ex03):
    stub = Draft(ex03, blank=True)["m_step"]["source"]
    cells = code(f"%%writefile mine.py\n{RIGHT_M_STEP}"), code("from mine import *")
    assert not lost(judge(Draft(ex03, m_step=stub).below("setup", *cells).files))


def test_a_fix_below_the_self_check_may_come_from_a_file(judge, ex03):
    draft = Draft(ex03, m_step=WRONG_M_STEP).last(code("from mine import *"))
    result = judge(draft.files | {"mine.py": RIGHT_M_STEP.encode()})
    assert not lost(result) and kinds(result) == {NoteKind.DEFINED_BELOW}


def test_a_fix_below_the_self_check_counts_with_a_flag(judge, ex03):
    result = judge(Draft(ex03, m_step=WRONG_M_STEP).last(code(RIGHT_M_STEP)).files)
    assert not lost(result) and kinds(result) == {NoteKind.DEFINED_BELOW}


def test_two_versions_of_a_function_are_not_mixed(judge, ex03):
    other_half = RIGHT_M_STEP.replace("resp.mean", "resp.sum")
    result = judge(Draft(ex03, m_step=WRONG_M_STEP).last(code(other_half)).files)
    assert lost(result) == {"test_new_weights"}  # the later one earns more, and loses this


def test_experiments_that_share_a_variable_with_an_answer_leave_it_its_time(judge, ex03):
    runs = [code(f"run{n} = time.sleep(60 + len(config))") for n in range(9)]
    draft = Draft(ex03).starting("m_step", "assert config == {'axis': 0}")
    draft.below("setup", code("import time\nconfig = {}"), *runs, code("config.update(axis=0)"))
    result = judge(draft.files)
    assert not lost(result)
    # The time for scratch work holds two of the nine, or one on a busy machine.
    assert [note.kind for note in result.notes].count(NoteKind.LINE_STOPPED) in (1, 2)


def test_many_short_sleeps_use_up_the_time_too(judge, ex03):
    brief = replace(ex03, limits=replace(ex03.limits, notebook_seconds=0.6))
    naps = code("import time\n" + "time.sleep(0.03)\n" * 300)
    result = judge(Draft(ex03).below("setup", naps).files, brief)
    assert not lost(result) and NoteKind.OUT_OF_TIME in kinds(result)


def test_practice_does_not_learn_whether_a_number_is_right(pool, ex03):
    draft = Draft(ex03).below("by_hand", code("hand_means = [70, 80]\nhand_resp = 1"))
    result = pool.grade(Job(ex03, SubmittedFiles(draft.files), Options(practice=True)))
    assert result.is_practice and lost(result) == {"test_hand_resp"}
    assert mark_of(result, "test_hand_resp").form_error


def test_a_written_answers_digest_follows_its_notes_and_is_otherwise_as_ever(judge, ex03):
    def digest(draft):
        return mark_of(judge(draft.files), "interpretation").answer_digest

    plain = Draft(ex03, interpretation="See below.").below("by_hand", markdown("Elsewhere."))
    stored = hashlib.sha256(json.dumps([["See", "below."], {}]).encode()).hexdigest()[:16]
    assert digest(plain) == stored
    noted = [Draft(ex03, interpretation="See below.").last(markdown(text)) for text in "AB"]
    assert len({stored, *map(digest, noted)}) == 3


def test_a_picture_file_is_not_copied_into_every_cell_that_names_it(judge, ex03):
    draft = Draft(ex03).last(*(markdown(f"![{n}](p.png)") for n in range(200)))
    result = judge(draft.files | {"p.png": bytes(2**20)})
    assert 2**20 < len(json.dumps(result.notebooks)) < 15 * 2**20


def revised(assignment, name, edit):
    """The assignment after an edit of one cell, with both releases on record."""
    (old,) = assignment.notebooks
    cells = tuple(
        replace(cell, released=edit(cell.released)) if cell.name == name else cell
        for cell in old.cells
    )
    new = replace(old, cells=cells)
    releases = tuple({old.name: notebook.released} for notebook in (old, new))
    return replace(assignment, notebooks=(new,), earlier_releases=releases)


def other_table(text):
    return TABLE.sub(lambda m: m[1] + table_text(table_in(text)[:7]) + m[3], text)


def test_work_is_marked_on_a_released_table_that_it_holds_and_on_no_other(judge, ex03):
    first = revised(ex03, "personal_problems", other_table)
    now = replace(ex03, earlier_releases=first.earlier_releases)
    draft = Draft(first).without_labels()
    # Worked out from the table itself, so that the judge's choice of `mine` cannot help.
    row = int(hashlib.sha256(b"model").hexdigest(), 16) % 7
    (cell,) = (cell for cell in ex03.cells if cell.name == "personal_problems")
    by_hand = next(c for c in draft.cells if "hand_means =" in c["source"])
    by_hand["source"] = f"mine = {table_in(cell.released)[row]}\n{by_hand['source']}"
    result = judge(draft.files, now)
    assert not lost(result) and NoteKind.EARLIER_TABLE in kinds(result)
    assert lost(judge(draft.files, ex03)) == ON_OTHER_NUMBERS


@pytest.mark.parametrize(
    ("name", "edit", "to_a_person"),
    [
        ("m_step_statement", lambda text: text + " Sort them.", {"test_new_means"}),
        ("m_step", lambda text: text.replace("(K,)", "(K, 1)"), {"test_new_means"}),
        ("setup", lambda text: text + "\nOPTIONS = {'m_step': ['a']}", {"test_new_means"}),
        ("m_step_statement", lambda text: text.replace("3 points", "4 points"), set()),
        ("e_step_statement", lambda text: text + " Sort them.", set()),
        ("self_check_tools", lambda text: text + "\nMORE = 1", set()),
        ("practice_cases", lambda text: text + "\nMORE = {'m_step': 1}", set()),
        ("test_new_means", lambda text: text + "\n    pass", set()),
    ],
)
def test_a_failure_on_a_changed_question_goes_to_a_person(judge, ex03, name, edit, to_a_person):
    now = revised(ex03, name, edit)
    old_copy = Draft(ex03, m_step=WRONG_M_STEP)
    assert waiting(judge(old_copy.files, now)) == to_a_person
    if to_a_person:
        assert waiting(judge(old_copy.without_labels().files, now)) == to_a_person
        new_copy = Draft(now, blank=True).starting("m_step", "return 0, 0")
        assert not waiting(judge(new_copy.files, now))


def test_a_question_reworded_after_the_hand_out_waits_for_a_marker(course):
    submit(course, "ada", m_step=WRONG_M_STEP, interpretation="YOUR ANSWER HERE")

    def reword(cells):
        cell_named(cells, "m_step_statement")["source"] += " Sort them."

    edit_notebook(course.source_notebooks(EX03)[0], reword)
    release(course, [EX03])
    (card,) = grade(course).scorecards
    assert (card.status, card.score) == ("needs_marking", 8)
    give_mark(course, "ada", "test_new_means", 2)
    assert (scorecard_of(course, "ada").status, scorecard_of(course, "ada").score) == ("graded", 10)
