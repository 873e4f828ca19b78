"""Lab 11's `best_rule`: its studies and its known mistakes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pgmlab.grading import Cases, Rng
from reference import policy_learning
from reference.arrays import Array, IntArray
from reference.policy_learning import Rule

from .criteria import READY_MADE, grader


def treated_by(function: Callable[..., Any], x: Array, scores: Array, cost: float) -> IntArray:
    """Many rules make the same decisions, and each of them is right."""
    feature, threshold, above = function(x.copy(), scores, cost)
    return ((x[:, int(feature)] > float(threshold)) == bool(above)).astype(int)


best_rule = grader.function("best_rule", policy_learning.best_rule, forbid=READY_MADE)


@best_rule.cases(via=treated_by)
def units_treated(rng: Rng) -> Cases:
    """`best_rule` treats the units that gain most, net of the cost."""
    for units, columns, feature, side in [
        (7, 2, 1, 1),
        (24, 3, 0, -1),
        (60, 1, 0, 1),
        (150, 4, 3, -1),
        (90, 3, 1, 1),
    ]:
        # Distinct eighths, which float32 holds exactly, as it does the points between them.
        x = np.column_stack([rng.permutation(units) - units // 3 for _ in range(columns)]) / 8
        trend = side * (x[:, feature] - x[:, feature].mean()) / x[:, feature].std()
        cost, noise = rng.uniform(1, 2), rng.standard_t(3, units).clip(-6, 6) * min(1, units / 40)
        yield x, cost + 2 * trend + noise, cost


def finds_constant_policies(got: Array, expected: Array, *_: object) -> bool:
    """Among tied units, a general slip cannot be told from a fault with ties."""
    return bool(np.ptp(expected) or np.array_equal(got, expected))


@best_rule.cases(via=treated_by, handled=finds_constant_policies)
def ties_and_constant_policies(rng: Rng) -> Cases:
    """`best_rule` keeps tied units together, and may treat everyone or nobody."""
    for sign in (1, -1):
        x = rng.permutation(10).reshape(5, 2) - 4.0
        yield x, 1.5 + sign * rng.uniform(0.2, 1.2, 5), 1.5
        yield x[:2], -1.5 + sign * rng.uniform(0.2, 1.2, 2), -1.5  # a subsidy
    for sign in (1, -1, 1, -1):
        x = rng.integers(0, [2, 4, 3], (40, 3)).astype(float)
        scores = 0.5 + sign * (x[:, 1] - 1.5) / 2 + rng.normal(0, 3, 40)
        order = np.argsort(sign * scores)  # so that a cut among tied rows looks very good
        yield x[order], scores[order], 0.5


def rules_on(x: Array) -> list[Rule]:
    return [
        Rule(feature, threshold, above)
        for feature, column in enumerate(x.T)
        for threshold in np.unique(column)
        for above in (True, False)
    ]


def best_among(rules: list[Rule], x: Array, net: Array) -> Rule:
    return max(rules, key=lambda rule: policy_learning.rule_decisions(rule, x) @ net)


@best_rule.mistake
def cost_ignored(x: Array, scores: Array, cost: float) -> Rule:
    """The cost is not charged for each treated unit.

    A unit is worth treating only if its effect is larger than the cost.
    """
    return policy_learning.best_rule(x, scores)


@best_rule.mistake
def only_above(x: Array, scores: Array, cost: float) -> Rule:
    """Only the rules that treat above a threshold are tried.

    The effect may fall as a covariate grows.
    """
    return best_among([rule for rule in rules_on(x) if rule.above], x, scores - cost)


@best_rule.mistake
def mean_among_the_treated(x: Array, scores: Array, cost: float) -> Rule:
    """The mean gain among the treated units is maximised.

    That favours a rule that treats almost nobody. Maximise the total.
    """
    treats = {rule: policy_learning.rule_decisions(rule, x) for rule in rules_on(x)}
    return max(treats, key=lambda rule: treats[rule] @ (scores - cost) / max(1, treats[rule].sum()))


@best_rule.mistake
def side_reversed(x: Array, scores: Array, cost: float) -> Rule:
    """The rule treats exactly the units that the best one leaves alone.

    `above` is True when the treated units are those with the larger values.
    """
    feature, threshold, above = policy_learning.best_rule(x, scores, cost)
    return Rule(feature, threshold, not above)


@best_rule.mistake
def threshold_counted_as_above(x: Array, scores: Array, cost: float) -> Rule:
    """The search counts a unit that is on the threshold as above it.

    The rule's test is strict: x > threshold.
    """
    feature, threshold, above = policy_learning.best_rule(-x, scores, cost)
    return Rule(feature, -threshold, not above)


@best_rule.mistake
def never_constant(x: Array, scores: Array, cost: float) -> Rule:
    """Treating everyone and treating nobody are never tried.

    Thresholds between neighbouring values always leave a unit on each side.
    """
    inner = [rule for rule in rules_on(x) if rule.threshold < x[:, rule.feature].max()]
    return best_among(inner, x, scores - cost)
