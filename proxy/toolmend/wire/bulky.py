"""JSON that is too large for one call, which would hold up every stream and copy all of its text.

It is parsed a member at a time, and a mark stands in for the middle of each long string.
"""

import hashlib
import re
import secrets
from collections.abc import Callable, Iterator
from typing import TypeAlias

import msgspec
from msgspec import Raw, Struct

from toolmend.conversation import Json
from toolmend.pacing import paced, pause
from toolmend.wire import verbatim

Decode: TypeAlias = Callable[[bytes | memoryview], Json]
Patch: TypeAlias = tuple[int, int, bytes]
"""The start and the end of some bytes, and what takes their place."""

LARGE = 2 << 20
"""Up to this size, one call takes a few milliseconds."""

_READ_AT_EACH_END = 512 << 10
_SHORTEST_LEFT_OUT = 4096
_LONGEST_CHARACTER = len(r"\ud83d\ude00")
_DEEPEST = 8  # each level scans all that it holds
_LEEWAY = 1024
_BETWEEN_CHARACTERS = re.compile(rb"(?<=[^\\]{5})(?=[^\x80-\xbf\\])|(?<!\\)(?=\\[^u]|\\u(?![dD][c-fC-F])..)")
_COMMA = re.compile(rb"[\s,]*")
_KEY = re.compile(rb'[\s,]*"(?:[^"\\]++|\\.)*+"\s*:\s*')
_OMITTED = "\b[omitted]"
_UNGUESSABLE = secrets.token_hex(16).encode()
_PLACE = re.compile(rb"%b(\d+)-(\d+)(\\b)?" % _UNGUESSABLE)
_outline = msgspec.json.Decoder(dict[str, Raw] | list[Raw]).decode


def load(text: memoryview, decode: Decode) -> Json:
    """All of it."""
    return _Loader(text, decode, LARGE).load(0, len(text))


def load_abridged(text: memoryview, decode: Decode) -> Json:
    """Diagnosis reads only the ends of a text. The middle is there as its hash, so that texts still differ."""

    def mark(start: int, end: int) -> bytes:
        digest = hashlib.blake2b(text[start:end], digest_size=16).hexdigest()
        return msgspec.json.encode(_OMITTED + digest)[1:-1]

    return _Loader(text, decode, LARGE, _READ_AT_EACH_END, mark).load(0, len(text))


def is_abridged(text: str) -> bool:
    return _OMITTED in text


def patches(text: memoryview, change: Callable[[Json], None], tail: int) -> list[Patch]:
    """What `change` does to the JSON. Of a long string, it may rely only on the last `tail` characters."""
    kept = (tail + 1) * _LONGEST_CHARACTER
    loader = _Loader(text, verbatim.load, _SHORTEST_LEFT_OUT + 2 * kept, kept, _place)
    change(value := loader.load(0, len(text)))
    written = verbatim.dump(value)
    try:
        return list(_between_places(written, len(text)))
    except ValueError:
        change(value := verbatim.load(text))
        return [(0, len(text), verbatim.dump(value))]


def _place(start: int, end: int) -> bytes:
    return rb"%b%d-%d\b" % (_UNGUESSABLE, start, end)


def _between_places(written: bytes, size: int) -> Iterator[Patch]:
    position = done = 0
    for place in _PLACE.finditer(written):
        start, end = int(place[1]), int(place[2])
        if start < position or not place[3]:
            raise ValueError("a string was moved, or was escaped again, so its bytes cannot stay as they are")
        yield position, start, written[done : place.start()]
        position, done = end, place.end()
    yield position, size, written[done:]


class _Loader(Struct, frozen=True):
    text: memoryview
    decode: Decode
    longest: int
    """What is no longer is parsed in one call."""
    kept: int = 0
    mark: Callable[[int, int], bytes] | None = None

    def load(self, start: int, end: int, depth: int = 0) -> Json:
        text = self.text[start:end]
        if len(text) <= self.longest or depth == _DEEPEST:
            return self.decode(text)
        if text[0] == ord('"'):
            return self.decode(self._abridged(start, end))
        try:
            outline = _outline(text)
            if len(text) > LARGE:
                pause()
            values = [self.load(*span, depth + 1) for span in self._spans(outline, start + 1, end - 1)]
            return dict(zip(outline, values, strict=True)) if isinstance(outline, dict) else values
        except ValueError:  # a long number, a lone surrogate, or a key that is given twice
            return self.decode(text)

    def _spans(self, outline: dict[str, Raw] | list[Raw], position: int, end: int) -> Iterator[tuple[int, int]]:
        """msgspec gives no offsets, but it does give lengths."""
        lead, values = (_KEY, outline.values()) if isinstance(outline, dict) else (_COMMA, outline)
        for raw in paced(values):
            if not (before := lead.match(self.text, position)):
                break
            position = before.end() + len(raw)
            yield before.end(), position
        if not _COMMA.fullmatch(self.text, position, end):
            raise ValueError("a key is given twice")

    def _abridged(self, start: int, end: int) -> bytes | memoryview:
        head = _BETWEEN_CHARACTERS.search(self.text, start + self.kept, start + self.kept + _LEEWAY)
        tail = _BETWEEN_CHARACTERS.search(self.text, end - self.kept - _LEEWAY, end - self.kept)
        if not (self.mark and head and tail):
            return self.text[start:end]
        mark = self.mark(head.start(), tail.start())
        return b"".join([self.text[start : head.start()], mark, self.text[tail.start() : end]])
