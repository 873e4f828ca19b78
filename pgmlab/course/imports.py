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
    look_for = functools.cache(_look_for)  # most imports begin alike

    def files_of(name: str) -> Iterator[Path]:
        """The module, and the packages above it. A checkout's pgmlab is no part of its course."""
        folder: Path | None = root
        for part in name.split(".") if name.partition(".")[0] != "pgmlab" else ():
            files, folder = look_for(folder, part)
            yield from files
            if folder is None:
                return

    used: set[Path] = set()
    pending = [path for name in _imported(code, "") for path in files_of(name)]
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
            pending += files_of(name)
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


def _look_for(folder: Path, part: str) -> tuple[list[Path], Path | None]:
    """The files of one part of a dotted name, and the folder in which the next part is."""
    inner = folder / part
    files = [path for path in (inner / "__init__.py", folder / f"{part}.py") if path.is_file()]
    return files, inner if inner.is_dir() else None
