"""Rules change all at once or not at all."""

import signal

import yaml

from support.binding import rules_saying
from support.conversations import THROTTLED, bad, code_of, ok
from support.proxy import Proxy, eventually

GAUGE = "toolmend_rules_reload_successful"


def wording(proxy):
    return proxy.texts("openai-chat", [ok("book", "Offer expired")])[0]


def test_a_changed_file_is_taken_up_and_a_bad_one_changes_nothing(provider, tmp_path):
    (second := tmp_path / "second.yaml").write_text("rules: []")
    with Proxy(provider, rules=rules_saying("Old."), rule_paths=[second]) as proxy:
        second.write_text("rules: [")
        eventually(lambda: proxy.metric(GAUGE) == 0)
        proxy.write_rules(rules_saying("New."))
        eventually(lambda: len(proxy.logged("rules not reloaded")) == 2)
        assert "Old." in wording(proxy)
        second.write_text("rules: []")
        eventually(lambda: "New." in wording(proxy))
        assert proxy.metric(GAUGE) == 1
        assert "New." in proxy.admin("/errors.json").body.decode()


def test_a_config_maps_symlink_swap(provider, tmp_path):
    def publish(version):
        (tmp_path / f"..{version}").mkdir()
        (tmp_path / f"..{version}/rules.yaml").write_text(yaml.safe_dump({"rules": rules_saying(f"{version}.")}))
        (tmp_path / "..next").symlink_to(f"..{version}")
        (tmp_path / "..next").replace(tmp_path / "..data")

    publish("Old")
    (tmp_path / "rules.yaml").symlink_to("..data/rules.yaml")
    with Proxy(provider, rule_paths=[tmp_path]) as proxy:
        assert "Old." in wording(proxy)
        publish("New")
        eventually(lambda: "New." in wording(proxy))


def test_sighup_reloads_and_does_not_end_the_process(provider):
    with Proxy(provider) as proxy:
        proxy.process.send_signal(signal.SIGHUP)
        eventually(lambda: proxy.logged("rules reloaded"))
        assert proxy.admin("/readyz").status == 200


def test_a_tolerant_start_serves_the_built_in_rules_until_the_file_is_fixed(provider):
    with Proxy(provider, rules=[{"code": "no"}], tolerate_bad_rules=True) as proxy:
        assert proxy.metric(GAUGE) == 0
        assert code_of(proxy.texts("openai-chat", [bad(text=THROTTLED)])[0]).startswith("RATE_LIMIT_")
        proxy.write_rules(rules_saying("Fixed."))
        eventually(lambda: "Fixed." in wording(proxy))


def test_an_editors_lock_file_does_not_hide_a_change(provider, tmp_path):
    (tmp_path / ".#rules.yaml").symlink_to("nowhere")
    with Proxy(provider, rule_paths=[tmp_path]) as proxy:
        (tmp_path / "RULES.YML").write_text(yaml.safe_dump({"rules": rules_saying("New.")}))
        eventually(lambda: "New." in wording(proxy))
