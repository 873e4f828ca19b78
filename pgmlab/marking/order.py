"""Which answer a marker sees next."""

from collections.abc import Container

from pgmlab.record.sheet import Decision, StudentAnswer


def unsettled_blanks(answers: list[StudentAnswer]) -> list[StudentAnswer]:
    return [answer for answer in answers if answer.is_blank and answer.decision == Decision()]


def move(
    answers: list[StudentAnswer], current: str | None, direction: str, taken: Container[str]
) -> StudentAnswer | None:
    """`waiting`, `next` or `previous`, going round. With no `current`, the first that waits.

    It passes over the `taken` students, whose answers other markers have open.
    """

    def to_read(found: list[StudentAnswer]) -> list[StudentAnswer]:
        """Blank answers are settled together, unless one has replaced work that was marked."""
        return [a for a in found if a.student not in taken and (not a.is_blank or a.needs_review)]

    ids = [answer.id for answer in answers]
    if current not in ids:
        return min(to_read(answers), key=lambda answer: not answer.cell.is_waiting, default=None)
    at = ids.index(current)
    others = to_read(answers[at + 1 :] + answers[:at])
    choices = {
        "waiting": [answer for answer in others if answer.cell.is_waiting],
        "next": others,
        "previous": others[::-1],
    }
    return next(iter(choices.get(direction, [])), answers[at])
