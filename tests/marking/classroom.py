"""A small assignment with each kind of question, and a simulated class that has handed it in."""

import base64
import io
import shutil

import nbformat
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pgmlab.course.folder import Course
from pgmlab.workflow.release import release
from tests import support

WEEK = "week"
PROOF = """By Jensen's inequality, $\\log \\mathbb{E}[w] \\ge \\mathbb{E}[\\log w]$.

**Rubric**

- (1) Writes the evidence as an expectation under $q$.
- (2) Applies Jensen's inequality the right way round.
- (1) Says when the bound is tight.
"""
DOUBLE = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
PROVERS = [f"simulated-{number}" for number in range(8)]
BLANK = ["blank-1", "blank-2"]
# Each would set `window.ran`, if a page took it for its own markup.
MARKUP = (
    "<script>window.ran=1</script><img src=x onerror=window.ran=1> [link](javascript:window.ran=1) "
    '$\\text{<img src=x onerror=window.ran=1>}$ <svg onload="window.ran=1"></svg>'
)
MARKUP_ID = '"><img src=x onerror=window.ran=1>";window.ran=1;"'


def labelled(make, source, name, **label):
    flags = {"grade": False, "solution": False, "task": False, "locked": False, "schema_version": 3}
    return make(source, metadata={"nbgrader": flags | label | {"grade_id": name}})


def drawing(file_format):
    figure, stream = Figure(figsize=(2, 1)), io.BytesIO()
    figure.text(0.1, 0.5, "A simulated photograph")
    figure.savefig(stream, format=file_format)
    return stream.getvalue()


def build(root):
    (root / "source" / WEEK).mkdir(parents=True)
    for name in ("nbgrader_config.py", "nbgrader_config.json"):
        shutil.copy(support.REPOSITORY / name, root)
    written = {"grade": True, "solution": True}
    cells = [
        labelled(new_code_cell, DOUBLE, "double", solution=True),
        labelled(new_code_cell, "assert double(3) == 6", "test_double", grade=True, points=2),
        labelled(new_markdown_cell, "Prove that $L(q) \\le \\log p(x)$.", "ask", locked=True),
        labelled(new_markdown_cell, PROOF, "proof", points=4, **written),
        labelled(new_markdown_cell, "Is it useful?", "ask_more", locked=True),
        labelled(new_markdown_cell, "It is.", "opinion", points=1, **written),
        labelled(new_markdown_cell, "Give a talk.", "talk", points=3, task=True, locked=True),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, root / "source" / WEEK / f"{WEEK}.ipynb")
    course = Course(root)
    release(course, [WEEK])

    for number, student in enumerate(PROVERS):
        submit(course, student, proof=f"Proof {number}: $x^{number}$.")
    for student in BLANK:
        support.submit(course, student, WEEK, blank=True)
    _submit_photographs(course)
    folder = submit(
        course, MARKUP_ID, proof=f"Markup: {MARKUP}", double=f"print({MARKUP!r})  # {MARKUP}"
    ).parent
    (folder / "page.html").write_text(MARKUP)
    (folder / "<img src=x onerror=window.ran=1>.md").write_text(MARKUP)
    support.grade(course, WEEK)
    return course


def submit(course, student, **answers):
    return support.submit(course, student, WEEK, **answers)


def _submit_photographs(course):
    def paste(cells):
        picture = {"image/png": base64.b64encode(drawing("png")).decode()}
        support.cell_named(cells, "proof")["attachments"] = {"photo.png": picture}

    path = submit(course, "photographer", proof="Photo: ![](attachment:photo.png)")
    support.edit_notebook(path, paste)
    (path.parent / "photographer.pdf").write_bytes(drawing("pdf"))
    (path.parent / "torn.pdf").write_bytes(b"%PDF-1.4 and no more")


def edit_proof(course, old="", new="", points=4):
    def change(cells):
        cell = support.cell_named(cells, "proof")
        cell["source"] = cell["source"].replace(old, new)
        cell["metadata"]["nbgrader"]["points"] = points

    support.edit_notebook(course.source_notebooks(WEEK)[0], change)


def cell_of(course, student, name="proof"):
    return support.scorecard_of(course, student, WEEK).cells[f"{WEEK}/{name}"]
