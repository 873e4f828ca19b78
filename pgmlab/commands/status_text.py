"""The status of a course, in words."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pgmlab.record.lti_marks import Unsent
from pgmlab.report.wording import note_in_words, why_not_graded, why_unsent
from pgmlab.text import counted
from pgmlab.workflow.status import AssignmentStatus, Step

MOST_NAMES = 12  # in one list, unless the assignment was asked for by name
STEPS = {
    Step.CORRECT_SOURCE: "correct it, then pgmlab release {name}",
    Step.RELEASE: "pgmlab release {name}",
    Step.PUBLISH: "pgmlab release {name} --publish",
    Step.PUBLISH_ON_SITE: "pgmlab release {name} --site",
    Step.WAIT: "pgmlab serve, and wait for work to come in",
    Step.HAND_OUT: "pgmlab release {name} --zip, and later: pgmlab collect {name} DOWNLOAD",
    Step.COLLECT: "pgmlab collect {name}",
    Step.CHOOSE_GROUP_WORK: "pgmlab groups {name} --take STUDENT",
    Step.GRADE: "pgmlab grade {name}",
    Step.MARK: "pgmlab mark {name}",
    Step.RETURN: "pgmlab return {name}",
    Step.RETURN_AS_ZIP: "pgmlab return {name} --zip feedback.zip",
    Step.REPORT: "pgmlab report {name} (the feedback is returned)",
}


def status_text(found: Sequence[AssignmentStatus], in_full: bool) -> str:
    most = None if in_full else MOST_NAMES
    parts = ["\n  ".join(_lines(status, most)) for status in found if in_full or status.has_begun]
    if idle := [status for status in found if not (in_full or status.has_begun)]:
        label = "Not published" if idle[0].next_step is Step.PUBLISH else "Nothing handed in"
        parts.append(f"{label}: {', '.join(s.name for s in idle)}\n  {_next(idle[0])}")
    return "\n\n".join(parts) or "There is no assignment in source/."


def _lines(status: AssignmentStatus, most: int | None) -> Iterator[str]:
    cards, finished = status.cards, len(status.students("graded"))
    yield f"{status.name}: {len(status.handed_in)} handed in, {finished} graded in full"
    if status.fault:
        yield f"The source is at fault: {status.fault}"
    else:
        missing = [s for s in status.students("missing") if s not in status.uncollected]
        yield from _listed("Not collected yet", status.uncollected, most)
        yield from _listed("Missing", missing, most)
        yield from _listed("Excused", [card.student for card in cards if card.is_excused], most)
        yield from _explained("Not graded", ((c.student, why_not_graded(c)) for c in cards), most)
        yield from _listed("Waiting for marking", status.students("needs_marking"), most)
        yield from _listed("Late", [card.student for card in cards if card.seconds_late], most)
        flags = ((card.student, note_in_words(note)) for card in cards for note in card.notes)
        yield from _explained("Flagged", flags, most)
    yield from unsent_lines(status.unsent, most)
    yield _next(status)


def unsent_lines(unsent: Sequence[Unsent], most: int | None = MOST_NAMES) -> Iterator[str]:
    reasons = ((mark.student, why_unsent(mark)) for mark in unsent)
    return _explained("Marks still unsent to the platform", reasons, most)


def _next(status: AssignmentStatus) -> str:
    return f"Next: {STEPS[status.next_step].format(name=shlex.quote(status.name))}"


def _listed(label: str, students: Sequence[str], most: int | None) -> Iterator[str]:
    if students:
        yield f"{label} ({len(students)}): {_names(students, most)}"


def _explained(label: str, reasons: Iterable[tuple[str, str]], most: int | None) -> Iterator[str]:
    by_reason = defaultdict(list)
    for student, reason in reasons:
        if reason:
            by_reason[" ".join(reason.split())].append(student)
    if by_reason:
        yield f"{label} ({len(set().union(*by_reason.values()))}):"
    shown = list(by_reason)[:most]
    for reason in shown:
        yield f"  {_names(by_reason[reason], most)}: {reason}"
    if rest := len(by_reason) - len(shown):
        yield f"  and {counted(rest, 'more reason')}"


def _names(students: Sequence[str], most: int | None) -> str:
    shown = students[:most]
    rest = len(students) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")
