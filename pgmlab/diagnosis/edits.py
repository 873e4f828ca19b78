"""The single small edits that might repair a statement, likeliest first."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pgmlab.diagnosis.calls import edits_of_attribute, edits_of_call, edits_of_order
from pgmlab.diagnosis.code import Source
from pgmlab.diagnosis.editor import Edit, Editor, Rank, swapped
from pgmlab.diagnosis.slips import common_slips

# Each operator's sign, then those that it is mistaken for.
OPERATORS: dict[type, str] = {
    ast.Add: "+ - *",
    ast.Sub: "- + /",
    ast.Mult: "* / @ + **",
    ast.Div: "/ * - //",
    ast.MatMult: "@ *",
    ast.Pow: "** *",
    ast.FloorDiv: "// / %",
    ast.Mod: "% //",
    ast.BitAnd: "& | -",
    ast.BitOr: "| &",
    ast.BitXor: "^ ** |",
}
COMPARISONS: dict[type, tuple[str, ...]] = {
    ast.Lt: ("<=", ">", ">="),
    ast.LtE: ("<", ">=", ">"),
    ast.Gt: (">=", "<", "<="),
    ast.GtE: (">", "<=", "<"),
    ast.Eq: ("!=", "<=", ">="),
    ast.NotEq: ("==", "<", ">"),
    ast.In: ("not in",),
    ast.NotIn: ("in",),
    ast.Is: ("is not",),
    ast.IsNot: ("is",),
}
# Methods of `inside.operations.Operations`.
WRAPS = """
    transpose negate sqrt square log exp halve double reciprocal inverse complement plus_one
    minus_one absolute column diagonal total total_of_rows normalise copy
"""
RARER_WRAPS = "average centre reverse detach two_pi gaussian_constant"
TERMS = """
    plus minus times over after before plus_square plus_log minus_log minus_half_log times_length
    over_length minus_length gaussian_constants plus_on_diagonal
"""
NEAREST_NAMES = 10  # other variables that are tried in a variable's place, or as a missing term
MOST_REPEATS = 6


def changing_edits(source: Source) -> list[Edit]:
    editor = Editor(source)
    return _students_own(source, [*common_slips(editor), *_changes(editor)])


def wrapping_edits(source: Source) -> list[Edit]:
    return _students_own(source, list(_wraps(Editor(source), WRAPS, Rank.WRAPPED)))


def remote_edits(source: Source, likely: list[Edit]) -> list[Edit]:
    editor = Editor(source)
    wraps = _wraps(editor, RARER_WRAPS, Rank.REMOTE)
    found = [*_repeated(likely), *_variables_instead(editor), *wraps, *_terms(editor)]
    return _students_own(source, found)


def _students_own(source: Source, edits: list[Edit]) -> list[Edit]:
    """Each once, and none on a line that came with the release."""
    given = {start for start in {edit.marked[0] for edit in edits} if source.is_given(start)}
    distinct: dict[object, Edit] = {}
    for edit in edits:
        if edit.marked[0] not in given:
            distinct.setdefault((edit.changes, edit.operation), edit)
    return list(distinct.values())


def _changes(e: Editor) -> Iterator[Edit]:
    for node in e.nodes:
        match node:
            case ast.BinOp():
                yield from _of_operator(e, node)
                yield from edits_of_order(e, node)
            case ast.Call():
                yield from edits_of_call(e, node)
                yield from edits_of_order(e, node)
            case ast.Attribute():
                yield from edits_of_attribute(e, node)
            case ast.Subscript():
                yield from _of_subscript(e, node)
            case ast.expr():
                yield from (e.edit(node, text) for text in _other_expressions(e, node))
            case ast.stmt():
                yield from _of_statement(e, node)
            case ast.comprehension(ifs=conditions):
                yield from (e.edit(condition, "True") for condition in conditions)


def _of_operator(e: Editor, node: ast.BinOp) -> Iterator[Edit]:
    if type(node.op) not in OPERATORS:
        return
    own, *others = OPERATORS[type(node.op)].split()
    left, right = e(node.left), e(node.right)
    # In a sum over several lines, each operator goes with the term after it.
    marked = e.span(node if node.lineno == node.right.lineno else node.right)
    texts = [f"{left} {other} {right}" for other in others] + [left]
    if own not in "+*&|^":
        texts.append(f"{right} {own} {left}")
    # The brackets are missing, or in the wrong place.
    if isinstance(node.left, ast.BinOp) and type(node.left.op) in OPERATORS:
        sign = OPERATORS[type(node.left.op)].split()[0]
        first, second = e(node.left.left), e(node.left.right)
        texts.append(f"{first} {sign} ({second} {own} {right})")
        if not {own, sign} <= {"+", "-"} and not {own, sign} <= {"*", "/"}:
            texts.append(f"({first} {own} {right}) {sign} {second}")  # two steps change places
    if isinstance(node.left, ast.UnaryOp) and isinstance(node.left.op, ast.USub):
        texts.append(f"-({e(node.left.operand)} {own} {right})")
    if isinstance(node.right, ast.BinOp) and type(node.right.op) in OPERATORS:
        sign = OPERATORS[type(node.right.op)].split()[0]
        texts.append(f"({left} {own} {e(node.right.left)}) {sign} {e(node.right.right)}")
    yield from (e.edit(node, text, marked=marked) for text in texts)
    yield e.edit(node, right)


def _of_subscript(e: Editor, node: ast.Subscript) -> Iterator[Edit]:
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    texts = list(map(e, parts))
    others = [swapped(texts, *pair) for pair in itertools.combinations(range(len(texts)), 2)]
    if len(parts) == 1:
        others.append([":", *texts])
    elif ":" in texts or "None" in map(e.bare, parts):
        others += [texts[:at] + texts[at + 1 :] for at in range(len(texts))]
    for at, part in enumerate(parts):
        others += [[*texts[:at], other, *texts[at + 1 :]] for other in _other_indices(e, part)]
    yield from (e.edit(node, f"{e(node.value)}[{', '.join(other)}]") for other in others)
    if isinstance(node.ctx, ast.Load):
        yield e.edit(node, e(node.value))


def _other_indices(e: Editor, index: ast.expr) -> Iterator[str]:
    if isinstance(index, ast.Slice):
        low, high, step = (
            e(part) if part else "" for part in (index.lower, index.upper, index.step)
        )
        if low or high or step:
            yield from ("1:", ":-1", ":", f"{high}:{low}:{step}")
            yield from (f"{new}:{high}:{step}" for new in (*_beside(low or "0"), ""))
            yield from (f"{low}:{new}:{step}" for new in (*_beside(high or "0"), ""))
    elif isinstance(index, ast.Name | ast.BinOp | ast.Call):
        yield from _beside(e(index))
        yield from ("0", "-1") if isinstance(index, ast.Name) else ()


def _beside(text: str) -> tuple[str, str]:
    return f"{text} + 1", f"{text} - 1"


def _other_expressions(e: Editor, node: Any) -> Iterator[str]:
    match node:
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value) | float(value)) if abs(value) < 1e100:
            numbers = [value + 1, value - 1, -value, 0, 1, 2, -1, 2 * value]
            numbers += [value / 2, 0.5] if value else []
            numbers += [1 / value] if isinstance(value, float) and value else []
            yield from (repr(number) for number in dict.fromkeys(numbers) if number != value)
            if isinstance(value, int) and value > 1:  # a size that was written in
                for name in [name for name, line in e.bound_at.items() if not line][:NEAREST_NAMES]:
                    yield from (name, f"len({name})", f"{name}.shape[-1]")
        case ast.Name(name, ast.Load()) if e.is_variable(node):
            variables = sorted(e.variables(node), key=lambda other: other[:3] != name[:3])
            yield from [other for other in variables if other != name][:NEAREST_NAMES]
        case ast.UnaryOp(_, operand):
            yield e(operand)
        case ast.Compare(left, [operator], [right]):
            yield from (f"{e(left)} {sign} {e(right)}" for sign in COMPARISONS[type(operator)])
        case ast.BoolOp(operator, values):
            own, other = (" and ", " or ") if isinstance(operator, ast.And) else (" or ", " and ")
            yield other.join(map(e, values))
            yield from (own.join(e(v) for v in values if v is not out) for out in values)
        case ast.IfExp(test, body, otherwise):
            yield from (f"{e(otherwise)} if {e(test)} else {e(body)}", e(body), e(otherwise))
        case ast.Tuple(parts) | ast.List(parts) if 2 <= len(parts) <= 4:
            around = e.parents[node]
            if not (isinstance(around, ast.Subscript) and around.slice is node):
                form = "[{}]" if isinstance(node, ast.List) else "{}"
                for pair in itertools.combinations(range(len(parts)), 2):
                    yield form.format(", ".join(swapped(list(map(e, parts)), *pair)))


def _of_statement(e: Editor, node: Any) -> Iterator[Edit]:
    match node:
        case ast.AugAssign(target, operator, value) if type(operator) in OPERATORS:
            own, *others = OPERATORS[type(operator)].split()
            texts = [f"{sign}= {e(value)}" for sign in ("", *others)]
            texts.append(f"= {e(target)} {own} {e(value)}")  # not in place
            yield from (e.edit(node, f"{e(target)} {text}") for text in texts)
        case ast.Assign([ast.Subscript() as target], value):
            yield from (e.edit(node, f"{e(target)} {sign}= {e(value)}") for sign in "+*")
        case ast.Assign([ast.Name(name) as target], value) if e.bound_at[name] < target.lineno:
            yield from (e.edit(node, f"{name} {sign}= {e(value)}") for sign in "+*")
        case ast.Break() | ast.Continue():
            yield e.edit(node, "continue" if isinstance(node, ast.Break) else "break")
        case ast.If(test) | ast.While(test):
            yield from (e.edit(test, text) for text in (f"not {e(test)}", "False"))
            yield from [e.edit(test, "True")] if isinstance(node, ast.If) else ()
        case ast.For(_, sequence):
            yield e.edit(sequence, f"reversed(list({e(sequence)}))")
    if node is not e.source.tree and not hasattr(node, "body") and not isinstance(node, ast.Return):
        yield e.edit(node, "pass")
    for block in (getattr(node, "body", []), getattr(node, "orelse", [])):
        yield from _moves(e, node, block)


def _moves(e: Editor, around: Any, block: list[Any]) -> Iterator[Edit]:
    """Two lines change places, or one goes into or out of the block above it."""

    def indented(node: Any, like: Any) -> Edit:
        start, end = e.span(node)
        line = e.starts[node.lineno - 1]
        indent = e.lines[like.lineno - 1][: like.col_offset]
        return Edit(e.source, Rank.CHANGED, (((line, start), indent),), (start, end))

    simple = ast.Assign | ast.AugAssign | ast.Expr
    for first, second in itertools.pairwise(block):
        if isinstance(first, simple) and isinstance(second, simple) and first in e.nodes:
            changes = (e.span(first), e.bare(second)), (e.span(second), e.bare(first))
            yield Edit(e.source, Rank.WRAPPED, changes, e.span(second))
        if isinstance(first, ast.For | ast.While | ast.If) and isinstance(second, simple):
            yield indented(second, first.body[-1])
    if len(block) > 1 and isinstance(around, ast.For | ast.While | ast.If | ast.With):
        yield indented(block[-1], around)


def _is_value(e: Editor, node: Any) -> bool:
    """Whether it may be a number or an array, in a place where another could stand."""
    if not isinstance(
        node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp | ast.UnaryOp
    ):
        return False
    around = e.parents[node]
    return not (
        isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        or (isinstance(node, ast.Name | ast.Attribute) and e.is_module(node))
        or isinstance(getattr(node, "operand", None), ast.Constant)
        or getattr(node, "attr", "") == "shape"
        or getattr(around, "attr", "") in ("shape", "append")
        or node is getattr(around, "func", None)
        or node is getattr(around, "iter", None)
        or isinstance(around, ast.Expr)
    )


def _wraps(e: Editor, operations: str, rank: Rank) -> Iterator[Edit]:
    for node in e.nodes:
        if _is_value(e, node):
            edit = e.edit(node, f"_edit.apply({e(node)})", rank)
            for operation in operations.split():
                yield Edit(e.source, rank, edit.changes, edit.marked, True, operation)


def _variables_instead(e: Editor) -> Iterator[Edit]:
    """A value was worked out or written in, where one of the variables was meant."""
    for node in e.nodes:
        is_number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
        if is_number or (_is_value(e, node) and not isinstance(node, ast.Name)):
            names = e.variables(node)[:NEAREST_NAMES]
            yield from (e.edit(node, name, Rank.REMOTE) for name in names)


def _terms(e: Editor) -> Iterator[Edit]:
    """A missing term or factor: in whole values first, then in their terms and arguments."""

    def depth(node: ast.AST) -> int:
        return 0 if isinstance(e.parents[node], ast.stmt | ast.Tuple) else 1

    def is_whole(node: ast.AST) -> bool:
        match e.parents[node]:
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return not isinstance(getattr(node, "op", None), ast.Add | ast.Sub)
            case ast.BinOp(op=ast.Pow() | ast.Div() | ast.MatMult()):
                return True
            case ast.BinOp() | ast.UnaryOp() | ast.Subscript() | ast.Slice() | ast.keyword():
                return False
        return True

    for node in sorted((n for n in e.nodes if _is_value(e, n) and is_whole(n)), key=depth):
        for name in e.variables(node)[:NEAREST_NAMES]:
            edit = e.edit(node, f"_edit.apply({e(node)}, {name})", Rank.REMOTE)
            operations = TERMS.split()
            for operation in operations[: 4 if depth(node) else None]:
                yield Edit(e.source, Rank.REMOTE, edit.changes, edit.marked, True, operation)


def _repeated(edits: list[Edit]) -> Iterator[Edit]:
    """The same change wherever the same text stands, or at two neighbouring places."""
    alike: dict[object, list[Edit]] = defaultdict(list)
    for edit in edits:
        ((start, end), new), *more = edit.changes
        if not more:
            alike[edit.source.text[start:end], new, edit.operation].append(edit)
    for group in alike.values():
        if 2 <= len(group) <= MOST_REPEATS:
            group.sort(key=lambda edit: edit.changes)
            pairs = itertools.pairwise(group) if not group[0].operation else ()
            for some in (group, *pairs):
                changes = tuple(edit.changes[0] for edit in some)
                yield replace(some[0], rank=Rank.REMOTE, changes=changes, is_expression=False)
