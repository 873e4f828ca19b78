import shutil
import zipfile

import pytest

from pgmlab.course.source import read_source
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.sheet import Sheet
from pgmlab.record.submission_store import stored_files
from pgmlab.report.wording import why_not_graded
from tests.support import EX03, files_of, give_mark, grade, read_csv, scorecard_of, submit
from tests.transports.lms.samples import (
    ABSENT,
    MARIE,
    NAMESAKE,
    NOTEBOOK,
    ROSTER,
    ZOE,
    saved,
    zipped,
)

GROUPS = "id,group\nada,Team 1\nben,Team 1\ncy,Team 1\ndee,Team 2\neve,Team 2\nflo,\n"
TEAM_SHEET = f"""\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Last modified (submission)
Participant 101,Marie Dupont,{MARIE},Submitted,Équipe_A,,12.00,"Friday, 15 January 2027, 11:41 PM"
Participant 102,Marie Dupont,{NAMESAKE},No submission,Default group,,12.00,-
Participant 103,Zoé Le Goff,{ZOE},Submitted,Équipe_A,,12.00,"Friday, 15 January 2027, 11:41 PM"
Participant 104,Noël N'Diaye,{ABSENT},No submission,Équipe_B,,12.00,-
"""


@pytest.fixture
def groups(pgmlab, tmp_path):
    return lambda text=GROUPS, **how: pgmlab("groups", "ex03", saved(tmp_path, text), **how)


@pytest.fixture
def marks(pgmlab, tmp_path):
    def export():
        pgmlab("export", "--out", tmp_path / "marks.csv")
        return {r["student"]: (r["status"], r["score"]) for r in read_csv(tmp_path / "marks.csv")}

    return export


def written_cell(course):
    return next(c for c in read_source(course, EX03).assignment.cells if c.role == "manual")


def to_mark(course):
    with open_gradebook(course) as gradebook:
        return {a.student for a in Sheet(gradebook, EX03, EX03, written_cell(course)).answers()}


def page(course, student):
    return (course.feedback(student, EX03) / f"{EX03}.html").read_text(encoding="utf-8")


def test_each_member_gets_the_mark_and_the_feedback_of_one_submission(course, groups, marks):
    groups()
    submit(course, "ben", m_step="")
    submit(course, "flo")
    grade(course)
    assert to_mark(course) == {"ben", "flo"}
    give_mark(course, "ben", written_cell(course).name, 1.5, "Well argued.")
    grade(course)
    score = f"{scorecard_of(course, 'ben').score:g}"
    assert marks() == dict.fromkeys(["ada", "ben", "cy"], ("graded", score)) | {
        "dee": ("missing", ""),
        "eve": ("missing", ""),
        "flo": ("needs_marking", "10"),
    }
    assert "handed in by ben" in page(course, "ada") and "Well argued." in page(course, "ada")
    assert course.submitters(EX03) == ["ben", "flo"]


def test_a_regrade_reaches_every_members_page(course, groups):
    groups()
    for variable in ("first_try", "second_try"):
        submit(course, "ben", m_step=f"def m_step(x, resp):\n    {variable} = 0")
        grade(course)
        assert variable in page(course, "ada")


def test_groups_may_come_after_marking_and_go_again(course, pgmlab, groups, marks):
    submit(course, "ben")
    grade(course)
    give_mark(course, "ben", written_cell(course).name, 2)
    assert "Team 1: ada, ben, cy. ben's work counts." in groups()
    assert marks()["cy"] == ("graded", "12") and "12 / 12" in page(course, "cy")
    assert "group Team 1, from ben" in pgmlab("show", "ex03", "cy")
    pgmlab("groups", "ex03", "--clear")
    assert (marks()["ben"], marks()["cy"]) == (("graded", "12"), ("missing", ""))
    assert not course.feedback("cy", EX03).exists() and "Team 1" not in page(course, "ben")


def test_different_work_waits_for_the_instructor_and_loses_nothing(course, pgmlab, groups, marks):
    groups()
    submit(course, "ben")
    grade(course)
    give_mark(course, "ben", written_cell(course).name, 2)
    submit(course, "cy", blank=True)
    before = stored_files(course.root / "submitted")
    grade(course)
    assert {marks()[student] for student in ("ada", "ben", "cy")} == {("not_graded", "")}
    assert "ben and cy handed in different work" in why_not_graded(scorecard_of(course, "ada"))
    assert f"Next: pgmlab groups {EX03} --take STUDENT" in pgmlab("status")
    assert grade(course).graded_now == set() and to_mark(course) == set()

    assert "has handed in nothing" in pgmlab("groups", "ex03", "--take", "ada", fails=True)
    pgmlab("groups", "ex03", "--take", "ben")
    groups()  # the same list again keeps the choice
    assert {marks()[student] for student in ("ada", "ben", "cy")} == {("graded", "12")}
    assert "not that of cy" in page(course, "cy") and to_mark(course) == {"ben"}
    assert stored_files(course.root / "submitted") == before


def test_a_mark_stays_when_another_member_hands_in_the_same_files(course, pgmlab, groups, marks):
    groups()
    pgmlab("due", "ex03", "2027-01-15 12:00 UTC")
    folder = submit(course, "ben").parent
    (folder / "timestamp.txt").write_text("2027-01-16 12:00:00 UTC")
    grade(course)
    give_mark(course, "ben", written_cell(course).name, 2, "Well argued.")
    copy = shutil.copytree(folder, course.submitted("ada", EX03))
    (copy / "timestamp.txt").write_text("2027-01-14 12:00:00 UTC")
    assert marks()["ada"] == ("graded", "12")
    grade(course)
    pgmlab("groups", "ex03", "--take", "ada")
    assert {marks()[student] for student in ("ada", "ben", "cy")} == {("graded", "12")}
    assert scorecard_of(course, "cy").seconds_late == 0 and "Well argued." in page(course, "ada")
    give_mark(course, "ada", "test_e_step", 0)  # so that each copy has a mark that the other lacks
    cells = scorecard_of(course, "cy").cells
    assert [cells[f"{EX03}/{c}"].score for c in ("test_e_step", written_cell(course).name)] == [
        0,
        2,
    ]


def test_equal_copies_are_marked_once_and_dated_by_the_first(course, pgmlab, groups):
    groups()
    pgmlab("due", "ex03", "2027-01-15 12:00 UTC")
    for student, day in [("ada", 20), ("cy", 14), ("dee", 17)]:
        folder = submit(course, student, student_id="student_id = 'ada'").parent
        (folder / "timestamp.txt").write_text(f"2027-01-{day} 12:00:00 UTC")
    grade(course)
    assert to_mark(course) == {"cy", "dee"}
    assert [scorecard_of(course, s).seconds_late for s in ("ada", "eve")] == [0, 2 * 86400]
    pgmlab("due", "ex03", "2027-01-18 12:00 UTC", "--student", "eve")
    assert scorecard_of(course, "dee").seconds_late == 0


@pytest.mark.parametrize(
    "text",
    [
        "Projects\n\nIdentifiant;Groupe\nada;Team 1\nben; team1\n;\ncy;-\n",
        "name,canvas_user_id,login_id,group_name\nA,1,ada,Team 1\nB,2,ben,Team 1\nC,3,cy,\n",
        "Username\tGroups\nada\tTeam 1\nben\tTeam 1\ncy\tNo groups\n",
    ],
)
def test_lists_as_people_save_them(groups, text):
    told = groups(text)
    assert "1 group." in told and "Team 1: ada, ben." in told


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"email\n{ZOE}\n", "no column says the groups"),
        (f"email,group\n{ZOE},A\n{ZOE},B\n", "is in A too"),
        (f"email,group\n{ZOE},A\nzoey@example.org,A\n", "line 3: zoey@example.org is not in"),
        (f'email,groups\n{ZOE},"TD1, A"\n{MARIE},"TD2, A"\n', "share a group"),
        (f"email,group\n{ZOE},\n", "puts no student in a group"),
    ],
)
def test_an_unclear_list_changes_nothing(pgmlab, groups, tmp_path, text, cause):
    pgmlab("roster", saved(tmp_path, ROSTER))
    assert cause in groups(text, fails=True)
    assert "has no groups" in pgmlab("groups", "ex03")


def test_a_moodle_team_from_download_to_worksheet(course, pgmlab, tmp_path):
    work = files_of(read_source(course, EX03).assignment, MARIE)[NOTEBOOK]
    folder = "Équipe A_102_assignsubmission_file"  # the group's number is also a participant's
    download, sheet = zipped(tmp_path, {f"{folder}/{NOTEBOOK}": work}), saved(tmp_path, TEAM_SHEET)
    collect = ("collect", "ex03", download, "--sheet", sheet, "--timezone", "UTC")
    assert "1 new" in pgmlab(*collect) and "1 unchanged" in pgmlab(*collect)
    grade(course)
    give_mark(course, MARIE, written_cell(course).name, 1)
    pgmlab("export", "ex03", "--into", sheet, "--out", tmp_path / "out.csv")
    assert [row["Grade"] for row in read_csv(tmp_path / "out.csv")] == ["11.00", "", "11.00", ""]
    pgmlab("return", "ex03", "--zip", tmp_path / "back.zip")
    assert zipfile.ZipFile(tmp_path / "back.zip").namelist() == [f"{folder}_/{EX03}.html"]
