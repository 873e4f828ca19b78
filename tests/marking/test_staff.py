"""Several markers: who is given which answer, who gave each mark, and what each may see."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from pgmlab.errors import UserError
from pgmlab.marking.numbers import typed_points
from pgmlab.marking.web import respond
from pgmlab.record import leases
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.history import Way, history, marker_of
from pgmlab.record.marking_requests import ask_for_regrade
from pgmlab.record.tables.people import members
from pgmlab.workflow.release import release
from tests import support
from tests.marking.classroom import PROVERS, WEEK, cell_of, edit_proof
from tests.marking.hosting import Tab, answer_id, host_of

ONE, TWO = PROVERS[:2]
PROOF = f"{WEEK}/proof"


def text_of(html):
    return " ".join(re.sub(r"<[^>]+>", "", html).split())


def item(tab, number):
    return re.findall(r'id="item-(\d+)"', tab.shown["parts"]["rubric"])[number - 1]


def changes_of(course, student):
    with open_gradebook(course) as gradebook:
        return history(gradebook, WEEK)[PROOF, student]


@pytest.mark.parametrize(
    ("typed", "points"), [("0,5", 0.5), (" .5 ", 0.5), ("2.", 2), ("−1,25", -1.25), ("", None)]
)
def test_points_are_read_as_people_type_them(typed, points):
    assert typed_points(typed) == points


@pytest.mark.parametrize("typed", ["two", "1,2,3", "1 2", "nan", "1e1", "1_0", "-", "1/2"])
def test_what_is_no_plain_number_is_refused(typed):
    with pytest.raises(UserError, match="not a number"):
        typed_points(typed)


def test_markers_who_work_at_once_are_never_given_the_same_answer(week):
    def mark_all(name):
        tab, given = Tab(week, name), []
        while tab.shown["score"] == "":
            given.append(tab.shown["answer"])
            assert not tab.send("full")["refused"]
            tab.send(move="waiting")
        return given

    with ThreadPoolExecutor(3) as pool:
        given = [answer for some in pool.map(mark_all, ["ann", "bob", "cy"]) for answer in some]
    assert len(given) == len(set(given)) == 10


def test_an_answer_is_free_again_once_its_page_is_closed_or_silent(week, monkeypatch):
    ann = Tab(week, "ann")
    first = ann.shown["answer"]
    bob = Tab(week, "bob")
    assert bob.shown["answer"] != first != bob.send(move="previous")["answer"]
    ann.send(load=2)  # a reload, after which the old page's goodbye arrives
    ann.send("leave", load=1)
    assert Tab(week, "cy").shown["answer"] != first
    ann.send("leave", load=2)
    assert Tab(week, "di").shown["answer"] == first
    later = leases.utc_now() + timedelta(minutes=6)
    monkeypatch.setattr(leases, "utc_now", lambda: later)
    assert Tab(week, "ed").shown["answer"] == first


def test_every_change_keeps_its_author(week, monkeypatch):
    ann = Tab(week, "ann", open=answer_id(week, ONE))
    ann.send("toggle", item=item(ann, 2))
    bob = Tab(week, "bob", open=answer_id(week, ONE))
    bob.send("comment", comment="Neat.")
    bob.send("nothing")
    bob.send("undo")
    bob.send("points", item=item(bob, 2), was="2", points="1,5")
    monkeypatch.setenv("PGMLAB_MARKER", "cy")
    edit_proof(week, "(2) Applies", "(3) Applies")
    release(week, [WEEK])
    changes = changes_of(week, ONE)
    assert [(*change.author, change.score) for change in changes] == [
        ("ann", Way.PAGE, 2),
        ("bob", Way.PAGE, 2),
        ("bob", Way.PAGE, 0),
        ("bob", Way.UNDO, 2),
        ("bob", Way.RUBRIC, 1.5),
        ("cy", Way.RUBRIC, 3),
    ]
    assert marker_of(changes) == "ann"
    parts = ann.send()["parts"]
    assert "3 / 4 by ann" in text_of(parts["rubric"]) and "bob (undo)" in text_of(parts["history"])


def test_only_an_instructor_sees_each_markers_count_and_mean(week):
    for name, scores in (("ann", ["1", "2"]), ("bob", ["4"])):
        tab = Tab(week, name)
        for score in scores:
            tab.send("score", score=score, comment="")
            tab.send(move="waiting")
    tab.send("blanks", comment="")
    path = f"{WEEK}/progress"
    assert respond(week, host_of("ann"), "GET", path, {}, b"").status == 403
    page = respond(week, host_of("cy", is_instructor=True), "GET", path, {}, b"").body.decode()
    assert "proof 4 7 of 10 2.33 2, mean 1.50 1, mean 4.00" in text_of(page)


def test_a_failure_on_a_question_that_has_changed_waits_for_a_person(week):
    def reword(cells):
        cells[0]["source"] = '"""Triple it."""\n' + cells[0]["source"].replace("2 * x", "3 * x")
        cells[1]["source"] = "assert double(3) == 9"

    support.edit_notebook(week.source_notebooks(WEEK)[0], reword)
    release(week, [WEEK])
    support.grade(week, WEEK, includes={ONE}.__contains__)
    assert cell_of(week, ONE, "test_double").score is None
    tab = Tab(week, "ann", "test_double")
    assert "This question has changed" in tab.shown["parts"]["rubric"]
    tab.send("full")
    assert cell_of(week, ONE, "test_double").score == 2
    tab.send("undo")
    assert cell_of(week, ONE, "test_double").is_waiting


def test_a_group_is_named_with_its_members_and_any_of_them_may_ask(week):
    with open_gradebook(week) as gradebook:
        gradebook.update_or_create_student("partner", first_name="Simulated", last_name="Partner")
        for student in (ONE, "partner"):
            row = {"assignment": WEEK, "student": student, "group_name": "Team A"}
            gradebook.db.execute(members.insert(), row)
        ask_for_regrade(gradebook, WEEK, PROOF, "partner", "Look again.")
    ann, bob = (Tab(week, name, open="request-1") for name in ("ann", "bob"))
    assert f"Team A – Simulated Partner (partner), {ONE}" in text_of(ann.shown["parts"]["work"])
    assert not ann.send("reply", request="1", text="It stands.")["refused"]
    late = bob.send("reply", request="1", text="Agreed.")
    assert late["refused"] and "It stands." in late["parts"]["requests"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "nothing_like_it", b"", 400),
        ("GET", f"{WEEK}/other.js", b"", 404),
        ("GET", f"{WEEK}/files/x/y", b"", 400),
        ("POST", WEEK, b"[", 400),
        ("POST", WEEK, b"{}", 400),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(graded_week, method, path, body, status):
    assert respond(graded_week, host_of("ann"), method, path, {}, body).status == status
