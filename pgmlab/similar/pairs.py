"""Weigh what each two submissions share. A pair is worth a look once its weight reaches 1."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from scipy import sparse

from pgmlab.similar.reading import Contents, Kind, Unit

# How much of each kind, shared by two students alone, is worth a look by itself.
ENOUGH = {Kind.CODE: 30, Kind.PROSE: 10, Kind.CONSTANT: 2, Kind.WRONG_OUTPUT: 1.6}
MOST_OF_A_UNIT = {Kind.CONSTANT: 0.5, Kind.WRONG_OUTPUT: 1 / ENOUGH[Kind.WRONG_OUTPUT]}
MOST_SHARERS = 40  # what more students have is the usual way to write it
MOST_BORROWERS = 5  # of one identifier or set of numbers; more, and it is a placeholder
SMALL_CLASS = 10
FEWEST_NUMBERS = 3
PERSONAL_WEIGHT = 3
FAINTEST = 0.1  # evidence that weighs less counts, but is not told


class Origin(Enum):
    CLASS = auto()
    EARLIER_TERM = auto()
    MODEL_SOLUTION = auto()


@dataclass(frozen=True, eq=False)
class Author:
    name: str
    team: str  # the same for the members of one group
    work: Contents
    origin: Origin = Origin.CLASS
    identifiers: frozenset[str] = frozenset()  # those that are this student's own


@dataclass(frozen=True)
class Evidence:
    kind: Kind
    where: str
    weight: float
    digests: frozenset[int] = frozenset()


@dataclass
class Pair:
    first: Author  # always of this class
    second: Author
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def weight(self) -> float:
        return sum(evidence.weight for evidence in self.evidence)


def similar_pairs(authors: Sequence[Author], given: set[int]) -> list[Pair]:
    """The likeliest first. `given` are the digests of what everyone was handed."""
    authors = sorted(authors, key=lambda author: (author.origin.value, author.name))
    rarity = _Rarity(authors, given)
    personal = defaultdict(list)
    for key, evidence in itertools.chain(_same_identifier(authors), _same_numbers(authors)):
        personal[key].append(evidence)
    pairs = []
    for i, j in sorted({*rarity.candidates(), *personal}):
        first, second = authors[i], authors[j]
        if first.origin is Origin.CLASS and first.team != second.team:
            pairs.append(Pair(first, second, [*rarity.shared(i, j), *personal.get((i, j), [])]))
    return sorted((pair for pair in pairs if pair.weight >= 1), key=lambda pair: -pair.weight)


class _Rarity:
    """How few teams have each fingerprint."""

    def __init__(self, authors: Sequence[Author], given: set[int]) -> None:
        self.authors, self.given = authors, given
        # For each author, the unit that each fingerprint is in.
        self.held = [
            {d: unit for unit in author.work.units for d in unit.prints if d not in given}
            for author in authors
        ]
        by_team: dict[str, set[int]] = defaultdict(set)
        self.of_the_model: set[int] = set()
        for author, digests in zip(authors, self.held, strict=True):
            by_team[author.team].update(digests)
            if author.origin is Origin.MODEL_SOLUTION:
                self.of_the_model = set(digests)
        self.teams = len(by_team)
        self.sharers = Counter(digest for digests in by_team.values() for digest in digests)

    def weight(self, kind: Kind, digest: int, with_the_model: bool) -> float:
        """Two students who both have the model's words are each paired with the model alone."""
        sharers = self.sharers[digest]
        if sharers < 2 or with_the_model != (digest in self.of_the_model):
            return 0
        if with_the_model and kind is Kind.PROSE:  # nobody finds the same sentences by themselves
            return 1
        if sharers > MOST_SHARERS:
            return 0
        return float((2 / sharers) ** 0.5 * (1 - (sharers - 2) / self.teams) ** 2)

    def candidates(self) -> Iterator[tuple[int, int]]:
        """Every pair that could weigh enough, without going through all pairs."""
        columns: dict[int, int] = {}
        rows, places, values = [], [], []
        for row, author in enumerate(self.authors):
            if author.origin is Origin.MODEL_SOLUTION:
                yield from ((other, row) for other in range(row))
                continue
            for unit in author.work.units:
                for digest, one in unit.prints.items():
                    if weight := self.weight(unit.kind, digest, with_the_model=False):
                        rows.append(row)
                        places.append(columns.setdefault(digest, len(columns)))
                        values.append(weight * one.size / ENOUGH[unit.kind])
        weights = sparse.csr_array((values, (rows, places)), (len(self.authors), len(columns)))
        at_most = sparse.triu(weights @ (weights > 0).T, k=1).tocoo()
        is_enough = at_most.data >= 1 - 1e-9
        yield from zip(
            at_most.row[is_enough].tolist(), at_most.col[is_enough].tolist(), strict=True
        )

    def shared(self, i: int, j: int) -> Iterator[Evidence]:
        """A unit counts in full only if all of it is shared: honest work agrees in patches."""
        with_the_model = self.authors[j].origin is Origin.MODEL_SOLUTION
        counted: set[int] = set()
        for unit in self.authors[i].work.units:
            common = unit.prints.keys() & self.held[j].keys()
            weights = {d: self.weight(unit.kind, d, with_the_model) for d in common - counted}
            counted |= common
            if rare := sum(weight * unit.prints[d].size for d, weight in weights.items()):
                weight = rare * self._share(unit, common, j) / ENOUGH[unit.kind]
                weight = min(weight, self._most(unit.kind, weight))
                yield Evidence(unit.kind, unit.name, weight, frozenset(common))

    def _most(self, kind: Kind, weight: float) -> float:
        """The larger the class, the longer the one function on which two agree by chance."""
        if kind is Kind.CODE:
            return max(0.7, weight / max(1, self.teams / SMALL_CLASS) ** (1 / 8))
        return MOST_OF_A_UNIT.get(kind, weight)

    def _share(self, unit: Unit, common: set[int], j: int) -> float:
        """Of the unit or of its counterpart, whichever is more: a copy may be padded or cut."""
        ((other, _),) = Counter(self.held[j][digest] for digest in sorted(common)).most_common(1)
        share = max(
            sum(one.size for digest, one in side.prints.items() if digest in common)
            / sum(one.size for digest, one in side.prints.items() if digest not in self.given)
            for side in (unit, other)
        )
        if unit.kind is Kind.CODE:
            return share**2
        # Texts on one subject share a tenth of their phrases; a reworded copy keeps half.
        return min(1, max(0, share - 0.1) / 0.4)


def _same_identifier(authors: Sequence[Author]) -> Iterator[tuple[tuple[int, int], Evidence]]:
    holders = defaultdict(list)
    for index, author in enumerate(authors):
        for identifier in {author.work.identifier, *author.identifiers} - {""}:
            holders[identifier].append(index)
    for identifier, indices in holders.items():
        typed = {i for i in indices if authors[i].work.identifier == identifier}
        is_models = any(authors[i].origin is Origin.MODEL_SOLUTION for i in indices)
        if len(indices) <= MOST_BORROWERS and not is_models:
            for key in itertools.combinations(indices, 2):
                if any(identifier not in authors[i].identifiers for i in typed & {*key}):
                    yield key, Evidence(Kind.IDENTIFIER, identifier, PERSONAL_WEIGHT)


def _same_numbers(authors: Sequence[Author]) -> Iterator[tuple[tuple[int, int], Evidence]]:
    """Typed alike, though their own problems have other answers. Many get the same problem."""
    holders = defaultdict(list)
    for index, author in enumerate(authors):
        for name, numbers in author.work.numbers.items():
            if _telling(numbers.typed):
                holders[name, numbers.typed].append((index, numbers.right))
    shared: dict[tuple[int, int], dict[str, tuple[float, ...]]] = defaultdict(dict)
    for (name, typed), found in holders.items():
        if len({right for _, right in found}) <= MOST_BORROWERS and len(found) <= MOST_SHARERS:
            for (i, mine), (j, theirs) in itertools.combinations(found, 2):
                if mine != theirs:
                    shared[i, j][name] = typed
    for key, answers in shared.items():
        count = len(_telling(sum(answers.values(), ())))
        typed_by = [sum((n.typed for n in authors[i].work.numbers.values()), ()) for i in key]
        if count >= max(FEWEST_NUMBERS, 2 / 3 * min(len(_telling(typed)) for typed in typed_by)):
            yield key, Evidence(Kind.NUMBERS, ", ".join(answers), PERSONAL_WEIGHT)


def _telling(numbers: tuple[float, ...]) -> set[float]:
    """Round numbers are anybody's guess."""
    return {number for number in numbers if round(number * 20, 6) % 1}
