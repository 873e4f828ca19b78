"""Where each student stands on an assignment. Feedback, summaries and exports all read this."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from nbgrader import api
from sqlalchemy import select, true

from pgmlab.course.fingerprint import AssignmentVersion, UnreadableSource
from pgmlab.course.folder import Course
from pgmlab.judge.result import Result
from pgmlab.notes import Note, NoteKind
from pgmlab.record.causes import Cause
from pgmlab.record.cell_score import CellScore
from pgmlab.record.exemptions import excused, withdrawn
from pgmlab.record.groups import Group, groups_of, pool_copies, shared
from pgmlab.record.lateness import LateRule, days_begun, due_dates, stored_times
from pgmlab.record.origins import draft_versions
from pgmlab.record.paper_marks import PAPER, paper_maxima, paper_scores
from pgmlab.record.recorder import (
    COMMENTS,
    GRADES,
    STUDENTS,
    SUBMISSIONS,
    SUBMITTED_NOTEBOOKS,
    cell_key,
)
from pgmlab.record.rubric import Explanation, explanations
from pgmlab.record.submitted import SubmittedFolder, handed_in
from pgmlab.record.tables.grading import results
from pgmlab.text import identifier_key

Status = Literal["graded", "needs_marking", "not_graded", "missing", "excused"]


@dataclass
class Scorecard:
    student: str
    assignment: str
    max_score: float
    handed_in: SubmittedFolder | None = None
    record: Any = None  # its row of `tables.grading.results`
    result: Result | None = None
    cause: Cause | None = None  # why it is not graded
    is_outdated: bool = False  # the score stands, but the next `grade` looks at the work again
    cells: dict[str, CellScore] = field(default_factory=dict)  # by "notebook/cell"
    comments: dict[str, str] = field(default_factory=dict)
    explanations: dict[str, Explanation] = field(default_factory=dict)
    flags: list[Note] = field(default_factory=list)
    timestamp: datetime | None = None
    due: datetime | None = None  # with any extension
    seconds_late: float = 0
    free_days: int = 0  # spent on this work
    penalties: dict[str, float] = field(default_factory=dict)  # by notebook
    is_excused: bool = False
    # In a group that has handed in, all of the above is of the work that counts.
    group: str = ""
    work_of: str = ""  # empty until the instructor picks one of several
    senders: tuple[str, ...] = ()  # the members who handed in
    personal: "Scorecard | None" = None

    @property
    def own(self) -> "Scorecard":
        """On what this student handed in themselves."""
        return self.personal or self

    @property
    def is_own_work(self) -> bool:
        return not self.group or self.work_of == self.student

    @property
    def awaits_a_choice(self) -> bool:
        return bool(self.group) and not self.work_of

    @property
    def has_work(self) -> bool:
        return bool(self.cause or self.result or self.cells)

    @property
    def status(self) -> Status:
        if not self.has_work:
            return "excused" if self.is_excused else "missing"
        if self.cause:
            return "not_graded"
        return "needs_marking" if any(c.is_waiting for c in self.cells.values()) else "graded"

    @property
    def raw_score(self) -> float | None:
        """So far, if marking is unfinished. None, never 0, for missing or ungraded work."""
        if self.cause or not self.has_work:
            return None
        return round(sum(cell.score or 0 for cell in self.cells.values()), 6)

    @property
    def penalty(self) -> float:
        return sum(self.penalties.values())

    @property
    def score(self) -> float | None:
        raw = self.raw_score
        return None if raw is None else round(max(0, raw - self.penalty), 6)

    @property
    def notes(self) -> list[Note]:
        """Every repair and flag."""
        return [] if self.cause or not self.result else self.result.notes + self.flags


def scorecards(
    course: Course,
    gradebook: api.Gradebook,
    name: str,
    present: dict[str, SubmittedFolder] | None = None,
    *,
    only: Collection[str] | None = None,
    with_withdrawn: bool = False,
) -> list[Scorecard]:
    """One for each student who is still in the course, or for each of `only`, by id.

    `present` saves reading `submitted/` again.
    """
    db = gradebook.db
    groups = [g for g in groups_of(db, name) if only is None or set(only) & set(g.members)]
    wanted = None if only is None else set(only).union(*(group.members for group in groups))

    def of_wanted(column: Any) -> Any:
        return true() if wanted is None else column.in_(wanted)

    present = handed_in(course, name, wanted) if present is None else present
    assignment = db.scalar(select(api.Assignment).filter_by(name=name))
    students = {row.id: row for row in db.execute(select(STUDENTS).where(of_wanted(STUDENTS.c.id)))}
    max_score = assignment.max_score if assignment else paper_maxima(gradebook).get(name, 0)
    found = {
        student: Scorecard(student, name, max_score, present.get(student))
        for student in sorted(students.keys() | present.keys())
    }
    stored = select(results).filter_by(assignment=name).where(of_wanted(results.c.student))
    for row in db.execute(stored):
        if row.student in found:
            found[row.student].record = row
            found[row.student].result = Result.from_json(row.result)
    if assignment:
        _add_marks(db, assignment, found, of_wanted(SUBMISSIONS.c.student_id))
    else:
        _add_paper_marks(gradebook, name, found)
    _add_causes(course, name, list(found.values()))
    for student, version in draft_versions(gradebook, name).items():
        if (work := present.get(student)) and work.version == version:
            found[student].flags.append(Note(NoteKind.DRAFT))
    for group in groups:
        pool_copies(group, found)
    if assignment:
        _add_times(gradebook, assignment, found, groups)
    _flag_identifiers(db, name, list(found.values()), students)
    for group in groups:
        found |= shared(group, found)
    for student in excused(gradebook, name) & found.keys():
        found[student].is_excused = True
    if only is None:
        only = found.keys() - (set() if with_withdrawn else withdrawn(gradebook))
    cards = [card for card in found.values() if card.student in only]
    _add_penalties(course, gradebook, name, cards)
    return cards


def one_per_work(cards: Sequence[Scorecard]) -> list[Scorecard]:
    """A group's work once, even if its sender has left. While none is picked, every member's."""
    present = {card.student for card in cards}
    stand_in = {card.group: card for card in reversed(cards) if card.work_of not in present}
    return [c for c in cards if c.is_own_work or c.awaits_a_choice or stand_in.get(c.group) is c]


def _add_paper_marks(gradebook: api.Gradebook, name: str, found: dict[str, Scorecard]) -> None:
    for student, scores in paper_scores(gradebook, name).items():
        for question, score in scores.items() if student in found else ():
            cell = CellScore(PAPER, found[student].max_score, None, score, 0, False, False)
            found[student].cells[cell_key(PAPER, question)] = cell


def _add_marks(
    db: Any, assignment: api.Assignment, found: dict[str, Scorecard], whose: Any
) -> None:
    cells = {
        cell.id: (notebook.name, cell)
        for notebook in assignment.notebooks
        for cell in notebook.grade_cells + notebook.task_cells + notebook.solution_cells
    }
    keys = {id_: cell_key(notebook, cell.name) for id_, (notebook, cell) in cells.items()}
    points = {id_: getattr(cell, "max_score", 0) for id_, (_, cell) in cells.items()}

    def rows(table: Any, *names: str, where: Any = True) -> Any:
        query = select(SUBMISSIONS.c.student_id, table.c.cell_id, *(table.c[n] for n in names))
        query = query.select_from(table.join(SUBMITTED_NOTEBOOKS).join(SUBMISSIONS))
        return db.execute(
            query.where(SUBMISSIONS.c.assignment_id == assignment.id, whose, where)
        ).all()

    columns = "auto_score", "manual_score", "extra_credit", "needs_manual_grade"
    for student, cell, automatic, manual, extra, needs_a_person in rows(GRADES, *columns):
        record = found[student].record
        found[student].cells[keys[cell]] = CellScore.stored(
            cells[cell][0],
            points[cell],
            auto_score=automatic,
            manual_score=manual,
            extra_credit=extra,
            needs_manual_grade=needs_a_person,
            answer_changed=bool(record and keys[cell] in record.under_review),
        )
    is_written = COMMENTS.c.manual_comment != ""
    for student, cell, comment in rows(COMMENTS, "manual_comment", where=is_written):
        found[student].comments[keys[cell]] = comment
    for row, explanation in explanations(db, assignment.name):
        marked = found[row.student].cells.get(row.question) if row.student in found else None
        if marked and marked.manual == row.score and not marked.is_waiting:
            found[row.student].explanations[row.question] = explanation


def _add_causes(course: Course, name: str, found: list[Scorecard]) -> None:
    version = None
    if any(card.record for card in found):
        with contextlib.suppress(UnreadableSource):  # an unreadable source is a changed one
            version = AssignmentVersion(course, name)
    for card in found:
        if card.result and card.result.cause and not (card.handed_in or card.cells):
            card.record = card.result = None  # it was never graded, and has been taken away
        card.cause = _cause(card, version)
        if card.record and version:
            card.is_outdated = not version.is_same_as(card.record.assignment_version)
        if card.record and not card.handed_in:
            card.flags.append(Note(NoteKind.FOLDER_GONE))


def _cause(card: Scorecard, version: AssignmentVersion | None) -> Cause | None:
    record, result, work = card.record, card.result, card.handed_in
    if result is None:  # with marks, stock nbgrader graded it
        return Cause.NEW if work and not card.cells else None
    if work and work.version != record.submission_version:
        return Cause.SUBMISSION_CHANGED
    if result.is_course_fault:
        return Cause.COURSE_FAULT
    if work and not (version and version.marks_as(record.assignment_version)):
        return Cause.ASSIGNMENT_CHANGED
    if result.marks and not card.cells:
        return Cause.MARKS_REMOVED
    return Cause.UNREADABLE if result.cause else None


def _add_times(
    gradebook: api.Gradebook,
    assignment: api.Assignment,
    found: dict[str, Scorecard],
    groups: list[Group],
) -> None:
    stored = stored_times(gradebook, assignment.name)
    due = due_dates(gradebook, assignment.name, found, groups)
    for student, card in found.items():
        card.due, work = due.get(student), card.handed_in
        if student in stored:
            card.timestamp = card.timestamp or (work and work.timestamp) or stored[student]
        if card.timestamp and card.due and not card.cause:
            card.seconds_late = max(0, (card.timestamp - card.due).total_seconds())


def _add_penalties(
    course: Course, gradebook: api.Gradebook, name: str, cards: list[Scorecard]
) -> None:
    """On the marks as they are now. In a group, each member spends free days of their own."""
    rule = LateRule(course)
    both = [*cards, *(card.personal for card in cards if card.personal)]
    late = [card for card in both if card.seconds_late and not card.cause]
    left = rule.free_days_left(gradebook, name, {card.student for card in late})
    for card in late:
        card.free_days = min(left.get(card.student, 0), days_begun(card.seconds_late))
        scores: dict[str, float] = defaultdict(float)
        for cell in card.cells.values():
            scores[cell.notebook] += cell.score or 0
        sender = card.work_of or card.student
        card.penalties = {
            notebook: penalty
            for notebook, score in scores.items()
            if (penalty := rule.penalty(sender, score, card.seconds_late, card.free_days))
            is not None
        }


def _flag_identifiers(db: Any, name: str, found: list[Scorecard], students: dict[str, Any]) -> None:
    typed = {s.student: s.result.identifier for s in found if s.result and not s.cause}
    everyones = select(results.c.result["identifier"].as_string()).filter_by(assignment=name)
    users = Counter(db.scalars(everyones) if typed else ())
    for card in found:
        identifier, student = typed.get(card.student), students.get(card.student)
        if identifier is None or student is None:
            continue
        own = [name for name in (student.id, student.email, student.lms_user_id) if name]
        own += [name.partition("@")[0] for name in own]
        is_shared = users[identifier] > 1
        if not identifier:
            card.flags.append(Note(NoteKind.IDENTIFIER_BLANK))
        elif identifier in map(identifier_key, own):
            card.flags += [Note(NoteKind.IDENTIFIER_SHARED)] if is_shared else []
        elif is_shared:
            card.flags.append(Note(NoteKind.IDENTIFIER_NOT_OWN_AND_SHARED))
        else:
            card.flags.append(Note(NoteKind.IDENTIFIER_NOT_OWN))
