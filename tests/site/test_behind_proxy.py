"""A week in Chromium and JupyterLab, through nginx as docs/site-server.md sets it up."""

import contextlib
import os
import re
import secrets
import shutil
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.judge.model_answers import model_answers
from pgmlab.record.accounts import Role
from pgmlab.workflow.due_dates import set_due
from pgmlab.workflow.publishing import publish_on_site
from tests import support
from tests.notebooks import RIGHT_M_STEP, WRONG_M_STEP
from tests.site.course_site import new_token, serving
from tests.support import EX03, wait_for

pytestmark = pytest.mark.long
PATIENCE = 180_000  # milliseconds, for a busy machine
NOTEBOOK = f"{EX03}.ipynb"
# A function: Playwright would `eval` an expression at each poll, which a page's policy may forbid.
KERNEL_IS_IDLE = """() =>
    window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == "idle"
"""
MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script>"


def from_the_docs(language, replacements):
    page = (support.REPOSITORY / "docs" / "site-server.md").read_text()
    text = re.search(rf"(?s)```{language}\n(.*?)```", page)[1]
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


@contextlib.contextmanager
def started(command, home, **options):
    with (home / f"{Path(command[0]).name}.log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(120)


@pytest.fixture(scope="module")
def served(pristine_course, tmp_path_factory):
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not (nginx and shutil.which("openssl") and shutil.which("sqlite3")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "It needs nginx, openssl and sqlite3"
        )
    home = tmp_path_factory.mktemp("server")
    course = Course(shutil.copytree(pristine_course.root, home / "course"))
    publish_on_site(course, [EX03])
    set_due(course, EX03, "2099-01-15 18:00", timezone="Europe/Paris")
    certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    certificate += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    certificate += " -keyout privkey.pem -out fullchain.pem"
    subprocess.run(certificate.split(), cwd=home, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as reserved, contextlib.ExitStack() as stack:
        host = f"127.0.0.1:{reserved.getsockname()[1]}"
        (course.root / "course.toml").write_text(
            from_the_docs("toml", {"courses.example.edu": host})
        )
        site = stack.enter_context(serving(course))
        changes = {"443": host, "/etc/ssl/pgm": home}
        server = from_the_docs(
            "nginx", changes | {"http://127.0.0.1:8000": site.url[: -len("/pgm")]}
        )
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {home}/{kind};" for kind in kinds)
        (home / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {home}/nginx.pid; events {{}}\n"
            f"http {{ access_log {home}/access.log; {scratch}\n{server}}}"
        )
        reserved.close()
        stack.enter_context(started([nginx, "-e", "stderr", "-c", home / "nginx.conf"], home))
        wait_for((home / "nginx.pid").exists)
        yield SimpleNamespace(course=course, home=home, url=f"https://{host}/pgm", site=site)


@pytest.fixture
def open_as(served, browser):
    """A signed-in page. None may load from elsewhere, break its policy, or raise an error."""
    faults, contexts = [], []
    expect.set_options(timeout=PATIENCE)

    def is_error(said):
        """Chromium itself asks for an icon where a page, such as the feedback, names none."""
        return said.type == "error" and not said.location["url"].endswith("/favicon.ico")

    def open_as(id_, role=Role.STUDENT, **options):
        contexts.append(browser.new_context(ignore_https_errors=True, **options))
        contexts[-1].set_default_timeout(PATIENCE)
        page = contexts[-1].new_page()
        ours = (f"{served.url}/", "data:")
        page.on("request", lambda asked: asked.url.startswith(ours) or faults.append(asked.url))
        page.on("console", lambda said: is_error(said) and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.token = new_token(served.course, id_, role)
        page.goto(f"{served.url}/signin?token={page.token}")
        return page

    yield open_as
    for context in contexts:
        context.close()
    assert not faults


def download_and_answer(page, course, path, **answers):
    page.get_by_role("link", name=EX03).click()
    page.wait_for_url(f"**/assignments/{EX03}")  # and its script, which a download would cut off
    with page.expect_download() as coming:
        page.get_by_role("link", name="Download the assignment").click()
    coming.value.save_as(path)
    texts = {
        cell: t for (_, cell), t in model_answers(read_source(course, EX03).assignment).items()
    }
    del texts["student_id"]
    answer(path, **texts | answers)


def answer(path, **answers):
    def fill_in(cells):
        for name, text in answers.items():
            support.cell_named(cells, name)["source"] = text

    support.edit_notebook(path, fill_in)


def drop(page, path):
    script = """([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        document.querySelector(".drop").dispatchEvent(
            new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
    }"""
    page.evaluate(script, [path.name, path.read_text()])
    page.keyboard.press("Enter")


def test_the_cell_hands_in_from_jupyterlab_but_not_by_run_all_or_unsaved(served, open_as, tmp_path):
    site = open_as("lin")
    download_and_answer(site, served.course, tmp_path / "work" / NOTEBOOK, m_step=WRONG_M_STEP)
    token, home = secrets.token_hex(), tmp_path
    environment = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment |= {"JUPYTER_TOKEN": token, "SSL_CERT_FILE": str(served.home / "fullchain.pem")}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
    ]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = support.command("jupyter-lab", *options)
    with started(command, home, cwd=home / "work", env=os.environ | environment) as process:
        port = support.jupyter_port(process, home)
        lab = site.context.new_page()
        lab.goto(f"http://127.0.0.1:{port}/lab/tree/{NOTEBOOK}?token={token}")
        lab.wait_for_function(KERNEL_IS_IDLE)
        output = lab.locator(".jp-Cell", has_text="Hand in: run this cell").locator(
            ".jp-OutputArea"
        )

        def do(command):
            lab.evaluate("async (name) => { await jupyterapp.commands.execute(name); }", command)

        for _ in range(2):
            do("notebook:run-all-cells")
            do("docmanager:save")
        expect(output).to_contain_text("Nothing was sent")
        assert not served.course.submitted("lin", EX03).exists()

        do("notebook:run-all-cells")
        lab.evaluate(
            """(text) => jupyterapp.shell.currentWidget.content.widgets
                .find((cell) => cell.model.id == "m_step").model.sharedModel.setSource(text)""",
            RIGHT_M_STEP,
        )
        do("notebook:run-cell")
        expect(output).to_contain_text("has not been saved")
        do("docmanager:save")
        lab.keyboard.press("Control+Enter")
        lab.locator(".jp-Stdin-input").fill(f"{served.url}/signin?token={site.token}")
        lab.keyboard.press("Enter")
        expect(output).to_contain_text("All your attempts")
        expect(output).to_contain_text("This attempt counts.")
        expect(output).to_contain_text("Passed")
        expect(output).not_to_contain_text("Failed")
        do("docmanager:save")
        lab.close()
    saved = (home / "work" / NOTEBOOK).read_text()
    assert "SHA-256" in saved and site.token not in saved
    site.reload()
    expect(site.get_by_role("link", name=re.compile("^Attempt"))).to_have_count(1)


def test_a_students_and_a_markers_week(served, open_as, tmp_path):
    course, path = served.course, tmp_path / NOTEBOOK
    phone = {"viewport": {"width": 360, "height": 700}, "timezone_id": "Asia/Tokyo"}
    student = open_as("ada", **phone)
    (cookie,) = student.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, "/pgm")
    expect(student.locator("time")).to_contain_text(re.compile("16 Jan 2099.*02:00"))
    written = f"Ada says that it is a local optimum. {MARKUP}"
    download_and_answer(student, course, path, m_step=WRONG_M_STEP, interpretation=written)
    assert "student_id = 'ada'" in path.read_text()
    drop(student, path)
    expect(student.locator("#verdicts .verdict.bad")).to_have_count(1)
    assert student.evaluate("document.documentElement.scrollWidth") <= 360
    answer(path, m_step=RIGHT_M_STEP)
    student.get_by_role("link", name=f"← {EX03}").click()
    student.locator("input[type=file]").set_input_files(path)
    student.get_by_role("button", name="Hand in").click()
    expect(student.locator("#verdicts .verdict.good")).to_have_count(4)

    def automatic_mark():
        card = support.scorecard_of(course, "ada")
        return not card.cause and card.cells[f"{EX03}/test_new_means"].score

    wait_for(automatic_mark)
    marker = open_as("max", Role.MARKER)
    marker.get_by_role("link", name=EX03).first.click()

    def give(score):
        marker.locator("#score").fill(score)
        marker.keyboard.press("Enter")

    while support.scorecard_of(course, "ada").status != "graded":
        expect(marker.locator("body")).to_have_attribute("aria-busy", "false")
        give("1")
        expect(marker.locator("#history")).to_contain_text("max")
        marker.get_by_role("button", name="Next waiting").click()

    instructor = open_as("prof", Role.INSTRUCTOR)
    instructor.get_by_role("link", name=EX03).click()
    instructor.get_by_label("The class may see the answers now").check()
    instructor.get_by_role("button", name="Return the feedback").click()
    expect(instructor.get_by_role("status")).to_contain_text("The feedback is returned")

    student.goto(f"{served.url}/assignments/{EX03}")
    score = support.scorecard_of(course, "ada").score
    expect(student.locator(".score")).to_have_text(f"{score:g} / 12")
    student.get_by_role("link", name="Read your feedback").click()
    expect(student.locator("body")).to_contain_text("Ada says that")
    student.go_back()
    student.get_by_text("Ask for one criterion").click()
    student.get_by_label("Criterion").select_option(f"{EX03}/interpretation")
    student.get_by_label("What should be looked at").fill(f"I named restarts. {MARKUP}")
    student.get_by_role("button", name="Send the request").click()
    expect(student.get_by_text("There is no reply yet")).to_be_visible()

    marker.reload()
    marker.get_by_role("button", name="Regrade requests: 1").click()
    if (elsewhere := marker.locator(".request.elsewhere a")).count():
        elsewhere.click()
    expect(marker.locator("#work")).to_contain_text("Ada says that")
    give("2")
    marker.get_by_label("Reply, which the student reads").fill("So you did.")
    marker.get_by_role("button", name="Send the reply").click()
    expect(marker.locator("#requests")).to_contain_text("max replied")
    student.reload()
    expect(student.locator(".request")).to_contain_text("So you did.")
    expect(student.locator(".score")).to_have_text(f"{score + 1:g} / 12")

    logs = [served.site.log, served.home / "access.log", served.home / "nginx.log"]
    assert "/pgm/assignments" in logs[1].read_text()
    assert not any("pgm_" in log.read_text() for log in logs)


def test_a_backup_of_the_running_site_can_be_restored(served, tmp_path):
    files = support.files_of(read_source(served.course, EX03).assignment, "kim")
    receipt = requests.post(
        f"{served.url}/api/attempts/{EX03}",
        files=[("file", pair) for pair in files.items()],
        headers={"Authorization": f"Bearer {new_token(served.course, 'kim')}"},
        verify=served.home / "fullchain.pem",
        timeout=120,
    ).json()
    places = {"/var/backups/pgm": tmp_path / "backups", "/srv/pgm/course": served.course.root}
    subprocess.run(["sh", "-c", from_the_docs("sh", places)], check=True)
    (backup,) = (tmp_path / "backups").iterdir()
    shutil.unpack_archive(backup / "files.tar.gz", tmp_path / "restored")
    shutil.copy(backup / "gradebook.db", tmp_path / "restored")
    restored = Course(tmp_path / "restored")
    (kept,) = restored.root.glob(f"attempts/{receipt['id']}-*/{NOTEBOOK}")
    assert kept.read_bytes() == files[NOTEBOOK] and not support.grade(restored).faults
    assert support.scorecard_of(restored, "kim").status != "not_graded"
