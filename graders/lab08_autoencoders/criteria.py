"""A variational auto-encoder's bounds and their gaps, on fixed weights and fixed noise."""

import numpy as np

from graders.shared.handling import keeps_its_size
from pgmlab.grading import (
    Answer,
    Cases,
    Close,
    Grader,
    Problem,
    Rng,
    require_gradient,
)
from reference import vae
from reference.arrays import Array

from . import calls

grader = Grader(__file__)
FLOAT32 = Close(rtol=2e-4, atol=1e-3)


# By hand


def guide_is_poor(prior: Array, likelihood: Array, guide: Array) -> bool:
    weights = prior * likelihood / guide
    return bool(0.1 <= weights.min() <= weights.max() / 3)


@grader.problems(well_posed=guide_is_poor)
def a_binary_code(rng: Rng) -> Problem:
    prior, guide = rng.choice([2, 3, 4, 6, 7, 8], 2, replace=False)
    return {
        "prior": np.array([prior, 10 - prior]) / 10,
        "likelihood": rng.choice(np.arange(1, 10), 2, replace=False) / 10,
        "guide": np.array([guide, 10 - guide]) / 10,
    }


@grader.by_hand(decimals=3)
def hand_weights(prior: Array, likelihood: Array, guide: Array) -> Array:
    """By hand: the two importance weights."""
    return prior * likelihood / guide


@grader.by_hand(decimals=3)
def hand_elbo(hand_weights: Array, guide: Array) -> float:
    """By hand: the ELBO."""
    return vae.exact_iw_bound(hand_weights, guide, 1)


@grader.by_hand(decimals=3)
def hand_two_draws(hand_weights: Array, guide: Array) -> float:
    """By hand: the bound with two draws."""
    return vae.exact_iw_bound(hand_weights, guide, 2)


# bernoulli_log_likelihood

pixels = grader.function(
    "bernoulli_log_likelihood", vae.bernoulli_log_likelihood, FLOAT32, tensors=True
)


def binary_images(rng: Rng, n: int, d: int) -> Array:
    return rng.permutation(np.arange(n * d) % 3 == 0).reshape(n, d).astype(float)


def images_and_logits(rng: Rng, k: int, n: int, d: int, reach: float) -> tuple[Array, Array]:
    return binary_images(rng, n, d), rng.uniform(-reach, reach, (k, n, d))


@pixels.cases()
def pixel_values(rng: Rng) -> Cases:
    """`bernoulli_log_likelihood` is right for each draw and image."""
    for sizes in [(1, 2, 3), (4, 1, 5), (2, 2, 2), (1, 1, 1), (3, 7, 20)]:
        yield images_and_logits(rng, *sizes, reach=4)


@pixels.cases(handled=keeps_its_size)
def confident_pixels(rng: Rng) -> Cases:
    """`bernoulli_log_likelihood` stays right when the logits are in the hundreds."""
    for sizes in [(1, 2, 5), (3, 7, 20)]:
        yield images_and_logits(rng, *sizes, reach=300)


@pixels.check(random=False)
def pixel_gradient(answer: Answer, rng: Rng) -> None:
    """The gradient of `bernoulli_log_likelihood` flows back to the logits.

    Nothing is random, so no right answer fails by chance.
    """
    require_gradient(answer, images_and_logits(rng, 2, 3, 4, reach=4), wrt=[1], rtol=0.01)


# elbo


def guides_and_decoder(rng: Rng, k: int, n: int, m: int) -> tuple:
    mu, log_var = rng.normal(0.5, 1, (n, m)), rng.uniform(-2.5, 1, (n, m))
    x, decoder = binary_images(rng, n, 3), rng.normal(0, 0.6, (m, 3))
    return mu, log_var, rng.normal(size=(k, n, m)), x, decoder


def bound_cases(rng: Rng) -> Cases:
    for sizes in [(2, 1, 3), (1, 3, 2), (3, 4, 1), (2, 2, 2), (1, 1, 1), (9, 6, 4)]:
        yield guides_and_decoder(rng, *sizes)


def require_bound_slopes(answer: Answer, rng: Rng) -> None:
    case = guides_and_decoder(rng, 4, 3, 2)
    require_gradient(answer, case, wrt=[0, 1, 4], via=calls.on_a_small_decoder, rtol=0.02)


elbo = grader.function("elbo", vae.elbo, FLOAT32, tensors=True)


@elbo.cases(via=calls.on_a_small_decoder)
def elbo_value(rng: Rng) -> Cases:
    """`elbo` has the right value on a fixed decoder and fixed noise."""
    return bound_cases(rng)


@elbo.check(random=False)
def elbo_gradient(answer: Answer, rng: Rng) -> None:
    """The gradient of `elbo` reaches the guide and the decoder.

    The noise is given, so no right answer fails by chance.
    """
    require_bound_slopes(answer, rng)


# log_weights

log_weights = grader.function("log_weights", vae.log_weights, FLOAT32, tensors=True)


@log_weights.cases(via=calls.on_a_small_decoder)
def weight_values(rng: Rng) -> Cases:
    """`log_weights` is right for each draw and image."""
    return bound_cases(rng)


@log_weights.check(random=False)
def weight_gradient(answer: Answer, rng: Rng) -> None:
    """The gradient of `log_weights` reaches the guide and the decoder, through every term.

    The noise is given, so no right answer fails by chance.
    """
    require_bound_slopes(answer, rng)


# iw_bound

iw_bound = grader.function("iw_bound", vae.iw_bound, FLOAT32, tensors=True)


@iw_bound.cases()
def bound_value(rng: Rng) -> Cases:
    """`iw_bound` is the logarithm of each image's mean weight."""
    for shape in [(3, 2), (1, 4), (5, 1), (3, 3), (40, 7)]:
        yield (rng.normal(-3, 1.5, shape),)
    yield (rng.normal(4, 1.5, (2, 3)),)  # a density may exceed 1


@iw_bound.cases(handled=keeps_its_size)
def tiny_weights(rng: Rng) -> Cases:
    """`iw_bound` stays right for log-weights far below −1000, which differ between images."""
    for k, n in [(3, 2), (40, 4)]:
        yield (rng.normal(-1100 - 900 * rng.permutation(n), 3, (k, n)),)


# refine

refine = grader.function("refine", vae.refine, Close(rtol=1e-3, atol=2e-3), tensors=True)


@refine.cases(via=calls.on_a_gaussian_posterior)
def refined_guides(rng: Rng) -> Cases:
    """`refine` takes the stated steps of Adam up each image's bound."""
    for shape, steps, rate in [
        ((1, 2), 2, 0.3),
        ((4, 1), 7, 0.05),
        ((1, 1), 1, 0.5),
        ((5, 3), 25, 0.1),
    ]:
        mu, log_var = rng.normal(size=shape), rng.uniform(-0.5, 0.5, shape)
        # No slope starts near 0, where Adam's first step would hang on rounding.
        centre = mu + rng.choice([-1, 1], shape) * rng.uniform(0.5, 2, shape)
        yield mu, log_var, steps, rate, centre, rng.uniform(3, 12, shape)


# split_gap

split_gap = grader.function("split_gap", vae.split_gap, FLOAT32, tensors=True)


@split_gap.cases()
def two_gaps(rng: Rng) -> Cases:
    """`split_gap` returns each image's approximation gap and amortisation gap."""
    for k, n in [(3, 2), (5, 1), (1, 3), (3, 3), (30, 7)]:
        evidence = rng.uniform(-30, -10, n)
        yield evidence, rng.normal(evidence - 4, 2, (k, n)), rng.normal(evidence - 1, 1, (k, n))
    # An estimate of a gap can be negative.
    evidence = rng.uniform(-30, -10, 3)
    yield evidence, rng.normal(evidence + 1, 0.1, (2, 3)), rng.normal(evidence + 0.5, 0.1, (2, 3))
