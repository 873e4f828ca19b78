"""A course with its site running, and people who use it."""

import contextlib
import csv
import io
import itertools
import json
import re
import subprocess
from datetime import timedelta

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pgmlab.record import accounts, deadlines
from pgmlab.record.accounts import Purpose, Role
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.history import utc_now
from pgmlab.record.recorder import enrol
from pgmlab.workflow.publishing import publish_on_site
from pgmlab.workflow.release import release
from tests import support
from tests.support import wait_for

RIGHT, WRONG = "return 2 * x", "return 0"
SOLUTION, HIDDEN_TEST = "x + x  # the model's own way", "assert double(-21) == -42"
numbers = itertools.count(1)


def write_assignment(course, name, **settings):
    """A small one of 5 points: 1 for a visible test, 2 for a hidden one, 2 for a written answer."""

    def label(id_, solution=False, points=None):
        role = {"grade_id": id_, "solution": solution, "locked": not solution, "task": False}
        role |= {"grade": points is not None, "schema_version": 3}
        return {"nbgrader": role | ({} if points is None else {"points": points})}

    answer = f"def double(x):\n    ### BEGIN SOLUTION\n    return {SOLUTION}\n    ### END SOLUTION"
    hidden = f"### BEGIN HIDDEN TESTS\n{HIDDEN_TEST}\n### END HIDDEN TESTS"
    cells = [
        new_code_cell(answer, metadata=label("double", solution=True)),
        new_code_cell("assert double(1) == 2", metadata=label("visible", points=1)),
        new_code_cell(hidden, metadata=label("hidden", points=2)),
        new_markdown_cell("It is linear.", metadata=label("why", solution=True, points=2)),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    course.source(name).mkdir(parents=True)
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel, "pgmlab": settings})
    nbformat.write(notebook, course.source(name) / f"{name}.ipynb")
    release(course, [name])
    return name


def published(course, prefix="week", **settings):
    name = write_assignment(course, f"{prefix}{next(numbers)}", **settings)
    publish_on_site(course, [name])
    return name


def work(course, name, body=RIGHT, why=None):
    """The files of a hand-in. No two are the same."""
    notebook = json.loads((course.release(name) / f"{name}.ipynb").read_bytes())
    code = f"def double(x):\n    {body}\n# try {next(numbers)}"
    support.cell_named(notebook["cells"], "double")["source"] = code
    if why:
        support.cell_named(notebook["cells"], "why")["source"] = why
    return {f"{name}.ipynb": json.dumps(notebook).encode()}


def new_token(course, id_, role=Role.STUDENT):
    with open_gradebook(course) as gradebook:
        if role is Role.STUDENT:
            enrol(gradebook, [id_])
            accounts.student_account(gradebook, id_)
        else:
            accounts.add_staff(gradebook, id_, role)
        return accounts.new_token(gradebook, id_, Purpose.LINK)


def set_due(course, name, hours, student=None):
    """So many hours from now."""
    moment = utc_now() + timedelta(hours=hours)
    with open_gradebook(course) as gradebook:
        if student:
            deadlines.extend(gradebook, name, student, moment)
        else:
            deadlines.set_due_date(gradebook, name, moment)


class Person:
    """Signed in through their link, as in a browser; or using the API with their token."""

    def __init__(self, app, id_, token):
        self.id, self.token, self.browser = id_, token, app.test_client()
        self.program = app.test_client(use_cookies=False)
        self.program.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
        assert self.browser.get(f"/signin?token={token}").status_code == 303

    def page(self, path):
        reply = self.browser.get(path, follow_redirects=True)
        assert reply.status_code == 200, reply.text
        return reply.text

    @property
    def csrf_token(self):
        return re.search(r'name="csrf_token" value="([^"]+)"', self.page("/signin"))[1]

    def post(self, path, **form):
        form["csrf_token"] = self.csrf_token
        return self.browser.post(path, data=form, follow_redirects=True)

    def send(self, name, files):
        pairs = files.items() if isinstance(files, dict) else files
        parts = [(io.BytesIO(content), file) for file, content in pairs]
        return self.program.post(f"/api/attempts/{name}", data={"file": parts})

    def hand_in(self, name, files):
        reply = self.send(name, files)
        assert reply.status_code in (200, 201), reply.text
        return reply.json

    def look_at(self, attempt):
        return self.program.get(f"/api/attempts/{attempt['assignment']}/{attempt['id']}").json

    def verdict(self, attempt):
        wait_for(lambda: self.look_at(attempt)["status"] == "done")
        return self.look_at(attempt)

    def choose(self, attempt, **form):
        path = f"/api/attempts/{attempt['assignment']}/{attempt['id']}/choose"
        return self.program.post(path, data=form)


def statuses(attempt):
    return {line["name"]: line["status"] for line in attempt["result"]["criteria"]}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@contextlib.contextmanager
def serving(course, *options, wrapper=()):
    """`pgmlab serve` on loopback. The process has the site's `url`, and its `log` file."""
    log = course.root.parent / f"site-{next(numbers)}.log"
    with log.open("w") as output:
        command = support.command("pgmlab", "serve", "--port", 0, "--workers", 1, *options)
        process = subprocess.Popen(
            [*wrapper, *command], cwd=course.root, stdout=output, stderr=output
        )
    try:
        wait_for(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        process.url, process.log = re.search(r"listens at (\S+)/\n", log.read_text())[1], log
        yield process
    finally:
        process.terminate()
        try:
            process.wait(120)
        finally:
            process.kill()
