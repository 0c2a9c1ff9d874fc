"""Requests that are large or hard to read. Each call gives a conversation that has never been seen."""

from collections.abc import Callable
from typing import Any

from bench.bodies import ERRORS, request, source_code, turn
from bench.servers import MEGABYTE

_LARGE = 32 * MEGABYTE
_FAILURE = ("get_order", ERRORS[0], True)


def _history(results: int) -> bytes:
    text = source_code(int(_LARGE / results * 0.94))  # escapes make up the rest
    turns = [turn([("read_file", text, False)], number) for number in range(results)]
    return request([*turns, turn([_FAILURE], results)])


def _beside_a_failure() -> bytes:
    return request([turn([("read_file", source_code(int(_LARGE * 0.94)), False), _FAILURE])])


def _error(text: str, schema: Any = None) -> bytes:
    return request([turn([("get_order", text, True)])], {"get_order": schema} if schema else {})


def _many_results() -> bytes:
    return request([turn([_FAILURE if n % 100 == 0 else ("read_file", "Fine.", False) for n in range(100_000)])])


LARGE_BODIES: dict[str, Callable[[], bytes]] = {
    "a 32 MB body of 500 results": lambda: _history(500),
    "a 32 MB body of one result": _beside_a_failure,
}
AWKWARD_RESULTS: dict[str, Callable[[], bytes]] = {
    "100,000 results in one turn": _many_results,
    "a 10 MB error of prose": lambda: _error(ERRORS[0] + " The quota of this key is used up." * 310_000),
    "a 10 MB error page": lambda: _error("<html><title>502 Bad Gateway</title>" + "<div><p>Wait" * 870_000),
    "an error nested 100,000 deep": lambda: _error('{"error":' * 100_000 + "1" + "}" * 100_000),
    "a schema of 100,000 fields": lambda: _error(
        ERRORS[2], {"properties": {f"field_{number}": {"type": "integer"} for number in range(100_000)}}
    ),
}
