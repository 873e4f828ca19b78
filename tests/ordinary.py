"""Ordinary nbgrader assignments, written into a course."""

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from pgmlab.course.source import read_source
from pgmlab.files import write_folder


def cell(source, name, points=None, make=new_code_cell, **flags):
    graded = points is not None and not flags.get("task")
    label = {"grade_id": name, "schema_version": 3, "grade": graded, "solution": False}
    label |= {"locked": not flags.get("solution"), "task": False} | flags
    return make(
        source, metadata={"nbgrader": label | ({} if points is None else {"points": points})}
    )


def answer(signature, body, name):
    source = f"def {signature}:\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
    return cell(source, name, solution=True)


def typed(source, name):
    return cell(f"### BEGIN SOLUTION\n{source}\n### END SOLUTION", name, solution=True)


def hidden(visible, test):
    return f"{visible}\n### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS"


def write_assignment(course, name, notebooks, files=(), **settings):
    write_folder(course.source(name), dict(files))
    course.source(name).mkdir(parents=True, exist_ok=True)
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    metadata |= {"pgmlab": settings} if settings else {}
    for title, cells in notebooks.items():
        notebook = new_notebook(cells=cells, metadata=metadata)
        nbformat.write(notebook, course.source(name) / f"{title}.ipynb")
    return read_source(course, name).assignment
