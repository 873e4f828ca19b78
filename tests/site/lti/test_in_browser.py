"""The real server and a real browser, with the platform on another site than ours."""

import pytest
from playwright.sync_api import expect

from tests import support
from tests.site.course_site import serving
from tests.site.lti.conftest import STUDENTS, WEEK
from tests.site.lti.platform import TEACHER, running_platform
from tests.support import wait_for

pytestmark = pytest.mark.long
WAIT = 180_000  # milliseconds


def test_from_the_platforms_frame_to_its_gradebook(course, browser, tmp_path):
    def visit(sub, hint):
        page = browser.new_context().new_page()
        page.context.set_default_timeout(WAIT)
        page.goto(f"{platform.url}/course/{sub}/{hint}")
        return page, page.frame_locator("iframe")

    def open_window(sub):
        page, frame = visit(sub, WEEK)
        page.screenshot(path=tmp_path / "framed.png")
        with page.context.expect_page() as opened:
            frame.get_by_role("link", name="Open the course site").click()
        return opened.value

    def shows(page, text):
        expect(page.locator("body")).to_contain_text(text, timeout=WAIT)

    with running_platform("localhost") as platform, serving(course) as site:
        given = platform.install(site.url)
        options = [f"--{key.replace('_', '-')}={value}" for key, value in given.items()]
        support.run("pgmlab", "lti", *options, cwd=course.root)
        platform.enrol("teacher", "teacher@uni.example", TEACHER)
        for id_ in STUDENTS:
            platform.enrol(f"u-{id_}", f"{id_}@{'home' if id_ == 'cyd' else 'uni'}.example")

        page, frame = visit("teacher", "pick")
        shows(frame, "Choose an assignment")
        assert not page.context.cookies()  # the browser has refused the frame's
        page.screenshot(path=tmp_path / "picking.png")
        frame.get_by_role("button", name=WEEK).click()
        shows(frame, f"Added {WEEK}")
        platform.columns[0]["scoreMaximum"] = 100

        ada = open_window("u-ada")
        shows(ada, "ada Sign out")
        assert ada.url == f"{site.url}/assignments/{WEEK}"
        shows(open_window("u-cyd"), "Waiting for the instructor")

        teacher = open_window("teacher")
        teacher.get_by_label("The class may see the answers now").check()
        teacher.get_by_role("button", name="Return the feedback").click()
        shows(teacher, "The learning platform took")
        wait_for(lambda: platform.scores == [{"u-ada": 100, "u-bob": 0}])
        teacher.screenshot(path=tmp_path / "returned.png")
        teacher.get_by_role("link", name="Platform (1 waiting)").click()
        teacher.get_by_label("Who they are here").fill("cyd")
        teacher.screenshot(path=tmp_path / "waiting.png", full_page=True)
        teacher.get_by_role("button", name="Match", exact=True).click()
        shows(teacher, "0 waiting for you")

        support.give_mark(course, "ada", "why", 1.5, name=WEEK)
        assert "NOT SENT" not in support.run("pgmlab", "return", WEEK, cwd=course.root).stdout
        assert platform.scores == [{"u-ada": 90, "u-bob": 0, "u-cyd": 80}]
