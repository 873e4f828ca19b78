"""Digests that decide what is regraded. They depend on content alone, never on dates."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

from pgmlab import __version__
from pgmlab.course.folder import Course
from pgmlab.course.seed import course_seed
from pgmlab.course.side_files import source_files
from pgmlab.errors import CourseError, Unreadable
from pgmlab.intake.files import listing
from pgmlab.limits import MB

GRADER_IMPORT = re.compile(r"(?m)^\s*(?:from|import)\s+(?:graders\b|\.)(?:[^\n(]*\([^)]*|[^\n]*)")
LARGEST_HASHED = 2000 * MB  # far past what is ever read


def assignment_version(course: Course, name: str) -> str:
    """Of its notebooks and files, its graders, the reference and this engine."""
    notebooks = {path.name: _essentials(path) for path in course.source_notebooks(name)}
    code = "\n".join(cell[1] for cells, _ in notebooks.values() for cell in cells)
    modules = _graders_used(course.root, code)
    if modules:
        modules += sorted((course.root / "reference").rglob("*.py"))
    parts = [__version__.encode(), json.dumps(notebooks, sort_keys=True).encode()]
    parts += [path.read_bytes() for path in modules]
    if modules and (seed := course_seed(course.root)):
        parts.append(str(seed).encode())
    for file, content in source_files(course, name).items():
        parts += [file.encode(), content]
    return _digest(parts)


def submission_version(folder: Path) -> str:
    parts = []
    try:
        for entry in listing(folder):
            parts.append(entry.path.encode())
            if not entry.obstacle and entry.size <= LARGEST_HASHED:
                with entry.open() as stream:
                    parts.append(hashlib.file_digest(stream, "sha256").digest())  # type: ignore[arg-type]
    except (OSError, Unreadable) as error:  # grading will meet it too, and tell
        parts.append(ascii(error).encode())
    return _digest(parts)


def _essentials(path: Path) -> tuple[list[tuple], dict]:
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
        raise CourseError(f"{path} is not a readable notebook: {error}") from error


def _graders_used(root: Path, code: str) -> list[Path]:
    """The files of the graders that the code imports, directly or through one another."""
    unused = set((root / "graders").glob("[!_.]*"))
    used: list[Path] = []
    pending = [code]
    while pending:
        words = set(re.findall(r"\w+", " ".join(GRADER_IMPORT.findall(pending.pop()))))
        for grader in sorted(path for path in unused if path.stem in words):
            unused.remove(grader)
            files = [*grader.rglob("*.py"), *grader.glob("problems.json")]
            for path in sorted(files) if grader.is_dir() else [grader]:
                if path.name != "answers.py":  # only the audit reads it
                    used.append(path)
                    pending.append(path.read_text(encoding="utf-8"))
    return used


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(p).digest() for p in parts)).hexdigest()[:16]
