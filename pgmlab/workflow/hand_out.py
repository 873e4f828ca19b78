"""Hand a released assignment out: as a zip for a platform, or through the exchange."""

from collections.abc import Sequence
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.files import write_atomically
from pgmlab.transports.exchange.folders import required_exchange
from pgmlab.transports.exchange.privacy import require_private_course, require_private_installation
from pgmlab.transports.exchange.publish import publish_folder
from pgmlab.transports.lms.packing import zip_bytes
from pgmlab.transports.remarks import Remark
from pgmlab.workflow.release import drifted, note_handed_out, released_folder

HANDOUTS = "handouts"


def pack_handout(course: Course, name: str) -> Path:
    """From the source, so that nothing left in release/ by accident goes out."""
    files = released_folder(read_source(course, name))
    path = course.root / HANDOUTS / f"{name}.zip"
    note_handed_out(course, [name])
    write_atomically(path, zip_bytes({f"{name}/{file}": data for file, data in files.items()}))
    return path


def publish(course: Course, names: Sequence[str]) -> list[Remark]:
    exchange = required_exchange(course)
    require_private_course(course)
    require_private_installation()
    if stale := drifted(course, names):
        raise UserError(f"release/ is out of date. Run: pgmlab release {' '.join(stale)}")
    if unfit := [name for name in names if "+" in name]:
        raise UserError(f"nbgrader cannot submit '{unfit[0]}'. Rename it, without the '+'.")
    exchange.create()
    note_handed_out(course, names)
    with course.exclusive():
        return [
            publish_folder(exchange, name, released_folder(read_source(course, name)))
            for name in names
        ]
