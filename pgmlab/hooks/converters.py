"""What stands in for `start` in nbgrader's converters."""

import fnmatch
import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbgrader import utils
from nbgrader.converters import BaseConverter, NbGraderException

from pgmlab.commands.summary import summary
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.exchange.buttons import chosen_assignments
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.releases import notebooks_in
from pgmlab.report.wording import note_in_words, why_not_graded
from pgmlab.sandbox.confinement import required_abi
from pgmlab.text import counted
from pgmlab.transports.exchange.folders import configured_exchange
from pgmlab.transports.exchange.publish import is_up_to_date
from pgmlab.workflow.feedback import refresh_feedback
from pgmlab.workflow.give_back import unfinished
from pgmlab.workflow.grade import Settings, grade
from pgmlab.workflow.release import is_held, release, released_folder

Work = Callable[[BaseConverter, Course, list[str]], None]


def capture_log(app: Any) -> dict[str, Any]:
    """As nbgrader's, but a refusal is told by its reason in the log, with no traceback."""
    start, refusals = app.start, []

    def watched() -> None:
        try:
            start()
        except Exception as error:
            refusals.append(isinstance(error.__context__, UserError))
            raise

    app.start = watched
    result: dict[str, Any] = utils.capture_log(app)
    return result | {"error": ""} if any(refusals) else result


def _as_start(work: Work) -> Callable[[BaseConverter], None]:
    @functools.wraps(work)
    def start(converter: BaseConverter) -> None:
        try:
            course = Course(Path(converter.coursedir.root), converter.config)
            work(converter, course, chosen_assignments(course, converter.coursedir.assignment_id))
        except UserError as error:
            converter.log.error("%s", error)
            raise NbGraderException(str(error)) from error

    return start


@_as_start
def generate_assignment(converter: BaseConverter, course: Course, names: list[str]) -> None:
    before = {name: notebooks_in(course.release(name)) for name in names}
    for name, changes in release(course, names).items():
        converter.log.info("Released %s. %s", name, " ".join(map(note_in_words, changes)))
        if advice := _about_old_copies(course, name, before[name]):
            converter.log.warning("%s", advice)


def _about_old_copies(course: Course, name: str, before: dict[str, bytes]) -> str:
    exchange = configured_exchange(course)
    if exchange and (exchange.outbound / name).is_dir():
        if is_up_to_date(exchange, name, released_folder(read_source(course, name))):
            return ""
        return (
            f"Students still get the old text of {name}. To give them this one, run "
            f"`pgmlab release {name} --publish`, and tell those who have fetched it."
        )
    with open_gradebook(course) as gradebook:
        if before != notebooks_in(course.release(name)) and is_held(course, gradebook, name):
            return (
                f"Students still have the old text of {name}. Hand this one out as you did that: "
                f"`pgmlab release {name} --zip`, or `--site`."
            )
    return ""


@_as_start
def autograde(converter: BaseConverter, course: Course, names: list[str]) -> None:
    includes, is_one_student = _chosen_students(converter, course, names)
    outcomes = grade(
        course, names, Settings(required_abi(), force=converter.force, includes=includes)
    )
    outcomes = [
        replace(outcome, scorecards=[card for card in outcome.scorecards if includes(card.student)])
        for outcome in outcomes
    ]
    converter.log.info("%s", summary(outcomes))
    chosen = [card for outcome in outcomes for card in outcome.scorecards if card.handed_in]
    if faults := [fault for outcome in outcomes for fault in outcome.faults]:
        raise UserError(faults[0])
    if not chosen:
        raise UserError("No submission was found to grade.")
    if is_one_student and chosen[0].cause:  # or the button would say "Success"
        raise UserError(f"Not graded: {why_not_graded(chosen[0])}")


@_as_start
def generate_feedback(converter: BaseConverter, course: Course, names: list[str]) -> None:
    includes, is_one_student = _chosen_students(converter, course, names)
    for name in names:
        cards = [card for card in refresh_feedback(course, name) if includes(card.student)]
        cards = [card for card in cards if card.status != "missing"]
        # Work that cannot be read has feedback too, which says why.
        left = [card for card in cards if not card.record or (card.cause and unfinished(card))]
        if len(left) == len(cards):
            why = why_not_graded(left[0]) if is_one_student and left else ""
            why = why or f"Nothing of {name} has been graded."
            raise UserError(f"No feedback was made. {why} Run `pgmlab grade {name}` first.")
        done = counted(len(cards) - len(left), "student")
        converter.log.info("The feedback of %s is up to date for %s.", name, done)
        for card in left:
            converter.log.warning("%s has no feedback. %s", card.student, why_not_graded(card))


def _chosen_students(
    converter: BaseConverter, course: Course, names: list[str]
) -> tuple[Callable[[str], bool], bool]:
    """Whom nbgrader's `--student` pattern includes, and whether it is one student's id."""
    wanted = converter.coursedir.student_id
    excluded = converter.coursedir.student_id_exclude.split(",")
    is_one_student = any(wanted in course.submitters(name) for name in names)

    def includes(student: str) -> bool:
        matches = student == wanted if is_one_student else fnmatch.fnmatchcase(student, wanted)
        return matches and student not in excluded

    return includes, is_one_student
