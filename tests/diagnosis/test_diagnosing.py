"""Small graders and wrong functions, in the real sandbox."""

import textwrap

import numpy as np
import pytest

from pgmlab.diagnosis import Diagnoser, Source, is_coincidence
from pgmlab.grading import Grader, as_array, require, require_within
from pgmlab.grading.functions import OnFunction
from pgmlab.statements import parse
from tests.sandboxed import open_sandbox, running


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with open_sandbox(tmp_path_factory.mktemp("course")) as started:
        yield started


def matrix_and_vector(rng):
    """A title."""
    for rows, columns in [(3, 2), (4, 5), (6, 3)]:
        yield rng.normal(size=(rows, columns)), rng.uniform(1, 3, columns)


def grader_of(reference, draw=matrix_and_vector, **options):
    grader = Grader(__file__)
    grader.function("f", reference, **options).cases()(draw)
    return grader


@pytest.fixture
def diagnose(sandbox):
    """From a grader and a cell to the diagnosis of the last criterion, which must fail."""

    def run(grader, cell, search=True, released=""):
        cell = textwrap.dedent(cell).strip("\n")
        code = [Source(s, cell, released, parse(cell).defines) for s in parse(cell).statements]
        criteria = [c for c in grader.criteria.values() if isinstance(c, OnFunction)]
        by_name = {name: [c for c in criteria if c.answer == name] for name in grader.functions}
        with running(sandbox, cell) as work:
            failed = [c for c in criteria if c.mark(work).status != "passed"]
            assert criteria[-1] in failed
            diagnoser = Diagnoser(by_name, failed, 0)
            found = diagnoser.describe(criteria[-1], work, code)
            if search and diagnoser.is_worth_a_search(criteria[-1]):
                found = diagnoser.search(criteria[-1], work, code) or found
        return found

    return run


def scaled_sums(x, v):
    return (x**2 / v).sum(axis=1)


@pytest.mark.parametrize(
    ("line", "marked"),
    [
        ("y = x**2 * v", "x**2 * v"),
        ("y = x**3 / v", "x**3"),
        ("y = x**2 / np.sqrt(v)", "np.sqrt(v)"),
        ("y = x**2 / v[0]", "v[0]"),
        ("y = x**2 / v + 1  # é", "x**2 / v + 1"),
        ("é = v; y = x**2 / x", "x**2 / x"),
    ],
)
def test_the_line_is_found_and_its_expression_marked(diagnose, line, marked):
    cell = f"# A comment\n\ndef f(x, v):\n    {line}\n    return y.sum(axis=1)"
    found = diagnose(grader_of(scaled_sums), cell)
    assert (found.kind, found.message[:14]) == ("located", "Look at line 4")
    assert "".join(found.place.excerpt) == f"    {line}"
    assert marked in found.place.excerpt[1]


def test_a_missing_factor_is_found_in_a_helper(diagnose):
    cell = """
        def squares(x, v):
            return x * x

        def f(x, v):
            return np.sum(squares(x, v), axis=1)
    """
    found = diagnose(grader_of(scaled_sums), cell)
    assert found.kind == "located" and "line 2" in found.message


def test_where_two_lines_could_hold_the_slip_both_are_told(diagnose):
    cell = "def f(x, v):\n    gap = v - x\n    return x + gap**3"
    found = diagnose(grader_of(lambda x, v: x + (x - v) ** 3), cell)
    assert "line 2" in found.message and "line 3" in found.message


def test_a_line_that_came_with_the_release_is_not_blamed(diagnose):
    cell = "def f(x, v):\n    gap = v - x\n    return x + gap**3"
    grader = grader_of(lambda x, v: x + (x - v) ** 3)
    assert diagnose(grader, cell, released="    return x + gap**3").message == "Look at line 2."


def test_an_edit_must_pass_every_criterion(diagnose):
    def far_out(rng):
        """A title."""
        yield rng.normal(size=(2, 3)) + 1000, rng.uniform(1, 3, 3)

    grader = Grader(__file__)
    f = grader.function("f", lambda x, v: np.logaddexp(x, v))
    f.cases(edge=True)(far_out)
    f.cases()(matrix_and_vector)
    found = diagnose(grader, "def f(x, v):\n    return np.log(np.exp(x) * np.exp(v))")
    assert found is None or found.kind == "described"


def test_a_slip_in_an_earlier_answer_is_not_blamed_on_the_later_one(diagnose):
    def again(rng):
        """A title."""
        return matrix_and_vector(rng)

    grader = Grader(__file__)
    grader.function("g", lambda x, v: x - v).cases()(matrix_and_vector)
    grader.function("f", lambda x, v: x + (x - v) ** 3).cases()(again)
    cell = "def g(x, v):\n    return v - x\ndef f(x, v):\n    return x + g(x, v)**3"
    assert diagnose(grader, cell).message == "Look at line 2."


def test_edits_that_never_end_are_passed_over(diagnose):
    cell = """
        def f(x, v):
            total, k = 0, 1
            while k < len(v):
                total = total + x[:, k]**2 / v[k]
                k += 1
            return total
    """
    assert diagnose(grader_of(scaled_sums), cell).message == "Look at line 2."


def test_a_deterministic_check_is_searched_and_a_random_one_is_not(diagnose):
    def is_least(answer, rng):
        """A title."""
        x = rng.normal(size=9)
        require(as_array(answer(x), ()) == x.min(), "It is not the least entry.")

    for is_random, told in [(False, "Look at line 2."), (True, "It is not the least entry.")]:
        grader = Grader(__file__)
        grader.function("f").check(random=is_random)(is_least)
        assert diagnose(grader, "def f(x):\n    return x.max()").message == told


def counts(x, v):
    return np.bincount(np.arange(len(x)) % 2, x[:, 0])


@pytest.mark.parametrize(
    ("reference", "body", "told"),
    [
        (lambda x, v: x.T @ x - np.outer(v, v), "return x.T @ x - v @ v.T", "two flat vectors"),
        (lambda x, v: x - x.mean(axis=0), "return x - x.mean()", "no axis"),
        (
            lambda x, v: np.sum((x @ v - x[:, 0]) ** 2),
            "return np.sum((x @ v - x[:, :1])**2)",
            "(n, 1)",
        ),
        (lambda x, v: x.T @ x + v[0] * np.eye(len(v)), "return x.T @ x + v[0]", "off the diagonal"),
        (counts, "c = np.zeros(2); c[np.arange(len(x)) % 2] += x[:, 0]; return c", "several times"),
    ],
)
def test_a_common_slip_is_named(diagnose, reference, body, told):
    found = diagnose(grader_of(reference), f"def f(x, v):\n    {body}")
    assert found.kind == "named" and told in found.message


@pytest.mark.long
def test_tensors_are_edited_too(diagnose):
    def descend(x, v):
        for _ in range(3):
            v = v - 0.01 * 2 * x.T @ (x @ v)
        return v

    cell = """
        import torch
        def f(x, v):
            v = v.clone().requires_grad_()
            for _ in range(3):
                loss = (x @ v).square().sum()
                loss.backward()
                v.data -= 0.01 * v.grad
            return v
    """
    grader = grader_of(descend, tensors=True)
    assert "line 6. The gradient is not zeroed" in diagnose(grader, cell).message
    cell = "import torch\ndef f(x, v):\n    s = v\n    return x * s"
    found = diagnose(grader_of(lambda x, v: x * v.exp(), tensors=True), cell)
    assert found.kind == "located"


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ("r.T", "Your result is the transpose of the right one."),
        ("-r", "has the right size and the opposite sign."),
        ("3 * r", "is always 3 times the right one."),
        ("r - 0.25", "is always too small by 0.25."),
        ("r**2", "is the square of the right one."),
        ("r / len(x)", "divided by the number of rows of `x`."),
        ("r / r.sum(axis=1, keepdims=True)", "in each row, the right proportions"),
        ("np.vstack([r[:-1], x[-1]])", "is wrong only in its last row."),
        ("np.sqrt(-r * r)", "holds NaN."),
        ("r.sum(axis=0)", "Expected an array of shape (3, 2), got an array of shape (2,)."),
        ("r.round(2)", "is within 1% of the right one"),
        ("r[99]", "It raises `IndexError` on line 3."),
    ],
)
def test_the_output_is_described(diagnose, result, told):
    cell = f"def f(x, v):\n    r = x * v\n    return {result}"
    found = diagnose(grader_of(lambda x, v: x * v), cell, search=False)
    assert found.kind == "described" and told in found.message


def test_the_wrong_part_of_a_pair_is_told(diagnose):
    found = diagnose(grader_of(lambda x, v: (x, v)), "def f(x, v):\n    return x, 2 * v", False)
    assert found.message == (
        "The first part of your result is right. "
        "The second part of your result is always 2 times the right one."
    )


def test_nothing_is_made_up_about_noise(diagnose):
    cell = "def f(x, v):\n    return x * v + np.sin(50 * x)"
    assert diagnose(grader_of(lambda x, v: x * v), cell, search=False) is None


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("x.mean(axis=1)", "does not change with `v`"),
        ("np.ptp(v) * np.cos(x[:, 0]) + x @ v / v.sum()", "when the entries of `v` are equal"),
    ],
)
def test_special_inputs_say_what_the_error_depends_on(diagnose, body, told):
    def weighted(x, v):
        return np.average(x, axis=1, weights=v)

    cell = f"f = eval('lambda x, v: {body}')"  # which no edit can reach
    found = diagnose(grader_of(weighted), cell)
    assert told in found.message


def test_a_mistake_is_not_named_for_a_symptom_that_it_shares(sandbox):
    grader = Grader(__file__)
    f = grader.function("f")

    @f.check
    def split(answer, rng):
        """A title."""
        x = rng.normal(size=(200, 3))
        agreement = np.mean(as_array(answer(x), (200,)) == (x[:, 1] > 0))
        require_within(agreement, 1, 0.2, "The share that is placed right")

    @f.mistake
    def first_column(x):
        """The split uses the first column."""
        return x[:, 0] > 0

    for body, is_that_mistake in [("x[:, 0] < 0", True), ("x[:, 2] > 0", False)]:
        with running(sandbox, f"def f(x): return {body}") as work:
            criterion = grader.criteria["split"]
            assert criterion.mark(work).mistake == "first_column"
            assert is_coincidence(criterion, "first_column", work, 0) != is_that_mistake


def test_a_mistake_is_not_named_for_one_part_if_the_other_belies_it(sandbox):
    def again(rng):
        """A title."""
        return matrix_and_vector(rng)

    grader = Grader(__file__)
    f = grader.function("f", lambda x, v: (x * v, v))
    f.cases(part=0)(matrix_and_vector)
    f.cases(part=1)(again)

    @f.mistake
    def inverted(x, v):
        """`v` is inverted."""
        return x / v, 1 / v

    for second, is_belied in [("1 / v", False), ("v", False), ("v**3", True)]:
        with running(sandbox, f"def f(x, v): return x / v, {second}") as work:
            assert is_coincidence(f.general[0], "inverted", work, 0) == is_belied
