"""Reaching the upstream, and our own errors when that fails."""

import gzip
import socket
import ssl

import pytest
import trustme
from aiohttp import ClientSession, WSMsgType, WSServerHandshakeError, web

from support.conversations import THROTTLED, WIRES, bad, code_of, conversation, result_texts
from support.provider import Provider
from support.proxy import Proxy, eventually, fetch

SHAPES = {
    "anthropic-messages": lambda body: body["type"] == "error" and body["error"]["message"],
    "openai-chat": lambda body: body["error"]["type"] and body["error"]["message"],
    "gemini": lambda body: body["error"]["status"] and body["error"]["message"],
    "bedrock-converse": lambda body: body["message"],
    "ollama-chat": lambda body: body["error"],
}


def test_our_errors_come_in_the_providers_shape_and_name_the_cause(provider):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with Proxy(provider, upstream=nowhere, limits={"body_megabytes": 1}) as proxy:
            for wire, message in SHAPES.items():
                path, bomb = f"{WIRES[wire].path}?key=SECRET", gzip.compress(b" " * (2 << 20))
                for reply, status, cause in [
                    (proxy.post(path, b"{}"), 502, "Connection refused"),
                    (proxy.post(path, b"", {"content-length": "2000000"}), 413, "limits.body_megabytes"),
                    (proxy.post(path, bomb, {"content-encoding": "gzip"}), 413, "limits.body_megabytes"),
                    (proxy.post(path, b"{}", {"x-toolmend-mode": "off"}), 400, "rewrite or observe"),
                ]:
                    assert reply.status == status
                    assert message(reply.json).startswith("toolmend: ")
                    assert cause in message(reply.json)
            assert "SECRET" not in proxy.log_file.read_text()


def test_a_connect_timeout_names_its_setting(provider):
    with socket.create_server(("127.0.0.1", 0)) as mute:  # it never answers the TLS handshake
        upstream = f"https://127.0.0.1:{mute.getsockname()[1]}"
        with Proxy(provider, upstream=upstream, limits={"connect_seconds": 0.2}) as proxy:
            reply = proxy.post("/v1/messages", b"{}")
    assert (reply.status, "limits.connect_seconds" in reply.json["error"]["message"]) == (504, True)


def test_a_private_ca_is_trusted_only_when_it_is_named(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Provider(context) as provider:
        with Proxy(provider) as proxy:
            assert "ca_file" in proxy.post("/v1/messages", b"{}").json["error"]["message"]
        with Proxy(provider, environment={"SSL_CERT_FILE": str(tmp_path / "ca.pem")}) as proxy:
            assert proxy.post("/v1/messages", b"{}").status == 200
        with Proxy(provider, ca_file=tmp_path / "ca.pem") as proxy:
            assert proxy.post("/v1/messages", b"{}").status == 200
            for results in 1, 40:  # a mended body is written in pieces, of which the first item makes one empty
                body = conversation("openai-chat", [bad(text=THROTTLED)])
                body["messages"] = [{"role": "tool", "content": THROTTLED}] * results + body["messages"]
                texts = result_texts("openai-chat", proxy.forward("openai-chat", body))
                assert all(code_of(text).startswith("RATE_LIMIT_") for text in texts[: results + 1])


def test_proxy_variables_are_honoured(provider):
    with Provider() as gateway:
        gateway.answers(403)
        upstreams = {"direct": f"http://localhost:{provider.port}", "tls": f"https://127.0.0.1:{provider.port}"}
        environment = {"HTTP_PROXY": gateway.url, "HTTPS_PROXY": gateway.url, "NO_PROXY": "localhost"}
        with Proxy(provider, upstreams=upstreams, environment=environment) as proxy:
            statuses = [fetch(proxy.port, "GET", target).status for target in ("/a", "/tls/b", "/direct/c")]
    assert statuses == [403, 502, 200]
    assert [(seen.method, seen.target) for seen in gateway.requests] == [
        ("GET", f"{provider.url}/a"),
        ("CONNECT", f"127.0.0.1:{provider.port}"),
    ]


def test_a_websocket_is_tunnelled_with_its_protocol_and_close_code(proxy, provider):
    async def echo(request, seen):
        socket = web.WebSocketResponse(protocols=["realtime"])
        await socket.prepare(request)
        await socket.send_str((await socket.receive_str()).upper())
        await socket.send_bytes(await socket.receive_bytes())
        await socket.close(code=4001, message=b"enough")
        return socket

    async def talk():
        url, key = f"{proxy.url}/v1/realtime?model=m", {"authorization": "Bearer dummy"}
        async with ClientSession() as session, session.ws_connect(url, protocols=["x", "realtime"], headers=key) as ws:
            await ws.send_str("hello")
            await ws.send_bytes(b"\x00")
            return ws.protocol, [tuple(await ws.receive())[:3] for _ in range(3)]

    provider.handler, provider.reads_body = echo, False
    protocol, (text, binary, close) = provider.run(talk())
    assert (protocol, text[1], binary[1], close) == ("realtime", "HELLO", b"\x00", (WSMsgType.CLOSE, 4001, "enough"))
    assert (provider.last.target, provider.last.headers["authorization"]) == ("/v1/realtime?model=m", "Bearer dummy")


def test_the_callers_close_reaches_the_upstream(proxy, provider):
    codes = []

    async def listen(request, seen):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        codes.append((await socket.receive()).data)
        return socket

    async def leave():
        async with ClientSession() as session, session.ws_connect(f"{proxy.url}/v1/realtime") as ws:
            await ws.close(code=4002)

    provider.handler, provider.reads_body = listen, False
    provider.run(leave())
    assert eventually(lambda: codes) == [4002]


@pytest.mark.parametrize(("path", "status", "reached"), [("/v1/responses", 426, 0), ("/v1/realtime", 401, 1)])
def test_a_declined_upgrade_keeps_its_status(proxy, provider, path, status, reached):
    async def connect():
        async with ClientSession() as session:
            await session.ws_connect(proxy.url + path)

    provider.answers(401)
    provider.reads_body = False
    with pytest.raises(WSServerHandshakeError) as caught:
        provider.run(connect())
    assert (caught.value.status, len(provider.requests)) == (status, reached)
