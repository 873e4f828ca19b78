"""The run whose output and errors reach the student.

It never meets a marking input, a hidden test or a withheld file, and it changes no score.
"""

import contextlib
from collections.abc import Collection, Mapping

from pgmlab.assignment import Cell
from pgmlab.diagnosis import diagnose
from pgmlab.grading.problems import KEY
from pgmlab.judge.graders import load_criterion
from pgmlab.judge.plan import Step
from pgmlab.judge.result import CellResult
from pgmlab.judge.running import Runner, Trace, take_printed
from pgmlab.judge.sandbox_work import SandboxWork
from pgmlab.judge.scoring import VALUE_KINDS, Scorer, run_test
from pgmlab.sandbox.session import Child, Raised
from pgmlab.statements import parse
from pgmlab.text import printable


def show(
    runner: Runner,
    scorer: Scorer,
    steps: list[Step],
    marks: Mapping[Cell, CellResult],
    marking: Trace,
    without: Collection[Step],
) -> Trace:
    """Adds to `marks` what can be said of each failure."""
    tests = [step for step in steps if step.is_test]
    unexplained = {
        step
        for step in tests
        if (mark := marks[step.test_cell]).is_lost
        and not mark.message
        and not (scorer.options.practice and mark.kind in VALUE_KINDS)
    }
    ordinary = {step for step in tests if step.test_cell.link is None}
    if not (
        unexplained
        or any(step.is_students for step in marking.raised)
        or any(step.is_students and step.points for step in steps)
        or any(step.points for step in ordinary)
    ):
        return Trace()

    def at_test(step: Step, child: Child) -> bool:
        mark = marks[step.test_cell]
        # The mark stands whatever becomes of its explanation.
        with contextlib.suppress(Raised):
            if step in ordinary:
                _run_visible_part(step.test_cell, mark, child)
            else:
                _explain(step, mark, child, scorer, steps[: steps.index(step)])
        take_printed(child)
        return False

    return runner.run(steps, unexplained | ordinary, at_test, without, keep_output=True)


def _run_visible_part(cell: Cell, mark: CellResult, child: Child) -> None:
    try:
        if not parse(cell.released).syntax_error:
            run_test(child, cell.released)
    except Raised as raised:
        if mark.status == "failed":
            mark.example = str(raised)


def _explain(test: Step, mark: CellResult, child: Child, scorer: Scorer, above: list[Step]) -> None:
    assert test.test_cell.link
    identifier = {KEY: scorer.identifier} if mark.kind in VALUE_KINDS else None
    code = [
        (step.rebuilt.place or "", step.statement.line, step.statement.text)
        for step in above
        if step.is_students and step.statement
    ]
    child.request("reseed")
    found = diagnose(
        load_criterion(test.test_cell.link),
        SandboxWork(child, scorer.problems, identifier),
        scorer.options.seed,
        code,
    )
    mark.diagnosis = found.kind
    mark.message, mark.hint = printable(found.message), printable(found.hint)
    mark.example = printable(found.example)
