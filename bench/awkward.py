"""Requests that are large or hard to read. Each call gives a conversation that has never been seen."""

from collections.abc import Callable
from typing import Any

from bench.bodies import ERRORS, request, source_code, turn
from bench.servers import MEGABYTE

_LARGE = 32 * MEGABYTE
_FAILURE = ("get_order", ERRORS[0], True)


def _share_of_a_large_body(results: int) -> tuple[str, str, bool]:
    """Escapes and JSON make up the rest of the size. One emoji makes Python store a text in four bytes a character."""
    return "read_file", "\N{WRENCH}" + source_code(int((_LARGE / results - 250) * 0.94)), False


def _history(results: int) -> bytes:
    result = _share_of_a_large_body(results)
    turns = [turn([result], number) for number in range(results)]
    return request([*turns, turn([_FAILURE], results)])


def _beside_a_failure(results: int) -> bytes:
    return request([turn([*[_share_of_a_large_body(results)] * results, _FAILURE])])


def _error(text: str, schema: Any = None) -> bytes:
    return request([turn([("get_order", text, True)])], {"get_order": schema} if schema else {})


def _many_results(turns: int) -> bytes:
    results = [_FAILURE if number % 100 == 0 else ("read_file", "Fine.", False) for number in range(100_000)]
    size = len(results) // turns
    return request([turn(results[start : start + size], start) for start in range(0, len(results), size)])


LARGE_BODIES: dict[str, Callable[[], bytes]] = {
    "a 32 MB body of 500 results": lambda: _history(500),
    "a 32 MB body of 8,000 results": lambda: _history(8000),
    "a 32 MB body of one turn's 100 results": lambda: _beside_a_failure(100),
    "a 32 MB body of one result": lambda: _beside_a_failure(1),
}
AWKWARD_RESULTS: dict[str, Callable[[], bytes]] = {
    "100,000 results in one turn": lambda: _many_results(1),
    "100,000 turns": lambda: _many_results(100_000),
    "a 10 MB error of prose": lambda: _error(ERRORS[0] + " The quota of this key is used up." * 310_000),
    "a 10 MB error page": lambda: _error("<html><title>502 Bad Gateway</title>" + "<div><p>Wait" * 870_000),
    "an error nested 100,000 deep": lambda: _error('{"error":' * 100_000 + "1" + "}" * 100_000),
    "a schema of 100,000 fields": lambda: _error(
        ERRORS[2], {"properties": {f"field_{number}": {"type": "integer"} for number in range(100_000)}}
    ),
}
