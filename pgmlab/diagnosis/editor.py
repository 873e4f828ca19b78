"""Edits as changes to a statement's text, so that each keeps its place in the student's cell."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from pgmlab.diagnosis.code import Source, Span

UNEDITED_FIELDS = ("annotation", "returns", "decorator_list", "bases")
UNEDITED = (ast.JoinedStr, ast.Raise, ast.Assert, ast.Import, ast.ImportFrom)


class Rank(IntEnum):
    """The likeliest first. Later kinds can more often make up for a slip that is elsewhere."""

    COMMON = 0  # a slip that has a name in every course
    CHANGED = 1  # what is written should be something else
    WRAPPED = 2  # an operation is missing
    REMOTE = 3  # a term is missing, or one slip is made several times


@dataclass(frozen=True)
class Edit:
    source: Source
    rank: Rank
    changes: tuple[tuple[Span, str], ...]  # in order, and apart
    marked: Span  # what the student is shown
    is_expression: bool = False  # one expression that is read becomes another
    operation: str = ""  # what `_edit.apply` does
    slip: str = ""  # a key of `slips.TOLD`

    @property
    def text(self) -> str:
        text = self.source.text
        for (start, end), new in reversed(self.changes):
            text = text[:start] + new + text[end:]
        return text

    @property
    def line(self) -> tuple[Source, int]:
        return self.source, self.source.text.count("\n", 0, self.marked[0])

    @property
    def standing_alone(self) -> str:
        """For use beside another edit."""
        return self.text.replace("_edit.apply(", f"_edit.{self.operation}(")


def as_sent(edits: Sequence[Edit]) -> list[tuple[str, int, str, str]]:
    """For `under_each_edit`. Compiling takes longest, so the edits of one expression share a text.

    In it, `_edit.choice` picks among them.
    """
    choices: dict[tuple[Source, Span], dict[str, int]] = defaultdict(dict)
    for edit in edits:
        if edit.is_expression:
            ((span, new),) = edit.changes
            found = choices[edit.source, span]
            found.setdefault(new, len(found))
    shared = {}
    for (source, (start, end)), found in choices.items():
        chain = "".join(f"{new} if _edit.choice == {at} else " for new, at in found.items())
        shared[source, (start, end)] = f"{source.text[:start]}({chain}None){source.text[end:]}"

    def sent(edit: Edit) -> tuple[str, int, str, str]:
        (span, new), *_ = edit.changes
        if not edit.is_expression:
            return edit.text, 0, edit.operation, edit.text
        key = edit.source, span
        return shared[key], choices[key][new], edit.operation, edit.text

    return list(map(sent, edits))


class Editor:
    """One statement's nodes, with their text and the variables around them."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.lines = source.text.split("\n")
        self.starts = [0, *itertools.accumulate(len(line) + 1 for line in self.lines)]
        self.parents: dict[ast.AST, Any] = {}
        self.nodes = list(self._walk(source.tree))
        self.bound_at: dict[str, int] = {}  # each variable, and the line that first sets it
        for node in self.nodes:
            if isinstance(node, ast.arg):
                self.bound_at.setdefault(node.arg, 0)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.bound_at.setdefault(node.id, node.lineno)

    def _walk(self, node: ast.AST) -> Iterator[ast.AST]:
        yield node
        for field, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and field not in UNEDITED_FIELDS:
                    self.parents[child] = node
                    if not (isinstance(child, UNEDITED) or _is_idle(child)):
                        yield from self._walk(child)

    def span(self, node: Any) -> Span:
        return self._at(node.lineno, node.col_offset), self._at(
            node.end_lineno, node.end_col_offset
        )

    def _at(self, line: int, offset: int) -> int:
        return self.starts[line - 1] + len(self.lines[line - 1].encode()[:offset].decode())

    def bare(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.source.text[start:end]

    def __call__(self, node: ast.AST) -> str:
        """Its text, safe to use inside any expression."""
        is_atom = isinstance(node, ast.Name | ast.Slice | ast.Starred)
        return self.bare(node) if is_atom else f"({self.bare(node)})"

    def variables(self, node: Any) -> list[str]:
        """Those that may be set at this node, the most recent first."""
        statement = node
        while not isinstance(statement, ast.stmt):
            statement = self.parents[statement]
        last = node.lineno if hasattr(statement, "body") else statement.end_lineno or 0
        return [name for name, line in reversed(self.bound_at.items()) if line <= last]

    def is_variable(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id in self.bound_at

    def is_module(self, node: ast.AST) -> bool:
        """Whether it is a dotted name that starts outside the function, as `np.linalg` does."""
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id not in self.bound_at

    def edit(
        self,
        node: ast.AST,
        text: str,
        rank: Rank = Rank.CHANGED,
        slip: str = "",
        marked: Span | None = None,
    ) -> Edit:
        """`node` becomes `text`."""
        is_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        is_read = isinstance(node, ast.expr) and not is_target
        changes = ((self.span(node), f"({text})" if is_read else text),)
        return Edit(self.source, rank, changes, marked or self.marked(node), is_read, slip=slip)

    def marked(self, node: Any) -> Span:
        """A lone name or number would nearly give the fix away, so its expression is marked."""
        around = node
        while isinstance(around, ast.Name | ast.Constant | ast.keyword | ast.UnaryOp | ast.Slice):
            parent = self.parents[around]
            if not isinstance(parent, ast.expr | ast.keyword) or parent.lineno != node.lineno:
                break
            around = parent
        return self.span(around)


def swapped(texts: list[str], first: int, second: int) -> list[str]:
    texts = texts.copy()
    texts[first], texts[second] = texts[second], texts[first]
    return texts


def _is_idle(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return False
