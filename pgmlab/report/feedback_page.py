"""A student's feedback on one notebook: a page with no script, that fetches nothing.

Workers load this module, so it knows nothing of the gradebook. `feedback` fills in its values.
"""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pgmlab import __version__
from pgmlab.judge.result import CellResult
from pgmlab.report.pages import render

DIGEST = re.compile(rb'<meta name="pgmlab-digest" content="(\w+)">')
HEAD = 1000  # bytes of a page, within which its digest stands


@dataclass(frozen=True)
class Line:
    """One cell's points, as the student is told."""

    mark: CellResult
    verdict: str
    tone: str
    score: float | None
    points: float
    replaced: float | None  # the automatic score, if a person's stands in its place
    items: list[tuple[str, float, bool]]  # of the rubric: text, points, whether the answer has it
    adjustment: float
    adjusted_because: str
    reason: str


@dataclass(frozen=True)
class Feedback:
    """Everything on the page but the student's notebook."""

    student: str
    assignment: str
    notebook: str
    graded_at: str  # stands for the notebook, which changes only when it is graded
    group: str = ""
    work_of: str = ""
    cause: str = ""
    score: float | None = None
    max_score: float = 0
    raw_score: float | None = None
    is_final: bool = False
    waiting: float = 0  # points that a person has yet to mark
    late: str = ""
    penalty: float = 0
    notes: list[str] = field(default_factory=list)
    lines: dict[str, Line] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    file: str = ""
    version: str = ""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(ascii([__version__, self]).encode()).hexdigest()[:16]

    def is_shown_by(self, page: Path) -> bool:
        """Asked of the page itself: a restored gradebook knows nothing of later pages."""
        try:
            with page.open("rb") as stream:
                found = DIGEST.search(stream.read(HEAD))
        except FileNotFoundError:
            return False
        return bool(found and found[1].decode() == self.digest)


def feedback_files(pages: list[Feedback], autograded: Path | None) -> dict[str, bytes]:
    """One student's pages, by file name. Without the folder, they leave the notebooks out."""
    return {
        f"{page.notebook}.html": render(
            "feedback.html.j2", page=page, cells=_cells(page, autograded)
        ).encode(errors="replace")
        for page in pages
    }


def _cells(page: Feedback, autograded: Path | None) -> list[dict[str, Any]] | None:
    if autograded is None or page.cause:
        return None
    path = autograded / f"{page.notebook}.ipynb"
    cells = json.loads(path.read_bytes())["cells"] if path.exists() else []
    return [cell for cell in cells if not _is_plumbing(cell["metadata"])]


def _is_plumbing(metadata: dict[str, Any]) -> bool:
    return bool(
        metadata.get("jupyter", {}).get("source_hidden") and not metadata["pgmlab"]["yours"]
    )
