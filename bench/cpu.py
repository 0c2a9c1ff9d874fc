"""The parts that measure CPU time."""

import json
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from bench import peers
from bench.bodies import MODEL, SIZES, Agent, request
from bench.calling import MESSAGES, RESPONSES, Caller, Side, interleave
from bench.results import Cost, Proxy, Results
from bench.servers import Server, bare_relay, toolmend

_ROUNDS = dict(zip(SIZES, (60, 50, 30), strict=True))
_STREAMS, _EVENTS, _SECONDS_APART, _STREAM_ROUNDS = 10, 100, 0.005, 12


def compare(provider: Server, results: Results) -> None:
    """Added latency, CPU per request and memory, beside the bare relay and the peers."""
    with ExitStack() as stack:
        servers = list(map(stack.enter_context, [toolmend(provider), bare_relay(provider), *peers.installed(provider)]))
        costs: dict[str, dict[str, Cost]] = {server.name: {} for server in servers}
        for size, agent in SIZES.items():
            direct, *sides = everyone = [Side(server, agent) for server in [provider, *servers]]
            interleave(everyone, _ROUNDS[size])
            for side in sides:
                p50, p99 = (side.latency_ms(percentile) - direct.latency_ms(percentile) for percentile in (50, 99))
                costs[side.server.name][size] = Cost(p50, p99, side.cpu_ms)
            results.add_ratio(f"CPU against the bare relay, {size}", sides[0].cpu_ms, sides[1].cpu_ms, bound=2)
        results.proxies = {server.name: Proxy(costs[server.name], server.megabytes()) for server in servers}


def marks(provider: Server, results: Results) -> None:
    """CPU per request when the cache marks move on each turn."""
    with toolmend(provider) as ours, bare_relay(provider) as bare:
        for size, agent in SIZES.items():
            sides = [Side(server, replace(agent, moves_marks=True)) for server in (ours, bare)]
            interleave(sides, _ROUNDS[size])
            results.add_ratio(f"CPU against the bare relay, {size}, moving cache marks", *_cpu_ms(sides), bound=2)


def scaling(provider: Server, results: Results) -> None:
    """Ten times the turns and ten times the bytes, with a warm and a cold ledger."""
    pairs = {
        "1,000 turns against 100": (Agent(1000, 1000), Agent(100, 1000)),
        "40 kB results against 4 kB": (Agent(50, 40_000), Agent(50, 4000)),
    }
    with toolmend(provider) as ours:
        for what, agents in pairs.items():
            for ledger in "warm", "cold":
                interleave(sides := [Side(ours, agent, cold=ledger == "cold") for agent in agents], 12)
                results.add_ratio(f"CPU for {what}, {ledger} ledger", *_cpu_ms(sides), bound=12)


def rules(provider: Server, results: Results) -> None:
    """A thousand operator rules against ten, when every result fails and none of them matches."""
    with toolmend(provider, _rules(1000)) as many, toolmend(provider, _rules(10)) as few:
        interleave(sides := [Side(server, Agent(10, 0, fails_every=1)) for server in (many, few)], 40)
        results.add_ratio("CPU with 1,000 operator rules against 10", *_cpu_ms(sides), bound=2)
        results.add("Start-up with 1,000 operator rules", many.start_seconds, " s", bound=None, detail="one start")


def events(provider: Server, results: Results) -> None:
    """CPU per streamed event, on a stateless and on a stateful API."""
    apis = [
        ("Messages (stateless)", MESSAGES, request([]), 1.25),
        ("Responses (stateful)", RESPONSES, json.dumps({"model": MODEL, "input": "Hello."}).encode(), None),
    ]
    with toolmend(provider, mends=False) as ours, bare_relay(provider) as bare:
        for api, path, body, bound in apis:
            rounds = [[_relay_events(server, path, body) for server in (ours, bare)] for _ in range(_STREAM_ROUNDS)]
            cost, base = (sum(side) / len(rounds) * 1e6 for side in zip(*rounds, strict=True))
            results.add_ratio(f"CPU per event against the bare relay, {api}", cost, base, "µs", bound=bound)


def _relay_events(server: Server, path: str, body: bytes) -> float:
    """CPU seconds per event. Events are paced as a model's are, or one read would carry many of them."""
    with ExitStack() as stack:
        callers = [stack.enter_context(closing(Caller(server))) for _ in range(_STREAMS)]
        streams = [caller.stream(body, _EVENTS, _SECONDS_APART, path) for caller in callers]
        before = server.cpu_seconds()
        relayed = sum(stream.read().count(b" word") for stream in streams)
        if relayed != _STREAMS * _EVENTS:
            raise RuntimeError(f"{server.name} relayed {relayed} of {_STREAMS * _EVENTS} events")
        return (server.settled_cpu_seconds() - before) / relayed


def _cpu_ms(sides: list[Side]) -> tuple[float, float]:
    first, second = sides
    return first.cpu_ms, second.cpu_ms


def _rules(count: int) -> list[dict[str, Any]]:
    """A third name a tool of their own, a third a glob that the tools match, and a third no tool."""
    scopes: tuple[dict[str, str], ...] = ({"tool": "service_{}"}, {"tool": "get_*"}, {})
    return [
        {
            "code": f"SERVICE_{number}_LOCKED",
            "match": {key: glob.format(number) for key, glob in scopes[number % 3].items()}
            | {"text": rf"account (?P<account>\w+) is locked by service {number}\b"},
            "message": "The account is locked.",
        }
        for number in range(count)
    ]
