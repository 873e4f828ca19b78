import numpy as np
import pytest
from scipy import stats

from pgmlab.grading import Grader, Wrong, require_given_rng, require_gradient, require_law
from pgmlab.grading.work import LocalWork


def statuses(verdicts):
    return "".join(verdict.status[0] for verdict in verdicts.values())


def vectors(rng):
    return [(rng.normal(size=n),) for n in (3, 5)]


def named(name, draw):
    def criterion(rng):
        """A title."""
        return draw(rng)

    criterion.__name__ = name
    return criterion


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("x.mean(), x**2", "pp"),
        ("[x.mean()], x[:, None]**2", "pp"),
        ("None, x**2", "fp"),
        ("x.mean(), np.nan", "pf"),
        ("x.mean(), object()", "pf"),
        ("x.mean()", "ff"),
    ],
)
def test_a_spoiled_part_costs_only_its_own_criterion(marks, result, expected):
    grader = Grader(__file__)
    f = grader.function("f", lambda x: (x.mean(), x**2))
    f.cases(part=0)(named("mean", vectors))
    f.cases(part=1)(named("squares", vectors))
    assert statuses(marks(grader, f"def f(x): return {result}")) == expected


@pytest.mark.parametrize(
    ("result", "plain", "with_a_test"),
    [
        ("xlogx(x)", "pp", "pp"),
        ("x * np.log(x)", "pf", "pf"),
        ("xlogx(x) / np.log(2)", "fp", "fp"),
        ("-xlogx(x)", "fp", "fp"),
        ("x * np.log(x) / np.log(2)", "ff", "ff"),
        ("x * xlogx(x)", "ff", "fp"),
        ("x * xlogx(x) + (x == 0)", "ff", "ff"),
        ("np.zeros(len(x))", "ff", "ff"),
        ("x", "ff", "ff"),
    ],
)
def test_an_edge_that_was_handled_is_not_lost_to_a_general_slip(marks, result, plain, with_a_test):
    for handled, expected in [(None, plain), (lambda got, _, x: got[0] == 0, with_a_test)]:
        grader = Grader(__file__)
        f = grader.function("f", lambda x: x * np.log(x + (x == 0)))
        f.cases()(named("usual", lambda rng: [(rng.uniform(0.1, 3, 6),)]))
        zeros = named("zeros", lambda rng: [(rng.uniform(0.1, 3, 4) * [0, 1, 1, 1],)])
        f.cases(edge=True, handled=handled)(zeros)
        code = f"xlogx = lambda x: x * np.log(x + (x == 0))\ndef f(x): return {result}"
        assert statuses(marks(grader, code)) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("return x - 1", "return first(x=first(x) * 2)", "fp"),
        ("raise NotImplementedError", "return first(2 * first(x))", "np"),
        ("return x - 1", "return first(first(x))", "ff"),
        ("return x + 1", "return first(first(x))", "pf"),
        ("return x - 1", "raise NotImplementedError", "fn"),
        ("return x - 1", "return first(np.ones(10**5))[:len(x)]", "ff"),
    ],
)
def test_a_slip_in_an_earlier_answer_is_charged_once(marks, first, second, expected):
    grader = Grader(__file__)
    earlier = grader.function("first", lambda x: x + 1)
    earlier.cases()(named("one", vectors))
    grader.function("second", lambda x: 2 * x + 3, uses=[earlier]).cases()(named("two", vectors))
    code = f"def first(x): {first}\ndef second(x): {second}"
    assert statuses(marks(grader, code)) == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("(w * x).softmax(0)", "ppp"),
        ("(w.detach() * x).softmax(0)", "pff"),
        ("(w * x).softmax(0).detach().numpy()", "pff"),
        ("(w + x).softmax(0)", "ffp"),
        ("torch.logsumexp(w, 0) * 0 + (w * x).softmax(0)", "fff"),
    ],
)
def test_tensors_and_their_gradients(marks, result, expected):
    grader = Grader(__file__)
    f = grader.function(
        "f", lambda w, x: (w * x).softmax(0), tensors=True, forbid=["torch.logsumexp"]
    )
    f.cases()(named("value", lambda rng: [tuple(rng.normal(size=(2, 4)))]))
    f.cases(gradient=[0])(named("gradient", lambda rng: [tuple(rng.normal(size=(2, 4)))]))

    @f.check(random=False)
    def flows(answer, rng):
        """The gradient flows."""
        require_gradient(answer, tuple(rng.normal(size=(2, 4))), wrt=[0, 1])

    assert statuses(marks(grader, f"import torch\ndef f(w, x): return {result}")) == expected
    assert grader.criteria["flows"].kind == "function"


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        ("rng.exponential(1 / rate)", "pp"),
        ("-np.log(np.random.default_rng(rng.integers(2**60)).random()) / rate", "pp"),
        ("rng.exponential(rate)", "fp"),
        ("np.random.exponential(1 / rate)", "pf"),
        ("np.random.default_rng(0).exponential(1 / rate)", "ff"),
    ],
)
def test_a_sampler_is_judged_by_its_law_and_its_generator(marks, draw, expected):
    grader = Grader(__file__)
    f = grader.function("f")

    @f.check
    def law(answer, rng):
        """It has the law."""
        require_law(answer.repeat(2000, 2.0, rng.spawn(1)[0]), stats.expon(scale=0.5), 2000)

    @f.check
    def generator(answer, rng):
        """It uses `rng`."""
        require_given_rng(lambda given: answer(2.0, given), rng)

    assert statuses(marks(grader, f"def f(rate, rng): return {draw}")) == expected


COV = np.array([[2, 0.8], [0.8, 1]])
LAWS = [
    (stats.norm(1, 2), lambda r, n: r.normal(1, 2, n), lambda r, n: r.normal(1, 2.3, n)),
    (stats.norm(), lambda r, n: r.normal(size=n), lambda r, n: np.sort(r.normal(size=n))),
    (stats.poisson(3), lambda r, n: r.poisson(3, n), lambda r, n: r.poisson(3.3, n)),
    ([0.2, 0.8, 0], lambda r, n: r.random(n) < 0.8, lambda r, n: np.r_[2, r.random(n - 1) < 0.8]),
    (
        {(0, 0): 0.5, (1, 1): 0.5},
        lambda r, n: r.integers(2, size=(n, 1)) * [1, 1],
        lambda r, n: r.integers(2, size=(n, 2)),
    ),
    (
        stats.multivariate_normal([0, 1], COV),
        lambda r, n: r.multivariate_normal([0, 1], COV, n),
        lambda r, n: r.normal(size=(n, 2)) @ np.linalg.cholesky(COV) + [0, 1],
    ),
]


@pytest.mark.parametrize(("law", "right", "wrong"), LAWS)
def test_a_law_keeps_its_risk_and_tells_a_near_miss(law, right, wrong):
    rng, failures = np.random.default_rng(0), 0
    for _ in range(40):
        try:
            require_law(right(rng, 500), law, 500, risk=0.05)
        except Wrong:
            failures += 1
    assert failures <= 2
    with pytest.raises(Wrong):
        require_law(wrong(rng, 20_000), law, 20_000)


def test_a_plain_kernel_enforces_the_same_rules():
    grader, names = Grader(__file__), {"np": np}
    grader.function("f", np.sort, forbid=["numpy.sort"]).cases()(named("sorts", vectors))
    exec("def f(x): return np.sort(x)", names)
    assert grader.criteria["sorts"].mark(LocalWork(names)).mistake == "forbidden_call"
    exec("def f(x): return sorted(x)", names)
    assert grader.criteria["sorts"].mark(LocalWork(names)).status == "passed"


def test_a_known_slip_in_a_set_is_charged_once():
    grader = Grader(__file__)
    f = grader.function("f", lambda n: set(range(n)))
    f.cases()(named("usual", lambda rng: [(3,)]))
    f.cases(edge=True)(named("empty", lambda rng: [(0,)]))

    @f.mistake
    def one_too_many(n):
        """The end is included."""
        return set(range(n + 1))

    work = LocalWork({"f": one_too_many})
    assert statuses({name: c.mark(work) for name, c in grader.criteria.items()}) == "fp"
