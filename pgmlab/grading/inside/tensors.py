"""Tensors in, gradients out. torch is imported on use, as most graders never need it."""

from collections.abc import Callable
from typing import Any

import numpy as np


def as_tensors(value: Any, dtype: str = "float32") -> Any:
    """Every array in `value` as a tensor, through lists, tuples and dicts. Integers stay whole."""
    import torch

    if isinstance(value, np.ndarray):
        tensor = torch.tensor(value.copy())
        return tensor.to(getattr(torch, dtype)) if tensor.is_floating_point() else tensor
    if type(value) in (list, tuple):
        return type(value)(as_tensors(part, dtype) for part in value)
    if isinstance(value, dict):
        return {key: as_tensors(part, dtype) for key, part in value.items()}
    return value


def on_tensors(dtype: str, inner: Callable, function: Callable, *arguments: Any) -> Any:
    import torch

    result = inner(function, *as_tensors(arguments, dtype))
    return _each_tensor(result, torch.Tensor.detach)


def gradients(wrt: tuple[int, ...], inner: Callable, function: Callable, *arguments: Any) -> tuple:
    """By autograd: one flat gradient for each of the arguments at the positions `wrt`."""
    import torch

    groups = [[leaf.requires_grad_() for leaf in _tensors_in(arguments[at])] for at in wrt]
    total = _total(inner, function, arguments)
    if total.requires_grad:
        total.backward()
    return tuple(
        torch.cat([(0 * t.detach() if t.grad is None else t.grad).flatten() for t in group])
        for group in groups
    )


def gradients_and_slopes(
    wrt: tuple[int, ...], step: float, inner: Callable, function: Callable, *arguments: Any
) -> tuple:
    """The gradients, and the same by central differences of the function's own values."""

    def slope(entries: Any, at: int) -> float:
        start, values = entries[at].item(), []
        for move in (step, -step):
            entries[at] = start + move
            values.append(_total(inner, function, arguments).item())
        entries[at] = start
        return (values[0] - values[1]) / (2 * step)

    by_autograd = gradients(wrt, inner, function, *arguments)
    groups = [[leaf.data.view(-1) for leaf in _tensors_in(arguments[at])] for at in wrt]
    return by_autograd, [[slope(t, at) for t in group for at in range(len(t))] for group in groups]


def _total(inner: Callable, function: Callable, arguments: tuple) -> Any:
    """The result's entries under unequal weights: a plain sum is constant for probabilities."""
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # drawing one's own noise is charged for elsewhere
        result = inner(function, *_each_tensor(arguments, torch.clone))
    parts = result if isinstance(result, tuple | list) else [result]
    entries = torch.cat([torch.as_tensor(part).flatten().double() for part in parts])
    return entries @ (1 + torch.arange(len(entries), dtype=torch.float64).sin() / 2)


def _each_tensor(value: Any, change: Callable) -> Any:
    import torch

    if isinstance(value, list | tuple):
        parts = [_each_tensor(part, change) for part in value]
        return parts if isinstance(value, list) else tuple(parts)
    if isinstance(value, dict):
        return {key: _each_tensor(part, change) for key, part in value.items()}
    return change(value) if isinstance(value, torch.Tensor) else value


def _tensors_in(value: Any) -> list[Any]:
    found: list[Any] = []
    _each_tensor(value, found.append)
    return found
