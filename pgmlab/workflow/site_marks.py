"""For whatever sends marks out. The site records a mark some time after its receipt."""

import time
from collections.abc import Collection

from filelock import FileLock, Timeout

from pgmlab.course.folder import Course
from pgmlab.record.attempts import soon_to_be_marked
from pgmlab.record.gradebook import open_gradebook
from pgmlab.workflow.attempts import place_all

SITE_LOCK = ".pgmlab-site.lock"  # held for as long as the site runs
PATIENCE_SECONDS = 20  # for the next mark


def wait_for_marks(course: Course, names: Collection[str]) -> None:
    """Of the attempts that count by now. Do not hold the course's lock meanwhile."""
    if not (course.root / SITE_LOCK).exists():
        return
    with open_gradebook(course, create=False) as gradebook:
        place_all(course, gradebook)  # or the mark of the work that they replace would go out

        def unmarked() -> set[int]:
            return {a.id for a in soon_to_be_marked(gradebook) if a.assignment in names}

        awaited, until = unmarked(), time.monotonic() + PATIENCE_SECONDS
        while awaited and time.monotonic() < until and _is_site_running(course):
            time.sleep(0.2)
            if (left := awaited & unmarked()) != awaited:
                awaited, until = left, time.monotonic() + PATIENCE_SECONDS


def _is_site_running(course: Course) -> bool:
    try:
        with FileLock(course.root / SITE_LOCK, timeout=0):
            return False
    except Timeout:
        return True
