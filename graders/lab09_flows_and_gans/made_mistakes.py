"""Known mistakes in the masked network of `lab09_flows_and_gans`."""

from itertools import pairwise

import torch
from torch import Tensor

from reference import autoregressive
from reference.autoregressive import Tensors

from .criteria import made_log_prob, made_masks


@made_masks.mistake
def output_sees_itself(ranks: Tensor, degrees: Tensors) -> tuple:
    """An output can see its own coordinate.

    It would learn to copy it. The rule of the last layer is strict.
    """
    return *autoregressive.made_masks(ranks, degrees)[:-1], ranks[:, None] >= degrees[-1]


@made_masks.mistake
def strict_everywhere(ranks: Tensor, degrees: Tensors) -> tuple:
    """Hidden units are cut off from units of their own degree.

    Each layer then loses one more coordinate. Only the last layer needs to be strict.
    """
    return tuple(above[:, None] > below for below, above in pairwise([ranks, *degrees, ranks]))


@made_masks.mistake
def masks_transposed(ranks: Tensor, degrees: Tensors) -> tuple:
    """The masks are transposed.

    As in `torch.nn.Linear`, a row belongs to one output of the layer.
    """
    return tuple(mask.T for mask in autoregressive.made_masks(ranks, degrees))


@made_masks.mistake
def natural_order_assumed(ranks: Tensor, degrees: Tensors) -> tuple:
    """The coordinates are taken in the order of their columns.

    `ranks` says where each one comes.
    """
    return autoregressive.made_masks(torch.arange(1, len(ranks) + 1), degrees)


@made_log_prob.mistake
def masks_unused(x: Tensor, weights: Tensors, biases: Tensors, masks: Tensors) -> Tensor:
    """The masks are not applied, so every output sees every input.

    The weights that you are given are not masked yet.
    """
    return autoregressive.log_prob(x, weights, biases, [torch.ones_like(m) for m in masks])


@made_log_prob.mistake
def relu_on_the_logits(x: Tensor, weights: Tensors, biases: Tensors, masks: Tensors) -> Tensor:
    """The last layer has a ReLU too.

    No conditional probability could then be below one half.
    """
    outputs = autoregressive.logits(x, weights, biases, masks)
    return autoregressive.bernoulli_log_prob(x, outputs.relu())


@made_log_prob.mistake
def no_relu(x: Tensor, weights: Tensors, biases: Tensors, masks: Tensors) -> Tensor:
    """No ReLU is applied between the layers.

    Without one, the whole network is linear.
    """
    outputs = x
    for weight, bias, mask in zip(weights, biases, masks, strict=True):
        outputs = outputs @ (weight * mask).T + bias
    return autoregressive.bernoulli_log_prob(x, outputs)


@made_log_prob.mistake
def zeros_not_counted(x: Tensor, weights: Tensors, biases: Tensors, masks: Tensors) -> Tensor:
    """Only the coordinates that are 1 count.

    A 0 has a probability too.
    """
    return (x * autoregressive.logits(x, weights, biases, masks).sigmoid().log()).sum(dim=1)


@made_log_prob.mistake
def cross_entropy_returned(x: Tensor, weights: Tensors, biases: Tensors, masks: Tensors) -> Tensor:
    """The sign is flipped.

    A cross-entropy is minus a log-probability.
    """
    return -autoregressive.log_prob(x, weights, biases, masks)


@made_log_prob.mistake
def conditionals_averaged(x: Tensor, weights: Tensors, biases: Tensors, masks: Tensors) -> Tensor:
    """The log-conditionals are averaged.

    The chain rule multiplies the conditionals.
    """
    return autoregressive.log_prob(x, weights, biases, masks) / x.shape[1]
