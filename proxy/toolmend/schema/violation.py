"""A violation of a schema, and how its field, the value received and an example are shown."""

import json
from dataclasses import dataclass
from typing import Literal, NamedTuple

from toolmend.base.conversation import Json
from toolmend.schema.dialect import Node
from toolmend.schema.faults import Path, holds_redacted, value_at
from toolmend.schema.hints import corrections

_MAX_WHOLE_EXAMPLE = 200


@dataclass(frozen=True, slots=True)
class Violation:
    """All of it but `kind` holds outside text, not yet sanitised."""

    kind: Literal["missing", "unknown", "misplaced", "type", "value", "malformed"]
    field: str | None
    """A path such as `passengers[0].age`, or None for the arguments as a whole."""
    constraint: str
    received: dict[str, Json] | None = None
    example: dict[str, Json] | None = None
    subkind: Literal["cut_off", "fraction"] | None = None
    """Malformed arguments that stop midway, as at the model's output limit, or a fraction sent for an integer."""


class Move(NamedTuple):
    """Where a value was sent, where it belongs, and the schema that it must meet there."""

    source: Path
    target: Path
    node: Node


def received_at(arguments: Json, path: Path) -> dict[str, Json]:
    return {path_name(path) or "arguments": value_at(arguments, path)}


def example_for(arguments: Json, move: Move) -> dict[str, Json] | None:
    """The argument that holds the move's target, with what was sent corrected and put there."""
    value = next(corrections(value_at(arguments, move.source), move.node), None)
    if value is None or holds_redacted(value):
        return None
    if not move.target or not isinstance(arguments, dict):
        return value if isinstance(value, dict) and not move.target else None
    name = str(move.target[0])
    whole = {name: moved(arguments, move, value)[name]}
    # A model copies an example, so a large argument is not shown in part as if it were whole.
    fits = len(move.target) == 1 or (len(json.dumps(whole)) <= _MAX_WHOLE_EXAMPLE and not holds_redacted(whole))
    return whole if fits else {path_name(move.target) or name: value}


def moved(arguments: Json, move: Move, value: Json) -> Json:
    if move.source != move.target:
        rest = {key: kept for key, kept in value_at(arguments, move.source[:-1]).items() if key != move.source[-1]}
        arguments = _put(arguments, move.source[:-1], rest)
    return _put(arguments, move.target, value)


def _put(container: Json, path: Path, value: Json) -> Json:
    if not path:
        return value
    copy = container.copy()
    copy[path[0]] = _put(copy.get(path[0], {}) if isinstance(copy, dict) else copy[path[0]], path[1:], value)
    return copy


def path_name(path: Path) -> str | None:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".") or None
