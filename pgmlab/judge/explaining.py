"""Put a diagnosis on each failed criterion. The scores are settled, and nothing here sets one."""

import contextlib
import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from pgmlab.assignment import Cell
from pgmlab.diagnosis import Diagnoser, Diagnosis, Source, is_coincidence
from pgmlab.grading.criterion import Criterion
from pgmlab.grading.functions import OnFunction
from pgmlab.grading.problems import KEY
from pgmlab.judge.graders import load_criterion
from pgmlab.judge.plan import Step, bare_plan
from pgmlab.judge.result import CellResult
from pgmlab.judge.running import Runner
from pgmlab.judge.sandbox_work import SandboxWork
from pgmlab.judge.scoring import VALUE_KINDS, Scorer
from pgmlab.sandbox.session import Child, SandboxError, Stopped
from pgmlab.statements import parse
from pgmlab.text import printable

SLOW = 3  # seconds; a criterion that takes longer to show its failing case is not run again


class Explainer:
    def __init__(self, scorer: Scorer, steps: list[Step], marks: Mapping[Cell, CellResult]) -> None:
        self.scorer, self.steps, self.marks = scorer, steps, marks
        self.criteria: dict[Step, Criterion] = {
            step: load_criterion(step.test_cell.link)
            for step in steps
            if step.is_test and step.test_cell.link
        }
        functions: dict[str, list[OnFunction]] = defaultdict(list)
        failed = set()
        for step, criterion in self.criteria.items():
            mark = marks[step.test_cell]
            if mark.is_lost:
                mark.diagnosis = (
                    "named" if mark.mistake else "described" if mark.message else "case"
                )
            if isinstance(criterion, OnFunction):
                functions[criterion.answer].append(criterion)
                failed |= {criterion} if mark.status != "passed" else set()
        self.diagnoser = Diagnoser(dict(functions), failed, scorer.options.seed)

    @property
    def unexplained(self) -> set[Step]:
        return {step for step in self.criteria if self._needs_a_case(step)}

    def _needs_a_case(self, test: Step) -> bool:
        mark, criterion = self.marks[test.test_cell], self.criteria[test]
        if not isinstance(criterion, OnFunction):
            return mark.is_lost and not mark.message and not self.scorer.options.practice
        known = [mistake.name for mistake in criterion.function.mistakes]
        return mark.is_lost and (not mark.message or mark.mistake in known)

    def explain(self, test: Step, child: Child) -> None:
        """In the showing run: the failing case, and what can be said without editing the code."""
        mark, criterion, seed = self.marks[test.test_cell], self.criteria[test], self.diagnoser.seed
        identifier = {KEY: self.scorer.identifier} if mark.kind in VALUE_KINDS else None
        work = SandboxWork(child, self.scorer.problems, identifier)
        with _harmlessly():
            child.request("reseed")
            mark.example = printable(criterion.explain(work, seed))
            if not isinstance(criterion, OnFunction) or child.seconds > SLOW:
                return
            code = self._code_above(test)
            earlier = self.diagnoser.failed_before(criterion.answer, code)
            if mark.mistake:
                # With `uses`, it may have been named on right results of the earlier answers.
                if earlier or not is_coincidence(criterion, mark.mistake, work, seed):
                    return
                mark.diagnosis, mark.mistake, mark.message, mark.hint = "case", "", "", ""
            if earlier:
                mark.hint = f"It calls `{earlier[0]}`, which does not pass either. Fix that first."
            _tell(mark, self.diagnoser.describe(criterion, work, code))

    def search(self, runner: Runner, without: Collection[Step]) -> None:
        """Try edits, in a run of which nothing that the code prints or raises is shown."""
        tests = {
            step: criterion
            for step, criterion in self.criteria.items()
            if isinstance(criterion, OnFunction) and self.diagnoser.is_worth_a_search(criterion)
        }

        def at_test(test: Step, child: Child) -> bool:
            if test in tests:
                with _harmlessly():
                    child.request("reseed")
                    code = self._code_above(test)
                    found = self.diagnoser.search(tests[test], SandboxWork(child), code)
                    _tell(self.marks[test.test_cell], found)
            return False

        if tests:
            runner.run(bare_plan(self.steps, list(tests)), tests, at_test, without)

    def _code_above(self, test: Step) -> list[Source]:
        return [
            Source(
                step.statement,
                step.rebuilt.text,
                step.rebuilt.original.released if step.rebuilt.original else "",
                parse(step.rebuilt.text).defines,
            )
            for step in self.steps[: self.steps.index(test)]
            if step.is_students and step.statement and not step.is_import
        ]


@contextlib.contextmanager
def _harmlessly() -> Iterator[None]:
    """A mark stands whatever becomes of its explanation, even a fault of the grader's or ours."""
    try:
        yield
    except (Stopped, SandboxError):
        raise  # the run is over, which the runner deals with
    except Exception:
        logging.getLogger(__name__).debug("A diagnosis was given up.", exc_info=True)


def _tell(mark: CellResult, found: Diagnosis | None) -> None:
    if found:
        mark.diagnosis, mark.message = found.kind, printable(found.message)
        mark.hint = printable(found.hint) or mark.hint
        mark.excerpt = list(map(printable, found.place.excerpt)) if found.place else []
        mark.example = "" if mark.example == mark.message else mark.example
