"""The rebuilt notebook as it is saved in `autograded/`. It holds no solution and no hidden test."""

import base64
import mimetypes
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from pgmlab.assignment import Notebook
from pgmlab.intake.notebook import FIGURES_SHOWN_MB, PICTURES
from pgmlab.intake.rebuild import RebuiltCell
from pgmlab.judge.notebook import NotebookJudge
from pgmlab.limits import MB
from pgmlab.statements import parse

SAVED_FIGURE = "Figure as saved in the submitted notebook; it was not drawn again."
MOST_ERRORS = 20  # of one cell


def autograded_notebook(notebook: Notebook, judge: NotebookJudge) -> dict[str, Any]:
    pictures = _Pictures(judge.runner.files)
    cells = [_cell(rebuilt, number, judge, pictures) for number, rebuilt in enumerate(judge.cells)]
    return {"cells": cells, "metadata": notebook.metadata, "nbformat": 4, "nbformat_minor": 5}


def _cell(
    rebuilt: RebuiltCell, number: int, judge: NotebookJudge, pictures: "_Pictures"
) -> dict[str, Any]:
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
        cell |= pictures.attach_to(rebuilt)
    return cell


class _Pictures:
    """Pictures that the text takes from files become attachments, so that it stands alone."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.types = {n: kind for n in files if (kind := mimetypes.guess_type(n)[0]) in PICTURES}
        # Each cell needs its own copy of a picture, so the copies are bounded together.
        self.room = sum(len(files[name]) for name in self.types) + FIGURES_SHOWN_MB * MB

    def attach_to(self, rebuilt: RebuiltCell) -> dict[str, Any]:
        text = rebuilt.text
        attachments = {name: data for name, data in rebuilt.attachments.items() if data}
        for name, media_type in self.types.items():
            links = (f"({name})", f"(./{name})", f"({quote(name)})", f'"{name}"')
            content = self.files[name]
            if len(content) <= self.room and any(link in text for link in links):
                self.room -= len(content)
                attachments[quote(name)] = {media_type: base64.b64encode(content).decode()}
                for link in links:
                    text = text.replace(link, f"{link[0]}attachment:{quote(name)}{link[-1]}")
        return {"source": text, "attachments": attachments} if attachments else {}


def _outputs(rebuilt: RebuiltCell, judge: NotebookJudge) -> list[dict[str, Any]]:
    printed = judge.shown.printed.get(rebuilt, "")
    if len(printed) > judge.runner.limits.output_characters:
        printed += "\n[The rest of the output is left out.]"
    errors = [str(raised) for step, raised in judge.shown.raised.items() if step.rebuilt is rebuilt]
    if rebuilt.is_students and parse(rebuilt.text).syntax_error:
        errors.append(parse(rebuilt.text).syntax_error)
    errors = errors[:MOST_ERRORS]
    if rebuilt.original and rebuilt.original.role == "test" and rebuilt.original.points:
        mark = judge.marks[rebuilt.original]
        verdict = [f"{mark.status.replace('_', ' ').capitalize()}: {mark.title}", mark.message]
        verdict += [f"Marked: {mark.excerpt[1]}"] if mark.excerpt else []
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
