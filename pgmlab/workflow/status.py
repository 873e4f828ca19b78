"""Where each assignment stands, and the next command to run."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import CourseError
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import Scorecard, scorecards
from pgmlab.report.wording import note_in_words, why_not_graded
from pgmlab.text import counted
from pgmlab.transports.exchange.folders import Exchange, configured_exchange
from pgmlab.transports.exchange.from_inbound import uncollected
from pgmlab.transports.exchange.give_back import places
from pgmlab.transports.exchange.publish import is_up_to_date
from pgmlab.workflow.feedback import refresh_feedback
from pgmlab.workflow.give_back import unfinished
from pgmlab.workflow.release import drifted, released_folder

MOST_NAMES = 12  # in one list, unless the assignment was asked for by name


def status(course: Course, names: Sequence[str], in_full: bool) -> str:
    exchange = configured_exchange(course)
    with open_gradebook(course) as gradebook:
        weeks = [
            _Week(course, exchange, n, scorecards(course, gradebook, n), in_full) for n in names
        ]
    begun = [week for week in weeks if in_full or week.has_begun]
    parts = ["\n  ".join(week.lines()) for week in begun]
    if idle := [week.name for week in weeks if not (in_full or week.has_begun)]:
        way = "--publish" if exchange else "--zip"
        parts.append(
            f"{'Not published' if exchange else 'Nothing handed in'}: {', '.join(idle)}\n"
            f"  Next: pgmlab release {shlex.quote(idle[0])} {way}"
        )
    return "\n\n".join(parts) or "There is no assignment in source/."


@dataclass
class _Week:
    course: Course
    exchange: Exchange | None
    name: str
    found: list[Scorecard]
    in_full: bool

    @property
    def handed_in(self) -> list[Scorecard]:
        return [card for card in self.found if card.status != "missing"]

    @property
    def is_published(self) -> bool:
        return bool(self.exchange and (self.exchange.outbound / self.name).is_dir())

    @property
    def has_begun(self) -> bool:
        return bool(self.handed_in) or self.is_published

    def lines(self) -> Iterator[str]:
        finished = sum(card.status == "graded" for card in self.found)
        yield f"{self.name}: {len(self.handed_in)} handed in, {finished} graded in full"
        try:
            is_released = not drifted(self.course, [self.name])
            arrived = self._arrived()
        except CourseError as fault:
            yield f"The source is at fault: {fault}"
            yield f"Next: correct it, then pgmlab release {shlex.quote(self.name)}"
            return
        missing = [s for s in self._with("missing") if s not in arrived]
        yield from self._listed("Not collected yet", arrived)
        yield from self._listed("Missing", missing)
        yield from self._explained(
            "Not graded", ((s.student, why_not_graded(s)) for s in self.found)
        )
        yield from self._listed("Waiting for marking", self._with("needs_marking"))
        yield from self._listed("Late", [s.student for s in self.found if s.seconds_late])
        flags = ((s.student, note_in_words(note)) for s in self.found for note in s.notes)
        yield from self._explained("Flagged", flags)
        yield f"Next: pgmlab {self._next(is_released, bool(arrived))}"

    def _next(self, is_released: bool, has_arrivals: bool) -> str:
        name = shlex.quote(self.name)
        if self.exchange and self.is_published:
            files = released_folder(read_source(self.course, self.name))
            if not is_up_to_date(self.exchange, self.name, files):
                return f"release {name} --publish"
        if not is_released:
            return f"release {name}"
        if not self.has_begun:
            return f"release {name} --publish" if self.exchange else self._hand_out(name)
        if has_arrivals or not self.handed_in:
            return f"collect {name}"
        if any(card.awaits_a_choice for card in self.found):
            return f"groups {name} --take STUDENT"
        if any(card.cause and unfinished(card) for card in self.found):
            return f"grade {name}"
        if self._with("needs_marking"):
            return f"mark {name}"
        if not self.is_published:
            return f"return {name} --zip feedback.zip"
        return (
            f"report {name} (the feedback is returned)" if self._is_returned() else f"return {name}"
        )

    @staticmethod
    def _hand_out(name: str) -> str:
        return f"release {name} --zip, and later: pgmlab collect {name} DOWNLOAD"

    def _arrived(self) -> list[str]:
        if self.exchange and self.exchange.inbound.is_dir():
            return uncollected(self.course, self.exchange, self.name)
        return []

    def _is_returned(self) -> bool:
        assert self.exchange
        return all(
            place.exists() and place.read_bytes() == page.read_bytes()
            for card in refresh_feedback(self.course, self.name)
            for page, place in places(self.course, self.exchange, card).items()
        )

    def _with(self, status: str) -> list[str]:
        return [card.student for card in self.found if card.status == status]

    def _listed(self, label: str, students: Sequence[str]) -> Iterator[str]:
        if students:
            yield f"{label} ({len(students)}): {self._names(students)}"

    def _explained(self, label: str, reasons: Iterable[tuple[str, str]]) -> Iterator[str]:
        by_reason = defaultdict(list)
        for student, reason in reasons:
            if reason:
                by_reason[" ".join(reason.split())].append(student)
        if by_reason:
            yield f"{label} ({len(set().union(*by_reason.values()))}):"
        shown = list(by_reason)[: None if self.in_full else MOST_NAMES]
        for reason in shown:
            yield f"  {self._names(by_reason[reason])}: {reason}"
        if rest := len(by_reason) - len(shown):
            yield f"  and {counted(rest, 'more reason')}"

    def _names(self, students: Sequence[str]) -> str:
        if self.in_full or len(students) <= MOST_NAMES:
            return ", ".join(students)
        return f"{', '.join(students[:MOST_NAMES])} and {len(students) - MOST_NAMES} more"
