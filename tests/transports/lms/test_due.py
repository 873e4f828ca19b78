from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest

from pgmlab.record.moments import read_moment
from tests.transports.lms.samples import ROSTER, ZOE, saved

PARIS = ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    ("typed", "utc"),
    [
        ("2027-01-02 18:00", "2027-01-02 17:00"),
        ("2027-07-02T18:00", "2027-07-02 16:00"),
        ("2027-01-02T18:00:00Z", "2027-01-02 18:00"),
        ("2027-01-02 18:00 -0800", "2027-01-03 02:00"),
        ("2027-01-02 18:00 UTC+2", "2027-01-02 16:00"),
        ("2027-07-02 18h CEST", "2027-07-02 16:00"),
        ("2027-01-02 6pm America/New_York", "2027-01-02 23:00"),
        ("2027-01-02", "2027-01-02 22:59:59"),
        ("le 1er février 2027 à 18h30", "2027-02-01 17:30"),
        ("15 AOÛT 2027 9 h", "2027-08-15 07:00"),
        ("mar. 2 mars 2027, 08:00", "2027-03-02 07:00"),
        ("Mar 2 2027 8am", "2027-03-02 07:00"),
        ("15 déc. 2027 08:00", "2027-12-15 07:00"),
        ("15/01/2027 18:00", "2027-01-15 17:00"),
        ("15.01.2027 18:00", "2027-01-15 17:00"),
        ("mardi 02/03/2027 18:00", "2027-03-02 17:00"),
    ],
)
def test_dates(typed, utc):
    assert read_moment(typed, PARIS, time(23, 59, 59)) == datetime.fromisoformat(utc)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("02/03/2027 18:00", "2 March or 3 February"),
        ("15 janvier 18:00", "year"),
        ("janvier 2027 18:00", "lacks the day"),
        ("2027-01-15", "lacks the day or the time"),
        ("2027-15-01 18:00", "not a date"),
        ("lundi 15 janvier 2027 18:00", "it is a Friday"),
        ("2027-10-31 02:30", "twice"),
        ("2027-03-28 02:30", "at no time"),
        ("2027-01-15 18:00 Europe/Lyon", "no time zone"),
        ("2027-01-15 18:00 XYT", "unknown time zone"),
    ],
)
def test_no_date_is_guessed(typed, cause):
    with pytest.raises(ValueError, match=cause):
        read_moment(typed, PARIS)


def test_the_zone_is_asked_for_once_and_echoed(pgmlab):
    assert "--timezone" in pgmlab("due", "ex03", "2027-01-15", "18:00", fails=True)
    pgmlab("due", "--timezone", "Europe/Paris")
    told = pgmlab("due", "ex03", "2027-01-15", "18:00")
    assert "Friday 15 January 2027, 18:00 Europe/Paris (2027-01-15 17:00 UTC)" in told
    assert "no due date" in pgmlab("due", "ex03", "--clear")


def test_a_laptops_zone_is_the_default(pgmlab, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Asia/Tokyo")
    assert "Asia/Tokyo (2027-01-15 09:00 UTC)" in pgmlab("due", "ex03", "2027-01-15 18:00")


def test_extensions(pgmlab, tmp_path):
    pgmlab("roster", saved(tmp_path, ROSTER))
    pgmlab("due", "ex03", "2027-01-15", "--timezone", "Europe/Paris")
    for date, student, cause in [
        ("2027-01-10", ZOE, "must end after"),
        ("2027-01-20", "nobody", "no student"),
        ("2027-01-20", "Marie Dupont", "Give the id"),
    ]:
        assert cause in pgmlab("due", "ex03", date, "--student", student, fails=True)
    assert f"{ZOE} has until Wednesday 20" in pgmlab(
        "due", "ex03", "2027-01-20", "--student", "zoe"
    )
    assert ZOE not in pgmlab("due", "ex03", "--clear", "--student", ZOE)
