"""What leaves in a release is judged by its content."""

import base64
import gzip
import io
import json
import lzma
import zipfile

import pytest
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell
from pygments import highlight
from pygments.formatters import HtmlFormatter, LatexFormatter, RtfFormatter
from pygments.lexers import PythonLexer

from pgmlab.course.side_files import sort_files
from pgmlab.errors import CourseError
from pgmlab.notes import NoteKind
from pgmlab.report.wording import note_in_words
from pgmlab.workflow.release import release
from tests.ordinary import answer, cell, hidden, write_assignment
from tests.support import EX03

LINE = "return sum(value * weight for value, weight in pairs if weight > 0)"
SCRIPT = f"def mean(pairs):\n    {LINE}\n"
CELLS = [
    new_markdown_cell("Use `tools.py`. Do not ask for solution.py."),
    new_code_cell("import plots  # not solution"),
    answer("mean(pairs)", LINE, "mean"),
    cell(hidden("", "import solution\nassert mean([]) == int(open('wanted.txt').read())"), "t", 1),
]


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def as_pdf(text):
    figure, buffer = Figure(figsize=(12, 2)), io.BytesIO()
    figure.text(0, 0.5, text)
    figure.savefig(buffer, format="pdf")
    return buffer.getvalue()


FORMATS = {
    "text": str.encode,
    "html": lambda text: highlight(text, PythonLexer(), HtmlFormatter()).encode(),
    "latex": lambda text: highlight(text, PythonLexer(), LatexFormatter()).encode(),
    "rtf": lambda text: highlight(text, PythonLexer(), RtfFormatter()).encode(),
    "json": lambda text: json.dumps(text.splitlines(keepends=True)).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "base64": lambda text: base64.encodebytes(text.encode() * 2),
    "pdf": as_pdf,
    "nested": lambda text: zipped("a", gzip.compress(lzma.compress(text.encode()))),
}


@pytest.fixture(scope="module")
def cells(pristine_course, tmp_path_factory):
    course = type(pristine_course)(tmp_path_factory.mktemp("side"))
    return write_assignment(course, "week", {"week": CELLS}).cells


@pytest.mark.parametrize("save", FORMATS.values(), ids=FORMATS)
def test_a_solution_is_held_back_in_any_format_and_other_text_is_not(cells, save):
    files = {"one.dat": save(SCRIPT), "two.dat": save("def mean(pairs):\n    raise Unfinished\n")}
    found = sort_files(files, cells, [])
    assert found.held_back == {"one.dat": NoteKind.HELD_AS_SOLUTION}
    assert list(found.handed_out) == ["two.dat"]


def test_a_release_lists_what_it_hands_out_and_what_it_holds_back(course):
    private = b"def mean(pairs):\n    return another_way_to_do_it(pairs)"
    files = dict.fromkeys(["tools.py", "plots.py", "data.csv", "old.py.bak", "wanted.txt"], b"0")
    files |= {"solution.py": private, "copy.txt": private, "data.7z": b"7z\xbc\xaf\x27\x1c"}
    files |= {"more.zip": zipped("hidden/case.txt", b"1")}
    assignment = write_assignment(course, "week", {"week": CELLS}, files)
    told = "\n".join(map(note_in_words, release(course, ["week"])["week"]))
    out = sorted(path.name for path in course.release("week").iterdir())
    assert out == ["data.csv", "plots.py", "tools.py", "week.ipynb"]
    assert f"Handed out: {', '.join(out)}." in told and all(name in told for name in files)
    assert {"solution.py", "wanted.txt"} <= assignment.withheld.keys() - assignment.files.keys()
    assert "copy.txt" not in assignment.withheld


def test_a_module_that_the_notebook_needs_stops_the_release_if_it_holds_the_answer(course):
    write_assignment(course, "week", {"week": CELLS}, {"plots.py": SCRIPT.encode()})
    with pytest.raises(CourseError, match=r"uses plots\.py"):
        release(course, ["week"])
    assert not course.release("week").exists()
    write_assignment(
        course, "week", {"week": CELLS}, {"plots.py": SCRIPT.encode()}, hand_out=["p*"]
    )
    release(course, ["week"])
    assert (course.release("week") / "plots.py").exists()


def test_a_plain_notebook_that_holds_the_answer_stops_the_release(course):
    notebooks = {"week": CELLS, "reading": [new_markdown_cell("On weighted means.")]}
    write_assignment(course, "week", notebooks | {"draft": [new_code_cell(SCRIPT)]})
    with pytest.raises(CourseError, match=r"uses draft\.ipynb, which"):
        release(course, ["week"])
    (course.source("week") / "draft.ipynb").unlink()
    release(course, ["week"])
    assert (course.release("week") / "reading.ipynb").exists()


@pytest.mark.parametrize("load", ["import os; import model", "importlib.import_module('model')"])
def test_a_hidden_test_gets_a_module_however_it_imports_it(course, load):
    cells = [answer("mean(pairs)", LINE, "mean"), cell(hidden("", load), "t", 1)]
    assignment = write_assignment(course, "week", {"week": cells}, {"model.py": SCRIPT.encode()})
    assert "model.py" in assignment.withheld.keys() - assignment.files.keys()


def test_a_copy_of_the_grader_or_of_its_reference_is_held_back(course):
    folder, grader = course.source(EX03), course.root / "graders" / EX03
    (folder / "notes.txt").write_bytes((grader / "criteria.py").read_bytes())
    (folder / "old.zip").write_bytes(zipped("a", (grader / "answers.py").read_bytes()))
    (folder / "em.md").write_bytes((course.root / "reference/mixture.py").read_bytes())
    (folder / "data.csv").write_text("x\n1.5\n")
    release(course, [EX03])
    assert {path.name for path in course.release(EX03).iterdir()} == {"data.csv", f"{EX03}.ipynb"}


@pytest.mark.parametrize("ending", ["-Copy1", " copy 2", " - Copy (2)", " (1)", "_backup"])
def test_a_duplicated_source_notebook_is_refused_and_adds_no_points(course, ending):
    (notebook,) = course.source_notebooks(EX03)
    notebook.with_stem(EX03 + ending).write_bytes(notebook.read_bytes())
    with pytest.raises(CourseError, match=f"looks like a copy of {EX03}.ipynb"):
        release(course, [EX03])
