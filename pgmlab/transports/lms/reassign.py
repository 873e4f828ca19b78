"""Move work, with its marks, to the student whom a sheet shows it to be from."""

import contextlib

from nbgrader import api

from pgmlab.course.folder import Course
from pgmlab.record import settings as store
from pgmlab.record import tables
from pgmlab.record.recorder import STUDENTS, SUBMISSIONS
from pgmlab.transports.lms.owners import NoOwner


def reassign(course: Course, gradebook: api.Gradebook, name: str, old: str, new: str) -> None:
    db = gradebook.db
    assignment = gradebook.find_assignment(name).id
    is_recorded = store.rows_of(gradebook, SUBMISSIONS, assignment_id=assignment, student_id=new)
    is_recorded += store.rows_of(gradebook, tables.grading.results, assignment=name, student=new)
    steps = (course.submitted, course.autograded, course.feedback)
    moves = [(step(old, name), step(new, name)) for step in steps if step(old, name).exists()]
    if is_recorded or any(target.exists() for _, target in moves):
        raise NoOwner(f"it was collected as {old}, but is from {new}, who has other work")
    key = {"assignment": name, "student": old}
    moved = list(tables.metadata.tables.values())
    for table in (
        tables.people.extensions,
        tables.people.members,
    ):  # these need no work
        if store.rows_of(gradebook, table, assignment=name, student=new):
            moved.remove(table)
    db.flush()
    for table in moved:
        if key.keys() <= set(table.c.keys()):
            db.execute(table.update().filter_by(**key).values(student=new))
    update = SUBMISSIONS.update().filter_by(assignment_id=assignment, student_id=old)
    db.execute(update.values(student_id=new))
    if not store.rows_of(gradebook, SUBMISSIONS, student_id=old):
        # A stand-in would be missing from every later assignment.
        blank = dict.fromkeys(["first_name", "last_name", "email", "lms_user_id"])
        db.execute(STUDENTS.delete().filter_by(id=old, **blank))
    for source, target in moves:  # before the commit: after a kill, collecting again finishes it
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
        with contextlib.suppress(OSError):
            source.parent.rmdir()
    db.commit()
