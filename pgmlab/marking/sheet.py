"""One question's marks across the class, as they are in the gradebook. Nothing here commits."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import and_, select

from pgmlab.assignment import Cell
from pgmlab.errors import UserError
from pgmlab.record.recorder import COMMENTS, GRADES, STUDENTS, SUBMISSIONS
from pgmlab.record.rubric import Rubric, score_of
from pgmlab.record.tables.grading import results
from pgmlab.record.tables.marking import workings
from pgmlab.record.tables.people import members


@dataclass(frozen=True)
class Marking:
    """What a person has decided about an answer."""

    items: tuple[int, ...] = ()
    adjustment: float | None = None  # on top of the items; without any, the whole score
    comment: str = ""  # on a test, the reason for the override
    needs_review: bool = False  # the answer has changed since

    @property
    def has_score(self) -> bool:
        return bool(self.items) or self.adjustment is not None


@dataclass(frozen=True)
class Answer:
    id: str  # nbgrader's random id of the grade, so it tells nothing of the student
    student: str
    name: str
    submission: str  # as Formgrader knows the notebook
    digest: str
    marking: Marking
    automatic: float | None
    manual: float | None
    extra_credit: float | None
    is_blank: bool
    is_too_high: bool

    @property
    def score(self) -> float | None:
        return self.automatic if self.manual is None else self.manual

    @property
    def needs_review(self) -> bool:
        return self.marking.needs_review or self.is_too_high

    @property
    def is_waiting(self) -> bool:
        return self.score is None or self.needs_review

    @property
    def revision(self) -> str:
        """Changes when the answer does, or what anyone decided about it."""
        return hashlib.sha256(ascii([self.digest, self.marking]).encode()).hexdigest()[:16]


class Sheet:
    def __init__(self, db: Any, assignment: str, notebook: str, cell: Cell) -> None:
        self.db, self.cell = db, cell
        self.rubric = Rubric(db, assignment, notebook, cell.name)
        stored = self.rubric.stored_cell()
        if stored is None:
            raise UserError(f"'{cell.name}' is new. Run `pgmlab grade {assignment}` first.")
        self.maximum: float = stored.max_score
        self.is_test = cell.role == "test"
        # nbgrader keeps a written answer as two cells: one is scored, the other takes the comment.
        takes_comments = stored.notebook.solution_cells + stored.notebook.task_cells
        self._comment_cell = next((c.id for c in takes_comments if c.name == cell.name), None)

    def answers(self, only: str | None = None) -> list[Answer]:
        """In an order that is fixed but tells nothing. Work that is not graded is left out."""
        aside = select(members.c.student).filter_by(
            assignment=self.rubric.assignment, is_set_aside=True
        )
        comment = and_(
            COMMENTS.c.notebook_id == GRADES.c.notebook_id, COMMENTS.c.cell_id == self._comment_cell
        )
        query = (
            self.rubric.grades()
            .outerjoin(COMMENTS, comment)
            .join(STUDENTS, STUDENTS.c.id == SUBMISSIONS.c.student_id)
            .add_columns(COMMENTS.c.manual_comment, STUDENTS.c.first_name, STUDENTS.c.last_name)
            .add_columns(results.c.answer_digests, results.c.result)
            .where(SUBMISSIONS.c.student_id.not_in(aside))
            .order_by(GRADES.c.notebook_id)
        )
        rows = self.db.execute(query if only is None else query.where(GRADES.c.id == only))
        # Not in SQL: a result can hold `Infinity`, which SQLite refuses as JSON.
        return [self._answer(row) for row in rows if not (row.result and row.result["cause"])]

    def answer(self, id_: str) -> Answer:
        for answer in self.answers(only=id_):
            return answer
        raise UserError("This answer is no longer in the gradebook as graded. Reload the page.")

    def write(self, answer: Answer, marking: Marking, rescore: bool = True) -> None:
        """Without `rescore`, the score and its place in the review stay as they are."""
        score = answer.manual
        if rescore:
            score = score_of(marking.items, marking.adjustment, self.rubric.items(), self.maximum)
            self._write_score(answer, score, marking.needs_review)
        key = self.rubric.key | {"student": answer.student}
        self.db.execute(workings.delete().filter_by(**key))
        if score is not None:
            reason = "" if self._comment_cell else marking.comment
            working = {"item_ids": marking.items, "adjustment": marking.adjustment}
            self.db.execute(workings.insert().values(**key, **working, score=score, reason=reason))
        if self._comment_cell:
            where = {"cell_id": self._comment_cell, "notebook_id": answer.submission}
            update = COMMENTS.update().filter_by(**where)
            self.db.execute(update.values(manual_comment=marking.comment or None))

    def put_back_too_high(self, answer: Answer, score: float) -> None:
        """A mark from before the points were lowered. It waits for review, and counts no higher."""
        grade = GRADES.update().filter_by(id=answer.id)
        self.db.execute(grade.values(manual_score=score, needs_manual_grade=True))
        working = workings.update().filter_by(**self.rubric.key, student=answer.student)
        self.db.execute(working.values(score=score))

    def _write_score(self, answer: Answer, score: float | None, needs_review: bool) -> None:
        waits = needs_review or (score is None and answer.automatic is None)
        grade = GRADES.update().filter_by(id=answer.id)
        self.db.execute(grade.values(manual_score=score, needs_manual_grade=waits))
        key = {"assignment": self.rubric.assignment, "student": answer.student}
        listed = self.db.scalar(select(results.c.under_review).filter_by(**key)) or []
        listed = [question for question in listed if question != self.rubric.question]
        listed += [self.rubric.question] if needs_review else []
        self.db.execute(results.update().filter_by(**key).values(under_review=listed))

    def _answer(self, row: Any) -> Answer:
        question = self.rubric.question
        has_working = row.item_ids is not None  # otherwise any score is from Formgrader
        marking = Marking(
            items=tuple(row.item_ids or ()),
            adjustment=row.adjustment if has_working else row.manual_score,
            comment=row.manual_comment or row.reason or "",
            needs_review=row.needs_manual_grade and question in (row.under_review or ()),
        )
        return Answer(
            id=row.id,
            student=row.student_id,
            name=" ".join(filter(None, [row.first_name, row.last_name])),
            submission=row.notebook_id,
            digest=(row.answer_digests or {}).get(question, ""),
            marking=marking,
            automatic=row.auto_score,
            manual=row.manual_score,
            extra_credit=row.extra_credit,
            # Grading scores a written answer only when there is none.
            is_blank=self.cell.role == "manual" and row.auto_score is not None,
            is_too_high=row.needs_manual_grade and (row.manual_score or 0) > self.maximum,
        )


def paragraphs(comment: str) -> list[str]:
    return [part.strip() for part in comment.split("\n\n") if part.strip()]


def reusable_comments(answers: list[Answer]) -> list[str]:
    """Every paragraph of a comment on these answers, the commonest first."""
    used = Counter(part for answer in answers for part in paragraphs(answer.marking.comment))
    return [part for part, _ in used.most_common()]


def unsettled_blanks(answers: list[Answer]) -> list[Answer]:
    return [answer for answer in answers if answer.is_blank and answer.marking == Marking()]
