"""Grade an assignment's trials through the real engine, and say what went against expectation."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pgmlab.assignment import Assignment
from pgmlab.audit.self_checks import SelfCheckAudit, audit_self_checks
from pgmlab.audit.survivors import Survival, survival
from pgmlab.audit.trials import Survey, Trial, mutants_of, survey
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.judge.options import Options
from pgmlab.judge.pool import Job, Pool
from pgmlab.judge.result import CellResult, Result
from pgmlab.progress import Progress, no_progress

OTHER_SEEDS = range(1, 5)  # on which a right answer's mutant that passes is tried again
Runs = list[tuple[Trial, int]]  # each with its seed
Graded = Iterator[tuple[tuple[Trial, int], Result]]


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
    survivors: dict[str, Survival] = field(default_factory=dict)  # faults too, by label
    to_read: dict[str, Survival] = field(default_factory=dict)  # may be right, or wrong
    self_checks: SelfCheckAudit = field(default_factory=SelfCheckAudit)
    # In tolerances: a fair one lies well between these two.
    worst_right: float = 0
    nearest_mistake: float = math.inf

    @property
    def fault_count(self) -> int:
        return len(self.faults) + len(self.survivors)


def audit(
    assignment: Assignment,
    course: Path,
    pool: Pool,
    with_mutants: bool = True,
    seeds: int = 1,
    progress: Progress = no_progress,
    slow: bool = False,
    count_noticed: bool = False,
) -> Audit:
    """With more than one seed, right answers meet the `check` criteria under each.

    `slow` mutates the other right answers too. Right answers always meet the self-checks, and
    wrong functions do with `count_noticed`.
    """
    found = Audit(assignment.name, assignment.automatic_points)
    answers = model_answers(assignment)
    model = pool.grade(
        Job(assignment, submission_with(assignment, answers), Options(is_model=True))
    )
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

    def grade(runs: Runs) -> Graded:
        results = pool.grade_all((run, job(*run)) for run in runs)
        yield from progress(results, len(runs), assignment.name)

    faults, right, wrong = [], [], []
    for (trial, seed), result in grade(runs):
        fault = _fault(trial, result, model)
        found.tried[trial.kind] += 1
        found.as_expected[trial.kind] += not fault and not trial.excuse
        if fault and trial.kind == "mutant" and not (trial.excuse or result.cause):
            found.survivors[trial.label] = survival(result, model)
        elif fault:
            faults.append(fault + (f" (seed {seed})" if seed else ""))
        elif trial.kind == "alternative" and not seed:
            right.append((trial, result))
        if trial.excuse and not fault:
            found.equivalent[trial.label] = trial.excuse
        if _has_a_function(trial):
            _measure(found, trial, result)
            if count_noticed and trial.kind != "alternative" and _lost(result):
                wrong.append((trial, result))
    found.self_checks = audit_self_checks(assignment, right + wrong, pool, progress)
    found.faults += sorted(faults) + found.self_checks.faults
    if slow:
        _mutate_right_answers(found, [pair for pair in right if pair[0].is_mutable], grade)
    return found


def _mutate_right_answers(
    found: Audit, right: list[tuple[Trial, Result]], grade: Callable[[Runs], Graded]
) -> None:
    """Other code has other branches, so its mutants find corners that the inputs miss."""
    mutants = [(mutant, result) for trial, result in right for mutant in mutants_of(trial)]
    unchanged = {mutant.label: result for mutant, result in mutants}
    found.tried["right_mutant"] = len(mutants)
    again: Runs = []
    for (trial, _), result in grade([(mutant, 0) for mutant, _ in mutants]):
        if not result.cause and not _lost(result):
            found.to_read[trial.label] = survival(result, unchanged[trial.label])
            again += [(trial, seed) for seed in OTHER_SEEDS]
    for (trial, _), result in grade(again):
        if _lost(result):
            found.to_read.pop(trial.label, None)
            found.survivors[trial.label] = Survival.UNLUCKY_INPUTS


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
        return f"A wrong answer passes: {trial.label}"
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
