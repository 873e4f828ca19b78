"""The JSON API that the notebook's cell uses. docs/site-api.md describes it."""

from typing import Any

from flask import Blueprint, request

from pgmlab.record.accounts import Role
from pgmlab.record.attempts import attempts_of
from pgmlab.site.access import allow
from pgmlab.site.handing_in import Receipt, attempt_in, choose, my_hand_in_state, receive
from pgmlab.site.state import site
from pgmlab.site.words import iso

routes = Blueprint("api", __name__, url_prefix="/api")


@routes.get("/assignments/<name>")
@allow(Role.STUDENT)
def assignment(name: str) -> Any:
    state = my_hand_in_state(name)
    theirs = attempts_of(site.gradebook, state.assignment, state.team)
    return {
        "assignment": state.assignment,
        "due": iso(state.due),
        "closes_at": iso(state.closes_at),
        "is_returned": state.is_returned,
        "upload_mb": site.settings.upload_mb,
        "attempts": [attempt.id for attempt in theirs],
        "counted": state.counted.id if state.counted else None,
    }


@routes.post("/attempts/<name>")
@allow(Role.STUDENT, takes_files=True)
def hand_in(name: str) -> Any:
    attempt, is_new = receive(name)
    return _as_json(Receipt(attempt, my_hand_in_state(name))), 201 if is_new else 200


@routes.get("/attempts/<name>/<int:id_>")
@allow(Role.STUDENT)
def attempt(name: str, id_: int) -> Any:
    state = my_hand_in_state(name)
    return _as_json(Receipt(attempt_in(state, id_), state))


@routes.post("/attempts/<name>/<int:id_>/choose")
@allow(Role.STUDENT)
def choose_attempt(name: str, id_: int) -> Any:
    choose(attempt_in(my_hand_in_state(name), id_), request.values.get("late") == "confirmed")
    return attempt(name, id_)


def _as_json(receipt: Receipt) -> dict[str, Any]:
    attempt, early = receipt.attempt, receipt.early
    return {
        "id": attempt.id,
        "assignment": attempt.assignment,
        "student": attempt.student,
        "status": receipt.status,
        "arrived_at": iso(attempt.arrived_at),
        "sha256": attempt.sha256,
        "files": receipt.files,
        "counts": receipt.counts,
        "is_late": receipt.seconds_late > 0,
        "needs_confirming": receipt.needs_confirming,
        "waiting": receipt.waiting or None,
        "receipt": receipt.as_text(),
        "result": early.to_json() if early else None,
        "text": early.as_text() if early else receipt.waiting or "It is still being graded.",
    }
