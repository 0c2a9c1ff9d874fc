"""Builds the Dockerfile with buildah, on the stand-in base that install-tools makes, and runs the result."""

import json
import os
import shutil
import signal
import subprocess
import tomllib
from pathlib import Path

import psutil
import pytest

from deploy.tools import CACHE, ROOT, free_ports, listens, run, running
from support.conversations import bad, code_of, conversation, result_texts
from support.proxy import eventually, fetch

# What a runtime would do: a read-only root, one volume, the image's user, and the entry point as process 1.
CONTAIN = """
root=$1 volume=$2 target=$3 user=$4; shift 4
mount --bind "$root" "$root" && mount -o remount,bind,ro "$root" && mount --bind "$volume" "$root$target" &&
mount --rbind /dev "$root/dev" && mount -t proc proc "$root/proc" && exec chroot --userspec="$user" "$root" env -i "$@"
"""


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The image's configuration, and the folder that holds its files."""
    folder = tmp_path_factory.mktemp("image")

    def buildah(*arguments):
        store = ["--root", folder / "store", "--runroot", folder / "run", "--storage-driver", "vfs"]
        return run("buildah", *store, *arguments, env=os.environ | {"BUILDAH_ISOLATION": "chroot"}).strip()

    base = buildah("from", "scratch")
    buildah("add", "-q", base, CACHE / "base", "/")
    buildah("config", "--env", "PATH=/usr/local/bin:/usr/bin:/bin", base)
    buildah("commit", "-q", "--rm", base, "base")
    buildah("build", "--pull-never", "--format=docker", "--build-arg=BASE=localhost/base", "-t", "toolmend", ROOT)
    config = json.loads(buildah("inspect", "--type=image", "toolmend"))["Docker"]["config"]
    yield config, Path(buildah("mount", buildah("from", "--pull-never", "toolmend")))
    shutil.rmtree(folder)


def test_the_dockerfile_passes_the_linter():
    run("hadolint", ROOT / "Dockerfile")


def test_the_image_has_the_projects_version_and_only_pinned_packages(image):
    config, files = image
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert config["Labels"]["org.opencontainers.image.version"] == version

    def normal(pin):
        return pin.lower().replace("-", "_").replace(".", "_").replace("==", "_")

    installed = {normal(path.stem) for path in files.glob("opt/toolmend/lib/*/site-packages/*.dist-info")}
    pinned = set(map(normal, (ROOT / "constraints.txt").read_text().split()))
    assert installed - pinned == {normal(f"toolmend=={version}")}


def test_the_standard_library_is_compiled_when_the_image_is_built(image):
    assert list(image[1].glob("usr/lib/python3*/asyncio/__pycache__/base_events.*.pyc"))


def test_it_mends_a_request_unprivileged_on_a_read_only_root(image, provider, tmp_path):
    config, files = image
    (target,), (port, admin_port) = config["Volumes"], free_ports(2)
    volume = tmp_path / "volume"
    run("cp", "-a", f"{files}{target}", volume)
    settings = {"HOST": "127.0.0.1", "ADMIN_HOST": "127.0.0.1", "PORT": port, "ADMIN_PORT": admin_port}
    environment = [*config["Env"], *(f"TOOLMEND_{name}={value}" for name, value in settings.items())]
    contained = ["--mount", "--pid", "--kill-child", "sh", "-c", CONTAIN, "-", files, volume, target, config["User"]]
    contained += [*environment, f"TOOLMEND_UPSTREAM={provider.url}", "TOOLMEND_HISTORY__TIMEOUT_SECONDS=10"]
    form, *check = config["Healthcheck"]["Test"]

    def is_healthy():
        return subprocess.run(["unshare", *contained, *check], capture_output=True).returncode == 0

    with running("unshare", *contained, *config["Entrypoint"], *config["Cmd"], log=tmp_path / "log") as container:
        eventually(lambda: listens(admin_port) or container.poll() is not None, 60)
        assert container.poll() is None, (tmp_path / "log").read_text()
        (process,) = psutil.Process(container.pid).children()
        assert (process.uids().real, form, is_healthy()) == (65532, "CMD", True)

        body = conversation("anthropic-messages", [bad("get_fare", "Error: HTTP 429 Too Many Requests")])
        assert fetch(port, "POST", "/v1/messages", json.dumps(body)).status == 200
        assert code_of(*result_texts("anthropic-messages", provider.last.json)).startswith("RATE_LIMIT_")
        assert b"get_fare" in fetch(admin_port, "GET", "/").body
        assert b'toolmend_faults_total{stage="ledger"} 0.0' in fetch(admin_port, "GET", "/metrics").body

        process.send_signal(signal.SIGTERM)
        assert container.wait(30) == 0
    assert (volume / "ledger.db").stat().st_size > 0
    assert not is_healthy()
    assert b"Read-only" in subprocess.run(["unshare", *contained, "touch", "/tmp/file"], capture_output=True).stderr
