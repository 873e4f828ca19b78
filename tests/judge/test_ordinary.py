"""Ordinary nbgrader tests, which run inside the sandbox."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from pgmlab.course.folder import Course
from pgmlab.errors import CourseError
from pgmlab.judge.soundness import require_sound
from tests.notebooks import Draft, code, lost, told
from tests.ordinary import answer, cell, hidden, typed, write_assignment

DOUBLE = answer("double(x)", "return 2 * x", "double")


@pytest.fixture
def made_of(tmp_path):
    def write(*cells, files=(), **settings):
        return write_assignment(Course(tmp_path), "week", {"week": list(cells)}, files, **settings)

    return write


def test_withheld_files_are_there_for_hidden_tests_alone(judge, made_of):
    test = "import glob, key\nfor p in glob.glob('hidden/*'):\n    assert double(2) == key.of(p)"
    files = {"hidden/a": b"4", "key.py": b"of = lambda p: int(open(p).read())  # SECRET"}
    week = made_of(DOUBLE, cell(hidden("", test), "test", 1), files=files)
    spy = code("print(open('key.py').read())")
    result = judge(Draft(week).below("double", spy).files, week)
    assert not lost(result) and "SECRET" not in told(result)
    for wrong in ("double = abs", "from key import of\ndouble = lambda x: of('hidden/a')"):
        assert lost(judge(Draft(week, double=wrong).files, week)) == {"test"}


def test_cells_begin_and_end_as_in_a_kernel(judge, made_of):
    week = made_of(
        typed("sum([1, 2])", "three"),
        cell("assert _ == 3 and 'sum(' in In[-2]", "last_value", 1),
        new_code_cell("%%capture heard\nprint('a')\nprint('b')"),
        cell("assert heard.stdout.split() == ['a', 'b']", "captured", 1),
    )
    assert judge(Draft(week).files, week).automatic_score == 2


@pytest.mark.parametrize("second", ["globals()['pick'] = 'A'", "exec('pick = chr(65)')"])
def test_a_letter_has_one_value(judge, made_of, second):
    week = made_of(typed("pick = 'B'", "pick"), cell(hidden("", "assert pick == 'B'"), "test", 1))
    assert lost(judge(Draft(week).below("pick", code(second)).files, week)) == {"test"}
    draft = Draft(week, pick="pick = 'A'").last(code("pick = 'B'"))
    assert lost(judge(draft.files, week)) == {"test"}


@pytest.mark.parametrize(
    ("above", "test", "cause"),
    [
        ("", "assert double(1) == 3, 'three it is'", "AssertionError: three it is"),
        ("", "0.5", "0.5 of 1 points"),
        ("import absent as table", "assert double(table.x)", "No module named 'absent'"),
    ],
)
def test_a_model_solution_that_loses_points_is_named_with_the_cause(
    pool, made_of, above, test, cause
):
    week = made_of(new_code_cell(above), DOUBLE, cell(hidden("", test), "test", 1))
    with pytest.raises(CourseError, match=f"(?s)model solution fails 'test'.*{cause}"):
        require_sound(pool, week)


def test_an_empty_cell_that_cannot_be_recognised_is_not_missed(judge, made_of):
    week = made_of(DOUBLE, cell("assert double(1) == 2", "test", 1), new_code_cell(""))
    draft = Draft(week)
    del draft.cells[-1]["id"]
    assert judge({"week.ipynb": draft.content}, week).notes == []


def test_cells_that_nobody_named_are_numbered(judge, made_of):
    week = made_of(
        DOUBLE,
        cell("pass", "cell-0123456789abcdef", 1),
        cell("Why.", "cell-1123456789abcdef", 1, new_markdown_cell, solution=True),
        cell("pass", "cell-2123456789abcdef", 1),
        cell("pass", "large_inputs", 1),
    )
    titles = [mark.title for mark in judge(Draft(week).files, week).marks]
    assert titles == ["Test 1", "Answer 1", "Test 2", "Large inputs"]


def test_hanging_functions_share_one_limit_and_cost_the_others_nothing(judge, made_of):
    names = [f"f{n}" for n in range(8)]
    cells = [c for f in names for c in (answer(f"{f}()", "pass", f), cell(f"{f}()", f"t_{f}", 1))]
    week = made_of(*cells, limits={"cell_seconds": 1, "notebook_seconds": 2})
    answers = {f: f"def {f}():\n    __import__('time').sleep(99)" for f in names[:6]}
    result = judge(Draft(week, **answers).files, week)
    assert lost(result) == {f"t_{f}" for f in names[:6]}
    allowed = [float(mark.message.split()[-2]) for mark in result.marks[:6]]
    assert allowed == [1, 0.25, 0.25, 0.25, 0.25, 0.25]
