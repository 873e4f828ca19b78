"""Finding the notebook among what was handed in, and refusing what cannot be read."""

import contextlib
import gzip
import io
import json
import os
import tarfile
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgmlab.errors import Unreadable
from pgmlab.files import write_folder
from pgmlab.intake.files import read_folder
from pgmlab.intake.finding import find_notebooks
from pgmlab.intake.matching import match
from pgmlab.intake.notebook import read_notebook
from pgmlab.intake.rebuild import rebuild
from pgmlab.judge.plan import full_plan
from pgmlab.judge.pool import Job
from pgmlab.limits import MB
from tests.notebooks import FILE, FULL, RIGHT_M_STEP, WRONG_M_STEP, Draft, code, lost, notes_of


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(name, content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def hand_in(pool, ex03, tmp_path):
    def graded(files, /, **limits):
        write_folder(tmp_path / "work", files)
        assignment = replace(ex03, limits=replace(ex03.limits, **limits))
        return pool.grade(Job(assignment, tmp_path / "work"))

    return graded


@pytest.mark.parametrize(
    "pack",
    [
        lambda nb: {"Copie de EX03 (2).IPYNB": nb},
        lambda nb: {"deep/er/homework": nb},
        lambda nb: {"homework.json": b"\xef\xbb\xbf" + nb},
        lambda nb: {f"{FILE}.txt": nb.decode().encode("utf-16")},
        lambda nb: {FILE: zipped({"inner.zip": zipped({f"windows\\{FILE}": nb})})},
        lambda nb: {"work.tar.gz": tarred(FILE, nb)},
        lambda nb: {
            "a.zip": zipped({FILE: nb, f"__MACOSX/._{FILE}": b"\0"}),
            "b.zip": b"PK damaged",
        },
    ],
)
def test_the_notebook_is_found_whatever_its_name_or_wrapping(hand_in, ex03, pack):
    result = hand_in(pack(Draft(ex03).content))
    assert result.automatic_score == FULL
    assert f"was graded as {FILE}" in notes_of(result)[0]


def test_of_two_candidates_the_fuller_is_taken_and_the_reason_given(hand_in, ex03):
    result = hand_in({FILE: Draft(ex03, blank=True).content, "copy.ipynb": Draft(ex03).content})
    assert result.automatic_score == FULL
    assert notes_of(result) == [
        f"'copy.ipynb' was graded rather than '{FILE}': it holds more answers."
    ]


def test_a_module_beside_the_notebook_can_be_imported(hand_in, ex03):
    draft = Draft(ex03).starting("m_step", "import my_tools")
    assert not lost(hand_in({"w.zip": zipped({f"w/{FILE}": draft.content, "w/my_tools.py": b""})}))


RIGHT, WRONG = RIGHT_M_STEP.encode(), WRONG_M_STEP.encode()


@pytest.mark.parametrize(
    ("files", "origin"),
    [
        ({"mine-1.py": WRONG, "mine-2.py": RIGHT}, "mine-2.py"),
        ({"Mine (1).py": RIGHT}, "Mine (1).py"),
        ({"code.zip": zipped({"code/mine.py": RIGHT})}, "code.zip/code/mine.py"),
        ({"mine.py": b"from steps import m_step", "src/steps.py": RIGHT}, "src/steps.py"),
        ({"mine.zip": zipped({"mine/__init__.py": RIGHT})}, "mine.zip/mine"),
        ({"mine.py": RIGHT, "old/mine.py": WRONG}, None),
    ],
)
def test_a_module_is_found_wherever_the_upload_put_it(hand_in, ex03, files, origin):
    result = hand_in(Draft(ex03, m_step="from mine import m_step").files | files)
    assert not lost(result)
    assert [note.split("'")[1] for note in notes_of(result)] == ([origin] if origin else [])


def foreign(draft):
    for number, cell in enumerate(draft.cells[5:]):
        cell.update(id=f"other-{number}", source="another question")
        cell["metadata"]["nbgrader"]["grade_id"] = f"other-{number}"
    return draft.content


@pytest.mark.parametrize(
    ("pack", "cause"),
    [
        (lambda d: {FILE: b""}, "is empty"),
        (lambda d: {FILE: d.content[:5000]}, "cut short"),
        (lambda d: {FILE: b"<<<<<<< HEAD\n" + d.content}, "merge conflict"),
        (lambda d: {FILE: b"<html>"}, "not a Jupyter notebook"),
        (lambda d: {FILE: b'{"cells": 3}'}, "damaged"),
        (lambda d: {FILE: b"[" * 10**6}, "not a Jupyter notebook"),
        (lambda d: {"work.pdf": b"%PDF"}, f"only 'work.pdf'. Hand in the notebook {FILE}"),
        (lambda d: {"work.zip": zipped(d.files)[:-30]}, "damaged or password-protected"),
        (lambda d: {"work.zip": zipped({f"../{FILE}": d.content})}, "path that is not allowed"),
        (lambda d: {FILE: foreign(d)}, "is not a notebook of ex03_em_step"),
        (lambda d: {FILE: d.content + b" " * MB}, "larger than 1 MB"),
        (lambda d: {"z.zip": zipped({str(n): bytes(MB) for n in range(9)})}, "more than 3 MB"),
        (lambda d: d.files | {f"data/{n}": b"" for n in range(30)}, "20 files"),
        (lambda d: d.last(*[code("")] * 100).files, "more than 100 cells"),
        (lambda d: d.last(code("1;" * 30_000)).files, "more than 20000 lines"),
    ],
)
def test_what_cannot_be_read_is_not_graded_and_says_why(hand_in, ex03, pack, cause):
    result = hand_in(pack(Draft(ex03)), file_mb=1, unzipped_mb=3, files=20, cells=100)
    assert cause in result.cause
    assert (result.marks, result.is_course_fault) == ([], False)


def test_a_blank_copy_is_not_scored_in_place_of_damaged_work(hand_in, ex03):
    files = {FILE: Draft(ex03, blank=True).content, "mine.ipynb": Draft(ex03).content[:-9]}
    assert "'mine.ipynb' is cut short" in hand_in(files).cause


@pytest.mark.parametrize(
    "archive",
    [
        lambda nb: {"work.tar": b"no archive" * 99},
        lambda nb: {"work.tar": gzip.decompress(tarred("a.txt", b"a"))[:1100]},
        lambda nb: {"work.tar.xz": tarred(FILE, nb)[:300]},
        lambda nb: {"work.zip": b""},
        lambda nb: {"work.7z": b"7z"},
    ],
)
def test_a_blank_copy_is_not_scored_in_place_of_an_unreadable_archive(hand_in, ex03, archive):
    files = archive(Draft(ex03).content)
    assert f"'{next(iter(files))}' is" in hand_in(files | Draft(ex03, blank=True).files).cause


def test_links_and_pipes_are_not_followed(pool, ex03, pristine_course, tmp_path):
    (tmp_path / FILE).symlink_to(pristine_course.source(ex03.name) / FILE)
    (tmp_path / "folder").symlink_to(pristine_course.source(ex03.name))
    os.mkfifo(tmp_path / "pipe.ipynb")
    assert f"'{FILE}' is a link" in pool.grade(Job(ex03, tmp_path)).cause


ANYTHING = st.recursive(
    st.none()
    | st.integers()
    | st.text(st.characters(), max_size=8)
    | st.sampled_from(["code", "m_step"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["nbgrader", "grade_id", "grade", "points", "data"]), inner
        )
    ),
    max_leaves=5,
)
CODE = st.lists(
    st.sampled_from(
        [
            "def m_step(",
            "):",
            "\n",
            " ",
            "%",
            "!",
            "?",
            "x",
            "=",
            "\0",
            "'",
            "@",
            "\f",
            "é",
            ";",
            "\\",
        ]
    )
).map("".join)
FIELDS = ["cell_type", "source", "metadata", "id", "outputs", "attachments"]


@given(st.lists(st.dictionaries(st.sampled_from(FIELDS), ANYTHING) | CODE.map(code), max_size=4))
def test_any_cells_can_be_rebuilt_and_planned(ex03, cells):
    (notebook,) = ex03.notebooks
    read = read_notebook(FILE, json.dumps({"cells": cells}).encode(), ex03.limits)
    rebuilt_cells, _ = rebuild(notebook, read, match(notebook, read))
    assert [rebuilt.original for rebuilt in rebuilt_cells if rebuilt.original] == list(
        notebook.cells
    )
    assert sum(step.is_test for step in full_plan(rebuilt_cells, lambda cell: [])) == 7


@given(st.data())
def test_a_corrupted_archive_is_read_or_refused(ex03, tmp_path_factory, data):
    content = bytearray(zipped({FILE: b'{"cells": []}', "data/a": b"a"}))
    for _ in range(3):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    folder = tmp_path_factory.getbasetemp() / "corrupted"
    write_folder(folder, {"work.zip": bytes(content)})
    with contextlib.suppress(Unreadable):
        found, _ = find_notebooks(ex03, read_folder(folder, ex03.limits))
        assert found[ex03.name].cells == []
