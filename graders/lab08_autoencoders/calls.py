"""The models that lab 8 hands to the student's functions. Students can read this code."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def on_a_small_decoder(
    function: Callable, mu: Tensor, log_var: Tensor, eps: Tensor, x: Tensor, decoder: Tensor
) -> Any:
    """The decoder has one layer, of shape (m, d), and scores pixels by their squared error."""

    def log_likelihood(z: Tensor) -> Tensor:
        return -(x - 2 * torch.tanh(z.float() @ decoder)).square().sum(dim=-1) / 2

    return function(log_likelihood, mu, log_var, eps)


def on_a_gaussian_posterior(
    function: Callable,
    mu: Tensor,
    log_var: Tensor,
    steps: int,
    rate: float,
    posterior_mean: Tensor,
    posterior_precision: Tensor,
) -> Any:
    def bound(mu: Tensor, log_var: Tensor) -> Tensor:
        spread = (mu - posterior_mean) ** 2 + log_var.exp()
        return (log_var - posterior_precision * spread).sum(dim=-1) / 2

    return function(bound, mu, log_var, steps, rate)
