"""What the exchange refuses, and what it makes of folders that stock nbgrader would not write."""

import os
import secrets
import shutil
import stat
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.coursedir import CourseDirectory

from pgmlab.commands.telling import collected_lines
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.record.deadlines import extend
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.submitted import handed_in
from pgmlab.transports.exchange import privacy, watching
from pgmlab.transports.exchange.folders import required_exchange
from pgmlab.transports.exchange.to_feedback import put_feedback
from pgmlab.transports.remarks import RemarkKind
from pgmlab.workflow.collect import collect_exchange as collect
from pgmlab.workflow.give_back import Route, give_back
from pgmlab.workflow.hand_out import publish
from pgmlab.workflow.release import release
from tests.support import EX03, edit_notebook, files_of, give_mark, grade, status

NOTEBOOK = f"{EX03}.ipynb"


def now():
    return datetime.now(UTC).replace(tzinfo=None)


def configure(course, *lines):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("\n".join(["", *lines, ""]))
    return Course(course.root)


@pytest.fixture
def public():
    """A folder that every account can enter."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder).resolve()


@pytest.fixture
def shared(course, public, monkeypatch):
    """A course with an exchange. The checkout, which may be open to all, is not the subject."""
    monkeypatch.setattr(privacy, "bundled_course", lambda: course.root)
    root = f"c.Exchange.root = '{public}/exchange'"
    return configure(course, root, "c.CourseDirectory.course_id = 'pgm'")


@pytest.fixture
def published(shared):
    publish(shared, [EX03])
    return shared


@pytest.fixture(scope="module")
def ada(server):
    return server.account("ada")


@pytest.fixture(scope="module")
def ben(server):
    return server.account("ben")


def hand_in(course, student, work=b"{}", claimed=None, secret=None):
    """The folder that `nbgrader submit` leaves."""
    time.sleep(0.02)  # a tick of the file system's clock
    stamp = claimed or f"{now()} UTC"
    folder = required_exchange(course).inbound / f"{student.name}+{EX03}+{stamp}+random"
    folder.mkdir()
    (folder / NOTEBOOK).write_bytes(work)
    (folder / "timestamp.txt").write_text(stamp)
    (folder / "submission_secret.txt").write_text(secret or secrets.token_hex(64))
    student.own(folder)
    time.sleep(0.02)
    return folder


def collected(course):
    return "\n".join(collected_lines(EX03, collect(course, EX03)))


def stored(course, student):
    return (course.submitted(student.name, EX03) / NOTEBOOK).read_bytes()


def dated(course, student):
    return handed_in(course, EX03)[student.name].timestamp


def graded_class(course, secrets_by_student):
    assignment = read_source(course, EX03).assignment
    for student, secret in secrets_by_student.items():
        hand_in(course, student, files_of(assignment, student.name)[NOTEBOOK], secret=secret)
    collect(course, EX03)
    grade(course)


def mark(course, student, score=1):
    for cell in read_source(course, EX03).assignment.cells:
        if cell.role == "manual":
            give_mark(course, student.name, cell.name, score)


def pages(course):
    return sorted(required_exchange(course).feedback.iterdir())


def test_a_course_without_an_exchange_is_told_both_ways(course):
    with pytest.raises(UserError, match=r"(?s)course_id.*--zip"):
        publish(course, [EX03])


@pytest.mark.parametrize("mode", [0o755, 0o750, 0o701])
def test_an_open_course_is_neither_published_nor_collected_into(shared, public, mode):
    root = shutil.copytree(shared.root, public / "course")
    root.chmod(mode)
    for action in (
        lambda c: publish(c, [EX03]),
        collected,
        lambda c: put_feedback(c, EX03, [], Path),
    ):
        with pytest.raises(UserError, match=f"chmod 700 {root}"):
            action(Course(root))
    assert not (public / "exchange").exists()
    root.chmod(0o700)
    assert publish(Course(root), [EX03])


@pytest.mark.parametrize("part", ["source", "graders", "submitted"])
def test_a_part_linked_to_an_open_folder_is_noticed(shared, public, part):
    shutil.move(shared.root / part, public / part)
    (public / part).chmod(0o755)
    (shared.root / part).symlink_to(public / part)
    with pytest.raises(UserError, match=f"can read {public / part}"):
        publish(shared, [EX03])


def test_an_exchange_that_others_could_replace_or_not_use_is_refused(shared, public):
    root = public / "exchange"
    root.mkdir()
    for mode, advice in [(0o777, r"chmod \+t"), (0o755, "chmod 1777")]:
        root.chmod(mode)
        with pytest.raises(UserError, match=advice):
            publish(shared, [EX03])
    root.chmod(0o1777)
    (root / "pgm").symlink_to(shared.root)
    with pytest.raises(UserError, match="is a link"):
        publish(shared, [EX03])
    assert stat.S_IMODE(shared.root.stat().st_mode) == 0o700


def test_a_course_folder_that_a_student_made_first_is_refused(shared, public, ben):
    (public / "exchange/pgm").mkdir(parents=True)
    (public / "exchange").chmod(0o1777)
    ben.own(public / "exchange/pgm")
    with pytest.raises(UserError, match="belongs to another account"):
        publish(shared, [EX03])


def test_only_an_up_to_date_release_is_published(published):
    assert publish(published, [EX03])[0].kind is RemarkKind.PUBLISHED_ALREADY
    source = published.source(EX03) / NOTEBOOK
    edit_notebook(source, lambda cells: cells[0].update(source="# Corrected"))
    assert "--publish" in status(published, [EX03], True)
    with pytest.raises(UserError, match="out of date"):
        publish(published, [EX03])
    release(published, [EX03])
    assert publish(published, [EX03])[0].kind is RemarkKind.PUBLISHED_AGAIN
    assert "# Corrected" in (required_exchange(published).outbound / EX03 / NOTEBOOK).read_text()


def test_new_work_replaces_old_which_is_kept_and_a_repair_survives(published, ada):
    hand_in(published, ada, b"first")
    assert "1 new" in collected(published)
    (published.submitted(ada.name, EX03) / NOTEBOOK).write_bytes(b"repaired")
    assert "0 updated, 1 unchanged" in collected(published)
    assert stored(published, ada) == b"repaired"
    latest = hand_in(published, ada, b"second")
    assert "1 updated" in collected(published)
    assert (published.root / "replaced" / ada.name / EX03 / "1" / NOTEBOOK).exists()
    shutil.rmtree(latest)
    assert "1 unchanged" in collected(published) and stored(published, ada) == b"second"


@pytest.mark.parametrize("claimed", ["2020-01-01 00:00:00.0 UTC", "2999-01-01 00:00", "whenever"])
def test_the_time_is_the_file_systems_not_the_students(published, ada, claimed):
    before = now()
    folder = hand_in(published, ada, claimed=claimed)
    for path in (folder, *folder.iterdir()):
        os.utime(path, (0, 0))
    assert "The name is not believed" in collected(published)
    assert before <= dated(published, ada) <= now()


def test_work_edited_in_the_exchange_is_dated_by_the_edit(published, ada):
    folder = hand_in(published, ada, b"on time")
    collect(published, EX03)
    deadline = now()
    time.sleep(0.02)
    (folder / NOTEBOOK).write_bytes(b"improved")
    assert "1 updated" in collected(published) and dated(published, ada) > deadline


@pytest.mark.parametrize("is_collected_between", [False, True])
def test_submitting_the_same_work_again_is_not_late(published, ada, is_collected_between):
    hand_in(published, ada)
    deadline = now()
    if is_collected_between:
        collect(published, EX03)
    hand_in(published, ada)
    collect(published, EX03)
    assert dated(published, ada) < deadline


def test_restoring_the_exchange_changes_no_collected_work(published, ada):
    folders = [hand_in(published, ada, work) for work in (b"first", b"second")]
    collect(published, EX03)
    before = dated(published, ada)
    for folder in reversed(folders):
        time.sleep(0.02)
        ada.own(folder)
    assert "1 unchanged" in collected(published)
    assert (stored(published, ada), dated(published, ada)) == (b"second", before)


def test_before_duedate_prefers_work_that_was_on_time(published, ada, ben):
    hand_in(published, ada, b"on time")
    due = now()
    with open_gradebook(published) as gradebook:
        gradebook.update_or_create_assignment(EX03, duedate=due)
    hand_in(published, ada, b"late", claimed=f"{due - timedelta(milliseconds=1)} UTC")
    hand_in(published, ben, b"late")
    collect(configure(published, "c.ExchangeCollect.before_duedate = True"), EX03)
    assert (stored(published, ada), stored(published, ben)) == (b"on time", b"late")
    with open_gradebook(published) as gradebook:
        extend(gradebook, EX03, ada.name, now())
    collect(Course(published.root), EX03)
    assert stored(published, ada) == b"late"


def test_links_pipes_and_anothers_files_are_left_out(published, ada, ben):
    hers, his = hand_in(published, ada, b"hers"), hand_in(published, ben)
    (his / "solution.ipynb").symlink_to(published.source(EX03) / NOTEBOOK)
    (his / "graders").symlink_to(published.root / "graders")
    (his / "submission_secret.txt").unlink()
    (his / "submission_secret.txt").symlink_to(hers / "submission_secret.txt")
    os.mkfifo(his / "pipe")
    (his / "data").mkdir()
    (his / "data/points.csv").write_text("1,2")
    ben.own(his)
    os.link(hers / NOTEBOOK, his / "copied.ipynb")
    told = collected(published)
    assert told.count("is a link or a special file") == 4
    assert "'copied.ipynb' belongs to another account" in told
    kept = {path.name for path in published.submitted(ben.name, EX03).rglob("[!.]*")}
    assert kept == {NOTEBOOK, "timestamp.txt", "data", "points.csv"}


def test_a_bad_folder_is_listed_and_costs_nobody_else(published, ada, ben):
    hers = hand_in(published, ada, b"whole")
    (hand_in(published, ada, b"half") / "timestamp.txt").unlink()
    link = hers.with_name(f"{ben.name}+{EX03}+{now()} UTC+link")
    link.symlink_to(hers)
    os.lchown(link, ben.uid, ben.gid)
    os.chown(hand_in(published, ben), 59_876, 0)
    os.chown(hand_in(published, ben), os.geteuid(), 0)
    told = collected(published)
    for why in ("has not finished", "not a folder", "no account name", "your own account"):
        assert why in told
    assert published.submitters(EX03) == [ada.name] and stored(published, ada) == b"whole"


def test_too_much_is_not_read(published, ada):
    folder = hand_in(published, ada)
    with (folder / "huge").open("wb") as stream:
        stream.truncate(2**40)
    ada.own(folder)
    assert "'huge' is larger than 100 MB" in collected(published)


def test_a_watcher_sees_each_finished_submission_once(published, ada, ben, monkeypatch):
    monkeypatch.setattr(watching, "SETTLING", timedelta())
    watcher = watching.ExchangeWatcher(published)
    hand_in(published, ada, b"first", secret="hers")
    unfinished = hand_in(published, ben, b"his")
    (unfinished / "timestamp.txt").unlink()
    (first,) = watcher.poll([EX03])
    assert (first.student, first.files, first.secret) == (ada.name, {NOTEBOOK: b"first"}, b"hers")
    assert not list(watcher.poll([EX03])) and not published.submitters(EX03)
    time.sleep(0.02)
    (unfinished / "timestamp.txt").write_text("")
    ben.own(unfinished)
    assert [arrival.student for arrival in watcher.poll([EX03])] == [ben.name]
    restarted = watching.ExchangeWatcher(published, [first.key])
    assert [arrival.student for arrival in restarted.poll([EX03])] == [ben.name]


def test_an_open_home_is_pointed_out(published, server):
    student = server.account("cleo")
    hand_in(published, student)
    assert "home folder" not in collected(published)
    student.home.chmod(0o755)
    assert "can enter their home folder" in collected(published)


def test_feedback_gets_no_name_that_another_could_know(published, ada, ben, server):
    cleo, secret = server.account("cleo"), secrets.token_hex(64)
    graded_class(published, {ada: secret, ben: secret, cleo: "1234"})
    for student in (ada, ben, cleo):
        mark(published, student)
    told = "\n".join(r.in_words() for r in give_back(published, EX03).sent[Route.EXCHANGE].remarks)
    assert told.count("also another's") == 2 and told.count("no secret") == 1
    assert not pages(published)


def test_formgraders_buttons_and_the_status_through_a_week(shared, ada, ben):
    directory = CourseDirectory(config=shared.config, root=str(shared.root))
    api = NbGraderAPI(directory, config=shared.config)

    def next_step():
        return status(shared, [EX03], True).rpartition("Next: pgmlab ")[2]

    assert next_step() == f"release {EX03} --publish"
    assert api.release_assignment(EX03)["success"]
    assert stat.S_IMODE(required_exchange(shared).inbound.stat().st_mode) == 0o3733
    work = files_of(read_source(shared, EX03).assignment, ben.name)[NOTEBOOK]
    his = hand_in(shared, ben, work)
    his.rename(his.with_name(his.name.replace(ben.name, ada.name)))
    assert f"Not collected yet (1): {ben.name}" in status(shared, [EX03], True)
    assert api.collect(EX03)["success"] and shared.submitters(EX03) == [ben.name]
    assert next_step() == f"grade {EX03}"
    grade(shared)
    unmarked = api.release_feedback(EX03)
    assert not unmarked["success"] and "Marking is unfinished" in unmarked["log"]
    assert not pages(shared)

    for score in (1, 0):
        mark(shared, ben, score)
        assert next_step() == f"return {EX03}"
        assert api.release_feedback(EX03, ben.name)["success"]
        (page,) = pages(shared)
        assert page.read_bytes() == (shared.feedback(ben.name, EX03) / f"{EX03}.html").read_bytes()
        assert next_step().startswith("report")
