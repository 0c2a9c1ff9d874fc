"""The traffic port's handler: every request comes through here."""

import asyncio
import functools
import logging
import time

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from toolmend.server import upstream, websocket
from toolmend.server.bodies import Budget, invite_body
from toolmend.server.exchange import Exchanges
from toolmend.server.headers import for_upstream
from toolmend.server.metrics import OTHER, Metrics
from toolmend.server.pump import Answer, pump
from toolmend.server.refusal import Refusal
from toolmend.server.routes import Route, choose_route
from toolmend.server.signing import Signer
from toolmend.settings import Settings
from toolmend.wire import Endpoint, endpoint_at

log = logging.getLogger(__name__)


class Relay:
    def __init__(
        self, settings: Settings, session: aiohttp.ClientSession, exchanges: Exchanges, metrics: Metrics
    ) -> None:
        self._settings, self._session, self._exchanges, self._metrics = settings, session, exchanges, metrics
        self._signer, self._budget = Signer(settings), Budget(settings.limits)
        self.in_flight: set[asyncio.Task[None]] = set()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        # The task also writes the end of the response, after this returns.
        task = asyncio.current_task()
        assert task
        self.in_flight.add(task)
        task.add_done_callback(self.in_flight.discard)
        try:
            return await self._relay(request)
        except Refusal as refusal:
            path = request.raw_path.partition("?")[0]
            if "counted" not in request:
                endpoint = endpoint_at(path)
                self._metrics.requests.labels(endpoint.api.name if endpoint else OTHER, "refused").inc()
            log.warning("answered with an error", extra={"status": refusal.status, "cause": str(refusal)})
            return refusal.response(path, request.headers)

    async def _relay(self, request: web.BaseRequest) -> web.StreamResponse:
        route = choose_route(self._settings, request.raw_path, request.headers)
        self._signer.admit(request.method, route, request.headers)
        endpoint = endpoint_at(route.path)
        if websocket.is_upgrade(request):
            return await self._tunnel(request, route, endpoint)
        forward = functools.partial(self._forward_whole, request.method, route)
        if endpoint and request.method == "POST":
            with self._budget.share() as share:
                answer = await self._exchanges.run(request, route, endpoint, share, forward)
        elif route.upstream.aws_sign_region:  # the signature needs the whole body
            with self._budget.share() as share:
                answer = Answer(await forward(self._passing(request), await share.read(request)))
        else:
            await invite_body(request)
            body = request.content if request.body_exists else None
            answer = Answer(await self._forward(request.method, route, self._passing(request), body))
        try:
            return await pump(request, answer)
        finally:
            answer.response.release()  # closes the connection unless the response was read to its end

    async def _tunnel(self, request: web.BaseRequest, route: Route, endpoint: Endpoint | None) -> web.StreamResponse:
        if endpoint and endpoint.api.name == "openai-responses":
            raise Refusal(426, "tool results are mended over HTTP only. Send this request without a WebSocket.")
        self._passing(request)
        return await websocket.tunnel(request, route, self._session, int(self._settings.limits.body_megabytes * 2**20))

    def _passing(self, request: web.BaseRequest) -> CIMultiDict[str]:
        """Counts a request that is not read, and gives its headers."""
        request["counted"] = True
        self._metrics.requests.labels(OTHER, "unchanged").inc()
        return for_upstream(request.headers)

    async def _forward_whole(
        self, method: str, route: Route, headers: CIMultiDict[str], body: bytes
    ) -> aiohttp.ClientResponse:
        if route.upstream.aws_sign_region:
            await self._signer.sign(route, headers, body)
        limits = self._settings.limits
        with upstream.failures_as_refusals(route):
            # aiohttp's read timeout does not run while an upstream declines to read the body.
            async with asyncio.timeout(limits.connect_seconds + limits.idle_seconds):
                return await self._forward(method, route, headers, body)

    async def _forward(
        self, method: str, route: Route, headers: CIMultiDict[str], body: bytes | aiohttp.StreamReader | None
    ) -> aiohttp.ClientResponse:
        started, status = time.perf_counter(), "error"
        try:
            response = await upstream.send(self._session, method, route, headers, body)
            status = f"{response.status // 100}xx"
            return response
        except asyncio.CancelledError:
            status = "cancelled"
            raise
        finally:
            self._metrics.upstream_seconds.labels(route.name, status).observe(time.perf_counter() - started)
