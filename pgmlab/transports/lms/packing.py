"""The zips that go up to a platform: the hand-out, and the feedback."""

import io
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.origins import origins_of
from pgmlab.record.scorecard import Scorecard
from pgmlab.transports.lms.download import PLATFORMS
from pgmlab.transports.remarks import Remark, RemarkKind, Sent


def pack_feedback(
    course: Course,
    name: str,
    cards: Sequence[Scorecard],
    folder_of: Callable[[str], Path],
    out: Path,
) -> Sent:
    """Named as the download was, which is how a platform tells whose each file is."""
    if out.is_file() and not _holds_only_feedback(out):
        raise UserError(f"{out} exists, and is not a zip of feedback. Name another file.")
    with open_gradebook(course) as gradebook:
        origins = origins_of(gradebook, name)
    prefixes = {origin.student: origin.prefix for origin in origins}
    files: dict[str, bytes] = {}
    sent, through_a_group = Sent(), []
    for card in cards:
        student, folder = card.student, folder_of(card.student)
        if prefix := prefixes.get(student) if origins else f"{student}/":
            files |= {f"{prefix}{page.name}": page.read_bytes() for page in folder.glob("*.html")}
            sent.students.append(student)
        elif card.group and prefixes.get(card.work_of):
            through_a_group.append(student)
        else:
            sent.remarks.append(Remark(RemarkKind.NOT_PACKED, student=student, folder=folder))
    if through_a_group:
        sent.remarks.append(Remark(RemarkKind.THROUGH_THE_GROUP, students=through_a_group))
    if not files:
        why = [remark.in_words() for remark in sent.remarks]
        raise UserError("\n".join(["There is no feedback to pack.", *why]))
    course.write_output(out, zip_bytes(files))
    for platform in {origin.platform for origin in origins}:
        sent.remarks += PLATFORMS[platform].after_return
    return sent


def _holds_only_feedback(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return all(name.endswith(".html") for name in archive.namelist())
    except (zipfile.BadZipFile, ValueError):
        return False


def zip_bytes(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return content.getvalue()
