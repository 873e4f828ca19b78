"""How `project4_score_based_models` calls a student's functions: with tensors and exact scores.

These run in the sandbox, so they hold no expected value. A `law` is a mixture of round Gaussians:
its weights (K,), means (K, d) and variances (K,). `betas` is (β(0), β(1)).
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor

from reference.arrays import Array

Law = tuple[Array, Array, Array]
Betas = tuple[float, float]

STANDARD_BETAS = (0.1, 20.0)
FIRST_TIME = 1e-3


def floats(*arrays: Any) -> list[Tensor]:
    return [torch.as_tensor(array).float() for array in arrays]


def schedule(betas: Betas) -> Callable:
    return lambda t: betas[0] + (betas[1] - betas[0]) * t


def exact_fields(law: Law, betas: Betas) -> tuple[Callable, Callable]:
    """The score of the noised law, and its divergence."""
    weights, means, variances = floats(*law)
    beta = schedule(betas)

    def components(x: Any, t: Any) -> tuple[Tensor, Tensor, Tensor]:
        """Their posterior weights (K, n), scores (K, d, n) and variances."""
        x, t = floats(x, t)
        kept = torch.exp(-t * beta(t / 2)).reshape(1, -1)
        widths = 1 + kept * (variances[:, None] - 1)
        gaps = kept.sqrt() * means[:, :, None] - x.T.contiguous()
        energy = gaps.square().sum(dim=1) / widths + x.shape[1] * widths.log()
        return (weights.log()[:, None] - energy / 2).softmax(dim=0), gaps / widths[:, None], widths

    def score(x: Any, t: Any) -> Tensor:
        shares, pulls, _ = components(x, t)
        return (shares[:, None] * pulls).sum(dim=0).T.contiguous()

    def divergence(x: Any, t: Any) -> Tensor:
        shares, pulls, widths = components(x, t)
        own = pulls.square().sum(dim=1) - pulls.shape[1] / widths
        return (shares * own).sum(dim=0) - (shares[:, None] * pulls).sum(dim=0).square().sum(dim=0)

    return score, divergence


def at_times(vp_marginal: Callable, t: Array, beta_min: float, beta_max: float) -> Any:
    return vp_marginal(*floats(t), beta_min, beta_max)


def one_step(
    predict: Callable, law: Law, betas: Betas, x: Array, t: float, h: float, noise: Array
) -> Any:
    return predict(exact_fields(law, betas)[0], schedule(betas), *floats(x), t, h, *floats(noise))


def corrections(correct: Callable, law: Law, x: Array, t: float, snr: float, noises: Array) -> Any:
    return correct(exact_fields(law, STANDARD_BETAS)[0], *floats(x), t, snr, *floats(noises))


def of_a_small_network(divergence: Callable, weights: Array, x: Array, probes: Array) -> Any:
    def field(points: Any) -> Tensor:
        points, inner, outer = floats(points, *weights)
        return torch.sin(points @ inner) @ outer

    return divergence(field, *floats(x, probes))


def along_the_flow(log_likelihood: Callable, law: Law, betas: Betas, x: Array, times: Array) -> Any:
    return log_likelihood(*exact_fields(law, betas), schedule(betas), *floats(x, times))


def with_the_exact_score(draw_samples: Callable, law: Law, n: int, seed: int) -> Any:
    torch.manual_seed(seed)
    return draw_samples(exact_fields(law, STANDARD_BETAS)[0], n, law[1].shape[1])


def counting_backward_passes(function: Callable, *arguments: Any) -> tuple[Any, int]:
    passes = 0

    def counted(differentiate: Callable) -> Callable:
        def call(*given: Any, **options: Any) -> Any:
            nonlocal passes
            passes += 1
            return differentiate(*given, **options)

        return call

    # `Tensor.backward` and `torch.func.grad` go through these two.
    backward, grad = counted(torch.autograd.backward), counted(torch.autograd.grad)
    with patch.multiple(torch.autograd, backward=backward, grad=grad):
        return function(*arguments), passes


def trained_and_driven(train_score: Callable, data: Array, n: int, steps: int, seed: int) -> Any:
    """Samples of the returned score, by the grader's sampler, and the training's backward passes.

    None if it is no such function.
    """
    torch.manual_seed(seed)
    score, passes = counting_backward_passes(train_score, *floats(data))
    if not callable(score):
        return None
    beta, generator = schedule(STANDARD_BETAS), torch.Generator().manual_seed(seed + 1)
    x = torch.randn(n, data.shape[1], generator=generator)
    times = FIRST_TIME + (1 - FIRST_TIME) * torch.linspace(1, 0, steps + 1) ** 2
    for high, low in pairwise(times.tolist()):
        # Gradients stay on, for a score that is the gradient of an energy.
        scores = torch.as_tensor(score(x.clone(), torch.full((n, 1), high))).detach().float()
        if scores.shape != x.shape:
            return None
        amount, noise = beta(high) * (high - low), torch.randn(x.shape, generator=generator)
        x = x + amount * (x / 2 + scores) + amount**0.5 * noise
    return x, passes
