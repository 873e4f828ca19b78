"""A whole week on a shared server, in Chromium, as the two guides tell it.

With PGMLAB_SCREENSHOTS=docs/images, this also takes the guides' pictures.
"""

import contextlib
import json
import os
import re
import secrets
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import EX03, read_csv, wait_for
from tests.transports.exchange.server import shared_server

PATIENCE_SECONDS = 240
# In the shared environment's etc/jupyter/. The first two are as in docs/exchange.md.
STUDENT_SETTINGS = {
    "jupyter_server_config.json": {
        "ServerApp": {
            "jpserver_extensions": {
                f"nbgrader.server_extensions.{name}": False
                for name in ("formgrader", "course_list")
            }
        }
    },
    "labconfig/page_config.json": {
        "disabledExtensions": {
            f"@jupyter/nbgrader:{name}": True
            for name in ("formgrader", "course-list", "create-assignment")
        }
    },
    "labconfig/default_setting_overrides.json": {
        "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
        "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},  # draw every cell
    },
}
OFFLINE = {
    "LabApp": {
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
        "news_url": None,
    },
    "LanguageServerManager": {"autodetect": False},
    "KernelManager": {"transport": "ipc"},
}
# The weights are wrong, in a way that has a name. The means are right.
M_STEP = "def m_step(x, resp): return resp.sum(0), x @ resp / resp.sum(0)"
WRITTEN = "EM only climbs, so it stops at a local maximum of $\\ell(\\theta)$."


@pytest.fixture
def server():
    with shared_server() as started:
        yield started


@contextlib.contextmanager
def jupyter(browser, account, *command):
    """The page that the account's Jupyter server opens on."""
    token, settings = secrets.token_hex(16), account.home / ".jupyter"
    settings.mkdir(exist_ok=True)
    config = OFFLINE | {"IdentityProvider": {"token": token}}
    (settings / "jupyter_server_config.json").write_text(json.dumps(config))
    account.own(settings)
    log = settings / "log"
    with log.open("w") as output:
        process = account.start("-m", *command, "--no-browser", "--port=0", stdout=output)

    def logged_address():
        assert process.poll() is None, log.read_text()
        return re.search(r"http://127\.0\.0\.1:[1-9]\d*", log.read_text())

    try:
        address = wait_for(logged_address, PATIENCE_SECONDS)
        with browser.new_context(viewport={"width": 1100, "height": 640}) as context:
            context.set_default_timeout(PATIENCE_SECONDS * 1000)
            context.route(lambda url: not url.startswith(address[0]), lambda route: route.abort())
            page = context.new_page()
            page.goto(f"{address[0]}/?token={token}")
            yield page
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()
        print(log.read_text())  # shown if the test fails


def shows(locator, text):
    expect(locator).to_contain_text(text, timeout=PATIENCE_SECONDS * 1000)


def picture(page, name, height=640):
    if folder := os.environ.get("PGMLAB_SCREENSHOTS"):
        clip = {"x": 0, "y": 0, "width": 1100, "height": height}
        page.screenshot(path=Path(folder, f"{name}.png"), clip=clip)


def open_assignment_list(page):
    page.get_by_role("menuitem", name="Nbgrader").click()
    page.get_by_role("menuitem", name="Assignment List").click()


def type_answer(page, released_text, answer):
    cell = page.locator(".jp-Cell", has_text=released_text).last
    cell.locator(".jp-RenderedMarkdown:visible, .cm-content:visible").dblclick()
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(answer)
    page.keyboard.press("Escape")


def fetch_answer_validate_submit(page, student):
    open_assignment_list(page)
    page.locator("#released_assignments_list").get_by_role("button", name="Fetch").click()
    fetched = page.locator("#fetched_assignments_list")
    fetched.get_by_text(EX03).first.click()
    fetched.locator(".nested_list_item").get_by_text(EX03).click()

    page.locator(".jp-Cell").first.wait_for()
    type_answer(page, "student_id = ...", f"student_id = {student.name!r}")
    type_answer(page, "def m_step", M_STEP)
    type_answer(page, "YOUR ANSWER HERE", WRITTEN)
    with page.expect_response(lambda r: r.request.method == "PUT" and "/api/contents" in r.url):
        page.keyboard.press("Control+s")

    page.get_by_role("tab", name="Assignments").click()
    fetched.get_by_role("button", name="Validate").click()
    dialog = page.locator(".jp-Dialog")
    shows(dialog, "new weights: not right yet")
    assert "- new means" not in dialog.inner_text()
    dialog.get_by_role("button", name="OK").click()
    fetched.get_by_role("button", name="Submit").click()
    shows(page.locator("#submitted_assignments_list"), "UTC")
    picture(page, "assignment-list", 400)


def mark_by_keyboard(page):
    shows(page.locator("#work"), "EM only climbs")
    assert page.locator("#work math").count() == 1
    page.keyboard.press("1")
    page.keyboard.press("c")
    page.keyboard.type("What would you do about it?")
    page.keyboard.press("Escape")
    page.keyboard.press("Enter")
    page.locator("body[aria-busy=false]").wait_for()
    shows(page.locator("#rubric [aria-pressed=true]"), "local maximum")


def read_feedback(page):
    submitted = page.locator("#submitted_assignments_list")
    submitted.get_by_role("button", name="Fetch Feedback").click()
    submitted.get_by_text("view feedback").click()
    page.locator(".jp-DirListing-item", has_text=f"{EX03}.html").dblclick()
    feedback = page.frame_locator(".jp-HTMLViewer iframe").locator("body")
    for text in ("3 / 12", "soft counts", "local maximum", "What would you do about it?"):
        shows(feedback, text)
    assert "grader.check" not in feedback.inner_text()
    picture(page, "student-feedback")


def test_a_week_from_publishing_to_reading_the_feedback(browser, server, pristine_course):
    instructor, student = server.instructor(pristine_course), server.account("simulated")

    def pgmlab(*arguments, check=True):
        return instructor.run("pgmlab", *arguments, check=check).stdout

    for name, settings in STUDENT_SETTINGS.items():
        path = server.python.parents[1] / "etc/jupyter" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(settings))
    pgmlab("release", "ex03", "--publish")
    with jupyter(browser, student, "jupyterlab") as lab:
        fetch_answer_validate_submit(lab, student)

        assert "1 new" in pgmlab("collect", "ex03")
        pgmlab("grade", "ex03", "--workers", "1")
        assert "Marking is unfinished" in pgmlab("return", "ex03", check=False)
        with jupyter(browser, instructor, "pgmlab", "mark", "ex03") as marking:
            mark_by_keyboard(marking)
        assert f"Next: pgmlab return {EX03}" in pgmlab("status")
        assert "to 1 student." in pgmlab("return", "ex03")

        read_feedback(lab)

    pgmlab("export", "--out", "marks.csv")
    (row,) = read_csv(instructor.cwd / "marks.csv")
    assert (row["student"], row["status"], float(row["score"])) == (student.name, "graded", 3)
