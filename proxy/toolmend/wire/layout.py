"""Where each item of a body's history lies, found without building the items."""

import functools
import itertools
import re
from array import array
from collections.abc import Callable
from typing import Any, TypeAlias

import msgspec
from msgspec import Raw, Struct

from toolmend.wire.api import Api

Bounds: TypeAlias = "array[int]"
"""The start and the end of each item in turn, counted from the start of the first."""

_NULL = Raw(b"null")
_SEPARATOR = re.compile(rb"[\s,]*")
_SURROGATE = re.compile(rb"\\(?:(\\|ud[89ab]..\\ud[c-f]..)|ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
_MOST_LOOKALIKES = 16
_LONGEST_COPY = 2 << 20
_STAND_IN = b"0"
_NONE: Bounds = array("Q")


class Layout(Struct, frozen=True):
    origin: int
    """Where the first item starts, or 0 where the history is not a list."""
    bounds: Bounds


def find_history(api: Api, body: bytes) -> Layout:
    """msgspec gives no offsets. An array is the history if the body, closed there, has it as its history."""
    for opening in itertools.islice(_grammar(type(api))[0].finditer(body), _MOST_LOOKALIKES):
        try:
            if _parse(api, body[: opening.end()] + b"]}")[0].history == []:
                return Layout(opening.end(), _NONE)
        except (ValueError, RecursionError):
            continue
    return Layout(0, _NONE)


def split(api: Api, body: bytes, known: Layout) -> tuple[Any, Layout]:
    """The other top-level fields, unparsed, and every item's place. Items that are `known` are not scanned again."""
    origin, skipped = known.origin, known.bounds[-1] if known.bounds else 0
    if skipped and len(body) - skipped <= _LONGEST_COPY:
        envelope, text = _parse(api, body[:origin] + _STAND_IN + body[origin + skipped :])
        bounds, shift, stand_ins = known.bounds[:], skipped - len(_STAND_IN) - origin, 1
    else:
        envelope, text = _parse(api, body)
        bounds, shift, stand_ins = _NONE[:], -origin, 0
    items, envelope.history, end = envelope.history, None, origin
    if not (isinstance(items, list) and items):
        return envelope, Layout(origin, _NONE)
    for index, item in enumerate(items):
        start = _SEPARATOR.match(text, end).end()  # type: ignore[union-attr]
        end = start + len(item)
        if not text.startswith(item, start):
            raise ValueError(f"{api.history!r} is given twice, or cannot be located")
        if index >= stand_ins:
            bounds.extend((start + shift, end + shift))
    return envelope, Layout(origin, bounds)


def without_lone_surrogates(text: bytes | memoryview) -> bytes:
    """Clients cut emoji in half, which JSON allows and msgspec does not. The copy has the same offsets."""
    return _SURROGATE.sub(lambda escape: escape[0] if escape[1] else rb"\ufffd", text)


def _parse(api: Api, text: bytes) -> tuple[Any, bytes]:
    decode = _grammar(type(api))[1]
    try:
        return decode(text), text
    except msgspec.DecodeError:
        text = without_lone_surrogates(text)
        return decode(text), text


@functools.cache
def _grammar(api: type[Api]) -> tuple[re.Pattern[bytes], Callable[[bytes], Any]]:
    history = ("history", list[Raw] | str | dict[str, Raw] | None, None)
    fields = [history, *((name, Raw, _NULL) for name in api.fields)]
    envelope = msgspec.defstruct("Envelope", fields, rename={"history": api.history})
    return re.compile(rb'"%b"\s*:\s*\[\s*' % api.history.encode()), msgspec.json.Decoder(envelope).decode
