"""Bring the gradebook's cells in line with `source/`, even after submissions are in."""

import json
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode
from nbgrader import api, utils
from sqlalchemy import select

from pgmlab.course.source import Source
from pgmlab.record.rubric import sync_rubrics
from pgmlab.record.tables.grading import retired_marks
from pgmlab.text import counted

KINDS = {
    api.GradeCell: utils.is_grade,
    api.SolutionCell: utils.is_solution,
    api.TaskCell: utils.is_task,
}
BY_A_PERSON = {api.Grade: ("manual_score", "extra_credit"), api.Comment: ("manual_comment",)}


def sync_structure(gradebook: api.Gradebook, source: Source) -> list[str]:
    """One transaction. Returns what changed in an assignment that the gradebook already had."""
    db, name = gradebook.db, source.assignment.name
    assignment = db.scalar(select(api.Assignment).filter_by(name=name))
    is_new = assignment is None or not assignment.notebooks
    if assignment is None:
        assignment = api.Assignment(name, course_id=gradebook.course_id)
        db.add(assignment)
    stored = {notebook.name: notebook for notebook in assignment.notebooks}
    changes: list[str] = []
    for title in sorted(stored.keys() | source.with_tests.keys()):
        notebook = stored.get(title)
        if notebook is None:
            notebook = api.Notebook(name=title, assignment=assignment)
            db.add(notebook)
            db.add_all(
                api.SubmittedNotebook(notebook=notebook, assignment=submission)
                for submission in assignment.submissions
            )
        wanted = source.with_tests.get(title)
        changes += _NotebookSync(db, name, notebook, wanted.cells if wanted else []).run()
        if wanted:
            notebook.kernelspec = json.dumps(wanted.metadata.get("kernelspec", {}))
        else:
            for row in [*notebook.submissions, notebook]:
                db.delete(row)
    db.flush()
    changes += sync_rubrics(db, source.assignment)
    db.commit()
    return [] if is_new else changes


class _NotebookSync:
    def __init__(
        self, db: Any, assignment: str, notebook: api.Notebook, cells: list[NotebookNode]
    ) -> None:
        self.db, self.assignment, self.notebook = db, assignment, notebook
        self.cells = {
            cell.metadata.nbgrader.grade_id: cell
            for cell in cells
            if utils.is_locked(cell) or any(applies(cell) for applies in KINDS.values())
        }

    def run(self) -> list[str]:
        stored = {(type(row), row.name): row for row in self.notebook._base_cells}
        wanted = {
            (kind, name): cell
            for name, cell in self.cells.items()
            for kind, applies in KINDS.items()
            if applies(cell)
        }
        changes = [self._drop(row) for key, row in stored.items() if key not in wanted]
        for (kind, name), cell in wanted.items():
            row = stored.get((kind, name))
            changes.append(self._update(row, cell) if row else self._add(kind, name, cell))
        return [change for change in [*changes, *self._sync_text()] if change]

    def _add(self, kind: type, name: str, cell: NotebookNode) -> str:
        is_scored = kind is not api.SolutionCell
        scoring = {"max_score": _points(cell), "cell_type": cell.cell_type} if is_scored else {}
        row = kind(name=name, notebook=self.notebook, **scoring)
        self.db.add(row)
        self.db.flush()
        for submitted in self.notebook.submissions:
            for entry in _entries_of(kind):
                fields = self._take_retired(submitted, name, BY_A_PERSON[entry])
                self.db.add(entry(cell_id=row.id, notebook=submitted, **fields))
        return f"'{name}' is new, and worth {_points(cell):g}." if is_scored else ""

    def _update(self, row: Any, cell: NotebookNode) -> str:
        if isinstance(row, api.SolutionCell):
            return ""
        old, new = row.max_score, _points(cell)
        row.max_score, row.cell_type = new, cell.cell_type
        if old == new:
            return ""
        too_high = [grade for grade in row.grades if (grade.manual_score or 0) > new]
        for grade in too_high:
            grade.needs_manual_grade = True
        review = f" Up for review, as they are higher: {counted(len(too_high), 'mark')}."
        return f"'{row.name}' is worth {new:g}, not {old:g}." + (review if too_high else "")

    def _drop(self, row: Any) -> str:
        kept = 0
        for entry, names in BY_A_PERSON.items():
            for found in self.db.scalars(select(entry).filter_by(cell_id=row.id)).all():
                fields = {name: getattr(found, name) for name in names}
                if any(value is not None for value in fields.values()):
                    self._retire(found.notebook, row.name, fields)
                    kept += 1
                self.db.delete(found)
        self.db.flush()
        self.db.delete(row)
        self.db.flush()
        if kept:
            return f"'{row.name}' is dropped. Its {kept} marks or comments return if it does."
        return "" if isinstance(row, api.SolutionCell) else f"'{row.name}' is dropped."

    def _sync_text(self) -> Iterator[str]:
        """Stock nbgrader restores tests from these."""
        stored = {row.name: row for row in self.notebook.source_cells}
        for name in stored.keys() - self.cells.keys():
            self.db.delete(stored[name])
        for name, cell in self.cells.items():
            row = stored.get(name) or api.SourceCell(name=name, notebook=self.notebook)
            if name in stored and row.source != cell.source:
                yield f"The text of '{name}' has changed."
            row.cell_type, row.source, row.locked = (
                cell.cell_type,
                cell.source,
                utils.is_locked(cell),
            )
            row.checksum = cell.metadata.nbgrader.get("checksum")
            self.db.add(row)

    def _key(self, submitted: api.SubmittedNotebook, cell: str) -> dict[str, str]:
        return {
            "assignment": self.assignment,
            "student": submitted.assignment.student_id,
            "notebook": self.notebook.name,
            "cell": cell,
        }

    def _retire(self, submitted: api.SubmittedNotebook, cell: str, fields: dict[str, Any]) -> None:
        key = self._key(submitted, cell)
        if not self.db.execute(retired_marks.update().filter_by(**key).values(fields)).rowcount:
            self.db.execute(retired_marks.insert().values(key | fields))

    def _take_retired(
        self, submitted: api.SubmittedNotebook, cell: str, names: tuple[str, ...]
    ) -> dict[str, Any]:
        key = self._key(submitted, cell)
        row = self.db.execute(select(retired_marks).filter_by(**key)).mappings().first()
        if row is None:
            return {}
        self.db.execute(retired_marks.update().filter_by(**key).values(dict.fromkeys(names)))
        return {name: row[name] for name in names}


def _entries_of(kind: type) -> list[type]:
    """The rows that each submission has for a cell of this kind."""
    grades = [api.Grade] if kind is not api.SolutionCell else []
    return grades + ([api.Comment] if kind is not api.GradeCell else [])


def _points(cell: NotebookNode) -> float:
    return float(cell.metadata.nbgrader.points)
