"""`pgmlab status` and `pgmlab report`."""

import json
import shutil

import pytest

from pgmlab.course.folder import Course
from pgmlab.errors import CourseError
from pgmlab.judge.result import CellResult
from pgmlab.record.gradebook import open_gradebook
from pgmlab.report.class_report import class_report
from pgmlab.report.class_statistics import Distribution, Question, suspects
from tests.support import (
    EX03,
    REPOSITORY,
    edit_notebook,
    give_mark,
    grade,
    run,
    scorecard_of,
    status,
    submit,
)

MARKUP = "<img src=x onerror=alert(1)>"
COUNTS_AS_WEIGHTS = """
def m_step(x, resp):
    resp = np.asarray(resp)
    return resp.sum(0), resp.T @ np.asarray(x) / resp.sum(0)
"""
CONSTANT_MEANS = """
def m_step(x, resp):
    resp = np.asarray(resp)
    return resp.mean(0), np.full(resp.shape[1], {})
"""


@pytest.fixture(scope="module")
def graded(pristine_course, tmp_path_factory):
    course = Course(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("see") / "c"))
    submit(course, "right")
    submit(course, "blank", blank=True)
    submit(course, "damaged").write_text("{")
    for student in ("named-1", "named-2"):
        submit(course, student, m_step=COUNTS_AS_WEIGHTS)
    for student, mean in [("same", 7), (MARKUP, 7), ("alone", 8)]:
        submit(course, student, m_step=CONSTANT_MEANS.format(mean))
    with open_gradebook(course) as gradebook:
        gradebook.add_student("absent")
    grade(course)
    return course


@pytest.fixture
def taught(graded, tmp_path):
    return Course(shutil.copytree(graded.root, tmp_path / "taught"))


@pytest.fixture
def page(browser):
    with browser.new_page() as opened:
        yield opened


def rows(page, table):
    found = page.locator(f"table.{table} tr:has(td)").all()
    return [[" ".join(text.split()) for text in r.locator("td").all_inner_texts()] for r in found]


def next_step(course):
    return status(course, [EX03], True).rpartition("Next: pgmlab ")[2]


def mark_all(course, score):
    for student in course.submitters(EX03):
        if scorecard_of(course, student).status == "needs_marking":
            give_mark(course, student, "interpretation", score)


def test_status_names_everyone_who_needs_something(graded):
    told = run("pgmlab", "status", cwd=graded.root).stdout
    assert "8 handed in, 1 graded in full" in told
    assert "Missing (1): absent" in told
    assert f"Not graded (1):\n    damaged: '{EX03}.ipynb' is" in told
    assert f"Waiting for marking (6): {MARKUP}, alone, named-1, named-2, right, same" in told
    assert "Flagged (1):\n    blank: The notebook is blank" in told
    assert told.endswith(f"Next: pgmlab mark {EX03}\n")


def test_status_follows_the_week_and_its_corrections(course, taught):
    assert f"Next: pgmlab release {EX03} --zip" in status(course, [EX03], False)
    mark_all(taught, 2)
    assert next_step(taught).startswith(f"return {EX03} --zip")
    submit(taught, "absent")
    assert next_step(taught) == f"grade {EX03}"
    source = taught.source_notebooks(EX03)[0]
    edit_notebook(source, lambda cells: cells[0].update(source="# Corrected"))
    assert next_step(taught) == f"release {EX03}"
    source.write_text("{")
    assert "The source is at fault" in status(taught, [EX03], True)


def test_long_lists_are_cut_unless_the_assignment_is_named(taught):
    with open_gradebook(taught) as gradebook:
        for number in range(20):
            gradebook.add_student(f"s{number:02}")
    assert "s10 and 9 more" in status(taught, [EX03], False)
    assert "s18, s19\n" in status(taught, [EX03], True)


def test_the_report_counts_what_the_class_did(taught, page):
    run("pgmlab", "report", "ex03", cwd=taught.root)
    page.goto((taught.root / "report.html").as_uri())
    text = page.inner_text("body")
    assert "1 graded, 6 waiting for marking, 1 not graded, 1 missing" in text
    # 10, 0, twice 9 and three times 8.
    assert "Mean 7.4 and median 8, out of 10" in text and "automatic points alone" in text
    assert [row[3:] for row in rows(page, "criteria")[-2:]] == [
        ["4 (57%)", "2", "1"],
        ["3 (43%)", "3", "1"],
    ]
    ((count, mistake, _),) = rows(page, "mistakes")
    assert count == "2" and "soft counts" in mistake
    ((count, who, _),) = rows(page, "groups")
    assert count == "2" and who.startswith(f"{MARKUP}, same")
    assert rows(page, "manual") == [["Interpretation", "2", "–", "0", "1", "6"]]
    # Of 10 points each, but for the blank notebook, whose 12 are all settled.
    ((outcome, _, *figures),) = rows(page, "outcomes")
    assert outcome.startswith("2. EM") and figures == ["74%", "6 of 7", "1"]
    assert page.locator("script, img, link, iframe").count() == 0


def test_the_report_follows_marks_and_overrides(taught, page):
    mark_all(taught, 1)
    give_mark(taught, "named-1", scorecard_of(taught, "right").result.marks[5].name, 1)
    page.set_content(class_report(taught, [EX03]))
    assert "Mean 8.4 and median 9, out of 12" in page.inner_text("body")
    assert rows(page, "mistakes")[0][0] == "1"
    assert rows(page, "manual") == [["Interpretation", "2", "1", "6", "1", "0"]]


def test_outcomes_are_optional_but_not_ignored_when_broken(course):
    path = course.root / "source/outcomes.json"
    assert "No graded work yet" in class_report(course, [EX03])
    path.write_text("[1,")
    with pytest.raises(CourseError, match="not valid JSON"):
        class_report(course, [EX03])
    path.unlink()
    report = class_report(course, [EX03])
    assert "Mastery" not in report and "Nothing has been handed in" in report


def test_every_outcome_of_the_course_has_a_title():
    titles = json.loads((REPOSITORY / "source/outcomes.json").read_bytes())
    for path in REPOSITORY.glob("source/*/*.ipynb"):
        outcomes = json.loads(path.read_bytes())["metadata"]["pgmlab"]["outcomes"]
        assert set(map(str, outcomes)) <= titles.keys(), path


def question(name, passes):
    """Of twelve students, where 0 is the weakest."""
    scores = {str(rank): float(passes(rank)) for rank in range(12)}
    marks = {
        s: CellResult("", name, name, 1, "passed" if v else "failed", v) for s, v in scores.items()
    }
    return Question(name, name, 1, True, marks, scores)


@pytest.mark.parametrize(
    ("passes", "is_suspect"),
    [
        (lambda rank: rank < 8, True),
        (lambda rank: False, True),
        (lambda rank: rank >= 8, False),
        (lambda rank: rank != 11, False),
    ],
    ids=["only the strong fail", "all fail", "hard but fair", "one slip"],
)
def test_a_faulty_criterion_stands_out_and_a_hard_one_does_not(passes, is_suspect):
    fair = [question(f"fair {n}", lambda rank, n=n: rank >= n) for n in (2, 4, 6, 7, 8)]
    found = suspects([*fair, question("tried", passes)])
    assert [suspect.question.key for suspect in found] == ["tried"] * is_suspect


def test_the_histogram_keeps_every_score():
    assert Distribution([0, 0.21, 0.7, 0.8], 0.7, False).counts == [1, 0, 0, 1, 0, 0, 0, 0, 0, 2]
