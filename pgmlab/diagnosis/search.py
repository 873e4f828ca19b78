"""Find the edits under which a function passes all its deterministic criteria, on two draws."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pgmlab.diagnosis.code import Source
from pgmlab.diagnosis.editor import Edit, as_sent
from pgmlab.diagnosis.edits import changing_edits, remote_edits, wrapping_edits
from pgmlab.diagnosis.examples import DRAWS, Example, Outcome, examples_of
from pgmlab.diagnosis.inside.trying import under_each_edit
from pgmlab.grading.criterion import NotAttempted, Wrong
from pgmlab.grading.functions import OnFunction, Property, SameAsReference
from pgmlab.grading.harness import with_tensors
from pgmlab.grading.inside.calls import directly
from pgmlab.grading.work import Bound, Helper, Work
from pgmlab.sandbox import wire

MOST_EDITS = 4000  # in each of the three rounds
MOST_CHECKED = 600  # by a `check`, which takes trips to the sandbox for every edit
MOST_STATEMENTS = 12


@dataclass(frozen=True)
class Edited:
    """The work under some edits at once: `repairs` of earlier answers, and perhaps one on trial."""

    work: Work
    repairs: tuple[Edit, ...] = ()
    trial: Edit | None = None
    problems = None

    def value(self, name: str) -> Any:
        return self.work.value(name)

    def call(self, name: str, arguments: tuple, helper: Helper | None = None) -> Any:
        for result, _ in self.results(name, arguments, helper, [self.trial]):
            return result
        raise Wrong("It gives no result.")

    def results(
        self, name: str, arguments: tuple, helper: Helper | None, edits: Sequence[Any]
    ) -> Iterator[tuple[Any, list[int]]]:
        """In one trip: each distinct result, and the positions of the edits that give it.

        `[None]` stands for no edit.
        """
        sent = as_sent(edits) if edits[0] else [("", 0, "", "")]
        repairs = [repair.standing_alone for repair in self.repairs]
        outer = Bound(under_each_edit, (helper or directly,))
        reply = self.work.call(name, (name, repairs, sent, arguments), outer)
        if not isinstance(reply, dict) or len(reply) > len(edits):
            return
        for text, positions in reply.items():
            with contextlib.suppress(wire.Malformed, TypeError, AttributeError):
                yield (
                    wire.decode(text.encode()),
                    [at for at in positions if at in range(len(edits))],
                )


@dataclass(frozen=True)
class Search:
    work: Edited
    criteria: Sequence[OnFunction]  # the function's deterministic ones
    seed: int
    failures: Sequence[Outcome]  # of the code as it is

    def repairs(self, code: Sequence[Source], is_edge_only: bool) -> list[Edit]:
        """The edits that pass, the likeliest first. Each line that has one is among them."""
        editable = [source for source in code[:MOST_STATEMENTS] if source.is_editable]
        tried = {source: changing_edits(source) for source in editable}
        found = self.passing([edit for edits in tried.values() for edit in edits])
        if is_edge_only:  # ordinary inputs come out right, so no operation or term is missing
            return found
        lines = {edit.line for edit in found}
        wraps = {source: wrapping_edits(source) for source in editable}
        found += self.passing([e for edits in wraps.values() for e in edits if e.line not in lines])
        return found or self.passing(
            [edit for s in editable for edit in remote_edits(s, tried[s] + wraps[s])]
        )

    def passing(self, edits: list[Edit]) -> list[Edit]:
        edits = sorted(edits, key=lambda edit: edit.rank)[:MOST_EDITS]
        for example in self._examples():
            if not (edits := self._meeting(example, edits)):
                return []
        for criterion in self.criteria:
            if isinstance(criterion, Property):
                edits = [edit for edit in edits[:MOST_CHECKED] if self._passes(criterion, edit)]
        return edits

    def passes_unedited(self) -> bool:
        return all(self._meeting(example, [None]) for example in self._examples()) and all(
            self._passes(c, None) for c in self.criteria if isinstance(c, Property)
        )

    def _examples(self) -> list[Example]:
        """Failures take turns with the rest, so that most edits are out after the first two."""
        compared = [c for c in self.criteria if isinstance(c, SameAsReference)]
        every = [one for d in DRAWS for c in compared for one in examples_of(c, self.seed, d)]
        failed = dict.fromkeys(failure.example for failure in self.failures)
        turns = itertools.zip_longest(failed, (one for one in every if one not in failed))
        return [example for turn in turns for example in turn if example]

    def _meeting(self, example: Example, edits: list[Any]) -> list[Any]:
        if not edits:
            return []
        criterion = example.criterion
        helper = with_tensors(criterion.helper, criterion.function.dtype)
        results = self.work.results(criterion.answer, example.arguments, helper, edits)
        met = {at for whole, positions in results if example.is_met_by(whole) for at in positions}
        return [edit for at, edit in enumerate(edits) if at in met]

    def _passes(self, criterion: Property, edit: Edit | None) -> bool:
        try:
            for draw in DRAWS:
                criterion.run(Edited(self.work.work, self.work.repairs, edit), self.seed, draw)
        except (Wrong, NotAttempted):
            return False
        return True
