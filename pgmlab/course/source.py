"""Read an assignment from `source/`, through nbgrader's own steps."""

import ast
import copy
import json
import logging
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors as steps
from nbgrader import utils

from pgmlab.assignment import Assignment, Cell, Link, Notebook, Role
from pgmlab.course import insertions
from pgmlab.course.folder import Course
from pgmlab.course.practice import PRACTICE_CELL, Practice, insert_practice, released_practice
from pgmlab.course.side_files import (
    SideFiles,
    grader_files,
    solved_copies,
    sort_files,
    source_files,
)
from pgmlab.errors import CourseError
from pgmlab.limits import Limits

# As in `nbgrader generate_assignment`, cut where it saves the cells, hidden tests and all.
BLANKING = (steps.LockCells, steps.ClearSolutions, steps.ClearOutput, steps.CheckCellMetadata)
HIDING = (steps.ClearHiddenTests, steps.ClearMarkScheme, steps.ComputeChecksums)
PLACEHOLDER = re.compile(r"(?m)^\w+ = \.\.\.")
# As Jupyter, file managers and browsers name a copy.
DUPLICATE = re.compile(r"(?i)[-_ ]+\(?(copy|copie|kopie|copia|backup) ?\(?\d*\)?$| \(\d+\)$")
GRADER_IMPORT = re.compile(r"(?m)^\s*(from|import) graders\b")


@dataclass(frozen=True)
class Source:
    """An assignment, with its notebooks in the two forms that nbgrader keeps."""

    assignment: Assignment
    with_tests: dict[str, NotebookNode]  # blank, but with the hidden tests: for the gradebook
    released: dict[str, NotebookNode]
    side_files: SideFiles


def read_source(course: Course, name: str, fresh: Mapping[str, Practice] | None = None) -> Source:
    """A notebook's practice cases are those in `fresh`, or else those of its present release."""
    notebooks, with_tests, released = [], {}, {}
    limits: dict[str, float] = {}
    for path in course.source_notebooks(name):
        _refuse_duplicate(path)
        practice = (fresh or {}).get(path.stem) or released_practice(
            course.release(name) / path.name
        )
        try:
            versions = _versions(course, name, path, practice)
            model, with_tests[path.stem], released[path.stem] = versions
            notebooks.append(_notebook(path.stem, model, released[path.stem]))
        except CourseError as fault:
            raise CourseError(f"{path}: {fault}") from fault
        except Exception as error:
            raise CourseError(f"{path}: {type(error).__name__}: {error}") from error
        limits |= model.metadata.get("pgmlab", {}).get("limits", {})
    cells = [cell for notebook in notebooks for cell in notebook.cells]
    hand_out = [pattern for notebook in notebooks for pattern in _hand_out(notebook)]
    written = [cell for cell in cells if cell.name != PRACTICE_CELL]
    graders = grader_files(course, name, written)
    files = sort_files(source_files(course, name), written, hand_out, graders)
    files.leaking += solved_copies(notebooks, hand_out)
    editable = frozenset(course.config.Autograde.get("exclude_overwriting", {}).get(name, ()))
    assignment = Assignment(
        name,
        tuple(notebooks),
        files.handed_out,
        Limits.read(limits),
        editable,
        withheld=files.for_hidden_tests,
    )
    return Source(assignment, with_tests, released, files)


def _refuse_duplicate(path: Path) -> None:
    """It would be a second notebook, with points that no student can earn."""
    original = path.with_stem(DUPLICATE.sub("", path.stem) or path.stem)
    if original != path and original.exists():
        raise CourseError(
            f"{path} looks like a copy of {original.name}, and would double its questions. "
            "Move it out of the folder, or rename it if it is a notebook of its own."
        )


def _hand_out(notebook: Notebook) -> list[str]:
    patterns = notebook.metadata.get("pgmlab", {}).get("hand_out", [])
    if not isinstance(patterns, list) or not all(isinstance(p, str) for p in patterns):
        raise CourseError(f'In {notebook.name}, `hand_out` must be a list, such as ["data.7z"].')
    return patterns


def _versions(
    course: Course, name: str, path: Path, practice: Practice
) -> tuple[NotebookNode, ...]:
    log = logging.getLogger("pgmlab.nbgrader")
    log.disabled = True  # what it logs, it also raises
    resources = {
        "metadata": {"path": str(path.parent)},
        "nbgrader": {"assignment": name, "notebook": path.stem, "student": "."},
    }

    def through(notebook: NotebookNode, *classes: Any) -> NotebookNode:
        notebook = copy.deepcopy(notebook)
        for step in classes:
            notebook, _ = step(config=course.config, log=log).preprocess(notebook, resources)
        return notebook

    model = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    language = model.metadata.get("kernelspec", {}).get("language", "python")
    if language != "python":
        raise CourseError(f"pgmlab runs Python notebooks only, and this one is in {language}.")
    model = through(model, steps.IncludeHeaderFooter)
    for insert in insertions.STEPS:
        insert(model, course.root, name)
    insert_practice(model, practice, course.root)
    if any("AUTOTEST" in cell.source for cell in model.cells):
        model = through(model, steps.InstantiateTests)
    blank = through(model, *BLANKING)
    _keep_only_placeholders(blank, steps.ClearSolutions(config=course.config).code_stub["python"])
    with_tests = through(blank, steps.ComputeChecksums)
    return model, with_tests, through(with_tests, *HIDING)


def _keep_only_placeholders(notebook: NotebookNode, stub: str) -> None:
    """Under `name = ...`, a bare `raise` would stop "Run All" at the first blank answer."""
    for cell in notebook.cells:
        if utils.is_solution(cell) and PLACEHOLDER.search(cell.source):
            cell.source = cell.source.replace(f"\n{stub}", "")


def _notebook(name: str, model: NotebookNode, released: NotebookNode) -> Notebook:
    cells = tuple(
        Cell(
            id=public.get("id", ""),
            kind=public.cell_type,
            role=role_of(public),
            name=public.metadata.get("nbgrader", {}).get("grade_id", ""),
            points=float(public.metadata.nbgrader.points) if _is_scored(public) else 0.0,
            locked=utils.is_locked(public),
            source=full.source,
            released=public.source,
            link=_link(full.source, public.source) if role_of(public) == "test" else None,
            metadata=_plain(public.metadata),
            attachments=_plain(public.get("attachments", {})),
        )
        for full, public in zip(model.cells, released.cells, strict=True)
    )
    return Notebook(name, cells, _plain(released.metadata))


def _is_scored(cell: NotebookNode) -> bool:
    return bool(utils.is_grade(cell) or utils.is_task(cell))


def role_of(cell: NotebookNode) -> Role:
    if utils.is_solution(cell):
        return "manual" if utils.is_grade(cell) else "answer"
    if utils.is_grade(cell) and cell.cell_type == "code":
        return "test"
    return "task" if _is_scored(cell) else "given"


def _link(source: str, released: str) -> Link | None:
    if not GRADER_IMPORT.search(source):
        return None
    visible = released.rstrip()
    hidden = source.removeprefix(visible) if source.startswith(visible) else source
    match ast.parse(textwrap.dedent(hidden)).body:
        case [
            ast.ImportFrom(module=str(module), names=[ast.alias(name="grader")]),
            ast.Expr(ast.Call(ast.Attribute(attr="check"), [ast.Constant(str(criterion)), _])),
        ]:
            return Link(module, criterion)
    raise CourseError(
        "A cell that uses a grader must end with a hidden block of just these two lines:\n"
        "    from graders.<assignment> import grader\n"
        '    grader.check("<criterion>", globals())'
    )


def _plain(node: Any) -> Any:
    """Without nbformat's classes, which a worker would have to import."""
    return json.loads(json.dumps(node))
