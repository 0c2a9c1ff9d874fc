"""The mock provider. Usage: PORT.

It answers at once, and gives the size of the request as its input tokens. With the header `x-events: COUNT SECONDS`
it streams that many text deltas, that far apart.
"""

import asyncio
import json
import sys
import uuid
from typing import Any

import uvloop
from aiohttp import web


def event(kind: str, **fields: Any) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def message(size: int) -> dict[str, Any]:
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": [{"type": "text", "text": "Done."}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": size, "output_tokens": 1},
    }


def stream_for(path: str, size: int) -> tuple[bytes, bytes, bytes]:
    """The first event, the one that is repeated, and the last."""
    if path.endswith("/responses"):
        response = {"id": f"resp_{uuid.uuid4().hex}", "output": []}
        delta = event("response.output_text.delta", item_id="msg_1", output_index=0, content_index=0, delta=" word")
        return event("response.created", response=response), delta, event("response.completed", response=response)
    delta = event("content_block_delta", index=0, delta={"type": "text_delta", "text": " word"})
    return event("message_start", message=message(size)), delta, event("message_stop")


async def answer(request: web.Request) -> web.StreamResponse:
    size = sum([len(chunk) async for chunk in request.content.iter_any()])
    if "x-events" not in request.headers:
        return web.json_response(message(size))
    count, seconds = request.headers["x-events"].split()
    first, delta, last = stream_for(request.path, size)
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    await response.write(first)
    for _ in range(int(count)):
        await asyncio.sleep(float(seconds))
        await response.write(delta)
    await response.write(last)
    return response


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/{path:.*}", answer)
    loop = uvloop.new_event_loop()
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, handler_cancellation=True, loop=loop)
