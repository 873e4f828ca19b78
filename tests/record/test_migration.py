"""A course that pgmlab 0.1.0 stored opens whole. `format_1/make_course.py` made it."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from pgmlab.course.folder import Course
from pgmlab.record import migration
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.releases import earlier_releases, was_handed_out
from pgmlab.record.scorecard import scorecards
from pgmlab.report.wording import note_in_words
from pgmlab.workflow.release import release
from tests.support import EX03, cell_named, edit_notebook, grade, read_csv, run, scorecard_of

PERSONS_TABLES = [
    "grade",
    "comment",
    "student",
    "pgmlab_rubric_item",
    "pgmlab_working",
    "pgmlab_group_member",
    "pgmlab_extension",
]


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "format_1" / "course.zip", tmp_path / "course")
    return Course(tmp_path / "course")


def exported(course):
    run("pgmlab", "export", "--out", "now.csv", cwd=course.root)
    return read_csv(course.root / "now.csv")


def marks(course):
    with open_gradebook(course) as gradebook:
        cards = [c for name in course.assignments() for c in scorecards(course, gradebook, name)]
    return {(c.assignment, c.student): (c.status, c.score, c.cells, c.comments) for c in cards}


def rows(database, table):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return sorted(connection.execute(f"select * from {table}"), key=repr)


def test_it_is_migrated_once_after_a_backup_and_no_score_moves(old):
    gradebook, backup = old.root / "gradebook.db", old.root / "gradebook.db.format-1.bak"
    before = {table: rows(gradebook, table) for table in PERSONS_TABLES}
    assert all(before.values())
    assert "format 2" in run("pgmlab", "status", cwd=old.root).stdout
    assert rows(backup, "pgmlab_format") == [(1,)]
    assert {table: rows(backup, table) for table in before} == before
    assert {table: rows(gradebook, table) for table in before} == before

    migrated = gradebook.read_bytes()
    assert exported(old) == read_csv(old.root / "marks.csv")
    assert gradebook.read_bytes() == migrated
    ticked = scorecard_of(old, "ticked")
    assert "mine (1).ipynb" in note_in_words(ticked.notes[0])
    assert list(ticked.comments.values()) == ["Say why."] and ticked.explanations
    with open_gradebook(old) as opened:
        assert was_handed_out(opened, EX03) and len(earlier_releases(opened, EX03)) == 1


def test_a_new_release_and_a_regrade_move_nothing_and_ask_for_no_review(old):
    before = marks(old)
    release(old, old.assignments())
    assert marks(old) == before
    assert len(grade(old).graded_now) == 8
    assert grade(old, "own").graded_now == {"ticked", "late"}
    assert marks(old) == before
    assert scorecard_of(old, "extended").notes == []  # though the new release has more cells
    assert scorecard_of(old, "late", "own").result.marks[0].mistake == "median"


def test_after_the_upgrade_a_mark_is_reviewed_only_if_its_own_answer_changes(old):
    def touch(student, cell):
        def change(cells):
            cell_named(cells, cell)["source"] += "\n# Changed."

        edit_notebook(old.submitted(student, EX03) / f"{EX03}.ipynb", change)

    touch("noted", "m_step")
    touch("extended", "m_step")
    touch("sender", "interpretation")
    found = {card.student: card.status for card in grade(old).scorecards}
    assert (found["noted"], found["extended"]) == ("graded", "graded")
    assert found["sender"] == "needs_marking"


def test_a_score_that_was_withdrawn_is_not_brought_back(old):
    grader = old.root / "graders" / "own.py"
    grader.write_text(grader.read_text().replace("x - x.mean()", "x - 1"))
    assert scorecard_of(old, "ticked", "own").status == "not_graded"
    assert scorecard_of(old, "ticked").status == "graded"


def test_a_migration_that_is_cut_short_leaves_format_1(old, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(migration, "store_release", interrupt)
        marks(old)
    gradebook = old.root / "gradebook.db"
    assert rows(gradebook, "pgmlab_format") == [(1,)]
    notes = [
        note for row in rows(gradebook, "pgmlab_result") for note in json.loads(row[6])["notes"]
    ]
    assert notes and all(isinstance(note, str) for note in notes)
    assert scorecard_of(old, "extended").score == 11.5


def test_after_the_upgrade_a_mark_is_reviewed_if_the_note_that_it_rests_on_changes(old):
    def rewrite(cells):
        cells[-1]["source"] = "I do not know."

    edit_notebook(old.submitted("noted", EX03) / f"{EX03}.ipynb", rewrite)
    grade(old, includes="noted".__eq__)
    assert scorecard_of(old, "noted").status == "needs_marking"
