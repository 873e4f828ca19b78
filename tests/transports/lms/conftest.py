import pytest
from typer.testing import CliRunner

from pgmlab.cli import app
from pgmlab.errors import UserError


@pytest.fixture
def pgmlab(course, monkeypatch):
    """Runs the command in the course, on a machine set to UTC. Returns what it printed."""
    monkeypatch.chdir(course.root)
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Etc/UTC")

    def run(*arguments, fails=False):
        done = CliRunner().invoke(app, list(map(str, arguments)))
        if not isinstance(done.exception, UserError | SystemExit | None):
            raise done.exception
        told = done.output + (str(done.exception) if isinstance(done.exception, UserError) else "")
        assert bool(done.exit_code) == fails, told
        return told

    return run
