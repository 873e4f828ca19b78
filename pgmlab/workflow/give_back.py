"""Return the feedback that is final, by each route that the course uses."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from nbgrader.api import Gradebook

from pgmlab.course.folder import Course
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.lti_registration import registration_of
from pgmlab.record.publications import is_on_site
from pgmlab.record.returns import record_return
from pgmlab.record.scorecard import Scorecard
from pgmlab.report.wording import why_not_graded
from pgmlab.transports.exchange.folders import configured_exchange
from pgmlab.transports.exchange.to_feedback import put_feedback
from pgmlab.transports.lms.packing import pack_feedback
from pgmlab.transports.remarks import Sent
from pgmlab.workflow.feedback import refresh_feedback
from pgmlab.workflow.site_marks import wait_for_marks


class Route(Enum):
    ZIP = auto()
    EXCHANGE = auto()
    SITE = auto()
    PLATFORM = auto()  # marks alone, over LTI


@dataclass
class Returned:
    ready: list[Scorecard] = field(default_factory=list)
    held_back: list[Scorecard] = field(default_factory=list)  # `unfinished` says why
    sent: dict[Route, Sent] = field(default_factory=dict)  # empty if nothing was ready


def give_back(
    course: Course,
    name: str,
    zip_to: Path | None = None,
    includes: Callable[[str], bool] = lambda student: True,
    seconds: float = math.inf,
) -> Returned:
    """Refresh the feedback, send it, and record the return. It takes `course.exclusive()`.

    Marks that the platform has not taken within `seconds` are left for the site to send.
    """
    if zip_to:
        course.check_output(zip_to)
    wait_for_marks(course, [name])
    done = Returned()
    for card in refresh_feedback(course, name):
        if includes(card.student) and card.has_work:
            (done.held_back if unfinished(card) else done.ready).append(card)
    if not done.ready:
        return done
    done.sent = send_pages(course, name, done.ready, lambda s: course.feedback(s, name), zip_to)
    with open_gradebook(course) as gradebook:
        if is_on_site(gradebook, name):  # the site reads the record of the return
            done.sent[Route.SITE] = Sent([card.student for card in done.ready])
        if any(sent.students for sent in done.sent.values()):
            record_return(gradebook, name, [card.student for card in done.ready])
        if not zip_to:  # with a zip, the marks go by the platform's sheet
            done.sent |= send_to_platform(course, gradebook, name, seconds)
    return done


def send_to_platform(
    course: Course, gradebook: Gradebook, name: str, seconds: float = math.inf
) -> dict[Route, Sent]:
    """The returned marks, if the site is registered with a learning platform."""
    if registration_of(gradebook) is None:
        return {}
    from pgmlab.workflow.lti_marks import send_marks  # its libraries are slow to load

    return {Route.PLATFORM: send_marks(course, gradebook, name, seconds)}


def send_pages(
    course: Course,
    name: str,
    cards: list[Scorecard],
    folder_of: Callable[[str], Path],
    zip_to: Path | None,
) -> dict[Route, Sent]:
    """The routes that carry pages, early or final. `folder_of` says where a student's are."""
    if zip_to:
        return {Route.ZIP: pack_feedback(course, name, cards, folder_of, zip_to)}
    exchange = configured_exchange(course)
    with open_gradebook(course) as gradebook:
        if is_on_site(gradebook, name) and not (exchange and (exchange.outbound / name).exists()):
            return {}
    return {Route.EXCHANGE: put_feedback(course, name, cards, folder_of)}


def unfinished(card: Scorecard) -> str:
    """What the instructor has yet to do. Unreadable work is finished: its page says why."""
    if card.status == "needs_marking":
        return f"Marking is unfinished. Run `pgmlab mark {card.assignment}`."
    if card.awaits_a_choice:
        return why_not_graded(card)
    if card.cause and card.cause.calls_for_grading:
        return f"{why_not_graded(card)} Run `pgmlab grade {card.assignment}`."
    if card.has_work and not card.record:
        return "It has no feedback yet. Run `pgmlab grade`."
    return ""
