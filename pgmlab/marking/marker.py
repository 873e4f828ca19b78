"""What a marker can do. Each action is one transaction, and can be undone."""

from dataclasses import asdict, replace
from typing import Any

from pgmlab.errors import UserError
from pgmlab.marking.comments import paragraphs
from pgmlab.marking.order import unsettled_blanks
from pgmlab.record.gradebook import transaction
from pgmlab.record.history import Author, Way
from pgmlab.record.rubric import Item
from pgmlab.record.sheet import Decision, Sheet, StudentAnswer
from pgmlab.record.undo import UndoStack
from pgmlab.text import printable


class Conflict(UserError):
    """Something changed after the marker saw it, so nothing was saved."""


class NothingToUndo(UserError):
    pass


class Marker:
    """One marker at one question. `seen` is always what their page showed when they acted."""

    def __init__(self, sheet: Sheet, name: str, tab: str) -> None:
        self.sheet, self.rubric, self.gradebook = sheet, sheet.rubric, sheet.gradebook
        self.name = name
        self._undo = UndoStack(self.gradebook, **self.rubric.key, tab=tab)

    def toggle(self, answer: str, seen: str, item: int) -> None:
        with transaction(self.gradebook):
            found, toggled = self._as_seen(answer, seen), self._item(item)
            before = found.decision
            items = tuple(sorted({*before.items} ^ {item}))
            # A typed score gives way to the first item that earns points. A deduction comes off it.
            has_earned = any(self._item(id_).points > 0 for id_ in before.items)
            adjustment = None if toggled.points > 0 and not has_earned else before.adjustment
            self._save([(found, Decision(items, adjustment, before.comment))])

    def set_whole_score(self, answer: str, seen: str, score: float) -> None:
        """Without any rubric item: for no marks, or full marks."""
        with transaction(self.gradebook):
            found = self._as_seen(answer, seen)
            self._save([(found, Decision((), float(score), found.decision.comment))])

    def set_score(self, answer: str, seen: str, score: float | None, comment: str) -> None:
        """None takes the mark away. The items stay, and so still count if their points change."""
        with transaction(self.gradebook):
            found, comment = self._as_seen(answer, seen), _tidy(comment)
            if score is None:
                decision = Decision(comment="" if self.sheet.is_test else comment)
            else:
                self._require_within(score, 0)
                items = found.decision.items
                rest = float(round(score - sum(self._item(id_).points for id_ in items), 6))
                has_earned = any(self._item(id_).points > 0 for id_ in items)
                decision = Decision(items, (rest or None) if has_earned else rest, comment)
            self._save([(found, decision)])

    def set_comment(self, answer: str, seen: str, comment: str) -> None:
        with transaction(self.gradebook):
            found = self._as_seen(answer, seen)
            self._save([(found, replace(found.decision, comment=_tidy(comment)))], rescore=False)

    def reuse_comment(self, answer: str, seen: str, comment: str) -> None:
        """Add a paragraph to the answer's comment, or take it out if it is there."""
        parts = paragraphs(self.sheet.answer(answer).decision.comment)
        parts = [p for p in parts if p != comment] if comment in parts else [*parts, comment]
        self.set_comment(answer, seen, "\n\n".join(parts))

    def confirm(self, answer: str, seen: str) -> None:
        """Let a mark that is up for review stand, at no more than the maximum."""
        with transaction(self.gradebook):
            found = self._as_seen(answer, seen)
            if found.needs_review:
                decision = replace(found.decision, needs_review=False)
                if found.cell.is_too_high and not decision.items:
                    decision = replace(decision, adjustment=self.sheet.maximum)
                self._save([(found, decision)])

    def settle_blanks(self, comment: str) -> int:
        """Give 0 to every blank answer that nobody has marked or commented on. Returns how many."""
        with transaction(self.gradebook):
            blanks = unsettled_blanks(self.sheet.answers())
            self._save([(blank, Decision((), 0.0, _tidy(comment))) for blank in blanks])
        return len(blanks)

    def set_points(self, item: int, seen: float, points: float) -> int:
        """Returns how many scores moved."""
        with transaction(self.gradebook):
            self._require_within(points, -self.sheet.maximum)
            if points != seen:
                self._undo.push({"item": item, "before": seen, "after": points})
            return self._move_points(item, seen, points)

    def add_item(self, text: str, points: float) -> None:
        with transaction(self.gradebook):
            if self.sheet.is_test:
                raise UserError("A test has no rubric.")
            self._require_within(points, -self.sheet.maximum)
            self._undo.push({"added": self.rubric.add(_wording(text), points)})

    def reword_item(self, item: int, seen: str, text: str) -> None:
        with transaction(self.gradebook):
            self._move_wording(item, seen, _wording(text))
            self._undo.push({"reworded": item, "before": seen, "after": _wording(text)})

    def remove_item(self, item: int) -> int:
        """It is taken out of every mark. Returns how many had it."""
        with transaction(self.gradebook):
            removed, changes = self._added_item(item), []
            for answer in self.sheet.every_answer():
                if item in answer.decision.items:
                    items = tuple(id_ for id_ in answer.decision.items if id_ != item)
                    decision = replace(answer.decision, items=items)
                    score = self.sheet.score_of(decision)
                    changes.append(self._write(answer, decision, score, Way.RUBRIC))
            self.rubric.remove(item)
            self._undo.push({"removed": asdict(removed), "answers": changes})
        return len(changes)

    def undo(self) -> str | None:
        """This tab's last action on this question. Returns the answer, if it was on just one."""
        change = self._undo.pop()  # even if it cannot be undone, or it would block those before it
        with transaction(self.gradebook):
            match change:
                case {"item": item, "before": before, "after": after}:
                    self._move_points(item, after, before)
                case {"reworded": item, "before": before, "after": after}:
                    self._move_wording(item, after, before)
                case {"added": item}:
                    if self.rubric.holders(item):
                        raise Conflict("That item is in use by now, so it was not taken away.")
                    self.rubric.remove(item)
                case {"removed": item, "answers": changes}:
                    self.rubric.put_back(Item(**item))
                    for one in changes:
                        self._restore(**one)
                case {"answers": changes}:
                    for one in changes:
                        self._restore(**one)
                    return changes[0]["answer"] if len(changes) == 1 else None
                case _:
                    raise NothingToUndo("You have nothing to undo on this question.")
        return None

    def _as_seen(self, answer: str, seen: str) -> StudentAnswer:
        return _unchanged(self.sheet.answer(answer), seen)

    def _item(self, id_: int) -> Item:
        for item in self.rubric.items():
            if item.id == id_:
                return item
        raise Conflict("Someone else removed that rubric item.")

    def _added_item(self, id_: int) -> Item:
        if (item := self._item(id_)).source_points is not None:
            raise UserError("That item is written in source/, so change it there.")
        return item

    def _require_within(self, points: float, lowest: float) -> None:
        if not lowest <= points <= self.sheet.maximum:
            raise UserError(f"Give a number from {lowest:g} to {self.sheet.maximum:g}.")

    def _save(self, changes: list[tuple[StudentAnswer, Decision]], rescore: bool = True) -> None:
        """Without `rescore`, a score and its place in the review stay as they are."""
        written = []
        for answer, decision in changes:
            if self.sheet.is_test:
                _require_score_and_reason(answer, decision)
            if decision != answer.decision or (rescore and answer.cell.is_too_high):
                score = self.sheet.score_of(decision) if rescore else answer.cell.manual
                written.append(self._write(answer, decision, score, Way.PAGE))
        if written:
            self._undo.push({"answers": written})

    def _write(
        self, answer: StudentAnswer, decision: Decision, score: float | None, way: Way
    ) -> dict[str, Any]:
        """Returns the arguments of `_restore`."""
        self.sheet.write(answer, decision, Author(self.name, way), score)
        return {
            "answer": answer.id,
            "after": self.sheet.every_answer(answer.id)[0].revision,
            "decision": asdict(answer.decision),
            "too_high": answer.cell.manual if answer.cell.is_too_high else 0,
        }

    def _restore(self, answer: str, after: str, decision: dict[str, Any], too_high: float) -> None:
        items = tuple(self._item(id_).id for id_ in decision["items"])
        before = replace(Decision(**decision), items=items)
        score = too_high if too_high > self.sheet.maximum else self.sheet.score_of(before)
        for found in self.sheet.every_answer(answer):
            self.sheet.write(_unchanged(found, after), before, Author(self.name, Way.UNDO), score)

    def _move_points(self, item: int, seen: float, points: float) -> int:
        if (now := self._item(item).points) != seen:
            raise Conflict(f"Someone else made that item worth {now:g}.")
        self.rubric.update(item, points=points)
        return self.rubric.rescore([item], self.name)

    def _move_wording(self, item: int, seen: str, text: str) -> None:
        if (now := self._added_item(item).text) != seen:
            raise Conflict(f"Someone else reworded that item as: {now}")
        self.rubric.update(item, text=text)


def _unchanged(answer: StudentAnswer, seen: str) -> StudentAnswer:
    if answer.revision != seen:
        raise Conflict(
            "Someone else changed this mark, or the answer was replaced, after you saw it."
        )
    return answer


def _require_score_and_reason(answer: StudentAnswer, decision: Decision) -> None:
    """A test that grading left to a person overrides nothing, so it needs no reason."""
    lacks_reason = decision.has_score and not decision.comment and answer.cell.automatic is not None
    if lacks_reason or (decision.comment and not decision.has_score):
        raise UserError("An override needs both a score and a reason, for the student.")


def _tidy(text: str) -> str:
    return printable(text).replace("\r\n", "\n").strip()


def _wording(text: str) -> str:
    if not text.strip():
        raise UserError("A rubric item needs a text.")
    return " ".join(printable(text).split())
