"""Many conversations at once: no request is lost, duplicated or crossed with another, even as the rules change."""

import asyncio
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from stress.rig import WIRE, assert_unharmed
from support.binding import rules_saying
from support.conversations import THROTTLED, WIRES, Step, conversation, directives, ok, result_texts
from support.provider import open_stream
from support.proxy import eventually


async def echo_in_pieces(request, seen):
    response, size = await open_stream(request), len(seen.body) // 3 + 1
    for start in range(0, len(seen.body), size):
        await response.write(seen.body[start : start + size])
        await asyncio.sleep(0.001)
    return response


def exchange(proxy, wire, steps, serial):
    """The results' texts, as the provider got them and sent them back."""
    reply = proxy.post(WIRES[wire].path, conversation(wire, steps) | {"model": serial}, {"x-serial": serial})
    assert (reply.status, reply.json["model"]) == (200, serial)
    return result_texts(wire, reply.json)


def assert_each_arrived_once(provider, serials):
    assert sorted(seen.headers["x-serial"] for seen in provider.requests) == sorted(serials)
    assert all(json.loads(seen.body)["model"] == seen.headers["x-serial"] for seen in provider.requests)


def test_conversations_that_share_an_opening_and_their_call_ids_stay_apart(start, provider):
    proxy, provider.handler, agents, turns = start(), echo_in_pieces, 42, 12

    def converse(agent, wire):
        steps, before = [Step("get_user", "Fine.", failed=False, id="shared")], ["Fine."]
        for turn in range(turns):
            mark = f"agent{agent}turn{turn}"
            # The large results take the path that runs on a thread.
            text = f"{THROTTLED} for {mark}" if turn % 2 else mark * (20_000 if turn == agent % turns else 1)
            steps.append(Step(f"get_{turn}", text, failed=bool(turn % 2), id=f"call_{turn}"))
            *earlier, newest = texts = exchange(proxy, wire, steps, mark)
            assert earlier == before
            assert mark in directives(newest)[0]["detail"] if turn % 2 else newest == text
            before = texts

    with ThreadPoolExecutor(agents) as pool:
        list(pool.map(converse, range(agents), cycle(WIRES)))
    assert_each_arrived_once(provider, [f"agent{agent}turn{turn}" for agent in range(agents) for turn in range(turns)])
    assert proxy.metric("toolmend_requests_total") == proxy.metric("toolmend_tool_results_total") == agents * turns
    assert proxy.metric("toolmend_tool_errors_total") == agents * turns / 2
    assert_unharmed(proxy)


def test_one_turn_sent_many_times_at_once_is_mended_alike_and_counted_once(start, provider):
    proxy, provider.handler, steps = start(), echo_in_pieces, [Step("get_fare", THROTTLED)]
    serials = list(map(str, range(64)))
    with ThreadPoolExecutor(len(serials)) as pool:
        (text,) = set(pool.map(lambda serial: exchange(proxy, WIRE, steps, serial)[0], serials))
    assert text.startswith("RATE_LIMIT_")
    assert_each_arrived_once(provider, serials)
    assert proxy.metric("toolmend_tool_errors_total") == 1


def test_reloads_under_load_change_new_turns_and_never_old_ones(start, provider):
    proxy, provider.handler = start(rules=rules_saying("Version 0.")), echo_in_pieces
    finished, serials, versions = threading.Event(), [], set()

    def converse(agent):
        for number in range(3000):
            if finished.wait(0.01):
                return
            if number % 20 == 0:
                steps, before = [], []
            steps += [ok("book", "Offer expired", page=number), "user"]
            serials.append(serial := f"{agent}-{number}")
            texts = exchange(proxy, WIRE, steps[:-1], serial)
            assert texts[:-1] == before
            assert texts[-1].startswith("OFFER_EXPIRED: Version")
            versions.add(texts[-1].partition("\n")[0])
            before = texts

    with ThreadPoolExecutor(8) as pool:
        agents = [pool.submit(converse, agent) for agent in range(8)]
        try:
            for version in range(1, 5):
                proxy.rule_file.write_text("rules: [")
                proxy.process.send_signal(signal.SIGHUP)
                eventually(lambda: proxy.metric("toolmend_rules_reload_successful") == 0)
                proxy.write_rules(rules_saying(wording := f"Version {version}."))
                proxy.process.send_signal(signal.SIGHUP)
                eventually(lambda wording=wording: f"OFFER_EXPIRED: {wording}" in versions)
        finally:
            finished.set()
            for agent in agents:
                agent.result()
    assert_each_arrived_once(provider, serials)
    assert proxy.metric("toolmend_faults_total") == 0
