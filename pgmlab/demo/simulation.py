"""Simulated students, who hand in the audit's right and wrong answers."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pgmlab.assignment import Assignment
from pgmlab.audit.trials import IDENTIFIER, survey
from pgmlab.grading.by_hand import ByHand
from pgmlab.grading.problems import Problem
from pgmlab.grading.selections import PersonalChoice
from pgmlab.judge.graders import load_grader
from pgmlab.judge.model_answers import model_answers, slot_of
from pgmlab.statements import parse

Slot = tuple[str, str]
UNUSUAL = 0.3  # the share of right answers that take another way than the model
SIMULATED_NOTE = "*(A simulated answer.)*"


@dataclass(frozen=True)
class Simulated:
    name: str
    right: float  # the chance that an answer which is attempted is right
    attempts: float  # the chance that an answer is attempted


def simulated_class(size: int) -> list[Simulated]:
    """Mostly able students, with some who struggle and a few who hand in a blank notebook."""
    kinds = [(1, 1), (0.8, 1), (0.6, 0.9), (1, 1), (0.8, 0.8), (0.15, 1), (0.9, 1), (0.5, 0.7)]
    return [
        Simulated(
            f"simulated-{n + 1:0{len(str(size))}}", *((0, 0) if n % 20 == 9 else kinds[n % 8])
        )
        for n in range(size)
    ]


def simulate_answers(
    assignment: Assignment, root: Path, students: Sequence[Simulated]
) -> list[dict[Slot, str]]:
    """Each student's answer cells. Runs in a worker, where the course's graders are loaded."""
    model = model_answers(assignment)
    right: dict[Slot, list[str]] = {slot: [text] for slot, text in model.items()}
    wrong: dict[Slot, list[str]] = defaultdict(list)
    for trial in survey(assignment, root, with_mutants=False).trials:
        if len(trial.changes) == 1:
            ((slot, text),) = trial.changes.items()
            # A heavy library in an odd answer would make the demo about its import.
            if "import torch" not in text and slot != slot_of(assignment, IDENTIFIER):
                (right if trial.kind == "alternative" else wrong)[slot].append(text)
    written = {cell.name for cell in assignment.cells if cell.role == "manual"}

    def answers_of(student: Simulated) -> dict[Slot, str]:
        rng = random.Random(f"{student.name} {assignment.name}")
        answers = {}
        for slot in model:
            is_right = rng.random() < student.right
            if rng.random() >= student.attempts:
                continue
            if slot[1] in written:
                answers[slot] = _written(model[slot], is_right)
            elif wrong[slot] and not is_right:
                answers[slot] = rng.choice(wrong[slot])
            else:
                answers[slot] = rng.choice(right[slot]) if rng.random() < UNUSUAL else model[slot]
        if student.attempts:
            answers |= _personal(assignment, model, student, rng)
        return answers

    return [answers_of(student) for student in students]


def _written(model: str, is_complete: bool) -> str:
    text = model if is_complete else model.split("\n\n")[0]
    return text if parse(text).statements else f"{text}\n\n{SIMULATED_NOTE}"


def _personal(
    assignment: Assignment, model: dict[Slot, str], student: Simulated, rng: random.Random
) -> dict[Slot, str]:
    """Typed numbers and letters for the student's own problem, some with a known mistake."""
    who = slot_of(assignment, IDENTIFIER)
    if who is None:
        return {}
    lines: dict[Slot, list[str]] = {who: [f'{IDENTIFIER} = "{student.name}"']}
    for module in dict.fromkeys(cell.link.module for cell in assignment.cells if cell.link):
        grader = load_grader(module)
        for criterion in grader.personal:
            if slot := slot_of(assignment, criterion.name):
                value = _value(criterion, grader.problem_for(student.name), student, rng)
                lines.setdefault(slot, []).append(f"{criterion.name} = {value!r}")
    asked = {cell.name: cell.asks_for for cell in assignment.cells}
    # A cell that also asks for something else keeps the model's text for that.
    return {
        slot: "\n".join([model[slot]] * (len(typed) < len(asked[slot[1]])) + typed)
        for slot, typed in lines.items()
    }


def _value(
    criterion: ByHand | PersonalChoice, problem: Problem, student: Simulated, rng: random.Random
) -> object:
    if isinstance(criterion, PersonalChoice):
        right, wrong = criterion.options.right, list(criterion.options.wrong)
        errs = wrong and rng.random() > student.right
        return criterion.typed(problem, rng.choice(wrong) if errs else right)
    slips = criterion.mistakes and rng.random() > student.right
    formula = rng.choice(criterion.mistakes).function if slips else None
    return criterion.right(problem, formula).round(criterion.decimals).tolist()
