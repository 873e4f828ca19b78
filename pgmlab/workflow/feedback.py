"""Keep `feedback/` in step with the gradebook."""

import hashlib
import json
from collections.abc import Sequence

from nbgrader.api import Gradebook
from sqlalchemy import select

from pgmlab import __version__
from pgmlab.course.folder import Course
from pgmlab.files import write_folder
from pgmlab.intake.files import EXCHANGE_FILES
from pgmlab.progress import Progress, no_progress
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.mirror import mirror_to_nbgrader
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.record.submitted import exchange_file
from pgmlab.record.tables.grading import feedback
from pgmlab.report.feedback import feedback_page


def refresh_feedback(
    course: Course, name: str, progress: Progress = no_progress
) -> list[Scorecard]:
    """Without grading anything: for after marking."""
    with course.exclusive(), open_gradebook(course) as gradebook:
        found = scorecards(course, gradebook, name)
        write_feedback(course, gradebook, found, progress)
    return found


def write_feedback(
    course: Course, gradebook: Gradebook, found: Sequence[Scorecard], progress: Progress
) -> None:
    """Rewrite the pages, of one assignment, that are missing or would now read differently."""
    if not found:
        return
    name = found[0].assignment
    mirror_to_nbgrader(gradebook, name, list(found))
    pages = [path.stem for path in course.source_notebooks(name)]
    query = select(feedback.c.student, feedback.c.digest).filter_by(assignment=name)
    written = dict(gradebook.db.execute(query).all())

    def is_stale(card: Scorecard) -> bool:
        folder = course.feedback(card.student, name)
        is_there = all((folder / f"{page}.html").exists() for page in pages)
        return not is_there or written.get(card.student) != _digest(card)

    stale = [card for card in found if card.record and is_stale(card)]
    for card in progress(stale, len(stale), f"{name}: feedback"):
        files = {f"{page}.html": _page(course, card, page).encode() for page in pages}
        # The exchange needs these to match feedback with a submission.
        for file in EXCHANGE_FILES:
            own = card.own.handed_in
            if own and (content := exchange_file(own.folder, file)):
                files[file] = content
        write_folder(course.feedback(card.student, name), files)
    for card in stale:
        key = {"assignment": name, "student": card.student}
        gradebook.db.execute(feedback.delete().filter_by(**key))
        gradebook.db.execute(feedback.insert(), key | {"digest": _digest(card)})
    gradebook.db.commit()


def _page(course: Course, card: Scorecard, notebook: str) -> str:
    folder = course.autograded(card.work_of or card.student, card.assignment)
    path = folder / f"{notebook}.ipynb"
    has_work = path.exists() and not card.cause
    return feedback_page(card, notebook, json.loads(path.read_bytes()) if has_work else None)


def _digest(card: Scorecard) -> str:
    """Of the grading run, and of everything on a page that can change without another."""
    shown = vars(card) | {"record": card.record.graded_at, "result": None, "personal": None}
    return hashlib.sha256(ascii([__version__, shown]).encode()).hexdigest()[:16]
