"""Grading on a real Dask scheduler and real workers, all on loopback."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
from collections import Counter
from functools import partial
from pathlib import Path

import dask
import pytest
from distributed import Client, Security

from pgmlab.cluster.connection import ClusterError
from pgmlab.cluster.pool import JOBS_AHEAD, ClusterPool
from pgmlab.commands import grading
from pgmlab.course.folder import Course
from pgmlab.course.source import read_source
from pgmlab.errors import UserError
from pgmlab.intake.files import SubmittedFiles
from pgmlab.judge.pool import Job
from tests import support
from tests.support import EX03, command, files_of, grade, run, scorecard_of, submit

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WRONG_M_STEP = "def m_step(x, resp):\n    return resp.sum(0), resp.T @ x / resp.sum(0)"
wait_for = partial(support.wait_for, seconds=120)

# The command that follows runs as on a kernel without Landlock.
WITHOUT_LANDLOCK = """
import errno, os, sys
from pgmlab.sandbox.seccomp import ALLOW, ERRNO, Filter, Rule
Filter([Rule("landlock_create_ruleset", ERRNO | errno.ENOSYS)], ALLOW).load()
os.execv(sys.argv[1], sys.argv[1:])
"""


class Cluster(contextlib.ExitStack):
    def __init__(self, folder, **environment):
        super().__init__()
        self.folder, self.environment = folder, environment

    def launch(self, *arguments, prefix=(), **environment):
        process = subprocess.Popen(
            [*prefix, *command("dask", *arguments, *LOOPBACK)],
            cwd=self.folder,
            env=os.environ | self.environment | environment,
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def start(self, protocol, security=None):
        file = self.folder / "scheduler.json"
        arguments = ["--port", 0, "--protocol", protocol, "--scheduler-file", file]
        self.scheduler = self.launch("scheduler", *arguments)
        wait_for(lambda: support.is_whole_json(file))
        self.address = json.loads(file.read_text())["address"]
        self.observer = Client(self.address, security=security, set_as_default=False)
        self.callback(self.observer.close)

    def add_worker(self, name, *arguments, **how):
        options = ["--name", name, "--local-directory", self.folder / name, "--nthreads", 1]
        process = self.launch("worker", self.address, *options, *arguments, **how)
        wait_for(lambda: name in self.names())
        return process

    @contextlib.contextmanager
    def visitor(self, name, *arguments, **how):
        process = self.add_worker(name, "--no-nanny", *arguments, **how)
        try:
            yield process
        finally:
            process.kill()
            wait_for(lambda: name not in self.names())

    def names(self):
        return [about["name"] for about in self.observer.scheduler_info(-1)["workers"].values()]

    def courses_on(self, name):
        return list((self.folder / name).glob("*/*/course-*"))


def make_certificate(folder):
    """As docs/cluster.md does."""
    key, certificate = folder / "key.pem", folder / "cert.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=pgmlab"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True)
    return key, certificate


def tls_settings(key, certificate):
    settings = {"require-encryption": True, "tls.ca-file": str(certificate)}
    for role in ("scheduler", "worker", "client"):
        settings |= {f"tls.{role}.key": str(key), f"tls.{role}.cert": str(certificate)}
    return {f"distributed.comm.{name}": value for name, value in settings.items()}


@pytest.fixture(scope="module")
def secure_cluster(tmp_path_factory):
    """Over TLS, with one worker under a nanny, as `dask worker` starts by default."""
    folder = tmp_path_factory.mktemp("cluster")
    settings = tls_settings(*make_certificate(folder))
    environment = {
        "DASK_" + name.upper().replace(".", "__").replace("-", "_"): str(value)
        for name, value in settings.items()
    }
    with Cluster(folder, **environment) as cluster:
        cluster.settings = settings
        with dask.config.set(settings):
            cluster.start("tls", Security())
        cluster.add_worker("steady", "--nthreads", 2)
        yield cluster


@pytest.fixture
def cluster(secure_cluster):
    with dask.config.set(secure_cluster.settings):
        yield secure_cluster


@pytest.fixture(scope="module")
def assignment(pristine_course):
    return read_source(pristine_course, EX03).assignment


@pytest.fixture(scope="module")
def pool(secure_cluster, pristine_course):
    root = shutil.copytree(pristine_course.root, secure_cluster.folder / "course")
    with dask.config.set(secure_cluster.settings):
        pool = ClusterPool(root, secure_cluster.address)
    with pool:
        yield pool


@pytest.fixture(scope="module")
def graded_locally(pristine_course, assignment, tmp_path_factory):
    course = Course(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("local") / "c"))
    submit(course, "right")
    submit(course, "wrong", m_step=WRONG_M_STEP)
    submit(course, "blank", blank=True)
    submit(course, "damaged").write_text("not a notebook")
    crowded = submit(course, "crowded").parent
    for number in range(assignment.limits.files):
        (crowded / f"{number}.txt").touch()
    grade(course)
    return course


def results_of(course):
    return {student: scorecard_of(course, student).result for student in course.submitters(EX03)}


def job(assignment, student="model", **answers):
    return Job(assignment, SubmittedFiles(files_of(assignment, student, **answers)))


def slow_job(assignment, student="model"):
    """The model solution, which takes time but no CPU."""
    pause = f"import time\ntime.sleep(1)\nstudent_id = {student!r}"
    return job(assignment, student_id=pause)


def test_the_command_gives_the_local_marks(cluster, course, graded_locally):
    shutil.copytree(
        graded_locally.root / "submitted", course.root / "submitted", dirs_exist_ok=True
    )
    held_before = set(cluster.courses_on("steady"))

    run("pgmlab", "grade", "--scheduler", cluster.address, cwd=course.root, **cluster.environment)

    results = results_of(course)
    assert results == results_of(graded_locally)
    scores = [results[student].automatic_score for student in ("right", "wrong", "blank")]
    assert scores[0] > scores[1] > scores[2] == 0
    assert results["damaged"].cause and results["crowded"].cause
    assert list(course.feedback("wrong", EX03).glob("*.html"))
    wait_for(lambda: set(cluster.courses_on("steady")) <= held_before)


def test_student_code_reaches_nothing_that_the_worker_holds(cluster, pool, assignment):
    assert pool.grade(job(assignment)).automatic_score == assignment.automatic_points
    held = max(cluster.courses_on("steady"), key=os.path.getmtime)
    assert held.stat().st_mode & 0o077 == 0
    spilled = held.parent / "storage" / "spilled"
    spilled.write_text("another student's work")
    (pid,) = cluster.observer.run(os.getpid).values()
    port = int(cluster.address.rpartition(":")[2])
    paths = [held / "graders" / EX03 / "criteria.py", held / "source" / EX03 / f"{EX03}.ipynb"]
    paths += [spilled, cluster.folder / "key.pem", Path(f"/proc/{pid}/environ")]
    attempts = [f"open({str(path)!r}).close()" for path in paths] + [
        f"os.listdir({str(held.parent)!r})",
        f"socket.create_connection(('127.0.0.1', {port})).close()",
    ]
    for attempt in attempts:  # each works outside the sandbox
        exec(attempt, {"os": os, "socket": socket})
    probe = f"""
import os, socket
student_id = str(any(name.startswith("DASK") for name in os.environ))
for attempt in {attempts!r}:
    try:
        exec(attempt)
    except PermissionError:
        student_id += "denied"
"""
    told = pool.grade(job(assignment, student_id=probe)).identifier
    assert told == "false" + "denied" * len(attempts)


def test_a_killed_worker_loses_and_doubles_nothing(cluster, pool, assignment):
    taken, results = [], []

    def jobs():
        while len(taken) < 6 or doomed.poll() is None:
            taken.append(f"s{len(taken)}")
            yield taken[-1], slow_job(assignment, taken[-1])

    def is_busy():
        about = cluster.observer.scheduler_info(-1)["workers"]
        held = cluster.observer.processing()
        is_admitted = list((cluster.folder / "doomed").glob("*/*/course-*/source"))
        return is_admitted and any(
            len(held[at]) > 1 for at in held if about[at]["name"] == "doomed"
        )

    with cluster.visitor("doomed") as doomed:
        for student, result in pool.grade_all(jobs()):
            results.append((student, result))
            assert len(taken) - len(results) <= 3 * JOBS_AHEAD  # so memory is flat
            assert len(taken) < 100, "the newcomer was never given work"
            if doomed.poll() is None and is_busy():
                doomed.kill()
    assert Counter(student for student, _ in results) == Counter(taken)
    assert all(result.identifier == student for student, result in results)
    assert not any(result.cause for _, result in results)
    verdicts = {tuple(m.status for m in r.marks if "hand" not in m.name) for _, r in results}
    assert len(verdicts) == 1


def test_a_worker_with_other_versions_is_refused_in_mid_run(
    cluster, pool, assignment, tmp_path, capfd
):
    old = tmp_path / "scipy-0.1.dist-info"
    old.mkdir()
    (old / "METADATA").write_text("Name: scipy\nVersion: 0.1\n")
    told = ""

    def jobs():
        nonlocal told
        yield from [(None, job(assignment))] * 2
        visit.enter_context(cluster.visitor("outdated", PYTHONPATH=str(tmp_path)))
        for _ in range(100):
            told += capfd.readouterr().err
            if "is refused" not in told:
                yield None, slow_job(assignment)

    with contextlib.ExitStack() as visit:
        assert not any(result.cause for _, result in pool.grade_all(jobs()))
        assert not cluster.courses_on("outdated")
    assert "Worker outdated (tls://127.0.0.1:" in told
    assert "is refused: its scipy is 0.1, not " in told


def test_a_job_that_fails_every_worker_goes_ungraded_alone(cluster, pool, assignment):
    class Unloadable:
        def __reduce__(self):
            return int, ("not a number",)

    jobs = {"bad": Job(assignment, SubmittedFiles(), Unloadable()), "good": job(assignment)}
    results = dict(pool.grade_all(jobs.items()))
    assert results["bad"].is_course_fault and "failed 3 times" in results["bad"].cause
    assert results["good"].automatic_score == assignment.automatic_points


def test_workers_drop_their_copy_when_the_course_changes(cluster, pool, assignment):
    assert not pool.grade(job(assignment)).cause
    old_copies = cluster.courses_on("steady")
    grader = pool.course / "graders" / EX03 / "criteria.py"
    text = grader.read_text()
    try:
        grader.write_text("raise ValueError('just edited')")
        pool.start()
        assert "just edited" in pool.grade(job(assignment)).cause
    finally:
        grader.write_text(text)
        pool.start()
    wait_for(lambda: not any(copy.exists() for copy in old_copies))


def test_a_client_with_another_certificate_is_turned_away(cluster, course, tmp_path):
    key, certificate = make_certificate(tmp_path)
    stranger = {
        "distributed.comm.tls.client.key": str(key),
        "distributed.comm.tls.client.cert": str(certificate),
        "distributed.comm.timeouts.connect": "1s",
    }
    with dask.config.set(stranger), pytest.raises(ClusterError, match="cannot be reached"):
        ClusterPool(course.root, cluster.address)


def test_a_failing_cluster_is_an_error_and_changes_no_mark(
    graded_locally, assignment, tmp_path, capfd
):
    course = graded_locally
    before = results_of(course)

    def fails(message):
        with pytest.raises(ClusterError, match=message):
            grade(course, force=True, scheduler=cluster.address)
        assert results_of(course) == before

    with Cluster(tmp_path) as cluster:
        cluster.start("tcp")
        with dask.config.set({"distributed.comm.timeouts.connect": "3s"}):
            fails("has no worker that can grade")
            with cluster.visitor("open", prefix=[sys.executable, "-c", WITHOUT_LANDLOCK]):
                fails(r"refused: open \(tcp://")
            assert "is refused: it cannot confine" in capfd.readouterr().err
            packages = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": tmp_path}))
            inside = ["--local-directory", packages / "spill"]
            with cluster.visitor("exposed", *inside, PYTHONUSERBASE=str(tmp_path)):
                fails("refused: exposed")
            assert "is refused: student code could read" in capfd.readouterr().err
            cluster.observer.close()
            with ClusterPool(course.root, cluster.address) as pool:
                pool.start()
                cluster.scheduler.kill()
                with pytest.raises(ClusterError, match="was lost"):
                    pool.grade(job(assignment))
            fails("cannot be reached")


def test_a_flag_that_cannot_be_honoured_is_explained(course, monkeypatch):
    submit(course, "ada")
    monkeypatch.chdir(course.root)
    with pytest.raises(UserError, match="needs an address"):
        grading.grade(scheduler="")
    with pytest.raises(UserError, match="not for --scheduler"):
        grading.grade(scheduler="", unconfined=True)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"pgmlab\[cluster\]"):
        grading.grade(scheduler="")
