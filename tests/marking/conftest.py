import shutil

import pytest

from pgmlab.course.folder import Course
from tests.marking import classroom
from tests.marking.hosting import PATIENCE, answer_id, hosting, settle


@pytest.fixture(scope="session")
def graded_week(tmp_path_factory):
    return classroom.build(tmp_path_factory.mktemp("week") / "course")


@pytest.fixture
def week(graded_week, tmp_path):
    return Course(shutil.copytree(graded_week.root, tmp_path / "course"))


@pytest.fixture(params=[0, pytest.param(0.15, marks=pytest.mark.long)], ids=["fast", "delayed"])
def open_page(request, week, browser):
    """Opens the marking page in a new tab. No page may raise an error or break its own policy."""
    faults = []

    def open_page(student=None, cell="proof", marker="ann"):
        page = context.new_page()
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        place = answer_id(week, student, cell) if student else ""
        page.goto(f"/prefix/{marker}/{classroom.WEEK}?question={classroom.WEEK}/{cell}#{place}")
        return settle(page)

    with hosting(week, request.param) as address:
        context = browser.new_context(base_url=address, viewport={"width": 1280, "height": 800})
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: faults.append(error.error))
        yield open_page
        context.close()
    assert not faults
