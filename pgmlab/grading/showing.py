"""Values as a student reads them in a failing case."""

from typing import Any

import numpy as np

LONGEST_SHOWN = 600


def show(value: Any) -> str:
    if hasattr(value, "detach"):  # a tensor reads as the student's result does
        value = value.detach().numpy()
    if isinstance(value, tuple | list) and len(value) < 8:
        return "[" + ", ".join(map(show, value))[: 2 * LONGEST_SHOWN] + "]"
    if isinstance(value, np.ndarray):
        text = np.array2string(value, precision=5, threshold=60, separator=", ", max_line_width=90)
    elif isinstance(value, set | frozenset):
        text = _members(value)
    elif isinstance(value, float):
        text = f"{value:.7g}"
    else:
        text = str(value)
    text = text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + " ..."
    return "\n" + text if "\n" in text else text


def _members(value: set | frozenset) -> str:
    texts = (
        _members(member) if isinstance(member, frozenset) else repr(member) for member in value
    )
    return "{" + ", ".join(sorted(texts)) + "}" if value else "set()"
