"""The student's statements, and the places in their cells."""

import ast
import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pgmlab.statements import Statement

LONGEST_EDITED = 8000  # characters in one statement
Span = tuple[int, int]  # in a statement's text


@dataclass(frozen=True)
class Place:
    """A stretch of one line. The line is counted in its cell, as Jupyter does."""

    source: "Source"
    line: int
    excerpt: tuple[str, str, str]

    def in_words(self, seen_from: str) -> str:
        """Says which cell, unless it is that of the answer `seen_from`."""
        if seen_from in self.source.in_the_cell:
            return f"line {self.line}"
        return f"line {self.line} of the cell with `{self.source.name}`"


@dataclass(frozen=True, eq=False)
class Source:
    """A top-level statement in one of the student's cells."""

    statement: Statement
    cell: str
    released: str  # the cell as it was handed out
    in_the_cell: frozenset[str]  # all the names that the cell binds

    @property
    def text(self) -> str:
        return self.statement.text

    @property
    def name(self) -> str:
        return min(self.statement.binds)

    @functools.cached_property
    def start(self) -> int:
        """Where it is in the cell, or -1 if a magic in it has been rewritten."""
        above = self.cell.split("\n")[: self.statement.line - 1]
        return self.cell.find(self.text, sum(len(line) + 1 for line in above))

    @functools.cached_property
    def tree(self) -> ast.stmt:
        return ast.parse(self.text).body[0]

    @property
    def is_editable(self) -> bool:
        return (
            self.start >= 0
            and len(self.text) <= LONGEST_EDITED
            and (self.statement.is_definition or isinstance(self.tree, ast.Assign))
        )

    def is_given(self, position: int) -> bool:
        """Whether the line at this position came with the release."""
        line = "".join(self.place((position, position)).excerpt)
        return line in self.released.split("\n")

    def place(self, span: Span) -> Place:
        """As much of the span as is on its first line."""
        start, end = (self.start + position for position in span)
        above, _, before = self.cell[:start].rpartition("\n")
        rest = self.cell[start:].partition("\n")[0]
        line = self.cell.count("\n", 0, len(above) + 1 if start > len(before) else 0) + 1
        return Place(self, line, (before, rest[: end - start], rest[end - start :]))


def reached(name: str, code: Sequence[Source], stop_at: Collection[str] = ()) -> list[Source]:
    """The definition of `name`, then those that it relies on, but for `stop_at` and beyond."""
    last = {bound: source for source in code for bound in source.statement.binds}
    found = [last[name]] if name in last else []
    for source in found:
        for used in sorted(source.statement.uses):
            if used in last and used not in stop_at and last[used] not in found:
                found.append(last[used])
    return found


def place_of_line(line: str, code: Sequence[Source]) -> Place | None:
    """The one line of this code that reads so."""
    places = []
    for source in code:
        start = 0
        for text in source.text.split("\n") if line and source.start >= 0 else ():
            if text.strip() == line:
                indent = start + text.index(line)
                places.append(source.place((indent, indent + len(line))))
            start += len(text) + 1
    return places[0] if len(places) == 1 else None
