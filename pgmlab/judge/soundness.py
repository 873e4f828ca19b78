"""A test that the model solution fails would fail the class for no fault of its own."""

from typing import Protocol

from pgmlab.assignment import Assignment, Notebook
from pgmlab.errors import CourseError
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.judge.options import Options
from pgmlab.judge.pool import Job
from pgmlab.judge.result import CellResult, Result
from pgmlab.notes import NoteKind

MOST_ERRORS_TOLD = 3


class Grades(Protocol):
    def grade(self, job: Job) -> Result: ...


def require_sound(pool: Grades, assignment: Assignment) -> None:
    """Raises `CourseError` with the cause. It may quote a solution, so it is for staff alone."""
    work = submission_with(assignment, model_answers(assignment))
    model = pool.grade(Job(assignment, work, Options(is_model=True)))
    if model.cause:
        raise CourseError(model.cause)
    notebooks = {notebook.name: notebook for notebook in assignment.notebooks}
    for mark in model.marks:
        if mark.is_test and mark.status != "passed" and _must_pass(mark, notebooks[mark.notebook]):
            lines = [f"It earns {mark.score:g} of {mark.points:g} points.", mark.message]
            lines += [mark.example] if mark.example not in mark.message else []
            lines += _errors_above(mark, model)[:MOST_ERRORS_TOLD]
            told = "\n".join(filter(None, lines))
            raise CourseError(f"The model solution fails '{mark.name}'. {told}")


def _must_pass(mark: CellResult, notebook: Notebook) -> bool:
    """An ordinary notebook may hold no model solution, but its tests must be able to run."""
    slots = [cell for cell in notebook.cells if cell.is_slot and cell.kind == "code"]
    if mark.criterion or mark.missing:
        return True
    if mark.status == "not_attempted":
        return not any("NotImplementedError" in cell.source for cell in slots)
    return bool(slots)


def _errors_above(mark: CellResult, model: Result) -> list[str]:
    errors = [
        f"Line {note.details['line']} of '{note.details['place']}' {note.details['reason']}."
        for note in model.notes
        if note.kind is NoteKind.LINE_STOPPED
    ]
    for number, cell in enumerate(model.notebooks[mark.notebook]["cells"], 1):
        name = cell["metadata"].get("nbgrader", {}).get("grade_id")
        if name == mark.name:
            break
        where = f"The cell '{name}'" if name else f"Cell {number}"
        outputs = cell.get("outputs", [])
        errors += [f"{where} raised {o['text']}" for o in outputs if o.get("name") == "stderr"]
    return errors
