"""How `lab09_flows_and_gans` calls a student's functions: with small fixed networks.

These run in the sandbox, so they hold no expected value.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def with_a_conditioner(
    layer: Callable, points: Tensor, keep: Tensor, to_scales: Tensor, to_shifts: Tensor, reach: int
) -> Any:
    def conditioner(kept: Any) -> tuple[Tensor, Tensor]:
        kept = torch.as_tensor(kept).float()
        return reach * torch.sin(kept @ to_scales), kept @ to_shifts

    return layer(points, keep, conditioner)


def through_layers(flow_log_prob: Callable, x: Tensor, matrices: Tensor) -> Any:
    """Each layer is z = asinh(x A), which is no coupling."""

    def layer_of(matrix: Tensor) -> Callable:
        def layer(points: Any) -> tuple[Tensor, Tensor]:
            mixed = torch.as_tensor(points).float() @ matrix
            slopes = -mixed.square().log1p() / 2
            return mixed.asinh(), slopes.sum(dim=1) + matrix.det().abs().log()

        return layer

    return flow_log_prob(x, [layer_of(matrix) for matrix in matrices])
