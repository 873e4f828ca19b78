"""What runs beside the functions of lab 10: tensors from arrays, small models, and derivatives.

Each model is linear in its `weights`, so each loss is at most quadratic in them, and a central
difference is exact. The step is short all the same, for a wrong loss that is not quadratic.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from reference.arrays import Array


def tensor(array: Array, grad: bool = False) -> Tensor:
    return torch.tensor(array, dtype=torch.float32, requires_grad=grad)


def plain(result: Tensor) -> Tensor:
    return result.detach() if isinstance(result, Tensor) else result


def network(hidden: Array, weights: Tensor) -> Callable[[Tensor], Tensor]:
    """x -> tanh(x hidden + ½) weights: an energy for a vector of weights, a score for a matrix."""
    first = tensor(hidden)
    return lambda x: torch.tanh(x.float() @ first + 0.5) @ weights


def of_network(function: Callable, x: Array, hidden: Array, weights: Array) -> Tensor:
    return plain(function(network(hidden, tensor(weights, grad=True)), tensor(x, grad=True)))


def drift(weights: Tensor) -> Callable[[Tensor], Tensor]:
    """A transition that depends on the model, as a sampler's does. It needs no noise."""
    return lambda x: 0.8 * x + 0.5 * torch.cos(x) + 0.3 * weights.mean()


def of_chains(function: Callable, data: Array, hidden: Array, weights: Array, steps: int) -> Tensor:
    live = tensor(weights, grad=True)
    return plain(function(network(hidden, live), tensor(data), drift(live), steps))


def two_slopes(result_at: Callable, point: Array, step: float) -> list[float]:
    """The slope of the sum of `result_at` in a fixed direction, by autograd and by differences."""
    direction = np.cos(np.arange(point.size)).reshape(point.shape)

    def seeded(at: Tensor) -> Tensor:
        torch.manual_seed(0)  # drawing one's own noise is charged for elsewhere
        return result_at(at)

    live = tensor(point, grad=True)
    result, gradient = seeded(live), None
    if getattr(result, "requires_grad", False):
        (gradient,) = torch.autograd.grad(result.sum(), live, allow_unused=True)
    automatic = 0 if gradient is None else np.sum(gradient.numpy() * direction)
    up, down = (
        torch.as_tensor(seeded(tensor(point + move * direction, grad=True))).sum().item()
        for move in (step, -step)
    )
    return [automatic, (up - down) / (2 * step)]


def slopes_in_weights(function: Callable, x: Array, hidden: Array, weights: Array) -> list[float]:
    return two_slopes(lambda w: function(network(hidden, w), tensor(x, grad=True)), weights, 0.05)


def slopes_in_x(function: Callable, x: Array, hidden: Array, weights: Array) -> list[float]:
    return two_slopes(lambda a: function(network(hidden, tensor(weights, grad=True)), a), x, 0.01)


def slopes_with_fixed_ends(
    function: Callable, data: Array, hidden: Array, weights: Array, steps: int
) -> list[float]:
    def loss(w: Tensor) -> Tensor:
        # The value never moves, so the differences see fixed ends. Autograd sees a path to w.
        return function(
            network(hidden, w), tensor(data), drift(tensor(weights) + (w - w.detach())), steps
        )

    return two_slopes(loss, weights, 0.05)


def uses_the_ends(
    function: Callable, data: Array, hidden: Array, weights: Array, steps: int
) -> bool:
    live = tensor(weights, grad=True)
    first, second = (
        torch.as_tensor(function(network(hidden, live), tensor(data), drift(w), steps))
        for w in (live, live + 1)
    )
    return not torch.equal(first, second)
