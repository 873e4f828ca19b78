from datetime import datetime, timedelta

import pytest

from pgmlab.course.folder import Course
from pgmlab.errors import CourseError
from pgmlab.record.dates import parse_utc
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.lateness import LateRule
from tests.support import EX03, give_mark, grade, run, scorecard_of, submit


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-01-10 16:00:00 -0800", "2027-01-11 00:00"),
        ("2027-01-10 16:00:00.000001 UTC", "2027-01-10 16:00:00.000001"),
        ("2027-01-10T16:00:00+05:30", "2027-01-10 10:30"),
        ("2027-01-10 16:00:00 PST", "2027-01-11 00:00"),
        ("2027-01-10 16:00 UTC+2", "2027-01-10 14:00"),
        ("2027-01-10 16:00", "2027-01-10 16:00"),
        ("2027-03-27 12:00:00 Europe/Paris", "2027-03-27 11:00"),
        ("2027-03-28 12:00:00 Europe/Paris", "2027-03-28 10:00"),
        ("2027-10-31 02:30:00 CEST", "2027-10-31 00:30"),
        ("2027-10-31 02:30:00 CET", "2027-10-31 01:30"),
    ],
)
def test_dates_are_right_across_zones_and_daylight_saving(text, utc):
    assert parse_utc(text) == datetime.fromisoformat(utc)


@pytest.mark.parametrize("text", ["2027-01-10 16:00 XYZT", "2027-01-10 16:00 Moon/Base", "soon"])
def test_a_date_that_cannot_be_placed_is_refused(text):
    with pytest.raises(ValueError, match=r"unknown|Unknown"):
        parse_utc(text)


def test_penalties_follow_nbgraders_due_date_extension_and_plugin(course):
    config = course.root / "nbgrader_config.py"
    config.write_text(config.read_text() + 'c.LateSubmissionPlugin.penalty_method = "zero"\n')
    course = Course(course.root)
    due = "--duedate=2027-01-10 17:00:00 -0800"
    run("nbgrader", "db", "assignment", "add", EX03, due, cwd=course.root)
    times = {"early": "2027-01-11 01:59:00 +0100", "late": "2027-01-11 01:01:00 UTC", "odd": "?"}
    for student, time in times.items():
        (submit(course, student).parent / "timestamp.txt").write_text(time)

    early, late, odd = grade(course).scorecards
    assert (early.score, late.score, late.raw_score, late.seconds_late) == (10, 0, 10, 60)
    assert odd.score is None and "no date" in odd.result.cause

    give_mark(course, "late", "interpretation", 2)
    assert scorecard_of(course, "late").score == 0

    with open_gradebook(course) as gradebook:
        submission = gradebook.find_submission(EX03, "late")
        assert submission.late_submission_penalty == 10
        submission.extension = timedelta(minutes=1)
        gradebook.db.commit()
    assert scorecard_of(course, "late").score == 12


PLUGIN = """
from nbgrader.plugins import BasePlugin

class PerDay(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late // 86400
"""


def configured(course, line):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"{line}\n")
    return Course(course.root)


def test_a_penalty_plugin_may_lie_in_the_course_folder(course):
    (course.root / "per_day.py").write_text(PLUGIN)
    rule = LateRule(configured(course, 'c.AssignLatePenalties.plugin_class = "per_day.PerDay"'))
    assert rule.penalty("ada", 10, 2.5 * 86400) == 2


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ('c.LateSubmissionPlugin.penalty_method = "zeros"', "penalty_method.*'none', 'zero'"),
        ('c.AssignLatePenalties.plugin_class = "nowhere.Late"', "nowhere.Late"),
    ],
)
def test_a_late_rule_that_cannot_be_used_is_named(course, line, told):
    with pytest.raises(CourseError, match=told):
        LateRule(configured(course, line))
