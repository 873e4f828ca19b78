"""Which feedback may go back to the students."""

from typing import NamedTuple

from pgmlab.course.folder import Course
from pgmlab.record.scorecard import Scorecard
from pgmlab.report.wording import why_not_graded
from pgmlab.workflow.feedback import refresh_feedback


class Ready(NamedTuple):
    final: list[Scorecard]  # their pages are in `course.feedback(student, name)`, up to date
    held_back: dict[str, str]  # why, by student


def ready_feedback(course: Course, name: str) -> Ready:
    """Refresh the feedback first. It takes `course.exclusive()`, so do not hold that."""
    ready = Ready([], {})
    for card in refresh_feedback(course, name):
        if why := unfinished(card):
            ready.held_back[card.student] = why
        elif card.record:
            ready.final.append(card)
        elif card.status != "missing":
            ready.held_back[card.student] = "It has no feedback yet. Run `pgmlab grade`."
    return ready


def unfinished(card: Scorecard) -> str:
    """What the instructor has yet to do. Unreadable work is finished: its page says why."""
    if card.status == "needs_marking":
        return f"Marking is unfinished. Run `pgmlab mark {card.assignment}`."
    if card.awaits_a_choice:
        return why_not_graded(card)
    if card.cause and card.cause.calls_for_grading:
        return f"{why_not_graded(card)} Run `pgmlab grade {card.assignment}`."
    return ""
