"""Every route, as a stranger, another student, a marker and the instructor."""

import io
from types import SimpleNamespace

import pytest
from flask import url_for

from pgmlab.record import publications
from pgmlab.record.accounts import Role
from pgmlab.record.gradebook import open_gradebook
from pgmlab.site.app import create_app
from pgmlab.workflow.give_back import give_back
from tests import support
from tests.site.course_site import HIDDEN_TEST, SOLUTION, write_assignment

ANYONE = {"stranger", "owner", "other", "marker", "instructor"}
STUDENTS, OWNER = {"owner", "other"}, {"owner"}
STAFF, INSTRUCTOR = {"marker", "instructor"}, {"instructor"}
# Who gets in, where the address names the owner's returned work. A new route needs its line here.
RULES = {
    "static": ANYONE,
    "signin.with_token": ANYONE,
    "signin.sign_out": ANYONE - {"stranger"},
    "signin.notebook_token": STUDENTS,
    "hub.callback": ANYONE,
    "lti.keys": ANYONE,
    "lti.canvas_settings": ANYONE,
    "lti.login": ANYONE,
    "lti.launch": ANYONE,
    "lti_people.everyone": INSTRUCTOR,
    "lti_people.fetch_class_list": INSTRUCTOR,
    "lti_people.match": INSTRUCTOR,
    "student.home": ANYONE,
    "student.math_style": ANYONE,
    "student.assignment": STUDENTS,
    "student.download": STUDENTS,
    "student.hand_in": STUDENTS,
    "student.attempt": OWNER,
    "student.attempt_file": OWNER,
    "student.choose_attempt": OWNER,
    "student.feedback": OWNER,
    "student.ask_again": OWNER,
    "api.assignment": STUDENTS,
    "api.hand_in": STUDENTS,
    "api.attempt": OWNER,
    "api.choose_attempt": OWNER,
    "marking.page": STAFF,
    "staff.home": STAFF,
    "staff.assignment": INSTRUCTOR,
    "staff.publish": INSTRUCTOR,
    "staff.set_due": INSTRUCTOR,
    "staff.set_closing": INSTRUCTOR,
    "staff.set_groups": INSTRUCTOR,
    "staff.grade": INSTRUCTOR,
    "staff.return_feedback": INSTRUCTOR,
    "staff.report": INSTRUCTOR,
    "staff.similar": INSTRUCTOR,
    "staff.export": INSTRUCTOR,
    "staff.export_into": INSTRUCTOR,
    "staff.work": INSTRUCTOR,
    "staff.feedback": INSTRUCTOR,
    "staff.attempt_file": INSTRUCTOR,
    "staff.accept": INSTRUCTOR,
    "term.own_grade": STUDENTS,
    "term.overview": INSTRUCTOR,
    "term.grade": INSTRUCTOR,
    "term.download": INSTRUCTOR,
    "term.save_rules": INSTRUCTOR,
    "term.exempt": INSTRUCTOR,
    "term.import_marks": INSTRUCTOR,
    "term.return_paper": INSTRUCTOR,
    "term.next_term": INSTRUCTOR,
    "people.everyone": INSTRUCTOR,
    "people.add_class_list": INSTRUCTOR,
    "people.new_links": INSTRUCTOR,
    "people.change_access": INSTRUCTOR,
}
OWNERS_WORDS = "the-owners-own-words"
SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def scene(running):
    name, people = running.published(), {who: running.person() for who in STUDENTS}
    people |= {"marker": running.person(Role.MARKER), "instructor": running.person(Role.INSTRUCTOR)}
    files = running.work(name, f"raise ValueError('{SCRIPT}')", why=f"{OWNERS_WORDS} {SCRIPT}")
    attempt = people["owner"].hand_in(name, files | {"<img src=x onerror=alert(1)>.html": b"<p>"})
    running.card(people["owner"], name)
    support.give_mark(running.course, people["owner"].id, "why", 1, name=name)
    give_back(running.course, name)
    people["owner"].post(f"/assignments/{name}/requests", question=f"{name}/why", text=SCRIPT)
    values = {"name": name, "notebook": name, "file": f"{name}.ipynb", "path": name}
    values |= {"id_": attempt["id"], "student": people["owner"].id, "filename": "site.css"}
    return SimpleNamespace(app=running.app, name=name, people=people, values=values)


def requests_to(app, **values):
    for rule in app.url_map.iter_rules():
        with app.test_request_context():
            path = url_for(rule.endpoint, **{key: values[key] for key in rule.arguments})
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
            yield rule, method, path


def ask(scene, who, method, path):
    if who == "stranger":
        return scene.app.test_client().open(path, method=method)
    return scene.people[who].program.open(path, method=method)


def test_every_route_has_a_stated_rule(scene):
    assert {rule.endpoint for rule in scene.app.url_map.iter_rules()} == RULES.keys()


@pytest.mark.parametrize("who", sorted(ANYONE))
def test_each_route_lets_in_just_those_whom_it_is_for(scene, who):
    for rule, method, path in requests_to(scene.app, **scene.values):
        reply = ask(scene, who, method, path)
        is_refused = reply.status_code in (401, 403, 404)
        assert is_refused == (who not in RULES[rule.endpoint]), (method, path, reply.status)
        assert reply.status_code < 500, (method, path, reply.text)
        if who in ("stranger", "other"):
            assert OWNERS_WORDS not in reply.text and scene.people["owner"].id not in reply.text
        if who not in STAFF:
            assert SOLUTION not in reply.text and HIDDEN_TEST not in reply.text, path


def test_a_route_with_no_rule_is_refused_to_everyone(running, scene):
    app = create_app(running.state)
    app.add_url_rule("/forgotten", "forgotten", lambda: "secret")
    token = scene.people["instructor"].token
    assert app.test_client().get("/forgotten").status_code == 401
    reply = app.test_client().get("/forgotten", headers={"Authorization": f"Bearer {token}"})
    assert reply.status_code == 403


def test_no_form_works_without_its_csrf_token(scene):
    for rule, method, path in requests_to(scene.app, **scene.values):
        if method == "POST" and not rule.endpoint.startswith("lti."):  # a platform posts those
            who = min(RULES[rule.endpoint] - {"stranger"})
            reply = scene.people[who].browser.post(path)
            assert (reply.status_code, "out of date" in reply.text) == (400, True), path


def test_what_a_student_wrote_is_never_served_as_live_markup(scene):
    for rule, method, path in requests_to(scene.app, **scene.values):
        if method == "GET":
            who = "owner" if "owner" in RULES[rule.endpoint] else "instructor"
            reply = ask(scene, who, method, path)
            assert reply.headers["X-Content-Type-Options"] == "nosniff"
            assert "default-src 'none'" in reply.headers["Content-Security-Policy"], path
            if "attachment" in reply.headers.get("Content-Disposition", ""):
                assert reply.mimetype == "application/octet-stream"
            elif reply.mimetype == "text/html":
                assert SCRIPT not in reply.text and "<img src=x" not in reply.text, path


def test_an_unpublished_assignment_looks_like_none_at_all(site, scene):
    never, withdrawn = write_assignment(site.course, "secret_exam"), site.published()
    student = site.person()
    attempt = student.hand_in(withdrawn, site.work(withdrawn))
    with open_gradebook(site.course) as gradebook:
        publications.set_on_site(gradebook, withdrawn, False)
    for name in (never, withdrawn, "nothing"):
        values = scene.values | {"name": name, "notebook": name, "id_": attempt["id"]}
        for rule, method, path in requests_to(site.app, **values):
            if "name" in rule.arguments and "owner" in RULES[rule.endpoint]:
                form = {"file": (io.BytesIO(b"{}"), "a.ipynb")} if method == "POST" else None
                reply = student.program.open(path, method=method, data=form)
                assert (reply.status_code, "no such assignment" in reply.text) == (404, True), path
    assert never not in student.page("/") and withdrawn not in student.page("/")


def test_a_file_outside_the_attempt_is_not_served(scene):
    start = f"/assignments/{scene.name}/attempts/{scene.values['id_']}/files"
    for file in ("../../gradebook.db", "..%2f..%2fgradebook.db"):
        assert ask(scene, "owner", "GET", f"{start}/{file}").status_code == 404
    assert ask(scene, "owner", "GET", f"/api/attempts/{scene.name}/{10**30}").status_code == 404


def test_a_marker_does_not_see_the_markers_progress(scene):
    path = f"/mark/{scene.name}/progress"
    assert ask(scene, "marker", "GET", path).status_code == 403
    assert ask(scene, "instructor", "GET", path).status_code == 200
