"""`update` and `add`. An earlier version is made by changing a file and its stored original."""

import json
import zipfile

import pytest

from pgmlab.commands import update_text
from pgmlab.course import shipped
from pgmlab.course.folder import Course
from pgmlab.course.merging import Conflict, Side, merged, moved_edits
from pgmlab.errors import UserError
from pgmlab.sandbox.confinement import required_abi
from pgmlab.workflow import update as workflow
from pgmlab.workflow.release import drifted, note_handed_out, release
from tests.notebooks import WRONG_M_STEP
from tests.support import (
    EX03,
    REPOSITORY,
    cell_named,
    edit_notebook,
    give_mark,
    grade,
    run,
    scorecard_of,
    submit,
)

CRITERIA = f"graders/{EX03}/criteria.py"
NOTEBOOK = f"source/{EX03}/{EX03}.ipynb"
MIXTURE = "reference/mixture.py"
LENIENT = "\n\ngrader.criteria['new_means'].close = Close(atol=1e9)\n"
EX05 = "ex05_forward_backward"


def as_shipped_earlier(course, file, change):
    path = course.root / file
    path.write_text(change(path.read_text()))
    shipped.keep_originals(course, shipped.originals(course) | {file: path.read_bytes()})


def edit(course, file, change):
    (course.root / file).write_text(change((course.root / file).read_text()))


def updated(course, *named, prefer=None):
    plan = workflow.plan_update(course, named, required_abi(), prefer)
    workflow.apply(course, plan)
    return update_text.changes(plan, with_diff=True)


def contents(course):
    return {path: path.read_bytes() for path in course.root.rglob("*") if path.is_file()}


def is_as_shipped(course, file):
    return (course.root / file).read_bytes() == (REPOSITORY / file).read_bytes()


def first_version(root, *names):
    """As pgmlab 0.1.0 made a course: every grader, and no originals."""
    with zipfile.ZipFile(REPOSITORY / shipped.FIRST_VERSION) as archive:
        for file in archive.namelist():
            if not file.startswith("source/") or file.split("/")[1] in (*names, "outcomes.json"):
                archive.extract(file, root)
    release(Course(root), names)
    return Course(root)


@pytest.mark.long
def test_held_work_is_updated_only_if_named_and_after_its_moves_are_shown(course):
    as_shipped_earlier(course, CRITERIA, lambda text: text + LENIENT)
    for student in ("ada", "bo"):
        submit(course, student, m_step=WRONG_M_STEP)
    submit(course, "cy")
    grade(course)
    give_mark(course, "bo", "test_new_means", 1)
    full = scorecard_of(course, "ada").score
    before = contents(course)

    assert f"an update for {EX03}" in run("pgmlab", "status", cwd=course.root).stdout
    assert "Students already hold" in run("pgmlab", "update", "--yes", cwd=course.root).stdout
    shown = run("pgmlab", "update", "ex03", cwd=course.root).stdout
    assert f"changed  {CRITERIA}" in shown and f"ada: from {full:g} to {full - 2:g}" in shown
    assert "bo:" not in shown and "cy:" not in shown
    assert contents(course) == before

    updated(course, EX03)
    assert is_as_shipped(course, CRITERIA) and shipped.updatable(course) == []
    assert [card.score for card in grade(course).scorecards] == [full - 2, full - 1, full]
    (backup,) = (course.root / "backups").glob("before-update-*.zip")
    assert zipfile.ZipFile(backup).read(CRITERIA).decode().endswith(LENIENT)


def test_edits_of_a_notebook_and_a_grader_are_merged(course):
    as_shipped_earlier(course, CRITERIA, lambda text: text + LENIENT)
    as_shipped_earlier(course, NOTEBOOK, lambda text: text.replace("## Background", "## Bakground"))
    edit(course, CRITERIA, lambda text: "# Ours.\n" + text)

    def work_on_it(cells):
        cell_named(cells, "interpretation")["metadata"]["nbgrader"]["points"] = 5
        cells[0]["source"] += "\n\nDue on Friday."
        cells[1].update(execution_count=1, outputs=[])

    edit_notebook(course.root / NOTEBOOK, work_on_it)
    assert "with your edits merged in" in updated(course)
    assert (course.root / CRITERIA).read_text() == "# Ours.\n" + (REPOSITORY / CRITERIA).read_text()
    released = (course.release(EX03) / f"{EX03}.ipynb").read_text()
    assert all(text in released for text in ("## Background", "Due on Friday.", "5 for a written"))
    assert shipped.updatable(course) == []


@pytest.mark.parametrize(("prefer", "heading"), [(Side.MINE, "Ours"), (Side.SHIPPED, "Background")])
def test_a_conflict_leaves_the_whole_assignment_until_a_side_is_chosen(course, prefer, heading):
    as_shipped_earlier(course, CRITERIA, lambda text: text + LENIENT)
    as_shipped_earlier(course, NOTEBOOK, lambda text: text.replace("## Background", "## Bakground"))
    edit(course, NOTEBOOK, lambda text: text.replace("## Bakground", "## Ours"))
    before = shipped.files_of(course, EX03)
    assert f"conflict in {NOTEBOOK}: you also changed the cell 'introduction'" in updated(course)
    assert shipped.files_of(course, EX03) == before and shipped.updatable(course) == [EX03]

    updated(course, EX03, prefer=prefer)
    assert f"## {heading}\\n" in (course.root / NOTEBOOK).read_text()
    assert is_as_shipped(course, CRITERIA) and shipped.updatable(course) == []


@pytest.mark.long
def test_a_merge_that_does_not_work_is_a_conflict(course):
    as_shipped_earlier(course, CRITERIA, lambda text: "OLD = 1\n" + text)
    edit(course, CRITERIA, lambda text: text + "\nassert OLD\n")
    before = shipped.files_of(course, EX03)
    assert "NameError" in updated(course)
    assert shipped.files_of(course, EX03) == before


@pytest.mark.long
def test_a_file_that_a_held_assignment_shares_waits_for_it(course):
    as_shipped_earlier(course, MIXTURE, lambda text: text + "\nOLD = 1\n")
    own = course.source("ours") / "ours.ipynb"
    own.parent.mkdir()
    own.write_bytes((course.root / NOTEBOOK).read_bytes())
    release(course, ["ours"])
    note_handed_out(course, ["ours"])
    planner = workflow.Planner(course, frozen={"ours"})
    (update,) = planner.plan([EX03])
    assert (update.changes, update.kept_for) == ({}, {MIXTURE: ["ours"]})
    updated(course, EX03, "ours")
    assert is_as_shipped(course, MIXTURE)


def test_an_assignment_with_no_originals_is_left_alone_and_listed(course):
    edit(course, CRITERIA, lambda text: text + LENIENT)
    (course.root / shipped.ORIGINALS).unlink()
    assert f"Left alone as your own: {EX03}" in updated(course)
    assert (course.root / CRITERIA).read_text().endswith(LENIENT)


def test_a_trial_never_writes_through_an_absolute_source_folder(course):
    as_shipped_earlier(course, NOTEBOOK, lambda text: text.replace("## Background", "## Bakground"))
    edit(course, CRITERIA, lambda text: "# Ours.\n" + text)
    setting = f"c.CourseDirectory.source_directory = {str(course.root / 'source')!r}\n"
    edit(course, "nbgrader_config.py", lambda text: text + setting)
    before = contents(course)
    with pytest.raises(UserError, match="source_directory"):
        updated(Course(course.root))
    assert contents(course) == before


def test_a_table_that_was_drawn_again_stays_unless_its_fields_change():
    def table(field, row):
        return f'[\n["{field}"],\n[{row}]\n]\n'.encode()

    file = "graders/a/problems.json"
    assert merged(file, table("x", 1), table("x", 2), table("x", 3), None) == table("x", 2)
    with pytest.raises(Conflict, match="fields"):
        merged(file, table("x", 1), table("x", 2), table("y", 3), None)


def test_a_notebook_that_was_only_run_and_saved_counts_as_unedited():
    original = (REPOSITORY / NOTEBOOK).read_bytes()
    notebook = json.loads(original)
    notebook["metadata"]["language_info"]["version"] = "3.12.1"
    notebook["metadata"]["kernelspec"]["display_name"] = "Python 3 (ipykernel)"
    notebook["cells"][1]["metadata"] |= {"editable": True, "tags": [], "scrolled": True}
    notebook["cells"][1]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "hi"}]
    new = original.replace(b"Background", b"Basics")
    assert merged(NOTEBOOK, original, json.dumps(notebook).encode(), new, None) == new


def test_each_edit_follows_its_lines_into_the_file_that_now_holds_them():
    first, second = (b"".join(b"%s%d = 0\n" % (x, n) for n in range(9)) for x in (b"a", b"b"))
    mine = (first + second).replace(b"a4 = 0", b"a4 = 1").replace(b"b4 = 0", b"b4 = 2")
    homes = moved_edits(first + second, mine, {"a.py": first, "b.py": second}, None)
    assert homes["a.py"] + homes["b.py"] == mine
    with pytest.raises(Conflict, match="line 14"):
        moved_edits(first + second, mine, {"a.py": first}, None)


def test_add_brings_an_assignment_once_and_changes_no_other(course):
    before = shipped.files_of(course, EX03)
    workflow.apply(course, workflow.plan_additions(course, ["ex05"], required_abi()))
    assert shipped.files_of(course, EX05) == shipped.files_of(shipped.shipped_course(), EX05)
    assert shipped.files_of(course, EX03) == before and drifted(course, [EX05]) == []
    assert shipped.received(course, shipped.originals(course)) == [EX03, EX05]
    with pytest.raises(UserError, match="already has"):
        workflow.plan_additions(course, ["ex05"], required_abi())


def test_a_course_of_the_first_version_grades_as_it_is_and_can_be_updated(tmp_path):
    course = first_version(tmp_path, EX03)
    submit(course, "ada", m_step=WRONG_M_STEP)
    assert grade(course).scorecards[0].score == 8
    give_mark(course, "ada", "interpretation", 2)
    edit(course, NOTEBOOK, lambda text: text.replace("## Background", "## Our background"))
    assert shipped.updatable(course) == [EX03]

    updated(course, EX03)
    assert "## Our background" in (course.release(EX03) / f"{EX03}.ipynb").read_text()
    assert is_as_shipped(course, CRITERIA) and not (tmp_path / f"graders/{EX03}.py").exists()
    assert shipped.updatable(course) == []
    assert grade(course).scorecards[0].score == 10


@pytest.mark.long
def test_an_update_that_would_break_another_assignment_waits_for_it(tmp_path):
    course = first_version(tmp_path, EX05, "exam")  # the exam's grader imported the exercise's
    edit(course, f"graders/{EX05}.py", lambda text: text.replace("forward variables", "alphas", 1))
    before = shipped.files_of(course, EX05)
    assert f"pgmlab update {EX05} exam" in updated(course, EX05)
    assert shipped.files_of(course, EX05) == before
    updated(course, EX05, "exam")
    assert b"alphas" in b"".join(shipped.files_of(course, EX05).values())
    assert shipped.updatable(course) == []
