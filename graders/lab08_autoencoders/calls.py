"""What runs beside the student's functions in lab 8: tensors, a small decoder, backward passes."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from reference.arrays import Array

Function = Callable[..., Any]
STEP = 0.02  # of the finite differences: large, as the functions work in float32


def tensors(*arrays: Array) -> list[Tensor]:
    return [torch.tensor(array, dtype=torch.float32) for array in arrays]


def likelihood(x: Tensor, decoder: Tensor) -> Function:
    """log p(x | z) under a one-layer decoder, whose weights are (m, d)."""

    def log_likelihood(z: Tensor) -> Tensor:
        logits = 3 * torch.tanh(z.float() @ decoder)
        return torch.nn.functional.logsigmoid((2 * x - 1) * logits).sum(dim=-1)

    return log_likelihood


def slopes(value: Function, *parts: Array) -> tuple[Tensor, Tensor]:
    """The gradient of the sum of `value(*parts)`, by autograd and by finite differences."""
    pieces = tensors(*parts)

    def total(point: Tensor) -> Tensor:
        torch.manual_seed(0)  # drawing one's own noise is charged for elsewhere
        split = point.split([piece.numel() for piece in pieces])
        result = value(*(s.view_as(p).clone() for s, p in zip(split, pieces, strict=True)))
        return torch.as_tensor(result).sum()

    point = torch.cat([piece.flatten() for piece in pieces])
    steps = STEP * torch.eye(len(point))
    differences = torch.stack([total(point + step) - total(point - step) for step in steps])
    result = total(point.requires_grad_())
    if result.requires_grad:
        result.backward()
    by_autograd = torch.zeros(len(point)) if point.grad is None else point.grad
    return by_autograd, differences.detach() / (2 * STEP)


def on_pixels(function: Function, x: Array, logits: Array) -> Any:
    return function(*tensors(x, logits))


def slopes_in_logits(function: Function, x: Array, logits: Array) -> Any:
    return slopes(lambda moved: function(*tensors(x), moved), logits)


def on_a_small_decoder(
    function: Function, mu: Array, log_var: Array, eps: Array, x: Array, decoder: Array
) -> Any:
    return function(likelihood(*tensors(x, decoder)), *tensors(mu, log_var, eps))


def slopes_of_a_bound(
    function: Function, mu: Array, log_var: Array, eps: Array, x: Array, decoder: Array
) -> Any:
    def value(mu: Tensor, log_var: Tensor, decoder: Tensor) -> Any:
        images, noise = tensors(x, eps)
        return function(likelihood(images, decoder), mu, log_var, noise)

    return slopes(value, mu, log_var, decoder)


def on_log_weights(function: Function, log_w: Array) -> Any:
    return function(*tensors(log_w))


def on_a_gaussian_posterior(
    function: Function,
    mu: Array,
    log_var: Array,
    steps: int,
    rate: float,
    posterior_mean: Array,
    posterior_precision: Array,
) -> Any:
    centre, precision = tensors(posterior_mean, posterior_precision)

    def bound(mu: Tensor, log_var: Tensor) -> Tensor:
        return (log_var - precision * ((mu - centre) ** 2 + log_var.exp())).sum(dim=-1) / 2

    return function(bound, *tensors(mu, log_var), steps, rate)


def on_two_guides(
    function: Function, log_evidence: Array, encoder_log_w: Array, refined_log_w: Array
) -> Any:
    return function(*tensors(log_evidence, encoder_log_w, refined_log_w))
