"""Notice that folders were renamed, by the files in them, and take the marks along."""

import contextlib
from collections import Counter
from collections.abc import Mapping

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.notes import Note, NoteKind
from pgmlab.record.hand_in_state import group_of
from pgmlab.record.moving import HasOtherWork, move_submission
from pgmlab.record.renaming import assignments_with_marks, graded_versions, rename_assignment
from pgmlab.record.students import DETAILS
from pgmlab.record.submitted import SubmittedFolder, handed_in


def follow_renamed_assignment(course: Course, gradebook: Gradebook, name: str) -> list[Note]:
    """An assignment with no marks was renamed if it holds the work of one that has vanished."""
    gone = [old for old in without_source(course, gradebook) if not course.submitters(old)]
    if not gone or name in assignments_with_marks(gradebook):
        return []
    present = {(student, work.version) for student, work in handed_in(course, name).items()}
    matching = [old for old in gone if present & graded_versions(gradebook, old).items()]
    if len(matching) != 1:
        return []
    rename_assignment(gradebook, matching[0], name)
    return [Note(NoteKind.ASSIGNMENT_RENAMED, {"old": matching[0]})]


def follow_renamed_students(
    course: Course, gradebook: Gradebook, name: str, present: Mapping[str, SubmittedFolder]
) -> list[Note]:
    """Work was renamed if it has left its folder, and one ungraded folder holds the same files."""
    graded = graded_versions(gradebook, name)
    left = {student: version for student, version in graded.items() if student not in present}
    came = {student: work.version for student, work in present.items() if student not in graded}
    leavers, comers = Counter(left.values()), Counter(came.values())
    moved = []
    for old, version in left.items():
        if leavers[version] == comers[version] == 1:
            new = next(student for student in came if came[student] == version)
            with contextlib.suppress(HasOtherWork):
                is_same_person = not _are_two_people(gradebook, name, old, new)
                move_submission(course, gradebook, name, old, new, is_same_person)
                moved.append(Note(NoteKind.STUDENT_RENAMED, {"old": old, "new": new}))
    return moved


def _are_two_people(gradebook: Gradebook, name: str, old: str, new: str) -> bool:
    """Then the work was filed under the wrong student, who keeps their group and extension."""
    described = {s.id for s in gradebook.students if any(getattr(s, key) for key in DETAILS)}
    return {old, new} <= described or new in group_of(gradebook, name, old).members


def without_source(course: Course, gradebook: Gradebook) -> list[str]:
    """The assignments that have marks but no folder in `source/`, so that no list shows them."""
    return sorted(assignments_with_marks(gradebook) - set(course.assignments()))
