"""An assignment as plain values: all that grading needs, so that workers need no nbgrader."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pgmlab.limits import Limits
from pgmlab.statements import parse

# given: the instructor's text or code. answer: code that tests judge. test: scored by running.
# manual: an answer that a person marks. task: points for something done outside the cell.
Role = Literal["given", "answer", "test", "manual", "task"]

ROLE_TITLES = {"test": "Test", "manual": "Answer", "task": "Task"}
DEFAULT_NAME = re.compile(r"cell-[0-9a-f]{12,}")  # as Create Assignment makes them

RUBRIC_HEADING = "**Rubric**"
RUBRIC_ITEM = re.compile(r"(?m)^- \((\d+(?:\.\d+)?)\) (.+(?:\n  .+)*)")


@dataclass(frozen=True)
class Link:
    """The criterion that a test cell names."""

    module: str
    criterion: str


@dataclass(frozen=True, eq=False)
class Cell:
    id: str
    kind: str
    role: Role
    name: str  # nbgrader's grade_id, if it has one
    points: float
    locked: bool
    source: str  # with the solution and the hidden tests
    released: str
    link: Link | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)

    @property
    def is_slot(self) -> bool:
        """Whether the student writes here."""
        return self.role in ("answer", "manual")

    @property
    def is_scored(self) -> bool:
        return self.role in ("test", "manual", "task")

    @property
    def is_skipped(self) -> bool:
        return "skip-execution" in self.metadata.get("tags", [])

    @cached_property
    def asks_for(self) -> frozenset[str]:
        """The names that an answer here is to define."""
        if not self.is_slot or self.kind != "code":
            return frozenset()
        return parse(self.released).defines or parse(self.source).defines

    @property
    def model_answer(self) -> str:
        return self.source.partition(RUBRIC_HEADING)[0].strip()

    @property
    def rubric(self) -> list[tuple[float, str]]:
        """The lines `- (points) what earns them` under the model answer's rubric heading."""
        items = RUBRIC_ITEM.findall(self.source.partition(RUBRIC_HEADING)[2])
        return [(float(points), " ".join(text.split())) for points, text in items]


@dataclass(frozen=True, eq=False)
class Notebook:
    name: str
    cells: tuple[Cell, ...]
    metadata: dict[str, Any]

    @cached_property
    def labels(self) -> dict[Cell, str]:
        """What identifies each cell from one release to the next."""
        return {cell: cell.name or cell.id or f"#{n}" for n, cell in enumerate(self.cells)}

    @cached_property
    def asks_for(self) -> frozenset[str]:
        return frozenset(name for cell in self.cells for name in cell.asks_for)

    @cached_property
    def titles(self) -> dict[Cell, str]:
        """What people call each cell with points: its name, or "Test 1" if nobody gave it one."""
        titles, counts = {}, Counter[str]()
        for cell in self.cells:
            if cell.is_scored:
                counts[cell.role] += 1
                numbered = f"{ROLE_TITLES[cell.role]} {counts[cell.role]}"
                spoken = cell.name.replace("_", " ").capitalize()
                titles[cell] = numbered if DEFAULT_NAME.fullmatch(cell.name) else spoken
        return titles

    @cached_property
    def released(self) -> dict[str, str]:
        """Its text as students get it, by label."""
        return {label: cell.released for cell, label in self.labels.items()}


@dataclass(frozen=True, eq=False)
class Assignment:
    name: str
    notebooks: tuple[Notebook, ...]
    files: dict[str, bytes]  # placed beside the notebook when it runs
    limits: Limits
    editable: frozenset[str] = frozenset()  # the files of which a student's own version is used
    # Each release that students may hold, oldest first: `Notebook.released`, by notebook name.
    earlier_releases: tuple[dict[str, dict[str, str]], ...] = ()
    withheld: dict[str, bytes] = field(default_factory=dict)  # there only during a hidden test

    @property
    def cells(self) -> list[Cell]:
        return [cell for notebook in self.notebooks for cell in notebook.cells]

    @property
    def max_score(self) -> float:
        return sum(cell.points for cell in self.cells)

    @property
    def automatic_points(self) -> float:
        return sum(cell.points for cell in self.cells if cell.role == "test")
