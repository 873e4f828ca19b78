"""What holds for every assignment of the course. `pgmlab audit` measures their tests."""

import ast
import functools
import importlib
import re
from collections import Counter

import nbformat
import pytest
from nbclient import NotebookClient

from docs.generate import course_page
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.grading.functions import Property
from pgmlab.grading.known_answers import KnownAnswer
from pgmlab.judge.model_answers import model_answers, notebook_with, submission_with
from pgmlab.judge.pool import Job, Pool
from pgmlab.sandbox.confinement import required_abi
from pgmlab.statements import parse
from pgmlab.workflow.release import drifted
from tests.support import REPOSITORY, run

COURSE = Course(REPOSITORY)
NAMES = COURSE.assignments()
PROJECTS = [name for name in NAMES if name.startswith("project")]
LONG = pytest.mark.long


@functools.cache
def assignment_named(name):
    return read_source(COURSE, name).assignment


@pytest.fixture(params=NAMES)
def assignment(request):
    return assignment_named(request.param)


@pytest.fixture(params=[pytest.param(n, marks=LONG if n in PROJECTS else ()) for n in NAMES])
def to_solve(request):
    """A project's model solution trains its models."""
    return assignment_named(request.param)


@pytest.fixture(scope="module")
def pool():
    with Pool(REPOSITORY, required_abi(), workers=1) as started:
        yield started


def run_all_cells(assignment, answers, folder):
    """In a real kernel, figures too, as a student's "Run All". Returns each cell's outputs."""
    notebook = nbformat.reads(notebook_with(assignment.notebooks[0], answers).decode(), 4)
    for name, content in assignment.files.items():
        (folder / name).write_bytes(content)
    client = NotebookClient(notebook, timeout=1800, allow_errors=True, skip_cells_with_tag="none")
    client.coalesce_streams = True
    client.execute(cwd=folder)
    return {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}


def milestones_of(assignment):
    """A project's functions that run a whole experiment, on the student's other answers."""
    long = [cell for cell in assignment.cells if "no-mutants" in cell.metadata.get("tags", [])]
    assert not long or assignment.name in PROJECTS
    return {name for cell in long for name in cell.asks_for}


def errors_in(outputs):
    return {name: o.evalue for name, cell in outputs.items() for o in cell if "evalue" in o}


def test_the_model_earns_every_automatic_point_and_the_release_none(to_solve, pool):
    assignment = to_solve
    model = pool.grade(Job(assignment, submission_with(assignment, model_answers(assignment))))
    blank = pool.grade(Job(assignment, submission_with(assignment, {})))
    assert (model.automatic_score, model.notes) == (assignment.automatic_points, [])
    assert {mark.status for mark in blank.marks if mark.is_test and mark.points} == {
        "not_attempted"
    }


def test_the_release_is_current_and_gives_nothing_away(assignment):
    assert drifted(COURSE, [assignment.name]) == []
    # A task has no model answer, and students are meant to see how it is marked.
    released = "\n".join(cell.released for cell in assignment.cells if cell.role != "task")
    assert not re.search(
        r"graders|pgmlab|import reference|from reference|SOLUTION|Rubric", released
    )


def test_it_follows_the_pattern(assignment):
    cells = {cell.name: cell for cell in assignment.cells}
    written = COURSE.source_notebooks(assignment.name)[0].read_text(encoding="utf-8")
    assert not re.search(r"def self_check|PROBLEMS =|\([\d.]+ points?\)", written)
    assert re.search(rf"\b{assignment.max_score:g} points", assignment.cells[0].released)
    assert (assignment.cells[-1].name, assignment.cells[-1].points) == ("still_open", 0)
    assert all(cell.rubric for cell in assignment.cells if cell.role in ("manual", "task"))

    functions = {
        cell.name: {s for s in parse(cell.source).statements if s.is_definition}
        for cell in assignment.cells
        if cell.role == "answer"
    }
    milestones = milestones_of(assignment)
    for name, definitions in functions.items():
        others = {n for other in functions.keys() - {name} for n in cells[other].asks_for}
        if not cells[name].asks_for & milestones:
            assert not any(definition.uses & others for definition in definitions), name
        assert len([d for d in definitions if d.binds & cells[name].asks_for]) <= 1, name


def test_each_function_has_enough_known_answers_and_each_random_criterion_its_risk(assignment):
    grader = importlib.import_module(f"graders.{assignment.name}").grader
    answers = vars(importlib.import_module(f"graders.{assignment.name}.answers")).values()
    known = Counter((s.answer, s.is_right) for s in answers if isinstance(s, KnownAnswer))
    for name, function in grader.functions.items():
        # A whole experiment can go wrong in ways that leave no signature to name them by.
        unnamed = known[name, False] if name in milestones_of(assignment) else 0
        assert len(function.mistakes) + unnamed >= 4 and known[name, True] >= 3, name
    for criterion in grader.criteria.values():
        if isinstance(criterion, Property):
            assert "\n\n" in criterion.check.__doc__, criterion.name


def test_automatic_criteria_carry_most_of_the_points():
    assignments = [assignment_named(name) for name in NAMES]
    automatic = sum(assignment.automatic_points for assignment in assignments)
    assert automatic >= 0.7 * sum(assignment.max_score for assignment in assignments)


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [("reference", {"graders", "pgmlab"}), ("pgmlab", {"graders", "reference", "tests"})],
)
def test_imports_run_one_way(package, forbidden):
    for path in (REPOSITORY / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            assert not {name.split(".")[0] for name in names} & forbidden, path


def test_blank_it_says_not_attempted_down_to_its_last_cell_which_lists_it(assignment, tmp_path):
    outputs = run_all_cells(assignment, {}, tmp_path)
    assert errors_in(outputs) == {}
    assert outputs["still_open"][0].text.startswith("Still open:")
    for cell in assignment.cells:
        if cell.link:
            assert all("not attempted" in output.text for output in outputs[cell.id]), cell.name


def test_solved_it_runs_and_draws_its_figures(to_solve, tmp_path):
    assignment = to_solve
    outputs = run_all_cells(assignment, model_answers(assignment), tmp_path)
    assert errors_in(outputs) == {}
    assert outputs["still_open"][0].text.startswith("Every self-check passes")
    drawn = [o for cell in outputs.values() for o in cell if "image/png" in o.get("data", {})]
    assert drawn or not any(cell.is_skipped for cell in assignment.cells)


@pytest.mark.slow
def test_right_answers_to_random_criteria_pass_under_200_seeds(assignment):
    grader = importlib.import_module(f"graders.{assignment.name}").grader
    if not any(isinstance(criterion, Property) for criterion in grader.criteria.values()):
        pytest.skip("it has no random criterion")
    arguments = ["audit", assignment.name, "--no-mutants", "--seeds", "200"]
    assert "clean" in run("pgmlab", *arguments, cwd=REPOSITORY, timeout=None).stdout


def test_the_tables_of_the_course_page_are_current():
    page = (REPOSITORY / "docs" / "course.md").read_text(encoding="utf-8")
    assert page == course_page(map(assignment_named, NAMES)), "Run: python docs/generate.py"
