"""One page on how the class did, to read before the next lecture."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from pgmlab.course.folder import Course
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import Scorecard, one_per_work, scorecards
from pgmlab.report import class_statistics as statistics
from pgmlab.report import mastery
from pgmlab.report.pages import render


def class_report(course: Course, names: Sequence[str]) -> str:
    with open_gradebook(course) as gradebook:
        found = {name: scorecards(course, gradebook, name) for name in names}
    graded = {name: [s for s in found[name] if s.score is not None] for name in names}
    active = [name for name in names if any(s.has_work for s in found[name])]
    return render(
        "class_report.html.j2",
        names=names,
        sections=[_section(name, found[name], graded[name]) for name in active],
        idle=[name for name in names if name not in active],
        outcomes=mastery.mastery(course, graded),
        mastered=mastery.MASTERED,
        struggling=mastery.STRUGGLING,
        written=datetime.now(UTC),
    )


def _section(name: str, found: Sequence[Scorecard], graded: Sequence[Scorecard]) -> dict[str, Any]:
    # A group's work counts once, or its members would seem to share their mistakes.
    works = one_per_work(graded)
    asked = statistics.questions(works)
    return {
        "name": name,
        "counts": Counter(card.status for card in found),
        "distribution": statistics.distribution(works, asked) if works else None,
        "works": len(works),
        "group_works": sum(bool(card.group) for card in works),
        "tests": [question for question in asked if question.is_test],
        "by_a_person": [question for question in asked if not question.is_test],
        "mistakes": statistics.named_mistakes(asked),
        "groups": statistics.same_outputs(asked),
        "suspects": statistics.suspects(asked),
    }
