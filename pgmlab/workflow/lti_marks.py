"""Send the platform the returned marks that it lacks. Whatever fails stays unsent, with why."""

import math
import time

from filelock import FileLock
from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.record import lti_marks as record
from pgmlab.record.lti_marks import Unsent, unsent_marks
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.report.wording import unsent_by_reason
from pgmlab.transports.lti.platform import Platform, PlatformError, Refused
from pgmlab.transports.remarks import Remark, RemarkKind, Sent
from pgmlab.workflow.lti_people import fetch_class_list, platform_of

LOCK_FILE = ".pgmlab-site-lti.lock"
ON_THEIR_WAY = "The sending is not finished. The site goes on with it."
CHANGED_THERE = (
    "Someone has changed the mark on the platform to {:g} since it was sent. "
    "To replace it, empty that cell there."
)


def send_marks(course: Course, gradebook: Gradebook, name: str, seconds: float = math.inf) -> Sent:
    """No further mark is begun after so many seconds."""
    done, deadline = Sent(), time.monotonic() + seconds
    record.note_sending(gradebook, name, ON_THEIR_WAY)
    with FileLock(course.root / LOCK_FILE):  # or an older mark could arrive after a newer one
        cards = scorecards(course, gradebook, name)
        try:
            _send(gradebook, platform_of(course, gradebook), name, cards, done, deadline)
            record.note_sending(gradebook, name)
        except PlatformError as error:
            record.note_sending(gradebook, name, str(error))
    left = unsent_by_reason(unsent_marks(gradebook, name, cards))
    done.remarks += [
        Remark(RemarkKind.NOT_SENT, students=ids, why=why) for why, ids in left.items()
    ]
    return done


def _send(
    gradebook: Gradebook,
    platform: Platform,
    name: str,
    cards: list[Scorecard],
    done: Sent,
    deadline: float,
) -> None:
    if not any(card.max_score for card in cards):
        return
    url, maximum = platform.column(name, cards[0].max_score, record.known_columns(gradebook))
    record.use_column(gradebook, name, url)
    unlisted = None
    if platform.services.members_url and not all(
        m.sub for m in unsent_marks(gradebook, name, cards)
    ):
        try:  # a member of a group may never have opened the site
            fetch_class_list(gradebook, platform, may_add=False)
        except PlatformError as error:
            unlisted = error
    unsent = [mark for mark in unsent_marks(gradebook, name, cards) if mark.sub]
    there = platform.results(url) if any(m.last_points is not None for m in unsent) else {}
    for mark in unsent:
        if time.monotonic() > deadline:
            raise PlatformError(ON_THEIR_WAY)
        points = None if mark.share is None else round(min(mark.share, 1) * maximum, 4)
        try:
            _require_unchanged(mark, there.get(str(mark.sub)), points, maximum)
            platform.put(url, maximum, mark, points)
        except Refused as error:
            record.note_refused(gradebook, name, mark, str(error))
            continue
        record.note_accepted(gradebook, name, mark, url, points)
        if mark.share is None:
            done.remarks.append(Remark(RemarkKind.TAKEN_BACK, student=mark.student))
            continue
        done.students.append(mark.student)
        if mark.share > 1:
            grade = f"{mark.share * maximum:g}"
            done.remarks.append(Remark(RemarkKind.CUT, student=mark.student, grade=grade))
    if unlisted:
        raise unlisted


def _require_unchanged(mark: Unsent, held: float | None, new: float | None, maximum: float) -> None:
    """A mark that a person gave on the platform is not replaced. It may round, or rescale, ours."""
    if held is None or mark.last_share is None:
        return
    ours = (mark.last_points, min(mark.last_share, 1) * maximum, new)
    if not any(points is not None and abs(held - points) < 0.0051 for points in ours):
        raise Refused(CHANGED_THERE.format(held))
