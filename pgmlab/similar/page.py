"""The pairs in words, as a spreadsheet and side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pgmlab.report.pages import render
from pgmlab.report.spreadsheet import as_csv
from pgmlab.similar.pairs import FAINTEST, Author, Pair
from pgmlab.similar.reading import IDENTIFIER, Kind

COLUMNS = ("first", "second", "assignment", "evidence")
CAUTION = "This is evidence for a person to judge, not proof of copying. No mark has changed."
MOST_SHOWN = 200  # pairs on the page
MOST_NAMED = 4  # places, for one kind of evidence
PHRASES = {
    Kind.CODE: "the same rare code in {}",
    Kind.PROSE: "the same wording in {}",
    Kind.CONSTANT: "the same odd number in {}",
    Kind.WRONG_OUTPUT: "the same unnamed wrong output on {}",
    Kind.NUMBERS: "the same personal numbers in {}, though their problems differ",
    Kind.IDENTIFIER: "one student's identifier ({}), and so the same personal numbers",
}

Segment = tuple[str, bool]  # a stretch of text, and whether it is shared


@dataclass
class Comparison:
    """What was found on one assignment."""

    assignment: str
    compared: int = 0  # submissions of this class
    earlier: int = 0  # of an earlier term
    pairs: list[Pair] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)  # why, by student
    cut_short: list[str] = field(default_factory=list)
    like_the_model: list[str] = field(default_factory=list)  # not paired, if most of the class is


def ranked(comparisons: Sequence[Comparison]) -> list[tuple[str, Pair]]:
    """With each its assignment, the likeliest first."""
    pairs = [(found.assignment, pair) for found in comparisons for pair in found.pairs]
    return sorted(pairs, key=lambda entry: -entry[1].weight)


def rows(comparisons: Sequence[Comparison]) -> list[tuple[str, str, str, str]]:
    return [(p.first.name, p.second.name, name, in_words(p)) for name, p in ranked(comparisons)]


def pairs_as_csv(comparisons: Sequence[Comparison]) -> bytes:
    return as_csv(COLUMNS, rows(comparisons))


def similar_page(comparisons: Sequence[Comparison]) -> str:
    """A whole page, with no script. It names students and quotes the model solution."""
    pairs = ranked(comparisons)
    shown = [
        (name, pair, in_words(pair), [list(_shown(pair, a)) for a in (pair.first, pair.second)])
        for name, pair in pairs[:MOST_SHOWN]
    ]
    return render(
        "similar.html.j2", comparisons=comparisons, shown=shown, total=len(pairs), caution=CAUTION
    )


def in_words(pair: Pair) -> str:
    evidence = sorted(pair.evidence, key=lambda evidence: -evidence.weight)
    places: dict[Kind, dict[str, None]] = {}
    for one in [one for one in evidence if one.weight >= FAINTEST] or evidence:
        places.setdefault(one.kind, {})[one.where[:60]] = None
    phrases = [
        PHRASES[kind].format(
            ", ".join(list(names)[:MOST_NAMED]) + " and more" * (len(names) > MOST_NAMED)
        )
        for kind, names in places.items()
    ]
    return "; ".join(phrases)


def _shown(pair: Pair, author: Author) -> Iterator[tuple[str, list[Segment]]]:
    """The passages that the evidence lies in, each with its title."""
    digests = {digest for evidence in pair.evidence for digest in evidence.digests}
    kinds = {evidence.kind for evidence in pair.evidence}
    work = author.work
    spans: dict[int, list[tuple[int, int]]] = {}
    for unit in work.units:
        for digest in unit.prints.keys() & digests if unit.passage is not None else ():
            spans.setdefault(unit.passage or 0, []).append(unit.prints[digest][2:])
    for index, passage in enumerate(work.passages):
        is_personal = IDENTIFIER in passage.text or any(
            numbers.passage == index for numbers in work.numbers.values()
        )
        if (
            index in spans
            or (is_personal and kinds & {Kind.NUMBERS, Kind.IDENTIFIER})
            or (passage.is_code and Kind.WRONG_OUTPUT in kinds)
        ):
            yield passage.title, list(_segments(passage.text, spans.get(index, [])))


def _segments(text: str, spans: list[tuple[int, int]]) -> Iterator[Segment]:
    done = 0
    for start, end in sorted(spans):
        if start > done:
            yield text[done:start], False
        if end > done:
            yield text[max(start, done) : end], True
        done = max(done, end)
    yield text[done:], False
