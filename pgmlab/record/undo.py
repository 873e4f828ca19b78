"""What it takes to undo each action of one marking page on one question."""

from dataclasses import dataclass
from typing import Any

from nbgrader.api import Gradebook
from sqlalchemy import select

from pgmlab.record.gradebook import transaction
from pgmlab.record.tables.marking import marking_actions as actions


@dataclass(frozen=True)
class UndoStack:
    gradebook: Gradebook
    assignment: str
    question: str
    tab: str

    def push(self, change: dict[str, Any]) -> None:
        with transaction(self.gradebook):
            self.gradebook.db.execute(actions.insert().values(**self._key, change=change))

    def pop(self) -> dict[str, Any] | None:
        query = select(actions).filter_by(**self._key).order_by(actions.c.id.desc()).limit(1)
        with transaction(self.gradebook):
            if last := self.gradebook.db.execute(query).first():
                self.gradebook.db.execute(actions.delete().filter_by(id=last.id))
        return last.change if last else None

    @property
    def _key(self) -> dict[str, str]:
        return {"assignment": self.assignment, "question": self.question, "marker": self.tab}
