"""For commands that send marks out while the site runs. It records a mark after its verdict."""

import time
from collections.abc import Collection

from filelock import FileLock, Timeout

from pgmlab.course.folder import Course
from pgmlab.record.attempts import to_be_marked, to_be_placed
from pgmlab.record.gradebook import open_gradebook

SITE_LOCK = ".pgmlab-site.lock"  # held for as long as the site runs
PATIENCE_SECONDS = 20  # for the next mark


def wait_for_marks(course: Course, names: Collection[str]) -> None:
    """Of attempts that have their verdict by now. Do not hold the course's lock meanwhile."""
    if not (course.root / SITE_LOCK).exists():
        return
    with open_gradebook(course, create=False) as gradebook:

        def unmarked() -> set[int]:
            found = [*to_be_placed(gradebook), *to_be_marked(gradebook)]
            return {attempt.id for attempt in found if attempt.assignment in names}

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
