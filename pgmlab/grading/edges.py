"""Whether an edge case was handled by a function that has a general slip, which costs elsewhere."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmlab.grading.compare import conform
from pgmlab.grading.criterion import NotAttempted, Wrong
from pgmlab.grading.relations import parts_by_case, relation_of
from pgmlab.grading.work import Work

if TYPE_CHECKING:
    from pgmlab.grading.functions import SameAsReference


def slips_above(
    edge: "SameAsReference", work: Work, seed: int
) -> Iterator[tuple["SameAsReference", list[Any]]]:
    """The function's earlier criteria that fail on ordinary inputs, each with its results."""
    for general in edge.function.general:
        if general is edge:
            return
        with contextlib.suppress(Wrong, NotAttempted):
            usual = general.ask(work, seed, "marking")
            if general.distance(usual, seed, "marking") > 1:
                yield general, usual


def is_handled(edge: "SameAsReference", got: list[Any], work: Work, seed: int) -> bool:
    """`got` is wrong on the edge. Is that only for a slip that is charged above?"""
    tests = (_same_mistake, _same_relation, _passes_the_edges_own_test)
    for general, usual in slips_above(edge, work, seed):
        with contextlib.suppress(Wrong):
            if any(test(edge, got, general, usual, seed) for test in tests):
                return True
    return False


def _same_mistake(
    edge: "SameAsReference", got: list[Any], general: "SameAsReference", usual: list[Any], seed: int
) -> bool:
    """NaN or a wrong shape handles nothing. Sets and texts have no distance to tell that by."""
    is_exact = isinstance(edge.expected(seed, "marking")[0], set | frozenset | str)
    return (is_exact or np.isfinite(edge.distance(got, seed, "marking"))) and any(
        mistake in edge.matching(got, seed, "marking")
        for mistake in general.matching(usual, seed, "marking")
    )


def _same_relation(
    edge: "SameAsReference", got: list[Any], general: "SameAsReference", usual: list[Any], seed: int
) -> bool:
    """Undoing the factor, offset or transposition seen on usual inputs puts the edge right."""
    if (edge.helper, edge.part) != (general.helper, general.part):
        return False
    right, usually_right = edge.expected(seed, "marking"), general.expected(seed, "marking")
    own, usually_own = parts_by_case(got, right), parts_by_case(usual, usually_right)
    if not own or own.keys() != usually_own.keys():
        return False
    for key, part in parts_by_case(usually_right, usually_right).items():
        relation = relation_of(usually_own[key], part, general.close)
        if not (
            relation and relation.holds(own[key], parts_by_case(right, right)[key], edge.close)
        ):
            return False
    return True


def _passes_the_edges_own_test(
    edge: "SameAsReference", got: list[Any], general: "SameAsReference", usual: list[Any], seed: int
) -> bool:
    if edge.handled is None or _is_filler(usual, general, seed):
        return False
    known = edge.matching(got, seed, "marking")
    if known and not any(mistake in known for mistake in general.matching(usual, seed, "marking")):
        return False  # a known mistake of the edge itself
    right, cases = edge.expected(seed, "marking"), edge.cases(seed, "marking")
    return all(
        edge.handled(conform(own, expected), conform(expected, expected), *case)
        for own, expected, case in zip(got, right, cases, strict=True)
    )


def _is_filler(usual: list[Any], general: "SameAsReference", seed: int) -> bool:
    """Constants, and arguments handed back, survive any edge. That is no slip to excuse."""
    right, cases = general.expected(seed, "marking"), general.cases(seed, "marking")

    def is_idle(part: Sequence[Any]) -> bool:
        if all(np.size(value) == 1 for value in part):
            return all(np.array_equal(value, part[0]) for value in part)
        return all(
            len(np.unique(value)) == 1
            or any(isinstance(given, np.ndarray) and np.array_equal(value, given) for given in case)
            for value, case in zip(part, cases, strict=True)
        )

    return all(map(is_idle, parts_by_case(list(map(conform, usual, right)), right).values()))
