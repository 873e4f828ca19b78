"""A student's own copy of a release: with their identifier, and the cell that hands it in."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files

import nbformat
from nbgrader.utils import compute_checksum

from pgmlab.transports.lms.packing import zip_bytes

BLANK_IDENTIFIER = re.compile(r"(?m)^student_id = \.\.\.(?:  #.*)?$")
CELL = "pgmlab_hand_in"


def handout(
    assignment: str, released: Mapping[str, bytes], student: str, address: str
) -> tuple[str, bytes]:
    """A file's name and content: the notebook, or a zip if the release has more."""
    found = dict(released)
    notebooks = [name for name in found if name.endswith(".ipynb") and "/" not in name]
    for name in notebooks:
        others = [other for other in notebooks if other != name]
        cell = hand_in_cell(address, assignment, name, others)
        found[name] = _personal(found[name], student, cell)
    if len(found) == 1:
        return next(iter(found.items()))
    return f"{assignment}.zip", zip_bytes({f"{assignment}/{n}": c for n, c in found.items()})


def hand_in_cell(address: str, assignment: str, notebook: str, others: list[str]) -> dict:
    """By its read-only checksum, grading knows it for the course's own, and leaves it out."""
    code = files("pgmlab.site").joinpath("hand_in_cell.py").read_text(encoding="utf-8")
    state = "globals().setdefault('_hand_in_state', {})"
    call = f"_hand_in({address!r}, {assignment!r}, {notebook!r}, {others!r}, {state})"
    label = {"grade": False, "solution": False, "task": False, "locked": True, "grade_id": CELL}
    cell = nbformat.from_dict(
        {
            "cell_type": "code",
            "id": CELL,
            "execution_count": None,
            "outputs": [],
            "source": f"{code}\n\n{call}",
            "metadata": {
                "cellView": "form",
                "jupyter": {"source_hidden": True},
                "deletable": False,
                "editable": False,
                "tags": ["skip-execution"],
                "nbgrader": label | {"cell_type": "code", "schema_version": 3},
            },
        }
    )
    cell.metadata.nbgrader.checksum = compute_checksum(cell)
    return dict(cell)


def _personal(content: bytes, student: str, last_cell: dict) -> bytes:
    notebook = json.loads(content)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code" and cell["metadata"].get("nbgrader", {}).get("solution"):
            source = "".join(cell["source"])
            filled = BLANK_IDENTIFIER.sub(lambda _: f"student_id = {student!r}", source)
            cell["source"] = filled.splitlines(keepends=True)
    if notebook["nbformat_minor"] < 5:  # cells had no ids
        del last_cell["id"]
    notebook["cells"].append(last_cell)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()
