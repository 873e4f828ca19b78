"""Send early feedback without the site. It records no mark, and is never counted as a return."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pgmlab.assignment import Assignment
from pgmlab.course.folder import Course
from pgmlab.files import write_folder
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import Result
from pgmlab.judge.soundness import require_sound
from pgmlab.progress import Progress, no_progress
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.returns import returned_to
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.record.submitted import SubmittedFolder
from pgmlab.report.early import early_feedback, early_options
from pgmlab.report.limited import LIMITS
from pgmlab.transports.remarks import Sent
from pgmlab.workflow.give_back import Route, send_pages
from pgmlab.workflow.recording import prepare

FOLDER = "early_feedback"  # apart from feedback/, so that neither is ever sent as the other


@dataclass
class SentEarly:
    sent: dict[Route, Sent] = field(default_factory=dict)
    ready: list[Scorecard] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)  # left out: they have the final feedback
    faults: dict[str, str] = field(default_factory=dict)  # of the course, by student


def send_early(
    course: Course,
    name: str,
    landlock: int | None,
    zip_to: Path | None = None,
    progress: Progress = no_progress,
) -> SentEarly:
    """Judge what is in `submitted/` as the site would, and send what a student may see of it."""
    if zip_to:
        course.check_output(zip_to)
    done = SentEarly()

    def folder_of(student: str) -> Path:
        return course.root / FOLDER / student / name

    # Held to the end, so that a return cannot come in between and be overwritten.
    with course.exclusive():
        with open_gradebook(course) as gradebook:
            assignment = prepare(course, gradebook, name).assignment
            cards = scorecards(course, gradebook, name)
            done.returned = sorted(returned_to(gradebook, name))
        # Until the instructor picks a group's work, each sender hears of their own.
        cards = [card.own if card.awaits_a_choice else card for card in cards]
        cards = [card for card in cards if card.handed_in and card.student not in done.returned]
        if not cards:
            return done
        with Pool(course.root, landlock) as pool:
            require_sound(pool, assignment)
            judged = _judge(pool, assignment, cards)
            for card, result in progress(judged, len(cards), f"{name}: early feedback"):
                if result.is_course_fault:
                    done.faults[card.student] = result.cause
                    continue
                early = early_feedback(assignment, result)
                page = pool.run(LIMITS, early.as_page, card.student).encode(errors="replace")
                files = {f"{notebook.name}.html": page for notebook in assignment.notebooks}
                write_folder(folder_of(card.student), files)
                done.ready.append(card)
        done.ready.sort(key=lambda card: card.student)
        if done.ready:
            done.sent = send_pages(course, name, done.ready, folder_of, zip_to)
    return done


def _judge(
    pool: Pool, assignment: Assignment, cards: list[Scorecard]
) -> Iterator[tuple[Scorecard, Result]]:
    """A group's work is judged once, for all its members."""
    readers: dict[SubmittedFolder, list[Scorecard]] = {}
    for card in cards:
        assert card.handed_in
        readers.setdefault(card.handed_in, []).append(card)
    options = early_options(assignment)
    jobs = ((work, Job(assignment, work.folder, options)) for work in readers if not work.problem)
    unreadable = ((work, Result(work.problem)) for work in readers if work.problem)
    for work, result in itertools.chain(pool.grade_all(jobs), unreadable):
        yield from ((card, result) for card in readers[work])
