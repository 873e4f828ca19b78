"""What every request can reach, as `site`."""

from concurrent.futures import Future
from dataclasses import dataclass, field

from flask import current_app
from nbgrader.api import Gradebook
from werkzeug.local import LocalProxy

from pgmlab.course.folder import Course
from pgmlab.course.site_settings import SiteSettings
from pgmlab.judge.pool import Pool
from pgmlab.site.hub import Hub
from pgmlab.site.live_course import LiveCourse
from pgmlab.site.queue import GradingQueue
from pgmlab.site.regrading import Regrading
from pgmlab.workflow.grade import Settings
from pgmlab.workflow.new_term import NextTerm


@dataclass
class Site:
    live: LiveCourse
    gradebook: Gradebook  # open for as long as the site runs; each thread has its own session
    queue: GradingQueue
    renderer: Pool  # turns students' notebooks into pages, under limits
    grading: Settings  # for grading a whole class
    hub: Hub | None = None
    regrading: Regrading = field(default_factory=Regrading)
    next_term: "Future[NextTerm] | None" = None  # the last that was asked for

    @property
    def course(self) -> Course:
        return self.live.course()

    @property
    def settings(self) -> SiteSettings:
        return self.live.settings()


site: Site = LocalProxy(lambda: current_app.extensions["pgmlab"])  # type: ignore[assignment]
