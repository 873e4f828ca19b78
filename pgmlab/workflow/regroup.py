"""Change an assignment's groups, and keep the feedback in step."""

import shutil
from collections.abc import Mapping

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.record.groups import groups_of
from pgmlab.record.scorecard import Scorecard
from pgmlab.report.wording import why_not_graded
from pgmlab.text import counted
from pgmlab.transports.lms.group_list import set_groups


def regroup(course: Course, gradebook: Gradebook, name: str, groups: Mapping[str, str]) -> None:
    """A student who leaves a group must not keep its feedback. No mark is touched."""
    for student in set_groups(gradebook, name, groups):
        shutil.rmtree(course.feedback(student, name), ignore_errors=True)
    gradebook.db.commit()


def describe(gradebook: Gradebook, name: str, found: list[Scorecard]) -> list[str]:
    groups = groups_of(gradebook.db, name)
    if not groups:
        return [f"{name} has no groups. Set them with: pgmlab groups {name} FILE"]
    by_student = {card.student: card for card in found}
    lines = [f"{name}: {counted(len(groups), 'group')}."]
    for group in groups:
        card = next((by_student[s] for s in group.members if s in by_student), None)
        state = "Nothing is handed in."
        if card and card.group:
            state = f"{card.work_of}'s work counts." if card.work_of else why_not_graded(card)
        lines.append(f"  {group.name}: {', '.join(group.members)}. {state}")
    if alone := sorted(by_student.keys() - {s for group in groups for s in group.members}):
        lines.append(f"In no group, and marked on their own work: {', '.join(alone)}")
    return lines
