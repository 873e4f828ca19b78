"""The record of one submission, for when its mark is disputed."""

from pgmlab.record.scorecard import Scorecard
from pgmlab.report.plain_text import result_as_text
from pgmlab.report.wording import note_in_words, why_not_graded


def provenance(card: Scorecard) -> str:
    heading = f"{card.student}, {card.assignment}: {card.status.replace('_', ' ')}"
    if card.score is not None:
        heading += f", {card.score:g} of {card.max_score:g}"
    result, record = card.result, card.record
    lines = [f"{heading}. {why_not_graded(card)}".strip()]
    if card.work_of:
        lines[0] += f"\nThis is the work of the group {card.group}, from {card.work_of}."
    if result is None or card.awaits_a_choice:
        return lines[0]
    how = "in the sandbox" if record.confined else "UNCONFINED"
    lines.append(f"Graded {how} at {record.graded_at:%Y-%m-%d %H:%M:%S} UTC.")
    lines.append(
        f"Version of the assignment, its grader and the reference: {record.assignment_version}"
    )
    lines += [
        f"File: {path} (SHA-256 {result.file_digests[nb]})" for nb, path in result.files.items()
    ]
    if card.timestamp:
        late = f", {card.seconds_late:.0f} s late" if card.seconds_late else ""
        lines.append(f"Handed in at {card.timestamp} UTC{late}. Penalty: {card.penalty:g}.")
    if result.identifier is not None:
        lines.append(f"Identifier typed: {result.identifier!r}")
    lines += ["", result_as_text(card.assignment, result)]
    lines += [f"Flag: {note_in_words(flag)}" for flag in card.flags]
    for key, cell in card.cells.items():
        if cell.manual is not None:
            review = ", up for review" if cell.is_waiting else ""
            lines.append(f"A person gave {cell.manual:g} of {cell.points:g} on {key}{review}.")
    lines += [f"Comment on {key}: {comment}" for key, comment in card.comments.items()]
    return "\n".join(lines)
