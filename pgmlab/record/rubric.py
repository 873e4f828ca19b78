"""Rubrics in the gradebook, and the scores that follow from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from nbgrader import api
from rapidfuzz import fuzz
from sqlalchemy import Select, and_, select

from pgmlab.assignment import Assignment, Cell
from pgmlab.notes import Note, NoteKind
from pgmlab.record.gradebook import transaction
from pgmlab.record.history import Author, Way, account_name, log_change
from pgmlab.record.recorder import GRADES, SUBMISSIONS, SUBMITTED_NOTEBOOKS, cell_key
from pgmlab.record.tables.grading import results
from pgmlab.record.tables.marking import rubric_items, score_parts

SAME_ITEM = 0.75  # how alike two wordings must be to count as one item, reworded


@dataclass(frozen=True)
class Item:
    id: int
    text: str
    points: float
    source_points: float | None


@dataclass(frozen=True)
class Explanation:
    """A person's mark, as the student is told."""

    items: list[tuple[str, float, bool]]  # text, points, and whether the answer has it
    adjustment: float  # the score less the items' sum
    reason: str


def score_of(
    chosen: Sequence[int], adjustment: float | None, items: Iterable[Item], maximum: float
) -> float | None:
    if not chosen and adjustment is None:
        return None
    total = sum(item.points for item in items if item.id in chosen) + (adjustment or 0)
    return round(min(max(total, 0), maximum), 6)


@dataclass(frozen=True)
class Rubric:
    """Of one question. Change it only inside a `transaction`."""

    gradebook: api.Gradebook
    assignment: str
    notebook: str
    cell: str

    @property
    def db(self) -> Any:
        return self.gradebook.db

    @property
    def question(self) -> str:
        return cell_key(self.notebook, self.cell)

    @property
    def key(self) -> dict[str, str]:
        return {"assignment": self.assignment, "question": self.question}

    def stored_cell(self) -> Any:
        """nbgrader's grade cell or task cell; None until the assignment is released."""
        for kind in (api.GradeCell, api.TaskCell):
            query = select(kind).where(kind.name == self.cell).join(api.Notebook)
            query = query.where(api.Notebook.name == self.notebook).join(api.Assignment)
            if found := self.db.scalar(query.where(api.Assignment.name == self.assignment)):
                return found
        return None

    def items(self) -> list[Item]:
        query = select(rubric_items).filter_by(**self.key).order_by("position", "id")
        return [_item(row) for row in self.db.execute(query)]

    def add(self, text: str, points: float, source_points: float | None = None) -> int:
        fields = {"text": text, "points": points, "source_points": source_points}
        insert = rubric_items.insert().values(**self.key, **fields, position=len(self.items()))
        return int(self.db.execute(insert).inserted_primary_key[0])

    def update(self, item: int, **fields: Any) -> None:
        self.db.execute(rubric_items.update().filter_by(id=item).values(fields))

    def remove(self, item: int) -> None:
        self.db.execute(rubric_items.delete().filter_by(id=item))

    def put_back(self, item: Item) -> None:
        fields = asdict(item) | {"position": len(self.items())}
        self.db.execute(rubric_items.insert().values(**self.key, **fields))

    def grades(self) -> Select:
        """Each student's grade, with the parts of its score if they still hold."""
        student = SUBMISSIONS.c.student_id
        holds = and_(
            score_parts.c.assignment == self.assignment,
            score_parts.c.question == self.question,
            score_parts.c.student == student,
            score_parts.c.score == GRADES.c.manual_score,
        )
        result = and_(results.c.assignment == self.assignment, results.c.student == student)
        tables = GRADES.join(SUBMITTED_NOTEBOOKS).join(SUBMISSIONS)
        return (
            select(
                GRADES,
                student,
                score_parts.c.item_ids,
                score_parts.c.adjustment,
                score_parts.c.reason,
            )
            .add_columns(results.c.under_review)
            .select_from(tables.outerjoin(score_parts, holds).outerjoin(results, result))
            .where(GRADES.c.cell_id == self.stored_cell().id)
        )

    def holders(self, item: int) -> int:
        return sum(item in (row.item_ids or ()) for row in self.db.execute(self.grades()))

    def rescore(self, changed: Iterable[int], author: str) -> int:
        """Bring the scores in line with the items' points. Returns how many moved."""
        items, maximum, moved = self.items(), self.stored_cell().max_score, 0
        for row in self.db.execute(self.grades()).all():
            # A mark above a lowered maximum waits for a person, unless its items changed too.
            if not row.item_ids or (
                row.manual_score > maximum and {*changed}.isdisjoint(row.item_ids)
            ):
                continue
            score = score_of(row.item_ids, row.adjustment, items, maximum)
            if score != row.manual_score:
                moved += 1
                waits = row.needs_manual_grade and self.question in (row.under_review or ())
                grade = GRADES.update().filter_by(id=row.id)
                self.db.execute(grade.values(manual_score=score, needs_manual_grade=waits))
                parts = score_parts.update().filter_by(**self.key, student=row.student_id)
                self.db.execute(parts.values(score=score))
                log_change(
                    self.gradebook,
                    Author(author, Way.RUBRIC),
                    **self.key,
                    student=row.student_id,
                    score=score,
                    extra_credit=row.extra_credit,
                )
        return moved

    def sync(self, cell: Cell) -> list[Note]:
        """Take in the source's rubric. Points set while marking stand until the source's change."""
        stored, changed, told = self.items(), [], []
        same = _matches([text for _, text in cell.rubric], stored)
        for position, (points, text) in enumerate(cell.rubric):
            item = same.get(position)
            id_ = item.id if item else self.add(text, points)
            self.update(id_, text=text, position=position, source_points=points)
            if item and item.source_points != points:
                self.update(id_, points=points)
                changed.append(id_)
        others = [item for item in stored if item not in same.values()]
        for position, item in enumerate(others, len(cell.rubric)):
            if item.source_points is not None:
                if not (holders := self.holders(item.id)):
                    self.remove(item.id)
                    continue
                details = {"cell": self.cell, "item": item.text, "hand_marks": holders}
                told.append(Note(NoteKind.RUBRIC_ITEM_KEPT, details))
            self.update(item.id, position=position, source_points=None)
        if moved := self.rescore(changed, account_name()):
            told.append(Note(NoteKind.RUBRIC_RESCORED, {"cell": self.cell, "hand_marks": moved}))
        return told


def sync_rubrics(gradebook: api.Gradebook, assignment: Assignment) -> list[Note]:
    """Returns what this did to marks."""
    told = []
    with transaction(gradebook):
        for notebook in assignment.notebooks:
            for cell in notebook.cells:
                rubric = Rubric(gradebook, assignment.name, notebook.name, cell.name)
                if cell.role in ("manual", "task") and rubric.stored_cell():
                    told += rubric.sync(cell)
    return told


def explanations(db: Any, assignment: str) -> Iterable[tuple[Any, Explanation]]:
    """With each, its row of `score_parts`: the caller checks that its score still holds."""
    rubrics = defaultdict(list)
    query = select(rubric_items).filter_by(assignment=assignment).order_by("position", "id")
    for row in db.execute(query):
        rubrics[row.question].append(_item(row))
    for row in db.execute(
        select(score_parts).filter_by(assignment=assignment).order_by("question")
    ):
        # A score typed without the rubric says nothing about which items the answer has.
        rubric = rubrics[row.question] if row.item_ids or not row.score else []
        lines = [(item.text, item.points, item.id in row.item_ids) for item in rubric]
        lines = [(text, points, has) for text, points, has in lines if has or points > 0]
        rest = (row.score or 0) - sum(points for _, points, has in lines if has)
        yield row, Explanation(lines, round(rest, 6) if lines else 0, row.reason)


def _item(row: Any) -> Item:
    return Item(row.id, row.text, row.points, row.source_points)


def _matches(texts: list[str], stored: list[Item]) -> dict[int, Item]:
    """For each position, the stored item that it is: the closest wordings are paired first."""
    pairs = [
        (fuzz.ratio(text, item.text) / 100, position, item)
        for position, text in enumerate(texts)
        for item in stored
        if item.source_points is not None or item.text == text
    ]
    same: dict[int, Item] = {}
    for likeness, position, item in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness >= SAME_ITEM and position not in same and item not in same.values():
            same[position] = item
    return same
