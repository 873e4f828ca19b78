"""Group work: one submission gives its mark to each member.

Only the instructor says who is in a group, so nothing that a student types moves another's mark.
"""

import shutil
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from nbgrader.api import Gradebook
from sqlalchemy import select

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.notes import Note, NoteKind
from pgmlab.record.causes import Cause
from pgmlab.record.gradebook import transaction
from pgmlab.record.settings import put, rows_of
from pgmlab.record.tables.people import members

if TYPE_CHECKING:
    from pgmlab.record.scorecard import Scorecard


@dataclass
class Group:
    name: str
    members: list[str] = field(default_factory=list)
    taken: str = ""  # the member whose work the instructor picked


def groups_of(db: Any, assignment: str) -> list[Group]:
    found: dict[str, Group] = {}
    rows = select(members).filter_by(assignment=assignment).order_by("group_name", "student")
    for row in db.execute(rows):
        group = found.setdefault(row.group_name, Group(row.group_name))
        group.members.append(row.student)
        group.taken = row.student if row.is_taken else group.taken
    return list(found.values())


def pool_copies(group: Group, found: dict[str, "Scorecard"]) -> None:
    """Equal copies are one work. The copy that counts gets the earliest time of them all, and
    whatever marks and comments a person gave on another but not on it."""
    works = _works(group, found)
    if not works:
        return
    counted, *others = (work for work in works if _version(work) == _version(works[0]))
    if others and _time(counted) < datetime.max:
        counted.timestamp = min(map(_time, (counted, *others)))
    for other in (other for other in others if not other.cause and not counted.cause):
        counted.comments = other.comments | counted.comments
        for key in _marked(other) - _marked(counted):
            counted.cells[key] = other.cells[key]
            if key in other.explanations:
                counted.explanations[key] = other.explanations[key]


def shared(group: Group, found: dict[str, "Scorecard"]) -> dict[str, "Scorecard"]:
    """Each member's scorecard on the work that counts. Empty while nothing is handed in."""
    own = [found[student] for student in group.members if student in found]
    works = _works(group, found)
    if not works:
        return {}
    counted = works[0]
    others = sorted(work.student for work in works if _version(work) != _version(counted))

    work_of, cause, flags = counted.student, counted.cause, counted.flags
    if others and any(work.student == group.taken for work in works):
        details = {"taken": group.taken, "others": others}
        flags = [*flags, Note(NoteKind.GROUP_WORK_TAKEN, details)]
    elif others:
        # Not the latest: one member's slip would then cost the others their marks.
        work_of, cause = "", Cause.GROUP_UNDECIDED
    return {
        card.student: replace(
            counted,
            student=card.student,
            group=group.name,
            work_of=work_of,
            senders=tuple(sorted(work.student for work in works)),
            cause=cause,
            flags=flags,
            personal=card,
        )
        for card in own
    }


def _works(group: Group, found: dict[str, "Scorecard"]) -> list["Scorecard"]:
    """What the members handed in. The first counts: of equal copies, the one that is marked."""
    works = [found[s] for s in group.members if s in found and found[s].has_work]
    taken = [_version(work) for work in works if work.student == group.taken]

    def rank(work: "Scorecard") -> tuple:
        is_graded = work.cause is None
        is_marked = is_graded and bool(_marked(work))
        is_taken = work.student == group.taken
        preferences = _version(work) in taken, is_marked, is_graded, is_taken
        return [not preference for preference in preferences], _time(work), work.student

    return sorted(works, key=rank)


def _marked(work: "Scorecard") -> set[str]:
    """The cells that have a person's mark of this very work."""
    given = {
        k: cell for k, cell in work.cells.items() if cell.manual is not None or cell.extra_credit
    }
    return {key for key, cell in given.items() if not cell.is_under_review}


def _time(work: "Scorecard") -> datetime:
    return (work.handed_in and work.handed_in.timestamp) or datetime.max


def _version(work: "Scorecard") -> str:
    if work.handed_in:
        return work.handed_in.version
    return work.record.submission_version if work.record else work.student


def set_groups(
    course: Course, gradebook: Gradebook, assignment: str, groups: Mapping[str, str]
) -> None:
    """Replace them all with each student's. Hold `course.exclusive()`. No mark is touched."""
    with transaction(gradebook):
        rows = rows_of(gradebook, members, assignment=assignment)
        before, after = _partners({row.student: row.group_name for row in rows}), _partners(groups)
        changed = {s for s in before.keys() | after.keys() if before.get(s) != after.get(s)}
        # A choice stands as long as no newcomer brings work that it did not weigh.
        picked = [
            row.student
            for row in rows
            if row.is_taken
            and row.student in after
            and not any(
                course.submitted(newcomer, assignment).is_dir()
                for newcomer in after[row.student] - before[row.student]
            )
        ]
        for student in changed:  # they must not keep the feedback of a group that they left
            shutil.rmtree(course.feedback(student, assignment), ignore_errors=True)
            gradebook.db.execute(members.delete().filter_by(assignment=assignment, student=student))
        for student, name in groups.items():
            put(gradebook, members, {"assignment": assignment, "student": student}, group_name=name)
        for student in picked:
            take(gradebook, assignment, student)


def take(gradebook: Gradebook, assignment: str, student: str) -> None:
    """Make this member's work the one that counts for their group."""
    with transaction(gradebook):
        rows = rows_of(gradebook, members, assignment=assignment, student=student)
        if not rows:
            raise UserError(f"{student} is in no group for {assignment}.")
        update = members.update().filter_by(assignment=assignment, group_name=rows[0].group_name)
        gradebook.db.execute(update.values(is_taken=members.c.student == student))


def _partners(groups: Mapping[str, str]) -> dict[str, set[str]]:
    by_name = defaultdict(set)
    for student, name in groups.items():
        by_name[name].add(student)
    return {student: by_name[name] for student, name in groups.items()}
