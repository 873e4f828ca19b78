"""Why work that was handed in has no score."""

from enum import Enum, auto


class Cause(Enum):
    NEW = auto()
    SUBMISSION_CHANGED = auto()
    ASSIGNMENT_CHANGED = auto()
    MARKS_REMOVED = auto()
    COURSE_FAULT = auto()
    UNREADABLE = auto()
    GROUP_UNDECIDED = auto()

    @property
    def calls_for_grading(self) -> bool:
        """The other two wait for a student's new file, and for the instructor's choice."""
        return self not in (Cause.UNREADABLE, Cause.GROUP_UNDECIDED)
