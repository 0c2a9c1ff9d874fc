"""A request body, parsed only as far as it is read, and changed only where it is edited."""

import functools
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import msgspec
from msgspec import Raw

from toolmend.conversation import Edit, Json
from toolmend.wire import verbatim
from toolmend.wire.api import NOTHING, Api, Item, Object

Pieces: TypeAlias = list[bytes | memoryview]

_GAP = b"\0"  # occurs in no JSON
_NULL = Raw(b"null")
_decode = msgspec.json.Decoder(float_hook=float).decode
_SEPARATOR = re.compile(rb"[\s,]*")
_SURROGATE = re.compile(rb"\\(?:(\\|ud[89ab]..\\ud[c-f]..)|ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
_MOST_LOOKALIKES = 16


class Unreadable(ValueError):
    """The body is not the JSON that its API expects."""


class Document:
    def __init__(self, api: Api, body: bytes) -> None:
        self.api = api
        self.body = self._parsed = body
        try:
            self._envelope = self._parse()
        except (ValueError, RecursionError) as error:
            raise Unreadable(str(error)) from None
        history = self._envelope.history
        self.items: Sequence[Raw] = history if isinstance(history, list) else ()
        self._last_read = -1, NOTHING
        self._starts: list[int] = []

    def field(self, name: str) -> Json:
        try:
            return _decode(getattr(self._envelope, name))
        except (ValueError, RecursionError):
            return None

    def read(self, index: int) -> Item:
        """An item that cannot be read counts as empty, so that the rest of the history is still mended."""
        if index == self._last_read[0]:
            return self._last_read[1]
        try:
            parsed = _decode(self.items[index])
            item = self.api.read(parsed) if isinstance(parsed, dict) else NOTHING
        except (ValueError, RecursionError):
            return NOTHING
        if item.assistant:  # finding a checkpoint reads the same one just before
            self._last_read = index, item
        return item

    def edited(self, index: int, edits: Mapping[int, Edit]) -> bytes | None:
        """One item, with the results at these positions edited. None if it is nested too deep to write."""
        start, end = self._span(index)
        try:
            item = verbatim.load(memoryview(self.body)[start:end])
            self.api.edit(item, edits)
            return verbatim.dump(item)
        except RecursionError:
            return None

    def write(self, items: Mapping[int, bytes], fields: Object) -> bytes:
        """The body with these items and top-level fields replaced."""
        return b"".join(self.pieces(items, fields))

    def pieces(self, items: Mapping[int, bytes], fields: Object) -> Pieces:
        """The same, without copying what is unchanged."""
        if not fields:
            return self._spliced(items, 0, len(self.body))
        start, end = self._span(0)[0], self._span(len(self.items) - 1)[1]
        outer = verbatim.load(self.body[:start] + self.body[end:])
        outer[self.api.history] = [Raw(_GAP)]
        head, tail = verbatim.dump(outer | fields).split(_GAP)
        return [head, *self._spliced(items, start, end), tail]

    def _parse(self) -> Any:
        decode = _envelope_decoder(type(self.api)).decode
        try:
            return decode(self.body)
        except msgspec.DecodeError:
            # Clients cut emoji in half, which JSON allows and msgspec does not. The copy has the same offsets.
            self._parsed = _SURROGATE.sub(lambda escape: escape[0] if escape[1] else rb"\ufffd", self.body)
            return decode(self._parsed)

    def _spliced(self, items: Mapping[int, bytes], position: int, end: int) -> Pieces:
        body = memoryview(self.body)
        pieces: Pieces = []
        for index in sorted(items):
            item_start, item_end = self._span(index)
            pieces += body[position:item_start], items[index]
            position = item_end
        return [*pieces, body[position:end]]

    def _span(self, index: int) -> tuple[int, int]:
        self._starts = self._starts or self._locate_evenly_spaced_items()
        if not self._is_at_its_start(index):
            self._starts = self._locate_items()
            if not self._is_at_its_start(index):
                raise Unreadable(f"{self.api.history!r} is given twice")
        return self._starts[index], self._starts[index] + len(self.items[index])

    def _is_at_its_start(self, index: int) -> bool:
        return self._parsed.startswith(self.items[index], self._starts[index])

    def _locate_evenly_spaced_items(self) -> list[int]:
        """Right for every serialiser, and much quicker than looking at each gap."""
        start = self._first_item_start()
        end = start + len(self.items[0])
        gap = self._skip_separator(end) - end
        return list(itertools.accumulate(map(gap.__add__, map(len, self.items)), initial=start))

    def _locate_items(self) -> list[int]:
        starts = self._starts[:1]
        for item in self.items:
            starts.append(self._skip_separator(starts[-1] + len(item)))
        return starts

    def _skip_separator(self, position: int) -> int:
        return _SEPARATOR.match(self._parsed, position).end()  # type: ignore[union-attr]

    def _first_item_start(self) -> int:
        """msgspec gives no offsets. An array is the history if the body, closed there, has it as its history."""
        decode = _envelope_decoder(type(self.api)).decode
        openings = _opening_of(self.api.history).finditer(self._parsed)
        for opening in itertools.islice(openings, _MOST_LOOKALIKES):
            try:
                if decode(self._parsed[: opening.end()] + b"]}").history == []:
                    return opening.end()
            except msgspec.DecodeError:
                continue
        raise Unreadable(f"{self.api.history!r} cannot be located")


@functools.cache
def _opening_of(name: str) -> re.Pattern[bytes]:
    return re.compile(rb'"%b"\s*:\s*\[\s*' % name.encode())


@functools.cache
def _envelope_decoder(api: type[Api]) -> msgspec.json.Decoder[Any]:
    history = ("history", list[Raw] | str | dict[str, Raw] | None, None)
    fields = [history, *((name, Raw, _NULL) for name in api.fields)]
    return msgspec.json.Decoder(msgspec.defstruct("Envelope", fields, rename={"history": api.history}))
