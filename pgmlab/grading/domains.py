"""Cases that reach every corner of what a statement allows."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any


def corners(*choices: Sequence[Any], where: Callable[..., Any] | None = None) -> Iterator[tuple]:
    """A few rows of one value from each list, in which every two values meet at least once.

    Rows that `where(*row)` turns down are left out. The first row holds the first values.
    """

    def values(row: tuple[int, ...]) -> tuple:
        return tuple(choice[at] for choice, at in zip(choices, row, strict=True))

    rows = itertools.product(*(range(len(choice)) for choice in choices))
    pairs = {
        row: set(itertools.combinations_with_replacement(enumerate(row), 2))
        for row in rows
        if where is None or where(*values(row))
    }
    unmet = set().union(*pairs.values())
    while unmet:
        best = max(pairs, key=lambda row: len(pairs[row] & unmet))
        unmet -= pairs[best]
        yield values(best)
