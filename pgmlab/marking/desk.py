"""What a marker can do. Each action is one transaction, and can be undone."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from nbgrader import api
from sqlalchemy import select, update

from pgmlab.errors import UserError
from pgmlab.marking.sheet import Answer, Marking, Sheet, paragraphs, unsettled_blanks
from pgmlab.record.rubric import Item
from pgmlab.record.tables.marking import marking_actions as actions
from pgmlab.text import counted, printable


class Conflict(UserError):
    """Something changed after the marker saw it, so nothing was saved."""


def lock(db: Any, assignment: str) -> None:
    """Writing first takes the lock, so that nobody's change falls between a check and a save."""
    table = api.Assignment.__table__
    db.execute(update(table).filter_by(name=assignment).values(name=assignment))


class Desk:
    """One marker at one question. `seen` is always what their page showed when they acted."""

    def __init__(self, sheet: Sheet, marker: str) -> None:
        self.sheet, self.rubric, self.db = sheet, sheet.rubric, sheet.db
        self._key = self.rubric.key | {"marker": marker}

    def toggle(self, answer: str, seen: str, item: int) -> None:
        with self._transaction():
            found = self._as_seen(answer, seen)
            items = tuple(sorted({*found.marking.items} ^ {self._item(item).id}))
            # A score typed without the rubric gives way to it.
            adjustment = found.marking.adjustment if found.marking.items else None
            self._save([(found, Marking(items, adjustment, found.marking.comment))])

    def give_nothing(self, answer: str, seen: str) -> None:
        with self._transaction():
            found = self._as_seen(answer, seen)
            self._save([(found, Marking((), 0.0, found.marking.comment))])

    def set_score(self, answer: str, seen: str, score: float | None, comment: str) -> None:
        """None takes the mark away. The items stay, and so still count if their points change."""
        with self._transaction():
            found, comment = self._as_seen(answer, seen), _tidy(comment)
            if score is None:
                marking = Marking(comment="" if self.sheet.is_test else comment)
            else:
                self._require_within(score, 0)
                items = found.marking.items
                rest = score - sum(item.points for item in self.rubric.items() if item.id in items)
                adjustment = float(round(rest, 6))
                marking = Marking(items, (adjustment or None) if items else adjustment, comment)
            self._save([(found, marking)])

    def set_comment(self, answer: str, seen: str, comment: str) -> None:
        with self._transaction():
            found = self._as_seen(answer, seen)
            self._save([(found, replace(found.marking, comment=_tidy(comment)))], rescore=False)

    def reuse_comment(self, answer: str, seen: str, comment: str) -> None:
        """Add a paragraph to the answer's comment, or take it out if it is there."""
        parts = paragraphs(self.sheet.answer(answer).marking.comment)
        parts = [p for p in parts if p != comment] if comment in parts else [*parts, comment]
        self.set_comment(answer, seen, "\n\n".join(parts))

    def confirm(self, answer: str, seen: str) -> None:
        """Let a mark that is up for review stand, at no more than the maximum."""
        with self._transaction():
            found = self._as_seen(answer, seen)
            if found.needs_review:
                marking = replace(found.marking, needs_review=False)
                if found.is_too_high and not marking.items:
                    marking = replace(marking, adjustment=self.sheet.maximum)
                self._save([(found, marking)])

    def settle_blanks(self, comment: str) -> str:
        """Give 0 to every blank answer that nobody has marked or commented on."""
        with self._transaction():
            blanks = unsettled_blanks(self.sheet.answers())
            self._save([(blank, Marking((), 0.0, _tidy(comment))) for blank in blanks])
        return f"Settled {counted(len(blanks), 'blank answer')} at 0."

    def set_points(self, item: int, seen: float, points: float) -> str:
        with self._transaction():
            self._require_within(points, -self.sheet.maximum)
            moved = self._move_points(item, seen, points)
            self._log({"item": item, "before": seen, "after": points})
        return f"Rescored {counted(moved, 'answer')}."

    def add_item(self, text: str, points: float) -> None:
        with self._transaction():
            if self.sheet.is_test or not text.strip():
                raise UserError("A rubric item needs a text, and a question that a person marks.")
            self._require_within(points, -self.sheet.maximum)
            self._log({"added": self.rubric.add(_tidy(text), points)})

    def undo(self) -> str | None:
        """This marker's last action on this question. Returns the answer, if it was on just one."""
        with self._transaction():
            query = select(actions).filter_by(**self._key).order_by(actions.c.id.desc())
            last = self.db.execute(query.limit(1)).first()
            if last is None:
                raise UserError("You have nothing to undo on this question.")
            # Even if it cannot be undone, or it would block the actions before it.
            self.db.execute(actions.delete().filter_by(id=last.id))
        with self._transaction():
            match last.change:
                case {"item": item, "before": before, "after": after}:
                    self._move_points(item, after, before)
                case {"added": item}:
                    if self.rubric.holders(item):
                        raise Conflict("That item is in use by now, so it was not taken away.")
                    self.rubric.remove(item)
                case {"answers": changes}:
                    for change in changes:
                        self._restore(**change)
                    return changes[0]["answer"] if len(changes) == 1 else None
        return None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            lock(self.db, self.rubric.assignment)
            yield
            self.db.commit()
        finally:
            self.db.rollback()

    def _as_seen(self, answer: str, seen: str) -> Answer:
        found = self.sheet.answer(answer)
        if found.revision != seen:
            raise Conflict(
                "Someone else changed this mark, or the answer was replaced, after you saw it. "
                "Your change was not saved."
            )
        return found

    def _item(self, id_: int) -> Item:
        for item in self.rubric.items():
            if item.id == id_:
                return item
        raise Conflict("That rubric item is gone, so your change was not saved.")

    def _require_within(self, points: float, lowest: float) -> None:
        if not lowest <= points <= self.sheet.maximum:
            raise UserError(f"Give a number from {lowest:g} to {self.sheet.maximum:g}.")

    def _save(self, changes: list[tuple[Answer, Marking]], rescore: bool = True) -> None:
        log = []
        for answer, marking in changes:
            if self.sheet.is_test and marking.has_score != bool(marking.comment):
                raise UserError("An override needs both a score and a reason, for the student.")
            if marking == answer.marking and not (rescore and answer.is_too_high):
                continue
            self.sheet.write(answer, marking, rescore)
            before = {
                "marking": asdict(answer.marking),
                "too_high": answer.is_too_high and answer.manual,
            }
            log.append(
                {"answer": answer.id, "after": self.sheet.answer(answer.id).revision, **before}
            )
        if log:
            self._log({"answers": log})

    def _restore(self, answer: str, after: str, marking: dict[str, Any], too_high: float) -> None:
        before = replace(Marking(**marking), items=tuple(marking["items"]))
        for item in before.items:
            self._item(item)
        self.sheet.write(self._as_seen(answer, after), before)
        if too_high > self.sheet.maximum:
            self.sheet.put_back_too_high(self.sheet.answer(answer), too_high)

    def _move_points(self, item: int, seen: float, points: float) -> int:
        if (now := self._item(item).points) != seen:
            raise Conflict(f"Someone else made that item worth {now:g}. Your change was not saved.")
        self.rubric.update(item, points=points)
        return self.rubric.rescore([item])

    def _log(self, change: dict[str, Any]) -> None:
        self.db.execute(actions.insert().values(**self._key, change=change))


def _tidy(text: str) -> str:
    return printable(text).replace("\r\n", "\n").strip()
