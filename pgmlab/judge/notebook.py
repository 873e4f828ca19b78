"""Mark one rebuilt notebook.

1. The whole notebook runs, for the marks.
2. Tests that failed are tried again without the scratch work, if there is any.
3. Those that still fail are tried with a definition from further down, if there is one.
4. The showing run explains the failures.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from pgmlab.assignment import Cell, Notebook
from pgmlab.errors import CourseError
from pgmlab.grading.problems import KEY
from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.judge import plan
from pgmlab.judge.digests import digest_under
from pgmlab.judge.graders import load_criterion
from pgmlab.judge.plan import Step
from pgmlab.judge.result import CellResult
from pgmlab.judge.running import Runner, Trace
from pgmlab.judge.scoring import VALUE_KINDS, Scorer, unmarked
from pgmlab.judge.showing import show
from pgmlab.notes import Note, NoteKind
from pgmlab.sandbox.session import Child
from pgmlab.statements import parse

Marks = dict[Cell, CellResult]


@dataclass
class NotebookJudge:
    notebook: Notebook
    cells: list[RebuiltCell]
    runner: Runner
    scorer: Scorer
    marks: Marks = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    shown: Trace = field(default_factory=Trace)
    stopped: set[Step] = field(default_factory=set)  # in a run whose mark counts
    cut_short: dict[Cell, float] = field(default_factory=dict)

    def judge(self) -> None:
        self.cells = [c for c in self.cells if c.original is None or self._is_wanted(c.original)]
        self.order = self.cells
        self.steps = plan.full_plan(self.order, _needs, self.runner.files)
        for rebuilt in self.cells:
            if rebuilt.original and rebuilt.original.is_scored:
                self.marks[rebuilt.original] = unmarked(self.notebook, rebuilt.original)

        on_values = [test for test in self._tests() if self._mark_of(test).kind in VALUE_KINDS]
        if on_values and plan.patches_a_library(self.steps):
            # The first values that are read count, so they are read without the patch.
            self._mark(plan.bare_plan(self.steps, on_values), on_values)
        marks, trace = self._mark(self.steps, self._tests())
        self.marks |= marks
        self.stopped = set(trace.stopped)
        self.cut_short = {step.test_cell: seconds for step, seconds in trace.cut_short.items()}
        self._note_trouble(trace)
        self._try_without_scratch_work()
        self._try_later_definitions()
        self._hold_to_one_identifier()
        if cut := [cell.name for cell in self.cut_short if self.marks[cell].is_lost]:
            self.notes.append(Note(NoteKind.TESTS_CUT_SHORT, {"cells": cut}))
        if self.scorer.options.explain:
            self.shown = show(self.runner, self.scorer, self.steps, self.marks, trace, self.stopped)
        self._settle_the_rest()

    def _is_wanted(self, cell: Cell) -> bool:
        only = self.scorer.options.only
        if only is None or cell.link is None:
            return True
        criterion = load_criterion(cell.link)
        return criterion.name in only or criterion.answer in only

    def _tests(self) -> list[Step]:
        return [step for step in self.steps if step.is_test]

    def _mark_of(self, test: Step) -> CellResult:
        return self.marks[test.test_cell]

    def _mark(
        self, steps: list[Step], tests: list[Step], without: Collection[Step] = ()
    ) -> tuple[Marks, Trace]:
        marks: Marks = {}

        def at_test(step: Step, child: Child) -> bool:
            mark = self.scorer.score(step, child)
            if step in tests:
                marks.setdefault(step.test_cell, mark)
            return mark.status == "passed"

        trace = self.runner.run(steps, tests, at_test, without)
        for step in trace.stopped.keys() & tests:
            message = f"Your code was stopped: it {trace.stopped[step]}."
            blank = unmarked(self.notebook, step.test_cell)
            marks.setdefault(step.test_cell, replace(blank, message=message))
        return marks, trace

    def _could_do_better(self, test: Step) -> bool:
        mark = self._mark_of(test)
        is_final = mark.kind in VALUE_KINDS and test.uses <= self.scorer.values.keys()
        return bool(mark.points) and mark.status != "passed" and not is_final

    def _try_without_scratch_work(self) -> None:
        """This run also gives the time that is left to the tests that were cut short."""
        failed = [t for t in self._tests() if self._mark_of(t).is_lost and self._could_do_better(t)]
        if not failed:
            return
        is_disturbed = plan.could_disturb(self.steps, plan.bare_plan(self.steps, failed))
        share = self.runner.budget.left / max(1, len(self.stopped.intersection(failed)))

        def is_worth_a_try(test: Step) -> bool:
            if test.test_cell in self.cut_short:
                return share > self.cut_short[test.test_cell]
            has_time = test not in self.stopped or share >= self.runner.budget.least_for_a_test
            return is_disturbed and has_time

        if not (tests := list(filter(is_worth_a_try, failed))):
            return
        hopeless = self.stopped - plan.needed_steps(self.steps, tests) - set(tests)
        marks, trace = self._mark(plan.bare_plan(self.steps, tests), tests, hopeless)
        saved = []
        for test in tests:
            cell, old = test.test_cell, self._mark_of(test)
            new = marks.get(cell, old)
            was_cut_short = test not in trace.cut_short and bool(self.cut_short.pop(cell, 0))
            is_better = (new.score or 0) > (old.score or 0)
            if is_better or was_cut_short or not (old.score or old.message):
                self.marks[cell] = new
                self.stopped -= {test}
                self.stopped |= {test} & trace.stopped.keys()
            saved += [cell.name] if is_better and not was_cut_short else []
        if saved:
            self.notes.append(Note(NoteKind.MARKED_ALONE, {"cells": saved}))

    def _try_later_definitions(self) -> None:
        """All the tests of an answer take the same version of it, so two cannot be mixed."""
        by_answer: dict[frozenset[str], list[Step]] = defaultdict(list)
        for test in self._tests():
            by_answer[test.uses & self.notebook.asks_for].append(test)
        for answers, tests in by_answer.items():
            if not any(map(self._could_do_better, tests)):
                continue
            mark, places = self._mark_of(tests[0]), [test.rebuilt for test in tests]
            # A variable that an ordinary test has seen is not taken from further down.
            may_move = mark.criterion or mark.status == "not_attempted" or mark.missing
            variables = answers if may_move else frozenset()
            order, names = plan.with_later_definitions(
                self.order, self.steps, places[0], variables, self.runner.files
            )
            if not names:
                continue
            steps = plan.full_plan(order, _needs, self.runner.files)
            moved = [step for step in steps if step.is_test and step.rebuilt in places]
            without = [step for step in self.stopped if step.rebuilt not in places]
            marks, trace = self._mark(plan.bare_plan(steps, moved), moved, without)
            if sum((new.score or 0) - (self.marks[c].score or 0) for c, new in marks.items()) > 0:
                self.marks |= marks
                self.order, self.steps, self.stopped = order, steps, {*without, *trace.stopped}
                self.notes += [Note(NoteKind.DEFINED_BELOW, {"name": name}) for name in names]

    def _hold_to_one_identifier(self) -> None:
        if self.scorer.identifier_changed:
            self.notes.append(Note(NoteKind.IDENTIFIER_CHANGED))
        early = [test for test in self._tests() if test.test_cell in self.scorer.marked_without_key]
        if early and KEY in self.scorer.values:
            self.marks |= self._mark(plan.bare_plan(self.steps, early), early)[0]

    def _note_trouble(self, trace: Trace) -> None:
        for step, reason in trace.stopped.items():
            if step.statement:
                where = {"line": step.statement.line, "place": step.rebuilt.place}
                self.notes.append(Note(NoteKind.LINE_STOPPED, where | {"reason": reason}))
        if trace.ran_out_of_time:
            self.notes.append(Note(NoteKind.OUT_OF_TIME))
        in_the_plan = {step.rebuilt for step in self.steps}
        for rebuilt in self.cells:
            if rebuilt.is_students and rebuilt.kind == "code" and parse(rebuilt.text).syntax_error:
                kind = NoteKind.TYPO_LEFT_OUT if rebuilt in in_the_plan else NoteKind.SYNTAX_ERROR
                self.notes.append(Note(kind, {"place": rebuilt.place}))
        repeated = plan.redefinitions(self.steps)
        self.notes += [Note(NoteKind.DEFINED_TWICE, {"name": name}) for name in repeated]

    def _settle_the_rest(self) -> None:
        has_notes_below = False
        has_work = any(rebuilt.is_students for rebuilt in self.cells)
        for rebuilt in reversed(self.cells):
            cell = rebuilt.original
            has_notes_below |= cell is None and rebuilt.kind != "code"
            if cell is None or not cell.is_scored:
                continue
            mark = self.marks[cell]
            mark.answer_digest = digest_under(rebuilt, self.cells, self.steps, self.runner.files)
            if cell.role == "test" and not cell.points:
                mark.status, mark.message = "passed", ""  # nothing is at stake
            elif mark.status == "failed" and not (mark.message or mark.example):
                mark.message = "This fails on the hidden inputs. Check it against the statement."
            may_be_elsewhere = has_notes_below or (rebuilt.was_missing and has_work)
            if cell.role == "manual" and not rebuilt.is_students and not may_be_elsewhere:
                mark.status, mark.score, mark.message = "not_attempted", 0, "Not attempted."


def _needs(cell: Cell) -> tuple[str, ...]:
    if cell.link is None:
        raise CourseError(f"The cell '{cell.name}' names no criterion.")
    return load_criterion(cell.link).needs
