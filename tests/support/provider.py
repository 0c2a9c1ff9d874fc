"""A provider on loopback. Set `provider.handler` to an `async (request, seen) -> response` to script it."""

import asyncio
import json
import threading
from dataclasses import dataclass

from aiohttp import web
from multidict import CIMultiDictProxy


@dataclass
class Seen:
    method: str
    target: str
    headers: CIMultiDictProxy
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


async def answer_empty(request, seen):
    return web.json_response({})


class Provider:
    def __init__(self, tls=None):
        self.reset()
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        self.port = self.run(self._start(tls))
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run(self._runner.cleanup())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    @property
    def last(self):
        return self.requests[-1]

    def reset(self):
        self.requests, self.handler, self.reads_body = [], answer_empty, True

    def answers(self, status=200, body=b"{}", headers=None):
        async def handler(request, seen):
            return web.Response(status=status, body=body, headers=headers)

        self.handler = handler

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(30)

    async def _start(self, tls):
        server = web.Server(self._handle, handler_cancellation=True, auto_decompress=False, max_field_size=1 << 17)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls, backlog=2048).start()
        return self._runner.addresses[0][1]

    async def _handle(self, request):
        body = await request.content.read() if self.reads_body else b""
        seen = Seen(request.method, request.raw_path, request.headers, body)
        self.requests.append(seen)
        return await self.handler(request, seen)


async def open_stream(request, headers=None):
    response = web.StreamResponse(headers={"content-type": "text/event-stream", **(headers or {})})
    await response.prepare(request)
    return response
