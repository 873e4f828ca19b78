"""The end of the term: final grades, exemptions and marks from paper."""

import codecs
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from nbgrader.api import Gradebook

from pgmlab.assignment import Assignment
from pgmlab.course.final_rules import FinalRules, final_rules
from pgmlab.course.folder import Course, resolve
from pgmlab.errors import UserError
from pgmlab.record.attempts import to_be_placed
from pgmlab.record.exemptions import all_excuses, set_excused, set_withdrawn
from pgmlab.record.final_grades import FinalGrade, final_grades
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.hand_in_state import group_of
from pgmlab.record.paper_marks import Entered, enter_marks, paper_maxima, paper_scores
from pgmlab.record.returns import record_return
from pgmlab.record.scorecard import scorecards
from pgmlab.record.students import Students
from pgmlab.record.submission_store import is_usable_id
from pgmlab.report.spreadsheet import as_csv
from pgmlab.transports.exchange.folders import configured_exchange
from pgmlab.transports.exchange.from_inbound import uncollected
from pgmlab.transports.lms.mark_sheet import MarkSheet, read_mark_sheet
from pgmlab.transports.lms.table import Upload
from pgmlab.workflow.class_list import class_list
from pgmlab.workflow.give_back import Returned, send_to_platform

EXAMPLE_RULES = """[final]
scale = 20
[final.parts.homework]
assignments = ["ex*"]
weight = 100"""


@dataclass
class Imported:
    name: str
    sheet: MarkSheet
    entered: Entered
    unmarked: list[str]  # the students who still have no whole mark


def required_rules(course: Course) -> FinalRules:
    if rules := final_rules(course.root):
        return rules
    raise UserError(
        f"course.toml does not say how the final grade is made up. For example:\n\n{EXAMPLE_RULES}"
    )


def grades_of(
    course: Course,
    gradebook: Gradebook,
    rules: FinalRules,
    only: Collection[str] | None = None,
    as_returned: bool = False,
) -> list[FinalGrade]:
    """Work that has been handed in, but has not reached `submitted/`, is not missing."""
    exchange = configured_exchange(course)
    on_its_way = {(attempt.assignment, attempt.student) for attempt in to_be_placed(gradebook)}
    if exchange and exchange.inbound.is_dir():
        for name in course.assignments():
            on_its_way |= {(name, student) for student in uncollected(course, exchange, name)}
    for name, student in list(on_its_way):
        on_its_way |= {(name, member) for member in group_of(gradebook, name, student).members}
    return final_grades(course, gradebook, rules, on_its_way, only=only, as_returned=as_returned)


def marked_assignments(course: Course, typed: Sequence[str] | None = None) -> list[str]:
    """As `Course.assignments`, with those that exist only on paper."""
    with open_gradebook(course, create=False) as gradebook:
        known = [*course.assignments(), *paper_maxima(gradebook)]
    return list(dict.fromkeys(resolve(name, known) for name in typed)) if typed else known


def excuse(course: Course, typed: str, student: str, undo: bool = False) -> tuple[str, str]:
    """Returns the assignment and the student. A paper of `[final]` need not be imported yet."""
    with open_gradebook(course) as gradebook:
        known = [*course.assignments(), *paper_maxima(gradebook)]
        rules = final_rules(course.root)
        parts = rules.assignments_by_part(known).values() if rules else []
        name = resolve(typed, sorted(set(known).union(*parts)))
        student = Students(gradebook).one_called(student)
        set_excused(gradebook, name, student, not undo)
    return name, student


def withdraw(course: Course, student: str, undo: bool = False) -> str:
    with open_gradebook(course) as gradebook:
        student = Students(gradebook).one_called(student)
        set_withdrawn(gradebook, student, not undo)
    return student


def blank_sheet(course: Course, assignment: Assignment) -> bytes:
    """For the marks of a printed paper, whose boxes are numbered in the same order."""
    points = [cell.points for cell in assignment.cells if cell.points]
    boxes = [f"Box {number} (/{most:g})" for number, most in enumerate(points, 1)]
    rows = ([person.id, person.name, "", *[""] * len(boxes)] for person in class_list(course))
    return codecs.BOM_UTF8 + as_csv(["id", "name", "version", *boxes], rows)  # as Excel needs


def import_marks(
    course: Course, name: str, upload: Upload, maximum: float | None, author: str, replace: bool
) -> Imported:
    with open_gradebook(course) as gradebook:
        name = _paper_name(course, gradebook, name.strip())
        stored = paper_maxima(gradebook).get(name)
        maximum = stored if maximum is None else maximum
        if maximum is None or not 0 < maximum < math.inf:
            raise UserError(f"Say what {name} is marked out of, with a number above 0: --max 20")
        known = set().union(*paper_scores(gradebook, name).values()) if maximum == stored else set()
        sheet = read_mark_sheet(upload, name, maximum, Students(gradebook), known)
        entered = Entered()
        if sheet.marks:
            entered = enter_marks(gradebook, name, maximum, sheet.marks, author, replace=replace)
        cards = scorecards(course, gradebook, name)
    unmarked = [card.student for card in cards if card.status != "graded" and not card.is_excused]
    return Imported(name, sheet, entered, unmarked)


def return_paper(course: Course, name: str, seconds: float = math.inf) -> Returned:
    """Let each student whose mark is whole see it. `seconds` is as for `give_back`."""
    with open_gradebook(course) as gradebook:
        cards = scorecards(course, gradebook, name)
        marked = [card for card in cards if card.status == "graded"]
        record_return(gradebook, name, [card.student for card in marked])
        return Returned(marked, sent=send_to_platform(course, gradebook, name, seconds))


def _paper_name(course: Course, gradebook: Gradebook, name: str) -> str:
    notebooks = {*course.assignments(), *(assignment.name for assignment in gradebook.assignments)}
    if any(f"{other}_".casefold().startswith(f"{name}_".casefold()) for other in notebooks):
        raise UserError(
            f"'{name}' is the name of a notebook, whose marks stay apart from those on paper. "
            "Give the paper a name of its own, such as 'january'."
        )
    if not is_usable_id(name) or set(name) & set("*?["):
        raise UserError(f"'{name}' cannot name an assignment. Use letters, digits, - and _.")
    known = [*paper_maxima(gradebook), *(paper for _, paper in all_excuses(gradebook))]
    return next((old for old in known if old.casefold() == name.casefold()), name)
