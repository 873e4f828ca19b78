"""Join an instructor's edits of a shipped file with the changes that pgmlab made to it."""

import argparse
import difflib
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from pgmlab.errors import UserError

# What JupyterLab writes into a cell that is only run or looked at.
TRACES = ("collapsed", "execution", "ExecuteTime", "scrolled", "trusted")
DEFAULTS = {"editable": True, "slideshow": {"slide_type": ""}, "tags": []}
LINES_IN_COMMON = 3  # for a new file to count as holding a part of an old one


class Side(StrEnum):
    MINE = "mine"
    SHIPPED = "shipped"


class Conflict(Exception):
    """Both sides changed the same thing. The message says what."""


def is_same(file: str, first: bytes | None, second: bytes | None) -> bool:
    """Running a notebook and saving it is no edit, and neither are other line endings."""
    if first is None or second is None or first == second:
        return first == second
    if file.endswith(".ipynb"):
        return _notebook(first) == _notebook(second)
    return first.replace(b"\r\n", b"\n") == second.replace(b"\r\n", b"\n")


def merged(
    file: str, original: bytes | None, mine: bytes | None, new: bytes, prefer: Side | None
) -> bytes | None:
    """None stands for a file that is not there. `prefer` settles what would be a conflict."""
    if is_same(file, mine, new) or new == original:
        return mine
    if is_same(file, mine, original):
        return new
    if mine is None:
        reason = "you deleted it"
    elif original is None:
        reason = "you have a different file of this name"
    elif file.endswith(".ipynb"):
        return _merged_notebook(original, mine, new, prefer)
    elif file.endswith("/problems.json"):
        if mine.splitlines()[:2] == new.splitlines()[:2]:  # the names of the fields
            return mine
        reason = "you drew this table again, and its fields have changed since"
    elif b"\0" in mine + new:
        reason = "you changed it, and it is not text"
    else:
        return _merged_text(original, mine, new, prefer)
    if prefer is None:
        raise Conflict(reason)
    return mine if prefer is Side.MINE else new


def moved_edits(
    original: bytes, mine: bytes, homes: Mapping[str, bytes], prefer: Side | None
) -> dict[str, bytes]:
    """Carry each edit of a module that is no longer shipped to where its lines went."""
    homes, lines = dict(homes), {line for line in original.splitlines() if line.strip()}
    shared = {file: len(lines.intersection(text.splitlines())) for file, text in homes.items()}
    likeliest = sorted((f for f in homes if shared[f] >= LINES_IN_COMMON), key=lambda f: -shared[f])
    for line, edited in _single_edits(original, mine.replace(b"\r\n", b"\n")):
        for file in likeliest:
            try:
                homes[file] = _merged_text(original, edited, homes[file], None)
                break
            except Conflict:
                continue
        else:
            if prefer is not Side.SHIPPED:
                raise Conflict(f"its code has moved, and your edit near line {line} fits nowhere")
    return homes


def cell_name(cell: NotebookNode) -> str:
    name: str = cell.metadata.get("nbgrader", {}).get("grade_id") or cell.get("id", "")
    return name


def _single_edits(original: bytes, mine: bytes) -> Iterator[tuple[int, bytes]]:
    old, new = original.splitlines(keepends=True), mine.splitlines(keepends=True)
    for kind, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield first + 1, b"".join([*old[:start], *new[first:last], *old[end:]])


def _merged_text(original: bytes, mine: bytes, new: bytes, prefer: Side | None) -> bytes:
    _require_git()
    side = {None: [], Side.MINE: ["--ours"], Side.SHIPPED: ["--theirs"]}[prefer]
    versions = {"mine": mine.replace(b"\r\n", b"\n"), "original": original, "shipped": new}
    with tempfile.TemporaryDirectory() as folder:
        for name, content in versions.items():
            Path(folder, name).write_bytes(content)
        command = ["git", "merge-file", "--stdout", *side, *versions]
        done = subprocess.run(command, cwd=folder, capture_output=True)
    if done.returncode:
        clash = done.stdout.partition(b"<<<<<<< mine\n")[2].partition(b"\n")[0].strip()
        where = f", at `{clash.decode(errors='replace')}`" if clash.strip(b"=") else ""
        raise Conflict(f"you changed the same lines{where}")
    return done.stdout


def _merged_notebook(original: bytes, mine: bytes, new: bytes, prefer: Side | None) -> bytes:
    from nbdime import merge_notebooks

    _require_git()
    strategy = {None: "inline", Side.MINE: "use-local", Side.SHIPPED: "use-remote"}[prefer]
    options = argparse.Namespace(
        merge_strategy=strategy,
        input_strategy=None,
        output_strategy=None,
        ignore_transients=True,
        log_level="ERROR",
    )
    base = _notebook(original)
    notebook, decisions = merge_notebooks(base, _notebook(mine), _notebook(new), options)
    places = set()
    for decision in (decision for decision in decisions if decision.conflict):
        match decision.common_path:
            case ["cells", index, *_]:
                places.add(f"the cell '{cell_name(base.cells[index])}'")
            case ["cells"]:
                index = min(decision.local_diff[0].key, len(base.cells) - 1)
                places.add(f"the cells around '{cell_name(base.cells[index])}'")
            case _:
                places.add("the notebook's metadata")
    if places:
        raise Conflict(f"you also changed {' and '.join(sorted(places))}")
    notebook.metadata.language_info = {"name": "python"}
    return f"{nbformat.writes(notebook)}\n".encode()


def _notebook(content: bytes) -> NotebookNode:
    """Without what running it leaves behind."""
    notebook: NotebookNode = nbformat.v4.to_notebook(json.loads(content))
    notebook.metadata.pop("language_info", None)
    if notebook.metadata.get("kernelspec", {}).get("name") == "python3":
        notebook.metadata.kernelspec.display_name = "Python 3"
    for cell in notebook.cells:
        for key, value in list(cell.metadata.items()):
            if key in TRACES or (key in DEFAULTS and DEFAULTS[key] == value):
                del cell.metadata[key]
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook


def _require_git() -> None:
    if not shutil.which("git"):
        raise UserError("Merging your edits needs git. Install it, and run this again.")
