"""What Baum–Welch and Viterbi have by construction, and the shortcuts that score as well lack."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from pgmlab.grading import Rng, require
from reference import gaussian_hmm, hmm
from reference.arrays import Array, IntArray
from reference.gaussian_hmm import Model

from . import milestones

MOST_GAIN = 0.5  # nats, in one more step of Baum–Welch
CLEAR_GAP = 0.2  # nats, between the probabilities of two paths
LEEWAY = 2  # series, so that one near tie among a few telling series cannot decide


def require_settled(fit: Callable[[Array], Any], rng: Rng) -> None:
    """`fit(x)` has two states. Where the regimes overlap, hard EM stops far from a maximum."""
    goal = "With two brief regimes that overlap, the fit was one at which Baum–Welch settles"
    tally = milestones.Tally(6, 8, goal)
    while tally.is_open:
        x = milestones.brief_regimes(rng).x
        model = milestones.model_of(fit(x), 2, x)
        tally.record(_unsettled(model, x) if model else milestones.NO_MODEL)


def _unsettled(model: Model, x: Array) -> str:
    """The initial law is kept: it rests on one point, and a fit may leave it uniform."""
    with np.errstate(all="ignore"):
        stepped = gaussian_hmm.baum_welch(x, model, most_steps=1)._replace(initial=model.initial)
        gain = gaussian_hmm.log_likelihood(x, stepped) - gaussian_hmm.log_likelihood(x, model)
    if not np.isfinite(gain):
        return "the fit has a state that is never used, or makes the series impossible"
    if gain > MOST_GAIN:
        return (
            f"one more step gains {gain:.2f} nats, where {MOST_GAIN} is allowed. Does each point "
            "count for every state, by its posterior, and does the loop run until it settles"
        )
    return ""


def require_most_probable(paths: list[IntArray], many: list[milestones.Drawn]) -> None:
    """On the series that tell the two apart, the paths side with Viterbi, not the posteriors."""
    own, by_step = np.array(list(map(shortfalls, paths, many))).T
    telling = by_step > CLEAR_GAP
    far = np.count_nonzero(telling & (own >= by_step / 2))
    require(
        far <= telling.sum() - far + LEEWAY,
        f"Your labels are accurate, but on {far} of {telling.sum()} series they are not near the "
        "most probable path. Viterbi maximises the probability of the whole path, which neither "
        "the likeliest state of each step nor a smoothed series does.",
    )


def shortfalls(labels: IntArray, series: milestones.Drawn) -> tuple[float, float]:
    """How much less probable than Viterbi's path the labels are, and posterior decoding's.

    Both are in nats, under the maximum of the likelihood that is nearest to the truth.
    """
    x = series.x
    model = gaussian_hmm.baum_welch(x, series.truth, 0.05)
    logs, best = gaussian_hmm.log_densities(x, model), gaussian_hmm.viterbi(x, model)
    agreements = np.zeros(model.transition.shape)
    np.add.at(agreements, (labels, best), 1)
    renamed = linear_sum_assignment(agreements, maximize=True)[1][labels]

    def log_joint(path: IntArray) -> float:
        moves = np.r_[model.initial[path[0]], model.transition[path[:-1], path[1:]]]
        return np.log(moves.clip(1e-300)).sum() + logs[np.arange(len(x)), path].sum()

    by_step = hmm.forward_backward(*model[:2], logs).gamma.argmax(axis=1)
    return log_joint(best) - log_joint(renamed), log_joint(best) - log_joint(by_step)
