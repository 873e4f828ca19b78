"""Three generative families, in pieces on fixed weights: MADE, coupling flows and GAN losses."""

import math

import numpy as np

from graders.shared.handling import keeps_its_size
from pgmlab.grading import Cases, Close, Grader, Problem, Rng, as_tensors
from reference import autoregressive, flows, gan_losses

from . import calls

grader = Grader(__file__)
FLOAT32 = Close(rtol=1e-3, atol=1e-4)
LOG_2PI = math.log(2 * math.pi)


# By hand: the layer keeps the first coordinate, with s = a x1 and t = b x1.


def stays_small(a: float, b: float, x1: int, x2: float, z1: int, **_: float) -> bool:
    return x1 != z1 and abs(x2 * math.exp(a * x1) + b * x1) < 3


@grader.problems(well_posed=stays_small)
def one_layer(rng: Rng) -> Problem:
    x1, z1 = rng.choice([-2, -1, 1, 2], 2)
    x2, z2 = rng.choice([-2, -1.5, -0.5, 0.5, 1.5, 2], 2)
    a, b = rng.choice([-0.4, -0.3, -0.2, 0.2, 0.3, 0.4]), rng.choice([-1.5, -0.5, 0.5, 1.5])
    return {"a": a, "b": b, "x1": x1, "x2": x2, "z1": z1, "z2": z2}


@grader.by_hand(decimals=3)
def hand_image(a: float, b: float, x1: int, x2: float) -> float:
    """By hand: the second coordinate of the image of x."""
    return x2 * np.exp(a * x1) + b * x1


# The square multiplies the rounding of the image by up to 3.
@grader.by_hand(decimals=3, within=0.015)
def hand_log_density(a: float, x1: int, hand_image: float) -> float:
    """By hand: the log-density of x."""
    return -(x1**2 + hand_image**2) / 2 - LOG_2PI + a * x1


# Dividing by a rounded scale multiplies its rounding by up to 25.
@grader.by_hand(decimals=3, within=0.015)
def hand_preimage(a: float, b: float, z1: int, z2: float) -> float:
    """By hand: the second coordinate of the point that is sent to the given one."""
    return (z2 - b * z1) * np.exp(-a * z1)


# made_masks

made_masks = grader.function("made_masks", autoregressive.made_masks, tensors=True)


def ranks_and_degrees(rng: Rng, d: int, widths: list[int]) -> tuple:
    """The order is never the natural one, nor its own inverse; every degree occurs if it can."""
    ranks = np.arange(d)
    while np.array_equal(ranks[ranks], np.arange(d)):
        ranks = rng.permutation(d)
    return ranks + 1, [rng.permutation(np.arange(width) % (d - 1)) + 1 for width in widths]


@made_masks.cases()
def allowed_connections(rng: Rng) -> Cases:
    """`made_masks` keeps exactly the allowed connections, for any order and depth."""
    for d, widths in [(3, [4]), (4, [6, 5]), (4, [4, 4]), (3, [1]), (6, [9, 7, 11])]:
        yield ranks_and_degrees(rng, d, widths)
    yield np.array([2, 1]), [np.ones(rng.integers(2, 5), int)]


# made_log_prob

made_log_prob = grader.function("made_log_prob", autoregressive.log_prob, FLOAT32, tensors=True)


@made_log_prob.cases()
def chain_rule(rng: Rng) -> Cases:
    """`made_log_prob` gives the log-probability of each row, on fixed weights."""
    for n, d, widths in [(2, 3, [4]), (1, 4, [6, 5]), (3, 3, [3, 3]), (20, 6, [9, 7, 11])]:
        masks = autoregressive.made_masks(*as_tensors(ranks_and_degrees(rng, d, widths)))
        # Logits stay small, so that sigmoid and then log is accurate too.
        weights = [rng.uniform(-1.5, 1.5, mask.shape) / mask.shape[1] ** 0.5 for mask in masks]
        biases = [rng.uniform(-0.7, 1, len(mask)) for mask in masks]
        x = rng.integers(2, size=(n, d)).astype(float)
        yield x, weights, biases, [mask.numpy() for mask in masks]


# couple and uncouple

couple = grader.function("couple", flows.couple, FLOAT32, tensors=True)
uncouple = grader.function("uncouple", flows.uncouple, FLOAT32, tensors=True)


def couplings(rng: Rng) -> Cases:
    """The last reaches log-scales that a clip at ±5 would move."""
    for n, pattern, reach in [
        (2, [0, 1, 0], 1),
        (1, [1, 0], 1),
        (2, [0, 1], 2),
        (4, [1, 0, 1, 0], 1),
        (9, [1, 0, 0, 1, 0, 1, 1], 6),
    ]:
        keep = np.array(pattern, dtype=bool)
        weights = rng.normal(size=(2, keep.sum(), (~keep).sum()))
        yield rng.normal(0.5, 1.5, (n, len(keep))), keep, *weights, reach


@couple.cases(via=calls.with_a_conditioner)
def image_and_log_det(rng: Rng) -> Cases:
    """`couple` returns the image of each row, and its log-determinant."""
    return couplings(rng)


@uncouple.cases(via=calls.with_a_conditioner)
def preimage(rng: Rng) -> Cases:
    """`uncouple` returns the point that the layer sends to each row."""
    return couplings(rng)


# flow_log_prob

flow_log_prob = grader.function("flow_log_prob", flows.log_prob, FLOAT32, tensors=True)


@flow_log_prob.cases(via=calls.through_layers)
def change_of_variables(rng: Rng) -> Cases:
    """`flow_log_prob` gives the log-density of each row, through any layers."""
    for n, d, depth in [(3, 2, 2), (1, 3, 1), (3, 1, 2), (3, 3, 3), (8, 5, 4)]:
        yield rng.normal(0.5, 1.5, (n, d)), 1.5 * np.eye(d) + rng.uniform(-1, 1, (depth, d, d)) / d


# gan_losses

losses = grader.function("gan_losses", gan_losses.losses, FLOAT32, tensors=True)


@losses.cases()
def three_losses(rng: Rng) -> Cases:
    """`gan_losses` returns the discriminator's loss and both of the generator's."""
    for n, m in [(2, 3), (5, 1), (1, 1), (3, 3), (40, 25)]:
        yield rng.uniform(-2, 4, n), rng.uniform(-4, 2, m)


@losses.cases(handled=keeps_its_size)
def confident_discriminator(rng: Rng) -> Cases:
    """`gan_losses` stays right when the discriminator is sure of itself, rightly or not."""
    for n, m in [(2, 3), (9, 6)]:
        yield tuple(rng.uniform(120, 400, k) * (-1) ** np.arange(k) for k in (n, m))
    yield -rng.uniform(120, 400, 1), rng.uniform([18, -2], [60, 2])  # sure and wrong, or unsure
