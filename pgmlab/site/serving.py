"""The web server.

Waitress receives a whole request before a thread sees it, on disk if it is large, so no upload
can hold up a page. It refuses one that is too large. Here it also refuses one that drips.
"""

import time
from typing import Any

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server
from waitress.task import WSGITask
from waitress.utilities import BadRequest

from pgmlab.course.site_settings import SiteSettings
from pgmlab.errors import UserError
from pgmlab.limits import MB
from pgmlab.record.history import utc_now

ARRIVED = "pgmlab.arrived_at"  # in the WSGI environment
PATIENCE_SECONDS = 15  # how far a request may fall behind the slowest rate
SLOWEST_BYTES_PER_SECOND = 4000
LONGEST_HEADER = 32_000
THREADS = 6


class TooSlow(BadRequest):
    code, reason = 408, "Request Timeout"


class Parser(HTTPRequestParser):
    deadline = float("inf")

    def received(self, data: bytes) -> int:
        now, used = time.monotonic(), super().received(data)
        if not self.completed and now > self.deadline:
            self._refuse(TooSlow("The upload is too slow. Try again on a better connection."))
        # Waitress keeps these two in memory, with no limit of their own.
        elif self.chunked and len(self.body_rcv.control_line + self.body_rcv.trailer) > MB // 8:
            self._refuse(BadRequest("A chunk's header is too long."))
        elif self.error and self.error.code == 413:
            most = (self.adj.max_request_body_size - 1) / MB
            self.error.body = f"A hand-in can be at most {most:g} MB. Nothing was kept."
        if self.error:
            self.expect_continue = False  # or waitress would ask for the body, and wait for it
        earned = used / SLOWEST_BYTES_PER_SECOND
        self.deadline = min(self.deadline + earned, now + PATIENCE_SECONDS)
        self.arrived_at = utc_now()
        return used

    def _refuse(self, error: BadRequest) -> None:
        if not self.headers_finished:
            self.parse_header(b"GET / HTTP/1.0\r\n")  # as waitress does, to be able to reply
        self.error, self.completed = error, True


class Task(WSGITask):
    def get_environment(self) -> dict[str, Any]:
        """Waiting for a free thread must make nobody late."""
        environment: dict[str, Any] = super().get_environment()
        environment[ARRIVED] = self.request.arrived_at
        return environment


class Channel(HTTPChannel):
    parser_class, task_class = Parser, Task


def listen(app: Flask, settings: SiteSettings, port: int) -> Any:
    """The server has the port once this returns, and answers from `run()` on."""
    sockets: dict[int, Any] = {}
    try:
        server = create_server(
            app,
            map=sockets,
            host=settings.host,
            port=port,
            url_prefix=settings.prefix,
            url_scheme="https" if settings.is_https else "http",
            threads=THREADS,
            ident="pgmlab",
            asyncore_use_poll=True,
            connection_limit=400,  # with a file each, within the usual 1,024 descriptors
            channel_timeout=PATIENCE_SECONDS,
            cleanup_interval=1,
            max_request_header_size=LONGEST_HEADER,
            max_request_body_size=int(settings.upload_mb * MB) + 1,
            inbuf_overflow=MB // 4,
            recv_bytes=MB // 16,
        )
    except (OSError, ValueError) as error:
        raise UserError(
            f"The site cannot listen on {settings.host}, port {port}: {error}. "
            "Choose another port with --port."
        ) from error
    for listener in sockets.values():  # a name may stand for several addresses
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = Channel
    return server
