"""Run a release's self-checks on the audit's answers, in the sandbox."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from pgmlab.assignment import Assignment, Cell, Notebook
from pgmlab.audit.trials import Trial
from pgmlab.grading.functions import SameAsReference
from pgmlab.judge.graders import load_criterion
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.judge.options import Options
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import Result
from pgmlab.progress import Progress
from pgmlab.statements import parse

AS_A_TEST = """SELF_CHECKS.clear()
{}
assert set(SELF_CHECKS.values()) <= {{"looks fine"}}, "\\n".join(SELF_CHECKS.values())"""
Place = tuple[str, str]  # a notebook, and a cell of it


@dataclass
class SelfCheckAudit:
    tried: Counter[str] = field(default_factory=Counter)  # by the kind of trial
    noticed: Counter[str] = field(default_factory=Counter)
    missed: list[str] = field(default_factory=list)
    without_practice: list[str] = field(default_factory=list)  # criteria that could have had it
    faults: list[str] = field(default_factory=list)


def audit_self_checks(
    assignment: Assignment, graded: Sequence[tuple[Trial, Result]], pool: Pool, progress: Progress
) -> SelfCheckAudit:
    """No right answer may fail its self-check. Wrong functions are counted, as some must pass."""
    answers = model_answers(assignment)
    # A milestone's self-check is a whole experiment, for which the sandbox has no time.
    milestones = {c.name for c in assignment.cells if "no-mutants" in c.metadata.get("tags", [])}
    runs = [
        (trial, {(mark.notebook, mark.name) for mark in result.marks if mark.criterion})
        for trial, result in graded
        if not any(cell in milestones for _, cell in trial.changes)
    ]

    def job(trial: Trial, tests: Collection[Place]) -> Job:
        notebooks = (replace(nb, cells=tuple(_cells(nb, tests))) for nb in assignment.notebooks)
        checked = replace(assignment, notebooks=tuple(notebooks))
        options = Options(explain=trial.kind == "alternative")
        return Job(checked, submission_with(checked, answers | trial.changes), options)

    found = SelfCheckAudit(without_practice=pool.call(_without_practice, assignment))
    results = pool.grade_all((trial, job(trial, tests)) for trial, tests in runs)
    for trial, result in progress(results, len(runs), f"{assignment.name}, self-checks"):
        failed = [mark for mark in result.marks if mark.is_test and not mark.score]
        found.tried[trial.kind] += 1
        found.noticed[trial.kind] += bool(failed)
        if not failed and trial.kind != "alternative":
            found.missed.append(trial.label)
        if result.cause:
            found.faults.append(f"The self-check of {trial.label} did not run: {result.cause}")
        elif failed and trial.kind == "alternative":
            told = f"'{failed[0].name}': {failed[0].example or failed[0].message}"
            found.faults.append(f"A right answer, {trial.label}, fails the self-check of {told}")
    found.faults.sort()
    return found


def _without_practice(assignment: Assignment) -> list[str]:
    """Runs in a worker, where the graders are loaded."""
    cells = [
        cell for nb in assignment.notebooks if "practice_cases" in nb.metadata for cell in nb.cells
    ]
    links = [c.link for c in cells if c.link and "try_practice_cases(" not in c.released]
    criteria = map(load_criterion, links)
    return [c.name for c in criteria if isinstance(c, SameAsReference) and c.self_check]


def _cells(notebook: Notebook, tests: Collection[Place]) -> Iterator[Cell]:
    """These tests' self-checks as ordinary tests. Another stays only if they use its variables."""
    checks = [cell for cell in notebook.cells if cell.link and "with self_check(" in cell.released]
    chosen = [cell for cell in checks if (notebook.name, cell.name) in tests]
    statements = [statement for cell in chosen for statement in parse(cell.released).statements]
    used = {name for statement in statements for name in statement.uses}
    for cell in notebook.cells:
        if cell in chosen:
            text = AS_A_TEST.format(cell.released)
            yield replace(cell, link=None, source=text, released=text, points=1)
        elif cell.role != "test":
            yield cell
        elif cell in checks and any(s.binds & used for s in parse(cell.released).statements):
            yield replace(cell, link=None, role="given", source=cell.released, points=0)
