import pytest

from tests.knowledge.clinic import cases, draft  # noqa: F401


@pytest.fixture
def client(client_of, owner):
    return client_of(owner)
