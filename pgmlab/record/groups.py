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


def shared(group: Group, found: dict[str, "Scorecard"]) -> dict[str, "Scorecard"]:
    """Each member's scorecard on the work that counts. Empty while nothing is handed in."""
    own = [found[student] for student in group.members if student in found]
    works = [card for card in own if card.status != "missing"]
    if not works:
        return {}
    # The earliest of equal copies, so that a second copy cannot make the group late.
    works.sort(key=lambda work: (work.student != group.taken, _time(work), work.student))
    counted = works[0]
    copies = defaultdict(list)
    for work in works:
        copies[_version(work)].append(work.student)
    others = sorted(s for version in copies.keys() - {_version(counted)} for s in copies[version])

    work_of, cause, flags = counted.student, counted.cause, counted.flags
    if others and counted.student == group.taken:
        flags = [*flags, Note(NoteKind.GROUP_WORK_TAKEN, {"taken": work_of, "others": others})]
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
        for student in changed:  # they must not keep the feedback of a group that they left
            shutil.rmtree(course.feedback(student, assignment), ignore_errors=True)
            gradebook.db.execute(members.delete().filter_by(assignment=assignment, student=student))
        for student, name in groups.items():
            put(gradebook, members, {"assignment": assignment, "student": student}, group_name=name)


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
