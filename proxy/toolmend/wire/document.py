"""A request body, parsed only as far as it is read, and changed only where it is edited."""

from collections.abc import Mapping
from typing import TypeAlias

import msgspec
from msgspec import Raw

from toolmend.conversation import Edit, Json
from toolmend.wire import verbatim
from toolmend.wire.api import NOTHING, Api, Item, Object
from toolmend.wire.layout import Layout, despite_lone_surrogates, find_history, split

Pieces: TypeAlias = list[bytes | memoryview]

_GAP = b"\0"  # occurs in no JSON
_decode = msgspec.json.Decoder(float_hook=float).decode


class Unreadable(ValueError):
    """The body is not the JSON that its API expects."""


class Document:
    def __init__(self, api: Api, body: bytes, known: Layout | None = None) -> None:
        self.api, self.body = api, body
        try:
            self._envelope, self.layout = split(api, body, known or find_history(api, body))
        except (ValueError, RecursionError) as error:
            raise Unreadable(str(error)) from None
        self.history = memoryview(body)[self.layout.origin :]
        """From the first item to the end of the body."""
        self.item_count = len(self.layout.bounds) // 2
        self._last_read = -1, NOTHING

    def field(self, name: str) -> Json:
        try:
            return _decode(getattr(self._envelope, name))
        except (ValueError, RecursionError):
            return None

    def size(self, count: int) -> int:
        """How many bytes the first items take."""
        return self.layout.bounds[2 * count - 1] if count else 0

    def read(self, index: int) -> Item:
        """An item that cannot be read counts as empty, so that the rest of the history is still mended."""
        if index == self._last_read[0]:
            return self._last_read[1]
        try:
            parsed, _ = despite_lone_surrogates(_decode, self._text(index))
            item = self.api.read(parsed) if isinstance(parsed, dict) else NOTHING
        except (ValueError, RecursionError):
            return NOTHING
        if item.assistant:  # finding a checkpoint reads the same one just before
            self._last_read = index, item
        return item

    def edited(self, index: int, edits: Mapping[int, Edit]) -> bytes | None:
        """One item, with the results at these positions edited. None if it is nested too deep to write."""
        try:
            item = verbatim.load(self._text(index))
            self.api.edit(item, edits)
            return verbatim.dump(item)
        except RecursionError:
            return None

    def write(self, items: Mapping[int, bytes], fields: Object) -> bytes:
        """The body with these items and top-level fields replaced."""
        return b"".join(self.pieces(items, fields))

    def pieces(self, items: Mapping[int, bytes], fields: Object) -> Pieces:
        """The same, without copying what is unchanged."""
        history, bounds, position = self.history, self.layout.bounds, 0
        pieces: Pieces = [memoryview(self.body)[: self.layout.origin]]
        for index in sorted(items):
            pieces += history[position : bounds[2 * index]], items[index]
            position = bounds[2 * index + 1]
        if not fields:
            return [*pieces, history[position:]]
        end = self.size(self.item_count)
        outer = verbatim.load(b"".join([pieces[0], history[end:]]))
        outer[self.api.history] = [Raw(_GAP)]
        head, tail = verbatim.dump(outer | fields).split(_GAP)
        return [head, *pieces[1:], history[position:end], tail]

    def _text(self, index: int) -> memoryview:
        bounds = self.layout.bounds
        return self.history[bounds[2 * index] : bounds[2 * index + 1]]
