import json

import pytest
import yaml

from deploy.tools import DEPLOY, ROOT, run
from deploy.traffic import converse
from support.conversations import bad
from support.proxy import Proxy


@pytest.fixture(scope="module")
def services():
    return json.loads(run("docker-compose", "-f", DEPLOY / "compose/compose.yaml", "config", "--format=json"))[
        "services"
    ]


def on_the_host(service, path):
    """The file that is mounted at this path of the container."""
    (mount,) = [each for each in service["volumes"] if f"{path}/".startswith(f"{each['target']}/")]
    return ROOT / (mount["source"] + path.removeprefix(mount["target"]))


def test_ports_are_published_on_loopback_only(services):
    assert {port.get("host_ip") for service in services.values() for port in service["ports"]} == {"127.0.0.1"}


def test_the_services_find_their_files_and_each_other(services):
    def address(name):
        return f"{name}:{services[name]['ports'][-1]['target']}"

    def read(name, path):
        return yaml.safe_load(on_the_host(services[name], path).read_text())

    (scrape,) = read("prometheus", "/etc/prometheus/prometheus.yml")["scrape_configs"]
    assert scrape["static_configs"] == [{"targets": [address("toolmend")]}]
    (source,) = read("grafana", "/etc/grafana/provisioning/datasources/toolmend.yaml")["datasources"]
    assert source["url"] == f"http://{address('prometheus')}"
    (dashboards,) = read("grafana", "/etc/grafana/provisioning/dashboards/toolmend.yaml")["providers"]
    home = services["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert home.startswith(dashboards["options"]["path"])
    assert on_the_host(services["grafana"], home).is_file()
    assert (ROOT / services["toolmend"]["build"]["context"] / "Dockerfile").is_file()


def test_the_proxy_runs_with_its_settings(services, provider):
    environment = {name: value for name, value in services["toolmend"]["environment"].items() if value}
    environment["TOOLMEND_RULES"] = str(on_the_host(services["toolmend"], environment["TOOLMEND_RULES"]))
    with Proxy(provider, environment=environment) as proxy:
        converse(proxy, [bad("get_fare")])
        assert proxy.metric("toolmend_rules_reload_successful") == 1
        assert b"get_fare" in proxy.admin("/").body
