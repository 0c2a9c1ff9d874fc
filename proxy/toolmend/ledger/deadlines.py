"""Timeouts of one length, all served by one timer. Every request waits on the ledger, and timers are costly."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

Answer = TypeVar("Answer")


class Deadlines:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._loop = seconds, asyncio.get_running_loop()
        self._waiting: dict[asyncio.Task[Any], float] = {}
        self._timer: asyncio.TimerHandle | None = None

    async def within(self, work: Awaitable[Answer]) -> Answer:
        """Raises TimeoutError, as `asyncio.timeout` does. Calls do not nest."""
        task = asyncio.current_task(self._loop)
        assert task
        due = self._waiting[task] = self._loop.time() + self._seconds
        self._timer = self._timer or self._loop.call_at(due, self._expire)
        try:
            return await work
        except asyncio.CancelledError:
            if task not in self._waiting and not task.uncancel():
                raise TimeoutError from None
            raise
        finally:
            self._waiting.pop(task, None)

    def _expire(self) -> None:
        self._timer, now = None, self._loop.time()
        for task, due in list(self._waiting.items()):
            if due > now:
                self._timer = self._loop.call_at(due, self._expire)
                return
            del self._waiting[task]
            task.cancel()
