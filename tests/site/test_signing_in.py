import re

from pgmlab.record.accounts import Role
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.recorder import enrol
from tests import support


def test_links_are_written_once_for_each_and_are_stored_hashed(course, pgmlab):
    (course.root / "course.toml").write_text('[site]\nurl = "https://courses.example/pgm/"')
    with open_gradebook(course) as gradebook:
        enrol(gradebook, ["ann", "=bob"])
    pgmlab(course, "staff", "add", "max")
    assert "is a student" in pgmlab(course, "staff", "add", "ann")
    assert "Nothing was written" in pgmlab(course, "links", "--out", "gradebook.db")
    pgmlab(course, "links", "--out", "links.csv")
    out = course.root / "links.csv"
    rows = support.read_csv(out)
    assert list(rows[0]) == ["id", "role", "link", "token"] and out.stat().st_mode & 0o77 == 0
    roles = {"instructor": "instructor", "max": "marker", "'=bob": "student", "ann": "student"}
    assert {row["id"]: row["role"] for row in rows} == roles
    for row in rows:
        assert row["link"] == f"https://courses.example/pgm/signin?token={row['token']}"
        assert row["token"][4:].encode() not in (course.root / "gradebook.db").read_bytes()

    with open_gradebook(course) as gradebook:
        enrol(gradebook, ["cat"])
    pgmlab(course, "links", "--revoke", "ann")
    assert "links-earlier-1.csv" in pgmlab(course, "links", "--out", "links.csv")
    assert [row["id"] for row in support.read_csv(out)] == ["cat"]
    assert support.read_csv(course.root / "links-earlier-1.csv") == rows
    assert "no student 'dan'" in pgmlab(course, "links", "--out", "x.csv", "--renew", "dan")
    assert pgmlab(course, "staff").split() == ["instructor", "instructor", "max", "marker"]


def test_renewing_or_revoking_ends_the_old_token_and_its_sessions(site, pgmlab, tmp_path):
    renewed, revoked, marker = site.person(), site.person(), site.person(Role.MARKER)
    pgmlab(site.course, "links", "--out", str(tmp_path / "new.csv"), "--renew", renewed.id)
    pgmlab(site.course, "links", "--revoke", revoked.id)
    pgmlab(site.course, "staff", "remove", marker.id)
    for person, path in ((renewed, "/token"), (revoked, "/token"), (marker, "/mark")):
        assert person.browser.get(path).status_code == person.program.get(path).status_code == 401
        assert person.browser.get(f"/signin?token={person.token}").status_code == 401
    (row,) = support.read_csv(tmp_path / "new.csv")
    assert renewed.id in renewed.page(f"/signin?token={row['token']}")


def test_anothers_link_does_not_switch_accounts_unasked(site):
    ann, bob = site.person(), site.person()
    assert f"Continue as {bob.id}" in ann.page(f"/signin?token={bob.token}")
    assert bob.id not in ann.page("/")
    assert bob.id in ann.post("/signin", token=bob.token).text
    ann.post("/signout")
    assert ann.browser.get("/token").status_code == 401


def test_a_notebooks_token_works_for_the_api_alone(site):
    token = re.search(r"pgm_\w+", site.person().post("/token").text)[0]
    client, bearer = site.app.test_client(), {"Authorization": f"Bearer {token}"}
    assert client.get("/api/assignments/ex03", headers=bearer).status_code == 200
    assert client.get("/assignments/ex03", headers=bearer).status_code == 401
    assert client.get(f"/signin?token={token}").status_code == 401


def test_the_site_refuses_to_start_without_the_sandbox_or_twice(site, pgmlab, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert "running already" in pgmlab(site.course, "serve")
    monkeypatch.setattr("pgmlab.sandbox.confinement.landlock_abi", lambda: 0)
    assert "no sandbox" in pgmlab(site.course, "serve")
