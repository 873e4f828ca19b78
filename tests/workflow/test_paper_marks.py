"""Marks from paper, in sheets as people save them."""

import io

import openpyxl
import pytest

from pgmlab.commands.term_text import imported_lines
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.history import history
from pgmlab.record.scorecard import scorecards
from pgmlab.transports.lms.table import Upload
from pgmlab.workflow import term
from pgmlab.workflow.class_list import import_class_list
from tests.support import EX03, read_csv, run

CLASS = "id,name,email\nada,Ada Ünal,ada@example.org\nbo,Bo Li,bo@example.org\n007,Cy Roy,\n"


@pytest.fixture
def enrolled(course):
    import_class_list(course, Upload("class.csv", CLASS.encode()))
    return course


def enter(course, content, maximum=20, replace=False, author="instructor"):
    upload = Upload("marks", content.encode() if isinstance(content, str) else content)
    done = term.import_marks(course, "january", upload, maximum, author, replace)
    return "\n".join(imported_lines(done))


def marks(course):
    with open_gradebook(course) as gradebook:
        cards = scorecards(course, gradebook, "january")
    return {card.student: card.score for card in cards if card.status == "graded"}


def workbook(*rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "sheet",
    [
        "student,total\nada,12.5\nbo,0\n007,\n",
        "January exam\n\nEMAIL;Note /20\nAda@example.org;12,5\n;\nbo@example.org;0\n",
        "Nom\tPrénom\tjanuary\nUNAL\tAda\t12.5/20\nLi\tBo\t0\n".encode("utf-16"),
        "id,group,Q1,Question 2\nada,3,10,2.5\nbo,4,0,0\nAverage,,5,1.25\n",
        "id,proof (/15),em (/5),Total,Comment\nada,10,2.5,12.5,Good\nbo,0,0,0,\n007,,,0,\n",
        "id,Q1,Q2,Total (/40),Grade (/20)\nada,20,5,25,12.5\nbo,0,0,0,0\n",
        "id,written\nada,12.5\nbo,0\nada,12.5\n",
        workbook(["Marks"], ["Student", "Q1", "Q2"], ["Ada Ünal", 10, 2.5], ["bo", 0, 0]),
        'id,total,tutorial\nada,"12,5",3\nbo,0,4\n007,,\n',
        "id,total,seat\nada,12.5,3\nbo,0,\n",
        "id;total;comment\nada;12,5;5\nbo;0;\n",
        workbook(["id", "total", "comment"], ["ada", 12.5, 5], ["bo", 0]),
        "id,total,seat\nada,12.5,3,\nbo,0,,\n",
        "id,total,seat\nada,12.5,3,\nbo,0/20,4,\n",
        "id,total\nada,12.5\nbo,0\nMaximum,12.5\nMinimum,0\n",
        'id,total\nada,"12,5",\nbo,0,\n',
    ],
    ids=range(16),
)
def test_every_way_of_saving_gives_the_same_marks(enrolled, sheet):
    told = enter(enrolled, sheet)
    assert marks(enrolled) == {"ada": 12.5, "bo": 0}
    assert "Not imported" not in told and "No whole mark yet (1): 007" in told


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ("zed,,1,1,2", "line 3, zed is an unknown student"),
        ("bo,,16,1,17", "bo has 16, which is out of range"),
        ("bo,,-1,1,0", "bo has -1, which is out of range"),
        ("bo,,abs,,", "bo has 'abs', which is not a mark"),
        ("bo,,1,1,3", "not the sum"),
        ("bo,,1,1,2\nbo,,1,2,3", "bo is listed twice"),
        ("bo,Cy Roy,1,1,2", "may be 007 or bo"),
    ],
)
def test_a_doubtful_row_is_listed_and_the_rest_is_read(enrolled, rows, told):
    assert told in enter(enrolled, f"id,name,Q1 (/15),Q2 (/5),total\nada,,10,2,12\n{rows}\n")
    assert marks(enrolled) == {"ada": 12}


@pytest.mark.parametrize(
    ("sheet", "told"),
    [
        ("id,Q1,tutorial\nada,3,4", "not clear whether these columns hold marks: tutorial"),
        ("id,mark,grade\nada,3,4", "may each be the mark"),
        ("id,total (/100)\nada,3", "is not out of 20"),
        ("id,Q1 (/5),Q2 (/5)\nada,3,4", "add up to 10, not 20"),
        ("id,remark\nada,good", "no column holds marks"),
        ("id,total,comment\nada,12,5", "line 2: the 5 after the marks may come from a decimal"),
        ("id,total,tutor\nbo,10\nada,12,5", "line 3: the 5 after"),
        ("id,written,\nada,12,25", "the 25 after"),
        ("id,Q1,Q2,\nada,4,5,6\nbo,1,1,", "the 6 after"),
        ("id,Q1,Q2,total,remarque\nada,4,5,6,10.5", "the 10.5 after"),
        ("id,total,seat\nbo,3,\nada,12,5,", "line 3: there are more cells than headings, so 12,5"),
        ("id,total,tutor\nbo,10\nada,12,5,", "line 3: there are more cells than headings, so 12,5"),
        ("id, total, seat\nada, 12,5,", "so 12,5 may be one mark"),
        ("id,total,seat\nada,12,5/20,", "so 12,5/20 may be one mark"),
        ("id,total,group,comment\nada,12,5,3,", "so 12,5 may be one mark"),
        ("id,Q1,Q2\nada,4,5,\nbo,1,", "so 4,5 may be one mark"),
    ],
)
def test_a_sheet_that_can_be_read_in_two_ways_is_refused(enrolled, sheet, told):
    with pytest.raises(UserError, match=told):
        enter(enrolled, sheet)


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("id,total\nada,12\nbo,5\nmax,\nMax,12", {}),
        ("id,total\nMAX,20\nada,12\nbo,5", {}),
        ("id,Q1,Q2\nada,10,2\nbo,1,4\nmax,10,4", {}),
        ("id,total\nada,12\nbo,5\nMin,5", {}),
        ("id,total\nada,12\nbo,5\n007,5\nMoy,7.3", {}),
        ("id,total\nada,12\nbo,5\nMax,15\nmin,9\nmoy,3", {"max": 15, "min": 9, "moy": 3}),
        ("id,name,total\nada,,12\nbo,,5\nmax,Max Ode,12", {"max": 12}),
        ("id,total\nada,12\nbo,5\nmax,20\nMax,20", {"max": 20}),
    ],
)
def test_a_row_that_sums_up_the_class_is_no_mark_for_its_namesake(enrolled, sheet, expected):
    namesakes = "max,Max Ode,\nmin,Min Park,\nmoy,Moy Tam,\n"
    import_class_list(enrolled, Upload("class.csv", (CLASS + namesakes).encode()))
    told = enter(enrolled, sheet)
    found = marks(enrolled)
    assert (found["ada"], found["bo"]) == (12, 5)
    assert {name: found[name] for name in found.keys() & {"max", "min", "moy"}} == expected
    assert ("may sum up the class" in told) == (not expected)


def test_a_mark_is_replaced_only_when_asked_and_the_history_is_kept(enrolled):
    enter(enrolled, "id,Q1,Q2\nada,5,\nbo,1,1", author="first")
    assert marks(enrolled) == {"bo": 2}
    told = enter(enrolled, "id,Q1,Q2\nada,,6\nbo,1,3", maximum=None, author="second")
    assert marks(enrolled) == {"ada": 11, "bo": 2} and "Not replaced: bo keeps" in told
    assert "Replaced: bo had" in enter(enrolled, "id,Q1,Q2\nbo,1,3", replace=True, author="third")
    assert marks(enrolled) == {"ada": 11, "bo": 4}
    with open_gradebook(enrolled) as gradebook:
        changes = history(gradebook, "january")["paper/2", "bo"]
    assert [(change.author.name, change.score) for change in changes] == [
        ("first", 1),
        ("third", 3),
    ]
    with pytest.raises(UserError, match="out of 20, not 40"):
        enter(enrolled, "id,total\nada,30", maximum=40, replace=True)


def test_the_blank_sheet_is_read_back_and_exported_apart_from_the_notebook(enrolled):
    lines = term.blank_sheet(enrolled, read_source(enrolled, EX03).assignment).decode().splitlines()
    boxes = lines[0].count("Box")
    lines[2] = "ada,Ada Ünal,2" + ",0.5" * boxes
    (enrolled.root / "filled.csv").write_text("\n".join(lines))
    command = ["pgmlab", "import-marks", "january", "filled.csv", "--max", 12]
    run(*command, cwd=enrolled.root)
    run("pgmlab", "export", "--out", "all.csv", cwd=enrolled.root)
    rows = [row for row in read_csv(enrolled.root / "all.csv") if row["student"] == "ada"]
    assert [(row["assignment"], row["score"]) for row in rows] == [(EX03, ""), ("january", "4")]
    with pytest.raises(UserError, match="name of a notebook"):
        term.import_marks(enrolled, "EX03", Upload("marks", b"id,total\nada,1"), 12, "me", False)


def test_a_sheet_with_more_or_fewer_questions_erases_no_mark(enrolled):
    enter(enrolled, "id,Q1,Q2\nada,5,4\nbo,15,")
    told = enter(enrolled, "id,Q1,Q2,Q3\nada,,,3\nbo,,10,0")
    assert marks(enrolled) == {"ada": 12} and "Not replaced: bo keeps" in told  # 25 of 20
    enter(enrolled, "id,Q2\nada,6", replace=True)
    assert marks(enrolled) == {"ada": 14}


def test_an_excuse_from_a_paper_outlasts_its_import_in_other_letters(enrolled):
    rules = '[final.parts.exam]\nassignments = ["January"]\nweight = 1'
    (enrolled.root / "course.toml").write_text(rules)
    term.excuse(enrolled, "January", "bo")
    assert "No whole mark yet (1): 007" in enter(enrolled, "id,total\nada,5")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("id,Q1,Q2\nada,5,4\nbo,1,1", "id,Q3\nada,3\nbo,", {"ada": 12}),
        ("id,Q1,Q2\nada,5,4", "id,Q2,Q3\nada,2,3", {"ada": 10}),
        ("id,Q1 (/8),Q2 (/12)\nada,5,4", "id,Q2 (/12)\nada,6\nbo,6", {"ada": 11}),
        ("id,Q1,bonus\nada,5,1\nbo,2,", "id,Q1,bonus\nada,6,", {"ada": 7, "bo": 2}),
        ("id,Q1,Q2\nada,5,4\nbo,1,1", "id,Q1a,Q1b,Q2\nada,3,3,4", {"ada": 10, "bo": 2}),
        ("id,Q1,Q2\nada,5,4", "id,total\nbo,6", {"ada": 9, "bo": 6}),
    ],
)
def test_a_paper_may_be_marked_a_question_at_a_time(enrolled, first, second, expected):
    enter(enrolled, first)
    enter(enrolled, second, replace=True)
    assert marks(enrolled) == expected


@pytest.mark.parametrize(
    ("row", "told"),
    [
        ("bo,,,0", "No whole mark yet (2): 007, bo"),
        ("bo,ABS,ABS,0", "bo has 'ABS', which is not a mark"),
        ("bo,10,,5", "bo has a total, but no mark under 'Q2'"),
    ],
)
def test_a_scaled_total_is_no_mark_while_its_questions_have_none(enrolled, row, told):
    assert told in enter(enrolled, f"id,Q1,Q2,Grade\nada,21,4,12.5\n{row}\nada,21,4,12.5")
    assert marks(enrolled) == {"ada": 12.5}


def test_what_a_spreadsheet_does_to_ids_and_percentages_gives_no_wrong_mark(enrolled):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [["id", "score"], ["ada", 0.85], [7, 60]]:
        book.active.append(row)
    book.active["B2"].number_format = "0%"
    book.save(content)
    assert "ada has '85%', which is not a mark" in enter(enrolled, content.getvalue(), 100)
    assert marks(enrolled) == {"007": 60}
