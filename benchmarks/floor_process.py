"""The floor: the statements that grading runs, once, and the graders' calls, in a warm process.

Reading, planning, the sandbox, worked examples, the gradebook and feedback are all left out.
The code runs unconfined: it is the course's own simulated answers.
"""

import contextlib
import importlib
import io
import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from pgmlab.assignment import Assignment, Cell
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.files import write_folder
from pgmlab.grading.work import LocalWork
from pgmlab.intake.files import SubmittedFiles, read_folder
from pgmlab.intake.finding import find_notebooks
from pgmlab.intake.rebuild import rebuild
from pgmlab.judge.graders import load_criterion, use_course
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.judge.plan import Step, full_plan
from pgmlab.sandbox.child import seed_everything
from pgmlab.sandbox.session import modules_to_warm


class OutOfTime(BaseException):
    """Not an Exception, which a grader would take for the answer's own."""


def main(root: str, name: str, report: str) -> None:
    course = Course(Path(root))
    use_course(course.root)
    assignment = read_source(course, name).assignment
    beside = course.root / "beside"
    beside.mkdir()
    write_folder(beside, assignment.files)
    os.chdir(beside)
    os.environ["MPLBACKEND"] = "agg"
    sys.path.append("")
    signal.signal(signal.SIGPROF, _out_of_time)
    limit = assignment.limits.cell_seconds

    _play(_plans(assignment, submission_with(assignment, model_answers(assignment))), limit)
    wall, cpu, scores = 0.0, 0.0, {}
    for student in course.submitters(name):
        plans = _plans(assignment, read_folder(course.submitted(student, name), assignment.limits))
        began, cpu_before = time.perf_counter(), time.process_time()
        scores[student] = _play(plans, limit)
        wall += time.perf_counter() - began
        cpu += time.process_time() - cpu_before
    Path(report).write_text(json.dumps([wall, cpu, scores]))


def _plans(assignment: Assignment, submission: SubmittedFiles) -> list[list[Step]]:
    """One for each notebook. The slow imports that they need are made here."""
    found, _ = find_notebooks(assignment, submission)
    plans = []
    for notebook in assignment.notebooks:
        rebuilt_cells, _ = rebuild(
            notebook, found[notebook.name].cells, found[notebook.name].matches
        )
        plans.append(full_plan(rebuilt_cells, _needs))
    code = "\n".join(step.statement.text for plan in plans for step in plan if step.statement)
    for module in modules_to_warm(code):
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    return plans


def _needs(cell: Cell) -> tuple[str, ...]:
    assert cell.link
    return load_criterion(cell.link).needs


def _play(plans: list[list[Step]], limit: float) -> dict[str, float]:
    scores: dict[str, float] = {}
    for plan in plans:
        names: dict[str, Any] = {"__name__": "__main__"}
        seed_everything()
        for step in plan:
            passed = False
            with _quiet_and_limited(limit):
                passed = _passes(step, names)
            if step.is_test and (cell := step.rebuilt.original) and cell.points:
                scores[cell.name] = cell.points if passed else 0
    return scores


def _passes(step: Step, names: dict[str, Any]) -> bool:
    cell = step.rebuilt.original
    if cell and cell.link:
        seed_everything()
        return load_criterion(cell.link).mark(LocalWork(names)).status == "passed"
    try:
        exec(step.statement.text if step.statement else cell.source if cell else "", names)
    except Exception:
        return False
    return True


@contextlib.contextmanager
def _quiet_and_limited(seconds: float) -> Iterator[None]:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    with contextlib.suppress(OutOfTime), contextlib.redirect_stdout(io.StringIO()):
        yield
    signal.setitimer(signal.ITIMER_PROF, 0)


def _out_of_time(*_: object) -> NoReturn:
    raise OutOfTime


if __name__ == "__main__":
    main(*sys.argv[1:])
