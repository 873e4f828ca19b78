"""Answers given as letters: the steps of a proof in order, and choices."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from pgmlab.grading.criterion import Criterion, NotAttempted, Undefined, Verdict, Wrong
from pgmlab.grading.problems import KEY, Problem
from pgmlab.grading.work import Work

if TYPE_CHECKING:
    import networkx as nx


class Selection(Criterion):
    """`wrong` maps each letter that must not be picked to the reason why.

    `because` is shown with a right answer.
    """

    kind = "choice"

    def __init__(
        self, name: str, title: str, right: str, wrong: Mapping[str, str], because: str = ""
    ) -> None:
        super().__init__(name, title, name)
        self.right, self.wrong, self.because = right, dict(wrong), because

    def judge(self, work: Work, seed: int) -> Verdict:
        picked = self.read(work)
        if mistaken := [letter for letter in picked if letter in self.wrong]:
            letter = mistaken[0]
            return Verdict("failed", f"{letter} is wrong.", self.wrong[letter], f"picked_{letter}")
        self.require_right(picked)
        return Verdict("passed", self.because)

    def try_examples(self, work: Work, seed: int) -> None:
        self.require_right(self.read(work))

    def read(self, work: Work) -> str:
        """ "CAB", "c, a, b", "C -> A -> B" and ["C", "A", "B"] are the same answer."""
        value = work.value(self.answer)
        if value is Ellipsis or value is None:
            raise NotAttempted
        parts = value if isinstance(value, list) else [value]
        if not all(isinstance(part, str) for part in parts):
            raise Wrong(f"Write `{self.answer}` as letters in quotes.")
        picked = re.sub(r"\b(AND|THEN)\b|[\W_]", "", " ".join(parts).upper())
        if not picked:
            raise NotAttempted
        if not set(picked) <= {*self.right, *self.wrong}:
            raise Wrong(f"`{self.answer}` holds a letter that is not on the list.")
        return picked

    def form_error(self, work: Work) -> str:
        try:
            self.read(work)
        except Undefined as undefined:
            return str(undefined)
        except Wrong:
            return f"Write `{self.answer}` as letters from the list, in quotes."
        return ""

    def require_right(self, picked: str) -> None:
        if set(picked) != set(self.right):
            raise Wrong("Something that is needed is missing from your answer.")


class PersonalChoice(Criterion):
    """A choice whose options each student sees in an order of their own.

    The personal problem's field of the same name lists the options as they are shown: with "CADB",
    the student's A is option C.
    """

    kind = "choice"

    def __init__(self, options: Selection, problem_of: Callable[[Work], Problem]) -> None:
        super().__init__(options.name, options.title, options.answer)
        self.options, self.problem_of = options, problem_of
        self.letters = sorted([*options.right, *options.wrong])

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.answer, KEY)

    def typed(self, problem: Problem, options: str) -> str:
        """The letters under which this problem shows these options."""
        return "".join(sorted(self.letters[problem[self.name].index(one)] for one in options))

    def judge(self, work: Work, seed: int) -> Verdict:
        problem = self.problem_of(work)
        picked = self._picked(work, problem)
        if mistaken := sorted(set(picked) & self.options.wrong.keys()):
            option = mistaken[0]
            # The class report groups students by the message, so only the hint has their letter.
            hint = f"You picked {self.typed(problem, option)}, in your own order of the options."
            return Verdict("failed", self.options.wrong[option], hint, f"picked_{option}")
        self.options.require_right(picked)
        letters = ", ".join(self.typed(problem, self.options.right))
        return Verdict("passed", f"You picked {letters}. {self.options.because}".strip())

    def try_examples(self, work: Work, seed: int) -> None:
        self.options.require_right(self._picked(work, self.problem_of(work)))

    def form_error(self, work: Work) -> str:
        return self.options.form_error(work)

    def flaws(self, problem: Problem) -> Iterator[str]:
        order = problem.get(self.name)
        if not isinstance(order, str) or sorted(order) != self.letters:
            yield f"{self.name} is not an order of the letters {''.join(self.letters)}"

    def _picked(self, work: Work, problem: Problem) -> str:
        option_under = dict(zip(self.letters, problem[self.name], strict=True))
        return "".join(option_under[letter] for letter in self.options.read(work))


class Ordering(Selection):
    """`steps` maps each step's letter to the letters of the steps that it relies on."""

    def __init__(
        self, name: str, title: str, steps: Mapping[str, str], distractors: Mapping[str, str]
    ) -> None:
        super().__init__(name, title, "".join(steps), distractors)
        self.steps = dict(steps)

    @functools.cached_property
    def graph(self) -> "nx.DiGraph":
        import networkx as nx  # not needed until someone answers

        return nx.DiGraph({step: list(needs) for step, needs in self.steps.items()}).reverse()

    def require_right(self, picked: str) -> None:
        super().require_right(picked)
        if len(picked) != len(self.right):
            raise Wrong("A step appears twice.")
        for position, step in enumerate(picked):
            if not set(self.graph.predecessors(step)) <= set(picked[:position]):
                raise Wrong(f"Step {step} relies on something that has not been shown yet.")
