"""Submissions made from an assignment: its release, with chosen text in the answer cells."""

import json
import re
from collections.abc import Mapping

from pgmlab.assignment import Assignment, Cell, Notebook
from pgmlab.intake.files import SubmittedFiles

MARKER = re.compile(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?")
Answers = Mapping[tuple[str, str], str]  # text, by notebook and cell name


def model_answers(assignment: Assignment) -> dict[tuple[str, str], str]:
    return {
        (notebook.name, cell.name): MARKER.sub("", cell.model_answer).strip("\n")
        for notebook in assignment.notebooks
        for cell in notebook.cells
        if cell.is_slot
    }


def slot_of(assignment: Assignment, name: str) -> tuple[str, str] | None:
    """The answer cell that is to define `name`."""
    for notebook in assignment.notebooks:
        for cell in notebook.cells:
            if name in cell.asks_for:
                return notebook.name, cell.name
    return None


def submission_with(assignment: Assignment, answers: Answers) -> SubmittedFiles:
    return SubmittedFiles(
        {f"{nb.name}.ipynb": notebook_with(nb, answers) for nb in assignment.notebooks}
    )


def notebook_with(notebook: Notebook, answers: Answers) -> bytes:
    cells = [
        _cell(cell, number, answers.get((notebook.name, cell.name), cell.released))
        for number, cell in enumerate(notebook.cells)
    ]
    content = {"cells": cells, "metadata": notebook.metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1).encode()


def _cell(cell: Cell, number: int, text: str) -> dict:
    return {
        "cell_type": cell.kind,
        "id": cell.id or f"cell-{number}",
        "metadata": cell.metadata,
        "source": text,
        **({"execution_count": None, "outputs": []} if cell.kind == "code" else {}),
    }
