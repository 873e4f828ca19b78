"""Cells that are copied, cut, moved, retyped or stripped of their labels."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.intake.files import SubmittedFiles
from pgmlab.judge.pool import Job, Pool
from pgmlab.sandbox.confinement import required_abi
from tests.notebooks import FULL, WRONG_M_STEP, Draft, code, lost, mark_of, markdown, notes_of
from tests.support import REPOSITORY

M_STEP_TESTS = {"test_new_weights", "test_new_means"}
ANSWERS = ["student_id", "by_hand", "responsibilities", "m_step", "interpretation"]
GIVEN = ["setup", "self_check_tools", "personal_problems", "your_numbers", "test_e_step"]


def written(result):
    (notebook,) = result.notebooks.values()
    return next(cell for cell in notebook["cells"] if cell["id"] == "interpretation")


def test_an_untouched_model_has_nothing_to_report(judge, ex03):
    result = judge(Draft(ex03).files)
    assert (result.automatic_score, notes_of(result)) == (FULL, [])


def test_a_blank_notebook_scores_zero_and_is_flagged(judge, ex03):
    result = judge(Draft(ex03, blank=True).files)
    assert {(m.status, m.score) for m in result.marks if m.points} == {("not_attempted", 0)}
    assert "blank" in notes_of(result)[0]


def test_only_the_answers_in_a_new_notebook_are_enough(judge, ex03):
    draft = Draft(ex03)
    draft.cells[:] = [
        code("\n".join(draft[name]["source"] for name in ("m_step", "responsibilities")))
    ]
    result = judge({"Untitled.ipynb": draft.content})
    assert lost(result) == {"test_hand_resp", "test_hand_weights", "test_hand_means"}


def test_a_stub_left_below_does_not_undo_an_answer_written_above(judge, ex03):
    stub = Draft(ex03, blank=True)["m_step"]["source"]
    draft = Draft(ex03)
    draft["responsibilities"]["source"] += "\n" + draft["m_step"]["source"]
    draft["m_step"]["source"] = stub + "\n# see above"
    assert not lost(judge(draft.files))


def test_a_cell_split_inside_a_function_is_joined(judge, ex03):
    draft = Draft(ex03)
    draft["m_step"]["source"], lower = draft["m_step"]["source"].rsplit("\n", 1)
    assert not lost(judge(draft.below("m_step", draft.copy_of("m_step", source=lower)).files))


@pytest.mark.parametrize(("side", "lost_marks"), [("above", set()), ("below", {"test_new_means"})])
def test_of_two_definitions_the_later_wins_and_is_flagged(judge, ex03, side, lost_marks):
    result = judge(getattr(Draft(ex03), side)("m_step", code(WRONG_M_STEP)).files)
    assert lost(result) == lost_marks
    assert any("`m_step` is defined more than once" in note for note in notes_of(result))


def test_a_first_attempt_stays_above_an_answer_that_was_dragged_down(judge, ex03):
    draft = Draft(ex03)
    draft.below("test_new_weights", code(WRONG_M_STEP), draft.take("m_step"))
    assert not lost(judge(draft.files))


def test_a_helper_at_the_very_end_is_found_and_each_version_serves_its_own_answer(judge, ex03):
    draft = Draft(ex03).starting("responsibilities", "assert step() == 1")
    draft.starting("m_step", "assert step() == TWO[0]")
    draft.below("test_far_points", code("def step(): return 1"))
    draft.above("m_step", code("def step(): return 2")).last(code("TWO = []\nTWO.append(2)"))
    assert not lost(judge(draft.files))


def test_an_import_added_to_a_read_only_cell_is_kept_but_not_an_edit(judge, ex03):
    draft = Draft(ex03).starting("m_step", "assert prod([2]) == 2")
    draft["setup"]["source"] += "\nfrom math import prod\nnp = None"
    result = judge(draft.files)
    assert not lost(result)
    assert "restored: setup" in notes_of(result)[0]


@pytest.mark.parametrize(
    "where", ["below the stub", "above the stub", "in the question", "as code"]
)
def test_a_written_answer_beside_its_cell_reaches_the_marker(judge, ex03, where):
    draft, text = Draft(ex03, blank=True), "It is only a local maximum."
    if where == "in the question":
        draft["interpretation_question"]["source"] += f"\n\n{text}"
    elif where == "above the stub":
        draft.above("interpretation", markdown(text))
    else:
        draft.below("interpretation", code(f"# {text}") if where == "as code" else markdown(text))
    result = judge(draft.files)
    assert mark_of(result, "interpretation").score is None
    assert written(result)["source"].removeprefix("# ") == text


def test_a_blank_answer_goes_to_a_person_if_it_may_be_elsewhere(judge, ex03):
    at_the_end = Draft(ex03, blank=True).last(markdown("Question 4: a local maximum.")).files
    on_a_photo = Draft(ex03, blank=True).files | {"page 1.JPG": b"photo"}
    for files in (at_the_end, on_a_photo):
        assert mark_of(judge(files), "interpretation").score is None


def test_a_pasted_picture_is_an_answer(judge, ex03):
    draft = Draft(ex03, blank=True)
    draft["interpretation"]["attachments"] = {"p.png": {"image/png": "AAAA", "text/html": "<b>"}}
    result = judge(draft.files)
    assert mark_of(result, "interpretation").score is None
    assert written(result)["attachments"] == {"p.png": {"image/png": "AAAA"}}


@pytest.mark.parametrize("damage", ["delete", "break"])
def test_a_lost_answer_costs_only_its_own_criteria(judge, ex03, damage):
    draft = Draft(ex03)
    draft.take("m_step") if damage == "delete" else draft.starting("m_step", "x = = 1")
    assert lost(judge(draft.files)) == M_STEP_TESTS


def duplicate(draft, name):
    draft.below(name, draft.copy_of(name))


def retype(draft, name):
    draft[name]["cell_type"] = "markdown" if draft[name]["cell_type"] == "code" else "raw"


def move_first(draft, name):
    draft.cells.insert(0, draft.take(name))


def move_last(draft, name):
    draft.last(draft.take(name))


def delete_if_given(draft, name):
    if not draft[name]["metadata"]["nbgrader"].get("solution"):
        draft.take(name)


def windows_lines(draft, name):
    draft[name]["source"] = draft[name]["source"].replace("\n", "\r\n")


def tamper(draft, name):
    draft[name]["metadata"]["nbgrader"].update(points=99, grade=True, locked=False)
    draft[name]["metadata"]["tags"] = ["skip-execution"]
    draft[name]["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": "99"}}]


def adding(source):
    return lambda draft, name: draft.below(name, code(source))


SCRATCH = [
    "1 / 0",
    "input()",
    "exit()",
    "import os; os._exit(3)",
    "%pip install nothing",
    "for i in",
    "np.seterr(all='raise')",
    "len = np = None",
    "np.exp = np.log = lambda x: x",
]
HARMLESS = [duplicate, retype, move_first, move_last, delete_if_given, windows_lines, tamper]
CATALOGUE = [*HARMLESS, *map(adding, SCRATCH)]
MISHAPS = st.lists(
    st.tuples(st.sampled_from(CATALOGUE), st.sampled_from(ANSWERS + GIVEN)),
    max_size=5,
    unique_by=lambda mishap: mishap[1],
)


@settings(max_examples=50)
@given(mishaps=MISHAPS, strip=st.booleans(), start=st.sampled_from(["right", "wrong", "blank"]))
def test_any_mix_of_harmless_mishaps_leaves_the_score_as_it_was(judge, ex03, mishaps, strip, start):
    answers = {"m_step": WRONG_M_STEP} if start == "wrong" else {}
    draft = Draft(ex03, blank=start == "blank", **answers)
    for mishap, name in mishaps:
        mishap(draft, name)
    result = judge((draft.without_labels() if strip else draft).files)
    assert not result.cause
    assert result.automatic_score == {"right": FULL, "wrong": FULL - 2, "blank": 0}[start]


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "rounds"),
    [("ex06_reparameterisation", 20), ("quiz", 20), ("project2_block_models", 4)],
)
def test_the_whole_catalogue_at_once_costs_nothing_in_other_assignments(name, rounds):
    assignment = read_source(Course(REPOSITORY), name).assignment
    labelled = [c.name for c in assignment.cells if c.kind == "code" and "nbgrader" in c.metadata]
    with Pool(REPOSITORY, required_abi(), workers=1) as pool:
        for seed in range(rounds):
            draft, cells = Draft(assignment), random.Random(seed).sample(labelled, len(CATALOGUE))
            for mishap, cell in zip(CATALOGUE, cells, strict=True):
                mishap(draft, cell)
            files = (draft.without_labels() if seed % 2 else draft).files
            result = pool.grade(Job(assignment, SubmittedFiles(files)))
            assert result.automatic_score == assignment.automatic_points, (seed, lost(result))
