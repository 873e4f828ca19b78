"""What pgmlab adds to a source notebook before nbgrader blanks it: a short list of steps.

Each step changes the notebook in place, and leaves one that does not ask for it as it is.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode, from_dict
from nbgrader import utils

from pgmlab.course.tools import STAND_IN, tool_cells
from pgmlab.errors import CourseError

POINTS = re.compile(r"\{\{(points|number)((?: [\w-]+)*)\}\}")
HEADING = re.compile(r"(?ms)^```.*?^```|^(#{1,6}) ")  # a comment in a block of code is no heading


def insert_tools(notebook: NotebookNode, root: Path, assignment: str) -> None:
    """The self-check tools and the table of problems replace the cell that calls `load_tools`."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    stand_in = next((cell for cell in code if STAND_IN.search(cell.source)), None)
    if stand_in is None:
        return
    if re.sub(r"(?m)^#.*", "", STAND_IN.sub("", stand_in.source)).strip():
        raise CourseError("The cell that calls `load_tools` is replaced: move its other code out.")
    tools = tool_cells(root, assignment, "\n".join(cell.source for cell in code))
    cells = [collapsed_cell(notebook, name, text) for name, text in tools.items()]
    at = notebook.cells.index(stand_in)
    notebook.cells[at : at + 1] = cells


def write_points(notebook: NotebookNode, root: Path, assignment: str) -> None:
    """`{{points}}` becomes "3 points", those of its section, and `{{number}}` becomes "3".

    `{{points automatic}}` and `{{points manual}}` count only the tests, or only what a person
    marks. `{{points test_a test_b}}` counts the cells with these names.
    """
    outline = list(_outline(notebook))
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            for found in reversed(list(POINTS.finditer(cell.source))):
                section = notebook.cells[_section(outline, (index, found.start()))]
                total = _total(notebook.cells, section, found[2].split())
                unit = "" if found[1] == "number" else " point" if total == 1 else " points"
                before, after = cell.source[: found.start()], cell.source[found.end() :]
                cell.source = f"{before}{total:g}{unit}{after}"


STEPS = (insert_tools, write_points)


def collapsed_cell(notebook: NotebookNode, name: str, text: str) -> NotebookNode:
    flags = {"grade": False, "locked": True, "solution": False, "task": False}
    metadata = {
        "cellView": "form",  # Colab's way to collapse it
        "jupyter": {"source_hidden": True},
        "nbgrader": {"grade_id": name, "schema_version": 3, **flags},
    }
    cell: dict = {"cell_type": "code", "execution_count": None, "outputs": [], "id": name}
    if notebook.nbformat_minor < 5:  # cells had no ids
        del cell["id"]
    return from_dict(cell | {"metadata": metadata, "source": text})


Place = tuple[int, int]  # a cell's index, and an offset in its text


def _outline(notebook: NotebookNode) -> Iterator[tuple[Place, int]]:
    """Where each heading is, and its level."""
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown" and not utils.is_solution(cell):
            for found in HEADING.finditer(cell.source):
                if found[1]:
                    yield (index, found.start()), len(found[1])


def _section(outline: list[tuple[Place, int]], place: Place) -> slice:
    """The cells from the heading above `place` to the next one that is not a subheading of it."""
    above = [(at, level) for at, level in outline if at <= place]
    (start, _), level = above[-1] if above else ((0, 0), 0)
    ends = [at[0] for at, other in outline if at > place and other <= level]
    return slice(start, ends[0] if ends else None)


def _total(cells: list[NotebookNode], section: list[NotebookNode], words: list[str]) -> float:
    def points(cell: NotebookNode) -> float:
        is_scored = utils.is_grade(cell) or utils.is_task(cell)
        return float(cell.metadata.nbgrader.get("points", 0)) if is_scored else 0

    def is_test(cell: NotebookNode) -> bool:
        return utils.is_grade(cell) and not utils.is_solution(cell)

    if words in ([], ["automatic"], ["manual"]):
        return sum(points(c) for c in section if not words or is_test(c) == ("automatic" in words))
    named = {cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in cells}
    if missing := [word for word in words if word not in named]:
        raise CourseError(f"Its text asks for the points of '{missing[0]}', which is no cell.")
    return sum(points(named[word]) for word in words)
