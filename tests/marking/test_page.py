"""What a marker types is what is saved: the marking page in Chromium, on a fast and a slow link."""

import io

import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from playwright.sync_api import expect

from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.marking_requests import ask_for_regrade, regrade_requests
from tests.marking.classroom import PROVERS, WEEK, cell_of
from tests.marking.hosting import PATIENCE, Tab, answer_id, comment_of, held_back, keys, settle

ONE, TWO = PROVERS[:2]
expect.set_options(timeout=PATIENCE)


def add_item(page, text, points):
    page.get_by_text("Add a rubric item").click()
    page.locator("#add [name=text]").click()
    keys(page, *text, "Enter", *points, "Enter")


def test_a_redraw_takes_neither_the_focus_nor_a_click(week, open_page):
    page = open_page(ONE)
    keys(page, "1", "2")
    points = page.locator("[data-points]")
    points.nth(0).click()
    page.keyboard.type("0,5")
    points.nth(1).click()
    keys(page, "1")
    keys(page, ".", "5", "Enter")
    assert [field.input_value() for field in points.all()] == ["0.5", "1.5", "1"]
    assert cell_of(week, ONE).score == 2

    Tab(week, "bob", open=answer_id(week, ONE))  # its notice will push the button down
    page.keyboard.type("cGood")
    page.locator("[data-key='3']").hover(position={"x": 5, "y": 5})
    page.mouse.down()
    expect(settle(page).locator("#taken")).to_contain_text("bob has this answer open")
    page.mouse.up()
    settle(page)
    assert (cell_of(week, ONE).score, comment_of(week, ONE)) == (3, "Good")


def test_a_comma_is_a_decimal_point_and_what_is_no_score_stays_in_its_field(week, open_page):
    page = open_page(ONE)
    keys(page, "s", *"0,5", "Enter")
    for typed, why in (("two", "'two' is not a number"), ("-1", "from 0 to 4")):
        keys(page, "s", *typed, "Escape")
        expect(page.locator("#refusal")).to_contain_text(why)
        expect(page.locator("#score")).to_have_value(typed)
        expect(page.locator("#score")).not_to_be_focused()
        expect(page.locator("#message")).to_be_empty()
    assert cell_of(week, ONE).score == 0.5
    keys(page, "s", "3", "Enter")
    expect(page.locator("#refusal")).to_be_hidden()
    assert cell_of(week, ONE).score == 3

    keys(page, "s", "x", "Enter", "Enter", "s", "1", "Enter")  # the 1 is for the next answer
    assert cell_of(week, ONE).score == 3
    keys(page, "Delete")
    expect(page.locator("#score")).to_have_value("3")


def test_a_refused_or_unsent_comment_stays_until_it_is_dealt_with(week, open_page):
    first, second = open_page(ONE), open_page(ONE, marker="bob")
    address = second.url
    second.keyboard.type("cMine")
    keys(first, "2")
    keys(second, "Escape", "Enter", "1")
    expect(second.locator("#refusal")).to_contain_text("Someone else changed this mark")
    expect(second.locator("#comment")).to_have_value("Mine")
    assert second.url == address and comment_of(week, ONE) is None
    keys(second, "Control+Enter")
    expect(second.locator("#refusal")).to_be_hidden()
    assert (cell_of(week, ONE).score, comment_of(week, ONE)) == (2, "Mine")

    second.context.set_offline(True)
    keys(second, "c", "Control+End", *" too", "Escape", "Enter")
    expect(second.locator("#refusal")).to_contain_text("cannot be reached")
    expect(second.locator("#comment")).to_have_value("Mine too")
    second.context.set_offline(False)
    second.get_by_text("Save it again").click()
    assert settle(second).url == address and comment_of(week, ONE) == "Mine too"


def test_keys_meant_for_a_next_answer_that_is_not_there_are_not_used(week, open_page):
    page = open_page(ONE, "test_double")
    with held_back(page, "**/week"):
        for key in ("Enter", "s", "0", "Enter", *"Copied", "Escape"):
            page.keyboard.press(key)
    expect(page.locator("#refusal")).to_contain_text("You wrote: Copied")
    assert cell_of(week, ONE, "test_double").score == 2


def test_a_copy_of_a_tab_undoes_only_its_own_marks(week, open_page):
    page = open_page(ONE)
    with page.expect_popup() as opened:  # which copies the session's storage, as Duplicate does
        page.evaluate(
            "address => { open(address); }", f"?question={WEEK}/proof#{answer_id(week, TWO)}"
        )
    copy = settle(opened.value)
    keys(copy, "1")
    keys(page, "2")
    copy.reload()
    keys(settle(copy), "u", "u")
    expect(copy.locator("#message")).to_contain_text("nothing to undo")
    assert (cell_of(week, ONE).score, cell_of(week, TWO).score) == (2, None)


def test_the_menu_names_the_question_that_marks_go_to(open_page):
    page = open_page(ONE)
    with page.expect_navigation(url="**/*opinion*"):
        page.select_option("#question", f"{WEEK}/opinion")
    settle(page).go_back()
    expect(settle(page).locator("#question")).to_have_value(f"{WEEK}/proof")
    keys(page, "s", "x", "Enter")
    page.select_option("#question", f"{WEEK}/talk")
    expect(page.locator("#question")).to_have_value(f"{WEEK}/proof")
    assert "proof" in page.url


def test_a_deduction_comes_off_a_typed_score_and_can_be_reworded_and_removed(week, open_page):
    page = open_page(ONE)
    add_item(page, "Untidy", "-0.75")
    keys(page, "s", "2", "Enter", "4")
    assert cell_of(week, ONE).score == 1.25
    keys(page, "4")
    assert cell_of(week, ONE).score == 2
    page.get_by_label("Wording of item 4", exact=True).fill("Hard to read")
    keys(page, "Enter", "4")
    expect(page.locator("[data-key='4']")).to_contain_text("Hard to read")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#message")).to_have_text("Removed the item, from 1 mark.")
    assert cell_of(week, ONE).score == 2
    keys(page, "u")
    assert cell_of(week, ONE).score == 1.25


def test_the_reason_for_an_override_may_come_first(week, open_page):
    page = open_page(ONE, "test_double")
    keys(page, "c", *"Copied", "Escape")
    expect(page.locator("#comment")).to_have_value("Copied")
    keys(page, "s", "1", "Escape")
    assert cell_of(week, ONE, "test_double").score == 1
    expect(page.locator("#history")).to_contain_text("1, ann")
    keys(page, "s", "Backspace", "Enter")
    assert cell_of(week, ONE, "test_double").score == 2


@pytest.mark.parametrize("open_page", [0], indirect=True)
def test_a_module_and_every_page_of_a_report_can_be_read(week, open_page):
    stream = io.BytesIO()
    with PdfPages(stream) as pdf:
        for _ in range(5):
            pdf.savefig(Figure(figsize=(8.3, 11.7)))
    folder = week.submitted(ONE, WEEK)
    (folder / "Mon rapport é.pdf").write_bytes(stream.getvalue())
    (folder / "model.py").write_text("def elbo():\n    return 0\n")
    page = open_page(ONE, "talk")
    assert "Nothing was written" not in page.inner_text("#work")
    assert "model.py" in page.inner_text("#work") and "rapport" not in page.inner_text("#work")
    expect(page.locator("#work .code .k").first).to_have_text("def")
    last = page.locator(".page").nth(4)
    last.scroll_into_view_if_needed()
    expect(last).to_have_js_property("naturalHeight", 2200)
    assert last.bounding_box()["width"] > 850
    keys(page, "z")
    assert last.bounding_box()["width"] > 1280
    with page.expect_download() as download:
        page.get_by_text("Download .pdf").click()
    assert download.value.suggested_filename == "Mon rapport é.pdf"


@pytest.mark.parametrize("open_page", [0], indirect=True)
def test_a_regrade_request_leads_to_its_answer_and_takes_a_reply(week, open_page):
    with open_gradebook(week) as gradebook:
        ask_for_regrade(gradebook, WEEK, f"{WEEK}/proof", TWO, "See line <b>2</b>.")
        ask_for_regrade(gradebook, WEEK, f"{WEEK}/test_double", TWO, "It works for me.")
    page = open_page(ONE)
    keys(page, "q")
    page.locator("#requests").get_by_text("proof").click()
    expect(page.locator("#work")).to_contain_text("Proof 1")
    expect(page.locator("#asked-1")).to_contain_text("See line <b>2</b>.")
    page.locator("#asked-1 textarea").fill("You are right.")
    keys(page, "Control+Enter", "2")
    expect(page.locator("#requests")).to_contain_text("Regrade requests: 1")
    with open_gradebook(week) as gradebook:
        first = regrade_requests(gradebook, student=TWO)[0]
    assert (first.reply, first.replied_by, cell_of(week, TWO).score) == ("You are right.", "ann", 2)
    page.get_by_text("Open the oldest").click()
    expect(page.locator("#asked-2")).to_contain_text("Look at this again?")
    assert page.url.endswith(answer_id(week, TWO, "test_double"))
