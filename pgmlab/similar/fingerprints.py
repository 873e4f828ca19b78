"""Code and prose as fingerprints that renaming, reordering and reformatting do not change."""

import ast
import hashlib
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pgmlab.statements import DEFINITIONS, parse

WORDS_IN_A_PRINT = 3
BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
NO_WORK = (ast.Import, ast.ImportFrom, ast.Pass, ast.Global, ast.Nonlocal, ast.Raise)
# Formulas are left out, since right proofs share them.
WORD_OR_FORMULA = re.compile(r"\$\$[^$]{0,2000}\$\$|\$[^$\n]{1,500}\$|\\\w+|([^\W\d_]{2,})")
COMMENT = re.compile(r'#.*|"""[^"]*"""')


class Print(NamedTuple):
    digest: int
    size: int  # in operators, names and numbers; 1 for a run of words
    start: int  # where it stands in the text
    end: int


def prose_prints(text: str) -> list[Print]:
    """One for each run of a few words."""
    return _runs([found for found in WORD_OR_FORMULA.finditer(text) if found[1]])


def comment_prints(source: str) -> list[Print]:
    words = (WORD_OR_FORMULA.finditer(source, *found.span()) for found in COMMENT.finditer(source))
    return _runs([found for found in itertools.chain.from_iterable(words) if found[1]])


def code_prints(source: str, own_names: set[str]) -> dict[str, list[Print]]:
    """One for each statement, by the function that it is in. `own_names` could be any others."""
    tree = tree_of(source)
    starts = [0, *itertools.accumulate(len(line) + 1 for line in source.split("\n"))]
    imported = {a.asname: a.name for a in ast.walk(tree) if isinstance(a, ast.alias) and a.asname}
    found: dict[str, list[Print]] = {}
    for top in tree.body:
        names = dict.fromkeys(own_names, "_") | imported
        if isinstance(top, ast.FunctionDef):  # a copy must take its arguments in the same order
            names |= {argument.arg: f"_{n}" for n, argument in enumerate(top.args.args)}
        for node in ast.walk(top):
            if isinstance(node, ast.stmt) and _is_work(node):
                tokens = _tokens(node, names)
                last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno
                lines = node.lineno - 1, max(node.lineno, last or 0)
                start, end = (starts[min(line, len(starts) - 1)] for line in lines)
                size = sum(token not in ("(", ")") for token in tokens)
                found.setdefault(getattr(top, "name", ""), []).append(
                    Print(digest(" ".join(tokens)), size, start, end - 1)
                )
    return found


def tree_of(source: str) -> ast.Module:
    code = parse(source)
    return ast.Module([], []) if code.syntax_error else ast.parse(code.python)


def names_bound(source: str) -> Iterator[str]:
    for node in ast.walk(tree_of(source)):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                yield name
            case ast.FunctionDef(name) | ast.ClassDef(name):
                yield name


def numbers_in(node: ast.AST) -> list[float]:
    constants = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
    return [value for value in constants if isinstance(value, float)]


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def _runs(words: list[re.Match[str]]) -> list[Print]:
    runs = (words[at : at + WORDS_IN_A_PRINT] for at in range(len(words) - WORDS_IN_A_PRINT + 1))
    return [
        Print(
            digest(" ".join(word[0] for word in run).casefold()), 1, run[0].start(), run[-1].end()
        )
        for run in runs
    ]


def _is_work(node: ast.stmt) -> bool:
    """Not a heading or a docstring, nor a typed answer, which is one of few that can be given."""
    if isinstance(node, (*DEFINITIONS, *NO_WORK)):
        return False
    if isinstance(node, ast.Assign | ast.Expr):
        return any(isinstance(part, ast.Name) for part in ast.walk(node.value))
    return True


def _tokens(node: Any, names: dict[str, str]) -> list[str]:
    """Without the blocks under it. What can be written in any order is sorted."""
    match node:
        case ast.Name(name):
            return [names.get(name, name)]
        case ast.arg():
            return ["_"]
        case ast.Attribute(value, attribute) if _is_module(value, names):
            return [attribute]  # np.exp, numpy.exp and exp are one
        case ast.Constant(str() as text):
            return [text if len(text) < 16 and " " not in text else "text"]
        case ast.Constant(int() | float() as number) if abs(number) < 1e300:
            return [f"{number:g}"]
        case ast.Constant(value):
            return [type(value).__name__]
        case ast.BinOp(left, ast.Add() | ast.Mult() as operator, right):
            first, second = sorted([_tokens(left, names), _tokens(right, names)])
            return ["(", type(operator).__name__, *first, *second, ")"]
        case ast.BinOp(left, operator, right):
            return ["(", type(operator).__name__, *_tokens([left, right], names), ")"]
        case ast.Call(function, arguments, keywords):
            keywords = sorted(keywords, key=lambda keyword: keyword.arg or "")
            return ["(", *_tokens([function, *arguments, *keywords], names), ")"]
        case ast.keyword(name, value):
            head, *rest = _tokens(value, names)
            return [f"{name}={head}", *rest]
        case ast.Attribute(value, attribute):
            return [*_tokens(value, names), f".{attribute}"]
        case ast.AnnAssign(target, _, value) if value:
            return _tokens(ast.Assign([target], value), names)
        case ast.expr_context():
            return []
        case ast.AST():
            skipped = BLOCKS if isinstance(node, ast.stmt) else ()
            parts = [value for field, value in ast.iter_fields(node) if field not in skipped]
            return ["(", type(node).__name__, *_tokens(parts, names), ")"]
        case list():
            return [token for part in node for token in _tokens(part, names)]
    return []


def _is_module(node: ast.expr, names: dict[str, str]) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and not names.get(node.id, "").startswith("_")
