"""A ledger that an earlier release wrote opens whole. Add a file for each format; never rewrite one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.conversations import directives
from support.proxy import Proxy

FORMATS = sorted(Path(__file__).with_name("formats").glob("*.json"))


@pytest.mark.parametrize("path", FORMATS, ids=lambda path: path.stem)
def test_a_stored_ledger_replays_its_turns_and_continues_its_threads(provider, tmp_path, path):
    stored = json.loads(path.read_text())
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as db:
        db.executescript("\n".join(stored["sql"]))
    # A thread's key holds its upstream's URL, so that name is kept and the mock stands in as its HTTP proxy.
    settings = {"upstream": stored["upstream"], "environment": {"HTTP_PROXY": provider.url}}
    with Proxy(provider, ledger=tmp_path / "ledger.db", **settings) as proxy:
        for wire, exchange in stored["conversations"].items():
            assert proxy.forward(wire, exchange["sent"]) == exchange["forwarded"] != exchange["sent"]
        (found,) = directives(proxy.forward("openai-responses", stored["continuation"])["input"][0]["output"])
        assert (found["field"], proxy.metric("toolmend_faults_total")) == ("n", 0)
