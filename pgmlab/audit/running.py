"""Grade an assignment's trials through the real engine, and say what went against expectation."""

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pgmlab.assignment import Assignment
from pgmlab.audit.trials import Survey, Trial, survey
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.judge.options import Options
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import CellResult, Result
from pgmlab.progress import Progress, no_progress


@dataclass
class Audit:
    assignment: str
    points: float
    model: float = 0
    blank: float = 0
    tried: Counter[str] = field(default_factory=Counter)
    as_expected: Counter[str] = field(default_factory=Counter)
    equivalent: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    # In tolerances: a fair one lies well between these two.
    worst_right: float = 0
    nearest_mistake: float = math.inf


def audit(
    assignment: Assignment,
    course: Path,
    pool: Pool,
    with_mutants: bool = True,
    seeds: int = 1,
    progress: Progress = no_progress,
) -> Audit:
    """With more than one seed, right answers meet the `check` criteria under each."""
    found = Audit(assignment.name, assignment.automatic_points)
    answers = model_answers(assignment)
    model = pool.grade(Job(assignment, submission_with(assignment, answers)))
    blank = pool.grade(Job(assignment, submission_with(assignment, {})))
    found.model, found.blank = model.automatic_score, blank.automatic_score
    found.faults += [model.cause] if model.cause else []
    found.faults += [f"The model solution fails {_told(mark)}" for mark in _lost(model)]
    found.faults += [
        f"The blank release earns '{mark.name}'." for mark in blank.marks if mark.score
    ]
    if model.cause:
        return found

    surveyed: Survey = pool.call(survey, assignment, course, with_mutants)
    found.faults += surveyed.faults
    runs = [(trial, 0) for trial in surveyed.trials]
    runs += [(trial, seed) for seed in range(1, seeds) for trial in surveyed.by_law]

    def job(trial: Trial, seed: int) -> Job:
        options = Options(seed, explain=trial.kind == "alternative", only=trial.only)
        return Job(assignment, submission_with(assignment, answers | trial.changes), options)

    results = pool.grade_all(((trial, seed), job(trial, seed)) for trial, seed in runs)
    faults = []
    for (trial, seed), result in progress(results, len(runs), assignment.name):
        fault = _fault(trial, result, model)
        found.tried[trial.kind] += 1
        found.as_expected[trial.kind] += not fault and not trial.excuse
        faults += [fault + (f" (seed {seed})" if seed else "")] if fault else []
        if trial.excuse and not fault:
            found.equivalent[trial.label] = trial.excuse
        if _has_a_function(trial):
            _measure(found, trial, result)
    found.faults += sorted(faults)
    return found


def _fault(trial: Trial, result: Result, model: Result) -> str:
    if result.cause:
        return f"Not graded: {trial.label}: {result.cause}"
    earned = {(mark.notebook, mark.name): mark.score or 0 for mark in model.marks}
    lost = [mark for mark in _lost(result) if (mark.score or 0) < earned[mark.notebook, mark.name]]
    if trial.kind == "alternative":
        return f"A right answer, {trial.label}, fails {_told(lost[0])}" if lost else ""
    if trial.excuse:
        return f"Listed as equivalent, but it is killed: {trial.label}" if lost else ""
    if not lost:
        return f"{'Survivor' if trial.kind == 'mutant' else 'A wrong answer passes'}: {trial.label}"
    names = {mark.mistake for mark in lost} - {""}
    if trial.kind == "mistake" and names != {trial.mistake}:
        return f"The mistake {trial.label} fails as {' and '.join(sorted(names)) or 'unnamed'}."
    return ""


def _lost(result: Result) -> list[CellResult]:
    return [m for m in result.marks if m.score is not None and m.score < m.points and m.is_test]


def _told(mark: CellResult) -> str:
    return f"'{mark.name}': {mark.message} {mark.example}".strip()


def _has_a_function(trial: Trial) -> bool:
    return any("def " in text for text in trial.changes.values())


def _measure(found: Audit, trial: Trial, result: Result) -> None:
    distances = [mark.distance for mark in result.marks if mark.distance is not None]
    if trial.kind == "alternative":
        found.worst_right = max([found.worst_right, *distances])
    elif trial.kind == "mistake" and max(distances, default=0) > 1:
        found.nearest_mistake = min(found.nearest_mistake, max(distances))
