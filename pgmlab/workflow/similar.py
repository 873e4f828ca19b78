"""Compare the class's work with itself, the model solution and an earlier term."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pgmlab.assignment import Assignment
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import CourseError, Unreadable, UserError
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.judge.pool import Pool
from pgmlab.progress import Progress, no_progress
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import Scorecard, one_per_work, scorecards
from pgmlab.similar.fingerprints import Print, digest
from pgmlab.similar.page import Comparison
from pgmlab.similar.pairs import Author, Origin, similar_pairs
from pgmlab.similar.reading import Contents, Kind, Unit, given_prints, read_work
from pgmlab.text import identifier_key, printable

MODEL = "model solution"
FEW = 4  # so many pairs with the model solution are listed even in a tiny class


def compare(
    course: Course,
    names: Sequence[str],
    against: Path | None = None,
    progress: Progress = no_progress,
    pool: Pool | None = None,
) -> list[Comparison]:
    """`against` is an earlier term's course, or its `submitted/`. No student's code is run."""
    earlier = {name: _earlier(course, against, name) if against else {} for name in names}
    if against and not any(earlier.values()):
        raise UserError(
            f"{against} holds no work on {names[0] if len(names) == 1 else 'any assignment'}. "
            "Name an earlier term's course folder, or a folder of STUDENT/ASSIGNMENT/ folders."
        )
    with open_gradebook(course, create=False) as gradebook:
        cards = {name: scorecards(course, gradebook, name) for name in names}
    comparisons = []
    with contextlib.nullcontext(pool) if pool else Pool(course.root, None) as pool:
        for name in names:
            sources = _handed_in(cards[name])
            if not sources:
                comparisons.append(Comparison(name))
                continue
            assignment = read_source(course, name).assignment
            found = _compare(pool, assignment, sources | earlier[name], progress)
            comparisons.append(found)
    return comparisons


def _handed_in(cards: Sequence[Scorecard]) -> dict[Author, Path]:
    """Each author's work holds, so far, only what grading found."""
    return {
        Author(
            card.student,
            f"group {card.group}" if card.group else f"student {card.student}",
            Contents(units=_wrong_outputs(work)),
            identifiers=frozenset([identifier_key(card.student)]),
        ): work.handed_in.folder
        for card in one_per_work(cards)
        for work in [card.own if card.awaits_a_choice else card]
        if work.handed_in
    }


def _wrong_outputs(card: Scorecard) -> list[Unit]:
    """Criteria that rest on the same code are one unit: one slip may fail them all."""
    by_answer = defaultdict(list)
    for mark in card.result.marks if card.result and not card.cause else ():
        if mark.output_digest and not mark.mistake:
            by_answer[mark.answer_digest].append(mark)
    return [
        Unit(Kind.WRONG_OUTPUT, marks[0].name, None, {d: Print(d, 1, 0, 0) for d in digests})
        for marks in by_answer.values()
        for digests in [[digest(f"{mark.name} {mark.output_digest}") for mark in marks]]
    ]


def _earlier(course: Course, against: Path, name: str) -> dict[Author, Path]:
    submitted = against / course.directory.submitted_directory
    top = submitted if submitted.is_dir() else against
    if top.resolve() == (course.root / course.directory.submitted_directory).resolve():
        raise UserError(f"{against} is this term's own work. Name an earlier term's folder.")
    found = {}
    for folder in sorted(top.iterdir()):
        if (folder / name).is_dir():
            label = printable(f"{against.resolve().name}/{folder.name}")
            found[Author(label, f"earlier {label}", Contents(), Origin.EARLIER_TERM)] = (
                folder / name
            )
    return found


def _compare(
    pool: Pool, assignment: Assignment, sources: dict[Author, Path], progress: Progress
) -> Comparison:
    found, limits = Comparison(assignment.name), assignment.limits
    model = submission_with(assignment, model_answers(assignment))
    model_work = pool.run(limits, read_work, assignment, model)
    authors = [Author(MODEL, MODEL, model_work, Origin.MODEL_SOLUTION)]
    found.unread = {a.name: "Its folder is a link." for a, p in sources.items() if p.is_symlink()}
    calls = ((a, (assignment, path)) for a, path in sources.items() if a.name not in found.unread)
    read = pool.run_all(limits, read_work, calls)
    for author, work in progress(read, len(sources), f"{assignment.name}: reading"):
        if isinstance(work, CourseError):
            raise work
        if isinstance(work, Exception):  # one submission must not stop the rest
            found.unread[author.name] = str(work) if isinstance(work, Unreadable) else repr(work)
            continue
        authors.append(replace(author, work=replace(work, units=work.units + author.work.units)))
    found.unread = dict(sorted(found.unread.items()))
    found.cut_short = sorted(author.name for author in authors if author.work.is_cut_short)
    found.compared = sum(author.origin is Origin.CLASS for author in authors)
    found.earlier = sum(author.origin is Origin.EARLIER_TERM for author in authors)
    found.pairs = similar_pairs(authors, given_prints(assignment))
    with_the_model = [pair for pair in found.pairs if pair.second is authors[0]]
    if len(with_the_model) > max(FEW, found.compared / 2):
        found.like_the_model = sorted(pair.first.name for pair in with_the_model)
        found.pairs = [pair for pair in found.pairs if pair.second is not authors[0]]
    return found
