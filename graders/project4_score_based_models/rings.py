"""The rings of Gaussians of `project4_score_based_models`, and how samples of them are judged."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from pgmlab.grading import Rng, require, require_within
from reference.arrays import Array

MEDIAN_DISTANCE = np.sqrt(2 * np.log(2))  # of a standard Gaussian in the plane, from its centre
STRAY_DISTANCE = 4  # in standard deviations


class Ring(NamedTuple):
    weights: Array
    centres: Array
    deviation: float

    @property
    def law(self) -> tuple[Array, Array, Array]:
        return self.weights, self.centres, np.full(len(self.weights), self.deviation**2)

    @property
    def mean_radius(self) -> float:
        """The mean of a Rice law, to within 1e-4 for these narrow modes."""
        radius = float(np.linalg.norm(self.centres[0]))
        return radius + self.deviation**2 / (2 * radius)


class Bars(NamedTuple):
    least_share: float  # of a mode's weight
    radius_error: float
    spread: tuple[float, float]  # the median distance to a centre, over the true one
    most_strays: float


def draw_ring(rng: Rng, deviations: tuple[float, float], imbalance: float) -> Ring:
    """Never the course's: it has fewer modes, of unequal weights, turned, and at another radius."""
    modes, radius = rng.integers(5, 7), 2 + rng.choice([-1, 1]) * rng.uniform(0.25, 0.4)
    angles = 2 * np.pi * (np.arange(modes) + rng.uniform()) / modes
    weights = rng.permutation(np.geomspace(1, imbalance, modes))
    centres = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return Ring(weights / weights.sum(), centres, rng.uniform(*deviations))


def draw_points(rng: Rng, ring: Ring, n: int, d: int) -> Array:
    """The ring in the first two columns, and standard Gaussian noise in the others."""
    plane = rng.normal(rng.choice(ring.centres, n, p=ring.weights), ring.deviation)
    return np.column_stack([plane, rng.normal(size=(n, d - 2))])


def require_the_ring(x: Array, ring: Ring, bars: Bars) -> None:
    """Of points in the plane: the radius is right, each mode is filled, and so is its width."""
    radius = np.linalg.norm(x, axis=1).mean()
    require_within(radius, ring.mean_radius, bars.radius_error, "The mean radius of the samples")

    distances = cdist(x, ring.centres) / ring.deviation
    counts = np.bincount(distances.argmin(axis=1), minlength=len(ring.weights))
    share = (counts / len(x) / ring.weights).min()
    require(
        share >= bars.least_share,
        f"One mode has {share:.0%} of the samples that its weight calls for. "
        f"Each needs at least {bars.least_share:.0%}.",
    )

    nearest = distances.min(axis=1)
    spread, (low, high) = np.median(nearest) / MEDIAN_DISTANCE, bars.spread
    require(
        low <= spread <= high,
        f"The median distance to the nearest centre is {spread:.2f} times the true one. "
        f"It must be from {low:g} to {high:g} times.",
    )
    strays = (nearest > STRAY_DISTANCE).mean()
    require(
        strays <= bars.most_strays,
        f"{strays:.1%} of the samples are over {STRAY_DISTANCE} standard deviations from every "
        f"centre. At most {bars.most_strays:.0%} may be.",
    )


def share_nearer_to(seen: Array, held_out: Array, x: Array) -> float:
    """Of two equal samples of one law: one half, unless `x` remembers the points of `seen`."""
    to_seen, to_held_out = (cdist(x, points).min(axis=1) for points in (seen, held_out))
    return float((to_seen < to_held_out).mean())
