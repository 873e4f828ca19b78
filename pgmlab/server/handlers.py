"""Addresses and login. The work is done in threads, as the gradebook may be busy."""

import asyncio
import functools
from pathlib import Path

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import JupyterHandler
from tornado import web

from pgmlab.course.folder import Course
from pgmlab.course.location import course_root
from pgmlab.errors import UserError
from pgmlab.marking.web import Host, respond
from pgmlab.marking.web.routes import POLICY
from pgmlab.record.history import account_name
from pgmlab.report.class_report import class_report


@functools.cache
def _course(server_root: str) -> Course:
    if root := course_root(Path(server_root).expanduser()):
        return Course(root)
    raise UserError("Jupyter was not started in a course folder. Run `pgmlab lab` in one.")


class CourseHandler(JupyterHandler):
    auth_resource = "contents"  # whoever may read or write the course's files
    content_security_policy = POLICY

    @property
    def course(self) -> Course:
        return _course(self.settings["server_root_dir"])

    def refuse(self, error: UserError) -> None:
        self.set_status(400)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(str(error))


class MarkingHandler(CourseHandler):
    @web.authenticated
    @authorized
    async def get(self, path: str | None) -> None:
        await self._respond(path or "")

    @web.authenticated
    @authorized
    async def post(self, path: str | None) -> None:
        await self._respond(path or "")

    async def _respond(self, path: str) -> None:
        host = Host(
            marker=account_name(),
            root=f"{self.base_url}pgmlab/mark",
            csrf_header="X-XSRFToken",
            csrf_token=self.xsrf_token.decode(),
            is_instructor=True,  # they have the course's files anyway
            report=f"{self.base_url}pgmlab/report",
            formgrader=f"{self.base_url}formgrader",
        )
        query = {name: self.get_query_argument(name) for name in self.request.query_arguments}
        request = str(self.request.method), path, query, self.request.body
        try:
            reply = await asyncio.to_thread(respond, self.course, host, *request)
        except UserError as error:
            self.refuse(error)
            return
        self.set_status(reply.status)
        for name, value in reply.headers.items():
            self.set_header(name, value)
        self.finish(reply.body)


class ReportHandler(CourseHandler):
    @web.authenticated
    @authorized
    async def get(self, name: str | None = None) -> None:
        self.set_header("Cache-Control", "no-store")
        try:
            names = self.course.assignments([name] if name else None)
            self.finish(await asyncio.to_thread(class_report, self.course, names))
        except UserError as error:
            self.refuse(error)


ROUTES = [
    ("mark(/.*)?", MarkingHandler),
    ("report/?", ReportHandler),
    ("report/([^/]+)/?", ReportHandler),
]
