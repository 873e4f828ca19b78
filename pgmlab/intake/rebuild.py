"""The instructor's notebook, in the instructor's order, with the student's work put in."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from pgmlab.assignment import Cell, Notebook
from pgmlab.intake.matching import Matches, is_work, squeezed
from pgmlab.intake.notebook import Picture, StudentCell
from pgmlab.notes import Note, NoteKind
from pgmlab.statements import parse


@dataclass(frozen=True, eq=False)
class RebuiltCell:
    """A cell of the rebuilt notebook. `original` is None for one that the student added."""

    original: Cell | None
    kind: str
    text: str
    is_students: bool
    attachments: dict[str, Picture] = field(default_factory=dict)
    figures: tuple[Picture, ...] = ()
    was_missing: bool = False

    @property
    def place(self) -> str | None:
        return self.original.name if self.original else None

    @property
    def digest(self) -> str:
        """Changes when the student's answer does, and only then."""
        content = [self.text.split(), self.attachments] if self.is_students else None
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def rebuild(
    notebook: Notebook, cells: list[StudentCell], matches: Matches, newer: Collection[Cell] = ()
) -> tuple[list[RebuiltCell], list[Note]]:
    """The rebuilt notebook, and the repairs to tell about. `newer` cells were not in their copy."""
    pairs = list(zip(cells, matches, strict=True))
    work: dict[Cell, list[StudentCell]] = defaultdict(list)
    figures: dict[Cell, tuple[Picture, ...]] = {}
    own_after: dict[Cell | None, list[StudentCell]] = defaultdict(list)
    given_names = _given_names(notebook)

    above = None
    for index, (cell, found) in enumerate(pairs):
        above = found or above
        if found and is_work(cell, found):
            if all(other.text != cell.text for other in work[found]):
                work[found].append(cell)
            continue
        if found and cell.figures:
            figures[found] = cell.figures
        own = _added_to(found, cell, given_names) if found else cell
        if own and not own.is_courses and (own.text.strip() or own.attachments):
            own_after[_anchor(notebook, own, above, pairs[index + 1 :])].append(own)
    _gather_written_answers(notebook, work, own_after)

    rebuilt_cells = [_own_cell(cell) for cell in own_after[None]]
    for given in notebook.cells:
        if work[given]:
            rebuilt_cells += _answer_cells(given, work[given])
        else:
            rebuilt = RebuiltCell(given, given.kind, given.released, False, given.attachments)
            rebuilt_cells.append(
                replace(rebuilt, figures=figures.get(given, ()), was_missing=given not in matches)
            )
        rebuilt_cells += map(_own_cell, own_after[given])
    return rebuilt_cells, _repairs(notebook, pairs, work, newer) if cells else []


def _given_names(notebook: Notebook) -> set[str]:
    code = [cell for cell in notebook.cells if cell.kind == "code" and not cell.is_slot]
    return {name for cell in code for s in parse(cell.released).statements for name in s.binds}


def _is_untouched(given: Cell, cell: StudentCell) -> bool:
    return cell.is_courses or squeezed(cell.text) in map(squeezed, (given.released, given.source))


def _added_to(given: Cell, cell: StudentCell, given_names: set[str]) -> StudentCell | None:
    """What the student typed or merged into one of the instructor's cells."""
    if given.is_slot or _is_untouched(given, cell):
        return None
    if given.kind != "code":
        known = set(map(squeezed, given.released.split("\n"))) - {""}
        lines = [line for line in cell.text.split("\n") if squeezed(line) not in known]
        pictures = {
            name: p for name, p in cell.attachments.items() if name not in given.attachments
        }
        return replace(cell, kind="markdown", text="\n".join(lines).strip(), attachments=pictures)
    if not given.locked and not given.is_skipped:
        return replace(cell, kind="code", figures=())
    # Only new names: the rest may be an earlier release of this cell, since corrected.
    added = [
        statement.text for statement in parse(cell.text).statements if statement.binds - given_names
    ]
    return StudentCell("code", "\n".join(added))


def _anchor(
    notebook: Notebook,
    own: StudentCell,
    above: Cell | None,
    below: list[tuple[StudentCell, Cell | None]],
) -> Cell | None:
    """The instructor's cell that an added cell follows: the one above it, as a rule."""
    order = notebook.cells
    defined = parse(own.text).defines if own.kind == "code" else frozenset()
    if above is None or not defined:
        return above
    for cell, slot in below:
        # A first attempt, which the answer below it replaces, stays above that answer.
        if slot and slot.asks_for & defined and is_work(cell, slot):
            if order.index(slot) <= order.index(above):
                return order[order.index(slot) - 1] if slot is not order[0] else None
            break
    return above


def _gather_written_answers(
    notebook: Notebook,
    work: dict[Cell, list[StudentCell]],
    own_after: dict[Cell | None, list[StudentCell]],
) -> None:
    """Cells added right next to an answer that a person marks are part of it."""
    for above, slot in zip((None, *notebook.cells), notebook.cells, strict=False):
        if slot.role != "manual":
            continue

        def is_part(cell: StudentCell, slot: Cell = slot) -> bool:
            if work[slot] and cell.grade_id:  # the course's own text, of another release
                return False
            if slot.kind == "code":
                return cell.kind == "code" and not work[slot]
            return cell.kind != "code" or (not work[slot] and not parse(cell.text).statements)

        before = [cell for cell in own_after[above] if is_part(cell)]
        after = [cell for cell in own_after[slot] if is_part(cell)]
        own_after[above] = [cell for cell in own_after[above] if cell not in before]
        own_after[slot] = [cell for cell in own_after[slot] if cell not in after]
        work[slot] = [*before, *work[slot], *after]


def _answer_cells(slot: Cell, cells: list[StudentCell]) -> list[RebuiltCell]:
    """One rebuilt; but code cells that each stand alone stay apart, as they were run."""
    groups = [[cells[0]]]
    for cell in cells[1:]:
        if slot.role == "manual" or _continues(groups[-1], cell):
            groups[-1].append(cell)
        else:
            groups.append([cell])
    return [
        RebuiltCell(
            original=None if number else slot,
            kind=slot.kind,
            text=("\n" if slot.kind == "code" else "\n\n").join(cell.text for cell in group),
            is_students=True,
            attachments={name: data for cell in group for name, data in cell.attachments.items()},
            figures=tuple(figure for cell in group for figure in cell.figures),
        )
        for number, group in enumerate(groups)
    ]


def _continues(above: list[StudentCell], cell: StudentCell) -> bool:
    """Whether a cell was split in the middle of a statement."""
    is_indented = cell.text.lstrip("\n")[:1] in (" ", "\t")
    if not (is_indented or parse(cell.text).syntax_error or parse(above[-1].text).syntax_error):
        return False
    return not parse("\n".join(part.text for part in [*above, cell])).syntax_error


def _own_cell(cell: StudentCell) -> RebuiltCell:
    return RebuiltCell(None, cell.kind, cell.text, True, cell.attachments, cell.figures)


def _repairs(
    notebook: Notebook,
    pairs: list[tuple[StudentCell, Cell | None]],
    work: dict[Cell, list[StudentCell]],
    newer: Collection[Cell],
) -> list[Note]:
    found = [(cell, given) for cell, given in pairs if given]
    present = [given for _, given in found]
    kinds = {
        NoteKind.CELLS_PUT_BACK: [
            given
            for given in notebook.cells
            if not (given in present or given in newer or work[given])
            and (given.name or given.released.strip())
        ],
        NoteKind.CELLS_RESTORED: [
            given for cell, given in found if given.locked and not _is_untouched(given, cell)
        ],
        NoteKind.CELLS_RETYPED: [given for cell, given in found if cell.kind != given.kind],
        NoteKind.CELLS_JOINED: [given for given in present if present.count(given) > 1],
        NoteKind.CELLS_UNLABELLED: [
            slot for slot, cells in work.items() if any(c.grade_id != slot.name for c in cells)
        ],
    }
    notes = [
        Note(kind, {"cells": list(dict.fromkeys(cell.name for cell in cells))})
        for kind, cells in kinds.items()
        if cells
    ]
    order = [notebook.cells.index(given) for given in dict.fromkeys(present)]
    if order != sorted(order):
        notes.append(Note(NoteKind.CELLS_REORDERED))
    return notes
