import functools
import shutil
from urllib.parse import urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from jwcrypto.jwk import JWK
from lti1p3platform import registration
from werkzeug.wrappers import Request

from pgmlab.course.folder import Course
from pgmlab.files import write_folder
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.students import Person, Students
from pgmlab.site.app import create_app
from pgmlab.site.live_course import LiveCourse
from pgmlab.site.queue import GradingQueue
from pgmlab.site.state import Site
from pgmlab.transports.lti import tool
from pgmlab.workflow.feedback import refresh_feedback
from pgmlab.workflow.lti_setup import update_registration
from pgmlab.workflow.publishing import publish_on_site
from tests import support
from tests.site import course_site
from tests.site.lti.platform import TEACHER, running_platform

WEEK = "week1_doubling"
STUDENTS = ["ada", "bob", "cyd", "dee", "eve", "fay"]


@pytest.fixture(scope="package")
def graded_course(pristine_course, tmp_path_factory):
    """Of 5 points, ada has 5, bob 0 and cyd 4. dee is unmarked, eve unreadable and fay missing."""
    course = Course(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("lti") / "c"))
    publish_on_site(course, [course_site.write_assignment(course, WEEK)])
    with open_gradebook(course) as gradebook:
        for id_ in STUDENTS:
            Students(gradebook).enrol(Person(id_, email=f"{id_}@uni.example"))
    for id_ in STUDENTS[:4]:
        body = course_site.WRONG if id_ == "bob" else course_site.RIGHT
        write_folder(course.submitted(id_, WEEK), course_site.work(course, WEEK, body, "Because."))
    write_folder(course.submitted("eve", WEEK), {f"{WEEK}.ipynb": b"not a notebook"})
    support.grade(course, WEEK)
    for id_, points in {"ada": 2, "bob": 0, "cyd": 1}.items():
        support.give_mark(course, id_, "why", points, name=WEEK)
    refresh_feedback(course, WEEK)
    tool.make_key(course.root)
    return course


@pytest.fixture
def course(graded_course, tmp_path):
    return Course(shutil.copytree(graded_course.root, tmp_path / "course"))


@pytest.fixture(scope="package", autouse=True)
def _load_the_platforms_key_once():
    """lti1p3platform loads it twice for each signature, which is most of these tests' time."""
    load = functools.cache(lambda pem: load_pem_private_key(pem.encode(), None))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            registration, "JWK", type("", (), {"from_pem": functools.cache(JWK.from_pem)})
        )
        patch.setattr(
            registration, "jwt_encode", lambda body, key, **how: jwt.encode(body, load(key), **how)
        )
        yield


class Registered:
    """A site with no workers, and the platform that it is registered with."""

    def __init__(self, course, gradebook, platform):
        self.course, self.gradebook, self.platform = course, gradebook, platform
        live = LiveCourse(course.root)
        self.app = create_app(Site(live, gradebook, GradingQueue(live, gradebook), None, None))
        update_registration(gradebook, platform.install("http://localhost"))
        platform.get_registration().set_tool_key_set(self.app.test_client().get("/lti/keys").json)
        platform.enrol("teacher", "teacher@uni.example", TEACHER)
        for id_ in STUDENTS:
            platform.enrol(f"u-{id_}", f"{id_}@uni.example")

    def begin(self, sub, hint="home"):
        """A browser that has logged in, and the launch that the platform gives it to post."""
        browser = self.app.test_client()
        asked = urlsplit(browser.get(self.platform.login_url(sub, hint)).location)
        return browser, self.platform.launch(Request.from_values(query_string=asked.query))

    def launch(self, sub, hint="home"):
        """The reply, with the `browser` that got it."""
        browser, fields = self.begin(sub, hint)
        reply = browser.post("/lti/launch", data=fields)
        reply.browser = browser
        return reply


@pytest.fixture
def lti(course):
    with running_platform() as platform, open_gradebook(course) as gradebook:
        yield Registered(course, gradebook, platform)
