"""The answers that an audit grades. Made in a worker, where the course's graders are loaded."""

import importlib.util
import itertools
import math
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pgmlab.assignment import Assignment, Cell
from pgmlab.audit.mutants import mutants
from pgmlab.errors import CourseError
from pgmlab.grading import Grader
from pgmlab.grading.by_hand import ByHand
from pgmlab.grading.functions import Property
from pgmlab.grading.known_answers import KnownAnswer
from pgmlab.grading.portable import answer_source
from pgmlab.grading.selections import Ordering, PersonalChoice, Selection
from pgmlab.judge.grader_errors import as_course_faults, located
from pgmlab.judge.graders import load_grader
from pgmlab.judge.model_answers import model_answers, slot_of
from pgmlab.statements import parse

Kind = Literal["alternative", "mistake", "wrong", "mutant"]
IDENTIFIER = "student_id"
SIMULATED_IDENTIFIERS = ("simulated-a", " Simulated B ", "20261234")
ORDERS_TRIED = 3
LUCK_ALLOWED = 0.1  # above chance, for the best letters to type without looking


@dataclass(frozen=True)
class Trial:
    """The model solution, with some answer cells changed."""

    kind: Kind
    label: str
    changes: dict[tuple[str, str], str]
    only: frozenset[str] | None  # as in `Options`
    mistake: str = ""
    excuse: str = ""  # why this mutant is a right answer too
    is_mutable: bool = False  # a right answer that the slow audit makes mutants of


@dataclass
class Survey:
    trials: list[Trial] = field(default_factory=list)
    by_law: list[Trial] = field(default_factory=list)  # right answers, on `check` criteria alone
    faults: list[str] = field(default_factory=list)


@as_course_faults()
def survey(assignment: Assignment, course: Path, with_mutants: bool) -> Survey:
    answers = _answers_module(course, assignment.name)
    maker = TrialMaker(assignment)
    found = Survey(faults=list(_rubric_faults(assignment)))
    found.trials += maker.known_answers(
        [item for item in answers.values() if isinstance(item, KnownAnswer)]
    )
    for module in dict.fromkeys(cell.link.module for cell in assignment.cells if cell.link):
        grader = load_grader(module)
        found.faults += _grader_faults(assignment, module, grader)
        found.trials += maker.from_grader(grader)
        found.by_law += _by_law(grader, found.trials)
    if with_mutants:
        excuses = answers.get("EQUIVALENT_MUTANTS", {})
        found.trials += maker.mutants(excuses)
        stale = excuses.keys() - {trial.label for trial in found.trials}
        found.faults += [f"No such mutant is made, but it is listed: {label}" for label in stale]
    return found


class TrialMaker:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.model = model_answers(assignment)

    def known_answers(self, known_answers: list[KnownAnswer]) -> Iterator[Trial]:
        mutable = {n for cell in self.assignment.cells if _is_mutable(cell) for n in cell.asks_for}
        for known in known_answers:
            kind: Kind = "alternative" if known.is_right else "wrong"
            trial = self._function(kind, known.answer, known.function)
            yield replace(trial, is_mutable=known.answer in mutable)

    def from_grader(self, grader: Grader) -> Iterator[Trial]:
        for name, function in grader.functions.items():
            for mistake in function.mistakes:
                yield self._function("mistake", name, mistake.function, mistake.name)
        by_hand = [c for c in grader.criteria.values() if isinstance(c, ByHand)]
        if by_hand:
            yield from self._by_hand(grader, by_hand)
        for criterion in grader.criteria.values():
            if isinstance(criterion, Selection):
                yield from self._selection(criterion)
            elif isinstance(criterion, PersonalChoice):
                yield from self._personal_choice(grader, criterion)

    def mutants(self, excuses: dict[str, str]) -> Iterator[Trial]:
        for notebook in self.assignment.notebooks:
            for cell in notebook.cells:
                if _is_mutable(cell):
                    slot = notebook.name, cell.name
                    for label, source in mutants(parse(self.model[slot]).python):
                        excuse = excuses.get(label, "")
                        yield Trial("mutant", label, {slot: source}, cell.asks_for, excuse=excuse)

    def typed(self, values: dict[str, Any]) -> dict[tuple[str, str], str]:
        """The model's cells, with these variables set at their ends."""
        changes: dict[tuple[str, str], str] = {}
        for name, value in values.items():
            slot = self._slot(name)
            changes[slot] = f"{changes.get(slot, self.model[slot])}\n{name} = {value!r}"
        return changes

    def _function(self, kind: Kind, name: str, function: Any, mistake: str = "") -> Trial:
        changes = {self._slot(name): answer_source(function, name)}
        return Trial(kind, f"{name}: {function.__name__}", changes, frozenset([name]), mistake)

    def _by_hand(self, grader: Grader, criteria: list[ByHand]) -> Iterator[Trial]:
        names = frozenset(criterion.name for criterion in criteria)
        for identifier in SIMULATED_IDENTIFIERS:
            problem = grader.problem_for(identifier)
            who = {IDENTIFIER: identifier}
            right = {c.name: c.right(problem).round(c.decimals).tolist() for c in criteria}
            yield Trial("alternative", f"the model, as '{identifier}'", self.typed(who), names)
            yield Trial(
                "alternative", f"rounded, as '{identifier}'", self.typed(who | right), names
            )
        for criterion in criteria:
            for mistake in criterion.mistakes:
                value = criterion.right(problem, mistake.function).round(criterion.decimals)
                changes = self.typed(who | right | {criterion.name: value.tolist()})
                label = f"{criterion.name}: {mistake.name}"
                yield Trial("mistake", label, changes, frozenset([criterion.name]), mistake.name)

    def _selection(self, criterion: Selection) -> Iterator[Trial]:
        def trial(kind: Kind, picked: str | list[str], mistake: str = "") -> Trial:
            name = criterion.name
            changes = self.typed({name: picked})
            return Trial(kind, f"{name}: {picked}", changes, frozenset([name]), mistake)

        orders = [list(criterion.right)]
        if isinstance(criterion, Ordering):
            import networkx as nx

            orders = list(itertools.islice(nx.all_topological_sorts(criterion.graph), ORDERS_TRIED))
            yield trial("wrong", orders[0][::-1])
            yield trial("wrong", orders[0][1:])
            yield trial("wrong", sorted(orders[0]))  # or the list gives the order away
            yield trial("wrong", sorted(orders[0], reverse=True))
        for order in orders:
            yield trial("alternative", order)
        yield trial("alternative", ", ".join(orders[0]).lower())
        for letter in criterion.wrong:
            yield trial("mistake", [*orders[0][1:], letter], f"picked_{letter}")

    def _personal_choice(self, grader: Grader, criterion: PersonalChoice) -> Iterator[Trial]:
        name, right = criterion.name, criterion.options.right

        def trial(kind: Kind, identifier: str, options: str, mistake: str = "") -> Trial:
            picked = criterion.typed(grader.problem_for(identifier), options)
            changes = self.typed({IDENTIFIER: identifier, name: picked})
            label = f"{name}: {picked}, as '{identifier}'"
            return Trial(kind, label, changes, frozenset([name]), mistake)

        if any(any(criterion.flaws(problem)) for problem in grader.table):
            return  # reported as a fault of the table
        for identifier in SIMULATED_IDENTIFIERS:
            yield trial("alternative", identifier, right)
        identifiers = itertools.cycle(SIMULATED_IDENTIFIERS)
        for option in criterion.options.wrong:
            yield trial("mistake", next(identifiers), right[1:] + option, f"picked_{option}")

    def _slot(self, name: str) -> tuple[str, str]:
        if slot := slot_of(self.assignment, name):
            return slot
        raise CourseError(f"No answer cell of {self.assignment.name} asks for `{name}`.")


def mutants_of(answer: Trial) -> Iterator[Trial]:
    ((slot, source),) = answer.changes.items()
    for label, changed in mutants(source):
        yield Trial("mutant", f"{answer.label}, in {label}", {slot: changed}, answer.only)


def _is_mutable(cell: Cell) -> bool:
    is_exempt = "no-mutants" in cell.metadata.get("tags", [])
    return cell.role == "answer" and cell.kind == "code" and not is_exempt


def _by_law(grader: Grader, trials: list[Trial]) -> Iterator[Trial]:
    laws = [c for c in grader.criteria.values() if isinstance(c, Property)]
    for trial in [Trial("alternative", "the model", {}, frozenset(grader.functions)), *trials]:
        names = frozenset(law.name for law in laws if law.answer in (trial.only or ()))
        if names and trial.kind == "alternative":
            yield replace(trial, only=names)


def _rubric_faults(assignment: Assignment) -> Iterator[str]:
    for cell in assignment.cells:
        total = sum(points for points, _ in cell.rubric)
        if cell.rubric and abs(total - cell.points) > 1e-9:
            yield f"The rubric of '{cell.name}' adds up to {total:g}, not {cell.points:g}."


def _grader_faults(assignment: Assignment, module: str, grader: Grader) -> Iterator[str]:
    named = {cell.link.criterion for cell in assignment.cells if cell.link}
    for name in grader.criteria.keys() - named:
        yield f"No cell names the criterion '{name}' of {module}."
    if grader.personal:
        for row, problem in enumerate(grader.table):
            for flaw in grader.flaws(problem):
                yield f"Personal problem {row}: {flaw}. Run `pgmlab problems {assignment.name}`."
                return
    for criterion in grader.personal:
        if isinstance(criterion, PersonalChoice):
            yield from _guessing_faults(grader, criterion)


def _guessing_faults(grader: Grader, criterion: PersonalChoice) -> Iterator[str]:
    right = criterion.options.right
    answers = Counter(criterion.typed(problem, right) for problem in grader.table)
    ((letters, rows),) = answers.most_common(1)
    share = rows / len(grader.table)
    if share > 1 / math.comb(len(criterion.letters), len(right)) + LUCK_ALLOWED:
        yield f"'{criterion.name}' is answered by {letters} in {share:.0%} of the personal orders."


def _answers_module(course: Path, name: str) -> dict[str, Any]:
    """Beside the criteria. A grader that is a single module has its answers among the tests."""
    places = (f"graders.{name}.answers", f"tests.answers.{name}")
    files = {place: course / f"{place.replace('.', '/')}.py" for place in places}
    place = next((place for place in places if files[place].exists()), None)
    if place is None:
        return {}
    path = files[place]
    spec = importlib.util.spec_from_file_location(place, path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise CourseError(f"{path} cannot be loaded: {located(error)}") from error
    return vars(module)
