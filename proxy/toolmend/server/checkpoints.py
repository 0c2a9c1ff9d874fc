"""Lets a request skip the turns that this process has already read, by the hash of their bytes.

Only a shortcut: on a miss, the same turns are parsed and then replayed from the ledger.
"""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xxhash import xxh3_128

from toolmend.conversation import canonical
from toolmend.lru import Lru
from toolmend.progress import State
from toolmend.wire.document import Document
from toolmend.wire.turns import Cursor, turn_ended_before

Prefixes: TypeAlias = dict[int, bytes]
"""The hash of a document's first n items, for each n that is near its end."""

# Clients move cache marks about in their last few messages, so a few turns before the last are kept too.
KEPT_TURNS = 4
_LOOK_BACK_ITEMS = 32
_MEMORY_BYTES = 6 << 20
_BASE_WEIGHT = 2048
_SEED = secrets.randbits(64)


@dataclass(frozen=True, slots=True)
class Checkpoint:
    cursor: Cursor
    state: State
    items: Mapping[int, bytes]
    """The edited items before the cursor."""
    expires: float
    """Inherited by later checkpoints, so that a running conversation does return to the ledger and keep it alive."""


def prefix_hashes(document: Document) -> Prefixes:
    items = document.items
    shortest = max(len(items) - _LOOK_BACK_ITEMS, 0)
    hasher, digests = xxh3_128(type(document.api).__name__.encode(), seed=_SEED), {}
    for item in items[:shortest]:
        hasher.update(item)
    for length, item in enumerate(items[shortest:], shortest + 1):
        hasher.update(item)
        digests[length] = hasher.digest()
    return digests


class Checkpoints:
    def __init__(self) -> None:
        self._cache: Lru[bytes, Checkpoint] = Lru(_MEMORY_BYTES)

    def latest(self, document: Document, prefixes: Prefixes) -> Checkpoint | None:
        now = time.monotonic()
        for length, digest in reversed(prefixes.items()):
            checkpoint = self._cache.get(digest)
            if checkpoint and checkpoint.expires > now and turn_ended_before(document, length):
                return checkpoint
        return None

    def save(self, prefixes: Prefixes, checkpoints: Sequence[Checkpoint]) -> None:
        for checkpoint in checkpoints:
            if digest := prefixes.get(checkpoint.cursor.index):
                self._cache.put(digest, checkpoint, _weight(checkpoint))

    def forget(self, prefixes: Prefixes) -> None:
        for digest in prefixes.values():
            self._cache.discard(digest)


def _weight(checkpoint: Checkpoint) -> int:
    state, calls = checkpoint.state, checkpoint.cursor.open_calls
    tables = len(checkpoint.items) + len(state.streaks) + len(state.setbacks) + len(state.successful_calls)
    return (
        _BASE_WEIGHT + sum(map(len, checkpoint.items.values())) + 100 * tables + (len(canonical(calls)) if calls else 0)
    )
