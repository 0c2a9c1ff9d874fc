"""Whether a result is a failure. Flags are unreliable and keywords mislead, so this goes by structure.

Most results are successes and must cost next to nothing: only their two ends are looked at, and JSON is parsed only
after a search has found a sign of trouble.
"""

from typing import NamedTuple

from toolmend.conversation import Call, Json, Result
from toolmend.diagnosis import bodies, literals, prose
from toolmend.diagnosis.bodies import Finding
from toolmend.rules.patterns import encode
from toolmend.rules.vocabulary import Vocabulary
from toolmend.rules.words import words

_MOST_LAYERS = 6
_HEAD = 600
_PAGE_HEAD = 3000
_LONGEST_NOTE = 1000


class Detection(NamedTuple):
    finding: Finding
    why: str
    text: str = ""
    """The result without its envelopes and wrappers."""
    body: Json = None


_PLAIN_SUCCESS = Detection("success", "nothing marks it as a failure")
_QUOTED = Detection("success", "it is text that the tool read or wrote, not the tool's own error")
DENIED = Detection("ignored", "a person refused or interrupted the call")


def ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}"


def is_denial(sentence: str, vocabulary: Vocabulary) -> bool:
    hits = vocabulary.starts.hits(encode(sentence[:_HEAD]))
    return bool(hits) and vocabulary.start_kinds[min(hits)] == "denial"


def detect(result: Result, traits: frozenset[str], vocabulary: Vocabulary) -> Detection:
    """Peels off one layer at a time. `marked` says why the result is known to be a failure, once it is."""
    call, text = result.call, result.text
    marked = "the client flagged it" if result.flagged else ""
    is_command, kind = "command" in traits, ""
    for _ in range(_MOST_LAYERS):
        if text[:1] in " \t\r\n\ufeff":
            text = _dropping(text, len(text[:_HEAD]) - len(text[:_HEAD].lstrip(" \t\r\n\ufeff")))
        head = encode(text[: _PAGE_HEAD if text[:1] == "<" else _HEAD])
        hits = vocabulary.starts.hits(head)
        kind = vocabulary.start_kinds[min(hits)] if hits else ""
        if kind == "denial":
            return DENIED
        if is_command and (outcome := _exit_code(text, vocabulary)):
            return outcome
        if kind in ("envelope", "wrapper") and (found := vocabulary.starts.search(min(hits), head)):
            text = _dropping(text, len(head[: found.end()].decode(errors="replace")))
            marked = marked or ("a client's error wrapper is around it" if kind == "wrapper" else "")
            continue
        if is_command:
            if not (text or marked):
                return _PLAIN_SUCCESS
            if not _did_not_run(text, vocabulary):
                return _command_output(text, marked, vocabulary)
            is_command, marked = False, marked or "the command was not run to its end"

        if kind or text[:1] not in ("{", "[", '"'):
            break
        if not marked and not _may_be_trouble(text, vocabulary):
            return _PLAIN_SUCCESS
        body, end = literals.parse(text)
        if body is None or text[end : end + _HEAD].strip():
            break
        if not marked and prose.is_document(call, text, traits, vocabulary, is_json=True):
            return _QUOTED
        if not (inner := bodies.contents(body, call, vocabulary)):
            return _structured(text, body, call, marked, traits, vocabulary)
        text, marked = inner[0], marked or ("its envelope says that it is an error" if inner[1] else "")

    if marked or kind:
        return _text(text, call, marked, traits, vocabulary)
    if prose.is_complaint(call, text, traits, vocabulary):
        return Detection("suspect", "it is only a short message, which complains", text)
    return _PLAIN_SUCCESS


def _dropping(text: str, count: int) -> str:
    """The text without its first characters. A huge one also loses its middle, which nothing reads, to save a copy."""
    return text[count:] if len(text) < 65_536 else text[count:40_000] + text[-20_000:]


def _may_be_trouble(text: str, vocabulary: Vocabulary) -> bool:
    sample = encode(ends(text, _LONGEST_NOTE, 200))
    hits = vocabulary.trouble.hits(sample)
    if hits and min(hits) < vocabulary.first_remark:
        return True
    if len(text) > _LONGEST_NOTE or not (hits or text[0] == '"'):
        return False
    if "\\" in text:  # escapes hide where words begin
        return True
    said = words(text)
    return bool(vocabulary.complaints.hits(said) or vocabulary.refusals.hits(said))


def _structured(
    text: str, body: Json, call: Call, marked: str, traits: frozenset[str], vocabulary: Vocabulary
) -> Detection:
    finding = bodies.judge(body, call, traits, vocabulary)
    if finding == "command":
        return Detection("command", "it gives a non-zero exit code", text)
    if marked:
        return Detection("failure", marked, text, body)
    if finding == "failure" and (len(text) <= literals.LONGEST_JSON or 'error"' in text[:32]):
        return Detection("failure", "its JSON has the shape of an error", text, body)
    if finding == "suspect" and not traits >= {"quotes", "reads"}:
        return Detection("suspect", "its JSON is only a message, which complains", text, body)
    return Detection("success", "its JSON holds data, and no error of the call's own")


def _text(text: str, call: Call, marked: str, traits: frozenset[str], vocabulary: Vocabulary) -> Detection:
    if not marked and prose.is_quotation(call, text, traits, vocabulary):
        return _QUOTED
    outcome = _exit_code(text, vocabulary)
    if outcome and outcome.finding == "command":
        return outcome
    is_output = vocabulary.failed_commands.hits(encode(ends(text, _HEAD, _HEAD)))
    if is_output or (prose.runs_a_command(call, vocabulary) and not _did_not_run(text, vocabulary)):
        return Detection("command", "it is the output of a command that failed", text)
    return Detection("failure", marked or "it starts as errors do", text)


def _exit_code(text: str, vocabulary: Vocabulary) -> Detection | None:
    found = vocabulary.exit_codes.first(encode(ends(text, 300, 200)))
    if found is None:
        return None
    if found.get("code", "").strip("0"):
        return Detection("command", "it gives a non-zero exit code", text)
    return Detection("success", "the command exited with 0")


def _did_not_run(text: str, vocabulary: Vocabulary) -> bool:
    return len(text) <= _LONGEST_NOTE and bool(vocabulary.not_run.hits(encode(text)))


def _command_output(text: str, marked: str, vocabulary: Vocabulary) -> Detection:
    if marked or text.startswith("Traceback") or vocabulary.failed_commands.hits(encode(ends(text, 300, 200))):
        return Detection("command", "it is the output of a command that failed", text)
    return Detection("success", "it is the output of a command")
