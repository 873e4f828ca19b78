"""What a grading run tells the instructor."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from pgmlab.notes import NoteKind
from pgmlab.record.causes import Cause
from pgmlab.record.scorecard import Scorecard, Status
from pgmlab.report.wording import note_in_words, why_not_graded
from pgmlab.text import table
from pgmlab.workflow.grade import Outcome

STATUSES = [status for status in get_args(Status) if status != "excused"]


def summary(outcomes: Sequence[Outcome]) -> str:
    active = [outcome for outcome in outcomes if outcome.scorecards]
    if not active:
        return "Nothing to grade. Work goes in submitted/<student>/<assignment>/."
    header = ["assignment", "graded now", "unchanged", *(s.replace("_", " ") for s in STATUSES)]
    lines = [line for outcome in active for line in _details(outcome)]
    lines.append(table([*header, "mean"], map(_row, active)))
    for outcome in active:
        lines += [f"\nThe course is at fault in {outcome.name}: {f}" for f in outcome.faults]
    return "\n".join(lines)


def _row(outcome: Outcome) -> list[object]:
    counts = Counter(card.status for card in outcome.scorecards)
    scores = [score for card in outcome.scorecards if (score := card.score) is not None]
    handed_in = sum(card.own.handed_in is not None for card in outcome.scorecards)
    mean = f"{sum(scores) / len(scores):.1f}/{outcome.scorecards[0].max_score:g}" if scores else "-"
    now = len(outcome.graded_now)
    return [
        outcome.name,
        now,
        max(0, handed_in - now),
        *(counts[status] for status in STATUSES),
        mean,
    ]


def _details(outcome: Outcome) -> list[str]:
    lines = [f"  {note_in_words(change)}" for change in outcome.changes]
    for card in outcome.scorecards:
        lines += [f"  {card.student}: {told}" for told in _about(card, outcome)]
    return [outcome.name, *lines, ""] if lines else []


def _about(card: Scorecard, outcome: Outcome) -> Iterator[str]:
    result, before = card.result, outcome.scores_before.get(card.student)
    if card.cause:
        cause = (
            "The course is at fault." if card.cause is Cause.COURSE_FAULT else why_not_graded(card)
        )
        yield f"NOT GRADED{'' if before is None else f' (was {before:g})'}. {cause}"
    elif result and card.is_own_work and card.student in outcome.graded_now:
        if before is not None and before != result.automatic_score:
            yield f"the automatic score moved from {before:g} to {result.automatic_score:g}."
        yield from map(note_in_words, card.notes)
    else:
        yield from (note_in_words(n) for n in card.notes if n.kind is NoteKind.FOLDER_GONE)
    for key, cell in card.cells.items():
        if cell.is_under_review and card.is_own_work and not card.cause:
            yield f"review the mark on {key}: the answer under it has changed."
