"""Which of the course's own Python files a piece of code can reach."""

import ast
import functools
import re
from collections.abc import Iterator
from pathlib import Path

# A notebook's cells may hold magics, so they are not parsed whole.
IMPORT = re.compile(r"(?m)^[ \t]*((?:from[ \t]+[\w.]+[ \t]+)?import[ \t]+(?:\([^)]*\)|[^\n;#]+))")
IMPORT_BY_NAME = re.compile(rb"\b(import_module|__import__)\(")
COURSE_PACKAGES = ("graders", "reference")


def modules_used(root: Path, code: str) -> list[Path]:
    """Those that `code` imports, directly or through one another."""
    used: set[Path] = set()
    pending = [path for name in _imported(code, "") for path in _files_of(root, name)]
    while pending:
        path = pending.pop()
        if path in used:
            continue
        used.add(path)
        content = path.read_bytes()
        if IMPORT_BY_NAME.search(content):  # nothing tells which one it asks for
            pending += [p for package in COURSE_PACKAGES for p in (root / package).rglob("*.py")]
        package = ".".join(path.relative_to(root).parts[:-1])
        for name in _imported(content.decode(errors="replace").replace("\\\n", " "), package):
            pending += _files_of(root, name)
    return sorted(used)


@functools.lru_cache(maxsize=512)
def _imported(code: str, package: str) -> tuple[str, ...]:
    return tuple(name for found in IMPORT.findall(code) for name in _names(found, package))


def _names(statement: str, package: str) -> Iterator[str]:
    try:
        (node,) = ast.parse(statement).body
    except SyntaxError:  # a sentence that begins with "import"
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parents = package.split(".")
        base = parents[: len(parents) + 1 - node.level] if node.level else []
        module = ".".join(filter(None, [*base, node.module]))
        yield from (f"{module}.{alias.name}" for alias in node.names)


def _files_of(root: Path, name: str) -> Iterator[Path]:
    """The module, and the packages above it. A checkout's own pgmlab is no part of its course."""
    folder = root
    for part in name.split(".") if name.partition(".")[0] != "pgmlab" else ():
        yield from filter(Path.is_file, [folder / part / "__init__.py", folder / f"{part}.py"])
        folder /= part
        if not folder.is_dir():
            return
