"""Treatment effects and policies from observational data."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from graders.shared.causal_calls import unaided
from pgmlab.grading import (
    Answer,
    Cases,
    Close,
    Grader,
    Rng,
    as_array,
    bernstein_margin,
    require,
    require_given_rng,
    require_within,
)
from reference import causal_simulation, cross_fitting, policy_learning
from reference.arrays import Array
from reference.policy_learning import Tree

from . import method
from . import studies as causal_studies

grader = Grader(__file__)
Student = Callable[..., Any]


def parts_of(value: Any, count: int, form: str) -> Any:
    is_sequence = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
    require(is_sequence and len(value) == count, f"Expected `{form}`.")
    return value


# propensities

propensities = grader.function("propensities", causal_simulation.propensities, Close(2e-3, 1e-6))


def calibrated(function: Student, index: Array, strength: float, share: float) -> Any:
    return unaided(function, index, strength, share)


@propensities.cases(via=calibrated)
def overlap_and_share(rng: Rng) -> Cases:
    """`propensities` has the log-odds and the mean that are asked for."""
    for units, centre, strength, share in [
        (4, 0, 1.5, 0.3),
        (9, 2, 0, 0.8),
        (60, 12, 2.5, 0.15),
        (500, -9, 3, 0.6),
    ]:
        index = centre + 1.4 * (rng.exponential(1, units) - 1)  # skewed, and not standardised
        yield index, float(strength), share + rng.uniform(-0.03, 0.03)


# draw_study

draw_study = grader.function("draw_study", causal_simulation.draw_study)
DRAWN = 30_000


def observed(answer: Answer, *arguments: Any) -> tuple[Array, Array]:
    w, y = (as_array(a, (DRAWN,)) for a in parts_of(answer.via(unaided, *arguments), 2, "(w, y)"))
    require(np.isin(w, [0, 1]).all(), "`w` must hold only 0 and 1. It comes before `y`.")
    return w, y


def require_shares(events: Array, chances: Array, groups: Array, what: str) -> None:
    """In each group, independent events with unequal chances occur as often as they should."""
    size = int(groups[0].sum())
    margin = bernstein_margin(groups @ (chances * (1 - chances)) / size, 1, size, risk=1e-8)
    require_within(groups @ events / size, groups @ chances / size, margin, what)


@draw_study.check
def law_of_the_study(answer: Answer, rng: Rng) -> None:
    """`draw_study` draws the treatments from the propensities, and then noisy outcomes.

    It compares 66 frequencies with their exact values, each with a Bernstein margin of risk 1e-8:
    a right answer fails with probability under 1e-6.
    """
    for noise_sd in (2.5, 0.4):
        group = rng.permutation(DRAWN) % 3
        groups = (group == np.arange(3)[:, None]).astype(float)
        propensity = np.array([0.02, 0.35, 0.8])[group] * rng.uniform(0.8, 1.2, DRAWN)
        baseline, effect = rng.normal(3 + group, 2), rng.normal(3 - 2 * group, 2)
        w, y = observed(answer, propensity, baseline, effect, noise_sd, rng.spawn(1)[0])
        require_shares(w, propensity, groups, "The share treated in a group of units")

        steps = np.array([-2, -1, 0.3, 1, 2])
        below = (y - baseline - w * effect)[:, None] < noise_sd * steps
        events = np.hstack([below * arm[:, None] for arm in (1 - w, w)])
        chances = np.hstack([np.outer(e, ndtr(steps)) for e in (1 - propensity, propensity)])
        what = "The share of a group that is in one arm, with y − baseline − w effect below a bound"
        require_shares(events, chances, groups, what)

    again = observed(answer, propensity, baseline, effect, noise_sd, rng.spawn(1)[0])
    require(
        np.any(again[0] != w) and np.mean(again[1] == y) < 0.1,
        "Two calls gave the same draws. Draw from `rng`, and do not seed a generator of your own.",
    )
    few = propensity[:60], baseline[:60], effect[:60], noise_sd
    require_given_rng(lambda given: answer.via(unaided, *few, given), rng)


# best_tree

best_tree = grader.function("best_tree", policy_learning.best_tree, Close(1e-6, 1e-6))


def total_treated(function: Student, x: Array, scores: Array, cuts: Array) -> float:
    """Many trees reach the best total, and each of them is right."""
    features, thresholds, actions = map(np.array, unaided(function, x.copy(), scores.copy(), cuts))
    if (features.shape, thresholds.shape, actions.shape) != ((3,), (3,), (4,)):
        raise ValueError("expected 3 features, 3 thresholds and 4 actions")
    if not np.isin(actions, [0, 1]).all():
        raise ValueError("each action must be 0 or 1")
    root, left, right = (x[:, features.astype(int)] > thresholds).T
    return float(scores @ actions[np.where(root, 2 + right, left)])


@best_tree.cases(via=total_treated)
def largest_total(rng: Rng) -> Cases:
    """`best_tree` reaches the largest total score of any tree of depth 2 on the cuts."""
    # Halves and 64ths are exact in float32, and put some units on a cut.
    sizes = [(8, 2, 1), (12, 2, 3), (30, 1, 5), (40, 3, 2), (50, 2, 4), (90, 4, 3), (250, 3, 7)]
    for units, columns, count in sizes:
        for mean, sd in [(0.5, 4), (-0.03, 0.2)]:
            x = rng.integers(-5, 6, (units, columns)) / 2 + np.arange(columns)
            grid = np.sort([rng.permutation(9)[:count] - 4 for _ in range(columns)])
            cuts = grid / 2 + np.arange(columns)[:, None]
            yield x, np.round(64 * rng.normal(mean, sd, units)) / 64, cuts
    for sign in (1, -1):  # everyone gains, or nobody does
        yield x, sign * rng.integers(1, 200, len(x)) / 64, cuts


# effect_interval

effect_interval = grader.function("effect_interval", cross_fitting.effect_interval)
REPLICATIONS, MOST_MISSES, Z = 200, 26, ndtri(0.975)


def interval_of(answer: Answer, *data: Any) -> tuple[float, float]:
    ends = parts_of(answer.via(unaided, *data), 2, "(low, high)")
    low, high = (float(as_array(end, ())) for end in ends)
    require(low <= high, "The lower end of an interval lies above its upper end.")
    return low, high


def require_coverage(
    answer: Answer, rng: Rng, strength: float, widths: tuple[float, float], rough: bool = False
) -> None:
    """Errors and widths are in units of each study's efficient standard error."""
    errors: list[float] = []
    half_widths: list[float] = []
    misses = 0
    while len(errors) < REPLICATIONS and misses <= MOST_MISSES:
        study = causal_studies.effect_study(rng, strength, rough)
        low, high = interval_of(answer, *study.data)
        misses += not low <= study.average_effect <= high
        errors.append(((low + high) / 2 - study.average_effect) / study.efficient_error)
        half_widths.append((high - low) / 2 / study.efficient_error)

    width, error = np.mean(half_widths) / Z, np.sqrt(np.mean(np.square(errors)))
    require(
        misses <= MOST_MISSES,
        f"{misses} of the first {len(errors)} intervals miss the true effect, and at most "
        f"{MOST_MISSES} of {REPLICATIONS} may. They are {width:.3g} times as wide as the efficient "
        f"interval, and their centres err {error:.3g} times as much. These should be about equal.",
    )
    found = f"The intervals miss {misses} times in {REPLICATIONS}. On average they are {width:.3g}"
    found += " times as wide as the efficient interval"
    require(width >= widths[0], f"{found}. An honest 95% interval needs at least {widths[0]}.")
    require(width <= widths[1], f"{found}, and at most {widths[1]} is allowed.")


@effect_interval.check
def good_overlap(answer: Answer, rng: Rng) -> None:
    """With good overlap, the 95% intervals cover, have the efficient width, and are cross-fitted.

    Four right answers failed none of 36 runs, with widths of 1.01 to 1.03. They covered in 94.9%
    of the studies, at which the binomial risk of too many misses is 4e-6.
    """
    method.require_cross_fitting(partial(interval_of, answer), rng.spawn(1)[0])
    require_coverage(answer, rng, causal_studies.GOOD, (0.93, 1.2))


@effect_interval.check
def weak_overlap(answer: Answer, rng: Rng) -> None:
    """With weak overlap, the 95% intervals cover, are not too wide, and weight their residuals.

    Four right answers failed none of 48 runs, with widths of 1.02 to 1.14. They covered in 94.2%
    of the studies, at which the binomial risk of too many misses is 4e-5.
    """
    method.require_weighting(partial(interval_of, answer), rng.spawn(1)[0])
    require_coverage(answer, rng, causal_studies.WEAK, (0, 1.5))


@effect_interval.check
def rough_outcomes(answer: Answer, rng: Rng) -> None:
    """With outcomes of unknown form, the 95% intervals cover the effect, and are not too wide.

    Four right answers failed none of 24 runs, with widths of 1.45 to 1.51. They covered in 95.6%
    of the studies. At 95%, the binomial risk of too many misses is 3e-6.
    """
    require_coverage(answer, rng, causal_studies.FAIR, (0, 2), rough=True)


# learn_policy

learn_policy = grader.function("learn_policy", policy_learning.learn_policy)
POLICIES, MOST_REGRET = 40, 0.12


def as_tree(value: Any) -> Tree:
    parts = parts_of(value, 3, "(features, thresholds, actions)")
    features, actions = as_array(parts[0], (3,)), as_array(parts[2], (4,))
    thresholds = as_array(parts[1], (3,), finite=False)
    columns = range(causal_studies.COVARIATES)
    require(np.isin(features, columns).all(), "Each feature must be the number of a column of x.")
    require(not np.isnan(thresholds).any(), "A threshold is NaN.")
    require(np.isin(actions, [0, 1]).all(), "Each action must be 0 or 1.")
    return Tree(features.astype(int), thresholds, actions.astype(int))


def require_small_regret(answer: Answer, rng: Rng, strength: float) -> None:
    regrets = []
    for _ in range(POLICIES):
        data, x_new, effect = causal_studies.policy_study(rng, strength)
        learned = policy_learning.tree_decisions(as_tree(answer.via(unaided, *data)), x_new)
        constant = min(policy_learning.regret(np.full(len(effect), a), effect) for a in (0, 1))
        regrets.append(policy_learning.regret(learned, effect) / constant)
    require(
        np.mean(regrets) <= MOST_REGRET,
        f"Over {POLICIES} studies, the regret is on average {np.mean(regrets):.3f} times that of "
        f"the better constant policy, and at most {MOST_REGRET} is allowed. "
        f"It is {np.median(regrets):.3f} in the median study, and {max(regrets):.3f} in the worst.",
    )


@learn_policy.check
def regret_with_good_overlap(answer: Answer, rng: Rng) -> None:
    """With good overlap, the learned trees come close to the best policy on new units.

    Four right answers failed none of 24 runs, with mean ratios of 0.015 to 0.051.
    """
    require_small_regret(answer, rng, causal_studies.GOOD)


@learn_policy.check
def regret_with_weak_overlap(answer: Answer, rng: Rng) -> None:
    """With weak overlap, the learned trees come close to the best policy on new units.

    Four right answers failed none of 24 runs, with mean ratios of 0.020 to 0.066.
    """
    require_small_regret(answer, rng, causal_studies.WEAK)
