"""Lets other threads run during long work, so that the event loop keeps relaying. No result depends on it.

Python passes its lock only to a thread that has waited a whole switch interval. RE2 and xxhash drop the lock and take
it back every few microseconds, which restarts that wait each time, and one long C call does not drop it at all.
"""

import time
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

FEW = 64
"""No more items than this are ever worked through on the event loop."""

_WORK_SECONDS, _PAUSE_SECONDS = 0.01, 0.001


def pause() -> None:
    time.sleep(_PAUSE_SECONDS)


def paced(items: Collection[Item]) -> Iterable[Item]:
    return items if len(items) <= FEW else _with_pauses(items)


def _with_pauses(items: Iterable[Item]) -> Iterator[Item]:
    due = time.monotonic() + _WORK_SECONDS
    for item in items:
        yield item
        if time.monotonic() > due:
            pause()
            due = time.monotonic() + _WORK_SECONDS
