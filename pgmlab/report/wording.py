"""Notes and states in words, for the pages and the commands alike."""

import shlex
from typing import TYPE_CHECKING

from pgmlab.notes import Note, NoteKind
from pgmlab.record.causes import Cause

if TYPE_CHECKING:  # workers render early feedback, and must not load nbgrader
    from pgmlab.record.lti_marks import Unsent
    from pgmlab.record.scorecard import Scorecard

ON_ITS_NUMBERS = " Answers by hand were marked on the numbers that it gave."
CHOSEN = "'{path}' was graded rather than {paths}: "
MOST_LISTED = 6
NOTES = {
    NoteKind.QUOTED: "{text}",
    NoteKind.CELL_ADDED: "'{cell}' is new, and worth {points:g}.",
    NoteKind.CELL_DROPPED: "'{cell}' is dropped.",
    NoteKind.CELL_DROPPED_WITH_MARKS: (
        "'{cell}' is dropped. Its {marks} marks or comments return if it does."
    ),
    NoteKind.CELLS_MOVED: "The questions of {old} are now in {new}. Their marks went with them.",
    NoteKind.RUBRIC_ITEM_KEPT: (
        "'{cell}' no longer has the rubric item '{item}'. It still counts in {hand_marks}: "
        "change that in `pgmlab mark`."
    ),
    NoteKind.RUBRIC_RESCORED: "The rubric of '{cell}' rescored {hand_marks}.",
    NoteKind.POINTS_CHANGED: "'{cell}' is worth {new:g}, not {old:g}.",
    NoteKind.POINTS_BELOW_MARKS: (
        "'{cell}' is worth {new:g}, not {old:g}. Marks above that are up for review: {marks}."
    ),
    NoteKind.TEXT_CHANGED: "The text of '{cell}' has changed.",
    NoteKind.ASSIGNMENT_RENAMED: "It was called {old}. Its marks, dates and groups came with it.",
    NoteKind.STUDENT_RENAMED: "The work of {old} is now in the folder of {new}. So are its marks.",
    NoteKind.IDENTIFIER_BLANK: "The identifier is blank." + ON_ITS_NUMBERS,
    NoteKind.IDENTIFIER_NOT_OWN: "The identifier is not the student's own." + ON_ITS_NUMBERS,
    NoteKind.IDENTIFIER_NOT_OWN_AND_SHARED: (
        "The identifier is not the student's own, and is shared." + ON_ITS_NUMBERS
    ),
    NoteKind.IDENTIFIER_SHARED: (
        "The identifier is shared with another submission." + ON_ITS_NUMBERS
    ),
    NoteKind.DRAFT: "This work is a draft in Moodle: it was never submitted for grading.",
    NoteKind.GROUP_WORK_TAKEN: "The instructor took {taken}'s work, not that of {others}.",
    NoteKind.FOLDER_GONE: (
        "The work that was graded is no longer in submitted/. Its marks are kept."
    ),
    NoteKind.HANDED_OUT: "Handed out: {files}.",
    NoteKind.HELD_AS_SOLUTION: "Held back, for holding part of a solution or hidden test: {files}.",
    NoteKind.HELD_AS_PRIVATE: "Held back, for `solution` or `hidden` in the name: {files}.",
    NoteKind.HELD_AS_UNUSED: "Held back, as code or backups that no notebook names: {files}.",
    NoteKind.HELD_AS_UNREADABLE: "Held back, as the content cannot be checked: {files}.",
    NoteKind.HELD_FOR_TESTS: "Held back, for the hidden tests alone: {files}.",
    NoteKind.FILE_RENAMED: "'{path}' was graded as {expected}.",
    NoteKind.FILE_UNREAD: "{cause}",
    NoteKind.CHOSEN_AS_FULLER: CHOSEN + "it holds more answers.",
    NoteKind.CHOSEN_BY_NAME: CHOSEN + "it has the expected name, and holds as many answers.",
    NoteKind.CHOSEN_AS_FIRST: (
        CHOSEN + "they hold as many answers, and it comes first by folder and name."
    ),
    NoteKind.NOTEBOOK_MISSING: "{expected} was not handed in, so it counts as blank.",
    NoteKind.NOTEBOOK_BLANK: "The notebook is blank. Was it saved before it was handed in?",
    NoteKind.MODULE_FOUND: "'{path}' was imported as {module}.",
    NoteKind.DOCUMENTS: "Also handed in, for the marker to read: {documents}.",
    NoteKind.CELLS_PUT_BACK: "Missing cells were put back: {cells}.",
    NoteKind.CELLS_RESTORED: (
        "Read-only cells differed from the course's, and were restored: {cells}."
    ),
    NoteKind.CELLS_RETYPED: "Cells had changed type, and were changed back: {cells}.",
    NoteKind.CELLS_JOINED: "Cells were copied or split, and were put together: {cells}.",
    NoteKind.CELLS_UNLABELLED: (
        "Answers were found by their place or their names, as the cells had lost their labels: "
        "{cells}."
    ),
    NoteKind.CELLS_REORDERED: "Cells were out of order, and were run in the course's order.",
    NoteKind.LINE_STOPPED: "Line {line} of {place} {reason}, so the notebook was run without it.",
    NoteKind.OUT_OF_TIME: "The notebook used up its time, so some of its code was left out.",
    NoteKind.SYNTAX_ERROR: "There is a syntax error in {place}, so it did not run.",
    NoteKind.DEFINED_TWICE: "`{name}` is defined more than once. The later definition was marked.",
    NoteKind.DEFINED_BELOW: (
        "`{name}` is defined again further down the notebook, and does better there. "
        "That version was marked."
    ),
    NoteKind.TYPO_LEFT_OUT: "There is a syntax error in {place}. The other lines were run.",
    NoteKind.TESTS_CUT_SHORT: (
        "Other code had used up much of the notebook's time, so these were stopped early: {cells}."
    ),
    NoteKind.IDENTIFIER_CHANGED: (
        "The identifier changes partway through the notebook. The first one was used throughout."
    ),
    NoteKind.EARLIER_TABLE: (
        "The notebook comes from an earlier release, and was marked on the numbers that it holds."
    ),
    NoteKind.QUESTION_CHANGED: (
        "These questions have changed since this notebook was handed out, "
        "so a person marks them: {cells}."
    ),
    NoteKind.MARKED_ALONE: (
        "Other code in the notebook disturbed answers that work by themselves, "
        "so these were marked without it: {cells}."
    ),
}
CAUSES = {
    Cause.NEW: "It has not been graded yet.",
    Cause.SUBMISSION_CHANGED: "The submission has changed since it was graded.",
    Cause.ASSIGNMENT_CHANGED: "The assignment has changed since it was graded.",
    Cause.MARKS_REMOVED: "Its marks were removed from the gradebook.",
}


def note_in_words(note: Note) -> str:
    details = {name: _detail(name, value) for name, value in note.details.items()}
    return (f"{note.notebook}: " if note.notebook else "") + NOTES[note.kind].format(**details)


def _detail(name: str, value: object) -> object:
    if name == "place":  # a cell's name, or None for a cell that the student added
        named = f"the cell '{value}'" if value else "one of the course's cells"
        return "a cell that you added" if value is None else named
    if name == "hand_marks":
        return f"{value} mark{'' if value == 1 else 's'}"
    if not isinstance(value, list):
        return value
    if name == "files":  # of a release, where each one matters
        return ", ".join(value)
    items = [f"'{item}'" if name == "paths" else item for item in value]
    items = [item or "a cell of the statement" for item in items]
    more = len(items) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def why_not_graded(card: "Scorecard") -> str:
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


def why_unsent(mark: "Unsent") -> str:
    if mark.sub is None:
        return mark.problem or "No user of the platform is matched to them yet."
    return mark.problem or "It has changed since the last sending."


def unsent_by_reason(marks: "list[Unsent]") -> dict[str, list[str]]:
    students: dict[str, list[str]] = {}
    for mark in marks:
        students.setdefault(why_unsent(mark), []).append(mark.student)
    return students
