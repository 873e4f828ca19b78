"""From an empty course to an assignment of one's own."""

import json
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from pgmlab.audit.running import audit
from pgmlab.audit.survivors import Survival
from pgmlab.course import shipped
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import CourseError, UserError
from pgmlab.judge.pool import Pool
from pgmlab.sandbox.confinement import required_abi
from pgmlab.workflow import init as making
from pgmlab.workflow.new import new_assignment
from pgmlab.workflow.problems import write_table
from pgmlab.workflow.release import drifted
from tests.support import EX03, cell_named, edit_notebook

NAME = "week1"


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    course = making.init(tmp_path_factory.mktemp("own") / "course", empty=True)
    assert course.assignments() == []
    new_assignment(course, NAME)
    return course


@pytest.fixture(scope="module")
def own_pool(started):
    with Pool(started.root, required_abi(), workers=1) as pool:
        yield pool


@pytest.fixture
def own(started, tmp_path):
    return Course(shutil.copytree(started.root, tmp_path / "course"))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_new_assignment_is_short_and_passes_its_audit(started, own_pool):
    found = audit(read_source(started, NAME).assignment, started.root, own_pool)
    assert (found.fault_count, found.model, found.blank) == (0, 3, 0)
    assert found.as_expected["mutant"] > 0 and found.as_expected["mistake"] == 4
    cells = nbformat.read(started.source_notebooks(NAME)[0], 4).cells
    assert sum(len(c.source.splitlines()) for c in cells if c.cell_type == "code") < 80
    assert drifted(started, [NAME]) == [] and shipped.updatable(started) == []
    assert not (started.root / "reference").exists()


@pytest.mark.parametrize("name", [NAME, "WEEK1", "week-2", "2nd", "class", "shared", "../x", ""])
def test_a_name_that_is_taken_or_cannot_be_imported_is_refused(own, name):
    before = sorted(own.root.rglob("*"))
    with pytest.raises(UserError, match=r"another name|such as: pgmlab new [a-z]\w*$"):
        new_assignment(own, name)
    assert sorted(own.root.rglob("*")) == before


def test_a_source_notebook_runs_with_its_own_courses_grader(started):
    notebook = nbformat.read(started.source_notebooks(NAME)[0], 4)
    notebook.cells.append(nbformat.v4.new_code_cell("import graders; print(graders.__file__)"))
    NotebookClient(notebook, timeout=600).execute(cwd=started.source(NAME))
    assert notebook.cells[-1].outputs[0].text.startswith(str(started.root))
    assert notebook.cells[-2].outputs[0].text.startswith("Every self-check passes")


def test_the_release_lists_a_blank_identifier_and_written_answer_without_pgmlab(own):
    notebook = nbformat.read(own.release(NAME) / f"{NAME}.ipynb", 4)
    cell_named(notebook.cells, "setup").source += "\nimport sys; sys.modules['pgmlab'] = None"
    validate = "import os; os.environ['NBGRADER_EXECUTION'] = 'validate'\n"
    notebook.cells.append(nbformat.v4.new_code_cell(validate + notebook.cells[-1].source))
    NotebookClient(notebook, timeout=600, allow_errors=True).execute(cwd=own.release(NAME))
    listed = "".join(output.text for output in notebook.cells[-2].outputs)
    assert "- student_id" in listed and "- explanation, the written answer" in listed
    assert "\n".join(notebook.cells[-1].outputs[0].traceback) in listed


def test_the_text_follows_the_points(own):
    def worth_more(cells):
        cell_named(cells, "test_any_weights")["metadata"]["nbgrader"]["points"] = 4.5

    edit_notebook(own.source_notebooks(NAME)[0], worth_more)
    text = "\n".join(cell.released for cell in read_source(own, NAME).assignment.cells)
    assert "7.5 points: 5.5 automatic, 2 for" in text
    assert "By hand (1 point)" in text and "As a function (4.5 points)" in text


def test_the_table_is_new_each_time_unless_a_seed_is_given(started, own_pool):
    def drawn(seed):
        return own_pool.call(write_table, NAME, [], 300, seed).read_text()

    tables = [drawn(seed) for seed in (None, None, 8, 7, 7)]
    assert len(set(tables)) == 4 and tables[-1] == tables[-2]
    released = read_source(started, NAME).assignment.cells
    assert any(tables[-1].strip() in cell.released for cell in released)
    assert len(json.loads(tables[-1])) == 301


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("rng.integers(1, 20, 3)", "rng.integer(1, 20, 3)", "AttributeError"),
        ("grader = Grader(__file__)", "grader = Grader(__file__))", "SyntaxError"),
        ("np.average(values, weights=weights)", "np.average(values, 5)", "AxisError"),
    ],
)
def test_an_error_in_a_grader_names_its_file_and_line(own, old, new, error):
    path = own.root / "graders" / NAME / "criteria.py"
    line = path.read_text().partition(old)[0].count("\n") + 1
    replace_in(path, old, new)
    told = rf"{error}.*\(graders/{NAME}/criteria.py, line {line}\)"
    with Pool(own.root, required_abi(), workers=1) as pool, pytest.raises(CourseError, match=told):
        pool.call(write_table, NAME, [], 3)


BRANCHING = """

@right_answer("weighted_mean")
def with_a_branch(values, weights):
    if values[0] > 7:
        return values @ weights / sum(weights)
    return np.average(values, weights=weights)
"""


@pytest.mark.long
def test_the_slow_audit_finds_a_corner_that_the_marking_inputs_miss(own):
    grader = own.root / "graders" / NAME
    (grader / "answers.py").write_text((grader / "answers.py").read_text() + BRANCHING)
    # Only seeds other than the marking one reach the branch.
    first = "grader.criteria['any_weights'].rng(0, 'marking').random()"
    cases = f"    yield np.array([1.0 if rng.random() == {first} else 9, 2]), np.array([2.0, 3])\n"
    text = (grader / "criteria.py").read_text()
    (grader / "criteria.py").write_text(text.partition("    for size in")[0] + cases)
    with Pool(own.root, required_abi(), workers=1) as pool:
        found = audit(read_source(own, NAME).assignment, own.root, pool, slow=True)
    missed = [label for label, why in found.survivors.items() if why is Survival.UNLUCKY_INPUTS]
    assert any("-> values @ weights * sum(weights)" in label for label in missed)
    assert any("values.T @ weights" in label for label in found.to_read)


def test_only_takes_what_the_assignment_needs(pristine_course):
    graders = {path.name for path in (pristine_course.root / "graders").iterdir()}
    reference = {path.name for path in (pristine_course.root / "reference").iterdir()}
    assert graders - {"shared"} == {"__init__.py", EX03}
    assert "mixture.py" in reference and "vae.py" not in reference


@pytest.mark.parametrize("files_written", [1, 4, 1000])
def test_an_init_that_was_cut_off_is_finished_by_the_next(
    pristine_course, tmp_path, monkeypatch, files_written
):
    def cut_off(*_):
        raise KeyboardInterrupt

    write, left = making.write_atomically, iter([True] * files_written)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            making, "write_atomically", lambda *a: (write if next(left, 0) else cut_off)(*a)
        )
        patch.setattr(making, "release", cut_off)
        making.init(tmp_path, [EX03])
    course = making.init(tmp_path, [EX03])
    assert shipped.files_of(course, EX03) == shipped.files_of(pristine_course, EX03)
    assert drifted(course, [EX03]) == []
    assert (tmp_path / ".gitignore").read_text().count("/submitted/") == 1
    with pytest.raises(UserError, match="Nothing was overwritten"):
        making.init(tmp_path, [EX03])
