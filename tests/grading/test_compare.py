import numpy as np
import pytest
from scipy.stats import binom, norm

from pgmlab.grading import Close, Wrong, bernstein_margin, normal_margin, require_within


@pytest.mark.parametrize(
    ("got", "message"),
    [
        (None, "is a `return` missing"),
        (["1", "1"], "other than numbers"),
        ([[1], [1, 1]], "unequal sizes"),
        (1.0, r"shape \(2,\), got a single number"),
        (np.ones((2, 2)), r"got an array of shape \(2, 2\)"),
        ([np.nan, 1], "NaN"),
    ],
)
def test_type_then_shape_then_finiteness(got, message):
    with pytest.raises(Wrong, match=message):
        Close().distance(got, np.ones(2))


@pytest.mark.parametrize(
    ("got", "expected", "is_accepted"),
    [
        ((1,), (), True),
        ((1, 1), (), True),
        ((), (1, 1), True),
        ((3, 1), (3,), True),
        ((1, 3), (3,), True),
        ((2, 3, 1), (2, 3), True),
        ((3,), (1, 3), False),
        ((3, 1), (1, 3), False),
        ((3, 2), (2, 3), False),
        ((6,), (2, 3), False),
        ((2, 3), (6,), False),
        ((0,), (), False),
    ],
)
def test_only_an_unambiguous_shape_is_accepted(got, expected, is_accepted):
    assert Close().matches(np.ones(got), np.ones(expected)) == is_accepted


def test_small_probabilities_can_be_compared_relatively():
    assert Close(atol=0).matches([1.00001e-200, 0], np.array([1e-200, 0]))
    assert not Close(atol=0).matches([0, 0], np.array([1e-200, 0]))


def test_an_infinity_matches_only_itself():
    assert Close().matches([-np.inf, 1], np.array([-np.inf, 1]))
    assert not Close().matches([-1e300, 1], np.array([-np.inf, 1]))
    assert not Close().matches([-np.inf, np.nan], np.array([-np.inf, 1]))


def test_a_canonical_form_frees_the_order():
    assert Close(canonical=np.sort).matches([2, 1], np.array([1, 2]))
    assert not Close(canonical=np.sort).matches([2, 2], np.array([1, 2]))


def test_a_statistic_that_is_nan_is_outside_any_margin():
    with pytest.raises(Wrong, match="The mean: measured nan"):
        require_within([0, np.nan], 0, 1e9, "The mean")


@pytest.mark.parametrize("p", [0.001, 0.1, 0.5])
def test_the_margins_keep_their_risk(p):
    n, risk = 2000, 1e-6
    margin = bernstein_margin(p * (1 - p), 1 - p, n, risk)
    assert binom.cdf(n * (p - margin), n, p) + binom.sf(n * (p + margin), n, p) <= risk
    assert 2 * norm.sf(normal_margin(p, risk), scale=p) == pytest.approx(risk)
