"""The two ends of grading, for a whole class or for one attempt: get ready, and keep a result."""

import json
import shutil
from dataclasses import dataclass, replace

from nbgrader.api import Gradebook

from pgmlab.assignment import Assignment
from pgmlab.course.fingerprint import AssignmentVersion
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.files import write_folder
from pgmlab.judge.result import Result
from pgmlab.notes import Note
from pgmlab.record.recorder import Recorder
from pgmlab.record.releases import earlier_releases, remember_release
from pgmlab.record.structure import sync_structure


@dataclass(frozen=True)
class Prepared:
    """An assignment that the gradebook is in line with. It serves until its version changes."""

    assignment: Assignment
    version: AssignmentVersion
    changes: list[Note]


def prepare(course: Course, gradebook: Gradebook, name: str) -> Prepared:
    # Taken first: an edit made while grading then counts as a change.
    version = AssignmentVersion(course, name)
    source = read_source(course, name)
    remember_release(gradebook, name, course.release(name))
    changes = sync_structure(gradebook, source)
    assignment = replace(source.assignment, earlier_releases=earlier_releases(gradebook, name))
    return Prepared(assignment, version, changes)


class ResultWriter:
    """Puts results in the gradebook and `autograded/`. Hold the course's lock meanwhile."""

    def __init__(
        self,
        course: Course,
        gradebook: Gradebook,
        name: str,
        prepared: Prepared | None,  # None if the source cannot be read
        confined: bool,
    ) -> None:
        self.course, self.name = course, name
        self.recorder = Recorder(gradebook, name, prepared.assignment if prepared else None)
        stamp = prepared.version.stamp if prepared else ""
        self.provenance = {"assignment_version": stamp, "confined": confined}

    def write(self, student: str, submission_version: str, result: Result) -> None:
        # The files go first, so that no old feedback can stand beside new marks.
        autograded = self.course.autograded(student, self.name)
        for folder in (self.course.feedback(student, self.name), autograded):
            if folder.exists():
                shutil.rmtree(folder)
        notebooks = {
            f"{name}.ipynb": json.dumps(nb).encode() for name, nb in result.notebooks.items()
        }
        write_folder(autograded, result.attached | notebooks)
        provenance = self.provenance | {"submission_version": submission_version}
        self.recorder.record(student, result, provenance)
