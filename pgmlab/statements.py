"""A code cell as top-level statements, with the names that each binds and uses. Nothing is run."""

import ast
import functools
import re
import symtable
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace

# These only measure or hide what the cell does, and would hide its statements from us.
WRAPPING_MAGIC = re.compile(r"\A((?:\s*#.*\n)*\s*)%%(?:time|timeit|capture|prun)\b.*")
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
STARTS_A_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s\d)\]}#,.+\-*/\[]")
OPENS_A_BLOCK = re.compile(r"(?:def|class|async|if|for|while|with|try|match)\b")
ASSIGNS = re.compile(r"\s*(\w+)\s*=(?!=)")
LONGEST_WITH_TYPOS = 200  # lines; finding what parses in a cell takes quadratic time


@dataclass(frozen=True)
class Statement:
    line: int
    is_last: bool
    text: str
    binds: frozenset[str]
    uses: frozenset[str]
    is_definition: bool
    is_import: bool
    is_stub: bool  # a function that only raises NotImplementedError
    alters: frozenset[str]  # `x` in `x[0] = 1`, `x.a = 1` and `x.append(1)`


@dataclass(frozen=True)
class Code:
    python: str
    statements: tuple[Statement, ...] = ()
    syntax_error: str = ""

    @property
    def defines(self) -> frozenset[str]:
        """The names that it binds, imports aside."""
        return frozenset(name for s in self.statements if not s.is_import for name in s.binds)


@functools.lru_cache(maxsize=2048)
def parse(source: str) -> Code:
    python = WRAPPING_MAGIC.sub(r"\1", source)
    with warnings.catch_warnings(action="ignore"):
        try:
            try:
                body = ast.parse(python).body
            except SyntaxError:
                python = _without_magics(python)
                body = ast.parse(python).body
            lines = python.encode().split(b"\n")
            return Code(python, tuple(_statement(node, lines, node is body[-1]) for node in body))
        except UNPARSABLE as error:
            line = f" on line {error.lineno}" if isinstance(error, SyntaxError) else ""
            return Code(python, (), f"{type(error).__name__}{line}: {getattr(error, 'msg', error)}")


def around_typos(source: str, answers: Collection[str]) -> tuple[Statement, ...]:
    """The statements that parse by themselves, in a cell that sets some of `answers`."""
    lines = source.split("\n")
    sets = [n for n, line in enumerate(lines) if (m := ASSIGNS.match(line)) and m[1] in answers]
    if not sets or len(lines) > LONGEST_WITH_TYPOS:
        return ()
    for n in sets:  # outside a block, indenting is a typo too
        above = next(filter(STARTS_A_STATEMENT.match, reversed(lines[:n])), "")
        if re.match(r" \w", lines[n]) or not OPENS_A_BLOCK.match(above):
            lines[n] = lines[n].lstrip()
    starts = [n for n, line in enumerate(lines) if STARTS_A_STATEMENT.match(line)]
    found: list[Statement] = []
    done = 0
    for start in starts:
        for end in (n for n in (*starts, len(lines)) if n > start >= done):
            code = parse("\n".join(lines[start:end]))
            if not code.syntax_error:
                found += [replace(s, line=s.line + start, is_last=False) for s in code.statements]
                done = end
            elif end in sets:
                break
    return tuple(found)


@functools.lru_cache(maxsize=8192)
def global_names(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The global names that the code binds, and those that it reads, in any of its scopes."""
    top = symtable.symtable(text, "<cell>", "exec")
    binds = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    uses = set()
    tables = [top]
    while tables:
        table = tables.pop()
        uses |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
        tables += table.get_children()
    return frozenset(binds), frozenset(uses)


def _statement(node: ast.stmt, lines: list[bytes], is_last: bool) -> Statement:
    decorators = getattr(node, "decorator_list", [])
    first = decorators[0].lineno if decorators else node.lineno
    own = lines[first - 1 : node.end_lineno]
    own[-1] = own[-1][: node.end_col_offset]
    own[0] = own[0][node.col_offset :]
    text = b"\n".join(own).decode()
    try:
        binds, uses = global_names(text)
    except SyntaxError:  # such as a stray `nonlocal`: it will fail by itself when it is run
        binds = uses = frozenset()
    if len(binds) > 1 or isinstance(node, ast.Expr):
        binds -= _only_in_comprehensions(node)
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    is_definition = isinstance(node, DEFINITIONS)
    alters = frozenset() if is_definition else _altered(node)
    return Statement(
        first, is_last, text, binds, uses, is_definition, is_import, _is_stub(node), alters
    )


def _is_stub(node: ast.stmt) -> bool:
    if not isinstance(node, ast.FunctionDef):
        return False
    body = node.body[1:] if ast.get_docstring(node) else node.body
    is_one_raise = len(body) == 1 and isinstance(body[0], ast.Raise)
    return is_one_raise and "NotImplementedError" in ast.unparse(body[0])


def _altered(statement: ast.stmt) -> frozenset[str]:
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            node = node.value.func
        elif not isinstance(getattr(node, "ctx", None), ast.Store):
            continue
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        if isinstance(node, ast.Name):
            names.add(node.id)
    return frozenset(names)


def _only_in_comprehensions(statement: ast.stmt) -> set[str]:
    """From Python 3.12, `symtable` counts a comprehension's variables with the scope around it."""
    loops = [node.target for node in ast.walk(statement) if isinstance(node, ast.comprehension)]
    inside = {node for loop in loops for node in ast.walk(loop) if isinstance(node, ast.Name)}
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)] if inside else []
    outside = {n.id for n in names if isinstance(n.ctx, ast.Store) and n not in inside}
    return {node.id for node in inside} - outside


def _without_magics(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return str(TransformerManager().transform_cell(source))
    except Exception:  # its tokenizer has many ways to reject what is not Python
        return source
