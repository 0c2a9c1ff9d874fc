"""Callers that misbehave, and what every stress test asks afterwards."""

import http.client
import json
import socket
import struct

import psutil

from support.conversations import THROTTLED, bad, code_of, conversation, ok

WIRE, PATH = "anthropic-messages", "/v1/messages"
MEGABYTE = 1 << 20


def encoded(steps, tools=None, wire=WIRE):
    return json.dumps(conversation(wire, steps, tools)).encode()


def body_of(size):
    """About `size` bytes, with a failure to mend."""
    return encoded([ok("read_file", "x" * size), bad(text=THROTTLED)])


def begin(proxy, length, path=PATH):
    """A connection on which only the request's head has been sent. Without a length, the body is chunked."""
    caller = socket.create_connection(("127.0.0.1", proxy.port), timeout=20)
    framing = "transfer-encoding: chunked" if length is None else f"content-length: {length}"
    caller.sendall(f"POST {path} HTTP/1.1\r\nhost: proxy\r\n{framing}\r\n\r\n".encode())
    return caller


def answer_on(caller):
    response = http.client.HTTPResponse(caller)
    response.begin()
    return response


def reset_on_close(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def callers_of(proxy):
    """The connections that the proxy holds open on its traffic port."""
    connections = psutil.Process(proxy.process.pid).net_connections()
    return [each for each in connections if each.raddr and each.laddr.port == proxy.port]


def assert_unharmed(proxy):
    """It still mends, and nothing went wrong inside it."""
    proxy.provider.reset()
    assert code_of(proxy.texts(WIRE, [bad(text=THROTTLED)])[0]).startswith("RATE_LIMIT_")
    assert proxy.metric("toolmend_faults_total") == 0, proxy.logged("fault")
    assert [line for line in proxy.logged("") if line["level"] == "error"] == []
