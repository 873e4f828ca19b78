"""How a submission is to be judged."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    seed: int = 0
    explain: bool = True
    # For early feedback: random criteria meet other inputs than the marking ones, answers that
    # could be found by trying are checked for their form only, and hidden plain tests do not run.
    practice: bool = False
    only: Collection[str] | None = None  # judge just these criteria, or those on these answers
    is_model: bool = False  # the course's own answers: what marking raises may be told
