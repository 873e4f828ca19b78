"""The marking pages on the smallest of hosts: under a path prefix, with the marker's name in it."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from pgmlab.marking.web import Host, respond
from pgmlab.record.gradebook import open_gradebook
from tests import support
from tests.marking.classroom import WEEK

PATIENCE = 120_000  # milliseconds, for a busy machine
TOKEN = "a-csrf-token"


def host_of(marker, **options):
    return Host(marker, f"/prefix/{marker}", "X-Token", TOKEN, **options)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        _, _, marker, path = f"{unquote(address.path)}///".split("/", 3)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(address.query))
        reply = respond(self.server.course, host_of(marker), self.command, path, query, body)
        time.sleep(self.server.delay)
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        with contextlib.suppress(ConnectionError):  # the page has been left
            self.end_headers()
            self.wfile.write(reply.body)

    def do_POST(self):
        assert self.headers["X-Token"] == TOKEN
        self.do_GET()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def hosting(course, delay=0):
    """Yields the address. Each reply comes `delay` seconds late."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.course, server.delay = course, delay
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def answer_id(course, student, cell="proof"):
    with open_gradebook(course) as gradebook:
        return gradebook.find_grade(cell, WEEK, WEEK, student).id


def comment_of(course, student):
    return support.scorecard_of(course, student, WEEK).comments.get(f"{WEEK}/proof")


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def keys(page, *pressed):
    """As fast as they can be typed, without waiting for the server in between."""
    for key in pressed:
        page.keyboard.press(key)
    settle(page)


@contextlib.contextmanager
def held_back(page, address):
    """The page's next request to this address is sent only when the block ends."""
    held = []
    page.route(address, lambda route: held.append(route), times=1)
    yield
    support.wait_for(lambda: page.wait_for_timeout(1) or held)  # a call lets the handler run
    held[0].continue_()


class Tab:
    """What the page's script sends, without a browser."""

    def __init__(self, course, marker, cell="proof", **first):
        self.course, self.host, self.shown = course, host_of(marker), {}
        self.fixed = {"question": f"{WEEK}/{cell}", "tab": id(self), "load": 1}
        self.send(**first)

    def send(self, do="show", **request):
        state = {key: self.shown.get(key) for key in ("answer", "seen")}
        body = json.dumps(self.fixed | state | request | {"do": do}).encode()
        reply = respond(self.course, self.host, "POST", WEEK, {}, body)
        assert reply.status == 200, reply.body
        self.shown = json.loads(reply.body)
        return self.shown
