import pytest

from tests.sandboxed import open_sandbox, running


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with open_sandbox(tmp_path_factory.mktemp("course")) as started:
        yield started


@pytest.fixture
def marks(sandbox):
    """From a grader and a student's code to the verdict of each criterion."""

    def mark(grader, code, **options):
        with running(sandbox, code, **options) as work:
            return {name: criterion.mark(work) for name, criterion in grader.criteria.items()}

    return mark
