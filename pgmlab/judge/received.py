"""Which release a student's notebook came from, and what has changed since.

A notebook carries no stamp, which an editor could drop: the course's own cells in it tell.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from pgmlab.assignment import Assignment, Cell, Notebook
from pgmlab.grading.problems import KEY, TABLE, Problem, table_in
from pgmlab.intake.finding import Candidate
from pgmlab.intake.matching import squeezed
from pgmlab.intake.notebook import StudentCell
from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.judge.graders import load_criterion
from pgmlab.statements import parse

Texts = dict[str, str]  # as `Notebook.released`
HEADING = re.compile(r"(?m)^#{1,6} ")
# None of these changes what a question asks.
BOILERPLATE = re.compile(r"\b[\d.]+ points?\b|#? ?YOUR CODE HERE|raise NotImplementedError\(\)")
TOOLS = re.compile(r"\bself_check\b|\btry_practice_cases\b|^# @title")
GENERATED = ("self_check_tools", "practice_cases")  # cells that `release` writes


@dataclass(frozen=True)
class Received:
    assignment: Assignment
    taken: Candidate

    @property
    def notebook(self) -> Notebook:
        return self.taken.notebook

    @cached_property
    def releases(self) -> list[Texts]:
        """All that the course has made of this notebook, newest first."""
        name, is_only = self.notebook.name, len(self.assignment.notebooks) == 1
        earlier = [
            next(iter(texts.values())) if is_only and len(texts) == 1 else texts.get(name, {})
            for texts in self.assignment.earlier_releases  # the only notebook may have been renamed
        ]
        return [self.notebook.released, *reversed(earlier)]

    @cached_property
    def cells(self) -> list[StudentCell]:
        """The student's, with the course's text of another release not taken for their own."""
        now = self.notebook.released
        old = {t for texts in self.releases for label, t in texts.items() if t != now.get(label)}
        known = set(map(squeezed, old))
        return [
            replace(cell, is_courses=True)
            if known
            and (not match.is_slot if match else cell.kind != "code")
            and squeezed(cell.text) in known
            else cell
            for cell, match in zip(self.taken.cells, self.taken.matches, strict=True)
        ]

    @cached_property
    def possible(self) -> list[Texts]:
        """What the student may have been given. Several, if the telling cells were deleted."""
        by_label = {cell.grade_id or cell.cell_id: cell.text for cell in self.taken.cells}
        held = {squeezed(cell.text) for cell in self.taken.cells}

        def fit(texts: Texts) -> tuple[int, int]:
            """The cells that they hold untouched, then the lines that are left of the others."""
            edited = {label: t for label, t in texts.items() if squeezed(t) not in held}
            lines = (
                {*text.split("\n")} & {*by_label.get(label, "").split("\n")} - {""}
                for label, text in edited.items()
            )
            return len(texts) - len(edited), sum(map(len, lines))

        fits = list(map(fit, self.releases)) if len(self.releases) > 1 else [(0, 0)]
        # A read-only cell with a sound checksum counts even if its release was never stored.
        vouched = {cell.grade_id: cell.text for cell in self.taken.cells if cell.is_courses}
        best = (texts for texts, n in zip(self.releases, fits, strict=True) if n == max(fits))
        return [texts | vouched for texts in best]

    @property
    def newer_cells(self) -> set[Cell]:
        """Those that the course may have added since, so that their absence is no slip."""
        labels = self.notebook.labels.items()
        return {cell for cell, label in labels if any(label not in t for t in self.possible)}

    @cached_property
    def table(self) -> str | None:
        """The table that they hold, if the course released it and has since redrawn it."""
        now = _table_of(self.notebook.released)
        held = _table_of(self.possible[0])
        if not now or held == now or held not in map(_table_of, self.releases):
            return None
        old, new = table_in(held), table_in(now)
        return held if old and new and old[0].keys() == new[0].keys() else None

    @property
    def problems(self) -> list[Problem] | None:
        return table_in(self.table) if self.table else None

    def with_their_table(self, rebuilt: RebuiltCell) -> RebuiltCell:
        if not (table := self.table) or rebuilt.is_students:
            return rebuilt
        return replace(rebuilt, text=TABLE.sub(lambda _: table, rebuilt.text))

    def has_changed(self, test: Cell) -> bool:
        """Whether the question that this test judges may differ from the one that they read."""
        others = [texts for texts in self.possible if texts != self.notebook.released]
        if not others:
            return False
        if test.link:
            criterion = load_criterion(test.link)
            answers, is_personal = frozenset([criterion.answer]), KEY in criterion.needs
        else:
            used = (name for statement in parse(test.source).statements for name in statement.uses)
            answers, is_personal = self.notebook.asks_for.intersection(used), False
        question = _question(self.notebook, test, answers)
        table = self.table or _table_of(self.notebook.released)
        if is_personal and any(_table_of(texts) != table for texts in self.possible):
            return True
        return any(self._differs(question, answers, texts) for texts in others)

    def _differs(self, question: list[Cell], answers: Iterable[str], texts: Texts) -> bool:
        now, labels = self.notebook.released, [self.notebook.labels[cell] for cell in question]
        for cell, label in zip(question, labels, strict=True):
            if _is_statement(cell) and texts.get(label) != cell.released:
                gist = _gist(cell.released, cell)
                if gist and all(gist != _gist(text, cell) for text in texts.values()):
                    return True
        # A cell that stood in the question, and has gone.
        for label, below in zip(texts, list(texts)[1:], strict=False):
            text = texts[label]
            is_gone = label not in now and text not in now.values() and not TOOLS.search(text)
            if is_gone and below in labels:
                return True
        return any(_options(texts, name) != _options(now, name) for name in answers)


def _table_of(texts: Texts) -> str:
    return next((found[0] for text in texts.values() if (found := TABLE.search(text))), "")


def _question(notebook: Notebook, test: Cell, answers: Iterable[str]) -> list[Cell]:
    """The cells from the question above down to the test, and the opening of their section."""
    above = notebook.cells[: notebook.cells.index(test) + 1]
    slots = [cell for cell in above if cell.is_slot]
    own = [cell for cell in slots if cell.asks_for.intersection(answers)] or slots[-1:]
    first = above.index(own[-1]) if own else len(above) - 1
    start = first
    while start and not (above[start - 1].is_scored or _has_heading(above[start])):
        start -= 1
    heading = next((n for n in range(start, -1, -1) if _has_heading(above[n])), start)
    end = next((n for n in range(heading, start) if above[n].role != "given"), start)
    return [*above[heading:end], *own[:-1], *above[start:]]


def _has_heading(cell: Cell) -> bool:
    return cell.kind == "markdown" and bool(HEADING.search(cell.released))


def _is_statement(cell: Cell) -> bool:
    is_tool = cell.kind == "code" and (cell.is_skipped or TOOLS.search(cell.released))
    return cell.role in ("given", "answer") and not is_tool


def _gist(text: str, like: Cell) -> str:
    if like.kind == "code" and not like.is_slot:
        text = "".join(s.text for s in parse(text).statements if not s.is_import)
        text = TABLE.sub("", text)
    return squeezed(BOILERPLATE.sub("", text))


def _options(texts: Texts, answer: str) -> list[str]:
    """What the notebook's dictionaries hold under the answer's name, as a quiz keeps options."""

    def entries(text: str) -> Iterator[str]:
        for node in ast.walk(ast.parse(parse(text).python)):
            if isinstance(node, ast.Dict):
                for name, value in zip(node.keys, node.values, strict=True):
                    if isinstance(name, ast.Constant) and name.value == answer:
                        yield ast.dump(value)

    key = re.compile(rf"[\"']{answer}[\"']\s*:")
    named = (text for label, text in texts.items() if label not in GENERATED and key.search(text))
    code = (text for text in named if parse(text).statements and "self_check" not in text)
    return [entry for text in code for entry in entries(text)]
