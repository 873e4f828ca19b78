"""Variants of an exam's questions, which are printed in place of those that students have seen.

A variant is `graders/<name>/bank/<question>/<variant>.md`. Each line `=== cell` in it starts the
text that replaces that cell of the notebook: a statement, or the key of a box.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from pgmlab.errors import CourseError

SECTION = re.compile(r"(?m)^=== *(\S+) *$")


@dataclass(frozen=True)
class Variant:
    name: str  # such as "1-em/counts"
    texts: dict[str, str]  # by the name of the cell


@dataclass(frozen=True)
class Bank:
    questions: list[list[Variant]]

    @property
    def different_papers(self) -> int:
        return math.lcm(*map(len, self.questions))

    def variants(self, turn: int) -> list[Variant]:
        """One of each question. They take turns, so neighbouring versions share none."""
        return [variants[turn % len(variants)] for variants in self.questions]


def read_bank(folder: Path) -> Bank:
    """Empty if there is no such folder."""
    questions: dict[Path, list[Variant]] = {}
    for path in sorted(folder.rglob("*.md")):
        parts = path.relative_to(folder).parts
        if any(part.startswith(".") for part in parts):  # such as JupyterLab's checkpoints
            continue
        if len(parts) != 2:
            raise CourseError(f"Move {path} to a folder for its question, directly in {folder}.")
        questions.setdefault(path.parent, []).append(_variant(path))
    taken: set[str] = set()
    for question, (first, *others) in questions.items():
        for other in others:
            if odd := sorted(first.texts.keys() ^ other.texts.keys()):
                raise CourseError(
                    f"Only one of {first.name} and {other.name} replaces '{odd[0]}'. "
                    "The variants of a question must replace the same cells."
                )
        if shared := sorted(taken & first.texts.keys()):
            raise CourseError(f"{question} replaces '{shared[0]}', as another question does.")
        taken |= first.texts.keys()
    return Bank(list(questions.values()))


def _variant(path: Path) -> Variant:
    before, *pieces = SECTION.split(path.read_text(encoding="utf-8-sig"))
    texts = {name: text.strip() for name, text in zip(pieces[::2], pieces[1::2], strict=True)}
    if before.strip() or not texts or 2 * len(texts) < len(pieces) or not all(texts.values()):
        raise CourseError(
            f"{path} must start with a line `=== cell_name`, name each cell once, "
            "and have text under each name."
        )
    return Variant(f"{path.parent.name}/{path.stem}", texts)
