"""The run whose output and errors reach the student.

It never meets a marking input, a hidden test or a withheld file, and it changes no score.
"""

import contextlib
from collections.abc import Collection, Mapping

from pgmlab.assignment import Cell
from pgmlab.judge.explaining import Explainer
from pgmlab.judge.plan import Step
from pgmlab.judge.result import CellResult
from pgmlab.judge.running import Runner, Trace, take_printed
from pgmlab.judge.scoring import Scorer, run_test
from pgmlab.sandbox.session import Child, Raised
from pgmlab.statements import parse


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
    explainer = Explainer(scorer, steps, marks)
    unexplained = explainer.unexplained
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
                explainer.explain(step, child)
        take_printed(child)
        return False

    shown = runner.run(steps, unexplained | ordinary, at_test, without, keep_output=True)
    explainer.search(runner, {*without, *shown.stopped})
    return shown


def _run_visible_part(cell: Cell, mark: CellResult, child: Child) -> None:
    try:
        if not parse(cell.released).syntax_error:
            run_test(child, cell.released)
    except Raised as raised:
        if mark.status == "failed":
            mark.example = str(raised)
