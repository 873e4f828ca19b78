"""Start JupyterLab on a course."""

import os
from collections.abc import Sequence
from pathlib import Path

from pgmlab.course.folder import Course
from pgmlab.record.gradebook import open_gradebook
from pgmlab.record.history import MARKER_VARIABLE

CONFIG = Path(__file__).with_name("config")  # turns the extension on, and adds the Course menu


def launch(course: Course, page: str, options: Sequence[str], marker: str | None) -> None:
    """Runs until it is stopped. `options` are JupyterLab's own."""
    with open_gradebook(course):  # Formgrader could not create it without `alembic` on PATH
        pass
    if marker:
        os.environ[MARKER_VARIABLE] = marker
    os.chdir(course.root)  # where Formgrader looks for the configuration
    folders = [os.environ.get("JUPYTER_CONFIG_PATH"), str(CONFIG)]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, folders))

    from jupyterlab.labapp import LabApp

    settings = [f"--ServerApp.root_dir={course.root}", f"--LabApp.default_url={page}"]
    LabApp.launch_instance([*settings, *options])
