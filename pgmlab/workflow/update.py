"""Bring shipped assignments, or corrections of them, into a course, after a trial on a copy."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from pgmlab.audit.running import audit
from pgmlab.course import shipped
from pgmlab.course.folder import Course
from pgmlab.course.location import GRADEBOOK
from pgmlab.course.merging import Side
from pgmlab.course.source import read_source
from pgmlab.errors import CourseError, UserError
from pgmlab.files import write_atomically
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import Result
from pgmlab.judge.soundness import require_sound
from pgmlab.notes import Note
from pgmlab.progress import Progress, no_progress
from pgmlab.record.cell_score import CellScore
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.recorder import cell_key
from pgmlab.record.releases import earlier_releases
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.workflow.release import is_held, release
from pgmlab.workflow.update_plan import SETTINGS, Planner, Update

CODE_FOLDERS = ("graders", "reference", "tests")


@dataclass
class Plan:
    updates: list[Update]
    originals: shipped.Files
    held: list[str] = field(default_factory=list)  # that have an update, and were not named
    untraced: list[str] = field(default_factory=list)  # named as ours, with no originals
    affected: list[str] = field(default_factory=list)  # those updated, and all that share a file

    @property
    def possible(self) -> list[Update]:
        return [update for update in self.updates if update.is_possible]

    @property
    def files(self) -> dict[str, bytes | None]:
        return {file: c.after for update in self.possible for file, c in update.changes.items()}


@dataclass(frozen=True)
class Move:
    """A student's score, before any late penalty."""

    student: str
    before: float
    after: float | None  # None if the work could no longer be graded
    for_a_person: int = 0  # answers that have a score now, and would wait for a marker


def plan_update(
    course: Course,
    named: Sequence[str],
    landlock: int | None,
    prefer: Side | None = None,
    progress: Progress = no_progress,
) -> Plan:
    """Of the named assignments, or else of all that students do not hold."""
    planner = Planner(course, _held(course) - set(named), prefer)
    newer = [name for name in shipped.updatable(course) if name in named or not named]
    names = [name for name in newer if name not in planner.frozen]
    plan = _tried(planner, [SETTINGS, *names], landlock, progress)
    plan.held = [name for name in newer if name in planner.frozen]
    ours = set(planner.bundle.assignments()) - set(shipped.received(course, planner.originals))
    plan.untraced = [name for name in named or course.assignments() if name in ours]
    return plan


def plan_additions(
    course: Course, typed: Sequence[str], landlock: int | None, progress: Progress = no_progress
) -> Plan:
    names = shipped.shipped_course().assignments(typed)
    if present := [name for name in names if course.source_notebooks(name)]:
        raise UserError(
            f"The course already has {present[0]}, so nothing was added. "
            f"For its corrections, run: pgmlab update {present[0]}"
        )
    return _tried(Planner(course, _held(course)), names, landlock, progress)


def moves(
    course: Course, plan: Plan, name: str, landlock: int | None, progress: Progress = no_progress
) -> list[Move]:
    """Grade the work that has a score as the updated assignment would. Nothing is recorded."""
    with open_gradebook(course, create=False) as gradebook:
        cards = [card for card in scorecards(course, gradebook, name) if card.result]
        releases = earlier_releases(gradebook, name)
    cards = [card for card in cards if card.cells and card.handed_in and not card.handed_in.problem]
    folders = {card.handed_in.folder for card in cards if card.handed_in}
    if not folders:
        return []
    with _trial_course(course, plan) as trial, Pool(trial.root, landlock) as pool:
        assignment = replace(read_source(trial, name).assignment, earlier_releases=releases)
        graded = pool.grade_all((folder, Job(assignment, folder)) for folder in sorted(folders))
        results = dict(progress(graded, len(folders), f"Trying {name}"))
    found = (_move(card, results[card.handed_in.folder]) for card in cards if card.handed_in)
    return [move for move in found if move.before != move.after or move.for_a_person]


def apply(
    course: Course, plan: Plan, progress: Progress = no_progress
) -> tuple[dict[str, list[Note]], Path | None]:
    """Returns what changed in each release, and the archive of the files that were replaced."""
    with course.exclusive():
        before = {f: c.before for update in plan.possible for f, c in update.changes.items()}
        replaced = shipped.read(course, before)
        if any(replaced.get(file) != content for file, content in before.items()):
            raise UserError("The course was edited just now. Nothing was changed: run this again.")
        backup = None
        if replaced:
            backup = course.root / "backups" / f"before-update-{datetime.now():%Y%m%d-%H%M%S}.zip"
            write_atomically(backup, shipped.zipped(replaced))
        # The old originals first and the new ones last: a run that is cut off can be run again.
        shipped.keep_originals(course, plan.originals)
        _write(course, plan)
        changes = release(course, [u.name for u in plan.possible if u.name != SETTINGS], progress)
        originals = plan.originals | {f: c for u in plan.possible for f, c in u.originals.items()}
        gone = {file for file, content in plan.files.items() if content is None}
        shipped.keep_originals(course, {f: c for f, c in originals.items() if f not in gone})
    return changes, backup


def _held(course: Course) -> set[str]:
    with open_gradebook(course, create=False) as gradebook:
        return {name for name in course.assignments() if is_held(course, gradebook, name)}


def _tried(
    planner: Planner, names: Sequence[str], landlock: int | None, progress: Progress
) -> Plan:
    """An update that would break an assignment is dropped, and the others are planned again."""
    plan = Plan(planner.plan(names), planner.originals)
    updated = {update.name: update for update in plan.possible if update.name != SETTINGS}
    suspects = {
        name: causes
        for name, files in planner.uses.items()
        if name not in updated and (causes := [u for u in plan.possible if u.alters(files)])
    }
    plan.affected = [*updated, *(name for name in suspects if name not in planner.frozen)]
    # An assignment that ends up just as it is shipped was tested before it was shipped.
    suspects |= {name: [u] for name, u in updated.items() if u.kept_for or _has_edits(u, planner)}
    if not suspects:
        return plan
    with _trial_course(planner.course, plan) as trial, Pool(trial.root, landlock) as pool:
        for name in progress(list(suspects), len(suspects), "Trying the result"):
            is_mixed = name in updated and bool(updated[name].kept_for)
            fault = _fault(trial, pool, name, thorough=is_mixed)
            if fault and (name in updated or not _had_a_fault(planner.course, name, landlock)):
                for update in suspects[name]:
                    update.fault, update.breaks = fault, "" if name in updated else name
    if dropped := [update for update in plan.updates if update.fault]:
        rest = [update.name for update in plan.updates if not update.fault]
        plan = _tried(planner, rest, landlock, progress)
        plan.updates += dropped
    return plan


def _has_edits(update: Update, planner: Planner) -> bool:
    now = shipped.read(planner.course, update.originals)
    after = now | {file: change.after for file, change in update.changes.items()}
    return any(after.get(file) != content for file, content in update.originals.items())


def _fault(course: Course, pool: Pool, name: str, thorough: bool = False) -> str:
    try:
        assignment = read_source(course, name).assignment
        require_sound(pool, assignment)
        faults = audit(assignment, course.root, pool, with_mutants=False).faults if thorough else []
    except CourseError as fault:
        faults = [str(fault)]
    return faults[0].replace(f"{course.root}/", "") if faults else ""


def _had_a_fault(course: Course, name: str, landlock: int | None) -> bool:
    """An assignment that is still being written holds no update back."""
    with Pool(course.root, landlock, workers=1) as pool:
        return bool(_fault(course, pool, name))


@contextlib.contextmanager
def _trial_course(course: Course, plan: Plan) -> Iterator[Course]:
    """A copy with the plan carried out. It has links to the course's data, and no gradebook."""
    copied = {*CODE_FOLDERS, Path(course.directory.source_directory).parts[0]}
    with tempfile.TemporaryDirectory(prefix="pgmlab-update-") as folder:
        for entry in course.root.glob("[!.]*"):
            if entry.name in copied:
                shutil.copytree(entry, Path(folder, entry.name), ignore_dangling_symlinks=True)
            elif entry.name in shipped.SETTINGS:
                shutil.copyfile(entry, Path(folder, entry.name))
            elif not entry.name.startswith(GRADEBOOK):
                Path(folder, entry.name).symlink_to(entry)
        trial = Course(Path(folder))
        if not all(
            shipped.place(trial, f).resolve().is_relative_to(trial.root) for f in plan.files
        ):
            raise UserError(
                "Nothing was changed, because the update cannot be tried on a copy of this course. "
                "Make `source_directory` a relative path inside the course folder."
            )
        _write(trial, plan)
        yield trial


def _write(course: Course, plan: Plan) -> None:
    """Notebooks go last, as they make an assignment part of the course."""
    for file, content in sorted(plan.files.items(), key=lambda item: item[0].endswith(".ipynb")):
        if content is None:
            shipped.place(course, file).unlink()
        else:
            write_atomically(shipped.place(course, file), content)


def _move(card: Scorecard, result: Result) -> Move:
    before = round(sum(cell.score or 0 for cell in card.cells.values()), 6)
    if result.cause:
        return Move(card.student, before, None)
    after, for_a_person = 0.0, 0
    for mark in result.marks:
        unmarked = CellScore(mark.notebook, mark.points, None, None, 0, False, False)
        old = card.cells.get(cell_key(mark.notebook, mark.name), unmarked)
        new = old._replace(points=mark.points, automatic=mark.score)
        after += new.score or 0
        for_a_person += new.score is None and old.score is not None
    return Move(card.student, before, round(after, 6), for_a_person)
