"""The feedback page, in a real browser."""

import base64
import io
import shutil
from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from pgmlab.course.folder import Course
from pgmlab.record.rubric import Explanation
from pgmlab.report.class_report import class_report
from pgmlab.report.feedback import feedback_on
from pgmlab.report.feedback_page import feedback_files
from pgmlab.workflow.feedback import refresh_feedback
from tests.notebooks import WRONG_M_STEP
from tests.support import (
    EX03,
    cell_named,
    edit_notebook,
    give_mark,
    grade,
    read_csv,
    run,
    scorecard_of,
    submit,
)

SCRIPT, HANDLER = "<script>window.ran = 1</script>", '<img src=x onerror="window.ran = 1">'


def png():
    buffer = io.BytesIO()
    Figure((1, 1)).savefig(buffer, format="png")
    return base64.b64encode(buffer.getvalue()).decode()


def test_the_page_stands_alone_and_shows_the_work_but_no_solution(course, browser):
    def add_pictures(cells):
        figure = {"image/png": png(), "text/html": SCRIPT}
        cell_named(cells, "experiment")["outputs"] = [
            {"output_type": "display_data", "data": figure}
        ]
        cell_named(cells, "interpretation")["attachments"] = {"my proof.png": {"image/png": png()}}

    proof = "Since $x_1 < y_1$: ![](attachment:my%20proof.png)"
    noisy = f"{WRONG_M_STEP}\nprint({SCRIPT!r})\nraise ValueError({HANDLER!r})"
    edit_notebook(
        submit(course, "ada", blank=True, m_step=noisy, interpretation=proof), add_pictures
    )
    grade(course)

    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((course.feedback("ada", EX03) / f"{EX03}.html").as_uri())
    text = page.inner_text("body")

    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("[...document.images].map(i => i.naturalWidth)") == [100, 100]
    assert page.locator(".yours math").count() == 1 and page.locator("script").count() == 0
    for shown in ("1 / 12 so far", "divided by the number of points", SCRIPT, "as saved"):
        assert shown in text
    for secret in ("grader.check", "log_joint", "EM only climbs"):
        assert secret not in page.content()


@pytest.fixture(scope="module")
def graded_once(pristine_course, tmp_path_factory):
    course = Course(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("graded") / "c"))
    picture = "![][p] " * 3000 + "\n\n[p]: data:image/png;base64," + "A" * 2_000_000
    submit(
        course, "ada", m_step=WRONG_M_STEP, interpretation="A long formula: $" + "x+" * 60 + "1$"
    )
    submit(course, "=bob", blank=True)
    submit(course, "eve", interpretation=picture)
    submit(course, "zed").write_text("not a notebook")
    grade(course)
    return course


@pytest.fixture
def graded(graded_once, tmp_path):
    return Course(shutil.copytree(graded_once.root, tmp_path / "course"))


def page_of(course, student):
    return course.feedback(student, EX03) / f"{EX03}.html"


def test_a_picture_named_many_times_is_on_the_page_once(graded_once):
    assert 2_000_000 < page_of(graded_once, "eve").stat().st_size < 2_400_000


def test_marks_are_sent_even_if_the_notebook_cannot_be_rendered(graded, pool):
    (graded.autograded("ada", EX03) / f"{EX03}.ipynb").write_text("[" * 100_000)
    page_of(graded, "ada").unlink()
    refresh_feedback(graded, EX03, pool=pool)
    page = page_of(graded, "ada").read_text()
    assert "8 / 12 so far" in page and "could not be shown" in page


def test_a_restored_gradebook_undoes_the_pages_too(graded, pool, tmp_path):
    backup = shutil.copy(graded.root / "gradebook.db", tmp_path / "backup.db")
    before, untouched = page_of(graded, "ada").read_text(), page_of(graded, "eve").stat().st_ino
    give_mark(graded, "ada", "interpretation", 0, "Since a<b and c>d, no.")
    refresh_feedback(graded, EX03, pool=pool)
    assert "Since a&lt;b and c&gt;d, no." in page_of(graded, "ada").read_text()
    shutil.copy(backup, graded.root / "gradebook.db")
    refresh_feedback(graded, EX03, pool=pool)
    assert page_of(graded, "ada").read_text() == before
    assert page_of(graded, "eve").stat().st_ino == untouched


def marked_page(course, cell, score, items=(), **changes):
    card, key = scorecard_of(course, "ada"), f"{EX03}/{cell}"
    card.cells[key] = card.cells[key]._replace(manual=score)
    card.result.marks = [replace(m, **changes) if m.name == cell else m for m in card.result.marks]
    if items:
        lines = [(f"An item that is worth {points} points", points, True) for points in items]
        card.explanations[key] = Explanation(lines, (score or 0) - sum(items), "")
    files = feedback_files([feedback_on(card, EX03)], course.autograded("ada", EX03))
    return files[f"{EX03}.html"].decode()


@pytest.mark.parametrize(
    ("score", "items", "told"),
    [(0, [1, -2], "Held at 0"), (2, [2, 1], "Held at the maximum"), (1.5, [1], "Adjusted by")],
)
def test_a_score_that_is_not_the_sum_of_its_items_says_why(graded_once, score, items, told):
    page = marked_page(graded_once, "interpretation", score, items)
    assert told in page and page.count("Held at") + page.count("Adjusted by") == 1


def test_an_overridden_failure_is_not_shown_as_a_success(graded_once, browser):
    page = browser.new_page()
    page.set_content(marked_page(graded_once, "test_new_means", 2))
    assert "replaced the automatic mark of 0" in page.inner_text(".marks")
    assert "divided by the number of points" not in page.inner_text(".marks")
    assert not page.locator(".good", has_text="divided by").count()


def test_the_feedback_and_the_report_fit_a_phone(graded_once, browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    located = {"message": "Look at line 2.", "excerpt": ["return x @ resp / ", "len(x)", ""]}
    for content, text in [
        (marked_page(graded_once, "test_new_means", None, **located), ".told:has(mark)"),
        (marked_page(graded_once, "interpretation", 1, [1]), ".item div"),
        (page_of(graded_once, "=bob").read_text(), ".told"),
        (class_report(graded_once, [EX03]), ".criteria td"),
    ]:
        page.set_content(content)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator(text).first.bounding_box()["width"] > 250


def test_export_by_criterion(graded):
    give_mark(graded, "eve", "interpretation", 0.5)
    run("pgmlab", "export", "--by-criterion", "--out", "out.csv", cwd=graded.root)
    rows = read_csv(graded.root / "out.csv")
    assert ",".join(rows[0]) == (
        "student,assignment,criterion,status,score,max_score,diagnosis,message"
    )
    found = {(row["student"], row["criterion"]): list(row.values())[3:] for row in rows}
    assert {student for student, _ in found} == {"'=bob", "ada", "eve"} and len(rows) == 3 * 8
    assert found["ada", "test_e_step"] == ["passed", "3", "3", "", ""]
    assert found["ada", "test_new_means"][:4] == ["failed", "0", "2", "named"]
    assert "divided by the number of points" in found["ada", "test_new_means"][4]
    assert found["ada", "interpretation"] == ["needs_marking", "", "2", "", ""]
    assert found["eve", "interpretation"] == ["failed", "0.5", "2", "", ""]
    assert found["'=bob", "test_e_step"] == ["not_attempted", "0", "3", "", ""]
