"""Record results. Each is one transaction, and no mark or comment of a person's is touched."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from nbgrader import api
from sqlalchemy import bindparam, select

from pgmlab.assignment import Assignment
from pgmlab.judge.result import Result
from pgmlab.record.gradebook import transaction
from pgmlab.record.tables.grading import results

GRADES, COMMENTS = api.Grade.__table__, api.Comment.__table__
SUBMISSIONS, SUBMITTED_NOTEBOOKS = (
    api.SubmittedAssignment.__table__,
    api.SubmittedNotebook.__table__,
)
STUDENTS = api.Student.__table__
WHOLE = "submission"  # among the answers' digests, that of the whole submission

# Built once: building a statement costs several times what running it does.
THEIR_RESULT = (results.c.assignment == bindparam("assignment")) & (
    results.c.student == bindparam("student")
)
OLD_RESULT = select(results.c.answer_digests, results.c.under_review).where(THEIR_RESULT)
DELETE_RESULT = results.delete().where(THEIR_RESULT)
STUDENT = select(STUDENTS.c.id).filter_by(id=bindparam("student"))
SUBMISSION = select(SUBMISSIONS.c.id).filter_by(
    assignment_id=bindparam("id"), student_id=bindparam("student")
)
ROWS = {
    table: select(table, SUBMITTED_NOTEBOOKS.c.notebook_id.label("source_notebook"))
    .join(SUBMITTED_NOTEBOOKS)
    .filter_by(assignment_id=bindparam("submission"))
    for table in (GRADES, COMMENTS)
}
UPDATE = {table: table.update().where(table.c.id == bindparam("row")) for table in ROWS}
INSERT = {table: table.insert() for table in (*ROWS, SUBMISSIONS, SUBMITTED_NOTEBOOKS, results)}


def cell_key(notebook: str, cell: str) -> str:
    return f"{notebook}/{cell}"


def enrol(gradebook: api.Gradebook, students: Iterable[str]) -> None:
    """Add those whom the gradebook does not know yet."""
    with transaction(gradebook):
        for student in set(students) - set(gradebook.db.scalars(select(STUDENTS.c.id))):
            gradebook.db.execute(STUDENTS.insert().values(id=student))


class Recorder:
    """Plain SQL on nbgrader's tables: its own methods commit once per cell."""

    def __init__(self, gradebook: api.Gradebook, name: str, assignment: Assignment | None) -> None:
        """`assignment` is None when its source cannot be read, so that nothing is graded."""
        self.gradebook, self.db, self.name = gradebook, gradebook.db, name
        row = self.db.scalar(select(api.Assignment).filter_by(name=name))
        self.id = row.id if row else None
        # For each notebook's id, its cells' keys by their ids.
        self.scored: dict[str, dict[str, str]] = {}
        self.commented: dict[str, dict[str, str]] = {}
        for nb in row.notebooks if row else []:
            scored, commented = nb.grade_cells + nb.task_cells, nb.solution_cells + nb.task_cells
            self.scored[nb.id] = {cell.id: cell_key(nb.name, cell.name) for cell in scored}
            self.commented[nb.id] = {cell.id: cell_key(nb.name, cell.name) for cell in commented}
        self.scored_under = _scored_under(assignment) if assignment else {}

    def record(self, student: str, result: Result, provenance: dict[str, Any]) -> None:
        with transaction(self.gradebook):
            self._record(student, result, provenance)

    def _record(self, student: str, result: Result, provenance: dict[str, Any]) -> None:
        key = {"assignment": self.name, "student": student}
        old = self.db.execute(OLD_RESULT, key).first()
        digests, under_review = (old.answer_digests, old.under_review) if old else ({}, [])
        if not self.db.scalar(STUDENT, {"student": student}):
            self.db.execute(STUDENTS.insert().values(id=student))
        submission = self.db.scalar(SUBMISSION, {"id": self.id, "student": student})
        if not result.cause:
            submission = submission or self._add_submission(student)
            new = {cell_key(m.notebook, m.name): m.answer_digest for m in result.marks}
            new[WHOLE] = provenance["submission_version"]
            changed = {cell for cell in new if digests.get(cell, new[cell]) != new[cell]}
            # A corrected assignment can move an answer's bounds, but cannot change the answer.
            changed = changed if WHOLE in changed else set()
            under_review = self._write_marks(submission, result, changed, set(under_review))
            digests = digests | new
        elif submission:
            self._withdraw_marks(submission)
        self.db.execute(DELETE_RESULT, key)
        self.db.execute(
            INSERT[results],
            {
                **key,
                **provenance,
                "graded_at": datetime.now(UTC).replace(tzinfo=None),
                "result": result.to_json(),
                "answer_digests": digests,
                "under_review": under_review,
            },
        )

    def _add_submission(self, student: str) -> str:
        submission = api.new_uuid()
        row = {"id": submission, "assignment_id": self.id, "student_id": student}
        self.db.execute(INSERT[SUBMISSIONS], row)
        for notebook in self.scored:
            submitted = api.new_uuid()
            row = {"id": submitted, "assignment_id": submission, "notebook_id": notebook}
            self.db.execute(INSERT[SUBMITTED_NOTEBOOKS], row)
            for table, cells in ((GRADES, self.scored), (COMMENTS, self.commented)):
                if rows := [{"cell_id": c, "notebook_id": submitted} for c in cells[notebook]]:
                    self.db.execute(INSERT[table], rows)
        return submission

    def _rows(
        self, table: Any, cells: dict[str, dict[str, str]], submission: str
    ) -> dict[str, Any]:
        rows = self.db.execute(ROWS[table], {"submission": submission})
        return {cells[row.source_notebook][row.cell_id]: row for row in rows}

    def _write_marks(
        self, submission: str, result: Result, changed: set[str], was_under_review: set[str]
    ) -> list[str]:
        grades = self._rows(GRADES, self.scored, submission)
        comments = self._rows(COMMENTS, self.commented, submission)
        commented = {self.scored_under.get(k) for k, row in comments.items() if row.manual_comment}
        under_review, updates, remarks = [], [], []
        for mark in result.marks:
            key = cell_key(mark.notebook, mark.name)
            grade = grades[key]
            is_persons = key in commented or (grade.manual_score, grade.extra_credit) != (
                None,
                None,
            )
            is_unresolved = grade.needs_manual_grade and key in was_under_review
            if is_persons and (key in changed or is_unresolved):
                under_review.append(key)
            is_too_high = grade.needs_manual_grade and (grade.manual_score or 0) > mark.points
            is_unscored = mark.score is None and grade.manual_score is None
            needs_a_person = is_unscored or is_too_high or key in under_review
            updates.append(
                {"row": grade.id, "auto_score": mark.score, "needs_manual_grade": needs_a_person}
            )
            if key in comments:
                remark = "No response." if mark.status == "not_attempted" else None
                remarks.append({"row": comments[key].id, "auto_comment": remark})
        for table, rows in ((GRADES, updates), (COMMENTS, remarks)):
            if rows:
                self.db.execute(UPDATE[table], rows)
        return under_review

    def _withdraw_marks(self, submission: str) -> None:
        """The old automatic marks are of other work, and must not look current."""
        notebooks = select(SUBMITTED_NOTEBOOKS.c.id).filter_by(assignment_id=submission)
        withdraw = GRADES.update().where(GRADES.c.notebook_id.in_(notebooks))
        self.db.execute(withdraw.values(auto_score=None))
        unscored = withdraw.where(GRADES.c.manual_score.is_(None))
        self.db.execute(unscored.values(needs_manual_grade=True))


def _scored_under(assignment: Assignment) -> dict[str, str]:
    """For each cell, the first one with points at or below it: where a comment on it counts."""
    scored_under = {}
    for notebook in assignment.notebooks:
        below = ""
        for cell in reversed(notebook.cells):
            below = cell_key(notebook.name, cell.name) if cell.points else below
            scored_under[cell_key(notebook.name, cell.name)] = below
    return scored_under
