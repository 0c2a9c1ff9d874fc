"""A long fold gives way to other threads. `make bench ARGS=stalls` measures what that is worth."""

import asyncio
import threading
from types import SimpleNamespace

import aiohttp
import pytest

from support.conversations import conversation, ok
from toolmend.config.settings import Settings
from toolmend.mending import folding
from toolmend.server.app import serving


@pytest.mark.parametrize(("turns", "width", "pauses"), [(4, 1, 0), (200, 1, 3), (20, 16, 5)])
def test_it_pauses_by_its_results_and_never_on_the_event_loop(provider, tmp_path, monkeypatch, turns, width, pauses):
    sleepers = []
    monkeypatch.setattr(folding, "time", SimpleNamespace(sleep=lambda _: sleepers.append(threading.current_thread())))
    steps = [[ok("get_page", page=turn, line=line) for line in range(width)] for turn in range(turns)]
    settings = Settings(port=0, admin_port=0, upstream=provider.url, ledger=str(tmp_path / "ledger.db"))

    async def send():
        async with serving(settings) as server, aiohttp.ClientSession(server.url) as client:
            return (await client.post("/v1/chat/completions", json=conversation("openai-chat", steps))).status

    assert asyncio.run(send()) == 200
    assert len(sleepers) == pauses
    assert threading.current_thread() not in sleepers
