"""Put released assignments where students fetch them."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.files import write_folder
from pgmlab.transports.exchange.folders import Exchange, required_exchange
from pgmlab.transports.exchange.privacy import require_private_course, require_private_installation
from pgmlab.workflow.release import drifted, released_folder


def publish(course: Course, names: Sequence[str]) -> list[str]:
    exchange = required_exchange(course)
    require_private_course(course)
    require_private_installation()
    if stale := drifted(course, names):
        raise UserError(f"release/ is out of date. Run: pgmlab release {' '.join(stale)}")
    if unfit := [name for name in names if "+" in name]:
        raise UserError(f"nbgrader cannot submit '{unfit[0]}'. Rename it, without the '+'.")
    exchange.create()
    with course.exclusive():
        return [
            _publish(exchange, name, released_folder(read_source(course, name))) for name in names
        ]


def is_up_to_date(exchange: Exchange, name: str, files: Mapping[str, bytes]) -> bool:
    folder = exchange.outbound / name
    there = (path for path in folder.rglob("*") if path.is_file())
    return files == {path.relative_to(folder).as_posix(): path.read_bytes() for path in there}


def _publish(exchange: Exchange, name: str, files: Mapping[str, bytes]) -> str:
    if is_up_to_date(exchange, name, files):
        return f"{name} is already published, as it is now."
    target = exchange.outbound / name
    is_update = target.exists()
    # Built aside, so that nobody fetches half of it.
    with tempfile.TemporaryDirectory(prefix=".", dir=exchange.folder) as aside:
        new = Path(aside, "new")
        write_folder(new, files)
        for path in (new, *new.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        if is_update:
            target.rename(Path(aside, "old"))
        new.rename(target)
    if is_update:
        return f"Published {name} again. Students who have fetched it keep their old copy."
    return f"Published {name} in {exchange.folder}."
