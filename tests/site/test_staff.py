import io
import re
import zipfile

import pytest

from pgmlab.record.accounts import Role
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.marking_requests import regrade_requests, reply_to_request
from pgmlab.workflow.status import Step, overview
from tests import support
from tests.site.course_site import Person, rows_of, write_assignment
from tests.support import wait_for


def sheet(text):
    return io.BytesIO(text.encode()), "list.csv"


@pytest.mark.long
def test_the_instructor_runs_a_week_without_a_terminal(site):
    name, instructor = write_assignment(site.course, "whole_week"), site.person(Role.INSTRUCTOR)
    here = f"/staff/assignments/{name}"

    def next_step():
        return overview(site.course, [name])[0].next_step

    people = "username;first name;last name;group\nada;Ada;A;g1\nben;Ben;B;g1\ncy;Cy;C;g2\n"
    assert "3 new" in instructor.post("/staff/people/class-list", file=sheet(people)).text
    tokens = {
        row["id"]: row["token"] for row in rows_of(instructor.post("/staff/people/links").text)
    }
    ada, ben, cy = (Person(site.app, id_, tokens[id_]) for id_ in ("ada", "ben", "cy"))
    assert "g1: ada, ben" in instructor.post(f"{here}/groups", file=sheet(people)).text
    instructor.post(f"{here}/publish", where="site")
    instructor.post(f"{here}/due", date="2099-01-15 18:00", zone="Europe/Paris")
    instructor.post(f"{here}/due", date="2099-01-20 18:00", student="ben")
    assert instructor.post(f"{here}/close", date="2099-01-01").status_code == 400
    assert "It closes Sunday 25 January" in instructor.post(f"{here}/close", date="2099-01-25").text
    assert "2099-01-20T17:00:00+00:00" in ada.page("/") and "2099-01-15T17:00" in cy.page("/")
    assert next_step() is Step.WAIT

    ada.hand_in(name, site.work(name, why="Because."))
    cy.hand_in(name, site.work(name, why="No idea."))
    site.card(ada, name)
    assert "Next: mark the written answers" in instructor.page(here)
    support.give_mark(site.course, "ada", "why", 1.5, "Nearly there.", name=name)
    returned = instructor.post(f"{here}/return").text
    assert "returned to 2 students" in returned and "and marked: cy" in returned
    assert "4.5 / 5" in ben.page("/") and "/ 5" not in cy.page("/")
    assert "Nearly there." in ben.page(f"/assignments/{name}/feedback/{name}")
    marks = {row["student"]: row["score"] for row in rows_of(instructor.page(f"{here}/marks.csv"))}
    assert (marks["ada"], marks["ben"], marks["cy"]) == ("4.5", "4.5", "3")

    ben.post(f"/assignments/{name}/requests", question=f"{name}/why", text="Look at line 2.")
    assert "1 regrade request" in site.person(Role.MARKER).page("/staff")
    support.give_mark(site.course, "ada", "why", 2, "Right after all.", name=name)
    with open_gradebook(site.course) as gradebook:
        (asked,) = regrade_requests(gradebook, assignment=name)
        reply_to_request(gradebook, asked.id, "max", "You are right.")
    assert re.search(r"(?s)5 / 5.*You are right\.", ada.page(f"/assignments/{name}"))
    assert "Right after all." in ada.page(f"/assignments/{name}/feedback/{name}")

    support.give_mark(site.course, "cy", "why", 0, name=name)
    assert next_step() is Step.RETURN
    instructor.post(f"{here}/return")
    assert next_step() is Step.REPORT


def test_a_corrected_assignment_is_published_and_graded_again_from_its_page(site):
    name, student, instructor = site.published(), site.person(), site.person(Role.INSTRUCTOR)
    here = f"/staff/assignments/{name}"
    student.hand_in(name, site.work(name, "return abs(2 * x)"))
    assert site.card(student, name).score == 1
    source = site.course.source(name) / f"{name}.ipynb"
    source.write_text(source.read_text().replace("(-21) == -42", "(21) == 42"))
    (site.course.source(name) / "data.csv").write_text("1,2")
    assert "Next: publish it again" in instructor.page(here)
    instructor.post(f"{here}/publish")
    (site.course.release(name) / "left by accident.txt").write_text("the answers")
    packed = zipfile.ZipFile(io.BytesIO(student.browser.get(f"/assignments/{name}/download").data))
    assert sorted(packed.namelist()) == [f"{name}/data.csv", f"{name}/{name}.ipynb"]
    instructor.post(f"{here}/grade")
    wait_for(lambda: name in site.state.regrading.ended)
    assert "graded 1 submission" in instructor.page(here) and site.card(student, name).score == 3
