"""Put feedback where its student, and nobody else, can fetch it.

nbgrader names a page by a hash of a secret that it drew when the student submitted. The folder
cannot be listed, so the name is the key. Its older names, made from the notebook, can be guessed.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from nbgrader.utils import notebook_hash

from pgmlab.course.folder import Course
from pgmlab.record.scorecard import Scorecard
from pgmlab.record.submission_store import SECRET_FILE
from pgmlab.record.submitted import exchange_file
from pgmlab.transports.exchange.folders import Exchange, required_exchange
from pgmlab.transports.exchange.privacy import require_private_course
from pgmlab.transports.remarks import Remark, RemarkKind, Sent

SECRET = re.compile(rb"[0-9a-f]{128}")


def put_feedback(
    course: Course, name: str, cards: Sequence[Scorecard], folder_of: Callable[[str], Path]
) -> Sent:
    """`folder_of` says where a student's pages are."""
    exchange = required_exchange(course)
    require_private_course(course)
    exchange.secure()
    sent = Sent()
    with course.exclusive():
        uses = Counter(
            exchange_file(course.submitted(student, name), SECRET_FILE)
            for student in course.submitters(name)
        )
        for card in cards:
            secret, folder = _secret(course, card), folder_of(card.student)
            if secret and uses[secret] == 1:
                for page, place in places(course, exchange, card, folder).items():
                    _put(place, page.read_bytes())
                sent.students.append(card.student)
                continue
            kind = RemarkKind.SHARED_SECRET if secret else RemarkKind.NO_SECRET
            if not card.own.handed_in and card.work_of:
                kind = RemarkKind.SUBMITTED_NOTHING
            details = {"student": card.student, "sender": card.work_of, "folder": folder}
            sent.remarks.append(Remark(kind, **details))
    return sent


def places(
    course: Course, exchange: Exchange, card: Scorecard, folder: Path | None = None
) -> dict[Path, Path]:
    """Where in the exchange each page in the folder belongs: by default, the final feedback."""
    secret = _secret(course, card).decode()
    pages = (folder or course.feedback(card.student, card.assignment)).glob("*.html")
    return {
        page: exchange.feedback / f"{notebook_hash(secret=secret, notebook_id=page.stem)}.html"
        for page in (pages if secret else ())
    }


def _secret(course: Course, card: Scorecard) -> bytes:
    found = exchange_file(course.submitted(card.student, card.assignment), SECRET_FILE)
    return found if SECRET.fullmatch(found) else b""


def _put(place: Path, content: bytes) -> None:
    # Not `write_atomically`: that would keep the mode of a page that is there, and obey the umask.
    with tempfile.TemporaryDirectory(dir=place.parent) as private:
        page = Path(private, place.name)
        page.write_bytes(content)
        page.chmod(0o644)
        page.replace(place)
