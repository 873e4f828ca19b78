"""How far the class has mastered each learning outcome."""

import json
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pgmlab.course.folder import Course
from pgmlab.errors import CourseError
from pgmlab.record.scorecard import Scorecard

OUTCOMES_FILE = "outcomes.json"
MASTERED, STRUGGLING = 0.75, 0.5


@dataclass(frozen=True)
class Mastery:
    key: str
    title: str
    assignments: list[str]
    shares: dict[str, float]  # by student: earned, of the points marked so far

    @property
    def mean(self) -> float:
        return statistics.fmean(self.shares.values())

    @property
    def mastered(self) -> int:
        return sum(share >= MASTERED for share in self.shares.values())

    @property
    def struggling(self) -> list[str]:
        return sorted(student for student, share in self.shares.items() if share < STRUGGLING)


def mastery(course: Course, graded: Mapping[str, Sequence[Scorecard]]) -> list[Mastery]:
    """Of the outcomes that these assignments serve. Missing and unmarked work is left out."""
    path = course.root / course.directory.source_directory / OUTCOMES_FILE
    if not path.exists():
        return []
    titles = _read(path)
    served: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name in graded:
        for notebook in course.source_notebooks(name):
            for key in _outcomes(notebook):
                served[key].append((name, notebook.stem))
    return [
        Mastery(
            key,
            str(titles.get(key, f"(no title in {OUTCOMES_FILE})")),
            list(dict.fromkeys(name for name, _ in served[key])),
            _shares(served[key], graded),
        )
        for key in dict.fromkeys([*titles, *served])
        if key in served
    ]


def _shares(
    notebooks: Sequence[tuple[str, str]], graded: Mapping[str, Sequence[Scorecard]]
) -> dict[str, float]:
    earned: dict[str, float] = defaultdict(float)
    possible: dict[str, float] = defaultdict(float)
    for name, notebook in notebooks:
        for card in graded[name]:
            for cell in card.cells.values():
                if cell.notebook == notebook and cell.points and not cell.is_waiting:
                    earned[card.student] += min(cell.score or 0, cell.points)
                    possible[card.student] += cell.points
    return {student: round(earned[student] / points, 6) for student, points in possible.items()}


def _outcomes(notebook: Path) -> list[str]:
    listed = _read(notebook).get("metadata", {}).get("pgmlab", {}).get("outcomes", [])
    if not isinstance(listed, list):
        raise CourseError(f"In the metadata of {notebook}, make `outcomes` a list, such as [2].")
    return list(dict.fromkeys(map(str, listed)))


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise CourseError(f"{path} is not valid JSON. Correct it: {error}") from error
    if not isinstance(content, dict):
        raise CourseError(f'{path} must hold a JSON object, such as {{"1": "A title"}}.')
    return content
