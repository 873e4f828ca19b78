import contextlib

import pytest

from pgmlab.sandbox.confinement import required_abi
from pgmlab.sandbox.session import Sandbox


@pytest.fixture(scope="session")
def warm(tmp_path_factory):
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("course"), required_abi())) as started:
        yield started
