import pytest

from pgmlab.grading import Grader

INV, EXPIT = "numpy.linalg.inv", "scipy.special.expit"
SEPARATOR = "networkx.is_d_separator"
DAG = "nx.DiGraph([(0, 1), (1, 2)])"
SEPARATION, SEPARATE = "networkx.algorithms.d_separation", f"nx.is_d_separator({DAG}, 0, 2, 1)"


def forbidding(*names):
    grader = Grader(__file__)

    @grader.function("f", lambda a, rng: 1.0, forbid=names).cases()
    def value(rng):
        """It returns 1."""
        for _ in range(2):
            yield rng.uniform(1, 2, (2, 2)), rng.spawn(1)[0]

    return grader


def code(above, call):
    return f"{above}\ndef f(a, rng):\n    {call}\n    return 1"


@pytest.mark.parametrize(
    ("name", "above", "call"),
    [
        (INV, "", "np.linalg.inv(a)"),
        (INV, "from numpy.linalg import inv as flip", "flip(a)"),
        (INV, "tools = {'i': np.linalg.inv}\ng = lambda a: tools['i'](a)", "g(a)"),
        (INV, "", "list(map(np.linalg.inv, [a]))"),
        (INV, "", "np.vectorize(np.linalg.inv, signature='(n,n)->(n,n)')(a)"),
        (INV, "from mine import g", "g(a)"),
        (INV, "def g(a):\n    try: np.linalg.inv(0 * a)\n    except Exception: pass", "g(a)"),
        ("numpy.dot", "", "np.dot(a, a)"),
        ("numpy.einsum", "", "np.einsum('ii', a)"),
        ("numpy.logaddexp", "", "np.logaddexp.reduce(a)"),
        ("numpy.random.Generator.dirichlet", "", "rng.dirichlet(a[0])"),
        (EXPIT, "from scipy.special import expit as s", "s(a)"),
        (EXPIT, "", "from scipy.special import expit; expit(a)"),
        ("statistics", "", "import statistics; statistics.mean([1])"),
        ("scipy.stats", "from scipy.stats import norm", "norm(0, 1).logpdf(a)"),
        ("scipy.stats", "from scipy import stats", "stats.entropy(a)"),
        ("scipy.stats.norm", "from scipy import stats", "stats.norm.logpdf(a)"),
        ("scipy.stats.norm.pdf", "from scipy.stats import norm\np = norm.pdf", "p(a)"),
        ("scipy.stats.entropy", "from scipy import stats", "stats.entropy(a)"),
        ("scipy.stats.gaussian_kde", "from scipy import stats", "stats.gaussian_kde(a[0])"),
        (SEPARATOR, "import networkx as nx", SEPARATE),
        (SEPARATION, f"import networkx as nx\nalready_called = {SEPARATE}", SEPARATE),
    ],
)
def test_a_forbidden_call_fails_and_is_named(marks, name, above, call):
    files = {"mine.py": b"import numpy\ndef g(a): return numpy.linalg.inv(a)"}
    verdict = marks(forbidding("hmmlearn", name), code(above, call), files=files)["value"]
    assert verdict.status == "failed" and f"`{name}`" in verdict.message


@pytest.mark.parametrize(
    ("name", "above", "call"),
    [
        (INV, "", "np.linalg.matrix_power(a, -1)"),  # which calls `inv`
        (INV, "np.linalg.inv(np.eye(2))\ndef inv(a): return a", "inv(a)"),
        ("numpy.linalg.svd", "", "np.linalg.pinv(a)"),
        ("numpy.dot", "", "np.cov(a); np.linalg.multi_dot([a, a])"),
        ("numpy.random.Generator.dirichlet", "", "rng.gamma(a[0])"),
        (EXPIT, "from scipy import stats", "stats.logistic.cdf(a)"),
        ("scipy.stats", "import scipy.stats, scipy.special", "scipy.special.logsumexp(a)"),
        ("scipy.stats.norm.pdf", "from scipy import stats", "stats.expon.pdf(a)"),
        ("scipy.stats.entropy", "from scipy import stats", "stats.skew(a)"),
        ("networkx.topological_sort", "import networkx as nx", f"nx.dag_longest_path({DAG})"),
        (SEPARATOR, "import networkx as nx", f"nx.ancestors({DAG}, 2)"),
        (SEPARATION, "import networkx as nx", f"nx.ancestors({DAG}, 2)"),
    ],
)
def test_an_allowed_call_passes_whatever_it_does_inside(marks, name, above, call):
    assert marks(forbidding(name), code(above, call))["value"].status == "passed"


def test_a_name_that_could_never_match_is_refused():
    with pytest.raises(ValueError, match="full names"):
        forbidding("np.linalg.inv")
