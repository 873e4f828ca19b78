import hashlib
import json
import threading
from datetime import datetime, timedelta

import pytest

from pgmlab.course.source import read_source
from pgmlab.record import attempts, groups
from pgmlab.record.accounts import Role
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.history import utc_now
from pgmlab.record.publications import set_closing_date
from pgmlab.record.submission_store import store_hand_in, stored_files
from pgmlab.site.queue import Lane
from pgmlab.workflow import site_marks
from pgmlab.workflow.give_back import give_back
from tests import support
from tests.notebooks import WRONG_M_STEP
from tests.site.course_site import RIGHT, WRONG, rows_of, set_due, statuses
from tests.support import EX03, wait_for


def test_a_verdict_comes_and_the_mark_is_the_one_that_grade_gives(site):
    student, ex03 = site.person(), read_source(site.course, EX03).assignment
    files = support.files_of(ex03, student.id, m_step=WRONG_M_STEP)
    attempt = student.verdict(student.hand_in("ex03", files))
    assert attempt["sha256"] == hashlib.sha256(files[f"{EX03}.ipynb"]).hexdigest()
    told = statuses(attempt)
    assert (told["test_e_step"], told["test_new_means"]) == ("passed", "failed")
    assert told["test_hand_means"] == "received" and attempt["result"]["score"] is None

    card = site.card(student, EX03)
    assert card.score == 8 and not card.result.is_practice
    assert card.timestamp == datetime.fromisoformat(attempt["arrived_at"]).replace(tzinfo=None)
    assert not support.grade(site.course).graded_now


def test_nothing_tells_a_right_hidden_answer_from_a_wrong_one_until_the_return(site):
    name, seen = site.published(), []
    for body, score in ((RIGHT, 3), ("return 2", 1)):
        student = site.person()
        attempt = student.verdict(student.hand_in(name, site.work(name, body)))
        assert site.card(student, name).score == score
        seen.append((attempt["result"], attempt["text"]))
        assert "/ 5" not in student.page("/") + student.page(f"/assignments/{name}")
        assert student.browser.get(f"/assignments/{name}/feedback/{name}").status_code == 404
    assert seen[0] == seen[1] and statuses(attempt)["hidden"] == "withheld"


def test_an_exam_shows_nothing_and_practice_shows_everything(site):
    student, results = site.person(), {}
    for shows in ("nothing", "everything"):
        name = site.published(early_feedback=shows)
        results[shows] = student.verdict(student.hand_in(name, site.work(name)))["result"]
    assert results["nothing"]["criteria"] == [] and results["everything"]["score"] == 3


def test_the_latest_counts_unless_an_earlier_one_is_chosen_or_sent_again(site):
    name, student = site.published(), site.person()
    right, wrong = site.work(name, RIGHT), site.work(name, WRONG)
    first, second = student.hand_in(name, right), student.hand_in(name, wrong)
    assert site.card(student, name).score == 0
    assert (student.look_at(first)["counts"], student.look_at(second)["counts"]) == (False, True)

    assert student.choose(first).json["counts"]
    assert site.card(student, name).score == 3

    again = student.send(name, {"renamed (1).ipynb": wrong[f"{name}.ipynb"]})
    assert (again.status_code, again.json["id"]) == (200, second["id"])
    assert site.card(student, name).score == 0
    assert len(student.program.get(f"/api/assignments/{name}").json["attempts"]) == 2
    assert not (site.course.root / "replaced" / student.id).exists()


def test_a_file_that_was_not_read_for_its_name_is_graded_once_renamed(site):
    name, student = site.published(), site.person()
    (content,) = site.work(name).values()
    assert student.verdict(student.hand_in(name, {".work.ipynb": content}))["result"]["cause"]
    student.hand_in(name, {"work.ipynb": content})
    assert site.card(student, name).score == 3


def test_work_from_another_route_is_shown_to_count_and_is_kept_when_replaced(site):
    name, student = site.published(), site.person()
    attempt, other = student.hand_in(name, site.work(name)), site.work(name, WRONG)
    site.card(student, name)
    with site.course.exclusive():
        store_hand_in(site.course, student.id, name, other, utc_now())
    assert not student.look_at(attempt)["counts"]
    assert "by another route" in student.page(f"/assignments/{name}")
    student.choose(attempt)
    assert site.card(student, name).score == 3
    shelved = stored_files(site.course.root / "replaced" / student.id / name / "2")
    assert shelved.items() >= other.items()


def test_a_late_attempt_replaces_one_on_time_only_once_its_penalty_is_confirmed(site):
    name, student = site.published(), site.person()
    on_time = site.work(name)
    student.hand_in(name, on_time)
    set_due(site.course, name, hours=0)
    late = student.hand_in(name, site.work(name))
    assert (late["counts"], late["is_late"], late["needs_confirming"]) == (False, True, True)
    assert "full marks of 5 would become 0" in late["receipt"]
    assert "would become 0" in student.page(f"/assignments/{name}/attempts/{late['id']}")
    assert student.choose(late).status_code == 409
    assert site.card(student, name).score == 3

    assert student.choose(late, late="confirmed").json["counts"]
    card = site.card(student, name)
    assert (card.raw_score, card.score) == (3, 0)
    assert student.hand_in(name, on_time)["counts"]
    assert site.card(student, name).score == 3


def test_late_work_counts_where_there_is_no_other_and_cannot_date_itself(site):
    name, student = site.published(), site.person()
    set_due(site.course, name, hours=-1)
    files = site.work(name) | {"timestamp.txt": b"2001-01-01 00:00:00 UTC"}
    assert student.hand_in(name, files)["counts"]
    card = site.card(student, name)
    assert card.seconds_late >= 3600 and card.raw_score == 3


def test_a_date_at_the_end_of_the_calendar_is_refused_in_words(site):
    path = f"/staff/assignments/{site.published()}/due"
    reply = site.person(Role.INSTRUCTOR).post(path, date="9999-12-31", zone="America/New_York")
    assert reply.status_code == 400 and "too far off" in reply.text


def test_an_extension_given_afterwards_makes_the_latest_count(site):
    name, student = site.published(), site.person()
    student.hand_in(name, site.work(name, WRONG))
    set_due(site.course, name, hours=0)
    late = student.hand_in(name, site.work(name))
    set_due(site.course, name, hours=1, student=student.id)
    wait_for(lambda: student.look_at(late)["counts"])
    assert site.card(student, name).score == 3


@pytest.mark.parametrize("ending", ["return", "closing date"])
def test_after_the_end_only_the_instructor_changes_what_counts(site, ending):
    name, student, absent = site.published(), site.person(), site.person()
    right = site.work(name)
    earlier = student.hand_in(name, right)
    student.hand_in(name, site.work(name, WRONG))
    site.card(student, name)
    if ending == "return":
        give_back(site.course, name)
    else:
        with open_gradebook(site.course) as gradebook:
            set_closing_date(gradebook, name, utc_now())
    after = student.hand_in(name, site.work(name))
    assert not after["counts"] and not student.hand_in(name, right)["counts"]
    assert student.choose(earlier, late="confirmed").status_code == 409
    assert not absent.hand_in(name, site.work(name))["counts"]
    assert (site.card(student, name).score, site.card(absent, name).status) == (0, "missing")

    path = f"/staff/assignments/{name}/students/{student.id}/attempts/{after['id']}/accept"
    assert "Accepted by instructor" in site.person(Role.INSTRUCTOR).post(path).text
    assert site.card(student, name).score == 3


def test_an_extension_makes_the_late_files_that_were_sent_last_count(site):
    name, student = site.published(), site.person()
    student.hand_in(name, site.work(name, WRONG))
    set_due(site.course, name, hours=0)
    right = site.work(name)
    for files in (right, site.work(name, WRONG), right):
        last = student.hand_in(name, files)
    set_due(site.course, name, hours=1, student=student.id)
    wait_for(lambda: student.look_at(last)["counts"], 30)
    assert site.card(student, name).score == 3


def test_a_group_shares_its_attempts_and_its_ration(site):
    site.configure("attempts_per_hour = 2")
    name, (ann, bob, outsider) = site.published(), [site.person() for _ in range(3)]
    with open_gradebook(site.course) as gradebook:
        groups.set_groups(site.course, gradebook, name, {ann.id: "g", bob.id: "g"})
    wrong = site.work(name, WRONG)
    first, second = ann.hand_in(name, wrong), bob.hand_in(name, site.work(name))
    assert ann.verdict(second)["counts"] and "error" in outsider.look_at(second)
    assert [site.card(member, name).score for member in (ann, bob)] == [3, 3]
    assert bob.hand_in(name, wrong)["id"] == first["id"]
    assert [site.card(member, name).score for member in (ann, bob)] == [0, 0]
    assert ann.hand_in(name, site.work(name))["waiting"]


def test_what_counts_is_told_truly_when_groups_change_after_attempts(site):
    name, (ann, bob, cy) = site.published(), [site.person() for _ in range(3)]

    def group(*people):
        with open_gradebook(site.course) as gradebook:
            groups.set_groups(site.course, gradebook, name, {one.id: "g" for one in people})

    wrong, right = ann.hand_in(name, site.work(name, WRONG)), bob.hand_in(name, site.work(name))
    site.card(ann, name)
    group(ann, bob)
    assert site.card(ann, name).awaits_a_choice
    assert not ann.look_at(wrong)["counts"] and not ann.look_at(right)["counts"]
    assert "none counts yet" in ann.page(f"/assignments/{name}")

    ann.choose(right)
    assert site.card(ann, name).score == 3
    group(ann, bob, cy)
    assert cy.look_at(right)["counts"] and site.card(cy, name).score == 3


def test_past_the_ration_work_counts_and_only_the_newest_is_graded_later(site, monkeypatch):
    site.configure("project_attempts_per_day = 1")
    name, student = site.published("project"), site.person()
    student.verdict(student.hand_in(name, site.work(name, WRONG)))
    passed_over = student.hand_in(name, site.work(name, WRONG))
    files = site.work(name)
    newest = student.hand_in(name, files)
    assert newest["counts"] and "1 graded attempt a day" in newest["waiting"]
    assert site.card(student, name).status == "not_graded"
    assert stored_files(site.course.submitted(student.id, name)).items() >= files.items()
    assert student.look_at(newest)["status"] == "queued"

    monkeypatch.setattr(attempts, "utc_now", lambda: utc_now() + timedelta(days=1))
    assert statuses(student.verdict(newest))["visible"] == "passed"
    assert site.card(student, name).score == 3
    assert student.look_at(passed_over)["result"] is None


def test_work_that_counts_gets_its_mark_though_a_late_attempt_took_its_turn(site):
    site.configure("attempts_per_hour = 1")
    name, student = site.published(), site.person()
    student.verdict(student.hand_in(name, site.work(name, WRONG)))
    on_time = student.hand_in(name, site.work(name))
    set_due(site.course, name, hours=0)
    assert student.hand_in(name, site.work(name, WRONG))["needs_confirming"]
    assert site.card(student, name).score == 3
    assert "gets its mark" in student.look_at(on_time)["waiting"]


def test_a_command_that_holds_the_course_delays_no_receipt_and_no_verdict(site):
    name, student = site.published(), site.person()
    with site.course.exclusive():
        assert student.verdict(student.hand_in(name, site.work(name)))["counts"]
        assert not support.grade(site.course, name).faults  # it places what the site could not
        assert support.scorecard_of(site.course, student.id, name).score == 3


def test_a_queue_of_projects_does_not_hold_up_an_exercise(site, monkeypatch):
    project, exercise, student = site.published("project"), site.published(), site.person()
    grader, may_end = site.state.queue.grader, threading.Event()

    def judge(attempt, pool, judge=grader.judge):
        assert attempt.assignment != project or may_end.wait(300)
        return judge(attempt, pool)

    monkeypatch.setattr(grader, "judge", judge)
    slow = [student.hand_in(project, site.work(project)) for _ in range(2)]
    wait_for(lambda: student.look_at(slow[0])["status"] == "grading")
    student.verdict(student.hand_in(exercise, site.work(exercise)))
    assert [student.look_at(attempt)["status"] for attempt in slow] == ["grading", "queued"]
    may_end.set()
    student.verdict(slow[1])


def test_one_student_has_one_worker_at_a_time(site, monkeypatch):
    name, hanging, other = site.published(), site.person(), site.person()
    queue, may_end = site.state.queue, threading.Event()

    def judge(attempt, pool, judge=queue.grader.judge):
        assert attempt.student != hanging.id or may_end.wait(300)
        return judge(attempt, pool)

    monkeypatch.setattr(queue.grader, "judge", judge)
    try:
        theirs = [hanging.hand_in(name, site.work(name)) for _ in range(2)]
        wait_for(lambda: hanging.look_at(theirs[0])["status"] == "grading")
        behind = other.hand_in(name, site.work(name))
        second_worker = Lane(None, 1, is_slow=False)
        assert [attempt.id for attempt in queue._next_up(second_worker)] == [behind["id"]]
    finally:
        may_end.set()
    hanging.verdict(theirs[1])


def test_marks_wait_for_the_end_of_a_rush_and_an_export_waits_for_them(
    site, pgmlab, monkeypatch, tmp_path
):
    name, student = site.published(), site.person()
    monkeypatch.setattr(site.state.queue, "judged_at", [float("inf")])
    monkeypatch.setattr(site_marks, "PATIENCE_SECONDS", 300)
    student.verdict(student.hand_in(name, site.work(name)))
    wait_for(site.course.submitted(student.id, name).exists)
    assert support.scorecard_of(site.course, student.id, name).status == "not_graded"

    def end_the_rush(course, is_running=site_marks._is_site_running):
        site.state.queue.judged_at[0] = -float("inf")
        return is_running(course)

    monkeypatch.setattr(site_marks, "_is_site_running", end_the_rush)
    pgmlab(site.course, "export", name, "--out", str(tmp_path / "marks.csv"))
    rows = rows_of((tmp_path / "marks.csv").read_text(encoding="utf-8-sig"))
    assert [float(row["score"]) for row in rows if row["student"] == student.id] == [3]


@pytest.mark.parametrize("button", ["export", "return", "final", "any return"])
def test_a_button_pressed_before_the_verdict_waits_for_the_mark(site, monkeypatch, button):
    name, student, instructor = site.published(), site.person(), site.person(Role.INSTRUCTOR)
    grader, is_waiting = site.state.queue.grader, threading.Event()

    def judge(attempt, pool, judge=grader.judge):
        is_waiting.wait(20)
        return judge(attempt, pool)

    monkeypatch.setattr(grader, "judge", judge)
    monkeypatch.setattr(site_marks, "PATIENCE_SECONDS", 300)
    monkeypatch.setattr(site_marks, "_is_site_running", lambda _: is_waiting.set() or True)
    student.hand_in(name, site.work(name))
    if button == "return":
        instructor.post(f"/staff/assignments/{name}/return")
        assert "3 / 5" in student.page(f"/assignments/{name}")
    elif button == "any return":  # as the command and nbgrader call it
        give_back(site.course, name)
        assert "3 / 5" in student.page(f"/assignments/{name}")
    elif button == "final":
        rules = f'[final]\nscale = 20\n[final.parts.all]\nassignments = ["{name}"]\nweight = 1'
        instructor.post("/staff/term/rules", rules=rules)
        assert f"{student.id},12.0,12.0," in instructor.page("/staff/term/final")
    else:
        assert f"{student.id},{name},graded,3," in instructor.page(
            f"/staff/assignments/{name}/marks.csv"
        )


def test_a_fault_in_the_course_is_not_quoted_and_its_repair_grades_the_attempt(site):
    name, student = site.published(), site.person()
    source = site.course.source(name) / f"{name}.ipynb"
    sound = source.read_text()
    source.write_text(sound.replace("== -42", "== == -42"))
    attempt = student.verdict(student.hand_in(name, site.work(name)))
    assert "not your fault" in attempt["text"] and "-42" not in json.dumps(attempt)
    assert site.card(student, name).score is None
    source.write_text(sound)
    wait_for(lambda: (student.look_at(attempt)["result"] or {}).get("criteria"))
    assert site.card(student, name).score == 3


@pytest.mark.parametrize(
    "files",
    [
        [],
        [("../outside.ipynb", b"{}")],
        [("/absolute.ipynb", b"{}")],
        [("a.ipynb", b"{}"), ("./a.ipynb", b"[]")],
        [("a", b""), ("a/b", b"")],
        [("x" * 300, b"")],
        [(f"{n}.py", b"") for n in range(201)],
    ],
    ids=["none", "climbing", "absolute", "twice", "file and folder", "long name", "too many"],
)
def test_files_that_cannot_be_kept_are_refused_with_the_reason(site, files):
    student = site.person()
    reply = student.send(EX03, files)
    assert reply.status_code == 400 and "file" in reply.json["error"]
    assert not student.program.get(f"/api/assignments/{EX03}").json["attempts"]


def test_a_no_break_space_in_a_name_stops_no_hand_in(site):
    name, student = site.published(), site.person()
    student.hand_in(name, site.work(name) | {"Screenshot at 9.41.00\u202fPM.png": b"picture"})
    assert site.card(student, name).score == 3


def test_size_and_storage_have_limits_and_a_broken_settings_file_stops_no_hand_in(site):
    site.configure("upload_mb = 0.1\nstorage_mb = 0.15")
    name, student = site.published(), site.person()
    assert student.send(name, {"a.pdf": bytes(200_000)}).status_code == 413
    site.configure("upload_mb = = 1")
    assert student.send(name, {"a.pdf": bytes(90_000)}).status_code == 201
    full = student.send(name, {"a.pdf": bytes(90_001)})
    assert full.status_code == 413 and "0.15 MB that each student has" in full.json["error"]
    site.configure("")
    assert site.card(student, name).status == "not_graded"
