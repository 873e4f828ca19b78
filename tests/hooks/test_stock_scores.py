"""Stock nbgrader, in a real kernel, is the second opinion on our scores."""

import shutil
import sys
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.api import Gradebook

from pgmlab.course.source import read_source
from pgmlab.demo.classroom import hand_in
from pgmlab.demo.simulation import Simulated
from pgmlab.files import write_folder
from pgmlab.workflow.init import init
from pgmlab.workflow.release import release
from tests.ordinary import answer, cell, hidden, write_assignment
from tests.support import files_of, grade, run

HEADLINE = ["ex03_em_step", "ex05_forward_backward", "ex10_ising_gibbs", "ex15_double_robustness"]


def automatic_scores(root, name):
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        return {
            (submission.student_id, notebook.name, mark.name): mark.auto_score
            for submission in gradebook.assignment_submissions(name)
            for notebook in submission.notebooks
            for mark in notebook.grades
        }


def both_opinions(course, name):
    stock = shutil.copytree(course.root, course.root.with_name("stock"))
    (stock / "nbgrader_config.py").unlink()
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    slow = "--Execute.timeout=600"  # stock limits real time, and tests share the machine
    run("nbgrader", "autograde", name, slow, cwd=stock, PYTHONPATH=str(stock), PATH=path)
    assert not grade(course, name).faults
    return automatic_scores(course.root, name), automatic_scores(stock, name)


@pytest.mark.parametrize("name", HEADLINE)
def test_stock_nbgrader_gives_honest_work_the_same_scores(tmp_path, name):
    course = init(tmp_path / "course", [name])
    students = [Simulated("right", 1, 1), Simulated("mixed", 0.4, 0.8), Simulated("blank", 0, 0)]
    hand_in(course, [name], students)
    ours, stock = both_opinions(course, name)
    assert ours == stock
    assert 0 < sum(filter(None, ours.values())) < 2 * read_source(course, name).assignment.max_score


def add_assignment(course, name, notebooks, files=()):
    assignment = write_assignment(course, name, notebooks, files)
    release(course, [name])
    return assignment


@pytest.fixture
def ordinary(course):
    first = [
        new_markdown_cell("# Sums"),
        new_code_cell("import tools\nnumbers = tools.load('data/numbers.txt')"),
        answer("total(xs)", "return sum(xs)", "total"),
        cell(hidden("assert total([]) == 0", "assert total(numbers) == 6\nsecret = 6"), "sums", 2),
        cell("score = 0.5 * (total([]) == 0) + (total([2]) == 2)\nscore", "partial", 1.5),
        cell("Because.", "why", 3, new_markdown_cell, solution=True),
        cell("Present it.", "talk", 1, new_markdown_cell, task=True),
    ]
    second = [
        cell("### BEGIN SOLUTION\nlimit = 2\n### END SOLUTION", "limit", solution=True),
        cell("assert limit == 2", "is_two", 1),
        cell("### BEGIN SOLUTION\nprint(limit)\n### END SOLUTION", "shown", 1, solution=True),
    ]
    files = {
        "tools.py": b"def load(path):\n    return [int(line) for line in open(path)]\n",
        "data/numbers.txt": b"1\n2\n3\n",
        "answers.py": b"total = sum",
        "solution.txt": b"6",
        ".notes": b"6",
    }
    return add_assignment(course, "week1", {"sums": first, "limits": second}, files)


def test_an_ordinary_assignment_gets_stock_nbgraders_scores(course, ordinary):
    half = files_of(ordinary, total="def total(xs):\n    return 0", limit="limit = 3")
    work = {
        "right": files_of(ordinary) | {"data/numbers.txt": b"99\n"},
        "half": half,
        "blank": files_of(ordinary, blank=True),
        "one_notebook": {"sums.ipynb": half["sums.ipynb"]},
    }
    for student, files in work.items():
        write_folder(course.submitted(student, "week1"), files)
    ours, stock = both_opinions(course, "week1")
    assert ours == stock
    assert (ours["right", "sums", "sums"], ours["half", "sums", "partial"]) == (2, 0.5)
    assert "secret" not in (course.feedback("half", "week1") / "sums.html").read_text()
    assert "4.5/4.5" in run("pgmlab", "audit", "week1", cwd=course.root).stdout


def test_a_file_that_nbgrader_is_told_not_to_overwrite_stays_the_students(course, ordinary):
    own = {"data/numbers.txt": b"99\n"}
    write_folder(course.submitted("ada", "week1"), files_of(ordinary) | own)
    course.config.Autograde.exclude_overwriting = {"week1": list(own)}
    assert grade(course, "week1").scorecards[0].cells["sums/sums"].automatic == 0


def test_the_release_holds_only_the_files_that_students_need(course, ordinary):
    released = {path.name for path in course.release("week1").rglob("*") if path.is_file()}
    assert released == {"sums.ipynb", "limits.ipynb", "tools.py", "numbers.txt"}
    assert set(ordinary.files) == {"tools.py", "data/numbers.txt"}


def test_where_stock_nbgrader_is_known_to_be_wrong_we_differ(course):
    tests = {
        "False": 0,
        "float('nan')": 0,
        "-1": 0,
        "np.float64(0.25)": 0.25,
        "np.bool_(True)": 1,
        "import sys; print('a warning', file=sys.stderr)": 1,
    }
    cells = [cell(source, f"t{number}", 1) for number, source in enumerate(tests)]
    assignment = add_assignment(
        course, "odd", {"odd": [new_code_cell("import numpy as np"), *cells]}
    )
    write_folder(course.submitted("ada", "odd"), files_of(assignment))
    (card,) = grade(course, "odd").scorecards
    assert [mark.score for mark in card.result.marks] == list(tests.values())
