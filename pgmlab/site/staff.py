"""The instructor's week. Each form calls the workflow that the command of the same name does."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for

from pgmlab.errors import UserError
from pgmlab.record import attempts, publications
from pgmlab.record.accounts import Role
from pgmlab.record.groups import groups_of
from pgmlab.record.hand_in_state import hand_in_state
from pgmlab.record.marking_requests import regrade_requests
from pgmlab.record.returns import returned_to
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.report.class_report import class_report
from pgmlab.report.spreadsheet import marks_as_csv
from pgmlab.report.wording import note_in_words
from pgmlab.similar.page import similar_page
from pgmlab.site import replies
from pgmlab.site.access import STAFF, allow, me
from pgmlab.site.handing_in import Receipt, attempt_in
from pgmlab.site.state import site
from pgmlab.text import counted
from pgmlab.transports.exchange.folders import configured_exchange
from pgmlab.transports.lms.table import Upload
from pgmlab.workflow import due_dates, hand_out, regroup
from pgmlab.workflow.attempts import choose
from pgmlab.workflow.fill_sheet import fill_sheet
from pgmlab.workflow.give_back import Returned, Route, give_back
from pgmlab.workflow.publishing import close_at, publish_on_site
from pgmlab.workflow.release import release
from pgmlab.workflow.similar import compare
from pgmlab.workflow.site_marks import wait_for_marks
from pgmlab.workflow.status import overview
from pgmlab.workflow.term import marked_assignments

LONGEST_TOLD = 1500  # characters; a message waits in the session's cookie for the next page
SENDING_SECONDS = 20  # of marks to a platform, before a proxy gives up. The rest follow.
pages = Blueprint("staff", __name__, url_prefix="/staff")


def tell(*lines: str) -> None:
    text = "\n".join(lines)
    flash(text if len(text) <= LONGEST_TOLD else f"{text[:LONGEST_TOLD]}…")


def uploaded() -> Upload:
    file = request.files.get("file")
    if file is None or not file.filename:
        raise UserError("Choose a file first.")
    return Upload(file.filename, file.read())


def sending_in_words(done: Returned) -> list[str]:
    lines = _words(remark for sent in done.sent.values() for remark in sent.remarks)
    if marks := done.sent.get(Route.PLATFORM):
        return [f"The learning platform took {counted(len(marks.students), 'new mark')}.", *lines]
    return lines


@pages.get("")
@allow(*STAFF)
def home() -> Any:
    names, gradebook = site.course.assignments(), site.gradebook
    return render_template(
        "staff_home.html.j2",
        names=names,
        on_site=publications.on_site(gradebook),
        due={assignment.name: assignment.duedate for assignment in gradebook.assignments},
        handed_in={name: len(site.course.submitters(name)) for name in names},
        returned={name: len(returned_to(gradebook, name)) for name in names},
        held=Counter(attempt.assignment for attempt in attempts.held(gradebook)),
        asked=Counter(asked.assignment for asked in regrade_requests(gradebook, reply=None)),
        faults={name: known.fault for name, known in list(site.queue.grader.checked.items())},
    )


@pages.get("/assignments/<name>")
@allow(Role.INSTRUCTOR)
def assignment(name: str) -> str:
    name, gradebook = _known(name), site.gradebook
    return render_template(
        "staff_assignment.html.j2",
        name=name,
        status=overview(site.course, [name])[0],
        is_on_site=publications.is_on_site(gradebook, name),
        has_exchange=configured_exchange(site.course) is not None,
        schedule=due_dates.schedule(site.course, name),
        closes_at=publications.closing_date(gradebook, name),
        groups=groups_of(gradebook.db, name),
        returned=returned_to(gradebook, name),
        held=attempts.held(gradebook, name),
        is_grading=name in site.regrading.running,
        graded=site.regrading.ended.get(name),
    )


@pages.post("/assignments/<name>/publish")
@allow(Role.INSTRUCTOR)
def publish(name: str) -> Any:
    name, where = _known(name), request.form.get("where", "site")
    if where == "nowhere":
        publications.set_on_site(site.gradebook, name, False)
        return _back(name, "Students no longer see it on the site. Their attempts are kept.")
    changes = map(note_in_words, release(site.course, [name])[name])
    if where == "exchange":
        return _back(name, *changes, *_words(hand_out.publish(site.course, [name])))
    publish_on_site(site.course, [name])
    site.queue.wake()
    return _back(name, "It is on the site, as source/ has it now.", *changes)


@pages.post("/assignments/<name>/due")
@allow(Role.INSTRUCTOR)
def set_due(name: str) -> Any:
    name, student = _known(name), request.form.get("student", "").strip()
    if not due_dates.schedule(site.course, name).is_released:
        release(site.course, [name])
    zone = request.form.get("zone", "").strip() or None
    due_dates.set_due(site.course, name, _typed_date(), [student] if student else [], zone)
    return _back(name, "The dates are saved.")


@pages.post("/assignments/<name>/close")
@allow(Role.INSTRUCTOR)
def set_closing(name: str) -> Any:
    close_at(site.course, _known(name), _typed_date())
    return _back(name, "The dates are saved.")


@pages.post("/assignments/<name>/groups")
@allow(Role.INSTRUCTOR, takes_files=True)
def set_groups(name: str) -> Any:
    if student := request.form.get("take"):
        regroup.take_work(site.course, _known(name), student)
        return _back(name, f"The work of {student} counts for their group.")
    upload = None if "clear" in request.form else uploaded()
    remarks = regroup.set_groups(site.course, _known(name), upload)
    return _back(name, "The groups are saved.", *_words(remarks))


@pages.post("/assignments/<name>/grade")
@allow(Role.INSTRUCTOR)
def grade(name: str) -> Any:
    site.regrading.start(site.course, _known(name), site.grading)
    return _back(name)


@pages.post("/assignments/<name>/return")
@allow(Role.INSTRUCTOR)
def return_feedback(name: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        packed = Path(folder, "feedback.zip") if "zip" in request.form else None
        done = give_back(site.course, _known(name), packed, seconds=SENDING_SECONDS)
        if packed and packed.exists():
            return replies.download(f"{name}-feedback.zip", packed.read_bytes())
    reached = {student for sent in done.sent.values() for student in sent.students}
    lines = [f"The feedback is returned to {counted(len(reached), 'student')}."]
    if done.held_back:
        held_back = ", ".join(card.student for card in done.held_back)
        lines.append(f"Held back until it is graded and marked: {held_back}")
    return _back(name, *lines, *sending_in_words(done))


@pages.get("/report")
@pages.get("/report/<name>")
@allow(Role.INSTRUCTOR)
def report(name: str | None = None) -> Any:
    names = [_known(name)] if name else site.course.assignments()
    return replies.inert_page(class_report(site.course, names))


@pages.get("/assignments/<name>/similar")
@allow(Role.INSTRUCTOR)
def similar(name: str) -> Any:
    page = similar_page(compare(site.course, [_known(name)]))
    return replies.inert_page(page.encode(errors="replace"))


@pages.get("/marks.csv")
@pages.get("/assignments/<name>/marks.csv")
@allow(Role.INSTRUCTOR)
def export(name: str | None = None) -> Any:
    names = [_known(name)] if name else marked_assignments(site.course)
    wait_for_marks(site.course, names)
    cards = [card for one in names for card in scorecards(site.course, site.gradebook, one)]
    return replies.download(f"{name}-marks.csv" if name else "marks.csv", marks_as_csv(cards))


@pages.post("/assignments/<name>/sheet")
@allow(Role.INSTRUCTOR, takes_files=True)
def export_into(name: str) -> Any:
    column = request.form.get("column", "").strip() or None
    is_provisional = "provisional" in request.form
    wait_for_marks(site.course, [_known(name)])
    filled = fill_sheet(site.course, name, uploaded(), is_provisional, column)
    return render_template("staff_sheet.html.j2", name=name, filled=filled)


@pages.get("/assignments/<name>/students/<student>")
@allow(Role.INSTRUCTOR)
def work(name: str, student: str) -> str:
    card = _card(name, student)
    state = hand_in_state(site.course, site.gradebook, name, student)
    theirs = attempts.attempts_of(site.gradebook, name, state.team)
    return render_template(
        "staff_work.html.j2",
        card=card,
        state=state,
        receipts=[Receipt(attempt, state) for attempt in theirs],
        notebooks=replies.notebooks_of(name),
    )


@pages.get("/assignments/<name>/students/<student>/feedback/<notebook>")
@allow(Role.INSTRUCTOR)
def feedback(name: str, student: str, notebook: str) -> Any:
    return replies.feedback_page(_card(name, student), notebook)


@pages.get("/assignments/<name>/students/<student>/attempts/<int:id_>/files/<path:file>")
@allow(Role.INSTRUCTOR)
def attempt_file(name: str, student: str, id_: int, file: str) -> Any:
    return replies.attempt_file(_attempt(name, student, id_), file)


@pages.post("/assignments/<name>/students/<student>/attempts/<int:id_>/accept")
@allow(Role.INSTRUCTOR)
def accept(name: str, student: str, id_: int) -> Any:
    attempt = _attempt(name, student, id_)
    choose(site.course, site.gradebook, site.settings, attempt, accepted_by=me().id)
    site.queue.wake()
    tell(f"Attempt {id_} counts now. If it is late, an extension lifts the penalty.")
    return redirect(url_for(".work", name=name, student=student), 303)


def _known(name: str) -> str:
    return name if name in site.course.assignments() else abort(404, "No such assignment exists.")


def _card(name: str, student: str) -> Scorecard:
    found = scorecards(site.course, site.gradebook, _known(name), only=[student])
    return found[0] if found else abort(404, "There is no such student.")


def _attempt(name: str, student: str, id_: int) -> attempts.Attempt:
    return attempt_in(hand_in_state(site.course, site.gradebook, _known(name), student), id_)


def _typed_date() -> str | None:
    if "clear" in request.form:
        return None
    return request.form.get("date", "").strip() or abort(400, "Give a date.")


def _words(remarks: Iterable[Any]) -> list[str]:
    return [remark.in_words() for remark in remarks]


def _back(name: str, *lines: str) -> Any:
    if lines:
        tell(*lines)
    return redirect(url_for(".assignment", name=name), 303)
