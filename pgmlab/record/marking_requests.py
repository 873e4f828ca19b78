"""Students' requests to have a mark looked at again, and the replies."""

from dataclasses import dataclass
from datetime import datetime

from nbgrader.api import Gradebook
from sqlalchemy import select

from pgmlab.errors import UserError
from pgmlab.record.gradebook import transaction
from pgmlab.record.history import utc_now
from pgmlab.record.tables.marking import regrade_requests as requests
from pgmlab.text import printable

LONGEST_TEXT = 5000


@dataclass(frozen=True)
class RegradeRequest:
    id: int
    assignment: str
    question: str  # a key of `Scorecard.cells`
    student: str
    text: str
    asked_at: datetime  # in UTC
    reply: str | None  # None while it is open
    replied_by: str | None
    replied_at: datetime | None


def regrade_requests(gradebook: Gradebook, **only: object) -> list[RegradeRequest]:
    """Oldest first. `only` names fields and their values: `reply=None` gives the open ones."""
    rows = gradebook.db.execute(select(requests).filter_by(**only).order_by("id"))
    return [RegradeRequest(**row) for row in rows.mappings()]


def ask_for_regrade(
    gradebook: Gradebook, assignment: str, question: str, student: str, text: str
) -> None:
    """The caller checks that the work was returned, and that it has this question."""
    key = {"assignment": assignment, "question": question, "student": student}
    text = _checked(text, "Say what should be looked at again, and why.")
    with transaction(gradebook):
        if regrade_requests(gradebook, **key, reply=None):
            raise UserError("You have already asked about this one. Wait for the reply.")
        gradebook.db.execute(requests.insert().values(**key, text=text, asked_at=utc_now()))


def reply_to_request(gradebook: Gradebook, request: int, marker: str, text: str) -> None:
    text = _checked(text, "Write a reply, which the student reads.")
    update = requests.update().filter_by(id=request, reply=None)
    with transaction(gradebook):
        replied = update.values(reply=text, replied_by=marker, replied_at=utc_now())
        if not gradebook.db.execute(replied).rowcount:
            raise UserError("This request has had a reply by now, so yours was not sent.")


def _checked(text: str, if_empty: str) -> str:
    text = printable(text).replace("\r\n", "\n").strip()
    if not text:
        raise UserError(if_empty)
    if len(text) > LONGEST_TEXT:
        raise UserError(f"Write at most {LONGEST_TEXT:,} characters. This has {len(text):,}.")
    return text
