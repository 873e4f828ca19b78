"""What an edit can do to a value, be it a number, an array or a tensor.

Edited code reaches these as `_edit`. Most edits call `_edit.apply`, so that one compiled function
serves every operation at that place. An operation that does not suit the value raises.
"""

import sys
from typing import Any

import numpy as np


class Operations:
    def choose(self, choice: int, operation: str) -> None:
        self.choice, self.apply = choice, getattr(self, operation, None)

    def library(self, x: Any) -> Any:
        return sys.modules["torch"] if hasattr(x, "detach") else np

    def require(self, condition: bool) -> None:
        if not condition:
            raise TypeError

    # On one value

    def transpose(self, x: Any) -> Any:
        return x.swapaxes(-1, -2)

    def negate(self, x: Any) -> Any:
        return ~x if "bool" in str(getattr(x, "dtype", "")) else -x

    def complement(self, x: Any) -> Any:
        return 1 - x

    def double(self, x: Any) -> Any:
        return 2.0 * x

    def halve(self, x: Any) -> Any:
        return x / 2

    def plus_one(self, x: Any) -> Any:
        return x + 1

    def minus_one(self, x: Any) -> Any:
        return x - 1

    def square(self, x: Any) -> Any:
        return x**2

    def sqrt(self, x: Any) -> Any:
        return x**0.5

    def log(self, x: Any) -> Any:
        return self.library(x).log(x)

    def exp(self, x: Any) -> Any:
        return self.library(x).exp(x)

    def absolute(self, x: Any) -> Any:
        return abs(x)

    def reciprocal(self, x: Any) -> Any:
        return 1 / x

    def inverse(self, x: Any) -> Any:
        self.require(np.ndim(x) > 1)
        return self.library(x).linalg.inv(x)

    def diagonal(self, x: Any) -> Any:
        self.require(x.ndim > 0)
        return self.library(x).diag(x)

    def total(self, x: Any) -> Any:
        return x.sum()

    def total_of_rows(self, x: Any) -> Any:
        self.require(x.ndim > 1)
        return x.sum(-1)

    def average(self, x: Any) -> Any:
        return x.mean()

    def centre(self, x: Any) -> Any:
        return x - x.mean(0)

    def normalise(self, x: Any) -> Any:
        return x / x.sum(-1)[..., None]

    def reverse(self, x: Any) -> Any:
        return x.flip(0) if hasattr(x, "flip") else x[::-1]

    def column(self, x: Any) -> Any:
        self.require(x.ndim > 0)
        return x[..., None]

    def copy(self, x: Any) -> Any:
        if hasattr(x, "clone"):
            return x.clone()
        return x.astype(float) if isinstance(x, np.ndarray) else x.copy()

    def detach(self, x: Any) -> Any:
        return x.detach()

    def two_pi(self, x: Any) -> Any:
        return 2 * np.pi * x

    def gaussian_constant(self, x: Any) -> Any:
        return x - np.log(2 * np.pi) / 2

    # With another of the function's variables

    def plus(self, x: Any, y: Any) -> Any:
        return x + y

    def minus(self, x: Any, y: Any) -> Any:
        return x - y

    def times(self, x: Any, y: Any) -> Any:
        return x * y

    def over(self, x: Any, y: Any) -> Any:
        return x / y

    def after(self, x: Any, y: Any) -> Any:
        return y @ x

    def before(self, x: Any, y: Any) -> Any:
        return x @ y

    def plus_square(self, x: Any, y: Any) -> Any:
        return x + y**2

    def plus_log(self, x: Any, y: Any) -> Any:
        return x + self.log(y)

    def minus_log(self, x: Any, y: Any) -> Any:
        return x - self.log(y)

    def minus_half_log(self, x: Any, y: Any) -> Any:
        return x - self.log(y) / 2

    def times_length(self, x: Any, y: Any) -> Any:
        return x * len(y)

    def over_length(self, x: Any, y: Any) -> Any:
        return x / len(y)

    def minus_length(self, x: Any, y: Any) -> Any:
        return x - y.shape[-1]

    def gaussian_constants(self, x: Any, y: Any) -> Any:
        return x - y.shape[-1] * np.log(2 * np.pi) / 2

    def plus_on_diagonal(self, x: Any, y: Any) -> Any:
        return x + self.on_diagonal(y, x)

    # The common slips. Each refuses values of which its message would be untrue.

    def outer(self, x: Any, y: Any) -> Any:
        self.require(x.ndim == y.ndim == 1)
        return x[:, None] * y[None, :]

    def flat_beside(self, x: Any, y: Any) -> Any:
        """`x`, without the spare axis that makes it broadcast against `y`."""
        self.require(y.ndim == 1 and tuple(x.shape) == (len(y), 1))
        return x[:, 0]

    def on_diagonal(self, x: Any, matrix: Any) -> Any:
        self.require(np.ndim(x) < 2 and matrix.ndim == 2 and len(matrix) == matrix.shape[1])
        return x * self.library(matrix).eye(len(matrix), dtype=matrix.dtype)

    def add_at(self, x: Any, index: Any, y: Any) -> None:
        if hasattr(x, "index_put_"):
            index = index if isinstance(index, tuple) else (index,)
            x.index_put_(index, self.library(x).as_tensor(y, dtype=x.dtype), accumulate=True)
        else:
            np.add.at(x, index, y)

    def zero_gradients(self, loss: Any) -> Any:
        """Of every tensor that `loss.backward()` would add to."""
        seen, waiting = set(), [loss.grad_fn]
        while waiting:
            if (node := waiting.pop()) and node not in seen:
                seen.add(node)
                waiting += [following for following, _ in node.next_functions]
                if hasattr(node, "variable"):
                    node.variable.grad = None
        return loss
