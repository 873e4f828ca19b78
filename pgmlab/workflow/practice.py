"""Generate an assignment's practice cases again when what they come from has changed."""

import hashlib
from concurrent.futures import Executor

from loky import ProcessPoolExecutor

from pgmlab.assignment import Assignment, Link, Notebook
from pgmlab.course.folder import Course
from pgmlab.course.imports import modules_used
from pgmlab.course.location import bundled_course
from pgmlab.course.practice import Practice, cell_code, is_wanted, released_practice
from pgmlab.course.seed import course_seed, derived
from pgmlab.course.source import Source, read_source
from pgmlab.grading.practice.writing import practice_module
from pgmlab.judge.graders import load_criterion, load_grader, use_course
from pgmlab.judge.pool import ENVIRONMENT

GENERATOR = 3  # raise it when pgmlab generates something else from the same grader


def grader_process(course: Course) -> Executor:
    """It starts when it is first used. Graders are never loaded in a command's own process."""
    process: Executor = ProcessPoolExecutor(
        1, initializer=use_course, initargs=(course.root,), env=ENVIRONMENT
    )
    return process


def with_fresh_practice(course: Course, name: str, process: Executor) -> Source:
    """The assignment as it would be released now."""
    source = read_source(course, name)
    stale = outdated(course, source.assignment)
    fresh = {notebook.name: _generate(course, name, notebook, process) for notebook in stale}
    return read_source(course, name, fresh) if fresh else source


def outdated(course: Course, assignment: Assignment) -> list[Notebook]:
    def is_outdated(notebook: Notebook) -> bool:
        kept = released_practice(course.release(assignment.name) / f"{notebook.name}.ipynb")
        return kept.stamp != _stamp(course, notebook, kept.code)

    return [nb for nb in assignment.notebooks if _links(nb) and is_outdated(nb)]


def _generate(course: Course, name: str, notebook: Notebook, process: Executor) -> Practice:
    """For a shipped assignment that is unchanged, they come ready-made with pgmlab."""
    shipped = released_practice(bundled_course() / "release" / name / f"{notebook.name}.ipynb")
    if shipped.stamp == _stamp(course, notebook, shipped.code):
        return shipped
    tests, module = process.submit(_practice_module, _links(notebook)).result()
    code = cell_code(module) if tests else ""
    return Practice(_stamp(course, notebook, code), tuple(tests), code)


def _practice_module(links: dict[str, Link]) -> tuple[list[str], str]:
    return practice_module(
        {cell: (load_grader(to.module), load_criterion(to).name) for cell, to in links.items()}
    )


def _links(notebook: Notebook) -> dict[str, Link]:
    cells = notebook.cells if is_wanted(notebook.metadata) else ()
    return {cell.name: cell.link for cell in cells if cell.link}


def _stamp(course: Course, notebook: Notebook, code: str) -> str:
    """Of the course's files and not of computed numbers, so that every machine agrees on it.

    The generated code counts too, so that a change by hand is noticed.
    """
    links = _links(notebook)
    files = modules_used(course.root, "\n".join(f"import {to.module}" for to in links.values()))
    folders = [course.root.joinpath(*to.module.split(".")) for to in links.values()]
    files += sorted({table for folder in folders for table in folder.glob("problems.json")})
    named = [(cell, link.module, link.criterion) for cell, link in links.items()]
    parts = [GENERATOR, derived(course_seed(course.root), "practice"), named, code]
    parts += [path.read_bytes().splitlines() for path in files]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
