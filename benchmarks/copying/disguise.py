"""What a student does to hide a copy: rename, reorder, re-comment, reformat and reword."""

import ast
import random
import re

COMMENTS = ("# step {}", "# see the lecture, slide {}", "# TODO check part {}")
FILLERS = ("really", "then", "just", "also", "here", "quite")
REWORDED = 1 / 8  # of the words


def disguised_code(source: str, rng: random.Random) -> str:
    tree = ast.parse(source)
    for function in [node for node in tree.body if isinstance(node, ast.FunctionDef)]:
        _rename(function, rng)
        if ast.get_docstring(function) and len(function.body) > 1:
            del function.body[0]
        _reorder(function.body, rng)
    _reorder(tree.body, rng)
    lines = []
    for line in ast.unparse(tree).replace("    ", "  ").splitlines():  # drops the comments too
        if rng.random() < 0.3:
            lines.append(rng.choice(COMMENTS).format(rng.randrange(30)))
        lines.append(line)
    return "\n".join(lines)


def disguised_prose(text: str, rng: random.Random) -> str:
    sentences = re.split(r"(?<=\.)\s+", text)
    rng.shuffle(sentences)
    words = " ".join(sentences).split()
    return " ".join(rng.choice(FILLERS) if rng.random() < REWORDED else word for word in words)


def _rename(function: ast.FunctionDef, rng: random.Random) -> None:
    nodes = list(ast.walk(function))
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    new = {name: f"v{rng.randrange(10**6)}" for name in sorted(own)}
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = new.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = new[node.arg]


def _reorder(body: list[ast.stmt], rng: random.Random) -> None:
    """Swap neighbours that do not depend on each other."""
    for at in range(len(body) - 1):
        first, second = body[at : at + 2]
        are_functions = all(isinstance(node, ast.FunctionDef) for node in (first, second))
        are_apart = all(isinstance(node, ast.Assign) for node in (first, second)) and not (
            _names(first.targets[0]) & _names(second) or _names(second.targets[0]) & _names(first)
        )
        if (are_functions or are_apart) and rng.random() < 0.7:
            body[at : at + 2] = second, first


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
