import pytest

from tests.transports.exchange.server import shared_server


@pytest.fixture(scope="session")
def server():
    with shared_server() as started:
        yield started
