import re
import time
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from jwcrypto.jwk import JWK
from werkzeug.wrappers import Request

from pgmlab.record import accounts
from pgmlab.record.accounts import Role
from pgmlab.record.students import Person, Students
from pgmlab.site import lti_launch
from pgmlab.transports.lti.claims import LTI, role_in_course
from pgmlab.workflow import lti_people
from pgmlab.workflow.lti_people import Doubt
from pgmlab.workflow.lti_setup import update_registration
from tests.site.lti.conftest import WEEK
from tests.site.lti.platform import ASSISTANT, CLIENT, COURSE, LEARNER, TEACHER, key_pair


def who(browser):
    found = re.search(r'<span class="quiet">(\S+)</span> <button', browser.get("/signin").text)
    return found and found[1]


def role_of(lti, sub):
    account = accounts.find_account(lti.gradebook, who(lti.launch(sub).browser))
    return account and account.role


def doubts(lti):
    return {user.sub: doubt for user, doubt in lti_people.waiting(lti.gradebook)}


def post(browser, path, **form):
    token = re.search(r'name="csrf_token" value="([^"]+)"', browser.get("/signin").text)[1]
    return browser.post(path, data=form | {"csrf_token": token}, follow_redirects=True)


def altered(fields, changes, signer="platform"):
    """A value of None removes the claim."""
    claims = jwt.decode(fields["id_token"], options={"verify_signature": False}) | changes
    claims = {key: value for key, value in claims.items() if value is not None}
    header = {"kid": jwt.get_unverified_header(fields["id_token"])["kid"]}
    key = JWK.from_pem(key_pair(signer)[0].encode()).get_op_key("sign") if signer else None
    return fields | {"id_token": jwt.encode(claims, key, "RS256" if key else "none", header)}


def test_a_student_comes_to_the_assignment_that_the_instructor_picked(lti):
    _, fields = lti.begin("teacher", "pick")
    framed = lti.app.test_client()  # with no cookie
    page = framed.post("/lti/launch", data=fields)
    assert "frame-ancestors" not in page.headers["Content-Security-Policy"] and not who(framed)
    signed = re.search(f'name="JWT" value="([^"]+)"><button class="plain">{WEEK}', page.text)[1]
    assert lti.platform.accept({"JWT": signed})["lineItem"]["scoreMaximum"] == 5
    reply = lti.launch("u-ada", WEEK)
    assert (reply.location, who(reply.browser)) == (f"/assignments/{WEEK}", "ada")
    assert lti.launch("teacher", WEEK).location == f"/staff/assignments/{WEEK}"
    refused = lti.launch("u-ada", "pick")
    assert refused.status_code == 403 and WEEK not in refused.text


def test_a_launch_that_is_wrong_in_any_one_way_signs_no_one_in(lti):
    faults = [
        ({"exp": int(time.time()) - 1}, "platform", "expired"),
        ({"exp": None}, "platform", "exp"),
        ({}, "forger", "Signature verification failed"),
        ({}, None, "key of this launch"),
        ({"iss": "https://elsewhere.example"}, "platform", "Registration not found"),
        ({"aud": "another"}, "platform", "Client id"),
        ({"aud": []}, "platform", "malformed"),
        ({"aud": [CLIENT, "another"]}, "platform", "another tool"),
        ({"azp": "another"}, "platform", "another tool"),
        ({f"{LTI}/target_link_uri": "http://localhost.example/"}, "platform", "another tool"),
        ({f"{LTI}/deployment_id": "another"}, "platform", "deployment"),
        ({f"{LTI}/context": {"id": "course-43"}}, "platform", "course-43"),
        ({f"{LTI}/context": None}, "platform", "not come from a course"),
        ({"nonce": "another"}, "platform", "Nonce"),
        ({"sub": None}, "platform", "sub"),
        ({f"{LTI}/roles": []}, "platform", "open only to"),
    ]
    for changes, signer, why in faults:
        browser, fields = lti.begin("u-ada")
        reply = browser.post("/lti/launch", data=altered(fields, changes, signer))
        assert (reply.status_code, why in reply.text, who(browser)) == (403, True, None), changes
    browser, fields = lti.begin("u-ada")
    ahead = {"iat": int(time.time()) + 30, "aud": [CLIENT]}
    browser.post("/lti/launch", data=altered(fields, ahead))
    assert who(browser) == "ada"


def test_a_launch_works_once_soon_and_in_the_browser_that_began_it(lti, monkeypatch):
    browser, fields = lti.begin("u-ada")
    assert browser.post("/lti/launch", data=fields).status_code == 303
    assert "used already" in browser.post("/lti/launch", data=fields).text
    browser, fresh = lti.begin("u-ada")
    assert "Nonce" in browser.post("/lti/launch", data=fields | {"state": fresh["state"]}).text
    other = lti.app.test_client()
    assert "State not found" in other.post("/lti/launch", data=lti.begin("u-ada")[1]).text
    # Picking needs no cookie, so its login must not do for signing in.
    opening = {f"{LTI}/message_type": "LtiResourceLinkRequest", f"{LTI}/resource_link": {"id": "1"}}
    fields = altered(lti.begin("teacher", "pick")[1], opening)
    assert "this kind of launch" in other.post("/lti/launch", data=fields).text
    monkeypatch.setattr(lti_launch, "LOGIN_SECONDS", 0)
    assert "too old" in lti.launch("u-ada").text
    assert not who(other) and not who(browser)


def test_behind_https_and_a_prefix_the_cookie_survives_the_platforms_post(lti):
    address = "https://uni.example/pgm"
    (lti.course.root / "course.toml").write_text(f'[site]\nurl = "{address}"')
    lti.platform.install(address)
    browser, hints = lti.app.test_client(), urlsplit(lti.platform.login_url("u-ada")).query
    login = browser.post("/lti/login", base_url=address, data=dict(parse_qsl(hints)))
    assert all(word in login.headers["Set-Cookie"] for word in ("SameSite=None", "Secure"))
    fields = lti.platform.launch(Request.from_values(query_string=urlsplit(login.location).query))
    assert fields["launch_url"] == f"{address}/lti/launch"
    assert browser.post("/lti/launch", base_url=address, data=fields).location == "/pgm/"


def test_no_one_gets_in_until_the_course_is_named(lti):
    update_registration(lti.gradebook, {"course": ""})
    reply = lti.launch("teacher")
    assert reply.status_code == 403 and COURSE in reply.text and not accounts.staff(lti.gradebook)


def test_the_first_match_binds_for_good(lti):
    lti.platform.enrol("u-ada", "ADA@Uni.example")
    assert who(lti.launch("u-ada").browser) == "ada"
    lti.platform.enrol("u-ada", "bob@uni.example")
    assert who(lti.launch("u-ada").browser) == "ada"
    lti.platform.enrol("impostor", "ada@uni.example")
    assert not who(lti.launch("impostor").browser) and doubts(lti) == {"impostor": Doubt.TAKEN}
    accounts.end_access(lti.gradebook, "ada", for_good=True)
    assert lti.launch("u-ada").status_code == 403


def test_only_the_registered_claim_is_trusted(lti):
    Students(lti.gradebook).enrol(Person("bob", number="2027001"))
    update_registration(lti.gradebook, {"claim": "sourcedid"})
    assert not who(lti.launch("u-ada").browser) and doubts(lti) == {"u-ada": Doubt.NO_CLAIM}
    browser, fields = lti.begin("u-ada")
    numbered = altered(fields, {f"{LTI}/lis": {"person_sourcedid": "2027001"}})
    browser.post("/lti/launch", data=numbered)
    assert who(browser) == "bob"


def test_whoever_matches_no_one_or_several_waits_for_the_instructor(lti):
    lti.gradebook.add_student("bob2", email="bob@uni.example")
    lti.platform.enrol("new", "new@uni.example", name="<b>New</b>")
    for sub in ("u-bob", "new"):
        reply = lti.launch(sub)
        assert "Waiting for the instructor" in reply.text and not who(reply.browser)
    assert doubts(lti) == {"u-bob": Doubt.SEVERAL, "new": Doubt.NO_MATCH}
    teacher = lti.launch("teacher").browser
    page = teacher.get("/staff/platform").text
    assert "Platform (2 waiting)" in page and "&lt;b&gt;New" in page and "<b>New" not in page
    path = "/staff/platform/match"
    accounts.add_staff(lti.gradebook, "max", Role.MARKER)
    assert post(teacher, path, sub="new", change="match", id="max").status_code == 400
    post(teacher, path, sub="u-bob", change="match", id="bob2")
    post(teacher, path, sub="new", change="add")
    new = lti.launch("new").browser
    assert (who(lti.launch("u-bob").browser), who(new)) == ("bob2", "new@uni.example")
    post(teacher, path, sub="new", change="undo")
    assert not who(new) and not who(lti.launch("new").browser)
    assert doubts(lti) == {"new": Doubt.UNMATCHED}


def test_assistants_become_markers_and_no_one_takes_a_higher_role(lti):
    enrol = lti.platform.enrol
    enrol("canvas", "canvas@uni.example", ASSISTANT)
    enrol("moodle", "moodle@uni.example", ["Learner"], launch_roles=TEACHER)
    roles = [role_of(lti, sub) for sub in ("teacher", "canvas", "moodle", "u-ada")]
    assert roles == [Role.INSTRUCTOR, Role.MARKER, Role.MARKER, Role.STUDENT]
    accounts.add_staff(lti.gradebook, "head@uni.example", Role.INSTRUCTOR)
    for roles in (ASSISTANT, LEARNER):
        enrol("climber", "head@uni.example", roles)
        assert not role_of(lti, "climber")
    enrol("teacher", "teacher@uni.example", ASSISTANT)
    assert role_of(lti, "teacher") is Role.MARKER
    enrol("canvas", "canvas@uni.example", LEARNER)
    accounts.remove_staff(lti.gradebook, "moodle@uni.example")
    assert not role_of(lti, "canvas") and not role_of(lti, "moodle")


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        (["http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"], None),
        (["http://purl.imsglobal.org/vocab/lis/v2/membership#Mentor"], None),
        (
            ["http://purl.imsglobal.org/vocab/lis/v2/system/person#Administrator", *LEARNER],
            "student",
        ),
        (["Instructor"], "instructor"),
    ],
)
def test_only_a_role_in_the_course_counts(roles, role):
    assert role_in_course(roles) == role


def test_the_class_list_is_read_from_every_page_and_makes_no_one_twice(lti):
    enrol = lti.platform.enrol
    enrol("u-fay", "fay@home.example")
    enrol("new", "new@uni.example")
    enrol("gone", "gone@uni.example", status="Inactive")
    enrol("twin", "eve@uni.example")
    teacher = lti.launch("teacher").browser
    assert "4 matched, 0 added, 4 waiting" in post(teacher, "/staff/platform/class-list").text
    for sub, id_ in {"u-fay": "fay", "u-eve": "eve"}.items():
        post(teacher, "/staff/platform/match", sub=sub, change="match", id=id_)
    assert "0 matched, 1 added, 1 waiting" in post(teacher, "/staff/platform/class-list").text
    assert who(lti.launch("new").browser) == "new@uni.example"
    assert len(lti.gradebook.students) == 7
