"""Put feedback where its student, and nobody else, can fetch it.

nbgrader names a page by a hash of a secret that it drew when the student submitted. The folder
cannot be listed, so the name is the key. Its older names, made from the notebook, can be guessed.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nbgrader.utils import notebook_hash

from pgmlab.course.folder import Course
from pgmlab.record.scorecard import Scorecard
from pgmlab.record.submitted import exchange_file
from pgmlab.text import counted
from pgmlab.transports.exchange.folders import Exchange, required_exchange
from pgmlab.transports.exchange.privacy import require_private_course

SECRET_FILE = "submission_secret.txt"
SECRET = re.compile(rb"[0-9a-f]{128}")


def give_back(course: Course, name: str, scorecards: Sequence[Scorecard]) -> list[str]:
    """`scorecards` are final, and their pages in `feedback/` are up to date."""
    exchange = required_exchange(course)
    require_private_course(course)
    exchange.secure()
    remarks = []
    with course.exclusive():
        uses = Counter(
            exchange_file(course.submitted(student, name), SECRET_FILE)
            for student in course.submitters(name)
        )
        for card in scorecards:
            secret = _secret(course, card)
            if secret and uses[secret] == 1:
                for page, place in places(course, exchange, card).items():
                    _put(place, page.read_bytes())
                continue
            if not card.own.handed_in and card.work_of:
                remarks.append(
                    f"  {card.student}: the exchange returns only what one has submitted. "
                    f"{card.work_of} has the group's page, and a copy is in "
                    f"{course.feedback(card.student, name)}."
                )
                continue
            why = "Its secret is also another's" if secret else "It has no secret from the exchange"
            remarks.append(
                f"  {card.student}: NOT RETURNED. {why}. Ask them to submit again, "
                f"or send them {course.feedback(card.student, name)}."
            )
    returned = counted(len(scorecards) - len(remarks), "student")
    return [f"Returned the feedback on {name} to {returned}.", *remarks]


def places(course: Course, exchange: Exchange, card: Scorecard) -> dict[Path, Path]:
    """Where in the exchange each of the student's pages belongs."""
    secret = _secret(course, card).decode()
    pages = course.feedback(card.student, card.assignment).glob("*.html")
    return {
        page: exchange.feedback / f"{notebook_hash(secret=secret, notebook_id=page.stem)}.html"
        for page in (pages if secret else ())
    }


def _secret(course: Course, card: Scorecard) -> bytes:
    found = exchange_file(course.submitted(card.student, card.assignment), SECRET_FILE)
    return found if SECRET.fullmatch(found) else b""


def _put(place: Path, content: bytes) -> None:
    # Not `write_atomically`: anyone could read its temporary file, which has a fixed name.
    with tempfile.TemporaryDirectory(dir=place.parent) as private:
        page = Path(private, place.name)
        page.write_bytes(content)
        page.chmod(0o644)
        page.replace(place)
