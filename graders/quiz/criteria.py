"""The quiz: nine questions, then weights, the ELBO, its gradients and an amortised guide."""

from collections.abc import Callable

import numpy as np

from pgmlab.grading import Cases, Close, Grader, Rng
from reference import guides
from reference.arrays import Array
from reference.guides import Model

from .amortised import add_amortised_loss
from .questions import add_questions

grader = Grader(__file__)
add_questions(grader)
add_amortised_loss(grader)
Pair = tuple[Array | float, Array | float]


def a_model(rng: Rng) -> Model:
    """The prior is not centred, and neither deviation is near 1 or near the other."""
    s, t = rng.permutation([rng.uniform(0.4, 0.7), rng.uniform(1.4, 2.5)]).tolist()
    return float(rng.choice([-1, 1]) * rng.uniform(0.5, 2)), s, t


# log_weights

log_weights = grader.function("log_weights", guides.log_weights, Close(atol=1e-4))


@log_weights.cases()
def weights(rng: Rng) -> Cases:
    """`log_weights` is right under any guide."""
    for draws in (3, 1, 20):
        x, mu, sigma = rng.normal(0, 2), rng.normal(), rng.uniform(0.3, 0.8)
        yield rng.normal(mu, sigma, draws), x, a_model(rng), mu, sigma
    x, model = rng.normal(0, 2), a_model(rng)
    yield rng.normal(size=5), x, model, *guides.ideal_guide(x, model)[:2]


def is_not_floored(got: Array, expected: Array, *_: object) -> bool:
    """A floor stops near −745. Another slip keeps the sign and the order of magnitude."""
    return bool(np.all((got < -800) & (got / expected > 0.2) & (got / expected < 5)))


@log_weights.cases(edge=True, handled=is_not_floored)
def far_tails(rng: Rng) -> Cases:
    """`log_weights` stays right where the densities round to 0."""
    yield rng.normal(size=2), rng.uniform(150, 200), a_model(rng), rng.normal(), 1.5
    yield rng.uniform(150, 200, 3), rng.normal(), a_model(rng), rng.normal(), 3.0


# ideal_guide

ideal_guide = grader.function(
    "ideal_guide", guides.ideal_guide, Close(atol=1e-5), uses=[log_weights]
)


@ideal_guide.cases()
def even_guide(rng: Rng) -> Cases:
    """`ideal_guide` finds the guide with constant weights, and their value."""
    for _ in range(5):
        yield rng.normal(0, 2), a_model(rng)


# elbo_and_gap

elbo_and_gap = grader.function("elbo_and_gap", guides.elbo_and_gap, Close(atol=1e-4))


@elbo_and_gap.cases()
def bound_and_gap(rng: Rng) -> Cases:
    """`elbo_and_gap` is right for any joint and guide."""
    for states, scale in [(3, 0.2), (2, 0.05), (7, 3.0), (20, 0.01)]:
        joint, guide = rng.uniform(0.1, 1, (2, states))
        yield scale * joint, guide / guide.sum()
    yield joint, joint / joint.sum()


# gradient_estimates

gradient_estimates = grader.function(
    "gradient_estimates", guides.gradient_estimates, Close(atol=1e-4)
)


def with_a_ripple(estimates: Callable, c: float, mu: float, sigma: float, eps: Array) -> Pair:
    return estimates(
        lambda z: np.sin(z) - np.square(z) + c, lambda z: np.cos(z) - 2 * z, mu, sigma, eps
    )


@gradient_estimates.cases(via=with_a_ripple)
def two_estimates(rng: Rng) -> Cases:
    """`gradient_estimates` is right on given noise (here for log p(x, z) = sin z − z² + c)."""
    for draws, low in [(3, 0.3), (1, 1.4), (25, 0.4)]:
        yield rng.uniform(-5, -2), rng.normal(), rng.uniform(low, low + 0.4), rng.normal(size=draws)


# gradient_variances

gradient_variances = grader.function(
    "gradient_variances", guides.gradient_variances, Close(atol=1e-4)
)


@gradient_variances.cases()
def exact_variances(rng: Rng) -> Cases:
    """`gradient_variances` gives both variances exactly."""
    for low in (0.3, 1.4, 0.4, 2):
        a, b, c = rng.uniform(-3, -0.3), rng.normal(0, 2), rng.uniform(-6, -2)
        yield a, b, c, rng.normal(), rng.uniform(low, low + 0.4)
    yield a, b, c, -b / (2 * a), (-2 * a) ** -0.5  # the posterior
