import contextlib
import html
import itertools
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import typer
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from pgmlab.commands.paper import paper
from pgmlab.errors import CourseError, UserError
from pgmlab.grading.problems import read_table
from pgmlab.report.paper_bank import read_bank

ROOT = Path(__file__).parents[2]
VERSIONS = 6

SUMS = '''
from pgmlab.grading import Grader

grader = Grader(__file__)
double = grader.function("double", lambda x: 2 * x)


@grader.problems()
def one_number(rng):
    return {"n": rng.integers(1, 4)}


@grader.by_hand(decimals=0)
def hand_square(n):
    """The square."""
    return n * n


@double.cases()
def doubling(rng):
    """It doubles."""
    yield (1,)
'''


def run(course, *arguments):
    app = typer.Typer()
    app.command()(paper)
    with contextlib.chdir(course):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def text_of(page):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", page)).split())


def numbers_in(fragment):
    return [float(number) for number in re.findall(r"<mn>([\d.]+)</mn>", fragment)]


def boxes_of(page):
    return re.findall(r'(?s)<div class="box">(.*?)</section>', page)


def problem_on(page):
    table = re.search(r'(?s)<table class="numbers">.*?</table>', page)[0]
    return [numbers_in(cell) for cell in re.findall(r"(?s)<td>.*?</td>", table)]


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    out = tmp_path_factory.mktemp("printed")
    assert run(ROOT, "exam", "--versions", VERSIONS, "--out", out).exit_code == 0
    return out


@pytest.fixture(scope="module")
def pairs(printed):
    papers, keys = (sorted((printed / folder).iterdir()) for folder in ("papers", "keys"))
    return [(a.read_text("utf-8"), b.read_text("utf-8")) for a, b in zip(papers, keys, strict=True)]


def test_each_version_has_numbers_that_no_student_has_seen(pairs):
    problems = [problem_on(page) for page, _ in pairs]
    table = [
        [np.ravel(v).tolist() for v in row.values()]
        for row in read_table(ROOT / "graders/exam/problems.json", ROOT / "source/exam")
    ]

    assert len(set(map(str, problems))) == VERSIONS
    assert not any(problem in table for problem in problems)
    assert problems == [problem_on(key) for _, key in pairs]


def test_each_key_is_right_for_its_paper_and_keeps_the_lesson(pairs):
    for page, key in pairs:
        initial, moves, emits, obs = map(np.array, problem_on(page))
        moves, emits, obs = moves.reshape(2, 2), emits.reshape(2, 3), obs.astype(int)
        paths = np.array(list(itertools.product(range(2), repeat=3)))
        joint = np.array(
            [initial[z[0]] * moves[z[:-1], z[1:]].prod() * emits[z, obs].prod() for z in paths]
        )
        first_state = np.bincount(paths[:, 0], joint) / joint.sum()
        answers = [numbers_in(box.partition('class="scheme"')[0]) for box in boxes_of(key)]

        assert_allclose(answers[4], [joint.sum()])
        assert_allclose(answers[6], first_state, atol=0.00501)
        assert answers[8] == paths[joint.argmax()].tolist()
        assert answers[8][0] != first_state.argmax()


def test_all_twenty_points_can_be_marked_on_paper(pairs):
    page, key = pairs[0]
    labels = re.findall(r"Box (\d+) · ([\d.]+) point", page)

    assert labels == re.findall(r"Box (\d+) · ([\d.]+) point", key)
    assert sum(float(points) for _, points in labels) == 20
    for (_, points), box in zip(labels, boxes_of(key), strict=True):
        rubric = re.findall(r"<strong>([\d.]+) points?\.</strong>", box)
        assert "All or nothing" in box or sum(map(float, rubric)) == float(points)
    assert "in any order that has C before F" in text_of(key)
    assert "follows correctly from the student's earlier answers" in text_of(key)


def test_a_paper_holds_no_answer_and_nothing_meant_for_a_screen(pairs):
    page, key = pairs[0]

    for box in boxes_of(page):
        assert re.fullmatch(r"Box \d+ · [\d.]+ points?", text_of(box))
    for words in ("complete graph", "expected complete log-likelihood", "Known mistakes"):
        assert words in text_of(key) and words not in text_of(page)
    assert not re.search(r"(?i)\b(cell|type|notebook|function|numpy)\b", text_of(page))


def test_no_proof_or_choice_of_the_practice_exam_is_printed(pairs):
    cells = json.loads((ROOT / "source/exam/exam.ipynb").read_text("utf-8"))["cells"]
    practice = {c["id"] for c in cells if "paper" in c["metadata"].get("tags", [])}
    bank = read_bank(ROOT / "graders/exam/bank")
    kept = practice - {name for variant in bank.variants(0) for name in variant.texts}
    by_hand = ["alpha", "likelihood", "beta", "posterior", "delta", "path"]

    assert kept == {f"{name}_question" for name in by_hand}
    assert min(map(len, bank.questions)) >= 2
    for page, _ in pairs:
        assert "State and prove the decomposition" not in page and "{{" not in page


def test_neighbours_share_no_variant_and_every_version_has_the_same_boxes(pairs):
    headings = [set(re.findall(r"<h2.*?</h2>", page)) for page, _ in pairs]

    assert all(len(a) == 4 and not a & b for a, b in itertools.pairwise(headings))
    assert headings == [set(re.findall(r"<h2.*?</h2>", key)) for _, key in pairs]
    assert len({tuple(re.findall(r"Box \d+ · [\d.]+", page)) for page, _ in pairs}) == 1


def test_the_bank_is_not_released():
    (released,) = (ROOT / "release/exam").rglob("*.*")
    text = "".join("".join(c["source"]) for c in json.loads(released.read_text("utf-8"))["cells"])

    for variants in read_bank(ROOT / "graders/exam/bank").questions:
        for variant in variants:
            assert not any(part.partition("{{")[0] in text for part in variant.texts.values())


def test_pages_need_no_network_and_their_mathematics_is_rendered(pairs):
    for page in [*pairs[0], *pairs[1]]:
        assert "<math" in page and "@page" in page
        assert not re.search(r"<script|<link|src=|href=|url\((?!data:)", page)
        assert not re.search(r"[$\\]", text_of(page))


def test_asking_for_more_versions_keeps_the_first_ones(printed, tmp_path):
    out = shutil.copytree(printed, tmp_path / "out")

    result = run(ROOT, "exam", "--versions", VERSIONS + 1, "--out", out)

    assert f"Wrote {VERSIONS + 1} versions" in result.output
    assert len(list(out.rglob("*.html"))) == 2 * (VERSIONS + 1)


def test_another_seed_never_overwrites_a_sitting(printed, tmp_path):
    out = shutil.copytree(printed, tmp_path / "out")
    before = {path: path.read_bytes() for path in out.rglob("*.html")}

    with pytest.raises(UserError, match="nothing was written"):
        run(ROOT, "exam", "--versions", VERSIONS + 1, "--seed", 1, "--out", out)

    assert {path: path.read_bytes() for path in out.rglob("*.html")} == before


def cell(kind, name, source, tags=(), points=None, solution=False):
    marks = {"grade": points is not None, "grade_id": name, "solution": solution, "task": False}
    marks |= {"locked": not solution, "schema_version": 3}
    marks |= {} if points is None else {"points": points}
    made = {"cell_type": kind, "id": name, "source": source}
    made["metadata"] = {"nbgrader": marks, "tags": list(tags)}
    return made | ({"execution_count": None, "outputs": []} if kind == "code" else {})


def graded_by(criterion):
    hidden = f'from graders.sums import grader\ngrader.check("{criterion}", globals())'
    source = f"### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return cell("code", f"test_{criterion}", source, points=1)


QUESTION = cell("markdown", "question", "Square $n$.<script>alert(1)</script>", ["paper"])
NUMBERS = cell("code", "numbers", 'PROBLEMS = json.loads("""[["n"],[2]]""")', ["paper-numbers"])
ESSAY = cell("markdown", "essay", "It is even.", points=2, solution=True)


def course_with(folder, *cells):
    (folder / "source/sums").mkdir(parents=True)
    (folder / "graders").mkdir()
    (folder / "graders/__init__.py").touch()
    (folder / "graders/sums.py").write_text(SUMS)
    (folder / "nbgrader_config.py").touch()
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    (folder / "source/sums/sums.ipynb").write_text(json.dumps(notebook))
    return folder


def test_an_exam_on_another_subject_prints_too(tmp_path):
    course = course_with(tmp_path, QUESTION, NUMBERS, graded_by("hand_square"))

    run(course, "sums", "--versions", 2, "--out", "out")

    keys = [path.read_text("utf-8") for path in (course / "out/keys").iterdir()]
    found = {problem_on(key)[0][0]: numbers_in(boxes_of(key)[0]) for key in keys}
    assert found == {1: [1], 3: [9]}
    assert "<script" not in keys[0]


@pytest.mark.parametrize(
    ("cells", "options", "advice"),
    [
        ([ESSAY], [], "Tag the Markdown cells"),
        ([QUESTION, NUMBERS, graded_by("hand_square"), ESSAY], [], "'essay' carries points"),
        ([QUESTION, graded_by("hand_square")], [], "shows the personal numbers"),
        ([QUESTION, NUMBERS, graded_by("doubling")], [], "On paper:"),
        ([QUESTION, cell("code", "plain", "assert True", points=1)], [], "names no criterion"),
        ([QUESTION, ESSAY], ["--versions", 2], "would all be the same"),
        ([QUESTION, NUMBERS, graded_by("hand_square")], ["--versions", 3], "Only 2 new problems"),
        ([QUESTION, ESSAY], ["--out", "release/sums"], "could reach students"),
    ],
)
def test_what_cannot_be_printed_is_refused_with_advice(tmp_path, cells, options, advice):
    course = course_with(tmp_path, *cells)

    with pytest.raises(UserError, match=advice):
        run(course, "sums", "--out", "out", *options)

    assert not list(course.rglob("*.html"))


ODD = "=== question\nIs 3 odd? ({{points essay}})\n=== essay\nYes.\n\n**Rubric**\n\n- (2) Says so."


def with_bank(course, **files):
    for name, text in files.items():
        path = course / "graders/sums/bank/parity" / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return course


def test_a_bank_gives_versions_to_an_exam_without_numbers(tmp_path):
    course = with_bank(course_with(tmp_path, QUESTION, ESSAY), a=ODD, b=ODD.replace("3", "5"))

    run(course, "sums", "--versions", 2, "--out", "out")

    first, second = (text_of(p.read_text("utf-8")) for p in sorted(course.glob("out/keys/*")))
    assert "Is 3 odd? (2 points)" in first and "Is 5 odd?" in second and "parity/b" in second
    assert "Says so" in first and "It is even" not in first and "Square" not in first


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"a": "=== question\nIs 3 odd?"}, "both the key 'essay' and the question"),
        ({"a": ODD.replace("(2)", "(1)")}, "must add up to 2 points"),
        ({"a": ODD.replace("=== essay", "=== esay")}, "replaces 'esay'"),
        ({"a": ODD, "b": "=== question\nIs 3 odd?"}, "must replace the same cells"),
        ({"a": "Is 3 odd?"}, "must start with a line"),
    ],
)
def test_a_variant_that_does_not_fit_is_refused(tmp_path, files, advice):
    course = with_bank(course_with(tmp_path, QUESTION, ESSAY), **files)

    with pytest.raises(CourseError, match=advice):
        run(course, "sums", "--out", "out")


def test_a_course_with_a_secret_of_its_own_prints_other_numbers(printed, tmp_path):
    course = tmp_path / "course"
    for folder in ("source/exam", "graders", "reference"):
        shutil.copytree(ROOT / folder, course / folder)
    shutil.copy(ROOT / "nbgrader_config.py", course)
    (course / "course.toml").write_text("[grading]\nseed = 2028")
    run(course, "exam", "--out", tmp_path / "out")

    old, new = (out / "papers/exam-01.html" for out in (printed, tmp_path / "out"))
    assert problem_on(new.read_text()) != problem_on(old.read_text())
