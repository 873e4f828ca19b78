"""How `lab09_flows_and_gans` calls a student's functions: with tensors and small fixed networks.

These run in the sandbox, so they hold no expected value.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from reference.arrays import Array, IntArray


def floats(*arrays: Any) -> list[Tensor]:
    return [torch.as_tensor(array).float() for array in arrays]


def on_integers(made_masks: Callable, ranks: IntArray, degrees: list[IntArray]) -> Any:
    return made_masks(torch.tensor(ranks), [torch.tensor(layer) for layer in degrees])


def on_a_masked_network(
    made_log_prob: Callable, x: Array, weights: list[Array], biases: list[Array], masks: list[Array]
) -> Any:
    masks_of_booleans = [torch.tensor(mask).bool() for mask in masks]
    return made_log_prob(*floats(x), floats(*weights), floats(*biases), masks_of_booleans)


def with_a_conditioner(
    layer: Callable, points: Array, keep: Array, scale_weights: Array, shift_weights: Array
) -> Any:
    def conditioner(kept: Any) -> tuple[Tensor, Tensor]:
        kept, to_scales, to_shifts = floats(kept, scale_weights, shift_weights)
        return torch.sin(kept @ to_scales), kept @ to_shifts

    return layer(*floats(points), torch.tensor(keep), conditioner)


def through_layers(flow_log_prob: Callable, x: Array, matrices: Array) -> Any:
    """Each layer is z = asinh(x A), which is no coupling."""

    def layer_of(matrix: Tensor) -> Callable:
        def layer(points: Any) -> tuple[Tensor, Tensor]:
            mixed = floats(points)[0] @ matrix
            slopes = -mixed.square().log1p() / 2
            return mixed.asinh(), slopes.sum(dim=1) + matrix.det().abs().log()

        return layer

    return flow_log_prob(*floats(x), [layer_of(matrix) for matrix in floats(*matrices)])


def on_logits(gan_losses: Callable, real: Array, fake: Array) -> Any:
    return gan_losses(*floats(real, fake))
