"""The whole pages. What changes as a marker works is in `turns`."""

import functools

from nbgrader.api import Gradebook

from pgmlab.assignment import Assignment
from pgmlab.course.fingerprint import assignment_version
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.marking.documents import Document, documents
from pgmlab.marking.progress import progress_on
from pgmlab.marking.questions import QuestionToMark, find_question, questions
from pgmlab.marking.web.host import Host
from pgmlab.marking.web.pages import render
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.marking_requests import regrade_requests
from pgmlab.record.rubric import sync_rubrics
from pgmlab.record.scorecard import one_per_work, scorecards
from pgmlab.record.sheet import Sheet


def index(course: Course, host: Host) -> str:
    with open_gradebook(course) as gradebook:
        statuses = {
            name: [card.status for card in scorecards(course, gradebook, name)]
            for name in course.assignments()
        }
        requests = [request.assignment for request in regrade_requests(gradebook, reply=None)]
    return render("index.html.j2", host=host, statuses=statuses, requests=requests)


def marking_page(course: Course, host: Host, name: str, key: str) -> str:
    """Without a `key`, of the first question that has answers waiting."""
    assignment = assignment_named(course, name)
    if not (found := questions(assignment)):
        raise UserError(f"{assignment.name} has no cell with points.")
    with open_gradebook(course) as gradebook:
        everyone = one_per_work(scorecards(course, gradebook, assignment.name))
        if not any(card.cells for card in everyone):
            raise UserError(f"Nothing has been graded. Run `pgmlab grade {assignment.name}` first.")
        changes = sync_rubrics(gradebook, assignment)
    waiting = {
        q.key: sum(s.cells[q.key].is_waiting for s in everyone if q.key in s.cells and not s.cause)
        for q in found
    }
    first = next((question for question in found if waiting[question.key]), found[0])
    return render(
        "mark.html.j2",
        host=host,
        question=find_question(assignment, key) if key else first,
        questions=found,
        waiting=waiting,
        ungraded=sum(card.status == "not_graded" for card in everyone),
        changes=changes,
    )


def progress_page(course: Course, host: Host, name: str) -> str:
    assignment = assignment_named(course, name)
    with open_gradebook(course) as gradebook:
        found = [(q, progress_on(sheet_of(gradebook, q))) for q in questions(assignment)]
    rows = [(q, done) for q, done in found if q.cell.role != "test" or done.scores or done.waiting]
    markers = sorted({marker for _, done in rows for marker in done.scores})
    return render("progress.html.j2", host=host, name=assignment.name, rows=rows, markers=markers)


def document(course: Course, name: str, key: str, answer: str, number: int) -> Document:
    question = find_question(assignment_named(course, name), key)
    with open_gradebook(course) as gradebook:
        student = sheet_of(gradebook, question).answer(answer).student
    for found in documents(course, question.assignment, student)[number : number + 1]:
        return found
    raise UserError("That file is no longer in the submission.")


def sheet_of(gradebook: Gradebook, question: QuestionToMark) -> Sheet:
    return Sheet(gradebook, question.assignment.name, question.notebook.name, question.cell)


def assignment_named(course: Course, typed: str) -> Assignment:
    (name,) = course.assignments([typed])
    return _read(course, name, assignment_version(course, name))


@functools.lru_cache(maxsize=8)
def _read(course: Course, name: str, version: str) -> Assignment:
    return read_source(course, name).assignment
