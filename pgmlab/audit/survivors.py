"""Why a mutant passed. Each cause has its own remedy, so the audit lists survivors by cause."""

from enum import Enum, auto

from pgmlab.judge.result import Result

ROUNDING = 1e-6  # in tolerances: results that differ by less are the same


class Survival(Enum):
    UNTESTED = auto()  # no test with points looked at the function
    SAME_RESULTS = auto()  # on every input that the tests use
    WITHIN_TOLERANCE = auto()
    PASSES_CHECKS = auto()  # of a test that compares with no reference
    UNLUCKY_INPUTS = auto()  # it fails when the inputs are drawn from another seed


def survival(mutant: Result, unchanged: Result) -> Survival:
    """`unchanged` is the result of the answer that was mutated."""
    before = {(mark.notebook, mark.name): mark.distance for mark in unchanged.marks}
    judged = [mark for mark in mutant.marks if mark.is_test and mark.points and mark.score]
    if not judged:
        return Survival.UNTESTED
    pairs = [(mark.distance, before.get((mark.notebook, mark.name))) for mark in judged]
    gaps = [abs(now - then) for now, then in pairs if now is not None and then is not None]
    if max(gaps, default=0) > ROUNDING:
        return Survival.WITHIN_TOLERANCE
    return Survival.SAME_RESULTS if len(gaps) == len(judged) else Survival.PASSES_CHECKS
