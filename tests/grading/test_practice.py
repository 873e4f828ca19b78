"""Self-checks that `release` generates from a grader."""

import json
import subprocess
import sys

import nbformat
import numpy as np
import pytest

from pgmlab.audit.self_checks import audit_self_checks
from pgmlab.audit.trials import Trial
from pgmlab.course.practice import cell_code, released_practice
from pgmlab.course.source import read_source
from pgmlab.grading import Close, Grader
from pgmlab.grading.practice.literals import argument_text, read
from pgmlab.grading.practice.writing import practice_module
from pgmlab.grading.showing import show
from pgmlab.judge.result import CellResult, Result
from pgmlab.progress import no_progress
from pgmlab.workflow.release import drifted, release
from tests.support import EX03, REPOSITORY, cell_named, edit_notebook

GRADER = '''
import numpy as np
from pgmlab.grading import Close, Grader

grader = Grader(__file__)
moments = grader.function("moments", lambda x: (x.mean(), x.var()), forbid=["numpy.var"])

@moments.cases(part=1)
def variance(rng):
    """The variance is right."""
    for n in (2, 5, 2000):
        yield (rng.normal(size=n),)

@moments.mistake
def unbiased(x):
    """It divides by one too few.

    A hint that says more.
    """
    return x.mean(), x.var(ddof=1)
'''
ANSWER = (
    "def moments(x):\n    ### BEGIN SOLUTION\n    return x.mean(), x.var()\n    ### END SOLUTION"
)
TEST = """### BEGIN HIDDEN TESTS
from graders.own import grader

grader.check("variance", globals())
### END HIDDEN TESTS"""


def cell(name, source, **flags):
    flags = {"grade": False, "solution": False, "locked": False, "schema_version": 3} | flags
    return nbformat.v4.new_code_cell(source, metadata={"nbgrader": {"grade_id": name, **flags}})


@pytest.fixture
def own(course):
    """An instructor's assignment with no self-check and no tools of its own."""
    cells = [cell("answer", ANSWER, solution=True), cell("test", TEST, grade=True, points=1)]
    course.source("own").mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=cells), course.source("own") / "own.ipynb")
    (course.root / "graders" / "own.py").write_text(GRADER)
    release(course, ["own"])
    return course.release("own") / "own.ipynb"


def printed_with(path, answers):
    """In a Python that cannot import pgmlab."""
    *above, _, test = ["".join(cell["source"]) for cell in json.loads(path.read_text())["cells"]]
    trials = [part for answer in answers for part in (answer, test, "print('===')")]
    code = "\n".join(["import sys; sys.modules['pgmlab'] = None", *above, *trials])
    done = subprocess.run([sys.executable, "-"], input=code, text=True, capture_output=True)
    assert not done.stderr
    return done.stdout.split("===\n")[:-1]


def test_a_release_checks_by_itself_and_follows_its_grader(course, own):
    told = {
        "return None, ((x - x.mean()) ** 2).mean()": "looks fine",
        "x -= x.mean(); print(x); return [0, [np.float32(x @ x / len(x))]]": "looks fine",
        "return 0, x.var(ddof=1)": "not right yet: It divides by one too few.\n",
        "return 0, x.var() * 1.0003": "not right yet: The values differ.\n  A practice case",
        "return 0, np.var(x)": "not right yet: It raised RuntimeError: this question does not",
        "return x.var()": "not right yet: Expected 2 values",
        "raise NotImplementedError": "not attempted",
    }
    answers = [f"max = sum = 3\ndef moments(x): {body}" for body in told]
    for printed, start in zip(printed_with(own, answers), told.values(), strict=True):
        assert printed.startswith(f"variance: {start}")
    text = own.read_text()
    assert not any(secret in text for secret in ("A hint", "x.var(", "graders", "pgmlab."))
    assert len(text) < 30_000 and drifted(course, ["own"]) == []

    (course.root / "graders" / "own.py").write_text(GRADER.replace("one too few", "n - 1"))
    assert drifted(course, ["own"]) == ["own"]
    assert "one too few" in read_source(course, "own").assignment.cells[1].released
    release(course, ["own"])
    assert "n - 1" in own.read_text()
    own.write_text(own.read_text().replace("n - 1", "by hand"))
    assert drifted(course, ["own"]) == ["own"]


def test_an_assignment_can_turn_them_off(course):
    (source,) = course.source_notebooks(EX03)
    assert "practice_cases" in (course.release(EX03) / source.name).read_text()
    notebook = nbformat.read(source, 4)
    notebook.metadata.pgmlab.practice_cases = False
    nbformat.write(notebook, source)
    release(course, [EX03])
    assert "try_practice_cases" not in (course.release(EX03) / source.name).read_text()


def test_the_shipped_cases_are_what_this_version_generates(course):
    """If not, raise `GENERATOR` and release everything again."""
    with (course.root / "graders" / EX03 / "__init__.py").open("a") as grader:
        grader.write("# edited\n")
    release(course, [EX03])
    fresh, shipped = (
        released_practice(root / "release" / EX03 / f"{EX03}.ipynb")
        for root in (course.root, REPOSITORY)
    )
    assert fresh.stamp != shipped.stamp and fresh.tests == shipped.tests
    assert fresh.code.partition("CHECKS = ")[0] == shipped.code.partition("CHECKS = ")[0]


def generated(grader):
    tests, module = practice_module({name: (grader, name) for name in grader.criteria})
    names = {}
    exec(cell_code(module), names)

    def told(test, **answers):
        names.update(answers)
        try:
            names["try_practice_cases"](test)
        except AssertionError as error:
            return str(error)
        return ""

    return tests, told


def declare(function, name, cases, **options):
    def draw(rng):
        """A title."""
        return cases(rng)

    draw.__name__ = name
    function.cases(**options)(draw)


def test_no_case_is_a_marking_input_or_a_personal_problem():
    grader, seen = Grader(__file__), set()
    grader.table = [{"n": 2, "k": 7}, {"n": 3, "k": 7}]

    @grader.by_hand(decimals=0)
    def square(n):
        """By hand."""
        return n * n

    f = grader.function("f", lambda n: n * n)
    declare(f, "some", lambda rng: [(int(n),) for n in rng.choice(range(1, 7), 3, replace=False)])
    declare(f, "fixed", lambda rng: [(100,)])
    tests, told = generated(grader)
    assert tests == ["some"] and told("some", f=lambda n: seen.add(n) or n * n) == ""
    assert seen and not seen & {2, 3, *(n for (n,) in grader.criteria["some"].cases(0, "marking"))}


def doubled(x):
    return 2 * x


def with_the_first(function, x):
    return function(doubled, x)


def vectors(rng):
    return [(rng.uniform(1, 2, 3),)]


def test_a_helper_that_holds_an_answer_is_not_released():
    grader = Grader(__file__)
    declare(grader.function("first", lambda x: x + x), "one", vectors)
    declare(grader.function("second", lambda g, x: g(g(x))), "two", vectors, via=with_the_first)
    declare(grader.function("third", lambda x: -x), "three", vectors, self_check=False)
    assert generated(grader)[0] == ["one"]


def test_free_signs_pass_and_a_slip_is_told_where_it_was_made():
    grader = Grader(__file__)
    f = grader.function("f", np.sqrt, Close(canonical=lambda root: root**2))
    declare(f, "usual", vectors)
    declare(f, "zero", lambda rng: [(rng.random(2) * [0, 1],)], edge=True)
    declare(grader.function("g", lambda x: x, uses=[f]), "later", vectors)
    _, told = generated(grader)
    assert told("usual", f=lambda x: -(x**0.5)) == ""
    first = "First put right the earlier self-check of `f`."
    assert told("zero", f=np.exp) == told("later", g=np.exp) == first
    assert told("later", f=np.sqrt).startswith("The values differ.")


def test_booleans_and_sets_read_as_a_student_would_write_them():
    grader = Grader(__file__)
    declare(grader.function("f", lambda x: (x.sum() > 0, x < 0)), "booleans", vectors)
    edges = {frozenset([2, 1]), frozenset([0, 1])}
    declare(grader.function("g", lambda x: (edges, frozenset())), "sets", vectors)
    _, told = generated(grader)
    assert told("booleans", f=lambda x: (1, [0, 0, 0])) == ""
    assert told("booleans", f=lambda x: (False, x < 0)).endswith("(True, [False, False, False])")
    assert told("sets", g=lambda x: ([], [])).endswith("({{0, 1}, {1, 2}}, set())")
    assert show(edges) == "{{0, 1}, {1, 2}}"


def test_tensors_and_gradients_are_checked():
    grader = Grader(__file__)
    f = grader.function("f", lambda x: x.softmax(0), tensors=True)
    declare(f, "value", vectors)
    declare(f, "gradient", vectors, gradient=[0])
    _, told = generated(grader)
    assert told("value", f=lambda x: x.exp() / x.exp().sum()) == told("gradient") == ""
    assert told("value", f=lambda x: x.exp() / x.exp().sum().detach()) == "" != told("gradient")


@pytest.mark.parametrize(
    "value",
    [
        (
            np.zeros((0, 3)),
            np.array([True]),
            np.float32([0.5, -np.inf]),
            np.int64(3),
            np.array(2.0),
        ),
        ({"b", "a"}, set(), frozenset([1]), {(0, 1): [None, "it's"]}, (1,), range(2), 1e-300),
    ],
)
def test_arguments_keep_their_types(value):
    again = read(argument_text(value))
    assert list(map(type, again)) == list(map(type, value))
    assert all(
        getattr(a, "dtype", 0) == getattr(b, "dtype", 0) for a, b in zip(again, value, strict=True)
    )
    np.testing.assert_equal(again, value)


def test_the_audit_faults_a_self_check_that_fails_a_right_answer(course, pool):
    def demand_an_array(cells):
        check = cell_named(cells, "test_new_weights")
        check["source"] = "".join(check["source"]).replace(
            "### BEGIN HIDDEN",
            "    assert m_step(np.ones(2), np.eye(2))[0].shape\n### BEGIN HIDDEN",
        )

    edit_notebook(course.source_notebooks(EX03)[0], demand_an_array)
    assignment = read_source(course, EX03).assignment
    tests = [CellResult(EX03, "test_new_weights", "", 1, "passed", 1, criterion="new_weights")]
    graded = [
        (
            Trial(kind, result, {(EX03, "m_step"): f"def m_step(x, r): return {result}"}, None),
            Result(marks=tests),
        )
        for kind, result in [
            ("alternative", "r.mean(0), None"),
            ("alternative", "list(r.mean(0)), None"),
            ("wrong", "np.sort(r.mean(0)), None"),
            ("wrong", "r[:100].mean(0), None"),
        ]
    ]
    found = audit_self_checks(assignment, graded, pool, no_progress)
    assert len(found.faults) == 1 and "list(r.mean(0))" in found.faults[0]
    assert (found.noticed["wrong"], found.missed) == (1, ["r[:100].mean(0), None"])
