"""The marks that the platform lacks.

There is no queue to lose: what is unsent is the difference between the returned marks and those
that the platform has accepted.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from nbgrader.api import Gradebook

from pgmlab.record.gradebook import transaction
from pgmlab.record.lti_registration import registration_of
from pgmlab.record.lti_users import platform_users
from pgmlab.record.returns import returned_to
from pgmlab.record.scorecard import Scorecard
from pgmlab.record.settings import put, rows_of
from pgmlab.record.tables.lti import columns, marks, sendings


@dataclass(frozen=True)
class Unsent:
    student: str
    sub: str | None  # None if no user of the platform is bound to them
    share: float | None  # of the full mark. None takes back the mark that the platform has.
    handed_in_at: datetime | None = None
    last_share: float | None = None  # what the platform last accepted
    last_points: float | None = None
    problem: str = ""  # in the last try


def unsent_marks(gradebook: Gradebook, name: str, cards: Iterable[Scorecard]) -> list[Unsent]:
    registration, stopped_by = registration_of(gradebook), sending_problems(gradebook)
    if registration is None or name not in stopped_by:
        return []
    users = platform_users(gradebook, registration.issuer)
    subs = {user.account: user.sub for user in users if user.account}
    sent = {row.sub: row for row in rows_of(gradebook, marks, assignment=name)}
    returned = returned_to(gradebook, name)

    def against_the_platform(
        student: str, sub: str | None, share: float | None, at: datetime | None = None
    ) -> Unsent:
        if row := sent.get(sub):
            problem = row.problem or stopped_by[name]
            return Unsent(student, sub, share, at, row.share, row.points, problem)
        return Unsent(student, sub, share, at, problem=stopped_by[name])

    found = [against_the_platform(u.name or u.sub, u.sub, None) for u in users if not u.account]
    for card in cards:
        student, sub = card.student, subs.get(card.student)
        if not card.has_work or card.is_excused or student not in returned:
            found.append(against_the_platform(student, sub, None))
        elif card.status == "graded" and card.score is not None and card.max_score:
            share = round(card.score / card.max_score, 12)
            found.append(against_the_platform(student, sub, share, card.timestamp))
        # While work is graded or marked again, the platform keeps the last final mark.
    return [mark for mark in found if mark.share != mark.last_share]


def sending_problems(gradebook: Gradebook) -> dict[str, str]:
    """For each assignment whose marks go to the platform, what stopped them last time, or ""."""
    return {row.assignment: row.problem or "" for row in rows_of(gradebook, sendings)}


def note_sending(gradebook: Gradebook, name: str, problem: str = "") -> None:
    with transaction(gradebook):
        put(gradebook, sendings, {"assignment": name}, problem=problem)


def note_accepted(
    gradebook: Gradebook, name: str, mark: Unsent, url: str, points: float | None
) -> None:
    values = {"url": url, "share": mark.share, "points": points, "problem": None}
    with transaction(gradebook):
        put(gradebook, marks, {"assignment": name, "sub": str(mark.sub)}, **values)


def note_refused(gradebook: Gradebook, name: str, mark: Unsent, problem: str) -> None:
    with transaction(gradebook):
        put(gradebook, marks, {"assignment": name, "sub": str(mark.sub)}, problem=problem)


def known_columns(gradebook: Gradebook) -> dict[str, str]:
    """The assignment of each, by its address."""
    return {row.url: row.assignment for row in rows_of(gradebook, columns)}


def note_column(gradebook: Gradebook, name: str, url: str) -> None:
    if known_columns(gradebook).get(url) != name:
        with transaction(gradebook):
            put(gradebook, columns, {"url": url}, assignment=name)


def use_column(gradebook: Gradebook, name: str, url: str) -> None:
    """Marks that went to another column are unsent again."""
    with transaction(gradebook):
        note_column(gradebook, name, url)
        gradebook.db.execute(marks.delete().filter_by(assignment=name).where(marks.c.url != url))
