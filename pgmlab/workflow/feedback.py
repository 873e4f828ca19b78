"""Keep `feedback/` in step with the gradebook."""

import contextlib
from collections.abc import Iterator, Sequence

from loky import cpu_count
from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.files import write_folder
from pgmlab.intake.files import EXCHANGE_FILES
from pgmlab.judge.pool import Pool
from pgmlab.progress import Progress, no_progress
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.mirror import mirror_to_nbgrader
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.record.submitted import exchange_file
from pgmlab.report.feedback import feedback_on
from pgmlab.report.feedback_page import Feedback, feedback_files
from pgmlab.report.limited import LIMITS

PAGES_PER_WORKER = 50  # fewer do not repay starting another


def refresh_feedback(
    course: Course, name: str, progress: Progress = no_progress, pool: Pool | None = None
) -> list[Scorecard]:
    """Without grading anything: for after marking."""
    with course.exclusive(), open_gradebook(course) as gradebook:
        found = scorecards(course, gradebook, name)
        write_feedback(course, gradebook, found, progress, pool)
    return found


def write_feedback(
    course: Course,
    gradebook: Gradebook,
    found: Sequence[Scorecard],
    progress: Progress,
    pool: Pool | None = None,
) -> None:
    """Rewrite the pages, of one assignment, that are missing or would now read differently.

    They are rendered by the pool's workers, or by workers that are started for it.
    """
    if not found:
        return
    name = found[0].assignment
    mirror_to_nbgrader(gradebook, name, list(found))
    if not (stale := stale_feedback(course, name, found)):
        return
    workers = min(cpu_count(), 1 + len(stale) // PAGES_PER_WORKER)
    with contextlib.nullcontext(pool) if pool else Pool(course.root, None, workers) as pool:
        rendered = _render(course, pool, stale)
        for card, files in progress(rendered, len(stale), f"{name}: feedback"):
            # The exchange needs these to match feedback with a submission.
            for file in EXCHANGE_FILES:
                own = card.own.handed_in
                if own and (content := exchange_file(own.folder, file)):
                    files[file] = content
            write_folder(course.feedback(card.student, name), files)


def stale_feedback(
    course: Course, name: str, found: Sequence[Scorecard]
) -> list[tuple[Scorecard, list[Feedback]]]:
    """Whose pages are missing or out of date, with what they should say. It writes nothing."""
    notebooks = [path.stem for path in course.source_notebooks(name)]
    stale = []
    for card in (card for card in found if card.record):
        folder = course.feedback(card.student, name)
        pages = [feedback_on(card, notebook) for notebook in notebooks]
        if not all(page.is_shown_by(folder / f"{page.notebook}.html") for page in pages):
            stale.append((card, pages))
    return stale


def current_page(course: Course, card: Scorecard, notebook: str, pool: Pool) -> bytes:
    """As it should read now. It writes nothing, so it needs no lock."""
    page = feedback_on(card, notebook)
    path = course.feedback(card.student, card.assignment) / f"{notebook}.html"
    if page.is_shown_by(path):
        return path.read_bytes()
    ((_, files),) = _render(course, pool, [(card, [page])])
    return files[path.name]


def _render(
    course: Course, pool: Pool, stale: list[tuple[Scorecard, list[Feedback]]]
) -> Iterator[tuple[Scorecard, dict[str, bytes]]]:
    calls = (
        ((card, pages), (pages, course.autograded(card.work_of or card.student, card.assignment)))
        for card, pages in stale
    )
    for (card, pages), files in pool.run_all(LIMITS, feedback_files, calls):
        if isinstance(files, Exception):  # the marks still reach the student
            files = pool.run(LIMITS, feedback_files, pages, None)
        yield card, files
