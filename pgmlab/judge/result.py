"""What grading one submission found. It is stored in the gradebook as JSON."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pgmlab.notes import Note, NoteKind

# `manual` waits for a person. `partial` is nbgrader's partial credit, in an ordinary test.
CellStatus = Literal["passed", "partial", "failed", "not_attempted", "manual"]


@dataclass
class CellResult:
    """The outcome of one cell that carries points."""

    notebook: str
    name: str
    title: str
    points: float
    status: CellStatus
    score: float | None
    is_test: bool = False
    criterion: str = ""
    kind: str = ""  # of the criterion: function, random, by_hand or choice
    diagnosis: str = ""  # of a failure: named, located, described or case
    message: str = ""
    hint: str = ""
    example: str = ""
    excerpt: list[str] = field(default_factory=list)  # a located line: before, marked, after
    form_error: str = ""  # of a by-hand answer or a choice, in practice: why it cannot be read
    mistake: str = ""
    output_digest: str = ""
    distance: float | None = None  # for the audit; not stored, as JSON has no infinity
    missing: str = ""  # of an ordinary test that lacked a module, name or file: the error's class
    answer_digest: str = ""  # of the work that a person's mark here would rest on

    @property
    def is_lost(self) -> bool:
        """Whether an attempt lost points here."""
        return bool(self.points) and self.status in ("failed", "partial")


@dataclass
class Result:
    cause: str = ""  # why it is not graded; empty if it is
    is_course_fault: bool = False
    is_practice: bool = False  # judged for early feedback: never recorded as a mark
    marks: list[CellResult] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)  # repairs and flags
    files: dict[str, str] = field(default_factory=dict)  # the file graded as each notebook
    file_digests: dict[str, str] = field(default_factory=dict)
    identifier: str | None = None  # as typed; None where no number is personal
    # The rebuilt notebooks and the files beside them go to `autograded/`, not the gradebook.
    notebooks: dict[str, dict[str, Any]] = field(default_factory=dict)
    attached: dict[str, bytes] = field(default_factory=dict)

    @property
    def automatic_score(self) -> float:
        return sum(mark.score or 0 for mark in self.marks)

    def to_json(self) -> dict[str, Any]:
        kept = {name: v for name, v in vars(self).items() if name not in ("notebooks", "attached")}
        kept["notes"] = [vars(note) for note in self.notes]
        return kept | {"marks": [vars(mark) | {"distance": None} for mark in self.marks]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Result":
        result = cls(**data)
        result.marks = [CellResult(**mark) for mark in data["marks"]]
        result.notes = [Note(**note | {"kind": NoteKind(note["kind"])}) for note in data["notes"]]
        return result
