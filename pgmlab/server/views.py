"""The marking pages. They are rendered here, so the page's script only puts pieces in place."""

import functools
from typing import Any

from pgmlab.assignment import Assignment
from pgmlab.course.fingerprint import assignment_version
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.marking.desk import Desk, lock
from pgmlab.marking.documents import PAGES_SHOWN, Document, documents
from pgmlab.marking.order import move
from pgmlab.marking.questions import Question, find_question, questions, work_on
from pgmlab.marking.sheet import Answer, Sheet, paragraphs, reusable_comments, unsettled_blanks
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.rubric import sync_rubrics
from pgmlab.record.scorecard import scorecards
from pgmlab.server.actions import perform
from pgmlab.server.pages import render


def index(course: Course, **page: Any) -> str:
    with open_gradebook(course) as gradebook:
        statuses = {
            name: [card.status for card in scorecards(course, gradebook, name)]
            for name in course.assignments()
        }
    return render("index.html.j2", statuses=statuses, **page)


def marking_page(course: Course, name: str, key: str, **page: Any) -> str:
    """Without a `key`, of the first question that has answers waiting."""
    assignment = _assignment(course, name)
    if not (found := questions(assignment)):
        raise UserError(f"{assignment.name} has no cell with points.")
    with open_gradebook(course) as gradebook:
        everyone = scorecards(course, gradebook, assignment.name)
        everyone = [s for s in everyone if s.is_own_work or s.awaits_a_choice]
        if not any(card.cells for card in everyone):
            raise UserError(f"Nothing has been graded. Run `pgmlab grade {assignment.name}` first.")
        lock(gradebook.db, assignment.name)
        changes = sync_rubrics(gradebook.db, assignment)
        gradebook.db.commit()
    waiting = {
        q.key: sum(s.cells[q.key].is_waiting for s in everyone if q.key in s.cells and not s.cause)
        for q in found
    }
    first = next((question for question in found if waiting[question.key]), found[0])
    return render(
        "mark.html.j2",
        question=find_question(assignment, key) if key else first,
        questions=found,
        waiting=waiting,
        ungraded=sum(card.status == "not_graded" for card in everyone),
        changes=changes,
        **page,
    )


def act(course: Course, name: str, request: dict[str, Any], base: str) -> dict[str, Any]:
    """Do what the page asks, and return what it should show now: also after a refusal."""
    question = find_question(_assignment(course, name), str(request.get("question")))
    reply: dict[str, Any] = {"refused": False}
    with open_gradebook(course) as gradebook:
        sheet = _sheet(gradebook.db, question)
        try:
            elsewhere, reply["message"] = perform(Desk(sheet, str(request.get("marker"))), request)
        except UserError as error:
            elsewhere = None
            reply |= {"refused": True, "message": str(error)}
        answers, items = sheet.answers(), sheet.rubric.items()
    wanted = elsewhere or request.get("open") or request.get("answer")
    answer = move(answers, wanted, str(request.get("move")))
    if request.get("move") == "waiting" and answer and answer.id == wanted:
        reply["message"] = "No other answer to this question is waiting."
    values = {
        "question": question,
        "maximum": sheet.maximum,
        "answer": answer,
        "answers": answers,
        "items": items,
        "blanks": unsettled_blanks(answers),
        "base": base,
    }
    reply["parts"] = {
        part: render(f"{part}.html.j2", **values) for part in ("roll", "rubric", "blanks")
    }
    # Photographs are large, so the work is sent only when the page does not have it.
    reply["work"] = f"{answer.id} {answer.digest}" if answer else ""
    if reply["work"] != request.get("work"):
        reply["parts"]["work"] = _work(course, question, answer, base)
    return reply | {
        "answer": answer and answer.id,
        "seen": answer and answer.revision,
        "score": answer and answer.manual,
        "comment": answer.marking.comment if answer else "",
        "used": paragraphs(answer.marking.comment) if answer else [],
        "reusable": reusable_comments(answers),
    }


def document(course: Course, name: str, key: str, answer: str, number: int) -> Document:
    question = find_question(_assignment(course, name), key)
    with open_gradebook(course) as gradebook:
        student = _sheet(gradebook.db, question).answer(answer).student
    for found in documents(course, question.assignment, student)[number : number + 1]:
        return found
    raise UserError("That document is no longer in the submission.")


def _work(course: Course, question: Question, answer: Answer | None, base: str) -> str:
    if answer is None:
        return render("problem.html.j2", problem="There is no written answer here to read.")
    try:
        return render(
            "work.html.j2",
            question=question,
            answer=answer,
            work=work_on(course, question, answer.student),
            documents=documents(course, question.assignment, answer.student),
            pages_shown=PAGES_SHOWN,
            base=base,
        )
    except UserError as error:
        return render("problem.html.j2", problem=str(error))


def _sheet(db: Any, question: Question) -> Sheet:
    return Sheet(db, question.assignment.name, question.notebook.name, question.cell)


def _assignment(course: Course, typed: str) -> Assignment:
    (name,) = course.assignments([typed])
    return _read(course, name, assignment_version(course, name))


@functools.lru_cache(maxsize=8)
def _read(course: Course, name: str, version: str) -> Assignment:
    return read_source(course, name).assignment
