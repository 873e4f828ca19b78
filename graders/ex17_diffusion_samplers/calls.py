"""How `ex17_diffusion_samplers` calls a student's functions: with float32 tensors and a score.

These run in the sandbox, so they hold no expected value.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from reference.arrays import Array


def tensors(*arrays: Array) -> list[Tensor]:
    return [torch.tensor(array, dtype=torch.float32) for array in arrays]


def level_column(sigma: Any, x: Tensor) -> Tensor:
    """A number, a scalar tensor or a level per row, as (n, 1)."""
    return torch.as_tensor(sigma, dtype=x.dtype).reshape(-1, 1).expand(len(x), 1)


def loss_of_a_small_network(
    dsm_loss: Callable, x0: Array, sigma: Array, noise: Array, weights: Array | Tensor
) -> Any:
    def score(x: Tensor, level: Any) -> Tensor:
        column = level_column(level, x)
        inputs = torch.cat([x, column.log()], dim=1)
        return torch.sin(inputs @ torch.as_tensor(weights).to(x.dtype)) / column

    torch.manual_seed(0)  # a loss that draws its own noise is then wrong once, not twice
    return dsm_loss(score, *tensors(x0, sigma, noise))


def slopes_of_the_loss(
    dsm_loss: Callable, x0: Array, sigma: Array, noise: Array, weights: Array
) -> tuple[Tensor, list[float]]:
    """In each weight: by autograd, and by central differences of the same loss."""

    def loss_at(at: Tensor) -> Tensor:
        return torch.as_tensor(loss_of_a_small_network(dsm_loss, x0, sigma, noise, at)).sum()

    leaf = torch.tensor(weights, requires_grad=True)
    loss = loss_at(leaf)
    if loss.requires_grad:
        loss.backward()
    by_autograd = torch.zeros_like(leaf) if leaf.grad is None else leaf.grad
    at, step = leaf.detach(), 0.005
    nudges = step * torch.eye(at.numel()).reshape(-1, *at.shape)
    rises = [(loss_at(at + nudge) - loss_at(at - nudge)).item() for nudge in nudges]
    return by_autograd.ravel(), [rise / (2 * step) for rise in rises]


def end_points(
    sampler: Callable, x: Array, sigmas: Array, mean: Array, variances: Array, seed: int
) -> Any:
    """Run a sampler with the exact score of the data N(mean, diag(variances))."""
    centre, widths = tensors(mean, variances)

    def score(at: Any, level: Any) -> Tensor:
        at = torch.as_tensor(at)
        return (centre - at) / (widths + torch.as_tensor(level, dtype=at.dtype).reshape(-1, 1) ** 2)

    torch.manual_seed(seed)
    return sampler(score, *tensors(x, sigmas))


def displacement(sampler: Callable, x: Array, sigmas: Array, mean: Array, variances: Array) -> Any:
    end = end_points(sampler, x, sigmas, mean, variances, 0)
    if end is None:
        return end
    end = torch.as_tensor(end)
    # Any other shape goes back as it is, where subtracting would broadcast it.
    return end - torch.tensor(x) if end.shape == x.shape else end
