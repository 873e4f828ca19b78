"""Each attempt's receipt, and where it stands. The table is the grading queue too."""

import functools
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum, auto
from typing import Any

from nbgrader.api import Gradebook
from sqlalchemy import ColumnElement, Select, bindparam, func, select

from pgmlab.course.site_settings import Ration
from pgmlab.record.attempt_files import Upload
from pgmlab.record.gradebook import transaction
from pgmlab.record.history import utc_now
from pgmlab.record.tables.site import attempts, pickups

Team = Collection[str]  # a student, or the members of their group


class State(StrEnum):
    """The values are stored in the gradebook."""

    QUEUED = auto()  # also while it is being graded, so that a kill leaves nothing to repair
    PASSED_OVER = auto()  # it waited for the ration, and a newer one took its place
    DONE = auto()


@dataclass(frozen=True)
class Attempt:
    id: int
    assignment: str
    student: str
    arrived_at: datetime  # in UTC, as all its times
    sha256: str
    state: State
    turn_at: datetime | None
    is_held: bool
    accepted_by: str | None
    chosen_at: datetime | None
    needs_mark: bool
    secret: bytes


# Built once: building a statement costs several times what running it does.
ALL = select(*(attempts.c[field.name] for field in fields(Attempt)))
OLDEST_FIRST = ALL.order_by(attempts.c.arrived_at)
THIS = attempts.c.id == bindparam("attempt")
OF_TEAM = attempts.c.assignment == bindparam("name"), attempts.c.student.in_(bindparam("team"))
ONE, CHANGE = ALL.where(THIS), attempts.update().where(THIS)
FILES, EARLY = select(attempts.c.files).where(THIS), select(attempts.c.early).where(THIS)
CHOSEN = ALL.where(attempts.c.chosen_at > datetime.min).order_by(attempts.c.chosen_at)
CHOSEN_BY_TEAM = CHOSEN.where(*OF_TEAM)
IN_TURN = OLDEST_FIRST.filter_by(state=State.QUEUED).where(attempts.c.turn_at <= bindparam("now"))
UNMARKED = OLDEST_FIRST.where(attempts.c.needs_mark.is_(True))


def find_attempt(gradebook: Gradebook, id_: int) -> Attempt | None:
    return next(iter(_attempts(gradebook, ONE, attempt=id_)), None)


def attempts_of(
    gradebook: Gradebook, assignment: str, team: Team, limit: int | None = None, **only: object
) -> list[Attempt]:
    """Newest first. `only` names fields and their values."""
    query = _of_team_by(tuple(only), limit)
    return _attempts(gradebook, query, name=assignment, team=list(team), **only)


def files_of(gradebook: Gradebook, attempt: Attempt) -> dict[str, str]:
    """Each file's SHA-256, by name."""
    return gradebook.db.scalar(FILES, {"attempt": attempt.id})


def early_of(gradebook: Gradebook, attempt: Attempt) -> dict[str, Any] | None:
    return gradebook.db.scalar(EARLY, {"attempt": attempt.id})


def storage_used(gradebook: Gradebook, student: str) -> int:
    return gradebook.db.scalar(select(func.sum(attempts.c.size)).filter_by(student=student)) or 0


def add_attempt(
    gradebook: Gradebook,
    assignment: str,
    student: str,
    upload: Upload,
    arrived_at: datetime,
    secret: bytes,
) -> Attempt:
    """In the same transaction, give it its turn."""
    insert = attempts.insert().values(
        assignment=assignment,
        student=student,
        arrived_at=arrived_at,
        sha256=upload.sha256,
        size=upload.size,
        files=upload.digests,
        secret=secret,
        state=State.PASSED_OVER,
    )
    with transaction(gradebook):
        (id_,) = gradebook.db.execute(insert).inserted_primary_key
        return _attempts(gradebook, ONE, attempt=id_)[0]


def give_turn(gradebook: Gradebook, attempt: Attempt, team: Team, ration: Ration) -> None:
    """Now, or else when the ration allows, in place of the team's attempt that was waiting."""
    now, theirs = utc_now(), _of(attempt.assignment, team)
    with transaction(gradebook):
        waiting = attempts.update().filter_by(state=State.QUEUED)
        waiting = waiting.where(*theirs, attempts.c.turn_at > now)
        gradebook.db.execute(waiting.values(state=State.PASSED_OVER, turn_at=None))
        recent = select(attempts.c.turn_at).where(*theirs, attempts.c.turn_at > now - ration.period)
        oldest_that_matters = recent.order_by(attempts.c.turn_at.desc()).offset(ration.attempts - 1)
        used = gradebook.db.scalar(oldest_that_matters.limit(1))
        _change(
            gradebook, attempt, state=State.QUEUED, turn_at=used + ration.period if used else now
        )


def choose(gradebook: Gradebook, attempt: Attempt, team: Team, accepted_by: str = "") -> None:
    """Ask for it to be put in submitted/, in place of any earlier wish of the team's."""
    with transaction(gradebook):
        _forget_wishes(gradebook, attempt.assignment, team)
        acceptance = {"accepted_by": accepted_by} if accepted_by else {}
        _change(gradebook, attempt, chosen_at=utc_now(), **acceptance)


def hold(gradebook: Gradebook, attempt: Attempt, team: Team) -> None:
    """It would count, as the latest, if it were not too late."""
    others = attempts.update().where(*_of(attempt.assignment, team), attempts.c.is_held)
    with transaction(gradebook):
        gradebook.db.execute(others.values(is_held=False))
        _change(gradebook, attempt, is_held=True)


def held(gradebook: Gradebook, assignment: str | None = None) -> list[Attempt]:
    named = [] if assignment is None else [attempts.c.assignment == assignment]
    return _attempts(gradebook, OLDEST_FIRST.where(attempts.c.is_held.is_(True), *named))


def to_be_placed(gradebook: Gradebook) -> list[Attempt]:
    return _attempts(gradebook, CHOSEN)


def about_to_count(gradebook: Gradebook, assignment: str, team: Team) -> Attempt | None:
    return next(
        reversed(_attempts(gradebook, CHOSEN_BY_TEAM, name=assignment, team=list(team))), None
    )


def note_placed(gradebook: Gradebook, attempt: Attempt, team: Team) -> None:
    """A choice that was made again meanwhile stays to be placed."""
    replaced = attempts.update().where(*_of(attempt.assignment, team), attempts.c.needs_mark)
    wish = attempts.update().filter_by(id=attempt.id, chosen_at=attempt.chosen_at)
    with transaction(gradebook):
        gradebook.db.execute(replaced.values(needs_mark=False))
        gradebook.db.execute(wish.values(chosen_at=None))
        _change(gradebook, attempt, needs_mark=True)


def to_be_judged(gradebook: Gradebook) -> list[Attempt]:
    return _attempts(gradebook, IN_TURN, now=utc_now())


def note_judged(
    gradebook: Gradebook, attempt: Attempt, early: dict[str, Any], faulty_version: str | None
) -> None:
    _change(gradebook, attempt, state=State.DONE, early=early, faulty_version=faulty_version)


def to_be_marked(gradebook: Gradebook) -> list[Attempt]:
    """One that was passed over still needs its mark, if the newer one does not replace it."""
    found = [a for a in _attempts(gradebook, UNMARKED) if a.state is not State.QUEUED]
    if any(attempt.state is State.PASSED_OVER for attempt in found):
        changing = {attempt.assignment for attempt in to_be_placed(gradebook)}
        return [a for a in found if a.state is State.DONE or a.assignment not in changing]
    return found


def soon_to_be_marked(gradebook: Gradebook) -> list[Attempt]:
    """With those whose verdict comes first, unless that waits for the ration."""
    now = utc_now()
    return [a for a in _attempts(gradebook, UNMARKED) if not a.turn_at or a.turn_at <= now]


def note_marked(gradebook: Gradebook, attempt: Attempt) -> None:
    _change(gradebook, attempt, needs_mark=False)


def stopped_by_faults(gradebook: Gradebook) -> list[tuple[str, str]]:
    """Each assignment and version under which a fault of the course stopped some attempt."""
    query = select(attempts.c.assignment, attempts.c.faulty_version).distinct()
    rows = gradebook.db.execute(query.where(attempts.c.faulty_version.is_not(None)))
    return [(row.assignment, row.faulty_version) for row in rows]


def queue_again(gradebook: Gradebook, assignment: str, faulty_version: str) -> None:
    """They have had their turn, so this costs nobody an attempt."""
    stopped = attempts.update().filter_by(assignment=assignment, faulty_version=faulty_version)
    with transaction(gradebook):
        gradebook.db.execute(
            stopped.values(state=State.QUEUED, faulty_version=None, needs_mark=True)
        )


def picked_up(gradebook: Gradebook) -> set[str]:
    return set(gradebook.db.scalars(select(pickups.c.key)))


def note_picked_up(gradebook: Gradebook, key: str) -> None:
    with transaction(gradebook):
        gradebook.db.execute(pickups.insert().values(key=key))


def _forget_wishes(gradebook: Gradebook, assignment: str, team: Team) -> None:
    wished = attempts.c.is_held | attempts.c.chosen_at.is_not(None)
    update = attempts.update().where(*_of(assignment, team), wished)
    gradebook.db.execute(update.values(is_held=False, chosen_at=None))


def _of(assignment: str, team: Team) -> list[ColumnElement[bool]]:
    return [attempts.c.assignment == assignment, attempts.c.student.in_(team)]


def _change(gradebook: Gradebook, attempt: Attempt, **values: object) -> None:
    with transaction(gradebook):
        gradebook.db.execute(CHANGE, {"attempt": attempt.id, **values})


@functools.cache
def _of_team_by(names: tuple[str, ...], limit: int | None) -> Select:
    same = [attempts.c[name] == bindparam(name) for name in names]
    return ALL.where(*OF_TEAM, *same).order_by(attempts.c.arrived_at.desc()).limit(limit)


def _attempts(gradebook: Gradebook, query: Select, **values: object) -> list[Attempt]:
    rows = gradebook.db.execute(query, values).mappings()
    return [Attempt(**{**row, "state": State(row["state"])}) for row in rows]
