"""Assignments that exist only on paper, and their marks."""

import math
import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from nbgrader.api import Gradebook

from pgmlab.errors import UserError
from pgmlab.record.gradebook import transaction
from pgmlab.record.history import Author, Way, log_change
from pgmlab.record.recorder import cell_key
from pgmlab.record.settings import put, rows_of
from pgmlab.record.tables.term import paper_marks, papers

Scores = dict[str, float | None]  # by question
PAPER = "paper"  # stands where other marks name a notebook
TOTAL = "total"  # the one question of a mark that is not given by question
BONUS = "bonus"  # the one question that a whole mark can do without
NUMBERED = re.compile(rf"\d+|{BONUS}")


@dataclass
class Entered:
    """What became of each student's marks from a sheet."""

    new: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    replaced: dict[str, tuple[Scores, Scores]] = field(default_factory=dict)  # old, and new
    kept: dict[str, tuple[Scores, Scores]] = field(default_factory=dict)


def paper_maxima(gradebook: Gradebook) -> dict[str, float]:
    """Of every paper assignment, by its name."""
    return dict(sorted((row.assignment, row.max_score) for row in rows_of(gradebook, papers)))


def paper_scores(gradebook: Gradebook, name: str) -> dict[str, Scores]:
    """A question that only others have a mark on is still to be marked, and is not worth 0."""
    found = {row.student: row.scores for row in rows_of(gradebook, paper_marks, assignment=name)}
    schemes = {frozenset(scores) - {BONUS} for scores in found.values()}
    for student, scores in found.items():
        asked = (scheme for scheme in schemes if _go_together(scheme, scores.keys() - {BONUS}))
        blank = sorted(set().union(*asked) - {TOTAL, *scores})
        found[student] = scores | dict.fromkeys(blank)
    return found


def total_of(scores: Scores) -> float:
    return round(math.fsum(score or 0 for score in scores.values()), 6)


def enter_marks(
    gradebook: Gradebook,
    name: str,
    maximum: float,
    marks: Mapping[str, Scores],
    author: str,
    *,
    replace: bool,
) -> Entered:
    """A mark that differs from a stored one is taken only with `replace`. A blank erases none."""
    entered = Entered()
    with transaction(gradebook):
        stored = paper_scores(gradebook, name)
        usual = paper_maxima(gradebook).get(name, maximum)
        if stored and usual != maximum and not (replace and marks.keys() >= stored.keys()):
            raise UserError(
                f"The marks of {name} are out of {usual:g}, not {maximum:g}. To change that, "
                "import a sheet that has a new mark for everyone who has one, with --replace."
            )
        put(gradebook, papers, {"assignment": name}, max_score=maximum)
        for student, given in marks.items():
            old = stored.get(student, {})
            new = _completed(given, old) if usual == maximum else given
            if total_of(new) > maximum:  # the two cannot both be right
                new = given
            if new == old:
                entered.unchanged.append(student)
                continue
            if _only_adds(new, old):
                entered.new.append(student)
            elif replace:
                entered.replaced[student] = old, new
            else:
                entered.kept[student] = old, new
                continue
            _store(gradebook, name, student, old, new, Author(author, Way.PAPER))
    return entered


def _completed(given: Scores, old: Scores) -> Scores:
    """A sheet may have gained a question, or hold only the one that was marked again."""
    if _go_together(given.keys(), old.keys()):
        return old | {
            question: old.get(question) if s is None else s for question, s in given.items()
        }
    is_the_sum = given.keys() == {TOTAL} and _is_whole(old) and total_of(given) == total_of(old)
    return old if is_the_sum else given


def _go_together(some: Set[str], others: Set[str]) -> bool:
    """Q3 goes with Q1 and Q2. But Q1a, or `proof`, may be Q1 under another name."""
    if some <= others or some >= others:
        return True
    ours, theirs = (
        {number and number[0] for number in map(NUMBERED.match, questions)}
        for questions in (some - others, others - some)
    )
    return None not in ours | theirs and not ours & theirs


def _only_adds(new: Scores, old: Scores) -> bool:
    if old.keys() == {TOTAL} and _is_whole(new) and total_of(new) == total_of(old):
        return True
    return all(score is None or new.get(question) == score for question, score in old.items())


def _is_whole(scores: Scores) -> bool:
    return bool(scores) and None not in scores.values()


def _store(
    gradebook: Gradebook, name: str, student: str, old: Scores, new: Scores, author: Author
) -> None:
    key = {"assignment": name, "student": student}
    put(gradebook, paper_marks, key, scores=new)
    for question in old | new:
        if old.get(question) != (score := new.get(question)):
            where = key | {"question": cell_key(PAPER, question)}
            log_change(gradebook, author, **where, score=score, extra_credit=None)
