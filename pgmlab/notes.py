"""Repairs and flags, as values. `report.wording` puts them into words."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any


class NoteKind(StrEnum):
    """The values are stored in the gradebook."""

    QUOTED = auto()  # only its words are known, as in a result from format 1
    # Changes to an assignment, told to the staff
    CELL_ADDED = auto()
    CELL_DROPPED = auto()
    CELL_DROPPED_WITH_MARKS = auto()
    CELLS_MOVED = auto()
    POINTS_CHANGED = auto()
    POINTS_BELOW_MARKS = auto()
    RUBRIC_ITEM_KEPT = auto()
    RUBRIC_RESCORED = auto()
    TEXT_CHANGED = auto()
    ASSIGNMENT_RENAMED = auto()
    STUDENT_RENAMED = auto()
    # The files of a release
    HANDED_OUT = auto()
    HELD_AS_SOLUTION = auto()
    HELD_AS_PRIVATE = auto()
    HELD_AS_UNUSED = auto()
    HELD_AS_UNREADABLE = auto()
    HELD_FOR_TESTS = auto()
    # Whose work it is
    IDENTIFIER_BLANK = auto()
    IDENTIFIER_NOT_OWN = auto()
    IDENTIFIER_NOT_OWN_AND_SHARED = auto()
    IDENTIFIER_SHARED = auto()
    GROUP_WORK_TAKEN = auto()
    DRAFT = auto()
    FOLDER_GONE = auto()
    # Finding the file
    FILE_RENAMED = auto()
    FILE_UNREAD = auto()
    CHOSEN_AS_FULLER = auto()
    CHOSEN_BY_NAME = auto()
    CHOSEN_AS_FIRST = auto()
    NOTEBOOK_MISSING = auto()
    NOTEBOOK_BLANK = auto()
    MODULE_FOUND = auto()
    DOCUMENTS = auto()
    # Rebuilding it
    CELLS_PUT_BACK = auto()
    CELLS_RESTORED = auto()
    CELLS_RETYPED = auto()
    CELLS_JOINED = auto()
    CELLS_UNLABELLED = auto()
    CELLS_REORDERED = auto()
    # Running it
    LINE_STOPPED = auto()
    OUT_OF_TIME = auto()
    SYNTAX_ERROR = auto()
    DEFINED_TWICE = auto()
    MARKED_ALONE = auto()
    DEFINED_BELOW = auto()
    TYPO_LEFT_OUT = auto()
    TESTS_CUT_SHORT = auto()
    IDENTIFIER_CHANGED = auto()
    # The release that it came from
    EARLIER_TABLE = auto()
    QUESTION_CHANGED = auto()


@dataclass(frozen=True)
class Note:
    kind: NoteKind
    details: dict[str, Any] = field(default_factory=dict)  # text, numbers and lists of text
    notebook: str = ""  # where the assignment has several
