import shutil
import zipfile

import pytest

from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.record.submission_store import stored_files
from pgmlab.transports.lms.gradesheet import read_number
from pgmlab.workflow.collect import collect_download
from tests.support import EX03, files_of, give_mark, grade, read_csv, scorecard_of
from tests.transports.lms.samples import (
    ABSENT,
    CANVAS,
    ENGLISH,
    FRENCH,
    MARIE,
    NAMESAKE,
    NOTEBOOK,
    ZOE,
    cells,
    moodle_files,
    saved,
    zipped,
)


@pytest.fixture(scope="module")
def graded(pristine_course, tmp_path_factory):
    """Collected without a sheet: a right answer, a blank one, and a file that is no notebook."""
    folder = tmp_path_factory.mktemp("graded")
    course = Course(shutil.copytree(pristine_course.root, folder / "course"))
    assignment = read_source(course, EX03).assignment
    work = {
        101: files_of(assignment, MARIE)[NOTEBOOK],
        102: files_of(assignment, blank=True)[NOTEBOOK],
        103: b"damaged",
    }
    collect_download(course, EX03, zipped(folder, moodle_files(work)))
    grade(course)
    return course, work


@pytest.fixture
def course(graded, tmp_path):
    return Course(shutil.copytree(graded[0].root, tmp_path / "course"))


@pytest.fixture
def named(pgmlab, graded, tmp_path):
    download, sheet = zipped(tmp_path, moodle_files(graded[1])), saved(tmp_path, FRENCH)
    return lambda: pgmlab(
        "collect", "ex03", download, "--sheet", sheet, "--timezone", "Europe/Paris"
    )


@pytest.fixture
def export(pgmlab, tmp_path):
    def run(sheet, *options, separator=",", fails=False):
        out = tmp_path / "out.csv"
        told = pgmlab(
            "export", "ex03", "--into", saved(tmp_path, sheet), "--out", out, *options, fails=fails
        )
        assert out.exists() != fails
        rows = None if fails else cells(out.read_bytes().decode("utf-8-sig"), separator)
        out.unlink(missing_ok=True)
        return told, rows

    return run


def mark_in_full(course, student="marie-dupont-101"):
    for key, cell in scorecard_of(course, student).cells.items():
        if cell.is_waiting:
            give_mark(course, student, key.partition("/")[2], cell.points)


def with_grades(sheet, separator, column, grades):
    rows = cells(sheet, separator)
    for row, text in grades.items():
        rows[row][column] = text
    return rows


def test_unfinished_marking_is_refused_unless_provisional(course, pgmlab, export, tmp_path):
    assert "Marking is unfinished for 1 student" in export(ENGLISH, fails=True)[0]
    so_far = scorecard_of(course, "marie-dupont-101")
    assert 0 < so_far.score < so_far.max_score
    told, rows = export(ENGLISH, "--provisional")
    assert rows[1][4] == f"{100 * so_far.score / so_far.max_score:.2f}"
    assert "PROVISIONAL" in told
    pgmlab("export", "--out", tmp_path / "plain.csv")
    assert read_csv(tmp_path / "plain.csv")[0]["status"] == "needs_marking"


GERMAN = "ID-Nr;Vollständiger Name;E-Mail-Adresse;Stand;Bewertung;Bestwertung;a;b;c;d\n" + (
    FRENCH.partition("\n")[2].replace("Participant", "Teilnehmer/in")
)


@pytest.mark.parametrize(
    ("sheet", "separator", "grades"),
    [
        (FRENCH, ";", ["20,00", "0,00"]),
        (FRENCH.replace("20,00", "20"), ";", ["20,00", "0,00"]),
        (ENGLISH, ",", ["100.00", "0.00"]),
        (GERMAN, ";", ["20,00", "0,00"]),
        (GERMAN.replace("ID-Nr", "ID"), ";", ["20,00", "0,00"]),
    ],
    ids=["French", "French through Excel", "English", "German", "German with ID"],
)
def test_only_the_grades_of_a_worksheet_change(course, export, sheet, separator, grades):
    mark_in_full(course)
    told, rows = export(sheet, separator=separator)
    assert rows == with_grades(sheet, separator, 4, dict(enumerate(grades, 1)))
    assert "who is not graded" in told


def test_marks_follow_the_work_to_its_student_and_into_canvas(course, pgmlab, named, export):
    mark_in_full(course)
    named()
    assert scorecard_of(course, MARIE).status == "graded"
    assert "marie-dupont-101" not in pgmlab("roster")
    rows = with_grades(CANVAS, ",", 6, {3: "50.00", 4: "0.00"})
    assert export(CANVAS)[1] == [[*row[:5], row[6]] for row in rows[:5]]
    excused = CANVAS.replace("N/A,,", "N/A,EX,").replace("ex03: One EM step", "TP 3")
    assert "TP 3 (8)" in export(excused, fails=True)[0]
    told, rows = export(excused, "--column", "tp 3")
    assert [(row[1], row[5]) for row in rows[3:]] == [("101", "50.00")]
    assert f"NOT WRITTEN for {NAMESAKE}" in told


def test_no_cell_becomes_a_formula_and_a_locked_grade_stays(course, export):
    mark_in_full(course)
    sheet = ENGLISH.replace("Noël N'Diaye", "=1+1").replace(",Yes,", ",No,", 1)
    told, rows = export(sheet)
    assert (rows[4][1], rows[4][7], rows[1][4]) == ("'=1+1", "-", "")
    assert "locked" in told


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (ENGLISH.replace("Participant 1", "Participant 9"), "another assignment"),
        (ENGLISH.replace("Maximum Grade", "Scale"), "not Scale"),
        (ENGLISH.replace("100.00", "10.00", 1), "line 3: the maximum"),
        (CANVAS.replace("50.00", '"1,000"'), "thousands or decimals"),
        (f"email\n{ZOE}\n", "Download one of them"),
    ],
    ids=lambda text: text[:12],
)
def test_a_sheet_that_cannot_be_filled_says_why(export, sheet, cause):
    assert cause in export(sheet, "--provisional", fails=True)[0]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("20", 20),
        ("1,00E+02", 100),
        ("20,50", 20.5),
        ("20.000", 20),
        ("1,000.50", 1000.5),
        ("1 000,5", 1000.5),
        ("1.2.3", None),
        ("nan", None),
    ],
)
def test_numbers(text, value):
    assert read_number(text) == value


def test_an_extension_granted_before_grading_lifts_the_penalty(course, pgmlab, named, export):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    mark_in_full(course)
    named()
    pgmlab("due", "ex03", "2027-01-15 23:40")
    assert export(ENGLISH)[1][1][4] == "0.00"
    pgmlab("due", "ex03", "2027-01-15 23:41", "--student", MARIE, "--student", ABSENT)
    assert export(ENGLISH)[1][1][4] == "100.00"

    shutil.copytree(course.submitted(MARIE, EX03), course.submitted(ABSENT, EX03))
    grade(course)
    assert float(export(ENGLISH, "--provisional")[1][4][4]) > 0


def test_feedback_goes_back_under_moodles_names_once_it_is_marked(course, pgmlab, tmp_path):
    def pages():
        with zipfile.ZipFile(tmp_path / "back.zip") as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}

    first = f"Marie Dupont_101_assignsubmission_file_/{EX03}.html"
    assert "HELD BACK: marie-dupont-101" in pgmlab("return", "ex03", "--zip", tmp_path / "back.zip")
    assert first not in pages()
    cell = next(
        k for k, c in scorecard_of(course, "marie-dupont-101").cells.items() if c.is_waiting
    )
    mark_in_full(course)
    give_mark(course, "marie-dupont-101", cell.partition("/")[2], 1, "A tidy argument")
    pgmlab("return", "ex03", "--zip", tmp_path / "back.zip")
    assert [name for name, page in pages().items() if "A tidy argument" in page] == [first]
    assert len(pages()) == 3
    download = zipped(tmp_path, moodle_files())
    assert "Name another" in pgmlab("return", "ex03", "--zip", download, fails=True)


def test_feedback_for_canvas_and_none_on_replaced_work(course, pgmlab, graded, named, tmp_path):
    named()
    files = {
        f"dupontmarie_LATE_102_77_{NOTEBOOK}": graded[1][102],
        f"zoe_103_78_{NOTEBOOK}": b"new",
    }
    pgmlab("collect", "ex03", zipped(tmp_path, files), "--sheet", saved(tmp_path, CANVAS))
    assert f"HELD BACK: {ZOE}" in pgmlab("return", "ex03", "--zip", tmp_path / "back.zip")
    with zipfile.ZipFile(tmp_path / "back.zip") as archive:
        assert archive.namelist() == [f"dupontmarie_LATE_102_77_{EX03}.html"]


def test_the_handout_is_the_release(course, pgmlab):
    pgmlab("release", "ex03", "--zip")
    with zipfile.ZipFile(course.root / "handouts" / f"{EX03}.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files == stored_files(course.root / "release")
    assert f"{EX03}/{NOTEBOOK}" in files
