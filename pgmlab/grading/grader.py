"""One assignment's criteria."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pgmlab.course.seed import course_seed, derived
from pgmlab.grading.by_hand import ByHand, Formula
from pgmlab.grading.compare import Close
from pgmlab.grading.criterion import Criterion, Rng, Wrong
from pgmlab.grading.functions import Function
from pgmlab.grading.problems import KEY, Problem, read_table, row_of, with_arrays
from pgmlab.grading.selections import Ordering, PersonalChoice, Selection
from pgmlab.grading.work import LocalWork, Work

DrawProblem = Callable[[Rng], Problem]
ALIASES = ("np.", "nx.", "pd.", "F.", "nn.", "stats.")  # a name under one would never match


class Grader:
    """Made as `Grader(__file__)` in the package `graders/<name>/`, or in `graders/<name>.py`."""

    def __init__(self, file: str) -> None:
        path = Path(file).resolve()
        home = path.with_suffix("") if path.parent.name == "graders" else path.parent
        self.table_file = home / "problems.json"
        self.source = home.parents[1] / "source" / home.name
        self.secret = course_seed(home.parents[1])
        self.criteria: dict[str, Criterion] = {}
        self.functions: dict[str, Function] = {}
        self.draw_problem: DrawProblem | None = None
        self.well_posed: Formula | None = None

    def function(
        self,
        name: str,
        reference: Callable[..., Any] | None = None,
        close: Close | None = None,
        *,
        tensors: bool | Literal["float32", "float64"] = False,
        forbid: Sequence[str] = (),
        uses: Sequence[Function] = (),
    ) -> Function:
        """Declare the notebook's function `name`. Only `cases` needs a reference.

        With `tensors`, every array is passed as a tensor. `forbid` holds the dotted names of
        library functions, classes or packages that it may not call. `uses` lists earlier answers
        that it may call, whose slips it is not charged for.
        """
        if isinstance(forbid, str) or any(call.startswith(ALIASES) for call in forbid):
            raise ValueError('`forbid` is a list of full names, such as ["numpy.linalg.inv"]')
        if not all(earlier.reference for earlier in uses):
            raise ValueError(f"each function that `{name}` uses needs a reference")
        dtype = "float32" if tensors is True else tensors or None
        self.functions[name] = Function(
            name, reference, close or Close(), self._add, dtype, tuple(forbid), tuple(uses)
        )
        return self.functions[name]

    def problems(self, well_posed: Formula | None = None) -> Callable[[DrawProblem], DrawProblem]:
        """Declare how a personal problem is drawn. `well_posed(**problem)` may turn it down."""

        def declare(draw: DrawProblem) -> DrawProblem:
            self.draw_problem, self.well_posed = draw, well_posed
            return draw

        return declare

    def by_hand(
        self, decimals: int, within: float | None = None, rtol: float = 0
    ) -> Callable[[Formula], ByHand]:
        """A criterion on the variable named as the formula is, which is asked to `decimals`.

        `within` leaves room for rounding on the way: by default five units of the last decimal,
        and none for whole numbers.
        """
        if within is None:
            within = 5 * 10.0**-decimals if decimals else 1e-9

        def declare(formula: Formula) -> ByHand:
            criterion = ByHand(self, formula, decimals, Close(rtol, within))
            self._add(criterion)
            return criterion

        return declare

    def ordering(
        self, name: str, title: str, steps: Mapping[str, str], distractors: Mapping[str, str]
    ) -> None:
        """A criterion on the variable `name`: every step once, after those that it relies on."""
        self._add(Ordering(name, title, steps, distractors))

    def choice(
        self,
        name: str,
        title: str,
        right: str,
        wrong: Mapping[str, str],
        *,
        because: str = "",
        personal: bool = False,
    ) -> None:
        """A criterion on the variable `name`: exactly the letters of `right`, in any order.

        `because` explains the right answer to those who give it. If `personal`, the options are
        shown in the order of the personal problem's field `name`, and answered in those letters.
        """
        options = Selection(name, title, right, wrong, because)
        self._add(PersonalChoice(options, self.problem_of) if personal else options)

    def check(self, name: str, names: Mapping[str, Any]) -> None:
        """The hidden test of a cell, as a plain kernel runs it. pgmlab only reads the call."""
        verdict = self.criteria[name].mark(LocalWork(names))
        if verdict.status != "passed":
            raise AssertionError(verdict.message or "This answer is not right.")

    @functools.cached_property
    def table(self) -> list[Problem]:
        return read_table(self.table_file, self.source)

    @property
    def personal(self) -> list[ByHand | PersonalChoice]:
        """The criteria whose right answer depends on the student's problem."""
        return [c for c in self.criteria.values() if isinstance(c, ByHand | PersonalChoice)]

    def problem_for(self, identifier: object, table: Sequence[Problem] | None = None) -> Problem:
        """From the table that the student received, or else from the course's present one."""
        table = table or self.table
        return with_arrays(table[row_of(identifier, len(table))])

    def problem_of(self, work: Work) -> Problem:
        return self.problem_for(identifier_of(work), work.problems)

    def problem_rng(self) -> Rng:
        """For the table of personal problems, and so for the orders of options."""
        return np.random.default_rng(self.secret and derived(self.secret, self.source.name))

    def flaws(self, problem: Problem) -> list[str]:
        """Why a problem must not be set. Empty for a good one."""
        problem = with_arrays(problem)
        if self.well_posed and not self.well_posed(**problem):
            return ["it is not well posed"]
        return [flaw for criterion in self.personal for flaw in criterion.flaws(problem)]

    def _add(self, criterion: Criterion) -> None:
        if criterion.name in self.criteria:
            raise ValueError(f"two criteria are named {criterion.name}")
        criterion.secret = self.secret
        self.criteria[criterion.name] = criterion


def identifier_of(work: Work) -> str:
    try:
        key = work.value(KEY)
    except Wrong:
        return ""
    return key if isinstance(key, str) else ""
