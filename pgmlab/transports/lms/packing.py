"""The zips that go up to a platform: the hand-out, and the feedback."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.files import write_atomically
from pgmlab.record import settings as store
from pgmlab.record import tables
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import Scorecard
from pgmlab.text import counted
from pgmlab.workflow.release import released_folder

HANDOUTS = "handouts"


def pack_handout(course: Course, name: str) -> Path:
    """From the source, so that nothing left in release/ by accident goes out."""
    files = released_folder(read_source(course, name))
    path = course.root / HANDOUTS / f"{name}.zip"
    _write_zip(path, {f"{name}/{file}": content for file, content in files.items()})
    return path


def pack_feedback(course: Course, name: str, final: Sequence[Scorecard], out: Path) -> list[str]:
    """Named as the download was, which is how a platform tells whose each file is."""
    if out.exists() and not _holds_only_feedback(out):
        raise UserError(f"{out} exists, and is not a zip of feedback. Name another file.")
    with open_gradebook(course) as gradebook:
        origins = store.rows_of(gradebook, tables.people.origins, assignment=name)
    prefixes = {origin.student: origin.prefix for origin in origins}
    files: dict[str, bytes] = {}
    packed, lines, through_a_group = 0, [], []
    for card in final:
        student = card.student
        prefix = prefixes.get(student) if origins else f"{student}/"
        pages = sorted(course.feedback(student, name).glob("*.html"))
        if prefix:
            files |= {f"{prefix}{page.name}": page.read_bytes() for page in pages}
            packed += 1
        elif card.group and prefixes.get(card.work_of):
            through_a_group.append(student)
        else:
            folder = course.feedback(student, name).relative_to(course.root)
            lines.append(f"NOT PACKED: {student} uploaded no file to the platform. Send {folder}.")
    if through_a_group:
        lines.append(
            "These students see their group's page only if the platform knows the groups; "
            f"their own copy is in feedback/: {', '.join(through_a_group)}"
        )
    if not files:
        raise UserError("\n".join(["There is no feedback to pack.", *lines]))
    _write_zip(out, files)
    return [f"Wrote {out}, with feedback for {counted(packed, 'student')}.", *lines]


def _holds_only_feedback(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return all(name.endswith(".html") for name in archive.namelist())
    except (zipfile.BadZipFile, ValueError):
        return False


def _write_zip(path: Path, files: Mapping[str, bytes]) -> None:
    """The same files give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    write_atomically(path, content.getvalue())
