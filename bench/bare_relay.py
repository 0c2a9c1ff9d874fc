"""The baseline: toolmend's libraries, relaying and doing nothing else. Usage: PORT UPSTREAM."""

import sys

import aiohttp
import uvloop
from aiohttp import web


async def application(upstream: str) -> web.Application:
    session = aiohttp.ClientSession(
        upstream, connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar(), auto_decompress=False
    )

    async def relay(request: web.Request) -> web.StreamResponse:
        headers = request.headers.copy()
        del headers["host"]
        async with session.post(request.path_qs, headers=headers, data=await request.read()) as answer:
            response = web.StreamResponse(status=answer.status, headers=answer.headers)
            await response.prepare(request)
            while chunk := await answer.content.readany():
                await response.write(chunk)
        return response

    app = web.Application(client_max_size=128 << 20)
    app.router.add_post("/{path:.*}", relay)
    return app


if __name__ == "__main__":
    port, upstream = sys.argv[1:]
    web.run_app(application(upstream), host="127.0.0.1", port=int(port), access_log=None, loop=uvloop.new_event_loop())
