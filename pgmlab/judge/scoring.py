"""The mark of one test cell, in a child that has run the notebook down to it."""

import math
import traceback
from dataclasses import replace

from pgmlab.assignment import Cell
from pgmlab.errors import CourseError
from pgmlab.judge.graders import load_criterion
from pgmlab.judge.result import CellResult
from pgmlab.judge.running import SandboxWork
from pgmlab.sandbox.session import Child, Raised, Stopped
from pgmlab.statements import parse

ENVIRONMENT_ERRORS = (
    "ModuleNotFoundError",
    "ImportError",
    "NameError",
    "FileNotFoundError",
    "PermissionError",
    "URLError",
)
MISSING_PIECE = "Something that the test needs was not there"


def unmarked(notebook: str, cell: Cell) -> CellResult:
    """The mark of a cell until something shows otherwise: a test that never ran has failed."""
    if cell.role != "test":
        return CellResult(notebook, cell.name, _spoken(cell.name), cell.points, "manual", None)
    if cell.link is None:
        return CellResult(notebook, cell.name, _spoken(cell.name), cell.points, "failed", 0, True)
    criterion = load_criterion(cell.link)
    mark = CellResult(notebook, cell.name, criterion.title, cell.points, "failed", 0, True)
    return replace(mark, criterion=criterion.name, kind=criterion.kind)


def score_criterion(mark: CellResult, cell: Cell, child: Child, seed: int) -> CellResult:
    assert cell.link
    criterion = load_criterion(cell.link)
    try:
        child.request("reseed")
        verdict = criterion.mark(SandboxWork(child), seed)
    except Raised:
        return mark
    except (Stopped, CourseError):
        raise
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        raise CourseError(
            f"The criterion '{criterion.name}' of {cell.link.module} raised "
            f"{type(error).__name__}: {error} ({where.filename}, line {where.lineno})"
        ) from error
    return replace(mark, score=mark.points if verdict.status == "passed" else 0, **vars(verdict))


def score_plain_test(mark: CellResult, cell: Cell, child: Child) -> CellResult:
    """nbgrader's rules, but that False, NaN and negative values fail, and stderr does not."""
    code = parse(cell.source)
    if code.syntax_error:
        raise CourseError(f"The test '{cell.name}' cannot run: {code.syntax_error}")
    try:
        value = child.request("test", code.python)
    except Raised as raised:
        if raised.kind == "NotImplementedError":
            return replace(mark, status="not_attempted", message="Not attempted.")
        # The kind of error is the student's text, unless it is one of these.
        if raised.kind in ENVIRONMENT_ERRORS:
            return replace(mark, message=f"{MISSING_PIECE} ({raised.kind}).", missing=raised.kind)
        return mark
    if value is None or value is True:
        value = mark.points
    if not isinstance(value, int | float) or value is False or math.isnan(value) or value < 0:
        return mark
    if value > mark.points:
        raise CourseError(f"The test '{cell.name}' gave {value:g} points out of {mark.points:g}.")
    if value == mark.points:
        return replace(mark, status="passed", score=value)
    return replace(mark, status="partial" if value else "failed", score=value)


def _spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()
