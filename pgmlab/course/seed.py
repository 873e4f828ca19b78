"""The course's secret seed, from which marking inputs and personal problems are drawn."""

import hashlib
from pathlib import Path

from pydantic import NonNegativeInt

from pgmlab.course.rules import Section, read_section


class GradingRules(Section):
    seed: NonNegativeInt = 0  # 0 gives the draws that every installation shares


def course_seed(root: Path) -> int:
    return (read_section(root, "grading", GradingRules) or GradingRules()).seed


def derived(secret: int, label: str) -> int:
    """A seed for one use. A generator shows its seed to whoever holds it, but not the secret."""
    return int.from_bytes(hashlib.sha256(f"{secret} {label}".encode()).digest())
