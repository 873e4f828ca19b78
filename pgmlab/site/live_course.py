"""The course's settings, read again when their files change, so that the site follows commands."""

import logging
from pathlib import Path

from pgmlab.course import rules
from pgmlab.course.folder import Course
from pgmlab.course.location import CONFIG
from pgmlab.course.site_settings import SiteSettings, site_settings
from pgmlab.errors import CourseError

log = logging.getLogger("pgmlab.site")


class LiveCourse:
    def __init__(self, root: Path) -> None:
        self.root, self.stamp = root, _stamp(root)
        self.last_good = Course(root), site_settings(root)

    def course(self) -> Course:
        return self._read()[0]

    def settings(self) -> SiteSettings:
        return self._read()[1]

    def _read(self) -> tuple[Course, SiteSettings]:
        if (stamp := _stamp(self.root)) != self.stamp:
            try:
                self.last_good = Course(self.root), site_settings(self.root)
            except CourseError as error:  # a slip in a settings file must not stop a hand-in
                log.error("The site keeps its earlier settings. %s", error)
            self.stamp = stamp
        return self.last_good


def _stamp(root: Path) -> list[bytes]:
    return [path.read_bytes() for path in (root / CONFIG, root / rules.FILE) if path.exists()]
