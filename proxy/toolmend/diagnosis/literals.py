"""Structures inside text: JSON, and what Python's `repr` prints."""

import ast
import json
import warnings

import pydantic_core

from toolmend.conversation import Json
from toolmend.rules.patterns import encode

LONGEST_JSON = 32_768
_LONGEST_REPR = 4096
_SOURCE = "<tool result>"
_DECODER = json.JSONDecoder(strict=False)

# Python's parser warns about odd escapes, which are nobody's business here.
warnings.filterwarnings("ignore", module=_SOURCE)


def parse(text: str, start: int = 0) -> tuple[Json, int]:
    """The value that begins at `start` and where it ends, or None. Of a long JSON value, its beginning."""
    window = text[start : start + LONGEST_JSON]
    try:
        value, length = _DECODER.raw_decode(window)
    except RecursionError:
        return None, start
    except ValueError:
        if len(text) - start > LONGEST_JSON:
            return _beginning(window), len(text)
        length = window.rfind("]" if window.startswith("[") else "}") + 1
        value = python_literal(window[:length])
    return value, start + length


def python_literal(text: str) -> Json:
    if not 0 < len(text) <= _LONGEST_REPR:
        return None
    try:
        return _as_json(ast.literal_eval(ast.parse(text, _SOURCE, "eval")))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return None


def _beginning(window: str) -> Json:
    try:
        return pydantic_core.from_json(encode(window), allow_partial="trailing-strings")
    except ValueError:
        return None


def _as_json(value: object) -> Json:
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, int) and value.bit_length() > 256:
        raise ValueError("too long to print")
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError("not data")  # a set, among others, would print in another order on another replica
