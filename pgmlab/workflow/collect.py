"""Bring new and updated work into `submitted/`. What it replaces is kept."""

import shutil
from collections.abc import Callable
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.record.deadlines import released
from pgmlab.record.gradebook import open_gradebook
from pgmlab.transports.exchange.from_inbound import collect_inbound
from pgmlab.transports.lms.archive import open_download
from pgmlab.transports.lms.download import sort_download
from pgmlab.transports.lms.from_download import Collector
from pgmlab.transports.lms.roster import read_roster
from pgmlab.transports.lms.table import Upload
from pgmlab.transports.remarks import Collected
from pgmlab.workflow.release import released_folder


def collect_download(
    course: Course, name: str, path: Path, sheet: Upload | None = None, timezone: str | None = None
) -> Collected:
    """From Moodle's or Canvas's zip, or from a folder or zip of work named by student."""
    if course.root.is_relative_to(path.resolve()):
        raise UserError(f"{path} holds the course itself. Name the folder of the students' work.")
    roster = read_roster(sheet) if sheet else None
    source = read_source(course, name)
    with open_download(path) as entries, course.exclusive(), open_gradebook(course) as gradebook:
        if not entries:
            raise UserError(f"{path.name} holds no file.")
        if sum(entry.size for entry in entries) > shutil.disk_usage(course.root).free:
            raise UserError(f"Unpacked, {path.name} is larger than the free space on this disk.")
        released(gradebook, name)
        download = sort_download(entries, name, released_folder(source))
        collector = Collector(course, gradebook, name, download, source.assignment.limits)
        return collector.run(roster, timezone)


def collect_exchange(
    course: Course, name: str, includes: Callable[[str], bool] = lambda student: True
) -> Collected:
    return collect_inbound(course, name, includes)
