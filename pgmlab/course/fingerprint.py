"""Digests that decide what is regraded. They depend on content alone, never on dates."""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pgmlab import __version__
from pgmlab.course.folder import Course
from pgmlab.course.imports import COURSE_PACKAGES, modules_used
from pgmlab.course.seed import course_seed
from pgmlab.course.side_files import source_files
from pgmlab.errors import CourseError

NEVER_DATA = {".md", ".rst", ".html", ".pdf", ".bak", ".orig", ".pyc"}
HAS_DOCSTRING = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class UnreadableSource(CourseError):
    """A source notebook is not a notebook."""


class AssignmentVersion:
    """What a result rests on, as two digests.

    Any change makes `grade` look at the work again. Only a change that can move a mark withdraws
    the score until then: a comment, a reworded sentence or a newer pgmlab leaves it standing.
    """

    def __init__(self, course: Course, name: str) -> None:
        self.notebooks = {path.name: essentials(path) for path in course.source_notebooks(name)}
        cells = [cell for cells, _ in self.notebooks.values() for cell in cells]
        self.code = "\n".join(text for kind, text, _, _ in cells if kind == "code")
        used = modules_used(course.root, self.code)
        self.files = {f"source/{file}": data for file, data in source_files(course, name).items()}
        for path in [*used, *_data_beside(course.root, used)]:
            self.files[path.relative_to(course.root).as_posix()] = path.read_bytes()
        if used and (seed := course_seed(course.root)):
            self.files["seed"] = str(seed).encode()

    @property
    def stamp(self) -> str:
        """As it is stored with a result."""
        return f"{self.of_everything}-{self.of_marking}"

    def is_same_as(self, stamp: str) -> bool:
        return stamp.partition("-")[0] == self.of_everything

    def marks_as(self, stamp: str) -> bool:
        return self.is_same_as(stamp) or stamp.partition("-")[2] == self.of_marking

    @cached_property
    def of_everything(self) -> str:
        parts = [__version__.encode(), json.dumps(self.notebooks, sort_keys=True).encode()]
        return digest(
            parts + [p for name, data in self.files.items() for p in (name.encode(), data)]
        )

    @cached_property
    def of_marking(self) -> str:
        notebooks = {
            name: ([_marking_part(*cell) for cell in cells if _can_mark(*cell)], settings)
            for name, (cells, settings) in self.notebooks.items()
        }
        parts = [json.dumps(notebooks, sort_keys=True).encode()]
        for name, content in self.files.items():
            path = Path(name)
            if path.suffix == ".py":
                parts += [name.encode(), without_comments(content).encode()]
            elif path.suffix not in NEVER_DATA or path.name in self.code:
                parts += [name.encode(), content]
        return digest(parts)


def assignment_version(course: Course, name: str) -> str:
    """Changes with anything that a result rests on."""
    return AssignmentVersion(course, name).of_everything


def essentials(path: Path) -> tuple[list[tuple], dict]:
    """Running a source notebook and saving it changes nothing here."""
    try:
        notebook = json.loads(path.read_bytes())
        cells = [
            (
                cell["cell_type"],
                "".join(cell["source"]),
                cell["metadata"].get("nbgrader"),
                cell["metadata"].get("tags") or [],
            )
            for cell in notebook["cells"]
        ]
        return cells, notebook["metadata"].get("pgmlab", {})
    except (ValueError, KeyError, TypeError) as error:
        raise UnreadableSource(f"{path} is not a readable notebook: {error}") from error


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(p).digest() for p in parts)).hexdigest()[:16]


def _can_mark(kind: str, text: str, role: dict | None, tags: list) -> bool:
    if kind == "code" and without_comments(text):
        return True
    return any((role or {}).get(flag) for flag in ("grade", "solution", "task"))


def _marking_part(kind: str, text: str, role: dict | None, tags: list) -> list[Any]:
    if kind != "code":
        return [role]
    markers = [line.strip() for line in text.splitlines() if line.lstrip().startswith("###")]
    return [without_comments(text), markers, role, tags]


def without_comments(code: str | bytes) -> str:
    """And without docstrings and layout. Code that is not plain Python is kept as it is."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return ascii(code)
    for node in ast.walk(tree):
        if isinstance(node, HAS_DOCSTRING) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.unparse(tree)


def _data_beside(root: Path, modules: list[Path]) -> Iterator[Path]:
    """Files that a grader or the reference may read, such as a table of problems."""
    pending = sorted({p.parent for p in modules if p.relative_to(root).parts[0] in COURSE_PACKAGES})
    while pending:
        for path in sorted(pending.pop().glob("[!.]*[!~]")):
            if path.is_dir():
                pending += [] if any(path.glob("*.py*")) else [path]
            elif path.suffix not in {".py", *NEVER_DATA}:
                yield path
