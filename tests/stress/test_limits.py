"""Past a size limit comes a clear refusal, from a process that has too little memory to do anything else."""

import asyncio
import gzip
import json
import select
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from stress.rig import MEGABYTE, PATH, WIRE, answer_on, assert_unharmed, begin, body_of, encoded
from support.conversations import THROTTLED, bad, code_of, ok, result_texts
from support.proxy import eventually

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LIMITS = {"body_megabytes": 8, "held_megabytes": 32}
SPARE = 200  # five times what may be held, and the threads' stacks
PACKERS = {"gzip": gzip.compress, "zstd": zstd.compress}


def bomb(encoding):
    """Two gigabytes, once inflated."""
    return PACKERS[encoding](b" " * (8 * MEGABYTE)) * 256


@pytest.fixture
def capped(start):
    return start(spare_megabytes=SPARE, limits=LIMITS)


def test_a_declared_length_is_refused_before_any_of_the_body_is_sent(capped, provider):
    with begin(capped, 1 << 40) as caller:
        answer = answer_on(caller)
        assert answer.status == 413
        assert "8 MB (limits.body_megabytes)" in json.load(answer)["error"]["message"]
    assert provider.requests == []
    assert_unharmed(capped)


def test_a_caller_that_sends_everything_before_it_reads_still_gets_the_refusal(capped, provider):
    reply = capped.post(PATH, b" " * ((SPARE + 50) * MEGABYTE))
    assert (reply.status, provider.requests) == (413, [])
    assert_unharmed(capped)


def test_a_chunked_body_is_refused_without_waiting_for_its_end(capped, provider):
    with begin(capped, None) as caller:
        for _ in range(2 * SPARE):
            if select.select([caller], [], [], 0)[0]:
                break
            caller.sendall(b"%x\r\n%b\r\n" % (MEGABYTE, b" " * MEGABYTE))
        assert (answer_on(caller).status, provider.requests) == (413, [])
    assert_unharmed(capped)


@pytest.mark.parametrize("encoding", PACKERS)
def test_decompression_bombs_are_refused(capped, provider, encoding):
    body, headers = bomb(encoding), {"content-encoding": encoding}
    reply = capped.post(PATH, body, headers)
    assert (reply.status, b"limits.body_megabytes" in reply.body) == (413, True)
    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda _: capped.post(PATH, body, headers).status, range(16))) <= {413, 503}
    assert provider.requests == []
    assert_unharmed(capped)


@pytest.mark.parametrize("path", [PATH, "/v1/responses"])
@pytest.mark.parametrize("status", [200, 400])
def test_a_bomb_in_an_answer_is_passed_on_as_it_is(capped, provider, path, status):
    provider.answers(status, body := bomb("zstd"), {"content-encoding": "zstd"})
    reply = capped.post(path, body_of(100))
    assert (reply.status, reply.body) == (status, body)
    assert "MemoryError" not in capped.log_file.read_text()


def test_many_large_bodies_at_once_are_each_served_or_told_to_come_back(capped, provider):
    release, filler = threading.Event(), "x" * (7 * MEGABYTE)

    async def hold(request, seen):
        await asyncio.to_thread(release.wait, 30)
        return web.Response(text=seen.json["messages"][1]["content"][0]["id"])

    def call(serial):
        return capped.post(
            PATH, encoded([ok("read_file", filler, page=1), bad(text=THROTTLED)]).replace(b"call_", b"%d_" % serial)
        )

    provider.handler = hold
    with ThreadPoolExecutor(40) as pool:
        calls = [pool.submit(call, serial) for serial in range(40)]
        try:
            eventually(lambda: sum(each.done() for each in calls) + len(provider.requests) == 40)
        finally:
            release.set()
    replies = [each.result() for each in calls]
    served = {serial: reply for serial, reply in enumerate(replies) if reply.status == 200}
    assert 1 <= len(served) == len(provider.requests) <= 4
    assert all(reply.body.startswith(b"%d_" % serial) for serial, reply in served.items())
    assert all(code_of(result_texts(WIRE, seen.json)[1]) for seen in provider.requests)
    for reply in (reply for reply in replies if reply.status != 200):
        assert (reply.status, reply.headers["retry-after"]) == (503, "1")
        assert b"limits.held_megabytes" in reply.body
    assert call(40).status == 200
    assert_unharmed(capped)


def test_an_open_stream_does_not_keep_its_request_in_memory(capped, provider):
    async def stream(request, seen):
        provider.requests.clear()
        await web.StreamResponse().prepare(request)
        await asyncio.sleep(60)

    provider.handler, body, callers = stream, body_of(7 * MEGABYTE), []
    try:
        for _ in range(40):
            callers.append(begin(capped, len(body)))
            callers[-1].sendall(body)
            assert callers[-1].recv(12) == b"HTTP/1.1 200"
        assert_unharmed(capped)
    finally:
        for caller in callers:
            caller.close()


@pytest.mark.parametrize("place", ["history", "arguments", "schema"])
def test_a_body_of_millions_of_tiny_values_costs_no_more_than_its_limit_allows(start, provider, place):
    capped = start(spare_megabytes=120, limits={"body_megabytes": 8, "held_megabytes": 8})
    values = b"{}," * (2 * MEGABYTE) + b"{}"
    body = encoded([bad(rows=["arguments"])], {"get_fare": {"examples": ["schema"]}})
    body = body.replace(b'"messages": [', b'"messages": ["history", ').replace(b'"%b"' % place.encode(), values)
    assert capped.post(PATH, body).status == 200
    assert values in provider.last.body
    assert "MemoryError" not in capped.log_file.read_text()
    assert_unharmed(capped)
