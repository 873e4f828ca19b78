"""The audit finds each kind of fault in an assignment's tests."""

import pytest

from pgmlab.audit.mutants import mutants
from tests.support import EX03, cell_named, edit_notebook, run


def test_each_kind_of_mutant_is_made_once():
    source = "def f(a, b):\n    return -(a.T @ b).sum(axis=0) / 2"
    changed = [cell.split("return ")[1] for _, cell in mutants(source)]
    assert len(changed) == len(set(changed))
    assert set(changed) >= {
        "-(a.T @ b).sum(axis=0) * 2",
        "-(a.T @ b).sum(axis=0) / 3",
        "-(a.T @ b).sum(axis=1) / 2",
        "-(a.T @ b).sum(axis=0)",
        "-(a @ b).sum(axis=0) / 2",
        "-(a.T @ b.T).sum(axis=0) / 2",
        "(a.T @ b).sum(axis=0) / 2",
    }


WEAKENED = """
grader.choice("unasked", "No cell names this.", right="A", wrong={})
grader.criteria["new_weights"].close = Close(atol=1e9)
grader.criteria["new_means"].close = Close(rtol=1e-12, atol=0)
grader.well_posed = lambda **problem: False
"""


@pytest.fixture
def weakened(course):
    grader = course.root / "graders" / EX03 / "criteria.py"
    grader.write_text(grader.read_text() + WEAKENED)

    def change(cells):
        cell_named(cells, "interpretation")["metadata"]["nbgrader"]["points"] = 5
        cell_named(cells, "responsibilities")["metadata"]["tags"] = ["no-mutants"]
        cell_named(cells, "by_hand")["source"] = (
            "unasked = ...\n" + cell_named(cells, "by_hand")["source"]
        )

    edit_notebook(course.source_notebooks(EX03)[0], change)
    return course


def test_a_weakened_grader_fails_the_audit_with_each_fault_listed(weakened):
    done = run("pgmlab", "audit", cwd=weakened.root, check=False)
    assert done.returncode == 1
    for fault in (
        "No cell names the criterion 'unasked'",
        "survived, as the results change by less than the tolerance",
        "Survivor: m_step: counts / len(x) -> counts * len(x)",
        "A right answer, m_step: stacked_in_float32, fails",
        "The rubric of 'interpretation' adds up to 2, not 5",
        "Personal problem 0: it is not well posed",
    ):
        assert fault in done.stdout
