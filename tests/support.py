"""Helpers for tests that work in a real course folder."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from pgmlab.commands.status_text import status_text
from pgmlab.course.source import read_source
from pgmlab.files import write_folder
from pgmlab.judge.model_answers import model_answers, submission_with
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.scorecard import scorecards
from pgmlab.sandbox.confinement import landlock_abi
from pgmlab.workflow import grade as workflow
from pgmlab.workflow.status import overview

REPOSITORY = Path(__file__).resolve().parents[1]
EX03 = "ex03_em_step"


def command(program, *arguments):
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def run(program, *arguments, cwd, check=True, timeout=900, **environment):
    """Run `pgmlab` or `nbgrader` as a user would. Errors are in `stdout` too."""
    done = subprocess.run(
        command(program, *arguments),
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
    )
    assert not check or done.returncode == 0, done.stdout
    return done


def wait_for(condition, seconds=180, pause=0.05):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(pause)
    return value


def is_whole_json(path):
    """A server's file of its address exists before it is filled."""
    return path.exists() and path.read_text().endswith("}")


def jupyter_port(process, home):
    """Jupyter logs that it is running before it writes this file."""
    info = home / f"jpserver-{process.pid}.json"
    wait_for(lambda: is_whole_json(info) or process.poll() is not None, seconds=300)
    assert process.poll() is None, "".join(log.read_text() for log in home.glob("*.log"))
    return json.loads(info.read_text())["port"]


def files_of(assignment, student="model", blank=False, **answers):
    """The model solution, or the blank release, with `answers` in the cells of those names."""
    texts = {} if blank else model_answers(assignment)
    if not blank:
        answers = {"student_id": f"student_id = {student!r}"} | answers
    for notebook in assignment.notebooks:
        texts |= {(notebook.name, name): text for name, text in answers.items()}
    return submission_with(assignment, texts).files


def submit(course, student, name=EX03, blank=False, **answers):
    """Hand in `files_of` the assignment. Returns the path of the first notebook."""
    files = files_of(read_source(course, name).assignment, student, blank, **answers)
    write_folder(course.submitted(student, name), files)
    return course.submitted(student, name) / next(iter(files))


def grade(course, name=EX03, **settings):
    settings = workflow.Settings(landlock_abi(), **{"workers": 1} | settings)
    return workflow.grade(course, [name], settings)[0]


def status(course, names, in_full):
    return status_text(overview(course, names, in_full), in_full)


def scorecard_of(course, student, name=EX03):
    with open_gradebook(course) as gradebook:
        return next(s for s in scorecards(course, gradebook, name) if s.student == student)


def give_mark(course, student, cell, score, comment=None, name=EX03):
    """As Formgrader does."""
    with open_gradebook(course) as gradebook:
        found = gradebook.find_grade(cell, name, name, student)
        found.manual_score, found.needs_manual_grade = score, False
        if comment:
            gradebook.find_comment(cell, name, name, student).manual_comment = comment
        gradebook.db.commit()


def edit_notebook(path, change):
    """`change` gets the list of cells, each with its source as one string, to alter in place."""
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    change(notebook["cells"])
    path.write_text(json.dumps(notebook))


def cell_named(cells, name):
    return next(c for c in cells if c["metadata"].get("nbgrader", {}).get("grade_id") == name)


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))
