"""What a student may see of a result before the work is returned.

Every route shows an `EarlyFeedback`, never the result itself, so this module alone decides what
is withheld. It copies what is allowed: a new field of a result stays hidden until it is named here.
"""

import textwrap
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from markupsafe import Markup

from pgmlab.assignment import Assignment, Cell
from pgmlab.errors import CourseError
from pgmlab.judge.options import Options
from pgmlab.judge.result import CellResult, Result
from pgmlab.notes import NoteKind
from pgmlab.report.pages import render
from pgmlab.report.plain_text import diagnosis_as_text
from pgmlab.report.verdicts import COURSE_FAULT, VERDICTS
from pgmlab.report.wording import note_in_words

Shows = Literal["nothing", "verdicts", "everything"]
STRICTEST_FIRST: tuple[Shows, ...] = ("nothing", "verdicts", "everything")
SETTING = "early_feedback"  # under `pgmlab`, in a source notebook's metadata
# These say how the files were read. Other notes can depend on whether an answer is right.
HARMLESS_NOTES: set[NoteKind] = {
    NoteKind.FILE_RENAMED,
    NoteKind.FILE_UNREAD,
    NoteKind.CHOSEN_AS_FULLER,
    NoteKind.CHOSEN_BY_NAME,
    NoteKind.CHOSEN_AS_FIRST,
    NoteKind.NOTEBOOK_MISSING,
    NoteKind.NOTEBOOK_BLANK,
    NoteKind.MODULE_FOUND,
    NoteKind.DOCUMENTS,
    NoteKind.CELLS_PUT_BACK,
    NoteKind.CELLS_RESTORED,
    NoteKind.CELLS_RETYPED,
    NoteKind.CELLS_JOINED,
    NoteKind.CELLS_UNLABELLED,
    NoteKind.CELLS_REORDERED,
    NoteKind.SYNTAX_ERROR,
}


@dataclass(frozen=True)
class EarlyLine:
    """One cell with points."""

    notebook: str
    name: str
    title: str
    points: float
    status: str  # a key of `VERDICTS`
    is_provisional: bool = False  # judged on practice inputs: the mark may differ
    score: float | None = None  # only where everything is shown
    diagnosis: str = ""
    message: str = ""
    hint: str = ""
    example: str = ""
    excerpt: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class EarlyFeedback:
    assignment: str
    shows: Shows
    cause: str = ""  # why it could not be graded
    criteria: list[EarlyLine] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    score: float | None = None  # automatic points, only where everything is shown
    max_score: float | None = None

    @property
    def summary(self) -> str:
        if self.cause:
            return f"Your work could not be graded. {self.cause}"
        if self.shows == "nothing":
            return "Your work could be read. Results are shown once it is returned."
        if self.score is not None:
            return f"{self.score:g} of {self.max_score:g} automatic points."
        return (
            "This is early feedback, not a mark. Numbers worked out by hand, choices and "
            "orderings are checked for their form only."
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "EarlyFeedback":
        data = data | {"criteria": [EarlyLine(**line) for line in data["criteria"]]}
        return cls(**data)

    def as_text(self) -> str:
        parts = [f"{self.assignment}: {self.summary}"]
        for line in self.criteria:
            label = " (provisional)" if line.is_provisional else ""
            parts.append(f"{VERDICTS[line.status]:<15}{line.title}{label}")
            if told := diagnosis_as_text(line):
                parts.append(textwrap.indent(told, " " * 15))
        return "\n".join([*parts, *(f"Note: {note}" for note in self.notes)])

    def as_html(self) -> Markup:
        """A part of a page, to be styled by `page.css`."""
        return Markup(render("early.html.j2", early=self))

    def as_page(self, student: str) -> str:
        return render("early_page.html.j2", early=self, student=student)


def shown_early(assignment: Assignment) -> Shows:
    """The strictest setting of its notebooks. A notebook without one follows the others."""
    settings = [notebook.metadata.get("pgmlab", {}) for notebook in assignment.notebooks]
    chosen = [setting[SETTING] for setting in settings if SETTING in setting]
    for value in chosen:
        if value not in STRICTEST_FIRST:
            raise CourseError(
                f"In the metadata of {assignment.name}, `{SETTING}` is {value!r}. "
                f"Allowed: {', '.join(STRICTEST_FIRST)}."
            )
    return next((shows for shows in STRICTEST_FIRST if shows in chosen), "verdicts")


def early_options(assignment: Assignment) -> Options:
    """How to judge work whose result goes to `early_feedback`."""
    shows = shown_early(assignment)
    return Options(practice=shows != "everything", explain=shows != "nothing")


def early_feedback(assignment: Assignment, result: Result) -> EarlyFeedback:
    shows = shown_early(assignment)
    early = EarlyFeedback(assignment.name, shows)
    if result.cause:  # a fault's own words may quote a grader
        return replace(early, cause=COURSE_FAULT if result.is_course_fault else result.cause)
    if shows == "nothing":
        return early
    marks = [mark for mark in result.marks if mark.points]
    if shows == "everything":
        return replace(
            early,
            criteria=[replace(_in_full(mark), score=mark.score) for mark in marks],
            notes=list(map(note_in_words, result.notes)),
            score=result.automatic_score,
            max_score=assignment.automatic_points,
        )
    cells = {(nb.name, cell.name): cell for nb in assignment.notebooks for cell in nb.cells}
    return replace(
        early,
        criteria=[_line(m, cells.get((m.notebook, m.name)), result.is_practice) for m in marks],
        notes=[note_in_words(note) for note in result.notes if note.kind in HARMLESS_NOTES],
    )


def _line(mark: CellResult, cell: Cell | None, is_practice: bool) -> EarlyLine:
    withheld = EarlyLine(mark.notebook, mark.name, mark.title, mark.points, "withheld")
    if not mark.is_test or mark.kind == "function":
        return _in_full(mark)
    if mark.kind == "random" and is_practice:
        return replace(_in_full(mark), is_provisional=True)
    if mark.kind in ("by_hand", "choice"):
        if mark.form_error:
            return replace(withheld, status="malformed", message=mark.form_error)
        if mark.status == "not_attempted":
            return replace(withheld, status="not_attempted")
        return replace(withheld, status="received")
    hides_nothing = cell is not None and cell.link is None and cell.source == cell.released
    return _in_full(mark) if hides_nothing else withheld


def _in_full(mark: CellResult) -> EarlyLine:
    line = EarlyLine(mark.notebook, mark.name, mark.title, mark.points, mark.status)
    if mark.status == "not_attempted":
        return line
    told = ("diagnosis", "message", "hint", "example", "excerpt")
    return replace(line, **{name: getattr(mark, name) for name in told})
