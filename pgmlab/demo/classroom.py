"""Put a simulated class's work into a course."""

from collections.abc import Sequence

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.demo.simulation import Simulated, simulate_answers
from pgmlab.files import write_folder
from pgmlab.judge.model_answers import submission_with
from pgmlab.judge.pool import Pool
from pgmlab.sandbox.confinement import UNCONFINED


def hand_in(course: Course, names: Sequence[str], students: Sequence[Simulated]) -> None:
    with Pool(course.root, landlock=UNCONFINED, workers=1) as pool:  # no notebook is run
        for name in names:
            assignment = read_source(course, name).assignment
            work = pool.call(simulate_answers, assignment, course.root, students)
            for student, answers in zip(students, work, strict=True):
                files = submission_with(assignment, answers).files
                write_folder(course.submitted(student.name, name), files)


def add_accidents(course: Course, name: str, students: Sequence[Simulated]) -> None:
    """A renamed file, an upload that broke off, and work that never came."""
    renamed, broken, absent = (
        next(course.submitted(student.name, name).iterdir()) for student in students[-3:]
    )
    renamed.rename(renamed.with_stem(f"{renamed.stem} (1)"))
    broken.write_bytes(broken.read_bytes()[:2000])
    absent.unlink()
    absent.parent.rmdir()
