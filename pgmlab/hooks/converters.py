"""What stands in for `start` in nbgrader's converters."""

import fnmatch
import functools
from collections.abc import Callable
from pathlib import Path

from nbgrader.converters import BaseConverter, NbGraderException

from pgmlab.commands.summary import summary
from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.report.wording import note_in_words, why_not_graded
from pgmlab.sandbox.confinement import required_abi
from pgmlab.workflow.feedback import refresh_feedback
from pgmlab.workflow.grade import Settings, grade
from pgmlab.workflow.release import release

Work = Callable[[BaseConverter, Course, list[str]], None]


def _as_start(work: Work) -> Callable[[BaseConverter], None]:
    @functools.wraps(work)
    def start(converter: BaseConverter) -> None:
        try:
            course = Course(Path(converter.coursedir.root), converter.config)
            pattern = converter.coursedir.assignment_id
            names = fnmatch.filter(course.assignments(), pattern) or course.assignments([pattern])
            work(converter, course, names)
        except UserError as error:
            converter.log.error("%s", error)
            raise NbGraderException(str(error)) from error

    return start


@_as_start
def generate_assignment(converter: BaseConverter, course: Course, names: list[str]) -> None:
    for name, changes in release(course, names).items():
        converter.log.info("Released %s. %s", name, " ".join(map(note_in_words, changes)))


@_as_start
def autograde(converter: BaseConverter, course: Course, names: list[str]) -> None:
    wanted = converter.coursedir.student_id
    excluded = converter.coursedir.student_id_exclude.split(",")
    is_one_student = any(wanted in course.submitters(name) for name in names)

    def includes(student: str) -> bool:
        matches = student == wanted if is_one_student else fnmatch.fnmatchcase(student, wanted)
        return matches and student not in excluded

    outcomes = grade(
        course, names, Settings(required_abi(), force=converter.force, includes=includes)
    )
    converter.log.info("%s", summary(outcomes))
    chosen = [s for o in outcomes for s in o.scorecards if s.handed_in and includes(s.student)]
    if faults := [fault for outcome in outcomes for fault in outcome.faults]:
        raise UserError(faults[0])
    if not chosen:
        raise UserError("No submission was found to grade.")
    if is_one_student and chosen[0].cause:  # or the button would say "Success"
        raise UserError(f"Not graded: {why_not_graded(chosen[0])}")


@_as_start
def generate_feedback(converter: BaseConverter, course: Course, names: list[str]) -> None:
    for name in names:
        pages = sum(card.record is not None for card in refresh_feedback(course, name))
        if not pages:
            raise UserError(f"Nothing of {name} has been graded. Run `pgmlab grade {name}` first.")
        converter.log.info("The feedback of %s is up to date for %d students.", name, pages)
