"""A real Redis or Valkey server."""

import os
import shutil
import socket
import subprocess
import tempfile

import pytest

from support.proxy import eventually


class RedisServer:
    """`{port}` in an argument stands for the server's port."""

    def __init__(self, *arguments):
        self._program = shutil.which("redis-server") or shutil.which("valkey-server")
        if not self._program:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("install redis-server to test the Redis ledger")
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"
        self._arguments = [str(argument).format(port=self.port) for argument in arguments]
        self._folder = tempfile.TemporaryDirectory()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()

    def start(self):
        base = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self._folder.name]
        self.process = subprocess.Popen([self._program, *base, *self._arguments], stdout=subprocess.DEVNULL)
        eventually(self._listens)

    def stop(self):
        """Saves, so that `start` brings the data back."""
        self.process.terminate()
        self.process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
