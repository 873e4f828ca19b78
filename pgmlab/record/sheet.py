"""One question's marks across the class."""

import hashlib
from dataclasses import dataclass
from typing import Any

from nbgrader.api import Gradebook
from sqlalchemy import and_, select

from pgmlab.assignment import Cell
from pgmlab.errors import UserError
from pgmlab.record.cell_score import CellScore
from pgmlab.record.exemptions import withdrawn
from pgmlab.record.gradebook import transaction
from pgmlab.record.history import Author, log_change
from pgmlab.record.recorder import COMMENTS, GRADES, STUDENTS, SUBMISSIONS
from pgmlab.record.rubric import Rubric, score_of
from pgmlab.record.tables.grading import results
from pgmlab.record.tables.marking import score_parts
from pgmlab.record.tables.people import members


@dataclass(frozen=True)
class Decision:
    """What a person has decided about an answer."""

    items: tuple[int, ...] = ()
    adjustment: float | None = None  # on top of the items; without any, the whole score
    comment: str = ""  # on a test, the reason for the override
    needs_review: bool = False  # the answer has changed since

    @property
    def has_score(self) -> bool:
        return bool(self.items) or self.adjustment is not None


@dataclass(frozen=True)
class StudentAnswer:
    id: str  # nbgrader's random id of the grade, so it tells nothing of the student
    student: str
    group: str
    authors: dict[str, str]  # names by id: the student, or all of the group
    submission: str  # as Formgrader knows the notebook
    digest: str
    decision: Decision
    cell: CellScore
    is_blank: bool
    counts: bool  # not if it could not be graded, or another member's work stands for the group
    referral: str  # why grading left a test to a person

    @property
    def needs_review(self) -> bool:
        return self.cell.is_under_review or self.cell.is_too_high

    @property
    def revision(self) -> str:
        """Changes when the answer does, or what anyone decided about it."""
        return hashlib.sha256(ascii([self.digest, self.decision]).encode()).hexdigest()[:16]


class Sheet:
    def __init__(self, gradebook: Gradebook, assignment: str, notebook: str, cell: Cell) -> None:
        self.gradebook, self.cell = gradebook, cell
        self.rubric = Rubric(gradebook, assignment, notebook, cell.name)
        stored = self.rubric.stored_cell()
        if stored is None:
            raise UserError(f"'{cell.name}' is new. Run `pgmlab grade {assignment}` first.")
        self.maximum: float = stored.max_score
        self.is_test = cell.role == "test"
        # nbgrader keeps a written answer as two cells: one is scored, the other takes the comment.
        takes_comments = stored.notebook.solution_cells + stored.notebook.task_cells
        self._comment_cell = next((c.id for c in takes_comments if c.name == cell.name), None)
        self._db, self._withdrawn = gradebook.db, withdrawn(gradebook)
        query = select(STUDENTS, members.c.group_name).filter(
            members.c.student == STUDENTS.c.id, members.c.assignment == assignment
        )
        self._groups: dict[str, dict[str, str]] = {}
        for row in self._db.execute(query.order_by(STUDENTS.c.id)):
            self._groups.setdefault(row.group_name, {})[row.id] = _name(row)

    def answers(self) -> list[StudentAnswer]:
        """Those that count, in an order that is fixed but tells nothing."""
        return [answer for answer in self.every_answer() if answer.counts]

    def answer(self, id_: str) -> StudentAnswer:
        for answer in self.every_answer(only=id_):
            if answer.counts:
                return answer
        raise UserError("This answer is no longer in the gradebook as graded.")

    def every_answer(self, only: str | None = None) -> list[StudentAnswer]:
        student = SUBMISSIONS.c.student_id
        member = and_(members.c.assignment == self.rubric.assignment, members.c.student == student)
        comment = and_(
            COMMENTS.c.notebook_id == GRADES.c.notebook_id, COMMENTS.c.cell_id == self._comment_cell
        )
        query = (
            self.rubric.grades()
            .outerjoin(COMMENTS, comment)
            .outerjoin(members, member)
            .join(STUDENTS, STUDENTS.c.id == student)
            .add_columns(COMMENTS.c.manual_comment, STUDENTS.c.first_name, STUDENTS.c.last_name)
            .add_columns(results.c.answer_digests, results.c.result)
            .add_columns(members.c.group_name, members.c.is_set_aside)
            .order_by(GRADES.c.notebook_id)
        )
        rows = self._db.execute(query if only is None else query.where(GRADES.c.id == only))
        return [self._answer(row) for row in rows]

    def write(
        self, answer: StudentAnswer, decision: Decision, author: Author, score: float | None
    ) -> None:
        """A `score` above the maximum is from before the points were lowered. It is reviewed."""
        key = self.rubric.key | {"student": answer.student}
        with transaction(self.gradebook):
            self._write_score(answer, score, decision.needs_review)
            self._db.execute(score_parts.delete().filter_by(**key))
            if score is not None:
                parts = {"item_ids": decision.items, "adjustment": decision.adjustment}
                reason = "" if self._comment_cell else decision.comment
                self._db.execute(
                    score_parts.insert(), key | parts | {"score": score, "reason": reason}
                )
            if self._comment_cell:
                where = {"cell_id": self._comment_cell, "notebook_id": answer.submission}
                update = COMMENTS.update().filter_by(**where)
                self._db.execute(update.values(manual_comment=decision.comment or None))
            log_change(
                self.gradebook,
                author,
                **key,
                score=score,
                extra_credit=answer.cell.extra_credit or None,
                comment=decision.comment,
            )

    def score_of(self, decision: Decision) -> float | None:
        return score_of(decision.items, decision.adjustment, self.rubric.items(), self.maximum)

    def _write_score(self, answer: StudentAnswer, score: float | None, needs_review: bool) -> None:
        is_unscored = score is None and answer.cell.automatic is None
        is_settled = score == answer.cell.manual and not answer.cell.is_too_high
        waits = needs_review or is_unscored or ((score or 0) > self.maximum and not is_settled)
        grade = GRADES.update().filter_by(id=answer.id)
        self._db.execute(grade.values(manual_score=score, needs_manual_grade=waits))
        key = {"assignment": self.rubric.assignment, "student": answer.student}
        listed = self._db.scalar(select(results.c.under_review).filter_by(**key)) or []
        listed = [question for question in listed if question != self.rubric.question]
        listed += [self.rubric.question] if needs_review else []
        self._db.execute(results.update().filter_by(**key).values(under_review=listed))

    def _has_left(self, row: Any) -> bool:
        return row.student_id in self._withdrawn and row.group_name is None

    def _answer(self, row: Any) -> StudentAnswer:
        question, result = self.rubric.question, row.result or {}
        cell = CellScore.stored(
            self.rubric.notebook,
            self.maximum,
            auto_score=row.auto_score,
            manual_score=row.manual_score,
            extra_credit=row.extra_credit,
            needs_manual_grade=row.needs_manual_grade,
            answer_changed=question in (row.under_review or ()),
        )
        has_parts = row.item_ids is not None  # otherwise any score is from Formgrader
        decision = Decision(
            items=tuple(row.item_ids or ()),
            adjustment=row.adjustment if has_parts else row.manual_score,
            comment=row.manual_comment or row.reason or "",
            needs_review=cell.is_under_review,
        )
        referrals = (
            mark["message"]
            for mark in (result.get("marks", []) if self.is_test else [])
            if (mark["notebook"], mark["name"]) == (self.rubric.notebook, self.cell.name)
            and mark["status"] == "manual"
        )
        return StudentAnswer(
            id=row.id,
            student=row.student_id,
            group=row.group_name or "",
            authors=self._groups.get(row.group_name, {row.student_id: _name(row)}),
            submission=row.notebook_id,
            digest=(row.answer_digests or {}).get(question, ""),
            decision=decision,
            cell=cell,
            # Grading scores a written answer only when there is none.
            is_blank=self.cell.role == "manual" and row.auto_score is not None,
            counts=not (row.is_set_aside or result.get("cause") or self._has_left(row)),
            referral=next(referrals, ""),
        )


def _name(student: Any) -> str:
    return " ".join(filter(None, [student.first_name, student.last_name]))
