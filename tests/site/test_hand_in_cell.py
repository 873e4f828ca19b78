"""The notebook's last cell. `test_behind_proxy` runs it in JupyterLab."""

import ast
import json
import os
import sys
from types import SimpleNamespace

import nbformat
import pytest

from pgmlab.site.handouts import hand_in_cell, handout
from tests import support
from tests.notebooks import FILE
from tests.site.course_site import statuses
from tests.support import EX03

NOWHERE = "http://site.invalid"


@pytest.mark.parametrize("student", ["ann", 'o\'brien\\1 "é"'])
def test_the_download_is_a_valid_notebook_with_the_students_identifier(pristine_course, student):
    released = {FILE: (pristine_course.release(EX03) / FILE).read_bytes()}
    name, content = handout(EX03, released, student, NOWHERE)
    notebook, typed = nbformat.reads(content.decode(), 4), {}
    nbformat.validate(notebook)
    exec(support.cell_named(notebook.cells, "student_id").source, typed)
    assert (name, typed["student_id"]) == (FILE, student)
    imports = [
        n for n in ast.walk(ast.parse(notebook.cells[-1].source)) if isinstance(n, ast.Import)
    ]
    assert {node.names[0].name.partition(".")[0] for node in imports} <= sys.stdlib_module_names


@pytest.mark.parametrize("blank", [False, True])
def test_the_cell_changes_nothing_in_grading(judge, ex03, blank):
    plain = support.files_of(ex03, blank=blank)
    _, content = handout(EX03, plain, "model", NOWHERE)
    notebook = json.loads(plain[FILE])
    notebook["cells"].append(json.loads(content)["cells"][-1])
    expected, found = judge(plain), judge({FILE: json.dumps(notebook).encode()})
    assert (found.marks, found.notes, found.notebooks) == (
        expected.marks,
        expected.notes,
        expected.notebooks,
    )
    notebook["cells"][-1]["metadata"] = {}  # it is then taken for the student's own, and run
    marks = judge({FILE: json.dumps(notebook).encode()}).marks
    assert [m for m in marks if m.points] == [m for m in expected.marks if m.points]


@pytest.fixture
def kernel(site, port, tmp_path, monkeypatch, capsys):
    """Runs the cell with IPython's count of executions, for a student of the real server."""
    name, student, shell = site.published(), site.person(), SimpleNamespace(execution_count=0)
    source = hand_in_cell(f"http://127.0.0.1:{port}", name, f"{name}.ipynb", [])["source"]
    namespace = {}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PGMLAB_TOKEN", student.token)

    def run():
        shell.execution_count += 1
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
            exec(source, namespace)
        return capsys.readouterr().out

    def latest():
        id_ = student.program.get(f"/api/assignments/{name}").json["counted"]
        return student.look_at({"assignment": name, "id": id_})

    return SimpleNamespace(name=name, run=run, latest=latest)


def test_it_sends_the_modules_that_are_used_and_the_report_and_nothing_else(site, kernel, tmp_path):
    files = site.work(kernel.name, "from helper import twice; return twice(x)")
    files |= {"helper.py": b"from tools.deep import twice", "Report.pdf": b"%PDF"}
    files |= {"tools/deep.py": b"def twice(x): return 2 * x"}
    (tmp_path / "tools").mkdir()
    assert "Nothing was sent" in kernel.run()
    for name, content in (files | {"diary.py": b"", "payslip.pdf": b""}).items():
        (tmp_path / name).write_bytes(content)
    assert "This attempt counts" in kernel.run()
    assert kernel.latest()["files"].keys() == files.keys()
    assert statuses(kernel.latest())["visible"] == "passed"
    assert "Nothing was sent" in kernel.run()


def test_in_colab_it_sends_what_is_on_the_screen(site, kernel, monkeypatch):
    (content,) = site.work(kernel.name).values()
    front_end = SimpleNamespace(blocking_request=lambda *_, **__: {"ipynb": json.loads(content)})
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(_message=front_end))
    assert "Nothing was sent" in kernel.run() and "Passed" in kernel.run()


def test_a_refusal_is_told_and_a_wrong_token_is_forgotten(kernel, tmp_path, monkeypatch):
    def hand_in(content):
        kernel.run()
        (tmp_path / f"{kernel.name}.ipynb").write_bytes(content)
        return kernel.run()

    with monkeypatch.context() as patch:
        patch.setenv("PGMLAB_TOKEN", "pgm_wrong")
        assert "NOT handed in: This token is not valid." in hand_in(b"{}")
    assert "could not be graded" in hand_in(b"[]")


@pytest.mark.parametrize("named", ["{site}/", "{site}0 {site}/services/pgmlab", ""])
def test_a_hubs_token_goes_only_to_a_site_that_the_hub_names(
    kernel, port, tmp_path, monkeypatch, named
):
    monkeypatch.setenv("JUPYTERHUB_API_TOKEN", os.environ["PGMLAB_TOKEN"])
    monkeypatch.setenv("PGMLAB_TOKEN", "pgm_wrong")
    monkeypatch.setenv("PGMLAB_HUB_SITES", named.format(site=f"http://127.0.0.1:{port}"))
    kernel.run()
    (tmp_path / f"{kernel.name}.ipynb").write_bytes(b"{}")
    assert ("This token is not valid" in kernel.run()) == (named != "{site}/")
