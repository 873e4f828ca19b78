"""What the student's pages and the API share: finding what is theirs, and a receipt's words."""

from dataclasses import dataclass
from functools import cached_property

from flask import abort, request

from pgmlab.errors import UserError
from pgmlab.record import attempts
from pgmlab.record.attempt_files import read_upload
from pgmlab.record.attempts import Attempt, State
from pgmlab.record.hand_in_state import HandInState, Obstacle, greatest_penalty, hand_in_state
from pgmlab.record.history import utc_now
from pgmlab.record.publications import on_site
from pgmlab.report.early import EarlyFeedback
from pgmlab.site.access import me
from pgmlab.site.serving import ARRIVED
from pgmlab.site.state import site
from pgmlab.site.words import in_course_zone
from pgmlab.text import duration
from pgmlab.workflow import attempts as workflow

LARGEST_ID = 2**62


def published(typed: str) -> str:
    """An assignment that is not published looks like one that does not exist. `ex03` will do."""
    names = on_site(site.gradebook)
    found = [typed] if typed in names else [n for n in names if n.startswith(f"{typed}_")]
    if len(found) != 1:
        abort(404, "There is no such assignment on the site.")
    return found[0]


def my_hand_in_state(typed: str) -> HandInState:
    return hand_in_state(site.course, site.gradebook, published(typed), me().id)


def attempt_in(state: HandInState, id_: int) -> Attempt:
    """Another's attempt looks like one that does not exist."""
    name, team = state.assignment, state.team
    found = attempts.attempts_of(site.gradebook, name, team, id=min(id_, LARGEST_ID))
    return found[0] if found else abort(404, "You have no such attempt.")


def receive(typed: str) -> tuple[Attempt, bool]:
    """The request's files as an attempt, and whether it is a new one."""
    name = published(typed)
    files = [
        (file.filename, file.stream) for file in request.files.getlist("file") if file.filename
    ]
    attempt, is_new = workflow.hand_in(
        site.course,
        site.gradebook,
        site.settings,
        name=name,
        student=me().id,
        upload=read_upload(files),
        arrived_at=request.environ.get(ARRIVED) or utc_now(),
    )
    site.queue.wake()
    return attempt, is_new


def choose(attempt: Attempt, confirms_late: bool) -> None:
    course, gradebook = site.course, site.gradebook
    workflow.choose(course, gradebook, site.settings, attempt, confirms_late=confirms_late)
    site.queue.wake()


@dataclass
class Receipt:
    """An attempt, as its sender and their group may see it."""

    attempt: Attempt
    state: HandInState

    @cached_property
    def status(self) -> str:
        if self.attempt.state is State.DONE:
            return "done"
        return "grading" if site.queue.is_grading(self.attempt) else "queued"

    @cached_property
    def early(self) -> EarlyFeedback | None:
        stored = self.status == "done" and attempts.early_of(site.gradebook, self.attempt)
        return EarlyFeedback.from_json(stored) if stored else None

    @property
    def files(self) -> dict[str, str]:
        return attempts.files_of(site.gradebook, self.attempt)

    @property
    def counts(self) -> bool:
        return self.state.counts(self.attempt)

    @property
    def seconds_late(self) -> float:
        return self.state.seconds_late(self.attempt.arrived_at)

    @cached_property
    def obstacle(self) -> Obstacle | None:
        return None if self.counts else self.state.obstacle(self.attempt, utc_now())

    @property
    def needs_confirming(self) -> bool:
        return self.obstacle is Obstacle.LATE

    @property
    def waiting(self) -> str:
        """Why no verdict is coming soon; empty if one is, or has come."""
        turn_at = self.attempt.turn_at
        if self.attempt.state is State.PASSED_OVER:
            lost = "gets its mark but no early verdicts" if self.counts else "was not graded"
            return f"It {lost}, as a newer attempt took its place in the queue."
        if self.status == "done" or not turn_at or turn_at <= utc_now():
            return ""
        return (
            f"You have used your ration of {ration_in_words(self.attempt.assignment)}. This one "
            f"is graded in {duration((turn_at - utc_now()).total_seconds())}, unless you hand in "
            "a newer one first."
        )

    @property
    def counting(self) -> str:
        if self.counts:
            return "This attempt counts."
        if self.obstacle is Obstacle.CLOSED:
            return (
                "This attempt does not count. The assignment is closed, "
                "so only your instructor can accept it."
            )
        if self.needs_confirming:
            return (
                "This attempt does not count: your work that was on time still does. "
                "To replace it, confirm that on the site."
            )
        if self.state.is_undecided:
            return "Members of your group handed in different work. None counts until you choose."
        return "This attempt does not count, as other work of yours does."

    @property
    def lateness(self) -> str:
        if not self.seconds_late:
            return ""
        late, moment = f"It is late by {duration(self.seconds_late)}.", self.attempt.arrived_at
        try:
            lost, full = greatest_penalty(site.course, site.gradebook, self.state, moment)
        except UserError:  # a broken rule must not cost them their receipt
            return f"{late} The penalty cannot be worked out just now."
        if not lost:
            return f"{late} The course's rule takes no penalty for that."
        return f"{late} With the penalty, full marks of {full:g} would become {full - lost:g}."

    @property
    def tally(self) -> str:
        """Of the verdicts that are shown anyway."""
        if not self.early:
            if self.attempt.state is State.PASSED_OVER:
                return "No early verdicts" if self.counts else "Not graded"
            return "Waiting" if self.waiting else "Grading"
        if self.early.cause:
            return "Could not be graded"
        statuses = [line.status for line in self.early.criteria]
        failed = sum(status in ("failed", "partial", "malformed") for status in statuses)
        counts = {"passed": statuses.count("passed"), "failed": failed}
        counts["not attempted"] = statuses.count("not_attempted")
        return ", ".join(f"{n} {word}" for word, n in counts.items() if n) or "Received"

    def as_text(self) -> str:
        attempt = self.attempt
        lines = [
            f"Handed in: attempt {attempt.id} at {attempt.assignment}, by {attempt.student}",
            f"Arrived:   {in_course_zone(attempt.arrived_at)}",
            f"Files:     {', '.join(self.files)}",
            f"SHA-256:   {attempt.sha256}",
        ]
        return "\n".join([*lines, f"{self.counting} {self.lateness}".strip()])


def ration_in_words(name: str) -> str:
    period = "a day" if site.settings.is_project(name) else "an hour"
    count = site.settings.ration(name).attempts
    return f"{count} graded attempt{'s' * (count > 1)} {period}"
