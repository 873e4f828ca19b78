"""Where each assignment stands, and what to do next. Asking writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import CourseError
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.lti_marks import Unsent, sending_problems, unsent_marks
from pgmlab.record.paper_marks import paper_maxima
from pgmlab.record.publications import handout_files, is_on_site
from pgmlab.record.returns import returned_to
from pgmlab.record.scorecard import Scorecard, Status, scorecards
from pgmlab.transports.exchange.folders import Exchange, configured_exchange
from pgmlab.transports.exchange.from_inbound import uncollected
from pgmlab.transports.exchange.publish import is_up_to_date
from pgmlab.transports.exchange.to_feedback import places
from pgmlab.workflow.feedback import stale_feedback
from pgmlab.workflow.give_back import unfinished
from pgmlab.workflow.release import drifted, released_folder


class Step(Enum):
    CORRECT_SOURCE = auto()
    RELEASE = auto()
    PUBLISH = auto()
    PUBLISH_ON_SITE = auto()
    HAND_OUT = auto()
    WAIT = auto()
    COLLECT = auto()
    CHOOSE_GROUP_WORK = auto()
    GRADE = auto()
    MARK = auto()
    RETURN = auto()
    RETURN_AS_ZIP = auto()
    REPORT = auto()


@dataclass
class AssignmentStatus:
    name: str
    cards: list[Scorecard]
    is_published: bool  # in the exchange
    next_step: Step
    uncollected: list[str] = field(default_factory=list)
    fault: str = ""  # of its source
    on_site: dict[str, bytes] | None = None  # the files that students download there
    returned: set[str] = field(default_factory=set)
    unsent: list[Unsent] = field(default_factory=list)  # to the learning platform

    def students(self, status: Status) -> list[str]:
        return [card.student for card in self.cards if card.status == status]

    @property
    def handed_in(self) -> list[Scorecard]:
        return [card for card in self.cards if card.has_work]

    @property
    def has_begun(self) -> bool:
        return bool(self.handed_in) or self.is_published or self.on_site is not None


def overview(course: Course, names: Sequence[str], in_full: bool = False) -> list[AssignmentStatus]:
    """Reading a source is slow, so that of an assignment not yet begun is read only `in_full`."""
    exchange = configured_exchange(course)
    first_step = Step.PUBLISH if exchange else Step.HAND_OUT
    found = []
    with open_gradebook(course, create=False) as gradebook:
        for name in names:
            is_published = bool(exchange and (exchange.outbound / name).is_dir())
            cards = scorecards(course, gradebook, name)
            found.append(AssignmentStatus(name, cards, is_published, first_step))
            found[-1].returned = set(returned_to(gradebook, name))
            found[-1].unsent = unsent_marks(gradebook, name, cards)
            if is_on_site(gradebook, name):
                found[-1].on_site = handout_files(gradebook, name)
    for status in (status for status in found if in_full or status.has_begun):
        try:
            if exchange and exchange.inbound.is_dir():
                status.uncollected = uncollected(course, exchange, status.name)
            status.next_step = _next_step(course, exchange, status)
        except CourseError as fault:
            status.fault, status.next_step = str(fault), Step.CORRECT_SOURCE
    return found


def unsent_on_paper(course: Course) -> dict[str, list[Unsent]]:
    """A paper has no status of its own, but the learning platform may lack its marks."""
    with open_gradebook(course, create=False) as gradebook:
        names = sorted(sending_problems(gradebook).keys() & paper_maxima(gradebook).keys())
        return {n: unsent_marks(gradebook, n, scorecards(course, gradebook, n)) for n in names}


def _next_step(course: Course, exchange: Exchange | None, status: AssignmentStatus) -> Step:
    if exchange and status.is_published:
        files = released_folder(read_source(course, status.name))
        if not is_up_to_date(exchange, status.name, files):
            return Step.PUBLISH
    if status.on_site and status.on_site != released_folder(read_source(course, status.name)):
        return Step.PUBLISH_ON_SITE
    if drifted(course, [status.name], with_graders=not status.handed_in):
        return Step.RELEASE
    if not status.has_begun:
        return Step.PUBLISH if exchange else Step.HAND_OUT
    if status.on_site and not (status.uncollected or status.handed_in):
        return Step.WAIT
    if status.uncollected or not status.handed_in:
        return Step.COLLECT
    if any(card.awaits_a_choice for card in status.cards):
        return Step.CHOOSE_GROUP_WORK
    if any(card.cause and unfinished(card) for card in status.cards):
        return Step.GRADE
    if status.students("needs_marking"):
        return Step.MARK
    if status.unsent:
        return Step.RETURN
    if status.on_site and not status.is_published:
        is_returned = all(card.student in status.returned for card in status.handed_in)
        return Step.REPORT if is_returned else Step.RETURN
    if not (exchange and status.is_published):
        return Step.RETURN_AS_ZIP
    return Step.REPORT if _is_returned(course, exchange, status) else Step.RETURN


def _is_returned(course: Course, exchange: Exchange, status: AssignmentStatus) -> bool:
    return not stale_feedback(course, status.name, status.cards) and all(
        place.exists() and place.read_bytes() == page.read_bytes()
        for card in status.cards
        for page, place in places(course, exchange, card).items()
    )
