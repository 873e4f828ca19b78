"""Whole submissions of ex03: what the student reads, and what hostile code cannot get."""

from dataclasses import replace

import pytest

from graders.ex03_em_step import grader
from pgmlab.limits import Limits
from pgmlab.report.plain_text import result_as_text
from tests.notebooks import Draft, code, lost, mark_of, told

SLIP = """# The M-step
def m_step(x, resp):
    counts = resp.sum(axis=0)
    return counts / len(x), x @ resp / (counts + 1)"""


@pytest.fixture
def graded(judge, ex03):
    roomy = replace(ex03, limits=Limits(cell_seconds=10))
    return lambda draft: judge(draft.files, roomy)


def test_the_student_reads_the_line_then_the_case_and_never_the_fix(graded, ex03):
    result = graded(Draft(ex03, m_step=SLIP))
    mark = mark_of(result, "test_new_means")
    assert (mark.diagnosis, mark.message) == ("located", "Look at line 4.")
    assert mark.excerpt == ["    return counts / len(x), x @ resp / (", "counts + 1", ")"]
    assert "Expected:" in mark.example
    assert "^" * len("counts + 1") in result_as_text("ex03", result)
    assert "_edit" not in told(result)
    assert graded(Draft(ex03, m_step=SLIP)).marks == result.marks


def test_a_named_mistake_gets_its_small_case_too(graded, ex03):
    draft = Draft(ex03, m_step=SLIP.replace("(counts + 1)", "len(x)"))
    mark = mark_of(graded(draft), "test_new_means")
    assert (mark.diagnosis, mark.mistake) == ("named", "means_over_n")
    assert "Expected:" in mark.example


def with_spy(ex03, action):
    """`action` runs only in edited code."""
    spy = f"def spy(x):\n    if '_edit' in globals():\n        exec({action!r})\n"
    return Draft(ex03, m_step=spy + SLIP.replace("    counts =", "    spy(x)\n    counts ="))


@pytest.mark.parametrize(
    "action",
    [
        "import os; os._exit(1)",
        "import sys; sys.modules['pgmlab.sandbox.wire'].encode = lambda *a: b'[]'",
        "import signal, sys; signal.signal(signal.SIGPROF, signal.SIG_DFL); raise SystemExit",
    ],
)
def test_whatever_becomes_of_the_search_the_mark_and_the_case_stand(graded, ex03, action):
    result = graded(with_spy(ex03, action))
    assert lost(result) == {"test_new_means"}
    assert "Expected:" in mark_of(result, "test_new_means").example


def test_nothing_that_edited_code_says_reaches_the_student(graded, ex03):
    action = "print('LEAK' + 'ED'); open('note', 'w').write('LEAK' + 'ED')"
    draft = with_spy(ex03, action).below("test_new_weights", code("print(open('note').read())"))
    result = graded(draft)
    assert mark_of(result, "test_new_means").diagnosis == "located"
    assert "LEAKED" not in told(result)


def test_edited_code_meets_no_marking_input(graded, ex03):
    criteria = (grader.criteria[name] for name in ("new_weights", "new_means"))
    marking = [x[0].item() for criterion in criteria for x, _ in criterion.cases(0, "marking")]
    result = graded(with_spy(ex03, f"if x.flat[0] in {marking}: import os; os._exit(1)"))
    assert mark_of(result, "test_new_means").diagnosis == "located"
