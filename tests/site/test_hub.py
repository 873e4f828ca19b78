"""Who gets in through a real JupyterHub that has a base URL, with the site started apart."""

import dataclasses
import os
import secrets
import sys
import threading
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from pgmlab.course.site_settings import SiteSettings, site_settings
from pgmlab.errors import UserError
from pgmlab.record import accounts
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.students import Person, Students
from pgmlab.site.app import create_app
from pgmlab.site.hub import VARIABLES, hub_of
from pgmlab.site.live_course import LiveCourse
from pgmlab.site.serving import listen
from tests.site.course_site import numbers
from tests.site.hub_guide import Guide
from tests.support import EX03

ACCESS = "access:services!service=pgmlab"
APART = """
(service,) = c.JupyterHub.services
del service["command"], service["cwd"]
service["api_token"] = {secret!r}
c.JupyterHub.services.append({{"name": "tests", "api_token": {admin!r}}})
c.JupyterHub.load_roles.append({{"name": "admin", "services": ["tests"]}})
# So that the site itself has to refuse those who are in no group.
c.JupyterHub.load_roles.append({{"name": "user", "scopes": ["self", access]}})
c.Authenticator.allow_all = True
"""


@pytest.fixture(scope="module")
def hub(running, tmp_path_factory):
    guide, admin = Guide(tmp_path_factory.mktemp("hub"), "/jupyter"), secrets.token_hex()
    (guide.root / "course.toml").write_text(*guide.blocks("toml"))
    settings = site_settings(guide.root)
    with pytest.MonkeyPatch.context() as patch:
        for line in [*guide.blocks("ini")[0].split(), "JUPYTERHUB_BASE_URL=/jupyter/"]:
            patch.setenv(*line.split("="))
        live = LiveCourse(running.course.root)
        patch.setattr(live, "settings", lambda: settings)
        state = dataclasses.replace(running.state, live=live, hub=hub_of(settings))
        server = listen(create_app(state), settings, settings.port)
        thread = threading.Thread(target=server.run)
        thread.start()
        more = APART.format(secret=os.environ["JUPYTERHUB_API_TOKEN"], admin=admin)

        def ask(method, path, **body):
            headers = {"Authorization": f"token {admin}"}
            reply = requests.request(method, f"{guide.api}/{path}", json=body, headers=headers)
            assert reply.ok, reply.text
            return reply.json()

        def user(*groups, name=None):
            name = name or f"hubuser{next(numbers)}"
            ask("POST", f"users/{name}")
            for group in groups:
                ask("POST", f"groups/pgm-{group}/users", users=[name])
            return name

        def token(name, scopes=(ACCESS,)):
            return ask("POST", f"users/{name}/tokens", scopes=list(scopes))["token"]

        def with_token(token, path=f"/api/assignments/{EX03}"):
            return requests.get(guide.site + path, headers={"Authorization": f"Bearer {token}"})

        try:
            with guide.hub([sys.executable, "-m", "jupyterhub"], more):
                yield SimpleNamespace(
                    **{one.__name__: one for one in (ask, user, token, with_token)},
                    guide=guide,
                    site=guide.site,
                    auth=state.hub.auth,
                    admin=admin,
                )
        finally:
            server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
            thread.join(60)
            server.task_dispatcher.shutdown()


def class_list(running):
    with open_gradebook(running.course) as gradebook:
        return {student.id for student in gradebook.students}


@pytest.mark.parametrize(
    ("groups", "pages"),
    [
        (["students"], {f"/assignments/{EX03}"}),
        (["students", "markers"], {"/mark"}),
        (["markers", "instructors"], {"/mark", "/staff/people"}),
        ([], set()),
    ],
)
def test_the_highest_group_gives_the_role_and_none_gives_nothing(hub, running, groups, pages):
    name = hub.user(*groups)
    browser = hub.guide.logged_in(name)
    for page in (f"/assignments/{EX03}", "/mark", "/staff/people"):
        reply = browser.get(hub.site + page)
        assert reply.status_code == (200 if page in pages else 403), page
        assert reply.url.startswith(hub.site + page) or not groups
    assert (name in class_list(running)) == (groups == ["students"])
    token = hub.token(name)
    assert hub.with_token(token).status_code == (200 if groups == ["students"] else 403)
    for page in pages:
        assert hub.with_token(token, page).status_code == 401


def test_only_a_users_token_with_the_sites_scope_counts(hub):
    name = hub.user("students")
    by_default = hub.token(name, [f"users:activity!user={name}", f"access:servers!user={name}"])
    reply = hub.with_token(by_default)
    assert reply.status_code == 403 and ACCESS in reply.json()["error"]
    for token in (hub.admin, "0" * 32, "é", "pgm_0"):
        assert hub.with_token(token).status_code == 401


def test_a_link_still_works(hub, site):
    guest = site.person()
    assert hub.with_token(guest.token).status_code == 200
    assert guest.id in requests.get(f"{hub.site}/signin?token={guest.token}").text
    assert requests.get(f"{hub.site}/signin?token=pgm_0").status_code == 401


def test_a_name_is_matched_to_the_class_list_but_never_guessed(hub, running):
    with open_gradebook(running.course) as gradebook:
        for person in [Person("Noor"), Person("s17", email="Kai@example.edu")]:
            Students(gradebook).enrol(person)
        for id_ in ("Sam", "SAM"):
            gradebook.add_student(id_)
    before = class_list(running)
    for name, id_ in [("noor", "Noor"), ("kai@example.edu", "s17")]:
        token = hub.token(hub.user("students", name=name))
        files = {"file": ("a.ipynb", b"{}")}
        headers = {"Authorization": f"Bearer {token}"}
        reply = requests.post(f"{hub.site}/api/attempts/{EX03}", files=files, headers=headers)
        assert reply.json()["student"] == id_
    assert hub.with_token(hub.token(hub.user("students", name="sam"))).status_code == 403
    assert class_list(running) == before


def test_a_session_follows_the_groups_and_the_hubs_login(hub):
    name = hub.user("markers", "instructors")
    browser, people = hub.guide.logged_in(name), f"{hub.site}/staff/people"
    assert browser.get(people).ok
    hub.ask("DELETE", "groups/pgm-instructors/users", users=[name])
    hub.auth.cache.clear()  # as after a minute
    assert (browser.get(people).status_code, browser.get(f"{hub.site}/mark").ok) == (403, True)
    browser.get(f"{hub.guide.url}/hub/logout")
    assert "/hub/login" in browser.get(f"{hub.site}/mark").url


@pytest.mark.parametrize("how", ["revoked", "out of the group"])
def test_a_student_who_is_shut_out_keeps_no_way_in(hub, running, how):
    name = hub.user("students")
    browser, token = hub.guide.logged_in(name), hub.token(name)
    assert browser.get(f"{hub.site}/").ok and browser.get(f"{hub.site}/token").status_code == 403
    if how == "revoked":
        with open_gradebook(running.course) as gradebook:
            accounts.end_access(gradebook, name, for_good=True)
    else:
        hub.ask("DELETE", "groups/pgm-students/users", users=[name])
        hub.auth.cache.clear()
    replies = [browser.get(f"{hub.site}/"), browser.get(f"{hub.site}/"), hub.with_token(token)]
    assert [reply.status_code for reply in replies] == [403] * 3


def test_a_sign_in_ends_only_in_the_browser_that_began_it(hub):
    theirs, other = hub.guide.logged_in(hub.user("students")), requests.Session()
    origin = hub.guide.url.removesuffix("/jupyter")
    start = theirs.get(f"{hub.site}/", allow_redirects=False).headers["Location"]
    back = theirs.get(origin + start, allow_redirects=False).headers["Location"]
    query = parse_qs(urlsplit(back).query)
    other.get(f"{hub.site}/", allow_redirects=False)
    assert other.get(f"{hub.site}/oauth_callback", params=query).status_code == 400
    assert theirs.get(f"{hub.site}/oauth_callback", params=query).ok


def test_a_hub_that_does_not_answer_is_named(hub, monkeypatch):
    token = hub.token(hub.user("students"))
    monkeypatch.setattr(hub.auth, "api_url", f"{hub.guide.api}/missing")
    reply = hub.with_token(token)
    assert reply.status_code == 503 and "JupyterHub could not" in reply.json()["error"]


def test_a_wrong_set_up_is_refused_at_the_start(tmp_path, monkeypatch):
    settings = SiteSettings(url="https://hub.example.edu/pgm", hub={"students": ["class"]})
    for name in (*VARIABLES, "JUPYTERHUB_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(UserError, match="Let the hub start it"):
        hub_of(settings)
    for name in VARIABLES:
        monkeypatch.setenv(name, "pgmlab")
    with pytest.raises(UserError, match="under /services/pgmlab"):
        hub_of(settings)
    (tmp_path / "course.toml").write_text("[site.hub]\nstudents = ['a']\nteachers = ['b']")
    with pytest.raises(UserError, match="Allowed: students, markers, instructors"):
        site_settings(tmp_path)
