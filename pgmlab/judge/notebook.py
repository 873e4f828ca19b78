"""Mark one rebuilt notebook, in up to three runs.

1. The whole notebook, for the marks.
2. If a test failed and there is scratch work: the answers by themselves, which may pass it.
3. If there is anything to show: a run that never sees a marking input or a hidden test.
   Only this run's output and errors reach the student.
"""

import contextlib
import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from pgmlab.assignment import Cell
from pgmlab.errors import CourseError
from pgmlab.grading.grader import identifier_of
from pgmlab.grading.problems import KEY
from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.judge.graders import load_criterion
from pgmlab.judge.plan import Step, bare_plan, could_disturb, full_plan, redefinitions
from pgmlab.judge.result import CellResult
from pgmlab.judge.running import Runner, SandboxWork, Trace, take_printed
from pgmlab.judge.scoring import score_criterion, score_plain_test, unmarked
from pgmlab.mentions import named_by
from pgmlab.notes import Note, NoteKind
from pgmlab.sandbox.session import Child, Raised
from pgmlab.statements import parse
from pgmlab.text import printable

LONGEST_IDENTIFIER = 100


@dataclass(frozen=True)
class Options:
    seed: int = 0
    explain: bool = True
    practice: bool = False  # judge random criteria on inputs that say nothing of the marking ones
    only: Collection[str] | None = None  # judge just these criteria, or those on these answers


@dataclass
class NotebookJudge:
    name: str
    rebuilt_cells: list[RebuiltCell]
    runner: Runner
    options: Options
    marks: dict[Cell, CellResult] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    identifier: str | None = None
    shown: Trace = field(default_factory=Trace)

    def judge(self) -> None:
        self.rebuilt_cells = [
            p for p in self.rebuilt_cells if p.original is None or self._is_wanted(p.original)
        ]
        self.steps = full_plan(self.rebuilt_cells, _needs)
        self.tests = [step for step in self.steps if step.is_test]
        for rebuilt in self.rebuilt_cells:
            if rebuilt.original and rebuilt.original.is_scored:
                self.marks[rebuilt.original] = unmarked(self.name, rebuilt.original)

        trace = self._mark(self.steps, self.tests)
        self._note_trouble(trace)
        self._retry_without_scratch_work()
        if self.options.explain and self._has_something_to_show(trace):
            self._show(trace)
        self._settle_the_rest()

    def _is_wanted(self, cell: Cell) -> bool:
        if self.options.only is None or cell.link is None:
            return True
        criterion = load_criterion(cell.link)
        return criterion.name in self.options.only or criterion.answer in self.options.only

    def _mark(self, steps: list[Step], tests: list[Step]) -> Trace:
        """Keeps, for each test, the better of its marks so far."""
        pending = set(tests)

        def at_test(step: Step, child: Child) -> None:
            cell = _cell(step)
            blank = unmarked(self.name, cell)
            if cell.link is None:  # run again after a restart: later cells may use its names
                mark = score_plain_test(blank, cell, child)
            elif step in pending:
                if KEY in step.uses and self.identifier is None:
                    key = identifier_of(SandboxWork(child))
                    self.identifier = printable(key[:LONGEST_IDENTIFIER])
                mark = score_criterion(blank, cell, child, self.options.seed)
            if step in pending:
                pending.remove(step)
                self._keep_better(cell, mark)

        trace = self.runner.run(steps, at_test)
        for step in pending & trace.stopped.keys():
            message = f"Your code was stopped: it {trace.stopped[step]}."
            self._keep_better(_cell(step), replace(self.marks[_cell(step)], message=message))
        return trace

    def _keep_better(self, cell: Cell, mark: CellResult) -> None:
        old = self.marks[cell]
        if (mark.score or 0) > (old.score or 0) or not (old.score or old.message):
            self.marks[cell] = mark

    def _failed(self) -> list[Step]:
        return [
            step
            for step in self.tests
            if _cell(step).points and self.marks[_cell(step)].status in ("failed", "partial")
        ]

    def _retry_without_scratch_work(self) -> None:
        if not (failed := self._failed()):
            return
        bare = bare_plan(self.steps, failed)
        if not could_disturb(self.steps, bare):
            return
        before = {step: self.marks[_cell(step)].score for step in failed}
        self._mark(bare, failed)
        saved = [_cell(s).name for s in failed if self.marks[_cell(s)].score != before[s]]
        if saved:
            self.notes.append(Note(NoteKind.MARKED_ALONE, {"cells": saved}))

    def _note_trouble(self, trace: Trace) -> None:
        for step, reason in trace.stopped.items():
            if step.statement:
                where = {"line": step.statement.line, "place": _place(step.rebuilt)}
                self.notes.append(Note(NoteKind.LINE_STOPPED, where | {"reason": reason}))
        if trace.ran_out_of_time:
            self.notes.append(Note(NoteKind.OUT_OF_TIME))
        for rebuilt in self.rebuilt_cells:
            if rebuilt.is_students and rebuilt.kind == "code" and parse(rebuilt.text).syntax_error:
                self.notes.append(Note(NoteKind.SYNTAX_ERROR, {"place": _place(rebuilt)}))
        self.notes += [Note(NoteKind.DEFINED_TWICE, {"name": n}) for n in redefinitions(self.steps)]

    def _has_something_to_show(self, trace: Trace) -> bool:
        return (
            any(not self.marks[_cell(step)].message for step in self._failed())
            or any(step.is_students for step in trace.raised)
            or any(
                s.is_students and s.rebuilt.original and s.rebuilt.original.points
                for s in self.steps
            )
            or any(_cell(step).link is None and _cell(step).points for step in self.tests)
        )

    def _show(self, marking: Trace) -> None:
        unexplained = {step for step in self._failed() if not self.marks[_cell(step)].message}

        def at_test(step: Step, child: Child) -> None:
            cell = _cell(step)
            if cell.link is None:
                example = _run_visible_test(cell, child)
                if self.marks[cell].status == "failed":
                    self.marks[cell].example = example
            elif step in unexplained:
                unexplained.remove(step)
                # The mark stands whatever becomes of its explanation.
                with contextlib.suppress(Raised):
                    child.request("reseed")
                    criterion = load_criterion(cell.link)
                    example = criterion.explain(SandboxWork(child), self.options.seed)
                    self.marks[cell].example = printable(example)
            take_printed(child)

        self.shown = self.runner.run(self.steps, at_test, marking.stopped, keep_output=True)

    def _settle_the_rest(self) -> None:
        has_notes_below = False
        has_work = any(rebuilt.is_students for rebuilt in self.rebuilt_cells)
        for rebuilt in reversed(self.rebuilt_cells):
            cell = rebuilt.original
            has_notes_below |= cell is None and rebuilt.kind != "code"
            if cell is None or not cell.is_scored:
                continue
            mark = self.marks[cell]
            mark.answer_digest = self._digest_under(rebuilt)
            if cell.role == "test" and not cell.points:
                mark.status, mark.message = "passed", ""  # nothing is at stake
            elif mark.status == "failed" and not (mark.message or mark.example):
                mark.message = "This fails on the hidden inputs. Check it against the statement."
            may_be_elsewhere = has_notes_below or (rebuilt.was_missing and has_work)
            if cell.role == "manual" and not rebuilt.is_students and not may_be_elsewhere:
                mark.status, mark.score, mark.message = "not_attempted", 0, "Not attempted."

    def _digest_under(self, rebuilt: RebuiltCell) -> str:
        """Of the student's work that a mark on this cell rests on."""
        assert rebuilt.original
        if rebuilt.original.role == "manual":
            return rebuilt.digest
        if tests := [step for step in self.tests if step.rebuilt is rebuilt]:
            steps = [step for step in bare_plan(self.steps, tests) if step.is_students]
            parts = [step.statement.text for step in steps if step.statement]
            used = named_by(parts, self.runner.files).values() if self.runner.files else ()
            parts += [hashlib.sha256(content).hexdigest() for content in used]
        else:
            parts = [other.digest for other in self.rebuilt_cells if other.is_students]
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _run_visible_test(cell: Cell, child: Child) -> str:
    code = parse(cell.released)
    try:
        if not code.syntax_error:
            child.request("test", code.python)
    except Raised as raised:
        return str(raised)
    return ""


def _needs(cell: Cell) -> tuple[str, ...]:
    if cell.link is None:
        raise CourseError(f"The cell '{cell.name}' names no criterion.")
    return load_criterion(cell.link).needs


def _cell(step: Step) -> Cell:
    assert step.rebuilt.original
    return step.rebuilt.original


def _place(rebuilt: RebuiltCell) -> str | None:
    return rebuilt.original.name if rebuilt.original else None
