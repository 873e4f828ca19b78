"""Make course.zip. Run it with the pgmlab of commit 14c45b2, which wrote format 1."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from pgmlab.marking.desk import Desk
from pgmlab.marking.sheet import Sheet

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.marking.questions import find_question
from pgmlab.record.gradebook import open_gradebook

EX03 = "ex03_em_step"
OWN_GRADER = '''"""An instructor's own grader."""

import numpy as np

from pgmlab.grading import Close, Grader

grader = Grader(__file__)
centre = grader.function("centre", lambda x: x - x.mean(), Close(rtol=1e-6, atol=1e-9))


@centre.cases()
def centred(rng):
    """`centre` removes the mean."""
    for size in (3, 20):
        yield (rng.gamma(2, 3, size),)


@centre.mistake
def median(x):
    """The median is removed.

    The mean is the sum over the count.
    """
    return x - np.median(x)
'''
HIDDEN = """### BEGIN HIDDEN TESTS
from graders.own import grader

grader.check("centred", globals())
### END HIDDEN TESTS"""
root = Path(tempfile.mkdtemp(), "course")


def pgmlab(*arguments, cwd=root):
    subprocess.run([Path(sys.executable).with_name("pgmlab"), *arguments], cwd=cwd, check=True)


def labelled(cell, name, **flags):
    blank = {"grade": False, "solution": False, "locked": False, "task": False}
    cell.metadata["nbgrader"] = blank | flags | {"grade_id": name, "schema_version": 3}
    return cell


def write_own_assignment():
    answer = "def centre(x):\n    ### BEGIN SOLUTION\n    return x - x.mean()\n    ### END SOLUTION"
    cells = [
        labelled(new_code_cell("import numpy as np"), "setup", locked=True),
        labelled(new_code_cell(answer), "centre", solution=True),
        labelled(new_code_cell(HIDDEN), "test_centred", grade=True, locked=True, points=3),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    (root / "source/own").mkdir()
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, root / "source/own/own.ipynb")
    (root / "graders/own.py").write_text(OWN_GRADER)


def hand_in(student, name=EX03, file=None, time="2027-01-10 09:00:00 UTC", note="", **answers):
    notebook = nbformat.read(root / "release" / name / f"{name}.ipynb", 4)
    source = nbformat.read(root / "source" / name / f"{name}.ipynb", 4)
    answers = {"student_id": f"student_id = {student!r}"} | answers
    for cell, model in zip(notebook.cells, source.cells, strict=True):
        role = cell.metadata.get("nbgrader", {})
        if role.get("solution"):
            lines = model.source.partition("**Rubric**")[0].splitlines()
            text = "\n".join(line for line in lines if "SOLUTION" not in line)
            cell.source = answers.get(role["grade_id"], text)
    notebook.cells += [new_markdown_cell(note)] if note else []
    folder = root / "submitted" / student / name
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, folder / (file or f"{name}.ipynb"))
    (folder / "timestamp.txt").write_text(time)


def mark(cell, student, act):
    course = Course(root)
    question = find_question(read_source(course, EX03).assignment, f"{EX03}/{cell}")
    with open_gradebook(course) as gradebook:
        desk = Desk(Sheet(gradebook.db, EX03, EX03, question.cell), "marker")
        answer = next(found for found in desk.sheet.answers() if found.student == student)
        act(desk, answer.id, answer.revision)


pgmlab("init", root, "--only", EX03, cwd=root.parent)
for module in [*root.glob("graders/*.py"), *root.glob("reference/*.py")]:
    if module.stem not in ("__init__", EX03, "arrays", "mixture", "vae"):
        module.unlink()
write_own_assignment()
with (root / "nbgrader_config.py").open("a") as config:
    config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
pgmlab("release", "--zip")
names = [
    "ticked",
    "overridden",
    "noted",
    "rewrote",
    "late",
    "extended",
    "sender",
    "partner",
    "damaged",
    "absent",
]
(root / "class.csv").write_text("id,last_name\n" + "".join(f"{n},Simulated\n" for n in names))
(root / "groups.csv").write_text("id,group\nsender,pair\npartner,pair\n")
pgmlab("roster", "class.csv")
pgmlab("groups", EX03, "groups.csv")
pgmlab("due", EX03, "2027-01-15", "12:00", "--timezone", "UTC")
pgmlab("due", EX03, "2027-01-20", "12:00", "--timezone", "UTC", "--student", "extended")

wrong = "def m_step(x, resp):\n    return resp.mean(0), x @ resp / len(x)"
hand_in("ticked", file="mine (1).ipynb")
hand_in("overridden", m_step=wrong)
hand_in("noted", interpretation="YOUR ANSWER HERE", note="EM stops at a local maximum.")
for student in ("rewrote", "sender", "damaged"):
    hand_in(student)
for student in ("late", "extended"):
    hand_in(student, time="2027-01-17 09:00:00 UTC")
(root / "submitted/damaged" / EX03 / f"{EX03}.ipynb").write_text("{")
hand_in("ticked", "own")
hand_in("late", "own", centre="def centre(x):\n    return x - np.median(x)")
pgmlab("grade")

mark("interpretation", "ticked", lambda desk, *_: desk.add_item("Draws a picture.", 0.5))
mark("interpretation", "ticked", lambda desk, *seen: desk.toggle(*seen, desk.rubric.items()[0].id))
mark("interpretation", "ticked", lambda desk, *seen: desk.set_comment(*seen, "Say why."))
mark("test_new_means", "overridden", lambda desk, *seen: desk.set_score(*seen, 1, "Only a slip."))
for student in ("noted", "rewrote", "late", "extended", "sender"):
    mark("interpretation", student, lambda desk, *seen: desk.set_score(*seen, 1.5, "Nearly."))
hand_in("rewrote", interpretation="Something else.")
pgmlab("grade")
pgmlab("export", "--out", "marks.csv")

for derived in [*root.rglob("__pycache__"), root / "tests"]:
    shutil.rmtree(derived, ignore_errors=True)
shutil.make_archive(str(Path(__file__).with_name("course")), "zip", root)
