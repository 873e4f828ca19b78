"""From a platform's download to its gradebook, through models of its importers."""

import shutil
from datetime import datetime

import pytest

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.notes import Note, NoteKind
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.moving import move_submission
from pgmlab.record.publications import set_on_site
from pgmlab.record.returns import returned_at, returned_to
from pgmlab.record.submission_store import store_hand_in, store_submission, stored_files
from pgmlab.transports.lms.table import Upload
from pgmlab.transports.remarks import RemarkKind
from pgmlab.workflow.class_list import class_list, import_class_list
from pgmlab.workflow.collect import collect_download
from pgmlab.workflow.due_dates import schedule, set_due
from pgmlab.workflow.fill_sheet import fill_sheet
from pgmlab.workflow.give_back import Route, give_back
from pgmlab.workflow.regroup import grouping, set_groups
from tests.support import EX03, files_of, give_mark, grade, read_csv, run, scorecard_of
from tests.transports.lms.importers import Canvas, Moodle, Person
from tests.transports.lms.samples import NOTEBOOK, zipped

ADA, BEN, CY = (f"{name}@example.org" for name in ("ada", "ben", "cy"))
MONDAY, WEDNESDAY = datetime(2027, 1, 18, 9), datetime(2027, 1, 20, 18)


@pytest.fixture(scope="module")
def work(pristine_course):
    """Right, and blank."""
    assignment = read_source(pristine_course, EX03).assignment
    return files_of(assignment)[NOTEBOOK], files_of(assignment, blank=True)[NOTEBOOK]


@pytest.fixture(scope="module")
def marked(pristine_course, work, tmp_path_factory):
    """Both works, graded and marked once, to be moved under whichever students a test collects."""
    course = Course(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("m") / "course"))
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    for student, content in zip(("right", "blank"), work, strict=True):
        store_submission(course, student, EX03, {NOTEBOOK: content})
    grade(course)
    give_mark(course, "right", "interpretation", 2)
    return course


@pytest.fixture
def course(marked, tmp_path):
    return Course(shutil.copytree(marked.root, tmp_path / "course"))


class Instructor:
    def __init__(self, course, folder):
        self.course, self.folder = course, folder

    def has_marked(self, right, blank):
        with open_gradebook(self.course) as gradebook:
            move_submission(self.course, gradebook, EX03, "right", right)
            move_submission(self.course, gradebook, EX03, "blank", blank)

    def collect(self, platform, sheet=None):
        download = zipped(self.folder, platform.download())
        return collect_download(
            self.course, EX03, download, sheet and upload(sheet), "Europe/Paris"
        )

    def export(self, platform, sheet):
        filled = fill_sheet(self.course, EX03, upload(sheet))
        platform.import_marks(filled.content)
        return kinds(filled)

    def give_back(self, platform):
        done = give_back(self.course, EX03, self.folder / "feedback.zip")
        platform.import_feedback(self.folder / "feedback.zip")
        return kinds(done.sent[Route.ZIP])


@pytest.fixture
def instructor(course, tmp_path):
    return Instructor(course, tmp_path)


def upload(text):
    return Upload("sheet.csv", text.encode("utf-8-sig"))


def kinds(done):
    return {remark.kind for remark in done.remarks}


def three(work, **ada):
    return {
        11: Person("Ada Roy", work[0], **ada),
        12: Person("Ben Li", work[1]),
        13: Person("Cy Ng"),
    }


def in_teams(work):
    """Each team's id is that of a participant in the other."""
    red, blue = ("Red", 12), ("Blue", 13)
    people = [("Ada Roy", work[0], red), ("Ben Li", work[1], blue), ("Cy Ng", None, red)]
    return {n: Person(name, own, team=team) for n, (name, own, team) in enumerate(people, 11)}


@pytest.mark.parametrize("is_french", [False, True])
@pytest.mark.long
def test_the_guides_order_puts_every_mark_in_moodle_and_spares_a_persons(
    course, instructor, work, is_french
):
    moodle = Moodle(three(work), is_french)
    instructor.has_marked(ADA, BEN)
    at_collection = moodle.worksheet()
    instructor.collect(moodle, at_collection)
    assert RemarkKind.MARKS_FIRST in instructor.give_back(moodle)
    assert [len(person.feedback) for person in moodle.people.values()] == [1, 1, 0]
    instructor.export(moodle, at_collection)
    assert moodle.grades() == {11: None, 12: None, 13: None}  # the order that the guide warns of

    fresh = moodle.worksheet()
    moodle.set_grade(13, 7)
    instructor.export(moodle, fresh)
    assert moodle.grades() == {11: 20, 12: 0, 13: 7}

    moodle.set_grade(12, 5)
    give_mark(course, ADA, "interpretation", 0.5)
    assert RemarkKind.CHANGED_THERE in instructor.export(moodle, moodle.worksheet())
    assert moodle.grades() == {11: 17.5, 12: 5, 13: 7}

    fresh = moodle.worksheet()
    moodle.set_grade(11, 19)
    give_mark(course, ADA, "interpretation", 2)
    instructor.export(moodle, fresh)
    assert moodle.grades()[11] == 19


@pytest.mark.parametrize(
    ("way", "is_french"), [("extension", False), ("extension", True), ("override", True)]
)
def test_more_time_in_moodle_lifts_the_penalty(course, instructor, work, way, is_french):
    moodle = Moodle(three(work, submitted=MONDAY), is_french)
    instructor.has_marked(ADA, BEN)
    instructor.collect(moodle, moodle.worksheet())
    set_due(course, EX03, "2027-01-15 18:00")
    assert scorecard_of(course, ADA).score == 0
    setattr(moodle.people[11], way, WEDNESDAY)
    assert RemarkKind.EXTENDED_THERE in instructor.export(moodle, moodle.worksheet())
    assert moodle.grades()[11] is None
    instructor.collect(moodle, moodle.worksheet())
    assert schedule(course, EX03).extensions == {ADA: datetime(2027, 1, 20, 17)}
    instructor.export(moodle, moodle.worksheet())
    assert moodle.grades()[11] == 20


def test_moodles_extension_waits_for_a_due_date_and_shortens_none(course, instructor, work):
    moodle = Moodle(three(work, submitted=MONDAY, extension=WEDNESDAY))
    instructor.has_marked(ADA, BEN)
    instructor.collect(moodle, moodle.worksheet())
    set_due(course, EX03, "2027-01-15 18:00")
    assert scorecard_of(course, ADA).score == 12
    set_due(course, EX03, "2027-01-30 18:00", [ADA])
    instructor.collect(moodle, moodle.worksheet())
    assert schedule(course, EX03).extensions[ADA].day == 30


@pytest.mark.parametrize("is_french", [False, True])
def test_a_draft_is_flagged_until_it_is_submitted(course, instructor, work, is_french):
    moodle = Moodle(three(work, is_draft=True), is_french)
    instructor.has_marked(ADA, BEN)
    for is_draft in (True, False):
        moodle.people[11].is_draft = is_draft
        done = instructor.collect(moodle, moodle.worksheet())
        assert (RemarkKind.DRAFT in kinds(done)) == is_draft
        assert (Note(NoteKind.DRAFT) in scorecard_of(course, ADA).notes) == is_draft


@pytest.mark.parametrize("is_anonymous", [False, True])
@pytest.mark.long
def test_a_teams_mark_reaches_its_members_without_the_sheet(instructor, work, is_anonymous):
    moodle = Moodle(in_teams(work), is_anonymous=is_anonymous)
    instructor.has_marked("red-12", "blue-13")
    instructor.collect(moodle, moodle.worksheet() if is_anonymous else None)
    with pytest.raises(UserError, match="another assignment"):
        instructor.export(moodle, moodle.worksheet().replace("Red", "A").replace("Blue", "B"))
    instructor.export(moodle, moodle.worksheet())
    instructor.give_back(moodle)
    assert moodle.grades() == {11: 20, 12: 0, 13: 20}
    assert [p.feedback[0][:3] for p in moodle.people.values()] == ["Red", "Blu", "Red"]


def test_a_teams_marks_stay_with_it_when_it_is_named_and_when_a_member_leaves(
    course, instructor, work
):
    moodle = Moodle(in_teams(work))
    instructor.has_marked("red-12", "blue-13")
    instructor.collect(moodle)
    instructor.collect(moodle, moodle.worksheet())
    assert [scorecard_of(course, s).score for s in (ADA, BEN, CY)] == [12, 0, 12]
    ada, _, cy = moodle.people.values()
    ada.team, ada.work, cy.work = ("Blue", 13), None, ada.work
    instructor.collect(moodle, moodle.worksheet())
    instructor.export(moodle, moodle.worksheet())
    assert moodle.grades() == {11: 0, 12: 0, 13: 20}


@pytest.mark.long
def test_anonymous_marking_in_moodle(course, instructor, work):
    moodle = Moodle(three(work, submitted=MONDAY, extension=WEDNESDAY), is_anonymous=True)
    instructor.has_marked("participant-11", "participant-12")
    set_due(course, EX03, "2027-01-15 18:00", timezone="Europe/Paris")
    instructor.collect(moodle, moodle.worksheet())
    instructor.export(moodle, moodle.worksheet())
    instructor.give_back(moodle)
    assert moodle.grades() == {11: 20, 12: 0, 13: None}
    assert [len(person.feedback) for person in moodle.people.values()] == [1, 1, 0]
    moodle.is_anonymous = False
    instructor.collect(moodle, moodle.worksheet())
    assert [person.id for person in class_list(course)] == [ADA, BEN, CY]
    assert scorecard_of(course, ADA).score == 12


def test_canvas_keeps_everything_that_was_given_since_the_download(instructor, work):
    canvas = Canvas(three(work), grades={(7, 12): "4.00"})
    instructor.has_marked(ADA, BEN)
    sheet = canvas.gradebook()
    instructor.collect(canvas, sheet)
    since = {(7, 11): "9.00", (7, 12): "6.00", (8, 13): "15.00"}
    canvas.grades |= since
    canvas.notes[11] = "Seen in office hours"
    instructor.export(canvas, sheet)
    assert canvas.grades == since | {(8, 11): "20.00", (8, 12): "0.00"}
    assert canvas.notes == {11: "Seen in office hours"}


@pytest.mark.long
def test_anonymous_marking_in_canvas(course, instructor, work):
    people = {12345: Person("Cy Ng")} | {n: p for n, p in three(work).items() if p.work}
    canvas = Canvas(people, anonymous_ids={11: "12345", 12: "aB3xZ", 12345: "Qq000"})
    instructor.has_marked("anon-12345", "anon-aB3xZ")
    assert RemarkKind.ANONYMOUS in kinds(instructor.collect(canvas, canvas.gradebook()))
    instructor.give_back(canvas)
    assert [len(person.feedback) for person in people.values()] == [0, 1, 1]
    with pytest.raises(UserError, match="Post the grades in Canvas"):
        instructor.export(canvas, canvas.gradebook())
    canvas.anonymous_ids.clear()
    instructor.collect(canvas, canvas.gradebook())
    instructor.export(canvas, canvas.gradebook())
    assert canvas.grades == {(8, 11): "20.00", (8, 12): "0.00"}
    assert [person.id for person in class_list(course)] == [ADA, BEN, CY]


@pytest.mark.parametrize(
    "text",
    [
        f"canvas_user_id,user_id,login_id,group_name\n11,,,A\n,s12,,A\n,,{CY},A\n",
        "canvas_user_id,canvas_group_id\n11,45\n12,45\n13,45\n",
        "user_id,group_name\ns11,A\ns12,A\ns13,A\n",
    ],
)
def test_canvas_names_a_groups_members_in_three_ways(course, work, text):
    import_class_list(course, upload(Canvas(three(work)).gradebook()))
    set_groups(course, EX03, upload(text))
    assert [group.members for group in grouping(course, EX03).groups] == [[ADA, BEN, CY]]
    with pytest.raises(UserError, match=r"line 2: .*19"):
        set_groups(course, EX03, upload(text.replace("11", "19")))


def test_a_return_on_the_site_alone_is_recorded_for_finished_work(course, work):
    with pytest.raises(UserError, match="no exchange"):
        give_back(course, EX03)
    store_hand_in(course, "blank", EX03, {NOTEBOOK: work[0], "timestamp.txt": b"2001"}, MONDAY)
    assert stored_files(course.submitted("blank", EX03))["timestamp.txt"].startswith(b"2027-01-18")
    assert stored_files(course.root / "replaced/blank" / EX03 / "1") == {NOTEBOOK: work[1]}
    with open_gradebook(course) as gradebook:
        assert returned_at(gradebook, EX03) is None
        set_on_site(gradebook, EX03, True)
        done = give_back(course, EX03)
        assert done.sent[Route.SITE].students == ["right"]
        assert [card.student for card in done.held_back] == ["blank"]
        first = returned_to(gradebook, EX03)
        give_back(course, EX03)
        assert returned_to(gradebook, EX03) == first == {"right": returned_at(gradebook, EX03)}


@pytest.mark.long
def test_nbgraders_export_has_no_score_for_half_marked_work(course):
    give_mark(course, "right", "interpretation", None)
    run("nbgrader", "export", cwd=course.root)
    scores = {row["student_id"]: row["score"] for row in read_csv(course.root / "grades.csv")}
    assert scores == {"right": "", "blank": "0.0"}
