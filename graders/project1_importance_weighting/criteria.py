"""Importance-weighted auto-encoders: the pieces exactly, and trained weights on held-out images."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
import torch

from pgmlab.grading import Answer, Cases, Close, Grader, Rng, as_array, require, require_within
from reference import iwae
from reference.arrays import Array
from reference.iwae import Network

from . import calls
from . import function_mistakes as mistakes

grader = Grader(__file__)


def layers(rng: Rng, inputs: int, hidden: int, outputs: int) -> list[Array]:
    return [rng.normal(0, 0.5, shape) for shape in shapes_of(inputs, hidden, outputs)]


def shapes_of(inputs: int, hidden: int, outputs: int) -> list[tuple[int, ...]]:
    return [(hidden, inputs), (hidden,), (outputs, hidden), (outputs,)]


def seed_from(rng: Rng) -> int:
    return int(rng.integers(2**31))


# iwae_loss

iwae_loss = grader.function("iwae_loss", iwae.batch_loss, Close(rtol=2e-4, atol=1e-3))


def batch(rng: Rng, k: int, n: int, m: int, d: int) -> tuple:
    x, eps = rng.integers(2, size=(n, d)), rng.normal(size=(k, n, m))
    return x, eps, layers(rng, d, 3, 2 * m), layers(rng, m, 3, d)


@iwae_loss.cases(via=calls.loss_of_small_networks)
def loss_value(rng: Rng) -> Cases:
    """`iwae_loss` has the right value on fixed networks and fixed noise."""
    for sizes in [(3, 2, 1, 4), (1, 4, 2, 5), (6, 1, 3, 2), (20, 9, 4, 12)]:
        yield batch(rng, *sizes)


@iwae_loss.check
def loss_gradient(answer: Answer, rng: Rng) -> None:
    """The gradient of `iwae_loss` flows back to both networks.

    The noise is given, so no right answer fails by chance.
    """
    slopes = answer.via(calls.slopes_of_the_loss, *batch(rng, 4, 3, 2, 5))
    by_autograd, by_differences = as_array(slopes, (2, 4 + 5))
    size = np.abs(by_differences).max()
    require(size > 0, "The loss does not depend on the networks.")
    what = "The slope of your loss in one weight, by `backward` against finite differences"
    require_within(by_autograd, by_differences, 0.02 * size, what)


# active_units

active_units = grader.function("active_units", iwae.active_units)


@active_units.cases(via=calls.units_of_a_small_encoder)
def units_counted(rng: Rng) -> Cases:
    """`active_units` counts the units whose mean varies with the image."""
    for active, silent, threshold in [(1, 2, 0.01), (0, 1, 0.01), (5, 2, 0.01), (3, 9, 0.2)]:
        x, units = rng.integers(2, size=(80, 6)), active + silent
        first, bias, second, offset = layers(rng, 6, 5, 2 * units)
        # Far enough from the threshold for either divisor, n or n − 1.
        ratios = np.r_[rng.uniform(1.2, 1.9, active), rng.uniform(0.5, 0.8, silent)]
        variances = np.r_[threshold * rng.permutation(ratios), np.full(units, 5 * threshold)]
        second *= np.sqrt(variances / (np.tanh(x @ first.T + bias) @ second.T).var(axis=0))[:, None]
        yield x, threshold, [first, bias, second, offset + 2]


# seed_table

seed_table = grader.function("seed_table", iwae.seed_table, Close(rtol=1e-3, atol=1e-5))


@seed_table.cases()
def means_and_errors(rng: Rng) -> Cases:
    """`seed_table` returns each method's mean, and its standard error over the seeds."""
    for methods, seeds, n in [(2, 3, 4), (1, 2, 5), (4, 6, 30)]:
        runs = rng.normal(rng.normal(-20, 1, (methods, 1, 1)), 0.5, (methods, seeds, 1))
        yield (rng.normal(runs + rng.normal(0, 4, n), 0.3),)


# difference_interval

interval = grader.function("difference_interval", iwae.difference_interval, Close(1e-3, 1e-4))


@interval.cases()
def welch_interval(rng: Rng) -> Cases:
    """`difference_interval` is Welch's interval for the difference of two means."""
    for first, second, level in [(3, 4, 0.95), (3, 3, 0.95), (9, 2, 0.8), (5, 12, 0.99)]:
        yield rng.normal(-19, 0.6, first), rng.normal(-20, 0.2, second), level


# held_out_bound

held_out_bound = grader.function("held_out_bound", iwae.held_out_bound)
STANDARD_ERRORS = 6.5
SLACK = 0.02  # in nats


def fair_and_poor_guides(rng: Rng) -> tuple[list[Array], list[Array]]:
    """Encoders of 3 units. Under the fair one the bound is precise, so a small error shows.

    The poor one lies far out in the prior's tail. There the bound still climbs steeply at
    k = 5000, so the number of draws shows.
    """
    first, bias, second, _ = layers(rng, 6, 3, 6)
    second[3:] *= 0.1
    signs = rng.choice([-1, 1], 3)
    fair = [first, bias, second, np.r_[0.7 * signs, rng.uniform(0.6, 0.9, 3)]]
    return fair, [first, bias, second, np.r_[14 * signs, np.zeros(3)]]


@held_out_bound.check
def bound_by_law(answer: Answer, rng: Rng) -> None:
    """`held_out_bound` estimates each image's bound with k draws, for k up to 5000.

    Each of 8 means, over the copies of an image, is compared with the grader's own simulation, to
    6.5 standard errors of their difference. The means are only nearly Gaussian, so the rate is
    measured: none of 50 runs of right answers failed, and none used over 0.38 of a margin.
    """
    (fair, poor), decoder = fair_and_poor_guides(rng), layers(rng, 3, 3, 6)
    image = rng.integers(2, size=6)
    images, decoder[3] = np.array([image, 1 - image]), rng.uniform(0, 1, 6) * (2 * image - 1)
    for encoder, k, copies, kinds in [
        (fair, 1, 4000, 2),
        (fair, 7, 2000, 2),
        (fair, 1130, 30, 2),
        (poor, 130, 1500, 1),
        (poor, 5000, 400, 1),
    ]:
        which = rng.permutation(np.arange(copies * kinds) % kinds)
        case = images[which], k, encoder, decoder
        got = answer.via(calls.bounds_of_small_networks, *case, seed_from(rng))
        got = as_array(got, which.shape)
        own = calls.bounds_of_small_networks(iwae.held_out_bound, *case, seed_from(rng)).numpy()
        groups = [which == kind for kind in range(kinds)]
        errors = np.array([own[group].std() for group in groups]) * np.sqrt(2 / copies)
        require_within(
            [got[group].mean() for group in groups],
            [own[group].mean() for group in groups],
            STANDARD_ERRORS * errors + SLACK,
            f"With k = {k}, the mean of your bounds over {copies} copies of an image",
        )


# train

train = grader.function("train", iwae.train)
TRAINING_IMAGES, PIXELS, HIDDEN, UNITS = 1500, 64, 128, 4
NARROWING = 0.7


class Merit(NamedTuple):
    gain: float  # of the held-out L_k over independent pixels
    by_narrowing: float  # the change in the training ELBO when every σ shrinks


@functools.cache
def grey_digits() -> Array:
    from sklearn.datasets import load_digits  # not needed until someone answers

    return load_digits().data


def disguised_digits(rng: Rng) -> list[Array]:
    """Anyone can load the digits. Not this split, this noise, or these moved and flipped pixels."""
    images = rng.permutation(rng.normal(grey_digits(), 1) > 8.5)
    images = images[:, rng.permutation(PIXELS)] ^ (rng.random(PIXELS) < 0.5)
    return np.split(images.astype(float), [TRAINING_IMAGES])


def networks_from(weights: Any) -> tuple[Network, Network]:
    shapes = shapes_of(PIXELS, HIDDEN, 2 * UNITS) + shapes_of(UNITS, HIDDEN, PIXELS)
    require(
        isinstance(weights, list) and len(weights) == len(shapes),
        "The encoder and the decoder must have the layers of `networks`, and no other weights.",
    )
    arrays: list[Array] = [
        as_array(part, shape) for part, shape in zip(weights, shapes, strict=True)
    ]
    return calls.network(arrays[:4]), calls.network(arrays[4:])


def merit_of_training(answer: Answer, rng: Rng, k: int) -> Merit:
    seen, held_out = disguised_digits(rng)
    weights = answer.via(calls.trained_weights, seen, k, UNITS, seed_from(rng))
    encoder, decoder = networks_from(weights)
    narrower = calls.tensor(np.repeat([0, 2 * math.log(NARROWING)], UNITS))

    def bound(guide: Network, x: Array, eps: Array) -> float:
        with torch.no_grad():
            return -iwae.batch_loss(guide, decoder, calls.tensor(x), calls.tensor(eps)).item()

    repeated = np.tile(held_out, (4, 1))
    held_out_bound = bound(encoder, repeated, rng.normal(size=(k, len(repeated), UNITS)))
    # The same noise for both widths, in opposite pairs, leaves little of it in the difference.
    eps = rng.normal(size=(1, len(seen), UNITS))
    twice = np.tile(seen, (2, 1)), np.concatenate([eps, -eps], axis=1)
    return Merit(
        held_out_bound - iwae.independent_pixels(seen, held_out),
        bound(lambda x: encoder(x) + narrower, *twice) - bound(encoder, *twice),
    )


def require_gain(merit: Merit, k: int, needed: float) -> None:
    require(
        merit.gain >= needed,
        f"Trained with k = {k}, your model's held-out L_{k} less the log-likelihood of independent "
        f"pixels is {merit.gain:.2f} nats per image. It must be at least {needed}.",
    )


@train.check
def vae_trained(answer: Answer, rng: Rng) -> None:
    """`train` with k = 1 gives a VAE whose held-out ELBO is 3 nats above independent pixels.

    Training has no bound. None of 48 runs of four right recipes failed: their gains were 3.82 to
    5.15, and narrowing lost 0.24 to 0.55.
    """
    merit = merit_of_training(answer, rng, 1)
    require_gain(merit, 1, 3)
    require(
        merit.by_narrowing < 0,
        f"Multiplying every σ by {NARROWING} raises your model's ELBO, by {merit.by_narrowing:.2f} "
        "nats. It must lower it: with k = 1 the guides are trained for the ELBO itself.",
    )


@train.check
def iwae_trained(answer: Answer, rng: Rng) -> None:
    """`train` with k = 50 gives an IWAE whose held-out bound is 3.5 nats above independent pixels.

    Training has no bound. None of 17 runs of four right recipes failed: their gains were 4.69 to
    6.17, and narrowing gained 0.15 to 2.19.
    """
    merit = merit_of_training(answer, rng, 50)
    require_gain(merit, 50, 3.5)
    require(
        merit.by_narrowing > -0.15,
        f"Multiplying every σ by {NARROWING} lowers your model's ELBO, as for a plain VAE, by "
        f"{-merit.by_narrowing:.2f} nats. It must lose less than 0.15: L_50 trains wider guides.",
    )


for name, known in mistakes.BY_FUNCTION.items():
    for mistake in known:
        grader.functions[name].mistake(mistake)
