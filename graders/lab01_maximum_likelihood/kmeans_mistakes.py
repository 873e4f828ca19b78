"""Known mistakes in Lloyd's algorithm and in k-means++ seeding."""

import numpy as np

from pgmlab.grading import Rng
from reference import kmeans
from reference.arrays import Array
from reference.kmeans import SeedingLaw

from .criteria import lloyd, seed_centres, seeding_probabilities

# lloyd


@lloyd.mistake
def stale_labels(x: Array, centres: Array, steps: int) -> tuple:
    """The labels are those from before the centres last moved, and the distortion uses them.

    Assign the points once more at the end.
    """
    labels, last = kmeans.lloyd(x, centres, steps - 1).labels, kmeans.lloyd(x, centres, steps)
    return last.centres, labels, np.sum((x - last.centres[labels]) ** 2)


@lloyd.mistake
def stale_distances(x: Array, centres: Array, steps: int) -> tuple:
    """The labels and the distortion are those of the centres before their last move.

    Measure the distances once more at the end.
    """
    _, labels, distortion = kmeans.lloyd(x, centres, steps - 1)
    return kmeans.lloyd(x, centres, steps).centres, labels, distortion


@lloyd.mistake
def one_step_only(x: Array, centres: Array, steps: int) -> tuple:
    """Only one step takes effect.

    Each step starts from the centres that the last one left.
    """
    return kmeans.lloyd(x, centres, 1)


@lloyd.mistake
def distortion_averaged(x: Array, centres: Array, steps: int) -> tuple:
    """The distortion is averaged over the points.

    J is a sum.
    """
    centres, labels, distortion = kmeans.lloyd(x, centres, steps)
    return centres, labels, distortion / len(x)


@lloyd.mistake
def distortion_not_squared(x: Array, centres: Array, steps: int) -> tuple:
    """The distortion adds up distances.

    J adds up their squares, which is what a mean minimises.
    """
    centres, labels, _ = kmeans.lloyd(x, centres, steps)
    return centres, labels, np.linalg.norm(x - centres[labels], axis=1).sum()


@lloyd.mistake
def mean_without_an_axis(x: Array, centres: Array, steps: int) -> tuple:
    """Each centre moves to one number, the mean of all the coordinates of its points.

    Each feature has a mean of its own: give the mean an axis.
    """
    flattened = np.broadcast_to(x.mean(axis=1, keepdims=True), x.shape)
    for _ in range(steps):
        centres = kmeans.recentre(flattened, kmeans.assign(x, centres).labels, centres)
    return kmeans.assign(x, centres)


@lloyd.mistake
def one_step_too_many(x: Array, centres: Array, steps: int) -> tuple:
    """The centres move once more than `steps` says.

    The last assignment is followed by no move.
    """
    return kmeans.lloyd(x, centres, steps + 1)


@lloyd.mistake
def repeated_labels_added_once(x: Array, centres: Array, steps: int) -> tuple:
    """The sum of a cluster holds only the last of its points.

    `sums[labels] += x` adds once for each distinct label. Use a loop, or `np.add.at`.
    """
    for _ in range(steps):
        labels, sums = kmeans.assign(x, centres).labels, np.zeros_like(centres)
        sums[labels] += x
        counts = np.bincount(labels, minlength=len(centres))[:, None]
        centres = np.where(counts > 0, sums / np.maximum(counts, 1), centres)
    return kmeans.assign(x, centres)


@lloyd.mistake
def empty_centre_zeroed(x: Array, centres: Array, steps: int) -> tuple:
    """A centre that has no points moves to the origin.

    Guarding the division is not enough: such a centre keeps its place.
    """
    for _ in range(steps):
        centres = kmeans.recentre(x, kmeans.assign(x, centres).labels, np.zeros_like(centres))
    return kmeans.assign(x, centres)


# seeding_probabilities


@seeding_probabilities.mistake
def distances_not_squared(x: Array, centres: Array) -> Array:
    """The probabilities are proportional to the distances.

    A point counts for what it adds to the distortion.
    """
    roots = np.sqrt(kmeans.seeding_probabilities(x, centres))
    return roots / roots.sum()


@seeding_probabilities.mistake
def all_centres_summed(x: Array, centres: Array) -> Array:
    """The squared distances to all the centres are added.

    A point that is already a centre must have no chance.
    """
    squares = kmeans.squared_distances(x, centres)
    return squares.sum(axis=1) / squares.sum()


@seeding_probabilities.mistake
def last_centre_only(x: Array, centres: Array) -> Array:
    """Only the last centre is looked at.

    A point close to any of the centres is well served already.
    """
    return kmeans.seeding_probabilities(x, centres[-1:])


@seeding_probabilities.mistake
def not_normalised(x: Array, centres: Array) -> Array:
    """These are the squared distances themselves.

    Probabilities add up to 1.
    """
    return kmeans.squared_distances(x, centres).min(axis=1)


@seeding_probabilities.mistake
def farthest_centre(x: Array, centres: Array) -> Array:
    """Each point is weighed by its farthest centre.

    A point that is already a centre must have no chance.
    """
    squares = kmeans.squared_distances(x, centres).max(axis=1)
    return squares / squares.sum()


# seed_centres


@seed_centres.mistake
def first_centre_fixed(x: Array, k: int, probabilities: SeedingLaw, rng: Rng) -> Array:
    """The first centre is always the first point.

    It is drawn too, or restarts would all begin alike.
    """
    rows = [0]
    while len(rows) < k:
        rows.append(rng.choice(len(x), p=probabilities(x, x[rows])))
    return x[rows]


@seed_centres.mistake
def farthest_point_taken(x: Array, k: int, probabilities: SeedingLaw, rng: Rng) -> Array:
    """Each next centre is the most probable point.

    That would take every outlier. Draw it from the probabilities.
    """
    return kmeans.seed_centres(x, k, lambda x, c: np.eye(len(x))[probabilities(x, c).argmax()], rng)


@seed_centres.mistake
def drawn_uniformly(x: Array, k: int, probabilities: SeedingLaw, rng: Rng) -> Array:
    """Every set of centres is equally likely.

    Only the first centre is uniform.
    """
    return rng.choice(x, k, replace=False)


@seed_centres.mistake
def law_not_updated(x: Array, k: int, probabilities: SeedingLaw, rng: Rng) -> Array:
    """All the later centres are drawn from the probabilities that the first one gives.

    Each new centre changes them.
    """
    return kmeans.seed_centres(x, k, lambda x, centres: probabilities(x, centres[:1]), rng)


@seed_centres.mistake
def earlier_centres_forgotten(x: Array, k: int, probabilities: SeedingLaw, rng: Rng) -> Array:
    """Each draw looks only at the centre just before it.

    Pass all the centres chosen so far.
    """
    return kmeans.seed_centres(x, k, lambda x, centres: probabilities(x, centres[-1:]), rng)
