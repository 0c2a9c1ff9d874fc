"""The outside programs that these tests run."""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
CACHE = ROOT / ".cache" / "deploy"


def program(name):
    if path := shutil.which(name, path=CACHE / "bin") or shutil.which(name):
        return path
    required = os.environ.get("CI") or os.environ.get("TEST_DEPLOY")
    return (pytest.fail if required else pytest.skip)(f"{name} is not installed: see tests/deploy/install-tools")


def run(name, *arguments, **options):
    """The program's output. It must succeed."""
    done = subprocess.run([program(name), *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(name, *arguments, log, **options):
    with log.open("w") as file:
        process = subprocess.Popen([program(name), *map(str, arguments)], stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
