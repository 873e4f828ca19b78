"""Final grades as rows and in words."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pgmlab.record.final_grades import FinalGrade, Item, State
from pgmlab.text import counted

BINS = 10
PASS = 0.5  # of the scale
MOST_MISSED = 1  # more than this is falling behind
STATES = {
    State.COUNTS: "counts",
    State.MISSED: "missing, so it counts as 0",
    State.EXCUSED: "excused",
    State.TO_GRADE: "waits for grading",
    State.UNREADABLE: "not graded, as it cannot be read",
    State.TO_MARK: "waits for marking",
    State.NOT_DUE: "not handed in, and not due yet",
    State.NO_DUE_DATE: "missing, with no due date",
    State.NO_PAPER_MARK: "no paper mark yet",
    State.NOT_RETURNED: "not returned yet",
}


class Spread(NamedTuple):
    """Of the grades so far, which are the final ones where nothing is open."""

    counts: list[int]  # in each tenth of the scale
    mean: float
    median: float


def final_table(
    grades: Sequence[FinalGrade], parts: Sequence[str]
) -> tuple[list[str], list[list[object]]]:
    rows: list[list[object]] = [
        [g.student, *(_rounded(part.grade) for part in g.parts), _rounded(g.grade), reason(g)]
        for g in grades
    ]
    return ["student", *parts, "final", "reason"], rows


def reason(grade: FinalGrade) -> str:
    """Why the final grade is empty, or is made of fewer parts than the rules have."""
    open_ = defaultdict(list)
    for item in (item for item in grade.items if item.is_open):
        open_[item.state].append(item.name)
    told = [f"{', '.join(names)}: {STATES[state]}" for state, names in open_.items()]
    left_out = [part.name for part in grade.parts if part.so_far is None]
    return "; ".join(told or [f"{name}: all excused, so it is left out" for name in left_out])


def item_in_words(item: Item) -> str:
    card, told = item.card, STATES[item.state]
    if card and item.state is State.COUNTS:
        told = f"{card.score:g} of {card.max_score:g}"
        told += f", after a late penalty of {card.penalty:g}" if card.penalty else ""
        told += f", with {counted(card.free_days, 'free day')} spent" if card.free_days else ""
    return told + (" (dropped, as the lowest)" if item.is_dropped else "")


def grade_in_words(value: float | None, so_far: float | None, scale: float) -> str:
    if so_far is None:
        return "no mark"
    return f"{round(so_far, 2):g} of {scale:g}" + (" so far" if value is None else "")


def make_up(grade: FinalGrade) -> Iterator[str]:
    yield f"{grade.student}: {grade_in_words(grade.grade, grade.so_far, grade.scale)}"
    for part in grade.parts:
        told = grade_in_words(part.grade, part.so_far, part.scale)
        yield f"  {part.name}, of weight {part.rules.weight:g}: {told}"
        yield from (f"    {item.name}: {item_in_words(item)}" for item in part.items)


def spread(grades: Sequence[FinalGrade]) -> Spread | None:
    known = [grade.so_far for grade in grades if grade.so_far is not None]
    if not known:
        return None
    bins = [min(BINS - 1, int(round(BINS * value / grades[0].scale, 6))) for value in known]
    counts = [bins.count(number) for number in range(BINS)]
    return Spread(counts, statistics.fmean(known), statistics.median(known))


def falling_behind(grades: Sequence[FinalGrade]) -> dict[str, str]:
    """Each such student with the sign of it, the lowest first."""
    found = {}
    for grade in sorted(grades, key=lambda grade: grade.so_far or 0):
        missed = sum(item.state is State.MISSED for item in grade.items)
        if grade.so_far is not None and (grade.so_far < PASS * grade.scale or missed > MOST_MISSED):
            told = grade_in_words(grade.grade, grade.so_far, grade.scale)
            found[grade.student] = told + (f", with {missed} missing" if missed else "")
    return found


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
