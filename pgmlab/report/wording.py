"""Notes and states in words, for the pages and the commands alike."""

import shlex

from pgmlab.notes import Note, NoteKind
from pgmlab.record.causes import Cause
from pgmlab.record.scorecard import Scorecard

ON_ITS_NUMBERS = " Answers by hand were marked on the numbers that it gave."
NOTES = {
    NoteKind.QUOTED: "{text}",
    NoteKind.IDENTIFIER_BLANK: "The identifier is blank." + ON_ITS_NUMBERS,
    NoteKind.IDENTIFIER_NOT_OWN: "The identifier is not the student's own." + ON_ITS_NUMBERS,
    NoteKind.IDENTIFIER_NOT_OWN_AND_SHARED: (
        "The identifier is not the student's own, and is shared." + ON_ITS_NUMBERS
    ),
    NoteKind.IDENTIFIER_SHARED: (
        "The identifier is shared with another submission." + ON_ITS_NUMBERS
    ),
    NoteKind.GROUP_WORK_TAKEN: "The instructor took {taken}'s work, not that of {others}.",
    NoteKind.FOLDER_GONE: "The work that was graded is no longer in submitted/. Its marks are kept.",
}
CAUSES = {
    Cause.NEW: "It has not been graded yet.",
    Cause.SUBMISSION_CHANGED: "The submission has changed since it was graded.",
    Cause.ASSIGNMENT_CHANGED: "The assignment has changed since it was graded.",
    Cause.MARKS_REMOVED: "Its marks were removed from the gradebook.",
}


def note_in_words(note: Note) -> str:
    details = {
        name: ", ".join(value) if isinstance(value, list) else value
        for name, value in note.details.items()
    }
    return (f"{note.notebook}: " if note.notebook else "") + NOTES[note.kind].format(**details)


def why_not_graded(card: Scorecard) -> str:
    """Empty for work that is graded. A course's fault may quote a grader: it is for staff alone."""
    if card.cause is None:
        return ""
    if card.cause is Cause.GROUP_UNDECIDED:
        command = shlex.join(["pgmlab", "groups", card.assignment, "--take"])
        return (
            f"In the group {card.group}, {' and '.join(card.senders)} handed in different work. "
            f"The instructor picks one, with `{command} STUDENT`."
        )
    if card.cause in (Cause.UNREADABLE, Cause.COURSE_FAULT):
        assert card.result
        return card.result.cause
    return CAUSES[card.cause]
