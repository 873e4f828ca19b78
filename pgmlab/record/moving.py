"""Move a submission to another student, with everything that was recorded about it."""

import contextlib
import shutil

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record import tables
from pgmlab.record.deadlines import released
from pgmlab.record.gradebook import transaction
from pgmlab.record.recorder import STUDENTS, SUBMISSIONS
from pgmlab.record.settings import rows_of
from pgmlab.record.students import DETAILS

# These are about the student, who may have a row in them without any work.
PERSONAL = (
    tables.people.extensions,
    tables.people.members,
    tables.people.returns,
    tables.term.excuses,
    tables.people.exported_grades,
    tables.site.attempts,
)


class HasOtherWork(UserError):
    """Moving would replace that student's own work or marks."""


def move_submission(
    course: Course, gradebook: Gradebook, name: str, old: str, new: str, is_same_person: bool = True
) -> None:
    """Marks, comments, rubric ticks, history and folders. Hold `course.exclusive()`.

    A folder that is in its new place already stays there, so a killed move can be run again.
    The same person also takes their group and extension, unless `new` has their own.
    """
    db = gradebook.db
    steps = (course.submitted, course.autograded, course.feedback)
    moves = [(step(old, name), step(new, name)) for step in steps if step(old, name).exists()]
    with transaction(gradebook):
        assignment = released(gradebook, name).id
        recorded = rows_of(gradebook, SUBMISSIONS, assignment_id=assignment, student_id=new)
        recorded += rows_of(gradebook, tables.grading.results, assignment=name, student=new)
        if recorded or all(course.submitted(student, name).exists() for student in (old, new)):
            raise HasOtherWork(f"{new} has other work for {name}, so that of {old} was not moved.")
        db.flush()
        if not rows_of(gradebook, STUDENTS, id=new):
            db.execute(STUDENTS.insert().values(id=new))
        _move_rows(gradebook, name, old, new, is_same_person)
        update = SUBMISSIONS.update().filter_by(assignment_id=assignment, student_id=old)
        db.execute(update.values(student_id=new))
        if is_same_person and not rows_of(gradebook, SUBMISSIONS, student_id=old):
            # A stand-in would be missing from every later assignment.
            blank = dict.fromkeys(DETAILS)
            db.execute(STUDENTS.delete().filter_by(id=old, **blank))
        for source, target in moves:
            if target.exists():  # generated, such as a group member's copy of the feedback
                shutil.rmtree(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            with contextlib.suppress(OSError):
                source.parent.rmdir()


def _move_rows(gradebook: Gradebook, name: str, old: str, new: str, is_same_person: bool) -> None:
    db = gradebook.db
    for table in (tables.people.origins, tables.people.drafts):
        db.execute(table.delete().filter_by(assignment=name, student=new))
    for table in tables.metadata.tables.values():
        if "assignment" not in table.c or "student" not in table.c:
            continue
        if table in PERSONAL and (
            not is_same_person or rows_of(gradebook, table, assignment=name, student=new)
        ):
            continue
        db.execute(table.update().filter_by(assignment=name, student=old).values(student=new))
