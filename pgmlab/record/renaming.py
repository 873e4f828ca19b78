"""Keep marks with their work when a notebook or an assignment gets another name."""

from collections.abc import Sequence
from typing import NamedTuple

from nbgrader import api
from sqlalchemy import Table, select

from pgmlab.record import tables
from pgmlab.record.gradebook import transaction
from pgmlab.record.recorder import SUBMISSIONS, cell_key
from pgmlab.record.tables.grading import releases, results, retired_marks


class Move(NamedTuple):
    """A cell, and the notebooks that it went from and to."""

    cell: str
    old: str
    new: str


def move_cells(gradebook: api.Gradebook, name: str, moves: Sequence[Move]) -> None:
    """Everything that is kept under the cells' names. Their marks must have been retired."""
    if not moves:
        return
    db = gradebook.db
    keys = {cell_key(move.old, move.cell): cell_key(move.new, move.cell) for move in moves}
    for table in _tables_with("question"):
        for old, new in keys.items():
            _replace(gradebook, table, "question", old, new, assignment=name)
    for cell, old, new in moves:
        _replace(gradebook, retired_marks, "notebook", old, new, assignment=name, cell=cell)
    for row in db.execute(select(results).filter_by(assignment=name)).all():
        update = results.update().filter_by(assignment=name, student=row.student)
        digests = {key: value for key, value in row.answer_digests.items() if key not in keys}
        digests |= {keys[key]: value for key, value in row.answer_digests.items() if key in keys}
        under_review = [keys.get(key, key) for key in row.under_review]
        db.execute(update.values(answer_digests=digests, under_review=under_review))
    for row in db.execute(select(releases).filter_by(assignment=name)).all():
        copies = {move.new: row.texts[move.old] for move in moves if move.old in row.texts}
        db.execute(releases.update().filter_by(id=row.id).values(texts=copies | row.texts))


def rename_assignment(gradebook: api.Gradebook, old: str, new: str) -> None:
    """`new` may have been released, but must have no marks."""
    db = gradebook.db
    with transaction(gradebook):
        kept = db.scalar(select(api.Assignment).filter_by(name=old))
        if blank := db.scalar(select(api.Assignment).filter_by(name=new)):
            kept.duedate = blank.duedate or kept.duedate
            for notebook in blank.notebooks:
                for row in [*notebook._base_cells, *notebook.source_cells, notebook]:
                    db.delete(row)
            db.delete(blank)
            db.flush()
        kept.name = new
        for table in _tables_with("assignment"):
            if table is releases:  # students may hold those of either name
                db.execute(table.update().filter_by(assignment=old).values(assignment=new))
            else:
                _replace(gradebook, table, "assignment", old, new)


def assignments_with_marks(gradebook: api.Gradebook) -> set[str]:
    return set(gradebook.db.scalars(select(api.Assignment.name).join(SUBMISSIONS).distinct()))


def graded_versions(gradebook: api.Gradebook, name: str) -> dict[str, str]:
    """The digest of the files that were graded, by student."""
    query = select(results.c.student, results.c.submission_version).filter_by(assignment=name)
    return {row.student: row.submission_version for row in gradebook.db.execute(query)}


def _tables_with(column: str) -> list[Table]:
    return [table for table in tables.metadata.sorted_tables if column in table.c]


def _replace(
    gradebook: api.Gradebook, table: Table, column: str, old: str, new: str, **where: str
) -> None:
    """Where both names have rows, those of the old one stay: the marks rest on them."""
    db = gradebook.db
    if db.execute(select(table).filter_by(**where, **{column: old})).first():
        db.execute(table.delete().filter_by(**where, **{column: new}))
        db.execute(table.update().filter_by(**where, **{column: old}).values({column: new}))
