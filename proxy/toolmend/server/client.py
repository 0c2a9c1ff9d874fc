"""One HTTP exchange with an upstream, on aiohttp's connection pool, writer and parser.

It goes below `ClientSession`, whose cookies, redirects, added headers and URL handling a proxy must not have, and
which costs as much CPU as mending a request does.
"""

import asyncio
import functools
from collections.abc import AsyncIterator
from typing import TypeAlias

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.client_reqrep import ConnectionKey
from aiohttp.connector import Connection
from aiohttp.http_writer import StreamWriter, _serialize_headers
from msgspec import Struct
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from toolmend.server.routes import Route
from toolmend.server.upstream import FAILURES, LONGEST_HEADER, proxy_for, refusal_for
from toolmend.wire.document import Pieces

Body: TypeAlias = Pieces | aiohttp.StreamReader | None

_ONE_WRITE_BYTES = 2 << 20
_MOST_PIECES = 64
_MOST_STALE_CONNECTIONS = 4096
_SLICE_BYTES = 256 << 10


class Response(Struct, frozen=True):
    status: int
    reason: str
    headers: CIMultiDictProxy[str]
    content: aiohttp.StreamReader
    _connection: Connection
    _upload: asyncio.Task[None] | None

    def close(self) -> None:
        """Returns the connection to the pool if the exchange is over, and otherwise cuts it."""
        transport = self._connection.transport
        sent = transport and not transport.get_write_buffer_size() and (not self._upload or self._upload.done())
        if sent and self.content.at_eof():
            self._connection.release()
        else:
            _cut(self._connection, self._upload)


class _Destination(aiohttp.ClientRequest):
    @functools.cached_property
    def connection_key(self) -> ConnectionKey:
        return super().connection_key


class Client:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        assert session.connector
        self._connector, self._timeout, self._loop = session.connector, session.timeout, asyncio.get_running_loop()
        self._destination = functools.cache(self._describe)

    async def send(self, method: str, route: Route, headers: CIMultiDict[str], body: Body) -> Response:
        """Returns once the response's headers are in. Nothing that may have had an effect is ever sent twice."""
        try:
            try:
                return await self._exchange(method, route, headers, body)
            except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
                if method not in ("GET", "HEAD") or body is not None or isinstance(error, aiohttp.ClientConnectorError):
                    raise
                return await self._exchange(method, route, headers, body)  # it may have closed an idle connection
        except (*FAILURES, TimeoutError) as error:
            raise refusal_for(error, route) from None

    async def _exchange(self, method: str, route: Route, headers: CIMultiDict[str], body: Body) -> Response:
        destination, base = self._destination(route.upstream.url)
        connection, upload = await self._connect(destination), None
        try:
            protocol = connection.protocol
            assert protocol is not None
            protocol.set_response_params(
                skip_payload=method == "HEAD",
                read_until_eof=True,
                auto_decompress=False,
                max_line_size=LONGEST_HEADER,
                max_field_size=LONGEST_HEADER,
            )
            head = CIMultiDict(destination.headers)
            head.extend(headers)
            target = base + route.target if base or route.target.startswith("/") else f"/{route.target}"
            upload = _write(protocol, f"{method} {target} HTTP/1.1", head, body)
            message, content = await protocol.read()
            while message.code < 200:
                message, content = await protocol.read()
            return Response(message.code, message.reason, message.headers, content, connection, upload)
        except BaseException:
            _cut(connection, upload)
            raise

    async def _connect(self, destination: aiohttp.ClientRequest) -> Connection:
        """The pool does not notice bytes that arrive on an idle connection, and they would be taken for our answer."""
        connection = await self._connector.connect(destination, [], self._timeout)
        for _ in range(_MOST_STALE_CONNECTIONS):
            if connection.protocol is None or not connection.protocol.should_close:
                break
            connection.close()
            connection = await self._connector.connect(destination, [], self._timeout)
        return connection

    def _describe(self, base_url: str) -> tuple[aiohttp.ClientRequest, str]:
        """What the pool needs to connect, with the headers that go with it, and what precedes each target."""
        url, proxy = URL(base_url, encoded=True), proxy_for(base_url)
        unwanted = ("Accept", "Accept-Encoding", "User-Agent", "Content-Type")
        request = _Destination(
            "GET", url, skip_auto_headers=unwanted, proxy=URL(proxy) if proxy else None, loop=self._loop
        )
        return request, base_url if proxy and url.scheme == "http" else url.raw_path.rstrip("/")


def _write(protocol: ResponseHandler, line: str, headers: CIMultiDict[str], body: Body) -> asyncio.Task[None] | None:
    """A large or streamed body goes on in a task, since the answer may come before it is through."""
    transport = protocol.transport
    if transport is None or transport.is_closing():
        raise aiohttp.ServerDisconnectedError
    if isinstance(body, list):
        headers["Content-Length"] = str(size := sum(map(len, body)))
        if size <= _ONE_WRITE_BYTES:
            pieces = body if len(body) <= _MOST_PIECES else [b"".join(body)]
            transport.writelines([_serialize_headers(line, headers), *pieces])
            return None
    writer = StreamWriter(protocol, asyncio.get_running_loop())
    if body is not None and "content-length" not in headers:
        headers["Transfer-Encoding"] = "chunked"
        writer.enable_chunking()
    transport.write(_serialize_headers(line, headers))
    return None if body is None else asyncio.create_task(_upload(writer, body))


async def _upload(writer: StreamWriter, body: Pieces | aiohttp.StreamReader) -> None:
    try:
        async for chunk in _slices(body) if isinstance(body, list) else body.iter_any():
            await writer.write(chunk)
        await writer.write_eof()
    except Exception:  # the upstream must not take half a body for the whole
        if writer.transport:
            writer.transport.abort()


async def _slices(pieces: Pieces) -> AsyncIterator[memoryview]:
    for piece in pieces:
        for start in range(0, len(piece), _SLICE_BYTES):
            yield memoryview(piece)[start : start + _SLICE_BYTES]
            await asyncio.sleep(0)  # a fast upstream never makes the writer wait, and others must get a turn


def _cut(connection: Connection, upload: asyncio.Task[None] | None) -> None:
    if upload:
        upload.cancel()
    if connection.transport:
        connection.transport.abort()
    connection.close()
