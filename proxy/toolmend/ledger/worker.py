"""A thread that runs jobs in order. Every request takes this path, and an executor costs more than the job does."""

import asyncio
import queue
import threading
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct

Answer = TypeVar("Answer")
Outcome: TypeAlias = tuple[Any, Exception | None]

_BRIEF_SECONDS = 0.002


class _Job(Struct):
    work: Callable[[], Any]
    outcome: queue.SimpleQueue[Outcome]
    wanted: bool = True


class Worker:
    def __init__(self, name: str, timeout_seconds: float) -> None:
        self._timeout = timeout_seconds
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._waiting = 0
        threading.Thread(target=self._work, name=name, daemon=True).start()

    async def run(self, work: Callable[[], Answer], *, brief: bool = False) -> Answer:
        """Raises TimeoutError. The event loop itself waits a moment for a `brief` job, which is cheaper than waking."""
        self._jobs.put(job := _Job(work, queue.SimpleQueue()))
        answer: Answer
        try:
            answer, error = job.outcome.get(block=brief and not self._waiting, timeout=_BRIEF_SECONDS)
        except queue.Empty:
            answer, error = await self._outcome_of(job)
        if error:
            raise error
        return answer

    def stop(self) -> None:
        self._jobs.put(None)

    async def _outcome_of(self, job: _Job) -> Outcome:
        loop, passed = asyncio.get_running_loop(), asyncio.Event()
        # Jobs run in order, so this one runs once `job` is done.
        self._jobs.put(_Job(lambda: loop.call_soon_threadsafe(passed.set), queue.SimpleQueue()))
        self._waiting += 1
        try:
            async with asyncio.timeout(self._timeout):
                await passed.wait()
        finally:
            self._waiting -= 1
            job.wanted = False
        return job.outcome.get_nowait()

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                job.outcome.put((job.work() if job.wanted else None, None))
            except Exception as error:
                job.outcome.put((None, error))
