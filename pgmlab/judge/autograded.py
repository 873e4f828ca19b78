"""The rebuilt notebook as it is saved in `autograded/`. It holds no solution and no hidden test."""

import base64
import mimetypes
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from pgmlab.assignment import Notebook
from pgmlab.intake.notebook import PICTURES
from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.judge.notebook import NotebookJudge
from pgmlab.statements import parse

SAVED_FIGURE = "Figure as saved in the submitted notebook; it was not drawn again."


def autograded_notebook(notebook: Notebook, judge: NotebookJudge) -> dict[str, Any]:
    cells = [_cell(rebuilt, number, judge) for number, rebuilt in enumerate(judge.rebuilt_cells)]
    return {"cells": cells, "metadata": notebook.metadata, "nbformat": 4, "nbformat_minor": 5}


def _cell(rebuilt: RebuiltCell, number: int, judge: NotebookJudge) -> dict[str, Any]:
    given = rebuilt.original
    cell: dict[str, Any] = {
        # A raw cell is passed into Formgrader's page as it is.
        "cell_type": "code" if rebuilt.kind == "code" else "markdown",
        "id": given.id if given and given.id else f"added-{number}",
        "metadata": {**(given.metadata if given else {}), "pgmlab": {"yours": rebuilt.is_students}},
        "source": rebuilt.text,
    }
    if rebuilt.kind == "code":
        cell |= {"execution_count": None, "outputs": _outputs(rebuilt, judge)}
    else:
        cell |= _with_pictures(rebuilt, judge.runner.files)
    return cell


def _with_pictures(rebuilt: RebuiltCell, files: Mapping[str, bytes]) -> dict[str, Any]:
    """Pictures that the text takes from files become attachments, so that it stands alone."""
    text = rebuilt.text
    attachments = {name: data for name, data in rebuilt.attachments.items() if data}
    for name, content in files.items():
        media_type = mimetypes.guess_type(name)[0]
        for link in (f"({name})", f"(./{name})", f"({quote(name)})", f'"{name}"'):
            if media_type in PICTURES and link in text:
                text = text.replace(link, f"{link[0]}attachment:{quote(name)}{link[-1]}")
                attachments[quote(name)] = {media_type: base64.b64encode(content).decode()}
    return {"source": text, "attachments": attachments} if attachments else {}


def _outputs(rebuilt: RebuiltCell, judge: NotebookJudge) -> list[dict[str, Any]]:
    printed = judge.shown.printed.get(rebuilt, "")
    if len(printed) > judge.runner.limits.output_characters:
        printed += "\n[The rest of the output is left out.]"
    errors = [str(raised) for step, raised in judge.shown.raised.items() if step.rebuilt is rebuilt]
    if rebuilt.is_students and parse(rebuilt.text).syntax_error:
        errors.append(parse(rebuilt.text).syntax_error)
    if rebuilt.original and rebuilt.original.role == "test" and rebuilt.original.points:
        mark = judge.marks[rebuilt.original]
        verdict = [f"{mark.status.replace('_', ' ').capitalize()}: {mark.title}", mark.message]
        printed = "\n".join(filter(None, [*verdict, mark.hint, mark.example]))
    outputs: list[dict[str, Any]] = [
        {"output_type": "stream", "name": name, "text": text}
        for name, text in (("stdout", printed), ("stderr", "\n".join(errors)))
        if text
    ]
    for figure in rebuilt.figures:
        outputs.append({"output_type": "stream", "name": "stdout", "text": SAVED_FIGURE})
        outputs.append({"output_type": "display_data", "data": figure, "metadata": {}})
    return outputs
