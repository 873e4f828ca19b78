"""Slips that are common in all array code. Each is named if its own repair makes the code pass."""

import ast
from collections.abc import Iterator
from typing import Any

from pgmlab.diagnosis.calls import arguments_of, has_no_axis, name_of, with_each_axis
from pgmlab.diagnosis.editor import Edit, Editor, Rank

# What is wrong, and a hint.
TOLD = {
    "flat_outer": (
        "This product of two flat vectors is not the matrix that you need.",
        "`.T` does nothing to an array of shape (n,), so `u @ u.T` is a single number.",
    ),
    "no_axis": (
        "This reduction is given no axis, and does not run along the one that you need.",
        "Print the shape that it returns, and compare it with the shape that you meant.",
    ),
    "column_by_flat": (
        "An array of shape (n, 1) meets one of shape (n,) here.",
        "They broadcast to shape (n, n), with an entry for every pair.",
    ),
    "off_the_diagonal": (
        "This adds to every entry of the matrix, off the diagonal too.",
        "A number or a vector that is added to a matrix is broadcast over all of it.",
    ),
    "repeated_indices": (
        "An index that occurs several times is counted only once here.",
        "`a[indices] += b` reads every entry first and writes afterwards, so the last write wins.",
    ),
    "gradient_not_zeroed": (
        "The gradient is not zeroed before this backward pass.",
        "`backward` adds to whatever `.grad` holds from the steps before.",
    ),
}
SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


def common_slips(e: Editor) -> Iterator[Edit]:
    for node in e.nodes:
        for slip, text in _repairs(e, node):
            yield e.edit(node, text, Rank.COMMON, slip=slip)


def _repairs(e: Editor, node: Any) -> Iterator[tuple[str, str]]:
    match node:
        case ast.BinOp(left, ast.MatMult(), right):
            yield "flat_outer", f"_edit.outer({e(left)}, {e(right)})"
            if isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mult):  # `c * u @ u.T`
                yield "flat_outer", f"{e(left.left)} * _edit.outer({e(left.right)}, {e(right)})"
        case ast.BinOp(left, operator, right) if type(operator) in SIGNS:
            a, sign, b = e(left), SIGNS[type(operator)], e(right)
            if not (isinstance(left, ast.Constant) or isinstance(right, ast.Constant)):
                yield "column_by_flat", f"_edit.flat_beside({a}, {b}) {sign} {b}"
                yield "column_by_flat", f"{a} {sign} _edit.flat_beside({b}, {a})"
            if sign == "+":
                yield "off_the_diagonal", f"{a} + _edit.on_diagonal({b}, {a})"
                yield "off_the_diagonal", f"_edit.on_diagonal({a}, {b}) + {b}"
        case ast.AugAssign(ast.Subscript(array, index), ast.Add() | ast.Sub() as operator, value):
            where = f"__import__('numpy').s_[{e.bare(index)}]"
            change = f"{SIGNS[type(operator)]}{e(value)}"
            yield "repeated_indices", f"_edit.add_at({e(array)}, {where}, {change})"
        case ast.AugAssign(ast.Name(name), ast.Add(), value):
            yield "off_the_diagonal", f"{name} += _edit.on_diagonal({e(value)}, {name})"
        case ast.Call(ast.Attribute(loss, "backward")):
            given = ", ".join(arguments_of(e, node))
            yield "gradient_not_zeroed", f"_edit.zero_gradients({e(loss)}).backward({given})"
        case ast.Call(function, [left, right]) if name_of(node) in ("dot", "matmul"):
            yield "flat_outer", f"_edit.outer({e(left)}, {e(right)})"
        case ast.Call(function) if has_no_axis(e, node):
            for arguments in with_each_axis(e, node):
                yield "no_axis", f"{e.bare(function)}({', '.join(arguments)})"
