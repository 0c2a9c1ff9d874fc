import pytest

from support.binding import binding_provider
from support.redis_server import RedisServer


@pytest.fixture(params=["sqlite", "redis"])
def ledger(request, tmp_path):
    if request.param == "sqlite":
        yield str(tmp_path / "ledger.db")
    else:
        with RedisServer() as server:
            yield server.url


@pytest.fixture
def binding(provider):
    provider.handler = binding_provider
    return provider
