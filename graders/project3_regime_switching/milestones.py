"""The series of `project3_regime_switching`, and what is measured on a student's fits to them."""

from typing import Any, NamedTuple

import numpy as np

from graders.shared.hmm_libraries import unaided
from pgmlab.grading import Answer, Rng, Wrong, as_array, require
from reference import gaussian_hmm, hmm
from reference.arrays import Array, IntArray
from reference.gaussian_hmm import Model

STEPS = 400
NO_MODEL = "a fit holds NaN, a negative probability or variance, or a law whose sum is not 1"


class Drawn(NamedTuple):
    truth: Model
    states: IntArray
    x: Array


def draw(rng: Rng, means: Array, deviations: Array, stay: Array) -> Drawn:
    """In units of its own. A regime fills at least half of an equal share of the steps."""
    count, unit = len(means), 3 ** rng.uniform(-1, 1)
    elsewhere = hmm.normalise_rows(rng.uniform(1, 3, (count, count)) * (1 - np.eye(count)))
    transition = np.diag(stay) + (1 - stay[:, None]) * elsewhere
    means = unit * (means + rng.uniform(-10, 10))
    truth = Model(np.full(count, 1 / count), transition, means, (unit * deviations) ** 2)
    while True:
        states, x = gaussian_hmm.simulate(truth, STEPS, rng)
        if np.bincount(states, minlength=count).min() >= STEPS / count / 2:
            return Drawn(truth, states, x)


def levels(rng: Rng, regimes: int) -> Drawn:
    """The regimes differ mainly in their means."""
    means = rng.uniform(2, 2.6, regimes).cumsum()
    return draw(rng, means, rng.uniform(0.8, 1.2, regimes), rng.uniform(0.92, 0.96, regimes))


def calm_and_storm(rng: Rng) -> Drawn:
    """Two regimes that differ only in their variances."""
    return draw(rng, np.zeros(2), np.array([1, rng.uniform(3, 4)]), rng.uniform(0.95, 0.98, 2))


def brief_regimes(rng: Rng) -> Drawn:
    """Two regimes that overlap and do not last, so that many points could belong to either."""
    return draw(rng, np.array([0, rng.uniform(1.5, 1.8)]), np.ones(2), rng.uniform(0.7, 0.8, 2))


def ask(answer: Answer, x: Array, states: int, rng: Rng) -> Any:
    """The student's generator is a new one, so that it tells nothing of the series."""
    return answer.via(unaided, x, states, np.random.default_rng(rng.integers(2**32)))


def model_of(fitted: Any, states: int, x: Array) -> Model | None:
    """A student's model, or None for numbers that are no model, as when a run ends in NaN.

    Variances are raised to the floor, or a spike on one point could buy any likelihood.
    """
    is_four = isinstance(fitted, list) and len(fitted) == 4
    require(is_four, "A model is four arrays: initial, transition, means, variances.")
    shapes = (states,), (states, states), (states,), (states,)
    parts = [
        as_array(part, shape, finite=False) for part, shape in zip(fitted, shapes, strict=True)
    ]
    initial, transition, means, variances = parts
    laws = np.vstack([initial, transition])
    if not all(np.isfinite(part).all() for part in parts) or min(laws.min(), variances.min()) < 0:
        return None
    if np.abs(laws.sum(axis=1) - 1).max() > 1e-3:
        return None
    rows, floored = hmm.normalise_rows(laws), np.maximum(variances, gaussian_hmm.FLOOR * x.var())
    return Model(rows[0], rows[1:], means, floored)


def likelihood_of(fitted: Any, states: int, x: Array) -> float:
    model = model_of(fitted, states, x)
    return gaussian_hmm.log_likelihood(x, model) if model else -np.inf


def shortfall(likelihood: float, series: Drawn) -> str:
    """Empty for a fit that is as likely as the truth, which the maximum always is."""
    needed = gaussian_hmm.log_likelihood(series.x, series.truth)
    if likelihood == -np.inf:
        return NO_MODEL
    if likelihood < needed:
        return f"a fit has the log-likelihood {likelihood:.1f}, and the true model {needed:.1f}"
    return ""


def path_of(answer: Answer, series: Drawn, rng: Rng) -> IntArray:
    regimes = len(series.truth.means)
    found = as_array(ask(answer, series.x, regimes, rng), series.x.shape)
    require(np.isin(found, range(regimes)).all(), f"A label is an integer from 0 to {regimes - 1}.")
    return found.astype(int)


def gain_of_time(labels: IntArray, series: Drawn) -> Array:
    """The accuracies of the labels, of the true mixture and of Viterbi with the true model."""
    truth, states, x = series
    mixture = gaussian_hmm.without_time(truth, np.bincount(states) / len(states))
    paths = labels, gaussian_hmm.viterbi(x, mixture), gaussian_hmm.viterbi(x, truth)
    return np.array([gaussian_hmm.accuracy(path, states) for path in paths])


def share_gained(accuracies: Array) -> float:
    """The median over the series of (own − mixture's) / (Viterbi's − mixture's)."""
    own, mixture, best = accuracies.T
    return float(np.median((own - mixture) / np.maximum(best - mixture, 1 / STEPS)))


def require_gain(paths: list[IntArray], many: list[Drawn], needed: float) -> None:
    accuracies = np.array(list(map(gain_of_time, paths, many)))
    own, mixture, best = np.median(accuracies, axis=0)
    require(
        share_gained(accuracies) >= needed,
        f"Over {len(many)} series the median share gained is {share_gained(accuracies):.2f}, and "
        f"{needed} is needed. The median accuracy is {own:.3f} for your labels, {mixture:.3f} for "
        f"the true mixture and {best:.3f} for Viterbi with the true model.",
    )


class Tally:
    """Counts series until enough have succeeded, or too many have not."""

    def __init__(self, needed: int, out_of: int, goal: str) -> None:
        self.needed, self.out_of, self.goal = needed, out_of, goal
        self.hits = self.misses = 0

    @property
    def is_open(self) -> bool:
        return self.hits < self.needed

    def record(self, fault: str) -> None:
        self.hits, self.misses = self.hits + (not fault), self.misses + bool(fault)
        if self.misses > self.out_of - self.needed:
            raise Wrong(
                f"{self.goal} on {self.hits} of the first {self.hits + self.misses} series, and "
                f"{self.needed} of {self.out_of} are needed. On the last, {fault}."
            )


def fault_of_bic(fits: Any, series: Drawn, most: int) -> str:
    """Empty if the BIC of these fits is least at the true size, and that fit is a good one."""
    require(isinstance(fits, list) and len(fits) == most, f"Expected a list of {most} models.")
    x, regimes = series.x, len(series.truth.means)
    found = {k: likelihood_of(fitted, k, x) for k, fitted in enumerate(fits, 1)}
    if min(found.values()) == -np.inf:
        return shortfall(-np.inf, series)
    if found[1] < -len(x) / 2 * (np.log(2 * np.pi * x.var()) + 1) - 1:
        return "the fit with one state does not have the mean and variance of the series"
    chosen = min(found, key=lambda k: gaussian_hmm.bic(found[k], k, len(x)))
    return shortfall(found[chosen], series) if chosen == regimes else f"BIC chose {chosen}"
