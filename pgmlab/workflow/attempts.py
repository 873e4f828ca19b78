"""Hand in an attempt, choose the one that counts, and put that one in `submitted/`.

Only placing takes the course's lock, so no command can keep a student from their receipt.
"""

from datetime import UTC, datetime

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.course.site_settings import SiteSettings
from pgmlab.errors import UserError
from pgmlab.limits import MB
from pgmlab.record import attempts
from pgmlab.record.attempt_files import (
    Upload,
    attempt_folder,
    folder_digest,
    keep_upload,
    staged_upload,
)
from pgmlab.record.attempts import Attempt, State
from pgmlab.record.gradebook import transaction
from pgmlab.record.groups import take
from pgmlab.record.hand_in_state import HandInState, Obstacle, group_of, hand_in_state
from pgmlab.record.history import utc_now
from pgmlab.record.submission_store import is_usable_id, store_hand_in


class StorageFull(UserError):
    """The student has used all the room that the course gives them."""


class CannotCount(UserError):
    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(
            "The assignment is closed, so only the instructor can change which attempt counts."
            if obstacle is Obstacle.CLOSED
            else "This attempt is late, and would replace work that was on time. Confirm that."
        )


def hand_in(
    course: Course,
    gradebook: Gradebook,
    settings: SiteSettings,
    *,
    name: str,
    student: str,
    upload: Upload,
    arrived_at: datetime,
    secret: bytes = b"",
) -> tuple[Attempt, bool]:
    """The attempt, safely on disk, and whether it is new: the same files select the old one."""
    if not is_usable_id(student):
        raise UserError(f"The id {student!r} cannot name a folder. Ask your instructor about it.")
    # Copied first, so that a large upload does not keep others from the gradebook.
    with staged_upload(course, upload) as staged, transaction(gradebook):
        state = hand_in_state(course, gradebook, name, student)
        equal = attempts.attempts_of(gradebook, name, state.team, sha256=upload.sha256)
        same = [one for one in equal if upload.is_named_like(attempts.files_of(gradebook, one))]
        if same:
            attempt = same[0]
        else:
            _require_room(gradebook, settings, student, upload)
            attempt = attempts.add_attempt(gradebook, name, student, upload, arrived_at, secret)
            keep_upload(staged, attempt_folder(course, attempt.id, attempt.sha256))
        _queue(gradebook, settings, state, attempt)
        if _is_latest(course, state, arrived_at):
            if state.counts(attempt) or not state.obstacle(attempt, arrived_at):
                attempts.choose(gradebook, attempt, state.team)
            elif not same or state.obstacle(attempt, attempt.arrived_at):  # it came too late itself
                attempts.hold(gradebook, attempt, state.team)
        return attempts.find_attempt(gradebook, attempt.id) or attempt, not same


def choose(
    course: Course,
    gradebook: Gradebook,
    settings: SiteSettings,
    attempt: Attempt,
    *,
    confirms_late: bool = False,
    accepted_by: str = "",
) -> None:
    """Make it the one that counts. `accepted_by` names an instructor, whom nothing stops."""
    with transaction(gradebook):
        state = hand_in_state(course, gradebook, attempt.assignment, attempt.student)
        obstacle = None if accepted_by else state.obstacle(attempt, utc_now())
        if obstacle and not (obstacle is Obstacle.LATE and confirms_late):
            raise CannotCount(obstacle)
        _queue(gradebook, settings, state, attempt)
        attempts.choose(gradebook, attempt, state.team, accepted_by)


def reconsider(course: Course, gradebook: Gradebook, attempt: Attempt) -> None:
    """An attempt that came too late counts after all, if a later date now puts it in time."""

    def may_count() -> bool:
        state = hand_in_state(course, gradebook, attempt.assignment, attempt.student)
        is_latest = _is_latest(course, state, attempt.arrived_at)
        is_open = not (state.is_returned or state.obstacle(attempt, attempt.arrived_at))
        return is_latest and is_open and attempts.find_attempt(gradebook, attempt.id) == attempt

    if may_count():  # asked first without the write lock, as the answer is nearly always no
        with transaction(gradebook):
            if may_count():
                team = group_of(gradebook, attempt.assignment, attempt.student).members
                attempts.choose(gradebook, attempt, team)


def place(course: Course, gradebook: Gradebook, attempt: Attempt) -> None:
    """Make a chosen attempt the submission. After a kill, it is simply done again."""
    name, student = attempt.assignment, attempt.student
    folder = attempt_folder(course, attempt.id, attempt.sha256)
    with course.exclusive():
        if not (chosen := attempts.find_attempt(gradebook, attempt.id)) or not chosen.chosen_at:
            return
        names = attempts.files_of(gradebook, attempt)
        files = {file: (folder / file).read_bytes() for file in names}
        keep_old = not _holds_an_attempt(course, gradebook, name, student)
        store_hand_in(course, student, name, files, attempt.arrived_at, attempt.secret, keep_old)
        with transaction(gradebook):
            group = group_of(gradebook, name, student)
            if group.name:
                take(gradebook, name, student)
            attempts.note_placed(gradebook, chosen, group.members)


def place_all(course: Course, gradebook: Gradebook) -> None:
    """For commands, in case the site was stopped before it had done so."""
    for attempt in attempts.held(gradebook):
        reconsider(course, gradebook, attempt)
    for attempt in attempts.to_be_placed(gradebook):
        place(course, gradebook, attempt)


def _is_latest(course: Course, state: HandInState, arrived_at: datetime) -> bool:
    """Work from the exchange may be picked up long after it arrived.

    It must not replace a later attempt, nor what the instructor has collected or repaired since.
    """
    if state.counted:
        return arrived_at >= state.counted.arrived_at
    folders = [course.submitted(member, state.assignment) for member in state.team]
    stored = [datetime.fromtimestamp(f.stat().st_mtime, UTC) for f in folders if f.is_dir()]
    return not any(arrived_at < moment.replace(tzinfo=None) < utc_now() for moment in stored)


def _holds_an_attempt(course: Course, gradebook: Gradebook, name: str, student: str) -> bool:
    """Whether the student's folder is a copy of an attempt, which needs no second keeping."""
    digest = folder_digest(course.submitted(student, name))
    return bool(attempts.attempts_of(gradebook, name, [student], limit=1, sha256=digest))


def _queue(
    gradebook: Gradebook, settings: SiteSettings, state: HandInState, attempt: Attempt
) -> None:
    if attempts.attempts_of(
        gradebook, attempt.assignment, state.team, id=attempt.id, state=State.PASSED_OVER
    ):
        attempts.give_turn(gradebook, attempt, state.team, settings.ration(attempt.assignment))


def _require_room(
    gradebook: Gradebook, settings: SiteSettings, student: str, upload: Upload
) -> None:
    used = attempts.storage_used(gradebook, student)
    if used + upload.size > settings.storage_mb * MB:
        raise StorageFull(
            f"This was not kept: your attempts take {used / MB:.1f} MB of the "
            f"{settings.storage_mb:g} MB that each student has, and it needs "
            f"{upload.size / MB:.1f} MB. Clear the notebook's outputs, or ask your instructor."
        )
