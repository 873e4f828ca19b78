"""The best that can be said of each failed function of a notebook."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pgmlab.diagnosis.code import Place, Source, reached
from pgmlab.diagnosis.describe import Description, describe_check, describe_results
from pgmlab.diagnosis.editor import Edit, Rank
from pgmlab.diagnosis.examples import DRAWS, Outcome, examples_of, in_both_draws, outcome_of
from pgmlab.diagnosis.search import Edited, Search
from pgmlab.diagnosis.slips import TOLD
from pgmlab.diagnosis.special_inputs import special_case
from pgmlab.grading.functions import OnFunction, Property, SameAsReference
from pgmlab.grading.work import Work

MOST_LINES = 3  # that are pointed at


@dataclass(frozen=True)
class Diagnosis:
    kind: Literal["named", "located", "described"]
    message: str
    hint: str = ""
    place: Place | None = None


@dataclass
class Diagnoser:
    """Every `work` that it is given must never have met a marking input.

    `describe` may quote the student's code and its errors. `search` lets that code see its own
    repair, so it comes last, in a run of its own, and quotes nothing that the run says.
    """

    criteria: Mapping[str, Sequence[OnFunction]]  # by the function's name
    failed: Collection[OnFunction]
    seed: int
    descriptions: dict[OnFunction, Description | None] = field(default_factory=dict)
    outcomes: dict[SameAsReference, list[Outcome]] = field(default_factory=dict)
    repairs: dict[str, list[Edit]] = field(default_factory=dict)

    def failed_before(self, name: str, code: Sequence[Source]) -> list[str]:
        """The other failed answers that this one calls, the deepest first."""
        bound = (b for source in reached(name, code)[:0:-1] for b in source.statement.binds)
        return [other for other in bound if self._has_failed(other) and other != name]

    def describe(
        self, criterion: OnFunction, work: Work, code: Sequence[Source]
    ) -> Diagnosis | None:
        own = reached(criterion.answer, code)
        if isinstance(criterion, SameAsReference):
            found = describe_results(criterion, self._outcomes(criterion, work), own)
        else:
            assert isinstance(criterion, Property)
            found = describe_check(criterion, work, self.seed, own)
        self.descriptions[criterion] = found
        return Diagnosis("described", found.text, place=found.place) if found else None

    def is_worth_a_search(self, criterion: OnFunction) -> bool:
        """An edit that passes means nothing, unless the code as it is fails on both draws."""
        if isinstance(criterion, SameAsReference):
            return in_both_draws([o for o in self.outcomes.get(criterion, []) if not o.is_right])
        return criterion.kind == "function" and bool(self.descriptions.get(criterion))

    def search(self, criterion: OnFunction, work: Work, code: Sequence[Source]) -> Diagnosis | None:
        """None if it finds nothing better than the description."""
        name, described = criterion.answer, self.descriptions[criterion]
        if edits := self._repairs(name, work, code):
            return _pointing(edits, name, described)
        if not isinstance(criterion, SameAsReference) or criterion.edge:
            return None
        failures = [outcome for outcome in self.outcomes[criterion] if not outcome.is_right]
        if (described and described.is_exact) or any(failure.error for failure in failures):
            return None
        if special := special_case(failures, Edited(work)):
            return Diagnosis("described", f"{described.text} {special}" if described else special)
        return None

    def _has_failed(self, name: str) -> bool:
        return any(criterion in self.failed for criterion in self.criteria.get(name, ()))

    def _outcomes(self, criterion: SameAsReference, work: Work) -> list[Outcome]:
        if criterion not in self.outcomes:
            examples = [one for d in DRAWS for one in examples_of(criterion, self.seed, d)]
            self.outcomes[criterion] = [outcome_of(example, work) for example in examples]
        return self.outcomes[criterion]

    def _repairs(self, name: str, work: Work, code: Sequence[Source]) -> list[Edit]:
        if name not in self.repairs:
            self.repairs[name] = []  # stands if the search is stopped, or comes round to it again
            self.repairs[name] = self._search(name, work, code)
        return self.repairs[name]

    def _search(self, name: str, work: Work, code: Sequence[Source]) -> list[Edit]:
        # An edit here could make up for a slip in an earlier answer, so those are repaired first.
        earlier = [self._repairs(other, work, code) for other in self.failed_before(name, code)]
        certain = [c for c in self.criteria[name] if c.kind == "function"]
        failed = [c for c in certain if c in self.failed]
        compared = [c for c in failed if isinstance(c, SameAsReference)]
        failures = [o for c in compared for o in self._outcomes(c, work) if not o.is_right]
        if not all(earlier) or not (in_both_draws(failures) or len(compared) < len(failed)):
            return []
        repairs = tuple(edits[0] for edits in earlier)
        search = Search(Edited(work, repairs), certain, self.seed, failures)
        if earlier and search.passes_unedited():
            return earlier[0]
        # What another answer relies on is right, if that answer passed or has been repaired.
        others = self.criteria.keys() - {name}
        settled = {
            source
            for other in others
            if not self._has_failed(other)
            for source in reached(other, code, stop_at=self.criteria.keys())
        } | {repair.source for repair in repairs}
        own = [source for source in reached(name, code, others) if source not in settled]
        is_edge_only = all(getattr(c, "edge", False) for c in failed) and len(failed) < len(certain)
        return search.repairs(own, is_edge_only)


def _pointing(edits: list[Edit], name: str, described: Description | None) -> Diagnosis | None:
    """Any edit may be making up for a slip on the line of another, so each such line is told."""
    best = edits[0]
    lines: dict[str, list[Edit]] = {}
    for edit in edits:
        lines.setdefault(edit.source.place(edit.marked).in_words(name), []).append(edit)
    if sum(found[0].rank == best.rank for found in lines.values()) > MOST_LINES:
        return None
    first, *rivals = list(lines)[:MOST_LINES]
    spans = [edit.marked for edit in lines[first] if edit.rank == best.rank]
    place = best.source.place((min(start for start, _ in spans), max(end for _, end in spans)))
    what, hint = TOLD.get(best.slip, ("", ""))
    also = f"The slip could also be on {' or '.join(rivals)}." if rivals else ""
    message = " ".join(filter(None, [f"Look at {first}.", what, also]))
    if best.slip:
        return Diagnosis("named", message, hint, place)
    hint = "One small change to the marked code makes it right on every example."
    if best.rank == Rank.REMOTE and len(best.changes) > 1:
        hint = "One small change makes it right, if it is made in more than one place."
    if described and described.is_exact:
        hint = f"{described.text} {hint}"
    return Diagnosis("located", message, hint, place)
