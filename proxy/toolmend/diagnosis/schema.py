"""Checks a call against its tool's schema, and says what is wrong with it and what would be valid."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from toolmend.conversation import Call, Json
from toolmend.diagnosis.schema_dialect import MAX_DEPTH, Node, plain_schema
from toolmend.diagnosis.schema_faults import Fault, Path, faults, holds_redacted, value_at
from toolmend.diagnosis.schema_hints import corrections, describe, listing, nearest, nearest_field, nearest_tool

__all__ = ["Violation", "check_call", "nearest_tool"]

_MAX_WORK = 20_000  # the arguments' values times the schema's weight
_MAX_MATCHED_CHARACTERS = 32_000  # the arguments' characters times the schema's patterns
_MAX_COMPARED = 8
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


def check_call(call: Call, schema: Json) -> Violation | None:
    """The violation that best explains a failure. None where there is none, or where we cannot tell."""
    if call.malformed is not None:
        return _malformed(call.malformed) if call.malformed.strip() else check_call(Call(call.tool, {}), schema)
    if isinstance(call.arguments, dict) and call.arguments.keys() == {"INVALID_JSON"}:  # Pydantic AI
        return _malformed(str(call.arguments["INVALID_JSON"]))
    if call.arguments is None or not isinstance(schema, dict):
        return None
    try:
        return _check(call.arguments, schema)
    except (ValueError, RecursionError):  # too large, too deep, or not what the validator takes for JSON
        return None


def _malformed(text: str) -> Violation:
    constraint = "one valid JSON object"
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        where = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
        constraint += f"; {'the text ends before the object does' if cut_short else where}"
    except (ValueError, RecursionError):
        pass
    return Violation("malformed", None, constraint, {"arguments": text})


def _check(arguments: Json, schema: Node) -> Violation | None:
    values, characters = _measure(arguments)
    plain = plain_schema(schema)
    if plain and plain.patterns * characters > _MAX_MATCHED_CHARACTERS:
        plain = plain_schema(schema, patterns=False)
    if not plain or plain.weight * (values + characters // 1000) > _MAX_WORK:
        return None
    if not (found := faults(plain, arguments)):
        return None
    return _stray_field(found, arguments, plain.root) or _violation(found, arguments)


def _measure(arguments: Json) -> tuple[int, int]:
    """How many values and characters there are."""
    level, values, characters = [arguments], 0, 0
    for _ in range(MAX_DEPTH):
        values += len(level)
        if values + sum(len(value) for value in level if isinstance(value, dict | list)) > _MAX_WORK:
            break
        characters += sum(len(value) for value in level if isinstance(value, str))
        characters += sum(len(key) for value in level if isinstance(value, dict) for key in value)
        containers = (value for value in level if isinstance(value, dict | list))
        level = [child for value in containers for child in (value.values() if isinstance(value, dict) else value)]
        if not level:
            return values, characters
    raise ValueError("too large or too deep")


def _violation(found: list[Fault], arguments: Json) -> Violation:
    fault = found[0]
    field = _name(fault.path)
    if fault.kind == "missing":
        others = [_name(other.path) for other in found[1:] if other.kind == "missing"]
        constraint = f"required: {describe(fault.node)}"
        constraint += f"; or give instead: {listing(fault.alternatives)}" if fault.alternatives else ""
        return Violation("missing", field, constraint + (f"; also missing: {listing(others)}" if others else ""))
    value = value_at(arguments, fault.path)
    received = {field or "arguments": value}
    if fault.kind == "unknown":
        return Violation("unknown", field, _known_fields(fault.owner), received)
    example = _example(arguments, fault.path, fault.path, fault.node)
    return Violation(fault.kind, field, describe(fault.node), received, example)


def _stray_field(found: list[Fault], arguments: Json, root: Node) -> Violation | None:
    """A field that was sent under the wrong name or in the wrong place, which explains why another is missing."""
    missing = [fault for fault in found if fault.kind == "missing"][:_MAX_COMPARED]
    unknown = [fault for fault in found if fault.kind == "unknown"][:_MAX_COMPARED]
    # An object that allows other fields raises no fault for them, but they may still be the missing ones.
    owners = {(): root} | {fault.path[:-1]: fault.owner for fault in missing + unknown}
    for path, owner in owners.items():
        members = value_at(arguments, path)
        if not isinstance(members, dict) or not owner.get("properties"):
            continue
        vacant = {key: node for key, node in owner["properties"].items() if key not in members}
        needed = [str(fault.path[-1]) for fault in missing if fault.path[:-1] == path]
        for key in islice((key for key in members if key not in owner["properties"]), _MAX_COMPARED):
            stray = (*path, key)
            refused = any(fault.path == stray for fault in unknown)
            if meant := (nearest(key, vacant) if refused else None) or nearest_field(key, needed):
                example = _example(arguments, stray, (*path, meant), vacant.get(meant, {}))
                constraint = f"not a field of this tool; the field is named {meant}"
                return Violation("unknown", _name(stray), constraint, {_name(stray) or "": members[key]}, example)
            # A wrapper around fields that belong beside it, or a field that belongs inside one of its neighbours.
            inner = members[key] if isinstance(members[key], dict) else {}
            moves = [((*stray, name), (*path, name), vacant[name]) for name in inner if name in vacant]
            moves += _homes(stray, members, owner)
            for source, target, node in moves:
                if refused or any(target[: len(fault.path)] == fault.path for fault in missing):
                    return _misplaced(arguments, source, target, node, moves)
    return _buried_field(missing, arguments)


def _homes(stray: Path, members: dict[str, Json], owner: Node) -> list[tuple[Path, Path, Node]]:
    homes = [
        (stray, (*stray[:-1], name, stray[-1]), branch["properties"][stray[-1]])
        for name, node in owner["properties"].items()
        if isinstance(sent := members.get(name, {}), dict) and stray[-1] not in sent
        for branch in node.get("anyOf", [node])
        if stray[-1] in branch.get("properties", {})
    ]
    return homes if len(homes) == 1 else []


def _buried_field(missing: list[Fault], arguments: Json) -> Violation | None:
    """A missing field that was put inside a neighbour which does not declare it."""
    for fault in missing:
        parent, key = fault.path[:-1], fault.path[-1]
        for name, inner in value_at(arguments, parent).items():
            node = fault.owner.get("properties", {}).get(name, {})
            declared = any(key in part.get("properties", {}) for part in _parts(node))
            if isinstance(inner, dict) and key in inner and not declared:
                return _misplaced(arguments, (*parent, name, key), fault.path, fault.node, [])
    return None


def _parts(node: Node) -> Iterator[Node]:
    yield node
    for branch in [*node.get("anyOf", ()), *node.get("allOf", ())]:
        yield from _parts(branch)


def _misplaced(
    arguments: Json, source: Path, target: Path, node: Node, moves: Iterable[tuple[Path, Path, Node]]
) -> Violation:
    place = f"inside {_name(target[:-1])}" if len(target) > 1 else "at the top level"
    origin = f"inside {_name(source[:-1])}" if len(source) > 1 else "at the top level"
    example = _example(arguments, source, target, node)
    if example and len(target) == 1:  # a wrapper's other fields move with it
        for other_source, other_target, other_node in islice(moves, _MAX_COMPARED):
            example |= _example(arguments, other_source, other_target, other_node) or {}
    received = {_name(source) or "": value_at(arguments, source)}
    return Violation("misplaced", _name(source), f"{target[-1]} belongs {place}, not {origin}", received, example)


def _known_fields(owner: Node) -> str:
    known = listing(owner.get("properties", ()))
    return f"not a field of this tool; the fields here are: {known}" if known else "no fields are allowed here"


def _example(arguments: Json, source: Path, target: Path, node: Node) -> dict[str, Json] | None:
    """The argument that holds `target`, with what was sent at `source` corrected and put there."""
    for value in corrections(value_at(arguments, source), node):
        if holds_redacted(value):
            break
        if not target:
            return value if isinstance(value, dict) else None
        if not isinstance(arguments, dict):
            break
        whole = {str(target[0]): _put(_without(arguments, source, target), target, value)[target[0]]}
        # A model copies an example, so a large argument is not shown in part as if it were whole.
        fits = len(target) == 1 or (len(json.dumps(whole)) <= _MAX_WHOLE_EXAMPLE and not holds_redacted(whole))
        return whole if fits else {_name(target) or "": value}
    return None


def _without(arguments: Json, source: Path, target: Path) -> Json:
    if source == target:
        return arguments
    members = value_at(arguments, source[:-1])
    return _put(arguments, source[:-1], {key: value for key, value in members.items() if key != source[-1]})


def _put(container: Json, path: Path, value: Json) -> Json:
    if not path:
        return value
    copy = container.copy()
    copy[path[0]] = _put(copy.get(path[0], {}) if isinstance(copy, dict) else copy[path[0]], path[1:], value)
    return copy


def _name(path: Path) -> str | None:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".") or None
