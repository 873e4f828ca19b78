"""Digests of the work that a person's mark rests on. When one changes, the mark is reviewed.

They are stored, so the digest of given work must stay the same from one version to the next.
"""

import hashlib
import itertools
from collections.abc import Mapping

from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.judge.plan import Step, bare_plan
from pgmlab.mentions import named_by
from pgmlab.statements import parse


def digest_under(
    scored: RebuiltCell, cells: list[RebuiltCell], steps: list[Step], files: Mapping[str, bytes]
) -> str:
    assert scored.original
    if scored.original.role == "manual":
        return with_notes(scored.digest, scored, cells)
    if tests := [step for step in steps if step.is_test and step.rebuilt is scored]:
        parts = [step.text for step in bare_plan(steps, tests) if step.is_students]
        used = named_by(parts, files).values() if files else ()
        return _digest(parts + [hashlib.sha256(content).hexdigest() for content in used])
    return _digest([cell.digest for cell in cells if cell.is_students])


def with_notes(own: str, answer: RebuiltCell, cells: list[RebuiltCell]) -> str:
    """The digest of a written answer, from that of its own cell."""
    notes = _notes_for(answer, cells)
    return _digest([own, *(cell.digest for cell in notes)]) if notes else own


def _notes_for(answer: RebuiltCell, cells: list[RebuiltCell]) -> list[RebuiltCell]:
    """The added cells where the answer may be, or go on: under it, or at the end."""

    def is_no_answer_cell(cell: RebuiltCell) -> bool:
        return not (cell.original and cell.original.is_slot)

    below = cells[cells.index(answer) + 1 :]
    near = [*itertools.takewhile(is_no_answer_cell, below)]
    near += itertools.takewhile(is_no_answer_cell, reversed(below))
    return [
        cell
        for cell in cells
        if cell.original is None
        and (cell in near or not answer.is_students)
        and (cell.kind != "code" or answer.kind == "code" or not parse(cell.text).statements)
    ]


def _digest(parts: list[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
