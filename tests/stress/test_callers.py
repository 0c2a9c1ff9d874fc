"""Callers that write slowly, read slowly or vanish."""

import asyncio
import hashlib
import json
import socket
import threading
import time
from contextlib import ExitStack, suppress

import pytest
from aiohttp import web

from stress.rig import (
    MEGABYTE,
    PATH,
    WIRE,
    answer_on,
    assert_unharmed,
    begin,
    body_of,
    callers_of,
    encoded,
    reset_on_close,
)
from support.conversations import THROTTLED, bad, code_of, result_texts
from support.provider import open_stream
from support.proxy import eventually


class Flood:
    """An upstream that writes as fast as it is allowed to."""

    def __init__(self, megabytes):
        self.megabytes, self.written, self.digest, self.ended = megabytes, 0, hashlib.sha256(), threading.Event()

    async def __call__(self, request, seen):
        response = await open_stream(request)
        try:
            for number in range(self.megabytes):
                self.digest.update(chunk := bytes([number]) * MEGABYTE)
                await response.write(chunk)
                self.written += 1
        finally:
            self.ended.set()
        return response

    def is_held_up(self):
        before = self.written
        time.sleep(0.2)
        return self.written == before > 0


def test_slow_writers_hold_up_nobody_and_each_gets_its_own_answer(start, provider):
    async def echo(request, seen):
        return web.Response(body=seen.body)

    proxy, bodies = start(), [encoded([bad(text=THROTTLED, id=f"{number:03}")]) for number in range(100)]
    with ExitStack() as stack:
        callers = [stack.enter_context(begin(proxy, len(body))) for body in bodies]
        assert_unharmed(proxy)
        provider.reset()
        provider.handler = echo
        for offset in range(0, len(bodies[0]), 7):
            for caller, body in zip(callers, bodies, strict=True):
                caller.sendall(body[offset : offset + 7])
        for caller, body in zip(callers, bodies, strict=True):
            arrived = json.load(answer_on(caller))
            assert arrived["messages"][:2] == json.loads(body)["messages"][:2]
            assert code_of(result_texts(WIRE, arrived)[0]).startswith("RATE_LIMIT_")
    assert len(provider.requests) == len(bodies)


def test_a_body_that_stops_arriving_is_refused_and_its_room_is_freed(start, provider):
    proxy, body = start(limits={"idle_seconds": 1, "held_megabytes": 1}), body_of(900_000)
    with begin(proxy, len(body)) as caller:
        caller.sendall(body[:-1])
        answer = answer_on(caller)
        assert (answer.status, provider.requests) == (408, [])
        assert b"limits.idle_seconds" in answer.read()
    assert proxy.post(PATH, body).status == 200


@pytest.mark.parametrize(
    "sent",
    [b"POST /v1/messages HTTP/1.1\r\nhos", b"POST /v1/files HTTP/1.1\r\nhost: proxy\r\ncontent-length: 99\r\n\r\nhalf"],
    ids=["in the head", "in an upload"],
)
def test_a_caller_that_falls_silent_is_not_kept_for_ever(start, sent):
    proxy = start(limits={"idle_seconds": 0.5, "connect_seconds": 0.5})
    with socket.create_connection(("127.0.0.1", proxy.port), timeout=8) as caller:
        caller.sendall(sent)
        with suppress(ConnectionResetError):
            assert caller.recv(12) in (b"", b"HTTP/1.1 408")


def test_a_slow_reader_slows_the_upstream_and_loses_nothing(start, provider):
    proxy, body, flood = start(spare_megabytes=100), body_of(100), Flood(200)
    provider.handler = flood
    with begin(proxy, len(body)) as caller:
        caller.sendall(body)
        eventually(flood.is_held_up)
        assert not flood.ended.is_set()
        assert_unharmed(proxy)
        assert hashlib.file_digest(answer_on(caller), "sha256").digest() == flood.digest.digest()
    assert flood.written == 200


def test_pipelined_requests_wait_for_their_reader_and_are_answered_in_order(start, provider):
    async def padded_echo(request, seen):
        return web.Response(body=seen.body.ljust(50_000))

    def is_held_up():
        before = len(provider.requests)
        time.sleep(0.2)
        return len(provider.requests) == before > 0

    proxy, provider.handler, bodies = start(), padded_echo, [b'{"n": %4d}' % number for number in range(1000)]
    head = f"POST {PATH} HTTP/1.1\r\nhost: proxy\r\ncontent-length: {len(bodies[0])}\r\n\r\n".encode()
    with begin(proxy, len(bodies[0])) as caller, caller.makefile("rb") as answers:
        caller.sendall(head.join(bodies))
        eventually(is_held_up)
        assert len(provider.requests) < len(bodies)
        for body in bodies:
            while answers.readline().strip():
                pass
            assert answers.read(50_000).rstrip() == body
    assert_unharmed(proxy)


def test_a_caller_that_never_reads_is_not_kept_for_ever(start, provider):
    proxy, body, flood = start(limits={"idle_seconds": 0.5}), body_of(100), Flood(200)
    provider.handler = flood
    with begin(proxy, len(body)) as caller:
        caller.sendall(body)
        assert flood.ended.wait(8), "the upstream is still held"
        eventually(lambda: not callers_of(proxy), 8)


@pytest.mark.parametrize("moment", ["sending", "mending", "waiting", "streaming"])
def test_callers_that_vanish_leave_nothing_behind(start, provider, moment):
    generating = set()

    async def generate(request, seen):
        generating.add(id(seen))
        try:
            if moment == "streaming":
                await (await open_stream(request)).write(b"data: {}\n\n")
            await asyncio.sleep(60)
        finally:
            generating.remove(id(seen))

    proxy, provider.handler = start(limits={"held_megabytes": 16}), generate
    for number in range(20):
        body = encoded([bad(f"get_{page}", THROTTLED) for page in range(100)]) + b" " * 300_000
        with begin(proxy, len(body)) as caller:
            caller.sendall(body[:-1] if moment == "sending" else body)
            if moment == "waiting":
                eventually(lambda number=number: len(provider.requests) > number)
            elif moment == "streaming":
                assert caller.recv(12) == b"HTTP/1.1 200"
            if number % 2:
                reset_on_close(caller)
    eventually(lambda: not generating and not callers_of(proxy))
    assert len(provider.requests) <= (0 if moment == "sending" else 20)
    provider.reset()
    whole_budget = body_of(16 * MEGABYTE - 2000)
    eventually(lambda: proxy.post(PATH, whole_budget).status == 200)
    assert_unharmed(proxy)
