"""Bring the gradebook's cells in line with `source/`, even after submissions are in."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from nbformat import NotebookNode
from nbgrader import api, utils
from sqlalchemy import select

from pgmlab.course.source import Source
from pgmlab.notes import Note, NoteKind
from pgmlab.record.gradebook import transaction
from pgmlab.record.renaming import Move, move_cells
from pgmlab.record.rubric import sync_rubrics
from pgmlab.record.tables.grading import retired_marks

KINDS = {
    api.GradeCell: utils.is_grade,
    api.SolutionCell: utils.is_solution,
    api.TaskCell: utils.is_task,
}
BY_A_PERSON = {api.Grade: ("manual_score", "extra_credit"), api.Comment: ("manual_comment",)}


def sync_structure(gradebook: api.Gradebook, source: Source) -> list[Note]:
    """Returns what changed in an assignment that the gradebook already had."""
    db, name = gradebook.db, source.assignment.name
    with transaction(gradebook):
        assignment = db.scalar(select(api.Assignment).filter_by(name=name))
        is_new = assignment is None or not assignment.notebooks
        if assignment is None:
            assignment = api.Assignment(name, course_id=gradebook.course_id)
            db.add(assignment)
        notebooks = _notebook_syncs(db, assignment, source)
        moves = _moves(notebooks)
        # All are dropped before any is added, so that a moved cell finds the marks that it left.
        changes = [change for notebook in notebooks for change in notebook.drop_cells()]
        move_cells(gradebook, name, moves)
        changes += [change for notebook in notebooks for change in notebook.add_cells()]
        for notebook in (each.notebook for each in notebooks):
            if wanted := source.with_tests.get(notebook.name):
                notebook.kernelspec = json.dumps(wanted.metadata.get("kernelspec", {}))
            else:
                for row in [*notebook.submissions, notebook]:
                    db.delete(row)
        db.flush()
        moved = {move.cell for move in moves}
        changes = [change for change in changes if change.details["cell"] not in moved] + [
            Note(NoteKind.CELLS_MOVED, {"old": old, "new": new})
            for old, new in sorted({(move.old, move.new) for move in moves})
        ]
        changes += sync_rubrics(gradebook, source.assignment)
    return [] if is_new else changes


def _notebook_syncs(db: Any, assignment: api.Assignment, source: Source) -> list["_NotebookSync"]:
    stored = {notebook.name: notebook for notebook in assignment.notebooks}
    for title in source.with_tests.keys() - stored.keys():
        stored[title] = api.Notebook(name=title, assignment=assignment)
        db.add(stored[title])
        db.add_all(
            api.SubmittedNotebook(notebook=stored[title], assignment=submission)
            for submission in assignment.submissions
        )
    cells = {title: notebook.cells for title, notebook in source.with_tests.items()}
    return [_NotebookSync(db, assignment.name, stored[t], cells.get(t, [])) for t in sorted(stored)]


def _moves(notebooks: list["_NotebookSync"]) -> list[Move]:
    """The cells that left one notebook and came to another, as when a notebook is renamed."""
    left, came = defaultdict(list), defaultdict(list)
    for each in notebooks:
        before, after = ({name for _, name in cells} for cells in (each.stored, each.wanted))
        for cell in before - after:
            left[cell].append(each)
        for cell in after - before:
            came[cell].append(each)
    pairs = [(cell, old, new) for cell in sorted(left) for old in left[cell] for new in came[cell]]
    # Two notebooks may use the same names, so the pair with most in common goes first.
    in_common = Counter((old, new) for _, old, new in pairs)
    moves = []
    for cell, old, new in sorted(pairs, key=lambda pair: -in_common[pair[1:]]):
        if old in left[cell] and new in came[cell]:
            left[cell].remove(old)
            came[cell].remove(new)
            moves.append(Move(cell, old.notebook.name, new.notebook.name))
    return moves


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
        self.stored = {(type(row), row.name): row for row in notebook._base_cells}
        self.wanted = {
            (kind, name): cell
            for name, cell in self.cells.items()
            for kind, applies in KINDS.items()
            if applies(cell)
        }

    def drop_cells(self) -> list[Note]:
        changes = [self._drop(row) for key, row in self.stored.items() if key not in self.wanted]
        return [change for change in changes if change]

    def add_cells(self) -> list[Note]:
        """And bring those that stay up to date."""
        changes = []
        for (kind, name), cell in self.wanted.items():
            row = self.stored.get((kind, name))
            changes.append(self._update(row, cell) if row else self._add(kind, name, cell))
        return [change for change in [*changes, *self._sync_text()] if change]

    def _add(self, kind: type, name: str, cell: NotebookNode) -> Note | None:
        is_scored = kind is not api.SolutionCell
        scoring = {"max_score": _points(cell), "cell_type": cell.cell_type} if is_scored else {}
        row = kind(name=name, notebook=self.notebook, **scoring)
        self.db.add(row)
        self.db.flush()
        for submitted in self.notebook.submissions:
            for entry in _entries_of(kind):
                fields = self._take_retired(submitted, name, BY_A_PERSON[entry])
                self.db.add(entry(cell_id=row.id, notebook=submitted, **fields))
        return _change(NoteKind.CELL_ADDED, name, points=_points(cell)) if is_scored else None

    def _update(self, row: Any, cell: NotebookNode) -> Note | None:
        if isinstance(row, api.SolutionCell):
            return None
        old, new = row.max_score, _points(cell)
        row.max_score, row.cell_type = new, cell.cell_type
        if old == new:
            return None
        too_high = [grade for grade in row.grades if (grade.manual_score or 0) > new]
        for grade in too_high:
            grade.needs_manual_grade = True
        kind = NoteKind.POINTS_BELOW_MARKS if too_high else NoteKind.POINTS_CHANGED
        return _change(kind, row.name, old=old, new=new, marks=len(too_high))

    def _drop(self, row: Any) -> Note | None:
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
            return _change(NoteKind.CELL_DROPPED_WITH_MARKS, row.name, marks=kept)
        return (
            None if isinstance(row, api.SolutionCell) else _change(NoteKind.CELL_DROPPED, row.name)
        )

    def _sync_text(self) -> Iterator[Note]:
        """Stock nbgrader restores tests from these."""
        stored = {row.name: row for row in self.notebook.source_cells}
        for name in stored.keys() - self.cells.keys():
            self.db.delete(stored[name])
        for name, cell in self.cells.items():
            row = stored.get(name) or api.SourceCell(name=name, notebook=self.notebook)
            if name in stored and row.source != cell.source:
                yield _change(NoteKind.TEXT_CHANGED, name)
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


def _change(kind: NoteKind, cell: str, **details: float) -> Note:
    return Note(kind, {"cell": cell, **details})


def _entries_of(kind: type) -> list[type]:
    """The rows that each submission has for a cell of this kind."""
    grades = [api.Grade] if kind is not api.SolutionCell else []
    return grades + ([api.Comment] if kind is not api.GradeCell else [])


def _points(cell: NotebookNode) -> float:
    return float(cell.metadata.nbgrader.points)
