"""Arguments and results as short Python text that is the same on every machine."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pgmlab.errors import CourseError
from pgmlab.grading.compare import Close, conform
from pgmlab.grading.practice.checking import plain

# Enough for probabilities to add up to 1 as strictly as NumPy asks.
ARGUMENT_DIGITS = 10
IMPORTS = {
    "np.": "import numpy as np",
    "torch.": "import torch",
    "sparse.": "from scipy import sparse",
    "nx.": "import networkx as nx",
}


class NoLiteral(CourseError):
    """The value cannot be written out."""


def argument_text(value: Any) -> str:
    """Of the same types as the marking inputs have."""
    home, kind = type(value).__module__.partition(".")[0], type(value).__name__
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufU":
        dtype = "" if value.dtype in (float, int) and value.size else f", '{value.dtype}'"
        if value.size == 0:
            return f"np.empty({value.shape}{dtype})"
        digits = 7 if value.dtype == np.float32 else ARGUMENT_DIGITS
        return f"np.array({_text(value.tolist(), lambda x: _number(x, digits))}{dtype})"
    if isinstance(value, np.generic):
        return f"np.{value.dtype.type.__name__}({argument_text(value.item())})"
    if home == "torch" and kind == "Tensor":
        grad = ", requires_grad=True" if value.requires_grad else ""
        return f"torch.tensor({argument_text(value.detach().numpy())}{grad})"
    if home == "scipy" and hasattr(value, "toarray"):
        return f"sparse.{kind}({argument_text(value.toarray())})"
    if home == "networkx" and kind in ("Graph", "DiGraph") and not any(value.nodes.values()):
        return f"nx.{kind}({argument_text({node: dict(value[node]) for node in value})})"
    if type(value) in (tuple, list, dict, set, frozenset):
        return _container(value, argument_text)
    return _text(value, lambda x: _number(x, ARGUMENT_DIGITS))


def result_text(value: Any, close: Close, within: float) -> str:
    """With as few digits as keep it within so many tolerances."""
    value = _as_stored(value)
    for share in within * np.logspace(0, -4, 5):  # a canonical form may need more

        def number(x: float, share: float = share) -> str:
            step = share * (close.atol + close.rtol * abs(x))
            if not (step and math.isfinite(x)):
                return _number(x, ARGUMENT_DIGITS)
            return _number(round(x, math.ceil(-math.log10(step))), 15).removesuffix(".0")

        text = _text(value, number)
        if close.distance(read(text), value) <= within:
            return text
    raise NoLiteral("rounding changes the result")


def read(text: str) -> Any:
    names: dict[str, Any] = {}
    exec("\n".join(imports_of(text)), names)
    return eval(text, names)


def imports_of(text: str) -> list[str]:
    return [line for prefix, line in IMPORTS.items() if prefix in text]


def _as_stored(value: Any) -> Any:
    """As it is compared, except that booleans stay booleans, since the student reads them."""
    if isinstance(value, dict):
        return {key: _as_stored(part) for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_as_stored, value))
    stored = conform(value, value)
    is_boolean = isinstance(stored, np.ndarray) and np.asarray(plain(value)).dtype == bool
    return stored.astype(bool) if is_boolean else stored


def _text(value: Any, number: Callable[[float], str]) -> str:
    if isinstance(value, np.ndarray | np.generic):
        return _text(value.tolist(), number) if value.size else f"np.empty({value.shape})"
    if isinstance(value, tuple | list | dict | set | frozenset):
        return _container(value, lambda part: _text(part, number))
    if isinstance(value, float):
        return number(value)
    if value is None or isinstance(value, int | str | range):
        return repr(value)
    raise NoLiteral(type(value).__name__)


def _container(value: Any, text: Callable[[Any], str]) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{argument_text(k)}: {text(v)}" for k, v in value.items()) + "}"
    if isinstance(value, set | frozenset):
        members = ", ".join(sorted(map(argument_text, value)))
        is_plain = members and isinstance(value, set)
        return f"{{{members}}}" if is_plain else f"{type(value).__name__}([{members}])"
    parts = ", ".join(map(text, value))
    return f"[{parts}]" if isinstance(value, list) else f"({parts}{',' * (len(value) == 1)})"


def _number(x: float, digits: int) -> str:
    if math.isfinite(x):
        return repr(float(f"{x:.{digits}g}") + 0.0)
    return "np.nan" if math.isnan(x) else "np.inf" if x > 0 else "-np.inf"
