"""Bring a gradebook of format 1 to format 2. No score moves, and no mark goes up for review."""

import contextlib
import fnmatch
import json
import logging
import re
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from sqlalchemy import Connection, select

from pgmlab.assignment import Cell
from pgmlab.course.fingerprint import AssignmentVersion, digest, essentials
from pgmlab.course.folder import Course
from pgmlab.course.source import role_of
from pgmlab.errors import CourseError
from pgmlab.files import write_atomically
from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.judge.digests import with_notes
from pgmlab.notes import NoteKind
from pgmlab.record import tables
from pgmlab.record.recorder import cell_key
from pgmlab.record.releases import notebooks_in, store_release
from pgmlab.record.tables.grading import results

log = logging.getLogger(__name__)
FORMAT_1_PGMLAB = b"0.1.0"
DIGEST_LENGTH = 16  # of an answer; that of the documents beside it may follow
GRADER_IMPORT = re.compile(r"(?m)^\s*(?:from|import)\s+(?:graders\b|\.)(?:[^\n(]*\([^)]*|[^\n]*)")


def migrate(course: Course, connection: Connection) -> None:
    """In the caller's transaction, so a kill leaves format 1 and the next command starts again."""
    backup = _back_up(connection)
    connection.execute(tables.formats.update().values(version=tables.FORMAT))
    tables.metadata.create_all(connection)
    _type_the_notes(connection)
    _cover_notes_cells(course, connection)
    for name in course.assignments():
        _restamp(course, connection, name)
        for notebooks, handed_out in _releases(course, name):
            store_release(connection, name, notebooks, handed_out)
    kept = f" A copy of the old one is in {backup}." if backup else ""
    log.warning("The gradebook was brought to format %d.%s", tables.FORMAT, kept)


def _back_up(connection: Connection) -> Path | None:
    """A database server has backups of its own."""
    if connection.dialect.name != "sqlite":
        return None
    original = Path(connection.engine.url.database or "")
    backup = original.with_name(f"{original.name}.format-1.bak")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, original.name)
        with contextlib.closing(sqlite3.connect(copy)) as target:
            connection.connection.backup(target)
        backup.touch(original.stat().st_mode)
        write_atomically(backup, copy.read_bytes())
    return backup


def _type_the_notes(connection: Connection) -> None:
    for row in connection.execute(select(results)).all():
        result = json.loads(json.dumps(row.result), parse_constant=lambda not_a_number: None)
        result["notes"] = [
            {"kind": NoteKind.QUOTED, "details": {"text": t}} for t in result["notes"]
        ]
        update = results.update().filter_by(assignment=row.assignment, student=row.student)
        connection.execute(update.values(result=result))


def _cover_notes_cells(course: Course, connection: Connection) -> None:
    """Format 1 left added cells out of an answer's digest. `autograded/` still has them."""
    query = select(results.c.assignment, results.c.student, results.c.answer_digests)
    for name, student, stored in connection.execute(query).all():
        digests = dict(stored)
        for path in course.autograded(student, name).glob("*.ipynb"):
            cells = _as_rebuilt(path)
            for cell in (c for c in cells if c.original and c.original.role == "manual"):
                if old := stored.get(key := cell_key(path.stem, cell.place or "")):
                    own, documents = old[:DIGEST_LENGTH], old[DIGEST_LENGTH:]
                    digests[key] = with_notes(own, cell, cells) + documents
        if digests != stored:
            update = results.update().filter_by(assignment=name, student=student)
            connection.execute(update.values(answer_digests=digests))


def _as_rebuilt(path: Path) -> list[RebuiltCell]:
    """As far as digests need. Empty for a notebook that is damaged, or that nbgrader wrote."""

    def rebuilt(cell: nbformat.NotebookNode) -> RebuiltCell:
        kind, text, is_students = cell.cell_type, "".join(cell.source), cell.metadata.pgmlab.yours
        name = cell.metadata.get("nbgrader", {}).get("grade_id", "")
        given = Cell("", kind, role_of(cell), name, 0, False, "", "")
        original = None if is_students and not name else given
        return RebuiltCell(original, kind, text, is_students, cell.get("attachments", {}))

    try:
        return list(map(rebuilt, nbformat.from_dict(json.loads(path.read_bytes())).cells))
    except (OSError, ValueError, AttributeError):
        return []


def _restamp(course: Course, connection: Connection, name: str) -> None:
    """Results that were current stay so. With no digest of everything, `grade` looks at them."""
    with contextlib.suppress(CourseError):  # an unreadable source had withdrawn its scores already
        old, new = _format_1_version(course, name), AssignmentVersion(course, name)
        update = results.update().filter_by(assignment=name, assignment_version=old)
        connection.execute(update.values(assignment_version=f"-{new.of_marking}"))


def _releases(course: Course, name: str) -> Iterator[tuple[dict[str, bytes], bool]]:
    """The notebooks of each release that is still to be found, and whether it was handed out."""
    handout = course.root / "handouts" / f"{name}.zip"
    if zipfile.is_zipfile(handout):
        with zipfile.ZipFile(handout) as archive:
            members = fnmatch.filter(archive.namelist(), "*.ipynb")
            yield {Path(member).stem: archive.read(member) for member in members}, True
    if root := course.config.Exchange.get("root"):
        yield notebooks_in(Path(root, course.directory.course_id, "outbound", name)), True
    yield notebooks_in(course.release(name)), False


def _format_1_version(course: Course, name: str) -> str:
    notebooks = {path.name: essentials(path) for path in course.source_notebooks(name)}
    code = "\n".join(cell[1] for cells, _ in notebooks.values() for cell in cells)
    modules = _format_1_graders(course.root, code)
    if modules:
        modules += sorted((course.root / "reference").rglob("*.py"))
    parts = [FORMAT_1_PGMLAB, json.dumps(notebooks, sort_keys=True).encode()]
    parts += [path.read_bytes() for path in modules]
    folder, ignored = course.source(name), [*course.directory.ignore, ".*", "*.ipynb", "*~"]
    for path in filter(Path.is_file, sorted(folder.rglob("*"))):
        file = path.relative_to(folder)
        if not any(fnmatch.filter(file.parts, glob) for glob in ignored):
            parts += [file.as_posix().encode(), path.read_bytes()]
    return digest(parts)


def _format_1_graders(root: Path, code: str) -> list[Path]:
    unused = set((root / "graders").rglob("*.py"))
    used: list[Path] = []
    pending = [code]
    while pending:
        words = set(re.findall(r"\w+", " ".join(GRADER_IMPORT.findall(pending.pop()))))
        for path in sorted(unused):
            if (path.parent.name if path.stem == "__init__" else path.stem) in words:
                unused.remove(path)
                used.append(path)
                pending.append(path.read_text(encoding="utf-8"))
    return used
