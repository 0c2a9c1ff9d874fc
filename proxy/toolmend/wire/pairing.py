"""Pairs results with calls. Ids repeat or are missing, so the nearest batch wins, in order."""

from collections import defaultdict, deque
from collections.abc import Sequence

from toolmend.conversation import Call
from toolmend.wire.api import Output

_MOST_OPEN_CALLS = 1024


class Pairing:
    def __init__(self, still_open: Sequence[Call]) -> None:
        self._open = {call.id: call for call in still_open}
        self._batch: list[Call | None] = []
        self._labelled: dict[tuple[str, str], deque[int]] = defaultdict(deque)

    def add(self, calls: Sequence[Call]) -> None:
        for call in calls:
            for label in ("id", call.id), ("tool", call.tool), ("tool", ""):
                self._labelled[label].append(len(self._batch))
            self._batch.append(call)

    def answer(self, output: Output) -> Call:
        call = (self._take(("id", output.id)) or self._open.pop(output.id, None)) if output.id else None
        if call is None and (output.tool or not output.id):
            call = self._take(("tool", output.tool))
        if call and output.running:
            self._open[call.id] = call
        return call or Call(output.tool, id=output.id)

    def close_batch(self) -> tuple[Call, ...]:
        self._open |= {call.id: call for call in self._batch if call and call.id}
        self._batch.clear()
        self._labelled.clear()
        still_open = tuple(self._open.values())[-_MOST_OPEN_CALLS:]
        if len(still_open) < len(self._open):
            self._open = {call.id: call for call in still_open}
        return still_open

    def _take(self, label: tuple[str, str]) -> Call | None:
        waiting = self._labelled.get(label)
        while waiting:
            position = waiting.popleft()
            if call := self._batch[position]:
                self._batch[position] = None
                return call
        return None
