import pytest
from typer.testing import CliRunner

from pgmlab.cli import app
from pgmlab.errors import UserError
from pgmlab.transports.lti.tool import KEY_FILE

IDS = ["--client-id", "c1", "--deployment-id", "3"]


@pytest.fixture
def lti(course, monkeypatch):
    monkeypatch.chdir(course.root)
    (course.root / "course.toml").write_text('[site]\nurl = "https://uni.example/pgm"')
    return lambda *options: (
        CliRunner().invoke(app, ["lti", *options], catch_exceptions=False).output
    )


def test_one_command_prints_what_to_enter_and_takes_what_comes_back(course, lti):
    told = lti()
    assert "https://uni.example/pgm/lti/login" in told and "No platform is registered" in told
    assert (course.root / KEY_FILE).stat().st_mode & 0o777 == 0o600
    told = lti("--moodle", "https://moodle.example/", *IDS, "--claim", "email")
    assert "https://moodle.example/mod/lti/token.php" in told and "No one gets in" in told
    assert "No one gets in" not in lti("--course", "42")
    assert "No one gets in" in lti("--canvas")
    lti("--remove")
    assert "No platform is registered" in lti()


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (["--canvas", *IDS], "Give --claim as well"),
        (["--canvas", *IDS, "--claim", "name"], "--claim is one of"),
        (["--moodle", "http://moodle.example", *IDS, "--claim", "email"], "https://"),
    ],
)
def test_an_unsafe_or_incomplete_registration_is_refused(lti, options, why):
    with pytest.raises(UserError, match=why):
        lti(*options)
