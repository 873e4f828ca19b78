"""The late rule, exemptions and final grades, worked out by hand for a small term."""

import shutil
from datetime import datetime, timedelta

import openpyxl
import pytest

from pgmlab.course.folder import Course
from pgmlab.errors import CourseError
from pgmlab.record.deadlines import extend, set_due_date
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.groups import set_groups
from pgmlab.report.class_report import class_report
from pgmlab.report.final_grades import falling_behind, reason
from pgmlab.transports.lms.table import Upload
from pgmlab.workflow import term
from pgmlab.workflow.class_list import class_list
from pgmlab.workflow.similar import compare
from tests.site.course_site import write_assignment
from tests.support import give_mark, grade, read_csv, run, scorecard_of, status, submit

WEEKS = {
    "hw_b": datetime(2020, 1, 10),
    "hw_a": datetime(2020, 1, 20),
    "hw_c": datetime(2020, 1, 30),
}
RULES = """
[final]
scale = 20
[final.parts.homework]
assignments = ["hw*"]
weight = 40
drop_lowest = 1
[final.parts.exam]
assignments = ["january"]
weight = 60
[late]
percent_per_day = 10
free_days = 0
"""
HOURS_LATE = {"ada": (0, 0, 0), "bo": (1, 25, 49), "=cy": (0, None, None)}


def hand_in(course, student, name, hours):
    moment = WEEKS[name] + timedelta(hours=hours)
    (submit(course, student, name).parent / "timestamp.txt").write_text(f"{moment} UTC")


def configure(course, old="", new=""):
    (course.root / "course.toml").write_text(RULES.replace(old, new))


@pytest.fixture(scope="module")
def whole_term(pristine_course, tmp_path_factory):
    """All the work that was handed in is right, and the exam's marks are 10, 5 and 20."""
    course = Course(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("term") / "c"))
    for week, (name, due) in enumerate(WEEKS.items()):
        write_assignment(course, name)
        senders = [student for student, hours in HOURS_LATE.items() if hours[week] is not None]
        for student in senders:
            hand_in(course, student, name, HOURS_LATE[student][week])
        grade(course, name)
        for student in senders:
            most = scorecard_of(course, student, name).cells[f"{name}/why"].points
            give_mark(course, student, "why", most, name=name)
        with open_gradebook(course) as gradebook:
            set_due_date(gradebook, name, due)
    sheet = Upload("marks.csv", b"student,total\nada,10\nbo,5\n'=cy,20\n")
    term.import_marks(course, "january", sheet, 20, "instructor", replace=False)
    configure(course)
    return course


@pytest.fixture
def taught(whole_term, tmp_path):
    return Course(shutil.copytree(whole_term.root, tmp_path / "course"))


def grades(course, **options):
    with open_gradebook(course) as gradebook:
        found = term.grades_of(course, gradebook, term.required_rules(course), **options)
    return {one.student: one for one in found}


def finals(course):
    return {s: one.grade and round(one.grade, 6) for s, one in grades(course).items()}


def shares(course, student):
    cards = [scorecard_of(course, student, name) for name in WEEKS]
    return [round(card.score / card.max_score, 6) for card in cards]


def test_the_final_grades_are_written_as_csv_and_xlsx(whole_term, tmp_path):
    told = run("pgmlab", "final", "--out", tmp_path / "f.csv", cwd=whole_term.root).stdout
    rows = [list(row.values()) for row in read_csv(tmp_path / "f.csv")]
    # bo keeps 90% and 80%, and drops 70%. cy keeps 100% and one of two zeros.
    assert [[row[0], *map(float, row[1:4])] for row in rows] == [
        ["'=cy", 10, 20, 16],
        ["ada", 20, 10, 14],
        ["bo", 17, 5, 9.8],
    ]
    assert "bo: 9.8 of 20\n  =cy: 16 of 20, with 2 missing" in told
    run("pgmlab", "final", "--out", tmp_path / "f.xlsx", cwd=whole_term.root)
    sheet = openpyxl.load_workbook(tmp_path / "f.xlsx").active
    assert [cell.value for cell in sheet[1]] == ["student", "homework", "exam", "final", "reason"]
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["D2"].value) == ("=cy", "s", 16)


@pytest.mark.parametrize(
    ("free", "expected"), [(0, [0.9, 0.8, 0.7]), (2, [1, 0.9, 0.7]), (4, [1, 1, 0.8])]
)
def test_free_days_are_spent_in_the_order_of_the_due_dates(taught, free, expected):
    configure(taught, "free_days = 0", f"free_days = {free}")
    assert shares(taught, "bo") == expected


def test_work_that_is_put_away_gives_no_free_day_back(taught):
    configure(taught, "free_days = 0", "free_days = 2")
    shutil.rmtree(taught.submitted("bo", "hw_b"))
    assert shares(taught, "bo") == [1, 0.9, 0.7]


def test_final_names_the_marks_that_it_leaves_out(taught):
    shutil.rmtree(taught.source("hw_c"))
    assert "marks of hw_c are kept but left out" in run("pgmlab", "final", cwd=taught.root).stdout


def test_excused_or_extended_work_spends_no_free_day_and_each_member_has_their_own(taught):
    configure(taught, "free_days = 0", "free_days = 3")
    term.excuse(taught, "hw_b", "bo")
    with open_gradebook(taught) as gradebook:
        extend(gradebook, "hw_a", "bo", WEEKS["hw_a"] + timedelta(days=1))
        set_groups(taught, gradebook, "hw_c", {"bo": "pair", "=cy": "pair"})
    assert shares(taught, "bo")[1:] == [1, 0.9]
    partner = scorecard_of(taught, "=cy", "hw_c")
    assert (partner.score, partner.free_days) == (partner.max_score, 3)


def test_a_penalty_never_goes_below_zero(taught):
    configure(taught, "percent_per_day = 10", "percent_per_day = 60")
    assert shares(taught, "bo") == [0.4, 0, 0]


def test_excused_work_is_left_out_before_the_lowest_is_dropped(taught):
    term.excuse(taught, "hw_a", "=cy")
    assert finals(taught)["=cy"] == 20
    assert scorecard_of(taught, "=cy", "hw_a").status == "excused"
    assert "Missing" not in status(taught, ["hw_a"], True)
    term.excuse(taught, "january", "ada")
    assert finals(taught)["ada"] == 20 and "exam: all excused" in reason(grades(taught)["ada"])
    term.excuse(taught, "hw_a", "=cy", undo=True)
    assert finals(taught)["=cy"] == 16


def test_one_who_has_left_is_in_no_list_until_they_are_back(taught):
    term.withdraw(taught, "BO")
    assert list(finals(taught)) == [person.id for person in class_list(taught)] == ["=cy", "ada"]
    assert "bo" not in status(taught, ["hw_a"], True)
    assert "bo" not in falling_behind(list(grades(taught).values()))
    term.withdraw(taught, "bo", undo=True)
    assert finals(taught)["bo"] == 9.8


def test_the_final_is_empty_with_the_reason_while_anything_is_open(taught):
    submit(taught, "ada", "hw_a", why="Another answer.")
    give_mark(taught, "bo", "why", None, name="hw_b")
    with open_gradebook(taught) as gradebook:
        set_due_date(gradebook, "hw_a", None)
        extend(gradebook, "hw_c", "=cy", datetime(2999, 1, 1))
        gradebook.add_student("di")
    found = grades(taught)
    assert [one.grade for one in found.values()] == [None] * 4
    assert [reason(one) for one in found.values()] == [
        "hw_a: missing, with no due date; hw_c: not handed in, and not due yet",
        "hw_a: waits for grading",
        "hw_b: waits for marking",
        "hw_a: missing, with no due date; january: no paper mark yet",
    ]


def test_a_student_is_shown_no_mark_before_its_return(taught):
    assert grades(taught, only=["ada"], as_returned=True)["ada"].so_far is None
    term.return_paper(taught, "january")
    seen = grades(taught, only=["ada"], as_returned=True)["ada"]
    assert (seen.so_far, seen.grade) == (10, None)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("drop_lowest", "drop", r"`final.parts.homework.drop` is unknown. Allowed: .*drop_lowest"),
        ("weight = 40", 'weight = "40"', r"`final.parts.homework.weight`: .*number"),
        ("scale = 20", "scale = 0", r"`final.scale`: .*greater than 0"),
        ("day = 10", "day = 110", r"`late.percent_per_day`: .*100"),
        ('"hw*"', '"hx*"', r"`final.parts.homework.assignments` matches no assignment"),
        ('"january"', '"hw_a"', r"takes hw_a, which is in `homework` too"),
        ("[final.parts.exam]", "[[final.parts.exam]]", r"`final.parts.exam` should be a table"),
        ("parts.exam", "parts.final", r"`final.parts`: A part may have any name but"),
    ],
)
def test_an_error_in_the_rules_names_the_key(taught, old, new, told):
    configure(taught, old, new)
    with pytest.raises(CourseError, match=told):
        grades(taught)


def test_a_groups_work_is_still_compared_and_counted_once_its_sender_has_left(taught):
    with open_gradebook(taught) as gradebook:
        set_groups(taught, gradebook, "hw_a", {"ada": "g", "=cy": "g"})
    term.withdraw(taught, "ada")
    assert compare(taught, ["hw_a"])[0].compared == 2
    assert "not students: 2 in all" in class_report(taught, ["hw_a"])


def test_the_file_has_the_whole_class_even_when_one_student_is_shown(whole_term, tmp_path):
    run("pgmlab", "final", "--student", "bo", "--out", tmp_path / "f.csv", cwd=whole_term.root)
    assert len(read_csv(tmp_path / "f.csv")) == len(HOURS_LATE)
