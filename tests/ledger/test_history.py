"""Whatever the provider has seen once, it sees the same way on every later turn."""

import copy
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from aiohttp import web

from support.binding import MISMATCH, Agent, rules_saying
from support.conversations import THROTTLED, WIRES, bad, code_of, conversation, ok, result_texts
from support.proxy import Proxy, eventually

ANTHROPIC = "anthropic-messages"


def expired(offer=0):
    return ok("book", f"Offer {offer} expired", offer=offer)


def reload(proxy, wording):
    done = len(proxy.logged("rules reloaded"))
    proxy.write_rules(rules_saying(wording))
    proxy.process.send_signal(signal.SIGHUP)
    eventually(lambda: len(proxy.logged("rules reloaded")) > done)


def seen(provider):
    return result_texts(ANTHROPIC, provider.last.json)


def test_random_conversations_over_reloads_restarts_and_replicas_never_mismatch(binding, ledger):
    rng = random.Random(4)
    with ExitStack() as stack:

        def start():
            settings = {"holdout": rng.choice([0, 0.3]), "directive": {"format": rng.choice(["text", "json"])}}
            settings["loops"] = {"repeat": {"refuse": None}, "same_error": {"refuse": None}}
            rules = rules_saying(f"Wording {rng.random()}.")
            return stack.enter_context(Proxy(binding, ledger=ledger, rules=rules, **settings))

        replicas, agents = [start(), start()], [Agent(f"Task {n % 2}") for n in range(4)]
        for turn in range(300):
            if turn % 100 == 50:
                replicas.pop(0).process.kill()
                replicas.append(start())
            elif rng.random() < 0.04:
                reload(rng.choice(replicas), f"Wording {turn}.")
            agent = rng.choice(agents)
            if rng.random() < 0.15:
                agent.hear("Go on.")
            else:
                makers = [lambda: expired(rng.randrange(3)), lambda: bad(text=THROTTLED), lambda: ok("get_fare")]
                agent.act([rng.choice(makers)() for _ in range(rng.choice([1, 1, 3]))])
            senders = [agent]
            if rng.random() < 0.1:  # a fork sends the same turn, and then goes its own way
                senders.append(fork := copy.deepcopy(agent))
                agents[rng.randrange(len(agents))] = fork
            for sender in senders:
                mode = {"x-toolmend-mode": rng.choice(["rewrite", "rewrite", "observe"])}
                requests = len(binding.requests)
                assert sender.send(rng.choice(replicas), mode, mark_cache=rng.random() < 0.5) == 200
                assert len(binding.requests) == requests + 1
        assert sum(replica.metric("toolmend_faults_total") for replica in replicas) == 0
    assert any("Wording" in text for text in seen(binding))


def test_replicas_that_get_one_turn_at_once_agree(provider, ledger):
    with (
        Proxy(provider, ledger=ledger, rules=rules_saying("One.")) as one,
        Proxy(provider, ledger=ledger, rules=rules_saying("Other.")) as other,
        ThreadPoolExecutor(4) as pool,
    ):
        for offer in range(20):
            provider.reset()
            body = conversation(ANTHROPIC, [expired(offer)])
            list(pool.map(lambda proxy: proxy.post("/v1/messages", body), [one, other] * 2))  # noqa: B023
            assert len({request.body for request in provider.requests}) == 1
        assert one.metric("toolmend_tool_errors_total") + other.metric("toolmend_tool_errors_total") == 20


def test_a_reload_changes_new_results_only(provider):
    with Proxy(provider, rules=rules_saying("Old.")) as proxy:
        steps = {wire: [expired(1), expired(2)] for wire in WIRES}
        first = {wire: proxy.texts(wire, steps[wire][:1]) for wire in WIRES}
        reload(proxy, "New.")
        for wire in WIRES:
            old, new = proxy.texts(wire, steps[wire])
            assert ([old], "Old." in old, "New." in new) == (first[wire], True, True)


def test_a_rerun_gets_the_new_rules_on_every_replica_unless_the_api_binds_history(provider, tmp_path):
    steps, shared = [expired(1), expired(2)], {"ledger": tmp_path / "ledger.db", "rules": rules_saying("Old.")}
    with Proxy(provider, **shared) as one, Proxy(provider, **shared) as other:
        for wire in "gemini", ANTHROPIC:
            one.texts(wire, steps[:1])
        for proxy in one, other:
            reload(proxy, "New.")
        for wire, wording in ("gemini", "New."), (ANTHROPIC, "Old."):
            assert wording in other.texts(wire, steps[:1])[0]
            assert wording in one.texts(wire, steps)[0]


def test_a_batch_that_grows_is_one_turn_for_a_warm_and_a_cold_process(provider, tmp_path):
    body = conversation("openai-chat", [[expired(1), expired(2)], expired(3)])
    with Proxy(provider, ledger=tmp_path / "ledger.db", rules=rules_saying("Old.")) as proxy:
        for length in 3, 4:
            proxy.forward("openai-chat", body | {"messages": body["messages"][:length]})
    with Proxy(provider, ledger=tmp_path / "ledger.db", rules=rules_saying("New.")) as proxy:
        assert ["Old." in text for text in result_texts("openai-chat", proxy.forward("openai-chat", body))] == [1, 1, 0]


def test_joining_leaves_the_unseen_turns_raw_and_remembers_it(binding, tmp_path):
    agent = Agent("Join")
    agent.act([expired(1)])
    agent.send_without_the_proxy()
    agent.act([expired(2)])
    for requests in 2, 3:
        with Proxy(binding, ledger=tmp_path / "ledger.db", rules=rules_saying("Mended.")) as proxy:
            assert (agent.send(proxy), len(binding.requests)) == (200, requests)
            assert proxy.metric("toolmend_faults_total") == 0
        agent.act([expired(requests + 1)])
    assert [code_of(text) for text in seen(binding)] == [None, "OFFER_EXPIRED", "OFFER_EXPIRED"]


@pytest.fixture
def stranded(binding):
    """An agent whose first turn was mended by a proxy that is gone, with its ledger."""
    agent = Agent("Stranded")
    agent.act([expired(1)])
    with Proxy(binding, rules=rules_saying("Old.")) as proxy:
        agent.send(proxy)
    agent.act([expired(2)])
    return agent


def test_a_lost_ledger_with_other_rules_passes_the_400_on_and_remembers_nothing(binding, stranded):
    with Proxy(binding, rules=rules_saying("New.")) as proxy:
        assert stranded.send(proxy) == 400
        assert proxy.metric("toolmend_faults_total", stage="history_mismatch") == 1
        reload(proxy, "Old.")
        assert stranded.send(proxy) == 200


def test_drop_block_carries_the_conversation_on_when_it_is_asked_for(binding, stranded, tmp_path):
    settings = {"rules": rules_saying("New."), "ledger": tmp_path / "db", "history": {"on_mismatch": "drop_block"}}
    with Proxy(binding, **settings) as proxy:
        assert stranded.send(proxy, {"anthropic-beta": "other-2026"}) == 200
        assert binding.last.headers["anthropic-beta"] == "other-2026,thinking-binding-controls-2026-08-01"
        assert len(proxy.logged("history no longer matches; going on")) == 1
        requests = len(binding.requests)
        stranded.act([expired(3)])
        assert stranded.send(proxy) == 200
    stranded.hear("And now?")
    with Proxy(binding, **settings) as proxy:
        assert (stranded.send(proxy), len(binding.requests)) == (200, requests + 2)


def test_a_turn_that_we_failed_on_stays_raw_and_the_others_stay_mended(binding, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "from toolmend.diagnosis.diagnoser import Diagnoser as D\n"
        "real = D.diagnose\n"
        "D.diagnose = lambda self, result, *a, **k: 1 / 0 if '2' in result.text else real(self, result, *a, **k)\n"
    )
    agent, settings = Agent("Fault"), {"ledger": tmp_path / "ledger.db", "rules": rules_saying("Mended.")}
    with Proxy(binding, environment={"PYTHONPATH": str(tmp_path)}, **settings) as faulty:
        for offer in 1, 2:
            agent.act([expired(offer)])
            assert agent.send(faulty) == 200
        assert faulty.metric("toolmend_faults_total", stage="mend") == 1
    agent.act([expired(3)])
    with Proxy(binding, **settings) as fixed:
        assert agent.send(fixed) == 200
    assert [code_of(text) for text in seen(binding)] == ["OFFER_EXPIRED", None, "OFFER_EXPIRED"]


def test_a_conversation_in_use_outlives_the_expiry(binding, ledger):
    agent, history = Agent("Long"), {"expiry_days": 6 / 86_400}
    with Proxy(binding, ledger=ledger, rules=rules_saying("New."), history=history) as other:
        with Proxy(binding, ledger=ledger, rules=rules_saying("Old."), history=history) as first:
            agent.act([expired(1)])
            for _ in range(14):
                assert agent.send(first) == 200
                agent.hear("Still here.")
                time.sleep(0.5)
        assert agent.send(other) == 200


def test_each_event_counts_once_and_recovery_is_measured(proxy):
    names = ["tool_results_total", "tool_errors_total", "recovery_turns_count", "recovery_turns_sum"]
    before = [proxy.metric(f"toolmend_{name}") for name in names]
    steps = [bad(text=THROTTLED), bad(text=THROTTLED), ok("wait"), ok("get_fare")]
    for length in range(1, 5):
        for path in "/v1/messages/count_tokens", "/v1/messages", "/v1/messages":
            proxy.post(path, conversation(ANTHROPIC, steps[:length]))
    assert [proxy.metric(f"toolmend_{name}") - was for name, was in zip(names, before, strict=True)] == [4, 2, 1, 3]


def test_a_conversation_stays_in_its_arm_when_the_holdout_changes(provider, tmp_path):
    conversations = [[bad(text=THROTTLED), bad("get_news", THROTTLED)] for _ in range(60)]
    with Proxy(provider, ledger=tmp_path / "ledger.db", holdout=0.5) as proxy:
        mended = [bool(code_of(proxy.texts("openai-chat", steps[:1])[0])) for steps in conversations]
        assert 5 < proxy.metric("toolmend_tool_errors_total", arm="raw") == mended.count(False) < 55
    with Proxy(provider, ledger=tmp_path / "ledger.db", holdout=0) as proxy:
        assert [bool(code_of(proxy.texts("openai-chat", steps)[1])) for steps in conversations] == mended


def test_a_token_count_neither_makes_nor_replaces_a_decision(proxy):
    steps, observe = [bad(text=THROTTLED), ok("get_news")], {"x-toolmend-mode": "observe"}
    for wire, count in (ANTHROPIC, "/v1/messages/count_tokens"), ("openai-responses", "/v1/responses/input_tokens"):
        proxy.post(count, conversation(wire, steps[:1]), observe)
        (sent,) = proxy.texts(wire, steps[:1])
        proxy.post(count, conversation(wire, steps[:1]), observe)
        assert code_of(sent)
        assert proxy.texts(wire, steps)[0] == sent


def test_a_retry_that_another_replica_got_through_is_what_history_shows(provider, tmp_path):
    steps, ledger = [expired(1), expired(2)], tmp_path / "ledger.db"
    with (
        Proxy(provider, ledger=ledger, rules=rules_saying("Old.")) as one,
        Proxy(provider, ledger=ledger, rules=rules_saying("New.")) as other,
    ):
        provider.answers(529)
        one.post(WIRES["openai-chat"].path, conversation("openai-chat", steps[:1]))
        provider.reset()
        assert other.texts("openai-chat", steps[:1]) == one.texts("openai-chat", steps)[:1]


def test_joining_works_through_a_gateway_that_passes_claudes_refusal_on(proxy, provider):
    async def handler(request, seen):
        bound = result_texts("openai-chat", seen.json)[0] == THROTTLED
        return web.json_response({} if bound else {"error": {"message": MISMATCH}}, status=200 if bound else 400)

    provider.handler = handler
    first, second = proxy.texts("openai-chat", [bad(text=THROTTLED), bad("get_news", THROTTLED)])
    assert (first, bool(code_of(second))) == (THROTTLED, True)
