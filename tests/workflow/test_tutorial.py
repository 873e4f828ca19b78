"""docs/tutorial.md, followed block by block."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, cell_named, edit_notebook

pytestmark = pytest.mark.slow


def cell(kind, name, source, **role):
    flags = {"grade": False, "solution": False, "task": False, "locked": "solution" not in role}
    metadata = {"nbgrader": {"grade_id": name, "schema_version": 3} | flags | role}
    code = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "id": name, "metadata": metadata, "source": source.strip()} | code


def test_the_tutorial_ends_with_a_graded_sampler(tmp_path):
    page = (REPOSITORY / "docs" / "tutorial.md").read_text(encoding="utf-8")
    blocks = iter(re.findall(r"(?ms)^```\w+\n(.*?)^```", page))
    root = tmp_path / "stats"

    def shell(script, cwd=root):
        script = f'PATH="{Path(sys.executable).parent}:$PATH"\n{script}'
        done = subprocess.run(["sh", "-ec", script], cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def append(file):
        with (root / "graders" / "week1" / file).open("a") as module:
            module.write(f"\n\n{next(blocks)}")

    def ask(cells):
        cells[-2:-2] = [
            cell("markdown", "sampler_statement", next(blocks)),
            cell("code", "waiting_times", next(blocks), solution=True),
            cell("code", "test_law", next(blocks), grade=True, points=3),
        ]
        cells[-1]["source"] = next(blocks)

    def answer(text):
        path = root / "submitted/ada/week1/week1.ipynb"
        edit_notebook(path, lambda cells: cell_named(cells, "waiting_times").update(source=text))

    assert "The audit is clean." in shell(next(blocks), cwd=tmp_path)
    edit_notebook(root / "source/week1/week1.ipynb", ask)
    append("sampler.py")
    append("__init__.py")
    assert "6 of 6 automatic points" in shell(next(blocks))
    append("sampler.py")
    append("answers.py")
    assert "The audit is clean." in shell(next(blocks))
    shell(next(blocks))
    wrong, grade = blocks
    answer(wrong)
    assert re.search(r"0/3 .*\n +Your draws have the mean `rate`", shell(grade))
    answer(wrong.replace("-rate *", "-1 / rate *"))
    assert re.search(r"3/3 .*exponential law", shell(grade))
