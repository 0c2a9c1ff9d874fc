"""Requests to Anthropic's Messages API, as an agent sends them: each turn repeats all the turns before it."""

import json
import random
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

MODEL = "claude-sonnet-4-5"
ERRORS = (
    "Error: HTTP 429 Too Many Requests. Retry after 20 seconds.",
    '{"error": {"status": 404, "message": "No order has the id A-1042."}}',
    "Error: HTTP 400 Bad Request",
    "ConnectionError: HTTPSConnectionPool(host='orders.example.com', port=443): Max retries exceeded",
)
_SOURCE = (
    "def total(order: Order) -> int:",
    '    """The sum of the lines, in cents."""',
    '    lines = [line for line in order["lines"] if line["quantity"] > 0]',
    '        raise ValueError(f"no price for {line!r}")',
    "    return sum(line.price * line.quantity for line in lines)",
    "",
)
_SCHEMA = {
    "type": "object",
    "properties": {
        "page": {"type": "integer", "minimum": 0, "description": "The page to read, counted from zero."},
        "order": {"enum": ["newest", "oldest"], "description": "Which records come first."},
    },
    "required": ["page"],
}


def source_code(size: int, seed: int = 0) -> str:
    return "\n".join(random.Random(seed).choices(_SOURCE, k=size // 30 + 1))[:size]


def turn(results: Sequence[tuple[str, str, bool]], number: int = 0, *, marked: bool = False) -> bytes:
    """The model's calls and the message that answers them. A result is a tool's name, a text and whether it failed."""
    calls: list[dict[str, Any]] = []
    answers: list[dict[str, Any]] = []
    for position, (tool, text, failed) in enumerate(results):
        id = f"toolu_01A{number:04}x{position}"  # like a model's, for which a failure is also filed under its call
        calls.append({"type": "tool_use", "id": id, "name": tool, "input": {"page": number + position}})
        answers.append({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed})
    if marked:
        answers[-1]["cache_control"] = {"type": "ephemeral"}
    return json.dumps([{"role": "assistant", "content": calls}, {"role": "user", "content": answers}]).encode()[1:-1]


def request(turns: Sequence[bytes], schemas: Mapping[str, Any] = {}, task: str = "") -> bytes:
    """Without a task, it belongs to a conversation that has never been seen."""
    tools = [{"name": name, "description": "Reads records.", "input_schema": each} for name, each in schemas.items()]
    opening = {"role": "user", "content": f"Settle ticket {task or uuid.uuid4()}."}
    head = json.dumps({"model": MODEL, "max_tokens": 1024, "tools": tools, "messages": [opening]}).encode()
    return b", ".join([head.removesuffix(b"]}"), *turns]) + b"]}"


@dataclass(frozen=True)
class Agent:
    turns: int
    result_bytes: int
    tools: int = 21
    fails_every: int = 5
    moves_marks: bool = False
    """Whether the last two results carry cache marks, so that earlier messages change from turn to turn."""

    def conversation(self, last: int) -> Iterator[bytes]:
        """The last requests of a new conversation."""
        task, schemas = str(uuid.uuid4()), {f"get_{number}": _SCHEMA for number in range(self.tools)}
        for length in range(self.turns - last + 1, self.turns + 1):
            plain = max(length - 2, 0) if self.moves_marks else length
            marked = [self._turn(number, marked=True) for number in range(plain, length)]
            yield request([*self._history[:plain], *marked], schemas, task)

    @cached_property
    def _history(self) -> list[bytes]:
        return [self._turn(number, marked=False) for number in range(self.turns)]

    def _turn(self, number: int, marked: bool) -> bytes:
        failed = (number + 1) % self.fails_every == 0
        text = ERRORS[number // self.fails_every % len(ERRORS)] if failed else source_code(self.result_bytes, number)
        return turn([(f"get_{number % self.tools}", text, failed)], number, marked=marked)


SIZES = {"10 kB": Agent(11, 400), "100 kB": Agent(45, 2450), "1 MB": Agent(300, 3700)}
