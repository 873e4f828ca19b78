"""A graded course of any size, made cheaply: a few students are graded, and the rest are copies."""

import itertools
import shutil
from collections.abc import Sequence

from sqlalchemy import select

from benchmarks.classes import Class, simulated_course
from benchmarks.meter import Command, Cost, Invalid, measure
from pgmlab.course.folder import Course
from pgmlab.progress import no_progress
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.recorder import Recorder
from pgmlab.record.scorecard import scorecards
from pgmlab.record.tables.grading import results
from pgmlab.workflow.feedback import write_feedback

REALLY_GRADED = 3
PROVENANCE = ("submission_version", "assignment_version", "confined")


def grade_unchanged(names: Sequence[str], size: int, repeats: int) -> list[Cost]:
    with simulated_course(names, min(size, REALLY_GRADED)) as classes:
        course = classes[0].course
        grade = Command(["pgmlab", "grade"], str(course.root))
        measure(grade)
        for group in classes:
            _add_copies(group, size)
        before = _traces(course)
        costs = [measure(grade) for _ in range(repeats)]
        if _traces(course) != before:
            raise Invalid("`pgmlab grade` graded or wrote something, though nothing had changed.")
    return costs


def _add_copies(group: Class, size: int) -> None:
    course, name = group.course, group.assignment.name
    with open_gradebook(course) as gradebook:
        originals = [s for s in scorecards(course, gradebook, name) if s.handed_in]
        recorder = Recorder(gradebook, name, group.assignment)
        for number, original in zip(range(len(originals), size), itertools.cycle(originals)):
            student = f"copy-{number}"
            for folder in (course.submitted, course.autograded):
                shutil.copytree(folder(original.student, name), folder(student, name))
            assert original.result
            provenance = {column: getattr(original.record, column) for column in PROVENANCE}
            recorder.record(student, original.result, provenance)
        found = scorecards(course, gradebook, name)
        if sum(s.status in ("graded", "needs_marking") for s in found) != size:
            raise Invalid(f"Not all {size} students have marks on {name}.")
        write_feedback(course, gradebook, found, no_progress)


def _traces(course: Course) -> set[tuple]:
    """When each result was recorded, and when each page was written."""
    with open_gradebook(course) as gradebook:
        query = select(results.c.assignment, results.c.student, results.c.graded_at)
        recorded = {tuple(row) for row in gradebook.db.execute(query)}
    return recorded | {(page, page.stat().st_mtime_ns) for page in course.root.rglob("*.html")}
