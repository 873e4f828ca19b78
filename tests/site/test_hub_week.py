"""A week in Chromium and JupyterLab, on a hub that is installed as docs/jupyterhub.md says."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from pgmlab.course.folder import Course
from tests import support
from tests.site.hub_guide import Guide, borrowing_environment
from tests.site.test_behind_proxy import KERNEL_IS_IDLE, NOTEBOOK, PATIENCE, download_and_answer
from tests.support import EX03, wait_for

pytestmark = pytest.mark.long
# The environments are made beforehand, and the proxy is installed already.
PRELUDE = """set -eu
python3() { test "$1 $2" = "-m venv" && test -d "$3"; }
npm() { eval command -v "\\${$#}"; }
"""
# With nowhere to get a package from, pip can only check the borrowed ones, never replace them.
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "PIP_NO_BUILD_ISOLATION": "0"}


@pytest.fixture
def guide(browser, tmp_path):
    guide, home = Guide(tmp_path), tmp_path / "home/pgm"
    for folder in (tmp_path / "opt/hub", home / "venv"):
        borrowing_environment(folder)
    (home / "pgmlab").symlink_to(support.REPOSITORY)
    *installing, start = guide.blocks("sh")
    for commands in installing:
        environment = OFFLINE | {"HOME": str(home), "PATH": os.environ["PATH"]}
        subprocess.run(["bash", "-c", PRELUDE + commands], env=environment, cwd=home, check=True)
    assert list(home.glob("venv/lib/*/site-packages/pgmlab/_course/source"))
    assert not list(tmp_path.glob("opt/hub/lib/*/site-packages/*pgmlab*"))
    with (home / "course/course.toml").open("a") as settings:
        settings.writelines(guide.blocks("toml"))
    with guide.hub(["bash", "-c", start]):
        yield guide


def test_sign_in_fetch_hand_in_mark_and_read_the_feedback(guide, browser, tmp_path):
    course, path = Course(tmp_path / "home/pgm/course"), tmp_path / "downloads" / NOTEBOOK
    expect.set_options(timeout=PATIENCE)

    def signed_in(name):
        page = browser.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(f"{guide.site}/")
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(guide.password)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{guide.site}/**")
        return page

    def do(command):
        student.evaluate("async (name) => { await jupyterapp.commands.execute(name); }", command)

    student = signed_in("ada")
    download_and_answer(student, course, path, interpretation="Ada sees a local optimum.")
    student.get_by_role("navigation").get_by_role("link", name="JupyterLab").click()
    student.locator(".jp-Launcher").wait_for(timeout=3 * PATIENCE)
    with student.expect_file_chooser() as choosing:
        student.get_by_title("Upload Files").first.click()
    choosing.value.set_files(path)
    student.locator(".jp-DirListing-item", has_text=NOTEBOOK).dblclick()
    student.wait_for_function(KERNEL_IS_IDLE)
    student.evaluate(
        """() => { const notebook = jupyterapp.shell.currentWidget.content;
            notebook.activeCellIndex = notebook.widgets.length - 1; }"""
    )
    for command in ("notebook:run-cell", "docmanager:save"):
        do(command)
    student.keyboard.press("Control+Enter")
    output = student.locator(".jp-Cell", has_text="Hand in: run this").locator(".jp-OutputArea")
    for words in ("All your attempts", "This attempt counts.", "Passed"):
        expect(output).to_contain_text(words)
    student.goto("about:blank")

    wait_for(lambda: support.scorecard_of(course, "ada").status == "needs_marking")
    marker = signed_in("max")
    marker.get_by_role("link", name=EX03).first.click()
    while support.scorecard_of(course, "ada").status != "graded":
        expect(marker.locator("body")).to_have_attribute("aria-busy", "false")
        marker.locator("#score").fill("1")
        marker.keyboard.press("Enter")
        expect(marker.locator("#history")).to_contain_text("max")
        marker.get_by_role("button", name="Next waiting").click()

    instructor = signed_in("teacher")
    instructor.get_by_role("link", name=EX03).click()
    instructor.get_by_label("The class may see the answers now").check()
    instructor.get_by_role("button", name="Return the feedback").click()
    expect(instructor.get_by_role("status")).to_contain_text("The feedback is returned")

    student.goto(f"{guide.site}/assignments/{EX03}")
    expect(student.locator(".score")).to_have_text("11 / 12")
    student.get_by_role("link", name="Read your feedback").click()
    expect(student.locator("body")).to_contain_text("Ada sees a local optimum.")
    student.go_back()
    student.get_by_role("button", name="Sign out").click()
    student.get_by_role("link", name="log out of JupyterHub").click()
    student.goto(f"{guide.site}/")
    expect(student.get_by_label("Username")).to_be_visible()
    for page in (student, marker, instructor):
        page.close()
