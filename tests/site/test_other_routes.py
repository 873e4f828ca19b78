"""Work that comes from nbgrader's exchange, and grading that goes to Dask."""

import tempfile
from pathlib import Path

import pytest

from pgmlab.course.folder import Course
from pgmlab.sandbox.confinement import required_abi
from pgmlab.site.app import create_app
from pgmlab.site.launch import running_site
from pgmlab.transports.exchange import privacy
from pgmlab.transports.exchange.folders import required_exchange
from pgmlab.workflow.collect import collect_exchange
from pgmlab.workflow.grade import Settings
from pgmlab.workflow.hand_out import publish
from tests import support
from tests.site.course_site import WRONG, Person, new_token, published, statuses, work
from tests.support import wait_for
from tests.transports.exchange.server import shared_server

pytestmark = pytest.mark.long


def test_a_submission_to_the_exchange_is_picked_up_once_and_graded(course, monkeypatch):
    monkeypatch.setattr(privacy, "bundled_course", lambda: course.root)
    with shared_server() as server, tempfile.TemporaryDirectory(dir="/tmp") as public:
        Path(public).chmod(0o755)
        with (course.root / "nbgrader_config.py").open("a") as config:
            config.write(f"c.Exchange.root = '{public}/x'\nc.CourseDirectory.course_id = 'pgm'\n")
        course, account = Course(course.root), server.account("ada")
        name = published(course)
        publish(course, [name])
        stamp = "2001-01-01 00:00:00 UTC"
        folder = required_exchange(course).inbound / f"{account.name}+{name}+{stamp}+random"
        folder.mkdir()
        more = {"timestamp.txt": stamp.encode(), "submission_secret.txt": b"ab" * 64}
        for file, content in (work(course, name) | more).items():
            (folder / file).write_bytes(content)
        account.own(folder)
        token = new_token(course, account.name)

        with running_site(course.root, Settings(required_abi(), workers=1)) as state:
            student = Person(create_app(state), account.name, token)
            id_ = wait_for(lambda: student.program.get(f"/api/assignments/{name}").json["counted"])
            attempt = student.verdict({"assignment": name, "id": id_})
            assert statuses(attempt)["visible"] == "passed" and attempt["arrived_at"] > "2002"
            wait_for(lambda: support.scorecard_of(course, student.id, name).score == 3)
            secret = course.submitted(student.id, name) / "submission_secret.txt"
            assert secret.read_bytes() == more["submission_secret.txt"]
        with running_site(course.root, Settings(required_abi(), workers=1)) as state:
            student = Person(create_app(state), account.name, token)
            student.verdict(student.hand_in(name, work(course, name, WRONG)))
            assert len(student.program.get(f"/api/assignments/{name}").json["attempts"]) == 2
            wait_for(lambda: support.scorecard_of(course, student.id, name).score == 0)
            assert collect_exchange(course, name).changes == {student.id: "unchanged"}


def test_with_a_scheduler_the_grading_is_done_by_its_workers(course, tmp_path):
    from tests.cluster.test_cluster import Cluster

    name = published(course)
    with Cluster(tmp_path) as cluster:
        cluster.start("tcp")
        with running_site(course.root, Settings(None, 1, scheduler=cluster.address)) as state:
            student = Person(create_app(state), "ann", new_token(course, "ann"))
            attempt = student.hand_in(name, work(course, name))
            wait_for(lambda: student.look_at(attempt)["status"] == "grading")
            cluster.add_worker("only", "--no-nanny")
            assert statuses(student.verdict(attempt))["visible"] == "passed"
            wait_for(lambda: support.scorecard_of(course, "ann", name).score == 3)
            assert cluster.courses_on("only")
