"""Tests for `handled=`: whether a result that has a general slip still deals with an edge case."""

from typing import Any

import numpy as np


def stays_finite(got: Any, expected: Any, *case: Any) -> bool:
    """For an edge whose only danger is NaN or an infinity."""
    return bool(np.isfinite(got).all())


def keeps_its_size(got: Any, expected: Any, *case: Any) -> bool:
    """Within a factor of 3, which a miscounted term allows and a lost one does not."""
    ratio = np.linalg.norm(got) / np.linalg.norm(expected)
    return bool(1 / 3 < ratio < 3)
