"""Points as markers type them."""

import re

from pgmlab.errors import UserError

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)")


def typed_points(typed: str) -> float | None:
    """None if nothing was typed. `0,5` is a half."""
    text = typed.strip().replace("−", "-")
    if text and not NUMBER.fullmatch(text):
        raise UserError(f"'{typed[:40]}' is not a number. Type points as 2, 0.5 or 0,5.")
    return float(text.replace(",", ".")) + 0.0 if text else None  # adding 0 turns -0 into 0
