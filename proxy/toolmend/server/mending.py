"""Runs the fold for one request, against what this process and the ledger remember."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import TypeVar, TypeVarTuple

from msgspec import structs

from toolmend.conversation import Tools
from toolmend.engine import Engine, Folded
from toolmend.ledger.decisions import Decisions
from toolmend.ledger.ledger import Ledger
from toolmend.ledger.threads import Threads
from toolmend.progress import State
from toolmend.server.checkpoints import Checkpoint, Checkpoints, Prefixes, prefix_hashes
from toolmend.server.draft import Draft, Incoming
from toolmend.settings import Settings
from toolmend.wire.anthropic import Anthropic
from toolmend.wire.api import Reply
from toolmend.wire.density import has_more_values
from toolmend.wire.document import Document, Unreadable
from toolmend.wire.offered import OfferedTools
from toolmend.wire.turns import Cursor, read_turns, start_of

Arguments = TypeVarTuple("Arguments")
Value = TypeVar("Value")

# Beyond these, work moves to a thread, so that other streams keep flowing. Below them, a thread costs more than it.
_INLINE_BODY_BYTES = 2 << 20
_INLINE_ITEMS = 5000
_INLINE_NEW_ITEMS = 64
_INLINE_NEW_BYTES = 128 << 10
_INLINE_RESULTS = 16


class Mending:
    def __init__(self, engine: Engine, ledger: Ledger, settings: Settings) -> None:
        expiry = settings.history.expiry_days * 86_400
        self.engine = engine
        self._decisions, self._threads = Decisions(ledger, expiry), Threads(ledger, expiry)
        self._checkpoints, self._checkpoint_seconds = Checkpoints(), min(3600, expiry / 10)
        self._most_values = settings.limits.json_values

    def use(self, engine: Engine) -> None:
        """New rules. Another replica may now decide a rerun's turns afresh, so the shortcuts past the ledger go."""
        self.engine, self._checkpoints = engine, Checkpoints()

    async def draft(self, incoming: Incoming) -> Draft:
        """Raises `Unreadable`."""
        api, generates = incoming.endpoint
        draft, engine = await self._read(incoming), self.engine
        keys = [placed.turn.key for placed in draft.transcript.turns]
        # A token count records nothing: it may lack the tools, and the model never sees it.
        newest = keys.pop() if draft.transcript.unanswered and generates else None
        known = await self._decisions.recall(keys, first_wins=api.binds_history) if keys else {}
        if draft.start.cursor.index == 0:
            self._decisions.keep(list(known))
        await offload(draft.heavy, draft.fold, engine, known)

        if newest:
            step = draft.steps[-1]
            decision, is_news = await self._decisions.settle(newest, step.decision, first_wins=api.binds_history)
            draft.news = step.events if is_news else None
            if decision is not step.decision:
                await offload(draft.heavy, draft.defer_to, engine, decision)

        draft.drop_blocks = draft.state.drop_blocks
        await offload(draft.heavy, draft.write)
        return draft

    def accepted(self, draft: Draft) -> None:
        """Until now, the provider might have wanted the unrecorded turns raw, or a retry gone to another replica."""
        self._decisions.record_soon(draft.unrecorded)
        if draft.drop_blocks and not draft.state.drop_blocks and draft.steps:
            decision = structs.replace(draft.steps[-1].decision, drop_blocks=True)
            self._decisions.record_soon({draft.transcript.turns[-1].turn.key: decision}, replace=True)
            draft.steps[-1] = Folded(structs.replace(draft.steps[-1].state, drop_blocks=True), decision)
            self._checkpoints.forget(draft.prefixes)
        else:
            self._checkpoints.save(draft.prefixes, draft.checkpoints)

    async def leave_unrecorded_raw(self, draft: Draft) -> bool:
        """For a conversation that began without the proxy. False if that would change nothing."""
        if not any(decision.edits for decision in draft.unrecorded.values()):
            return False
        draft.leave_unrecorded_raw()
        await offload(draft.heavy, draft.write)
        return True

    async def drop_unbound_thinking(self, draft: Draft) -> bool:
        if draft.drop_blocks or not isinstance(draft.document.api, Anthropic) or not draft.document.items:
            return False
        draft.drop_blocks = True
        await offload(draft.heavy, draft.write)
        return True

    def continuation(self, draft: Draft) -> Callable[[Reply], None] | None:
        """What to do with the reply, where a later request can continue from it. It does not hold on to the body."""
        thread = draft.thread
        if not (thread and thread.stored):
            return None
        upstream, state, tools = draft.incoming.upstream, draft.state, draft.tools.lasting
        redact = self.engine.diagnoser.sanitiser.redact

        def save(reply: Reply) -> None:
            calls = [
                structs.replace(call, arguments=redact(call.arguments), malformed=redact(call.malformed))
                for call in reply.complete_calls()
            ]
            self._threads.save_soon(upstream, thread, reply.id, state, calls, tools)

        return save

    async def _read(self, incoming: Incoming) -> Draft:
        api, heavy = incoming.endpoint.api, len(incoming.body) > _INLINE_BODY_BYTES
        document = await offload(heavy, self._parse, incoming)
        heavy |= len(document.items) > _INLINE_ITEMS
        thread, expires = api.thread(document.field), time.monotonic() + self._checkpoint_seconds
        prefixes: Prefixes = {}
        inherited: Tools = {}
        if thread and thread.parent:
            answered = await offload(heavy, _first_answered_calls, document)
            key, state, calls, inherited = await self._threads.resume(incoming.upstream, thread, answered)
            start = Checkpoint(Cursor(key, opened=True, open_calls=calls), state, {}, expires)
        else:
            prefixes = await offload(heavy, prefix_hashes, document)
            start = self._checkpoints.latest(document, prefixes) or Checkpoint(start_of(document), State(), {}, expires)
        unread = document.items[start.cursor.index :]
        heavy = heavy or len(unread) > _INLINE_NEW_ITEMS or sum(map(len, unread)) > _INLINE_NEW_BYTES
        transcript = await offload(heavy, read_turns, document, start.cursor, self.engine.reminders)
        heavy |= sum([len(placed.places) for placed in transcript.turns]) > _INLINE_RESULTS
        tools = OfferedTools(document, transcript.tool_items, inherited)
        return Draft(incoming, document, thread, prefixes, start, transcript, tools, heavy)

    def _parse(self, incoming: Incoming) -> Document:
        if has_more_values(incoming.body, self._most_values):
            raise Unreadable("it has more values than limits.json_values")
        return Document(incoming.endpoint.api, incoming.body)


async def offload(heavy: bool, work: Callable[[*Arguments], Value], *arguments: *Arguments) -> Value:
    return await asyncio.to_thread(work, *arguments) if heavy else work(*arguments)


def _first_answered_calls(document: Document) -> Sequence[str]:
    answered = []
    for item in map(document.read, range(len(document.items))):
        if item.assistant:
            break
        answered += [output.id for output in item.outputs]
    return answered
