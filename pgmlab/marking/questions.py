"""An assignment's questions, and the part of a student's notebook that answers each."""

import json
from dataclasses import dataclass
from typing import Any

from pgmlab.assignment import Assignment, Cell, Notebook
from pgmlab.course.folder import Course
from pgmlab.errors import UserError
from pgmlab.record.recorder import cell_key

SavedCell = dict[str, Any]


@dataclass(frozen=True)
class QuestionToMark:
    assignment: Assignment
    notebook: Notebook
    cell: Cell

    @property
    def key(self) -> str:
        return cell_key(self.notebook.name, self.cell.name)

    @property
    def title(self) -> str:
        return self.key if len(self.assignment.notebooks) > 1 else self.cell.name

    @property
    def slot(self) -> Cell:
        """Where the answer is written: for a test, the nearest such cell above it."""
        if self.cell.role != "test":
            return self.cell
        return next((cell for cell in self._above(self.cell) if cell.is_slot), self.cell)

    @property
    def statement(self) -> Cell | None:
        if self.cell.role == "task":
            return self.cell
        texts = (c for c in self._above(self.slot) if c.role == "given" and c.kind == "markdown")
        return next(texts, None)

    def _above(self, cell: Cell) -> tuple[Cell, ...]:
        return self.notebook.cells[: self.notebook.cells.index(cell)][::-1]


def questions(assignment: Assignment) -> list[QuestionToMark]:
    """Those that a person marks come first."""
    found = [
        QuestionToMark(assignment, notebook, cell)
        for notebook in assignment.notebooks
        for cell in notebook.cells
        if cell.is_scored and (cell.points or cell.role != "test")
    ]
    return sorted(found, key=lambda question: question.cell.role == "test")


def find_question(assignment: Assignment, key: str) -> QuestionToMark:
    for question in questions(assignment):
        if question.key == key:
            return question
    raise UserError(f"{assignment.name} has no question '{key}'. Reload the page.")


@dataclass(frozen=True)
class AnswerCells:
    answer: list[SavedCell]
    elsewhere: list[SavedCell]  # the rest of what the student wrote
    verdict: list[SavedCell]  # the test's own cell, with what it printed


def answer_cells(course: Course, question: QuestionToMark, student: str) -> AnswerCells:
    folder = course.autograded(student, question.assignment.name)
    try:
        cells = json.loads((folder / f"{question.notebook.name}.ipynb").read_bytes())["cells"]
        names = [_label(cell).get("grade_id") for cell in cells]
        start, end = names.index(question.slot.name), names.index(question.cell.name)
    except (OSError, ValueError) as error:
        raise UserError(
            f"This answer is not in autograded/. Run `pgmlab grade {question.assignment.name}`."
        ) from error
    # Up to the next question, a cell that the student added may belong to this one.
    below = range(end + 1, len(cells))
    stop = next((n for n in below if _is_question(cells[n])), len(cells))
    own = [n for n, cell in enumerate(cells) if _is_students(cell)]
    near = [n for n in own if start <= n < stop]
    if question.cell.role == "manual" and start not in own:
        near = [n for n in own if n > start and not _label(cells[n])]
    return AnswerCells(
        answer=[cells[n] for n in near],
        elsewhere=[cells[n] for n in own if n not in near],
        verdict=[cells[end]] if question.cell.role == "test" else [],
    )


def _label(cell: SavedCell) -> dict[str, Any]:
    return dict(cell["metadata"].get("nbgrader", {}))


def _is_question(cell: SavedCell) -> bool:
    return any(_label(cell).get(kind) for kind in ("solution", "task"))


def _is_students(cell: SavedCell) -> bool:
    """Stock nbgrader's output does not say, so there its answer cells count."""
    return bool(cell["metadata"].get("pgmlab", {}).get("yours", _label(cell).get("solution")))
