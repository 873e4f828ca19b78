"""nbgrader's own commands do what pgmlab's do, or nothing."""

import pytest

from pgmlab.workflow.release import drifted
from tests.support import EX03, run, scorecard_of, submit


def escaping_submission(course, student):
    marker = course.root / f"{student}-ran-unconfined"
    path = submit(course, student, m_step=f"open({str(marker)!r}, 'w')")
    return path, marker


def test_nbgraders_commands_release_grade_confined_and_write_our_feedback(course):
    (course.release(EX03) / f"{EX03}.ipynb").unlink()
    path, marker = escaping_submission(course, "ada")
    path.rename(path.with_name("renamed.txt"))
    submit(course, "bo")

    run("nbgrader", "generate_assignment", EX03, "--force", cwd=course.root)
    assert drifted(course, [EX03]) == []

    run("nbgrader", "autograde", EX03, "--student", "ada", cwd=course.root)
    assert not marker.exists()
    assert (scorecard_of(course, "ada").score, scorecard_of(course, "bo").score) == (7, None)

    page = course.feedback("ada", EX03) / f"{EX03}.html"
    page.unlink()
    run("nbgrader", "generate_feedback", EX03, cwd=course.root)
    assert "7 / 12" in page.read_text() and "grader.check" not in page.read_text()


@pytest.mark.parametrize(
    ("damage", "command"),
    [
        (lambda text: f"{text}\nc.Autograde.force = = True\n", "autograde"),
        (lambda text: f"{text}\nc.Autograde.force = = True\n", "generate_feedback"),
        (lambda text: f"import nowhere\n{text}", "autograde"),
        (lambda text: f"{text}\nimport nowhere\n", "autograde"),
    ],
)
def test_a_config_that_fails_to_load_stops_them(course, damage, command):
    _, marker = escaping_submission(course, "ada")
    submit(course, "bo").parent.parent.rename(course.root / "bo")
    (course.root / "autograded").mkdir()
    (course.root / "bo").rename(course.root / "autograded" / "bo")
    config = course.root / "nbgrader_config.py"
    config.write_text(damage(config.read_text()))

    done = run("nbgrader", command, EX03, cwd=course.root, check=False)
    assert done.returncode == 1 and "so nothing was done" in done.stdout
    assert not marker.exists() and not (course.root / "feedback").exists()
