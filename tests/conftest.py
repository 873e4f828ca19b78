import os
import shutil
import sys
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
sys.modules.setdefault("rfc3987_syntax", None)  # as `pgmlab` does, to start 1.4 s sooner
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests themselves run on every core


@pytest.fixture(scope="session")
def pristine_course(tmp_path_factory):
    from pgmlab.workflow.init import init

    return init(tmp_path_factory.mktemp("pristine") / "course", ["ex03_em_step"])


@pytest.fixture
def course(pristine_course, tmp_path):
    """A released course of ex03_em_step alone, to do anything with."""
    from pgmlab.course.folder import Course

    return Course(shutil.copytree(pristine_course.root, tmp_path / "course"))


@pytest.fixture(scope="session")
def browser():
    """Playwright's handle on the Chromium that is on PATH. CI must have one."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def ex03(pristine_course):
    """With low limits, so that the tests of them are quick."""
    from pgmlab.course.source import read_source

    assignment = read_source(pristine_course, "ex03_em_step").assignment
    low = {"cell_seconds": 1, "notebook_seconds": 3, "memory_mb": 100, "written_mb": 5}
    return replace(assignment, limits=replace(assignment.limits, **low, value_mb=1))


@pytest.fixture(scope="session")
def pool(pristine_course):
    from pgmlab.judge.pool import Pool
    from pgmlab.sandbox.confinement import required_abi

    with Pool(pristine_course.root, required_abi(), workers=1) as started:
        yield started


@pytest.fixture(scope="session")
def judge(pool, ex03):
    """From a dict of files to the result."""
    from pgmlab.intake.files import SubmittedFiles
    from pgmlab.judge.pool import Job

    return lambda files, assignment=ex03: pool.grade(Job(assignment, SubmittedFiles(dict(files))))
