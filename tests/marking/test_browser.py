"""The marking page, Formgrader and JupyterLab's menu, in Chromium."""

import re
import shutil
import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from pgmlab.course.folder import Course
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.history import Way, history
from tests import support
from tests.marking.classroom import (
    BLANK,
    MARKUP,
    MARKUP_ID,
    PROVERS,
    WEEK,
    cell_of,
    edit_proof,
    submit,
)
from tests.marking.hosting import PATIENCE, comment_of, held_back, keys, settle
from tests.marking.serving import serving

ONE = PROVERS[0]
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def served(graded_week, tmp_path_factory, browser):
    home = tmp_path_factory.mktemp("jupyter")
    course = Course(shutil.copytree(graded_week.root, home / "course"))
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Exchange.root = {str(home / 'exchange')!r}\n")
    with serving(course, home, "mark", WEEK, "--marker", "ann") as server:
        yield course, server


@pytest.fixture
def week(served, graded_week):
    """The served course, put back as it was graded."""
    course = served[0]
    for folder in ("source", "release", "submitted", "autograded", "feedback"):
        shutil.copytree(graded_week.root / folder, course.root / folder, dirs_exist_ok=True)
    with (
        closing(sqlite3.connect(graded_week.root / "gradebook.db")) as fresh,
        closing(sqlite3.connect(course.root / "gradebook.db")) as used,
    ):
        fresh.backup(used)
    return course


@pytest.fixture
def visit(served, week, browser):
    """Opens a page, logged in. No page may ask for the network, or raise an error."""
    server, faults = served[1], []
    context = browser.new_context(base_url=server.url, viewport={"width": 1400, "height": 800})
    context.set_default_timeout(PATIENCE)
    context.route(
        lambda url: not url.startswith(server.url),
        lambda route: (faults.append(route.request.url), route.abort()),
    )
    context.on("weberror", lambda error: faults.append(error.error))
    context.request.get(f"/pgmlab/mark?token={server.token}")

    def visit(path):
        page = context.new_page()
        page.goto(path)
        return page

    yield visit
    context.close()
    assert not faults


def in_gradebook(course, student, cell="proof"):
    with open_gradebook(course) as gradebook:
        grade = gradebook.find_grade(cell, WEEK, WEEK, student)
        return grade.id, grade.notebook.id


def marking(course, student, cell="proof"):
    return f"/pgmlab/mark/{WEEK}?question={WEEK}/{cell}#{in_gradebook(course, student, cell)[0]}"


def formgrader(course, student):
    return f"/formgrader/submissions/{in_gradebook(course, student)[1]}/"


def test_ten_proofs_take_no_click(week, visit):
    page = settle(visit("/"))
    expect(page.locator("#roll")).to_contain_text("10 of 12 waiting")
    expect(page.locator("#model math").first).to_be_visible()
    assert "simulated" not in page.inner_text("body")
    keys(page, "1", "2", "c", *"Why?", "Escape", "Enter")
    keys(page, *["2", "Shift+Digit1", "Enter"] * 7, "0", "Enter", "s", *"3.5", "Enter", "b")
    expect(page.locator("#roll")).to_contain_text("None of 12 waiting")
    writers = [*PROVERS, "photographer", MARKUP_ID]
    assert sorted(cell_of(week, s).score for s in writers) == [0, *[2] * 7, 3, 3.5]
    assert [comment_of(week, s) for s in writers].count("Why?") == 8
    assert {comment_of(week, s) for s in BLANK} == {"No answer was given."}

    page.locator("[data-points]").nth(1).fill("1")
    keys(page, "Escape")
    expect(page.locator("#message")).to_have_text("Rescored 8 answers.")
    page.reload()
    keys(settle(page), "u", "u", "u", "n")
    expect(page.locator("#roll")).to_contain_text("1 of 12 waiting")
    assert {comment_of(week, s) for s in BLANK} == {None}
    assert "simulated" in page.inner_text("body")


def test_a_comment_typed_ahead_of_the_page_joins_the_right_answer(week, visit):
    page = settle(visit("/"))
    keys(page, "c", *"First", "Escape", "ArrowRight", "c", *"Second", "Escape")
    keys(page, "ArrowLeft", "c", *"More", "Escape")
    expect(page.locator("#comment")).to_have_value("First\n\nMore")
    keys(page, "ArrowRight")
    expect(page.locator("#comment")).to_have_value("Second")


def test_pictures_and_documents_are_shown_without_their_names(week, visit):
    page = settle(visit(marking(week, "photographer")))
    page.wait_for_function("() => document.querySelector('.page').naturalWidth")
    widths = page.locator("#work img").evaluate_all("all => all.map(img => img.naturalWidth)")
    assert widths == [200, 2200]  # the pasted picture, and the page of the PDF
    text = page.inner_text("#work")
    assert "photographer" not in text and text.count("It cannot be shown here") == 1
    with page.expect_download() as download:
        page.get_by_text("Download .pdf").first.click()
    handed_in = week.submitted("photographer", WEEK) / "photographer.pdf"
    assert download.value.path().read_bytes() == handed_in.read_bytes()


def test_questions_without_a_rubric_and_overrides(week, visit):
    keys(settle(visit(marking(week, ONE, "opinion"))), "1")
    keys(settle(visit(marking(week, ONE, "talk"))), "s", "2", "Enter")
    page = settle(visit(marking(week, ONE, "test_double")))
    keys(page, "s", "1", "Escape")
    expect(page.locator("#refusal")).to_contain_text("needs both a score and a reason")
    keys(page, "c", *"Copied", "Control+Enter")
    assert [cell_of(week, ONE, n).score for n in ("opinion", "talk", "test_double")] == [1, 2, 1]


def test_a_replaced_answer_is_shown_for_review(week, visit):
    page = settle(visit(marking(week, ONE)))
    keys(page, "2")
    submit(week, ONE, proof="A second try.")
    support.grade(week, WEEK)
    keys(page, "1", "3")
    expect(page.locator("#refusal")).to_contain_text("the answer was replaced")
    expect(page.locator("#work")).to_contain_text("A second try.")
    expect(page.locator("#rubric")).to_contain_text("The answer has changed")
    keys(page, "Delete", "k")
    assert cell_of(week, ONE).score == 2


def test_two_markers_and_formgrader_are_told_of_each_other(week, visit):
    first, second = (settle(visit(marking(week, ONE))) for _ in range(2))
    third = visit(formgrader(week, ONE))
    expect(third.locator("#proof")).to_be_visible()
    keys(first, "2", "c", *"Mine", "Escape")
    keys(second, "c", *"Theirs", "Escape")
    expect(second.locator("#refusal")).to_contain_text("Someone else changed this")
    expect(second.locator("#comment")).to_have_value("Theirs")
    expect(second.locator("#total")).to_have_text("2 / 4")
    for field, text in (("#proof", "4"), ("#proof-comment", "Third")):
        third.fill(field, text)
        with third.expect_response(lambda response: response.status == 409):
            third.keyboard.press("Escape")
        expect(third.locator("#not-saved")).to_contain_text("Someone else changed this")
    assert (cell_of(week, ONE).score, comment_of(week, ONE)) == (2, "Mine")


def test_the_pages_need_the_login_and_saving_needs_the_xsrf_token(served, week, visit, browser):
    stranger = browser.new_context(base_url=served[1].url)
    document = f"mark/{WEEK}/files/{in_gradebook(week, 'photographer')[0]}/0?question={WEEK}/proof"
    for path in ("mark", f"mark/{WEEK}", document, "report"):
        assert "/login" in stranger.request.get(f"/pgmlab/{path}").url
    request = {"question": f"{WEEK}/proof", "do": "blanks", "comment": "Forged"}
    for client in (stranger, visit("/pgmlab/mark").context):
        assert client.request.post(f"/pgmlab/mark/{WEEK}", data=request).status == 403
    stranger.close()
    assert comment_of(week, BLANK[0]) is None


def test_what_a_student_wrote_stays_text_on_every_page(week, visit):
    with open_gradebook(week) as gradebook:
        gradebook.update_or_create_student(MARKUP_ID, first_name=MARKUP, last_name=MARKUP)

    def as_stock_nbgrader_leaves_it(cells):
        data = {
            "text/html": MARKUP,
            "application/javascript": "window.ran=1",
            "text/plain": "plain",
        }
        cells[0]["outputs"].append({"output_type": "display_data", "data": data, "metadata": {}})

    saved = week.autograded(MARKUP_ID, WEEK) / f"{WEEK}.ipynb"
    support.edit_notebook(saved, as_stock_nbgrader_leaves_it)
    student = quote(MARKUP_ID, safe="")
    shows = {
        marking(week, MARKUP_ID): "Markup:",
        marking(week, MARKUP_ID, "test_double"): "window.ran",
        formgrader(week, MARKUP_ID): "Markup:",
        f"/formgrader/manage_submissions/{WEEK}": MARKUP_ID,
        f"/formgrader/gradebook/{WEEK}/{WEEK}": "window.ran",
        "/formgrader/manage_students": MARKUP_ID,
        f"/formgrader/manage_students/{student}": WEEK,
        f"/formgrader/manage_students/{student}/{WEEK}": "/ 10",
        "/formgrader/api/students": "window.ran",
    }
    for path, text in shows.items():
        page = visit(path)
        expect(page.locator("body")).to_contain_text(text)
        assert page.evaluate("window.ran") is None, path
        if "/api/" not in path:
            assert not page.locator("[onerror], [onload], [href^=javascript]").count(), path
        page.close()
    file = visit("/pgmlab/mark").request.get(formgrader(week, MARKUP_ID) + "page.html")
    assert file.text() == MARKUP and file.headers["content-disposition"] == "attachment"


def test_formgraders_mathematics_and_shortcuts_work_offline(week, visit):
    page = visit(formgrader(week, ONE))
    expect(page.locator(".nbgrader_cell math")).to_be_visible()
    page.focus("#test_double")
    for key in ("Tab", "Tab", "3"):
        page.keyboard.press(key)
    page.keyboard.press("Control+.")
    # Formgrader saves twice, and so may set off twice: only where it ends up counts.
    expect(page).not_to_have_url(re.compile(re.escape(formgrader(week, ONE))), timeout=60_000)
    assert cell_of(week, ONE).score == 3


@pytest.mark.parametrize("late", ["grades", "comments"])
def test_formgrader_takes_no_typing_before_it_has_the_marks(week, visit, late):
    support.give_mark(week, ONE, "proof", 3, "Nearly there.", WEEK)
    page = visit("about:blank")
    with held_back(page, f"**/api/{late}?*"):
        page.goto(formgrader(week, ONE))
        page.focus("#proof" if late == "grades" else "#proof-comment")
        page.keyboard.type("1")
    expect(page.locator("#proof")).to_have_value("3")
    expect(page.locator("#proof-comment")).to_have_value("Nearly there.")
    expect(page.locator(".tabbable").first).to_be_focused()


def test_formgrader_says_when_it_cannot_load_the_marks(week, visit):
    page = visit("about:blank")
    page.route("**/api/comments?*", lambda route: route.abort())
    page.goto(formgrader(week, ONE))
    expect(page.get_by_role("alert")).to_contain_text("The marks could not be loaded")
    assert not page.locator("input, textarea").count()


def test_formgrader_saves_the_last_value_as_typed_on_a_slow_link(week, visit):
    page = visit(formgrader(week, ONE))
    cell = page.locator(".nbgrader_cell", has=page.locator("#proof"))
    with held_back(page, "**/api/grade/*"):
        page.fill("#proof", "1")
        cell.locator(".full-credit").click()
        page.fill("#proof_extra_credit", "0,")
    expect(cell.locator(".score-saved")).to_have_class(re.compile("glyphicon-ok"))
    assert cell_of(week, ONE).score == 4 and not page.locator("#not-saved").count()
    with page.expect_response("**/api/grade/*"):
        page.keyboard.type("5")
        page.keyboard.press("Escape")
    assert cell_of(week, ONE).score == 4.5

    for typed, why in (("abc", "not a number"), ("35", "from 0 to 4")):
        page.fill("#proof", typed)
        page.keyboard.press("Escape")
        expect(page.locator("#not-saved")).to_contain_text(why)
    page.fill("#proof", "3,5")
    page.keyboard.press("Escape")
    expect(page.locator("#not-saved")).to_have_count(0)
    with open_gradebook(week) as gradebook:
        changes = history(gradebook, WEEK)[f"{WEEK}/proof", ONE]
    assert [change.score for change in changes] == [1, 4, 4, 3.5]
    assert {change.author for change in changes} == {("ann", Way.FORMGRADER)}


def test_formgraders_totals_and_states_are_those_of_status(week, visit):
    page = visit("/pgmlab/mark")

    def scores():
        def row(path, key="student", value=ONE):
            rows = page.request.get(f"/formgrader/api/{path}").json()
            return next(row for row in rows if row[key] == value)

        rows = [row(f"submissions/{WEEK}"), row(f"submitted_notebooks/{WEEK}/{WEEK}")]
        rows += [row(f"student_submissions/{ONE}"), row("students", "id")]
        rows += [row(f"student_notebook_submissions/{ONE}/{WEEK}")]
        return {row["score"] for row in rows}

    support.give_mark(week, ONE, "proof", 3, name=WEEK)
    assert scores() == {5}
    submit(week, ONE, proof="A second try.")
    support.grade(week, WEEK)
    assert scores() == {support.scorecard_of(week, ONE, WEEK).score} == {2}
    edit_proof(week, points=5)
    assert scores() == {None}
    page.goto(f"/formgrader/manage_submissions/{WEEK}")
    expect(page.locator("tr", has_text=ONE)).to_contain_text("needs autograding")
    page.goto(f"/formgrader/manage_students/{ONE}")
    expect(page.locator("td.score")).to_have_text("– / 10")


def test_formgraders_buttons_claim_only_what_happened(served, week, visit):
    request = visit("/pgmlab/mark").request

    def press(path):
        headers = {"Authorization": f"token {served[1].token}"}
        return request.post(f"/formgrader/api/{path}", headers=headers).json()

    def refusal(path):
        told = press(path)
        assert not told["success"] and not told["error"], told
        return told["log"]

    for student in PROVERS[:2]:
        submit(week, student, proof="A second try.")
    assert "has changed" in refusal(f"assignment/{WEEK}/{ONE}/generate_feedback")
    told = press(f"submission/{WEEK}/{ONE}/autograde")
    assert told["success"] and "NOT GRADED" not in told["log"]
    assert "Marking is unfinished" in refusal(f"assignment/{WEEK}/{ONE}/release_feedback")

    week.source("wee").mkdir()
    assert "wee has no notebook yet" in refusal("assignment/wee/assign")
    week.source("wee").rmdir()
    assert "old text" not in press(f"assignment/{WEEK}/assign")["log"]
    edit_proof(week, points=5)
    assert "Students still have the old text" in press(f"assignment/{WEEK}/assign")["log"]


def test_formgraders_buttons_go_through_pgmlab(week, visit):
    def click(page, row, button):
        page.locator("tr", has_text=row).locator(button).locator("a").click()
        told = page.locator(".modal.in").inner_text()
        page.reload()
        return told

    shutil.rmtree(week.release(WEEK))
    page = visit("/formgrader/manage_assignments")
    assert f"Released {WEEK}" in click(page, WEEK, ".assign")
    assert "return 2 * x" not in (week.release(WEEK) / f"{WEEK}.ipynb").read_text()

    submit(week, ONE, double="def double(x):\n    return x")
    page = visit(f"/formgrader/manage_submissions/{WEEK}")
    assert "Success" in click(page, ONE, ".autograde")
    assert cell_of(week, ONE, "test_double").score == 0
    assert support.scorecard_of(week, ONE, WEEK).record.confined

    support.give_mark(week, ONE, "proof", 3, "Nearly there.", WEEK)
    assert "Success" in click(page, ONE, ".generate-feedback")
    assert "Nearly there." in (week.feedback(ONE, WEEK) / f"{WEEK}.html").read_text()
    told = click(page, ONE, ".release-feedback")
    assert "Marking is unfinished" in told and "Traceback" not in told


def test_jupyterlabs_course_menu_opens_each_page(visit):
    page = visit("/lab")

    def choose(entry):
        page.get_by_role("menuitem", name="Course").click()
        page.get_by_role("menuitem", name=entry).click()

    for entry in ("Marking", "Class report"):
        with page.context.expect_page() as opened:
            choose(entry)
        expect(opened.value.locator("body")).to_contain_text(WEEK)
    choose("Formgrader")
    expect(page.frame_locator("iframe").locator("#main-table")).to_contain_text(WEEK)
