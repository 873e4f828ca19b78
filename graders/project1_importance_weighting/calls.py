"""What runs beside the student's functions in project 1: networks in, and weights out."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from reference.arrays import Array

Function = Callable[..., Any]
STEP = 0.02  # of the finite differences: large, as the networks work in float32


def tensor(array: Array) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


def network(weights: list[Array]) -> nn.Sequential:
    """From the weight and the bias of the first layer, then those of the second."""
    first, second = (nn.Linear(weight.shape[1], len(weight)) for weight in weights[::2])
    first.weight, first.bias, second.weight, second.bias = (
        nn.Parameter(tensor(part)) for part in weights
    )
    return nn.Sequential(first, nn.Tanh(), second)


def loss_of_small_networks(
    function: Function, x: Array, eps: Array, encoder: list[Array], decoder: list[Array]
) -> Any:
    loss = function(network(encoder), network(decoder), tensor(x), tensor(eps))
    return loss.detach() if isinstance(loss, Tensor) else loss


def slopes_of_the_loss(
    function: Function, x: Array, eps: Array, encoder: list[Array], decoder: list[Array]
) -> tuple[Tensor, list[float]]:
    """In the biases of both output layers, by autograd and by finite differences."""
    pair = network(encoder), network(decoder)
    biases = [list(net.parameters())[-1] for net in pair]

    def loss() -> Tensor:
        torch.manual_seed(0)  # drawing one's own noise is charged for elsewhere
        return torch.as_tensor(function(*pair, tensor(x), tensor(eps))).sum()

    def difference(bias: Tensor, j: int) -> float:
        bias.data[j] += STEP
        above = loss().item()
        bias.data[j] -= 2 * STEP
        below = loss().item()
        bias.data[j] += STEP
        return (above - below) / (2 * STEP)

    value = loss()
    if value.requires_grad:
        value.backward()
    by_autograd = torch.cat([torch.zeros(len(b)) if b.grad is None else b.grad for b in biases])
    return by_autograd, [difference(bias, j) for bias in biases for j in range(len(bias))]


def units_of_a_small_encoder(
    function: Function, x: Array, threshold: float, encoder: list[Array]
) -> Any:
    return function(network(encoder), tensor(x), threshold)


def bounds_of_small_networks(
    function: Function, x: Array, k: int, encoder: list[Array], decoder: list[Array], seed: int
) -> Any:
    torch.manual_seed(seed)
    return function(network(encoder), network(decoder), tensor(x), k)


def trained_weights(function: Function, x: Array, k: int, units: int, seed: int) -> list[Any]:
    """The weights alone leave the sandbox. The grader puts them in networks of its own."""
    torch.manual_seed(seed)
    encoder, decoder = function(tensor(x), k, units)
    return [part.detach() for net in (encoder, decoder) for part in net.parameters()]
