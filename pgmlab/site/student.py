"""The student's pages."""

from typing import Any

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for

from pgmlab.limits import MB
from pgmlab.record.accounts import Role
from pgmlab.record.attempts import attempts_of, storage_used
from pgmlab.record.hand_in_state import HandInState, hand_in_state
from pgmlab.record.history import utc_now
from pgmlab.record.marking_requests import ask_for_regrade, regrade_requests
from pgmlab.record.publications import handout_files, on_site
from pgmlab.record.recorder import cell_key
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.site import replies
from pgmlab.site.access import allow, me, public
from pgmlab.site.handing_in import (
    Receipt,
    attempt_in,
    choose,
    my_hand_in_state,
    ration_in_words,
    receive,
)
from pgmlab.site.handouts import handout
from pgmlab.site.hub_signin import to_the_hub
from pgmlab.site.state import site

LISTED = 20  # attempts on one page
pages = Blueprint("student", __name__)


@pages.get("/")
@public
def home() -> Any:
    if g.account is None:
        return to_the_hub() or render_template("signin.html.j2", other=None)
    if me().role is not Role.STUDENT:
        return redirect(url_for("marking.page" if me().role is Role.MARKER else "staff.home"))
    states = [
        hand_in_state(site.course, site.gradebook, name, me().id)
        for name in on_site(site.gradebook)
    ]
    rows = [(state, _returned_card(state)) for state in states]
    return render_template("home.html.j2", rows=rows, now=utc_now())


@pages.get("/assignments/<name>")
@allow(Role.STUDENT)
def assignment(name: str) -> str:
    state = my_hand_in_state(name)
    name, card = state.assignment, _returned_card(state)
    first = max(0, request.args.get("from", 0, type=int))
    theirs = attempts_of(site.gradebook, name, state.team)
    asked = regrade_requests(site.gradebook, assignment=name) if card else []
    return render_template(
        "assignment.html.j2",
        state=state,
        now=utc_now(),
        receipts=[Receipt(attempt, state) for attempt in theirs[first : first + LISTED]],
        older=first + LISTED if len(theirs) > first + LISTED else None,
        ration=ration_in_words(name),
        used_mb=storage_used(site.gradebook, me().id) / MB,
        card=card,
        notebooks=replies.notebooks_of(name),
        questions=_questions(card) if card else {},
        requests=[one for one in asked if one.student in state.team],
    )


@pages.get("/assignments/<name>/download")
@allow(Role.STUDENT)
def download(name: str) -> Any:
    name = my_hand_in_state(name).assignment
    released = handout_files(site.gradebook, name)
    return replies.download(*handout(name, released, me().id, replies.own_address()))


@pages.post("/assignments/<name>/attempts")
@allow(Role.STUDENT, takes_files=True)
def hand_in(name: str) -> Any:
    attempt, is_new = receive(name)
    if not is_new:
        flash("These are the same files as in this earlier attempt, so no new one was added.")
    return redirect(url_for(".attempt", name=attempt.assignment, id_=attempt.id), 303)


@pages.get("/assignments/<name>/attempts/<int:id_>")
@allow(Role.STUDENT)
def attempt(name: str, id_: int) -> str:
    state = my_hand_in_state(name)
    return render_template("attempt.html.j2", receipt=Receipt(attempt_in(state, id_), state))


@pages.get("/assignments/<name>/attempts/<int:id_>/files/<path:file>")
@allow(Role.STUDENT)
def attempt_file(name: str, id_: int, file: str) -> Any:
    return replies.attempt_file(attempt_in(my_hand_in_state(name), id_), file)


@pages.post("/assignments/<name>/attempts/<int:id_>/choose")
@allow(Role.STUDENT)
def choose_attempt(name: str, id_: int) -> Any:
    choose(attempt_in(my_hand_in_state(name), id_), request.form.get("late") == "confirmed")
    return redirect(url_for(".attempt", name=name, id_=id_), 303)


@pages.get("/assignments/<name>/feedback/<notebook>")
@allow(Role.STUDENT)
def feedback(name: str, notebook: str) -> Any:
    return replies.feedback_page(_required_card(my_hand_in_state(name)), notebook)


@pages.post("/assignments/<name>/requests")
@allow(Role.STUDENT)
def ask_again(name: str) -> Any:
    card, question = _required_card(my_hand_in_state(name)), request.form["question"]
    if question not in _questions(card):
        abort(400, "Choose one of the criteria of your feedback.")
    ask_for_regrade(site.gradebook, card.assignment, question, me().id, request.form["text"])
    flash("Your request is sent. The reply will be on this page.")
    return redirect(url_for(".assignment", name=name), 303)


@pages.get("/math.css")
@public
def math_style() -> Any:
    """It holds a font, so it is fetched once and not with each page."""
    headers = {"Content-Type": "text/css", "Cache-Control": "max-age=86400"}
    return render_template("math.css"), headers


def _returned_card(state: HandInState) -> Scorecard | None:
    """The only way from a student's page to a mark."""
    if not state.is_returned:
        return None
    found = scorecards(site.course, site.gradebook, state.assignment, only=[state.student])
    return next(iter(found), None)


def _required_card(state: HandInState) -> Scorecard:
    return _returned_card(state) or abort(404, "Your work has not been returned yet.")


def _questions(card: Scorecard) -> dict[str, str]:
    """The title of each criterion, by its key."""
    marks = card.result.marks if card.result and not card.cause else []
    return {cell_key(m.notebook, m.name): m.title.replace("`", "") for m in marks if m.points}
