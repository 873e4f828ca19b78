"""Studies on which cross-fitted AIPW, with any sound learners, differs from its shortcuts."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from pgmlab.grading import Rng, require
from reference.arrays import Array, IntArray

from . import studies

Interval = Callable[[Array, Array, IntArray], tuple[float, float]]

SMALL_UNITS, SMALL_STUDIES, LEAST_WIDTH = 250, 21, 1.015
# In each of five bands of 400 units. The odds triple from one band to the next.
TREATED, BAND, BANDED_STUDIES = np.array([40, 100, 200, 300, 360]), 400, 7


def width_in_a_small_trial(interval: Interval, rng: Rng) -> float:
    """Over the efficient width, for the noise that was drawn. Treatment is by a fair coin.

    A model that has not seen a unit cannot predict its noise, and adds an error of its own. So
    cross-fitting gives more than 1. A model that has seen it absorbs some, and gives less.
    """
    x, w = studies.covariates(rng, SMALL_UNITS), rng.integers(2, size=SMALL_UNITS)
    noise = rng.normal(size=SMALL_UNITS)
    y = 5 + 2 * studies.linear(rng, x) + 2 * studies.curved(rng, x) + w * rng.normal() + noise
    low, high = interval(x, y, w)
    return (high - low) / (2 * ndtri(0.975) * 2 * noise.std() / np.sqrt(SMALL_UNITS))


def require_cross_fitting(interval: Interval, rng: Rng) -> None:
    width = np.median([width_in_a_small_trial(interval, rng) for _ in range(SMALL_STUDIES)])
    require(
        width >= LEAST_WIDTH,
        f"In trials of {SMALL_UNITS} units, the median interval is {width:.3f} times as wide as "
        f"the efficient one, and at least {LEAST_WIDTH} is needed. A 95% interval is wider than "
        "that if each unit is scored by models that were fitted without it.",
    )


def share_of_a_zigzag_found(interval: Interval, rng: Rng, arm: int) -> float:
    """The centre of the interval over the true effect, all of which lies in one arm's zigzag.

    Within that arm the zigzag is orthogonal to every cubic, so such a regression finds 0. The
    counts are exact, so a learner that follows it finds 1, and so does weighting its residuals.
    """
    order = rng.permutation(5 * BAND)
    band, w = order // BAND, (order % BAND < TREATED[order // BAND]).astype(int)
    x = studies.covariates(rng, len(w))
    x[:, rng.integers(studies.COVARIATES)] = 0.95 * (band - 2) + rng.uniform(-0.05, 0.05, len(w))
    zigzag = np.array([1, -4, 6, -4, 1]) / (TREATED if arm else BAND - TREATED)
    effect = rng.choice([-1, 1]) * rng.uniform(0.05, 0.1)
    outcomes = (2 * arm - 1) * effect * zigzag / zigzag.mean()
    y = (w == arm) * outcomes[band] + rng.normal(0, 0.05, len(w))
    return np.mean(interval(x, y, w)) / effect


def require_weighting(interval: Interval, rng: Rng) -> None:
    for arm, name in enumerate(["controls", "treated"]):
        shares = [share_of_a_zigzag_found(interval, rng, arm) for _ in range(BANDED_STUDIES)]
        require(
            np.median(shares) >= 0.5,
            f"When the outcomes of the {name} zigzag, the median centre of your intervals is "
            f"{np.median(shares):.2f} times the true effect, and at least 0.5 is needed. AIPW "
            "gives about 1 even with a wrong outcome model, through that arm's weighted residuals.",
        )
