"""The real server, on loopback: bad uploads, kills and a full disk."""

import contextlib
import resource
import socket
import time
from datetime import datetime
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from pgmlab.site import serving as server_module
from tests import support
from tests.site.course_site import new_token, published, serving, set_due, work
from tests.support import wait_for

UPLOAD = b"POST /api/attempts/ex03 HTTP/1.1\r\nHost: localhost\r\n"


def reply_to(port, start, more=b"", pause=0):
    """Goes on sending `more` until the server answers."""
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(start)
        with contextlib.suppress(ConnectionError):
            for _ in range(2000 if more else 0):
                connection.sendall(more)
                time.sleep(pause)
        return connection.recv(4000).decode()


def test_an_oversized_upload_is_refused_before_its_body_is_asked_for(port):
    reply = reply_to(port, UPLOAD + b"Content-Length: 9999999999\r\nExpect: 100-continue\r\n\r\n")
    assert reply.startswith("HTTP/1.1 413")


@pytest.mark.parametrize(
    ("more", "status"),
    [(b"10000\r\n" + bytes(0x10000) + b"\r\n", 413), (b"1" * 0x10000, 400)],
    ids=["chunks", "one chunk's header"],
)
def test_an_endless_upload_is_refused(port, more, status):
    reply = reply_to(port, UPLOAD + b"Transfer-Encoding: chunked\r\n\r\n", more)
    assert reply.startswith(f"HTTP/1.1 {status}")


@pytest.mark.parametrize("start", [b"X-Drip: ", b"Content-Length: 500000\r\n\r\n"])
def test_a_dripping_request_is_refused(port, start, monkeypatch):
    monkeypatch.setattr(server_module, "PATIENCE_SECONDS", 0.3)
    assert " 408 " in reply_to(port, UPLOAD + start, b"x", pause=0.05)


def test_stalled_uploads_hold_up_no_page(port):
    with contextlib.ExitStack() as stack:
        for _ in range(5 * server_module.THREADS):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            stalled.sendall(UPLOAD + b"Content-Length: 500000\r\n\r\nx")
        assert requests.get(f"http://127.0.0.1:{port}/", timeout=60).ok


def test_students_code_cannot_reach_the_site(site, port):
    name, student = site.published(), site.person()
    reach = f"__import__('socket').create_connection(('127.0.0.1', {port}), 5)"
    attempt = student.hand_in(name, site.work(name, f"return {reach} and 2 * x"))
    visible = student.verdict(attempt)["result"]["criteria"][0]
    assert visible["status"] == "failed" and "PermissionError" in str(visible)


def send(process, token, name, files):
    return requests.post(
        f"{process.url}/api/attempts/{name}",
        files=[("file", pair) for pair in files.items()],
        headers={"Authorization": f"Bearer {token}"},
        timeout=120,
    )


def look_at(process, token, attempt):
    address = f"{process.url}/api/attempts/{attempt['assignment']}/{attempt['id']}"
    return requests.get(address, headers={"Authorization": f"Bearer {token}"}, timeout=120).json()


@pytest.mark.long
def test_a_receipt_survives_a_kill_and_a_full_disk_and_lateness_goes_by_arrival(course):
    name, tokens = published(course), {s: new_token(course, s) for s in ("ann", "bob", "cat")}
    with serving(course) as process, course.exclusive():
        assert urlsplit(process.url).hostname == "127.0.0.1"
        assert requests.get(f"{process.url}/signin?token={tokens['ann']}", timeout=120).ok
        workers = psutil.Process(process.pid).children(recursive=True)
        slow = work(course, name, "return __import__('time').sleep(1) or 2 * x")
        receipts = {s: send(process, tokens[s], name, slow).json() for s in ("ann", "bob")}
        process.kill()
        assert "pgm_" not in process.log.read_text()
    assert not course.submitters(name) and not psutil.wait_procs(workers, timeout=120)[1]
    set_due(course, name, hours=0)

    with serving(course) as process:
        # By now the workers have started, and so will not inherit the limit.
        wait_for(lambda: look_at(process, tokens["ann"], receipts["ann"])["status"] == "done")
        # No file can grow, or be written past its first byte, as on a full disk.
        unlimited = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, unlimited[1]))
        files = work(course, name)
        refused = send(process, tokens["cat"], name, files)
        assert refused.status_code == 507 and "nothing was handed in" in refused.json()["error"]
        assert look_at(process, tokens["ann"], receipts["ann"])["counts"]
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, unlimited)

        receipts["cat"] = send(process, tokens["cat"], name, files).json()
        for student, receipt in receipts.items():
            wait_for(lambda s=student: support.scorecard_of(course, s, name).score == 3)
            card = support.scorecard_of(course, student, name)
            arrived = datetime.fromisoformat(receipt["arrived_at"]).replace(tzinfo=None)
            assert (card.timestamp, card.seconds_late > 0) == (arrived, student == "cat")
            assert look_at(process, tokens[student], receipt)["status"] == "done"
    assert process.returncode == 0
    assert len(list((course.root / "attempts").iterdir())) == 3
