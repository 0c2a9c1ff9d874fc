"""A mended request that the provider has not yet accepted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import structs

from toolmend.conversation import Mode, Stance
from toolmend.engine import Context, Decision, Engine, Events, Folded
from toolmend.loops import Loop, Step
from toolmend.progress import State
from toolmend.server.checkpoints import KEPT_TURNS, Checkpoint, Prefixes
from toolmend.wire import Endpoint
from toolmend.wire.anthropic import Anthropic
from toolmend.wire.api import Thread
from toolmend.wire.document import Document, Pieces
from toolmend.wire.offered import OfferedTools
from toolmend.wire.turns import Transcript, edited_items

_FORGOTTEN = State()


@dataclass(slots=True)
class Incoming:
    endpoint: Endpoint
    upstream: str
    body: bytes
    mode: Mode
    stance: Stance


@dataclass(slots=True)
class Draft:
    incoming: Incoming
    document: Document
    thread: Thread | None
    prefixes: Prefixes
    start: Checkpoint
    transcript: Transcript
    """The turns after `start`."""
    tools: OfferedTools
    heavy: bool
    """Whether work on it belongs on a thread."""
    steps: list[Folded] = field(default_factory=list)
    """One for each turn. Only the last few keep their state and events."""
    unrecorded: dict[bytes, Decision] = field(default_factory=dict)
    """Earlier turns that the ledger did not have."""
    faults: list[Exception] = field(default_factory=list)
    news: Events | None = None
    """The newest turn's events, unless they were counted before."""
    drop_blocks: bool = False
    body: Pieces | None = None
    """None where nothing changes."""
    checkpoints: Sequence[Checkpoint] = ()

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

    def fold(self, engine: Engine, known: Mapping[bytes, Decision]) -> None:
        context, state = Context(self.tools, self.incoming.mode, self.incoming.stance), self.start.state
        for remaining, placed in enumerate(self.transcript.turns, -len(self.transcript.turns)):
            step = engine.step(state, placed.turn, known.get(placed.turn.key), context)
            if step.events and step.events.fault:
                self.faults.append(step.events.fault)
            if step.events and not (remaining == -1 and self.transcript.unanswered):
                self.unrecorded[placed.turn.key] = step.decision
            self.steps.append(step if -remaining <= KEPT_TURNS else Folded(_FORGOTTEN, step.decision))
            state = step.state

    def defer_to(self, engine: Engine, decision: Decision) -> None:
        """Takes an earlier request's decision on the newest turn in place of this one's."""
        before = self.steps[-2].state if len(self.steps) > 1 else self.start.state
        context = Context(self.tools, self.incoming.mode, self.incoming.stance)
        replayed = engine.step(before, self.transcript.turns[-1].turn, decision, context)
        self.steps[-1] = structs.replace(replayed, events=self.steps[-1].events)

    def leave_unrecorded_raw(self) -> None:
        for index, placed in enumerate(self.transcript.turns):
            if decision := self.unrecorded.get(placed.turn.key):
                raw = self.unrecorded[placed.turn.key] = structs.replace(decision, edits={})
                self.steps[index] = structs.replace(self.steps[index], decision=raw)

    def write(self) -> None:
        document, api = self.document, self.document.api
        items, pending, checkpoints = self.start.items, dict[int, bytes](), []
        for remaining, placed in enumerate(self.transcript.turns, -len(self.steps)):
            step = self.steps[remaining]
            if step.decision.edits:
                pending |= edited_items(document, placed, step.decision.edits)
            if -remaining <= KEPT_TURNS:
                items, pending = {**items, **pending} if pending else items, {}
                checkpoints.append(Checkpoint(placed.after, step.state, items, self.start.expires))
        fields = api.forbid_calls(document.field) if self.stop else {}
        if self.drop_blocks and isinstance(api, Anthropic) and document.items:
            fields |= api.drop_unbound_thinking(document.field)
        self.body = document.pieces(items, fields) if items or fields else None
        self.checkpoints = checkpoints
