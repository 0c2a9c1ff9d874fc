"""A real `toolmend serve` process."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families

from support.conversations import WIRES, conversation, result_texts

_INHERITED = re.compile(r"(ANTHROPIC|OPENAI|AZURE|GOOGLE|GEMINI|AWS|OLLAMA|TOOLMEND)_|.*_PROXY$", re.IGNORECASE)


def clean_environment(**extra):
    """No key, base URL or proxy of whoever runs the tests, and no lookup of cloud credentials."""
    kept = {name: value for name, value in os.environ.items() if not _INHERITED.match(name)}
    return {**kept, "AWS_EC2_METADATA_DISABLED": "true", **extra}


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def fetch(port, method, target, body=None, headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, target, body, headers or {})
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    finally:
        connection.close()


class Proxy:
    """Keyword arguments are settings. `rules` is a list of rules, or a whole rule file as a mapping."""

    def __init__(self, provider, *, rules=None, rule_paths=(), environment=None, launcher=(), **settings):
        self.provider = provider
        self._folder = tempfile.TemporaryDirectory()
        self.home = Path(self._folder.name)
        self.rule_file, self.log_file = self.home / "rules.yaml", self.home / "log"
        if rules is not None:
            self.write_rules(rules)
        defaults = {"port": 0, "admin_port": 0, "ledger": "ledger.db", "upstream": provider.url}
        # A busy test machine is no outage.
        history = {"timeout_seconds": 10, **settings.pop("history", {})}
        paths = [*([self.rule_file] if rules is not None else []), *rule_paths]
        config = json.dumps({**defaults, "history": history, "rules": paths, **settings}, default=str)
        (self.home / "config.yaml").write_text(config)
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [*launcher, sys.executable, "-m", "toolmend", "serve", "--config", self.home / "config.yaml"],
                stdout=log,
                stderr=log,
                env=clean_environment(**environment or {}),
            )
        eventually(lambda: self.process.poll() is not None or self.logged("listening"), 60)
        assert self.process.poll() is None, self.log_file.read_text()
        (started,) = self.logged("listening")
        self.url, self.admin_url = started["url"], started["admin"]
        self.port, self.admin_port = (int(url.rpartition(":")[2]) for url in (self.url, self.admin_url))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._folder.cleanup()

    def write_rules(self, rules):
        self.rule_file.write_text(yaml.safe_dump(rules if isinstance(rules, dict) else {"rules": rules}))

    def logged(self, start):
        lines = [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["message"].startswith(start)]

    def admin(self, target, headers=None):
        return fetch(self.admin_port, "GET", target, headers=headers)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.admin("/metrics").body.decode())
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def post(self, target, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        return fetch(self.port, "POST", target, data, {"content-type": "application/json", **(headers or {})})

    def forward(self, wire, body, headers=None):
        """The body as the provider received it."""
        reply = self.post(WIRES[wire].path, body, headers)
        assert reply.status == 200, reply.body
        return self.provider.last.json

    def texts(self, wire, steps, tools=None, headers=None):
        """The results' texts as the provider received them."""
        return result_texts(wire, self.forward(wire, conversation(wire, steps, tools), headers))
