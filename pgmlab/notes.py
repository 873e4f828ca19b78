"""Repairs and flags, as values. `report.wording` puts them into words."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any


class NoteKind(StrEnum):
    """The values are stored in the gradebook."""

    QUOTED = auto()  # only its words are known, as in a result from format 1
    IDENTIFIER_BLANK = auto()
    IDENTIFIER_NOT_OWN = auto()
    IDENTIFIER_NOT_OWN_AND_SHARED = auto()
    IDENTIFIER_SHARED = auto()
    GROUP_WORK_TAKEN = auto()
    FOLDER_GONE = auto()


@dataclass(frozen=True)
class Note:
    kind: NoteKind
    details: dict[str, Any] = field(default_factory=dict)  # text, numbers and lists of text
    notebook: str = ""  # where the assignment has several
