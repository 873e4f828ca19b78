"""The mark of one test cell, in a child that has run the notebook down to it."""

import contextlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pgmlab.assignment import Cell, Notebook
from pgmlab.errors import CourseError
from pgmlab.grading.criterion import Criterion, Verdict, Wrong
from pgmlab.grading.grader import identifier_of
from pgmlab.grading.problems import KEY, Problem
from pgmlab.judge.grader_errors import located
from pgmlab.judge.graders import load_criterion
from pgmlab.judge.options import Options
from pgmlab.judge.plan import Step
from pgmlab.judge.result import CellResult
from pgmlab.judge.running import tell
from pgmlab.judge.sandbox_work import SandboxWork
from pgmlab.sandbox.session import Child, Raised, Stopped
from pgmlab.statements import parse

VALUE_KINDS = ("by_hand", "choice")
ENVIRONMENT_ERRORS = (
    "ModuleNotFoundError",
    "ImportError",
    "NameError",
    "FileNotFoundError",
    "PermissionError",
    "URLError",
)
# Runs in the sandbox. It gives the text of a letter, a number or a few of them, or else None.
AS_TYPED = """
def helper(value):
    if type(value).__module__ == "numpy" and value.size <= 100:
        value = value.tolist()
    parts = value if type(value) in (list, tuple, set) else [value]
    if len(parts) <= 100 and all(type(part) in (str, int, float, bool) for part in parts):
        return repr(value)[:2000]
"""


def unmarked(notebook: Notebook, cell: Cell) -> CellResult:
    """The mark of a cell until something shows otherwise: a test that never ran has failed."""
    mark = CellResult(notebook.name, cell.name, notebook.titles[cell], cell.points, "manual", None)
    if cell.role == "test":
        mark.status, mark.score, mark.is_test = "failed", 0, True
    if cell.link:
        criterion = load_criterion(cell.link)
        mark.title, mark.criterion, mark.kind = criterion.title, criterion.name, criterion.kind
    return mark


@dataclass
class Scorer:
    """Over all the runs of a notebook, it gives the identifier and each typed answer one value."""

    notebook: Notebook
    options: Options
    withheld: Mapping[str, bytes]
    problems: list[Problem] | None
    values: dict[str, Any] = field(default_factory=dict)
    typed: dict[tuple[Cell, str], Any] = field(default_factory=dict)  # at ordinary tests
    marked_without_key: set[Cell] = field(default_factory=set)
    identifier: str | None = None  # None where no number is personal
    identifier_changed: bool = False

    def score(self, step: Step, child: Child) -> CellResult:
        cell = step.test_cell
        blank = unmarked(self.notebook, cell)
        if cell.link is None:
            is_second_guess = not self._is_as_before(
                cell, step.uses & self.notebook.asks_for, child
            )
            mark = self._plain_test(blank, cell, child)
            return blank if is_second_guess else mark
        criterion = load_criterion(cell.link)
        work = SandboxWork(child, self.problems, self.values if blank.kind in VALUE_KINDS else None)
        if KEY in step.uses:
            self._read_identifier(cell, child)
        try:
            child.request("reseed", int(self.options.practice and blank.kind == "random"))
            verdict = self._verdict(criterion, work)
        except Raised:
            return blank
        except (Stopped, CourseError):
            raise
        except Exception as error:
            raise CourseError(
                f"The criterion '{criterion.name}' of {cell.link.module} raised {located(error)}"
            ) from error
        return replace(blank, score=cell.points * (verdict.status == "passed"), **vars(verdict))

    def _verdict(self, criterion: Criterion, work: SandboxWork) -> Verdict:
        if self.options.practice and criterion.kind in VALUE_KINDS:
            return criterion.mark_form(work)
        verdict = criterion.mark(work, self.options.seed, self.options.practice)
        if self.options.is_model and verdict.status == "failed" and not verdict.message:
            try:
                criterion.judge(work, self.options.seed)
            except Wrong as wrong:
                return replace(verdict, message=str(wrong))
        return verdict

    def _read_identifier(self, cell: Cell, child: Child) -> None:
        now: dict[str, Any] = {}
        identifier = identifier_of(SandboxWork(child, first_values=now))
        if KEY in self.values:
            self.identifier_changed |= bool(now) and identifier != self.identifier
            return
        self.identifier = identifier
        if now:
            self.values[KEY] = identifier
        else:
            self.marked_without_key.add(cell)

    def _is_as_before(self, cell: Cell, names: Iterable[str], child: Child) -> bool:
        same = True
        for name in names:
            with contextlib.suppress(Raised):
                if isinstance(text := child.request("call", name, (), AS_TYPED), str):
                    same &= self.typed.setdefault((cell, name), text) == text
        return same

    def _plain_test(self, mark: CellResult, cell: Cell, child: Child) -> CellResult:
        """nbgrader's rules, but that False, NaN and negative values fail, and stderr does not."""
        source = cell.released if self.options.practice else cell.source
        if error := parse(cell.source).syntax_error:
            raise CourseError(f"The test '{cell.name}' cannot run: {error}")
        try:
            with child.lent(self.withheld if source != cell.released else {}):
                value = run_test(child, source)
        except Raised as raised:
            if raised.kind == "NotImplementedError":
                return replace(mark, status="not_attempted", message="Not attempted.")
            # The kind of error is the student's text, unless it is one of these.
            if raised.kind in ENVIRONMENT_ERRORS:
                mark.missing = raised.kind
                mark.message = f"Something that the test needs was not there ({raised.kind})."
            return replace(mark, message=f"It raised {raised}") if self.options.is_model else mark
        return _with_value(mark, value)


def run_test(child: Child, source: str) -> Any:
    """Run an ordinary test as one cell, and give its last value."""
    tell(child, "begin_cell", source)
    try:
        value = child.request("test", parse(source).python)
    except Raised:
        tell(child, "end_cell")
        raise
    tell(child, "end_cell")
    return value


def _with_value(mark: CellResult, value: Any) -> CellResult:
    if value is None or value is True:
        value = mark.points
    if not isinstance(value, int | float) or value is False or math.isnan(value) or value < 0:
        return mark
    if value > mark.points:
        raise CourseError(f"The test '{mark.name}' gave {value:g} points out of {mark.points:g}.")
    if value == mark.points:
        return replace(mark, status="passed", score=value)
    return replace(mark, status="partial" if value else "failed", score=value)
