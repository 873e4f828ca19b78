"""Who changed each mark, how and when."""

import getpass
import os
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import NamedTuple

from nbgrader.api import Gradebook
from sqlalchemy import select

from pgmlab.record.gradebook import transaction
from pgmlab.record.tables.marking import mark_changes

MARKER_VARIABLE = "PGMLAB_MARKER"


class Way(StrEnum):
    """How a change was made. The values are stored in the gradebook."""

    PAGE = auto()
    UNDO = auto()
    RUBRIC = auto()  # an item's points changed, or it was removed
    FORMGRADER = auto()
    PAPER = auto()


class Author(NamedTuple):
    name: str
    way: Way


@dataclass(frozen=True)
class Change:
    """A mark as one change left it."""

    author: Author
    made_at: datetime  # in UTC
    score: float | None
    extra_credit: float | None
    comment: str  # empty if a change of points rescored the class


def account_name() -> str:
    """Who is at work, where nobody has signed in to the site."""
    return os.environ.get(MARKER_VARIABLE) or os.environ.get("JUPYTERHUB_USER") or getpass.getuser()


def utc_now() -> datetime:
    """Without a zone, as the gradebook stores times."""
    return datetime.now(UTC).replace(tzinfo=None)


def log_change(
    gradebook: Gradebook,
    author: Author,
    *,
    assignment: str,
    question: str,
    student: str,
    score: float | None,
    extra_credit: float | None = None,
    comment: str = "",
) -> None:
    """Call it in the transaction that changes the mark. A `score` of None took the mark away."""
    where = {"assignment": assignment, "question": question, "student": student}
    who = {"author": author.name, "way": author.way, "made_at": utc_now()}
    what = {"score": score, "extra_credit": extra_credit, "comment": comment}
    with transaction(gradebook):
        gradebook.db.execute(mark_changes.insert(), where | who | what)


def history(
    gradebook: Gradebook, assignment: str, **only: str
) -> dict[tuple[str, str], list[Change]]:
    """By question and student, oldest first. `only` may name a `question`, a `student`, or both."""
    found = defaultdict(list)
    query = select(mark_changes).filter_by(assignment=assignment, **only).order_by("id")
    for row in gradebook.db.execute(query):
        author = Author(row.author, Way(row.way))
        change = Change(author, row.made_at, row.score, row.extra_credit, row.comment)
        found[row.question, row.student].append(change)
    return dict(found)


def marker_of(changes: list[Change]) -> str:
    """Who gave the score that stands. Commenting on it, or rescoring the class, is not that."""
    score, marker = None, ""
    givers: dict[float | None, str] = {}  # an undo gives a score back to whoever gave it
    for change in changes:
        if change.score != score and change.author.way is not Way.RUBRIC:
            is_undo = change.author.way is Way.UNDO
            marker = givers.get(change.score, "") if is_undo else change.author.name
        score = change.score
        givers[score] = marker
    return "" if score is None else marker
