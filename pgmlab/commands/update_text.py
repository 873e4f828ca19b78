"""What `update` and `add` would do, in words."""

import difflib
from collections.abc import Iterator, Sequence

import nbformat

from pgmlab.course.merging import cell_name
from pgmlab.course.shipped import ORIGINALS
from pgmlab.text import counted
from pgmlab.workflow.update import Move, Plan
from pgmlab.workflow.update_plan import Change, Update

MOST_CELLS = 6  # that are named for one notebook


def changes(plan: Plan, with_diff: bool) -> str:
    parts = []
    for update in plan.updates:
        title = update.name or "The course's settings"
        if not update.is_possible:
            parts.append("\n  ".join([f"{title}: left as it was.", *_obstacles(update)]))
        elif update.changes or update.kept_for:
            lines = [line for item in update.changes.items() for line in _told(*item, with_diff)]
            parts.append("\n  ".join([f"{title}:", *lines, *_kept(update)]))
        elif update.name:
            parts.append(f"{title}: your own versions of the changed files stay as they are.")
    if any(update.conflicts for update in plan.updates):
        parts.append(
            "To settle a conflict, name the assignment and add `--prefer mine` or "
            "`--prefer shipped`. Your other edits are kept either way."
        )
    if plan.held:
        parts.append(
            f"Students already hold {', '.join(plan.held)}. Such an assignment is updated only "
            f"if you name it. To see whose marks would move: pgmlab update {plan.held[0]}"
        )
    if plan.untraced:
        parts.append(
            f"Left alone as your own: {', '.join(plan.untraced)}. pgmlab ships an assignment of "
            f"that name, but {ORIGINALS} does not say that yours came from it."
        )
    return "\n\n".join(parts) or "There is nothing to update."


def additions(plan: Plan) -> str:
    parts = []
    for update in plan.updates:
        if update.is_possible:
            replaced = [(f, c) for f, c in update.changes.items() if c.before is not None]
            lines = [line for item in replaced for line in _told(*item, with_diff=False)]
            parts.append("\n  ".join([f"Added {update.name}.", *lines, *_kept(update)]))
        else:
            parts.append("\n  ".join([f"{update.name} was not added.", *_obstacles(update)]))
    return "\n".join(parts)


def marks(name: str, moves: Sequence[Move]) -> str:
    if not moves:
        return f"\nNo mark of {name} would move."
    return "\n  ".join([f"\nThese marks of {name} would move:", *map(_move, moves)])


def _move(move: Move) -> str:
    after = "not graded" if move.after is None else f"{move.after:g}"
    waiting = f", with {counted(move.for_a_person, 'more answer')} for a person to mark"
    return f"{move.student}: from {move.before:g} to {after}{waiting if move.for_a_person else ''}"


def _obstacles(update: Update) -> Iterator[str]:
    for file, reason in update.conflicts.items():
        yield f"conflict in {file}: {reason}"
    if update.breaks:
        yield f"It shares code with {update.breaks}, which would stop working: {update.fault}"
        yield f"Update them together: pgmlab update {update.name} {update.breaks}"
    elif update.fault:
        yield f"conflict: with your course's files, the result does not work: {update.fault}"
        yield from _kept(update)


def _kept(update: Update) -> Iterator[str]:
    for file, holders in update.kept_for.items():
        yield f"kept     {file}: students hold {', '.join(holders)}. Name that too, to update it."


def _told(file: str, change: Change, with_diff: bool) -> Iterator[str]:
    verb = "new" if change.before is None else "removed" if change.after is None else "changed"
    before, after = _texts(file, change.before), _texts(file, change.after)
    cells = [name for name in after | before if name and before.get(name) != after.get(name)]
    more = f" and {len(cells) - MOST_CELLS} more" if len(cells) > MOST_CELLS else ""
    where = f" (cells {', '.join(cells[:MOST_CELLS])}{more})" if cells and before and after else ""
    yield f"{verb:<9}{file}{where}{', with your edits merged in' if change.has_edits else ''}"
    if with_diff:
        old, new = ("\n".join(texts.values()).splitlines() for texts in (before, after))
        yield from (f"    {line}" for line in list(difflib.unified_diff(old, new, lineterm=""))[2:])


def _texts(file: str, content: bytes | None) -> dict[str, str]:
    """A notebook's by cell, with their points. Any other file is one text with no name."""
    if content is None or b"\0" in content:
        return {}
    text = content.decode("utf-8-sig", errors="replace")
    if not file.endswith(".ipynb"):
        return {"": text}
    texts = {}
    for cell in nbformat.reads(text, as_version=4).cells:
        points = cell.metadata.get("nbgrader", {}).get("points")
        worth = "" if points is None else f", worth {points}"
        texts[cell_name(cell)] = f"[{cell_name(cell)}{worth}]\n{cell.source}"
    return texts
