import shutil
import threading

import pytest
from typer.testing import CliRunner

from pgmlab.cli import app
from pgmlab.course.folder import Course
from pgmlab.course.site_settings import SiteSettings
from pgmlab.record import attempts
from pgmlab.record.accounts import Role
from pgmlab.record.gradebook import open_gradebook
from pgmlab.sandbox.confinement import required_abi
from pgmlab.site.app import create_app
from pgmlab.site.launch import running_site
from pgmlab.site.serving import listen
from pgmlab.workflow.grade import Settings
from pgmlab.workflow.publishing import publish_on_site
from tests import support
from tests.site import course_site
from tests.site.course_site import Person, new_token, numbers
from tests.support import wait_for


class Running:
    """One site for all the tests, each of which brings its own assignment and people."""

    def __init__(self, state):
        self.state, self.app = state, create_app(state)

    @property
    def course(self):
        return self.state.course

    def person(self, role=Role.STUDENT, id_=None):
        id_ = id_ or f"{role}{next(numbers)}"
        return Person(self.app, id_, new_token(self.course, id_, role))

    def published(self, prefix="week", **settings):
        return course_site.published(self.course, prefix, **settings)

    def work(self, name, *arguments, **more):
        return course_site.work(self.course, name, *arguments, **more)

    def configure(self, text):
        (self.course.root / "course.toml").write_text(f"[site]\n{text}")

    def card(self, person, name):
        """Once the site has nothing left to do."""
        jobs = (attempts.to_be_judged, attempts.to_be_placed, attempts.to_be_marked)
        with open_gradebook(self.course) as gradebook:
            wait_for(lambda: not any(job(gradebook) for job in [*jobs, *jobs]))
        return support.scorecard_of(self.course, person.id, name)


@pytest.fixture(scope="package")
def running(pristine_course, tmp_path_factory):
    root = shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("site") / "course")
    with (root / "nbgrader_config.py").open("a") as config:
        config.write('\nc.LateSubmissionPlugin.penalty_method = "zero"\n')
    publish_on_site(Course(root), [support.EX03])
    with running_site(root, Settings(required_abi(), workers=1)) as state:
        yield Running(state)


@pytest.fixture
def pgmlab(monkeypatch):
    def run(course, *arguments):
        monkeypatch.chdir(course.root)
        done = CliRunner().invoke(app, arguments)
        return done.output + str(done.exception or "")

    return run


@pytest.fixture
def site(running):
    yield running
    running.configure("")


@pytest.fixture(scope="package")
def port(running):
    """Of the real server, on loopback."""
    server = listen(running.app, SiteSettings(upload_mb=1), 0)
    thread = threading.Thread(target=server.run)
    thread.start()
    assert server.effective_host == "127.0.0.1"
    yield int(server.effective_port)
    server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
    thread.join(60)
    server.task_dispatcher.shutdown()
