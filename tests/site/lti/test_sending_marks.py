import pytest
from flask import redirect, request

from pgmlab.commands.telling import returned_lines
from pgmlab.record.exemptions import set_excused
from pgmlab.record.paper_marks import TOTAL, enter_marks
from pgmlab.site.lti_resending import Resending
from pgmlab.transports.lti import platform as connector
from pgmlab.workflow.give_back import give_back
from pgmlab.workflow.lti_people import match_by_hand, unmatch
from pgmlab.workflow.status import unsent_on_paper
from pgmlab.workflow.term import return_paper
from tests import support
from tests.site.lti.conftest import WEEK

OF_20 = {"u-ada": 20, "u-bob": 0, "u-cyd": 16}


@pytest.fixture
def platform(lti):
    """Its column is on the second page, and only a launch tells whose it is."""
    for label in ("Quiz", "Essay", "Week 1"):
        column = lti.platform.add_column(label=label, scoreMaximum=20, resourceLinkId=label)
    lti.platform.links["link"] = {"assignment": "week1"}, column["id"]
    lti.launch("u-ada", "link")
    lti.platform.marks = lti.platform.scores[2]
    return lti.platform


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(connector, "time", type("", (), {"sleep": taken.append}))
    return taken


def returned(lti, **options):
    return "\n".join(returned_lines(WEEK, give_back(lti.course, WEEK, **options)))


def status(lti):
    return support.status(lti.course, [WEEK], True)


def resend(lti):
    Resending(lambda: lti.course, lti.gradebook).poll()


def mark(lti, student, points):
    support.give_mark(lti.course, student, "why", points, name=WEEK)


def test_only_final_marks_are_sent_scaled_and_then_only_corrections(lti, platform):
    resend(lti)
    assert not platform.received  # nothing is returned yet
    assert "the new marks of 3 students" in returned(lti)
    assert platform.scores == [{}, {}, OF_20] and "unsent" not in status(lti)
    assert {score["scoreMaximum"] for score in platform.received} == {20}
    mark(lti, "cyd", 1.5)
    mark(lti, "dee", 2)
    assert "unsent to the platform (1):\n    cyd: It has changed" in status(lti)
    resend(lti)
    assert platform.marks == OF_20 | {"u-cyd": 18}  # dee's waits for its return
    returned(lti)
    assert platform.marks["u-dee"] == 20 and len(platform.received) == 5


@pytest.mark.parametrize("reply", [("", 503), ("<p>Back soon</p>", 200), redirect("/keyset")])
def test_an_outage_half_way_loses_nothing(lti, platform, reply):
    platform.interfere = lambda: reply if platform.received else None
    assert "NOT SENT for bob, cyd. The platform" in returned(lti)
    assert "unsent to the platform (2):\n    bob, cyd: The platform" in status(lti)
    platform.interfere = lambda: None
    resend(lti)
    assert platform.marks == OF_20 and len(platform.received) == 3 and "unsent" not in status(lti)


def test_expired_tokens_and_rate_limits_are_waited_out(lti, platform, pauses):
    replies = [("", 401), None, ("", 429, {"Retry-After": "7"}), ("Rate Limit Exceeded", 403)]
    platform.interfere = lambda: replies.pop(0) if "scores" in request.path and replies else None
    assert "NOT SENT" not in returned(lti)
    assert platform.marks == OF_20 and pauses == [0, 7, 4]
    assert platform.tokens_given == 3  # for members, for grades, and for the one that expired
    mark(lti, "cyd", 2)
    replies.append(("", 429, {"Retry-After": "3600"}))
    assert "NOT SENT for cyd. The platform answered 429" in returned(lti) and len(pauses) == 3


def test_a_student_whom_the_platform_refuses_or_lacks_holds_up_no_other(lti, platform):
    del platform.members["u-ada"], platform.members["u-bob"]
    told = returned(lti)
    assert "ada. The platform answered 403" in told and "bob. No user of the platform" in told
    assert platform.marks == {"u-cyd": 16}
    page = lti.launch("teacher").browser.get(f"/staff/assignments/{WEEK}").text
    assert "still lacks 2 marks" in page and "bob: No user" in page


def test_a_mark_that_a_person_changed_on_the_platform_is_kept(lti, platform):
    returned(lti)
    platform.marks["u-cyd"] = 19  # on the second page of the results
    mark(lti, "cyd", 0)
    assert "changed the mark on the platform to 19" in returned(lti)
    assert platform.marks["u-cyd"] == 19
    platform.marks["u-cyd"] = None
    resend(lti)
    assert platform.marks["u-cyd"] == 12


def test_a_mark_that_is_no_longer_theirs_is_taken_back_and_not_zeroed(lti, platform):
    returned(lti)
    set_excused(lti.gradebook, WEEK, "bob", True)
    unmatch(lti.gradebook, "u-cyd", "teacher")
    platform.enrol("real-cyd", "cyd@home.example")
    lti.launch("real-cyd")
    match_by_hand(lti.gradebook, "real-cyd", "cyd", "teacher")
    resend(lti)
    assert platform.marks == {"u-ada": 20, "u-bob": None, "u-cyd": None, "real-cyd": 16}


def test_marks_from_paper_go_too(lti, platform):
    enter_marks(lti.gradebook, "january", 40, {"ada": {TOTAL: 30}}, "teacher", replace=False)
    platform.interfere = lambda: ("", 503)
    return_paper(lti.course, "january")
    assert [mark.student for mark in unsent_on_paper(lti.course)["january"]] == ["ada"]
    platform.interfere = lambda: None
    resend(lti)
    assert platform.scores[3] == {"u-ada": 30} and platform.columns[3]["scoreMaximum"] == 40


def test_a_column_is_made_once_and_gives_way_to_a_link(lti):
    platform = lti.platform
    assert "has not told the site where its gradebook is" in returned(lti)
    lti.launch("u-ada")
    assert "goes on with it" in returned(lti, seconds=0)
    resend(lti)
    assert platform.scores == [{"u-ada": 5, "u-bob": 0, "u-cyd": 4}]
    tagged = {"tag": f"pgmlab:{WEEK}", "scoreMaximum": 20}
    platform.add_column(label="Week 1", resourceLinkId="1", **tagged)
    returned(lti)
    assert platform.scores[1] == OF_20
    platform.add_column(label="Week 1 (copy)", resourceLinkId="2", **tagged)
    mark(lti, "cyd", 2)
    assert "several columns on the platform (Week 1, Week 1 (copy))" in returned(lti)
