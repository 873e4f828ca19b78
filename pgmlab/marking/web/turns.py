"""One action of the marking page, and the parts that it shows afterwards.

They are rendered here, so the page's script only puts them in place.
"""

import hashlib
from typing import Any

from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.marking.comments import paragraphs, reusable_comments
from pgmlab.marking.documents import PAGES_SHOWN, documents
from pgmlab.marking.marker import Marker
from pgmlab.marking.order import move, unsettled_blanks
from pgmlab.marking.questions import QuestionToMark, answer_cells, find_question, questions
from pgmlab.marking.web.actions import perform
from pgmlab.marking.web.host import Host
from pgmlab.marking.web.pages import render
from pgmlab.marking.web.views import assignment_named, sheet_of
from pgmlab.record.gradebook import open_gradebook, transaction
from pgmlab.record.history import history, marker_of
from pgmlab.record.leases import Lease
from pgmlab.record.marking_requests import RegradeRequest, regrade_requests
from pgmlab.record.sheet import StudentAnswer

PARTS = ("roll", "blanks", "requests", "rubric", "editor", "history")


def take_turn(course: Course, host: Host, name: str, request: dict[str, Any]) -> dict[str, Any]:
    """Do what the page asks, and return what it should show now: also after a refusal."""
    tab, load = (_digest(host.marker, request.get(key)) for key in ("tab", "load"))
    reply: dict[str, Any] = {"refused": False}
    with open_gradebook(course) as gradebook:
        lease = Lease(gradebook, host.marker, tab, load)
        if request.get("do") in ("stay", "leave"):
            lease.renew() if request["do"] == "stay" else lease.end()
            return {}
        question = find_question(assignment_named(course, name), str(request.get("question")))
        sheet, elsewhere = sheet_of(gradebook, question), None
        try:
            elsewhere, reply["message"] = perform(Marker(sheet, host.marker, tab), request)
        except UserError as error:
            reply |= {"refused": True, "message": str(error)}
        requests = regrade_requests(gradebook, assignment=question.assignment.name)
        with transaction(gradebook):
            answers, taken = sheet.answers(), lease.others(**sheet.rubric.key)
            wanted = elsewhere or request.get("open") or request.get("answer")
            wanted = _asked_about(wanted, requests, answers)
            answer = move(answers, wanted, str(request.get("move")), taken)
            if answer:
                lease.take(**sheet.rubric.key, student=answer.student)
            items = sheet.rubric.items()
        student = answer.student if answer else ""
        changes = history(gradebook, **sheet.rubric.key, student=student)
    if request.get("move") and (answer is None or answer.id == wanted):
        reply["message"] = _why_no_other(request["move"], answers, answer, taken)
    values = {
        "host": host,
        "question": question,
        "titles": {other.key: other.title for other in questions(question.assignment)},
        "maximum": sheet.maximum,
        "answer": answer,
        "answers": answers,
        "taken": taken,
        "items": items,
        "blanks": unsettled_blanks(answers),
        "requests": requests,
        "changes": changes.get((question.key, student), []),
        "marked_by": marker_of(changes.get((question.key, student), [])),
    }
    reply["parts"] = {part: render(f"{part}.html.j2", **values) for part in PARTS}
    # Photographs are large, so the work is sent only when the page does not have it.
    reply["work"] = f"{answer.id} {answer.digest}" if answer else ""
    if reply["work"] != request.get("work"):
        reply["parts"]["work"] = _work(course, host, question, answer, bool(taken))
    score = answer.cell.manual if answer else None
    return reply | {
        "answer": answer and answer.id,
        "seen": answer and answer.revision,
        "score": "" if score is None else f"{score:g}",
        "comment": answer.decision.comment if answer else "",
        "used": paragraphs(answer.decision.comment) if answer else [],
        "reusable": reusable_comments(answers),
    }


def _digest(marker: str, sent: object) -> str:
    """A page names itself, but cannot take another marker's name."""
    return hashlib.sha256(ascii([marker, sent]).encode()).hexdigest()[:32]


def _asked_about(wanted: Any, requests: list[RegradeRequest], answers: list[StudentAnswer]) -> Any:
    """The queue links to an answer as `request-ID`."""
    askers = [request.student for request in requests if f"request-{request.id}" == wanted]
    return next((a.id for asker in askers for a in answers if asker in a.authors), wanted)


def _why_no_other(
    direction: str,
    answers: list[StudentAnswer],
    shown: StudentAnswer | None,
    taken: dict[str, str],
) -> str:
    others = [
        a for a in answers if a is not shown and (a.cell.is_waiting or direction != "waiting")
    ]
    if markers := sorted({taken[answer.student] for answer in others if answer.student in taken}):
        return f"The answers that are left are open with {', '.join(markers)}."
    if direction == "waiting":
        return "No other answer to this question is waiting."
    return "This question has no other answer to read."


def _work(
    course: Course,
    host: Host,
    question: QuestionToMark,
    answer: StudentAnswer | None,
    has_others: bool,
) -> str:
    if answer is None:
        but = " that another marker does not have open" if has_others else ""
        return render("problem.html.j2", problem=f"There is no written answer here to read{but}.")
    try:
        return render(
            "work.html.j2",
            host=host,
            question=question,
            answer=answer,
            cells=answer_cells(course, question, answer.student),
            documents=documents(course, question.assignment, answer.student),
            pages_shown=PAGES_SHOWN,
        )
    except UserError as error:
        return render("problem.html.j2", problem=str(error))
