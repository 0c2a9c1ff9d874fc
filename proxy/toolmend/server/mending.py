"""Runs the fold for one request, against what this process and the ledger remember."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ParamSpec, TypeVar

from msgspec import structs

from toolmend.conversation import Call, Mode, Stance, Tools
from toolmend.engine import Context, Decision, Engine, Events, Folded
from toolmend.ledger.decisions import Decisions
from toolmend.ledger.ledger import Ledger
from toolmend.ledger.threads import Threads
from toolmend.loops import Loop, Step
from toolmend.progress import State
from toolmend.server.checkpoints import KEPT_TURNS, Checkpoint, Checkpoints, Prefixes, prefix_hashes
from toolmend.settings import Settings
from toolmend.wire import Endpoint
from toolmend.wire.anthropic import Anthropic
from toolmend.wire.api import Reply, Thread
from toolmend.wire.document import Document
from toolmend.wire.turns import Cursor, OfferedTools, Transcript, edited_items, read_turns, start_of

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

# Beyond these, work moves to a thread, so that other streams keep flowing. Below them, a thread costs more than it.
_INLINE_BODY_BYTES = 2 << 20
_INLINE_ITEMS = 64
_INLINE_NEW_BYTES = 128 << 10
_INLINE_RESULTS = 16


@dataclass(frozen=True, slots=True)
class Incoming:
    endpoint: Endpoint
    upstream: str
    body: bytes
    mode: Mode
    stance: Stance


@dataclass(slots=True)
class Draft:
    """A mended request that the provider has not yet accepted."""

    incoming: Incoming
    document: Document
    thread: Thread | None
    prefixes: Prefixes
    start: Checkpoint
    transcript: Transcript
    tools: OfferedTools
    heavy: bool
    steps: list[Folded] = field(default_factory=list)
    unrecorded: dict[bytes, Decision] = field(default_factory=dict)
    """Earlier turns that the ledger did not have."""
    news: Events | None = None
    """The newest turn's events, unless they were counted before."""
    drop_blocks: bool = False
    body: bytes = b""
    checkpoints: list[Checkpoint] = field(default_factory=list)

    @property
    def state(self) -> State:
        state = self.steps[-1].state if self.steps else self.start.state
        return state.after_user() if self.transcript.user_spoke else state

    @property
    def stop(self) -> Loop | None:
        """The loop that this request ends. Once the user has spoken again, the model may try again."""
        if not self.transcript.unanswered or self.transcript.user_spoke or not self.incoming.endpoint.generates:
            return None
        events = self.steps[-1].events
        stop = events.stop if events and not events.raw else None
        return structs.replace(stop, step=Step.END_TURN) if stop and self.transcript.ends_with_user_text else stop

    @property
    def changed(self) -> bool:
        return self.body is not self.document.body


class Mending:
    def __init__(self, engine: Engine, ledger: Ledger, settings: Settings) -> None:
        expiry = settings.history.expiry_days * 86_400
        self.engine = engine
        self._decisions, self._threads = Decisions(ledger, expiry), Threads(ledger, expiry)
        self._checkpoints, self._checkpoint_seconds = Checkpoints(), min(3600, expiry / 10)

    def use(self, engine: Engine) -> None:
        """New rules. Another replica may now decide a rerun's turns afresh, so the shortcuts past the ledger go."""
        self.engine, self._checkpoints = engine, Checkpoints()

    async def draft(self, incoming: Incoming) -> Draft:
        """Raises `Unreadable`."""
        api, generates = incoming.endpoint
        draft = await self._read(incoming)
        turns = [placed.turn for placed in draft.transcript.turns]
        earlier = [turn.key for turn in (turns[:-1] if draft.transcript.unanswered else turns)]
        known = await self._decisions.recall(earlier, first_wins=api.binds_history) if earlier else {}
        if draft.start.cursor.index == 0:
            self._decisions.keep(list(known))

        context = Context(draft.tools, incoming.mode, incoming.stance)
        draft.heavy |= sum(len(turn.results) for turn in turns) > _INLINE_RESULTS
        draft.steps = await _run(draft.heavy, self.engine.fold, draft.start.state, turns, known, context)
        draft.unrecorded = {key: step.decision for key, step in zip(earlier, draft.steps, strict=False) if step.events}

        if draft.transcript.unanswered:
            newest = draft.steps[-1]
            decision, is_news = await self._decisions.settle(
                turns[-1].key, newest.decision, first_wins=api.binds_history, counts=generates
            )
            draft.news = newest.events if is_news else None
            if decision != newest.decision:
                before = draft.steps[-2].state if len(turns) > 1 else draft.start.state
                (replayed,) = self.engine.fold(before, turns[-1:], {turns[-1].key: decision}, context)
                draft.steps[-1] = structs.replace(replayed, events=newest.events)

        draft.drop_blocks = draft.state.drop_blocks
        await _run(draft.heavy, _write, draft)
        # Only the provider can tell whether it saw the unrecorded turns raw.
        if not (api.binds_history and draft.unrecorded):
            self.accepted(draft)
        return draft

    def accepted(self, draft: Draft) -> None:
        self._decisions.record_soon(draft.unrecorded)
        if draft.drop_blocks and not draft.state.drop_blocks and draft.steps:
            decision = structs.replace(draft.steps[-1].decision, drop_blocks=True)
            self._decisions.record_soon({draft.transcript.turns[-1].turn.key: decision}, replace=True)
            draft.steps[-1] = Folded(structs.replace(draft.steps[-1].state, drop_blocks=True), decision)
            self._checkpoints.forget(draft.prefixes)
        else:
            self._checkpoints.save(draft.prefixes, draft.checkpoints)
        draft.unrecorded, draft.checkpoints = {}, []

    async def leave_unrecorded_raw(self, draft: Draft) -> bool:
        """For a conversation that began without the proxy. False if that would change nothing."""
        if not any(decision.edits for decision in draft.unrecorded.values()):
            return False
        for index, placed in enumerate(draft.transcript.turns):
            if decision := draft.unrecorded.get(placed.turn.key):
                raw = draft.unrecorded[placed.turn.key] = structs.replace(decision, edits={})
                draft.steps[index] = structs.replace(draft.steps[index], decision=raw)
        await _run(draft.heavy, _write, draft)
        return True

    async def drop_unbound_thinking(self, draft: Draft) -> bool:
        if draft.drop_blocks or not isinstance(draft.document.api, Anthropic) or not draft.document.items:
            return False
        draft.drop_blocks = True
        await _run(draft.heavy, _write, draft)
        return True

    def continuation(self, draft: Draft) -> Callable[[Reply], None] | None:
        """What to do with the reply, where a later request can continue from it. It does not hold on to the body."""
        thread, upstream, state = draft.thread, draft.incoming.upstream, draft.state
        if not (thread and thread.stored and draft.incoming.endpoint.generates):
            return None
        tools, redact = draft.tools.lasting, self.engine.diagnoser.sanitiser.redact

        def save(reply: Reply) -> None:
            calls = [Call(c.tool, redact(c.arguments), c.id, redact(c.malformed)) for c in reply.complete_calls()]
            self._threads.save_soon(upstream, thread, reply.id, state, calls, tools)

        return save

    async def _read(self, incoming: Incoming) -> Draft:
        api, heavy = incoming.endpoint.api, len(incoming.body) > _INLINE_BODY_BYTES
        document = await _run(heavy, Document, api, incoming.body)
        heavy |= len(document.items) > 100 * _INLINE_ITEMS
        thread, expires = api.thread(document.field), time.monotonic() + self._checkpoint_seconds
        prefixes: Prefixes = {}
        inherited: Tools = {}
        if thread and thread.parent:
            answered = await _run(heavy, _first_answered_calls, document)
            key, state, calls, inherited = await self._threads.resume(incoming.upstream, thread, answered)
            start = Checkpoint(Cursor(key, opened=True, open_calls=calls), state, {}, expires)
        else:
            prefixes = await _run(heavy, prefix_hashes, document)
            start = self._checkpoints.latest(document, prefixes) or Checkpoint(start_of(document), State(), {}, expires)
        unread = document.items[start.cursor.index :]
        heavy = heavy or len(unread) > _INLINE_ITEMS or sum(map(len, unread)) > _INLINE_NEW_BYTES
        transcript = await _run(heavy, read_turns, document, start.cursor)
        tools = OfferedTools(document, transcript.tool_items, inherited)
        return Draft(incoming, document, thread, prefixes, start, transcript, tools, heavy)


def _write(draft: Draft) -> None:
    document, api = draft.document, draft.document.api
    items: Mapping[int, bytes] = draft.start.items
    pending: dict[int, bytes] = {}
    draft.checkpoints = []
    for remaining, (placed, step) in enumerate(
        zip(draft.transcript.turns, draft.steps, strict=True), -len(draft.steps)
    ):
        pending |= edited_items(document, placed, step.decision.edits)
        if -remaining <= KEPT_TURNS:
            items, pending = {**items, **pending} if pending else items, {}
            draft.checkpoints.append(Checkpoint(placed.after, step.state, items, draft.start.expires))
    fields = api.forbid_calls(document.field) if draft.stop else {}
    if draft.drop_blocks and isinstance(api, Anthropic) and document.items:
        fields |= api.drop_unbound_thinking(document.field)
    draft.body = document.write(items, fields)


def _first_answered_calls(document: Document) -> Sequence[str]:
    answered = []
    for item in map(document.read, range(len(document.items))):
        if item.assistant:
            break
        answered += [output.id for output in item.outputs]
    return answered


async def _run(
    heavy: bool, work: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Value:
    return await asyncio.to_thread(work, *args, **kwargs) if heavy else work(*args, **kwargs)
