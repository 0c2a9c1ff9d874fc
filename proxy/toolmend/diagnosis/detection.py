"""Whether a result is a failure. Flags are unreliable and keywords mislead, so this goes by structure.

Most results are successes and must cost next to nothing: only their two ends are looked at, and JSON is parsed only
after a search has found a sign of trouble.
"""

from typing import NamedTuple

from toolmend.conversation import Call, Json, Result
from toolmend.diagnosis import bodies, literals
from toolmend.diagnosis.bodies import Finding
from toolmend.rules.facts import leaves
from toolmend.rules.patterns import encode
from toolmend.rules.vocabulary import Vocabulary
from toolmend.rules.words import words

_MOST_LAYERS = 6
_HEAD = 800
_PAGE_HEAD = 4000
_LONGEST_REMARK = 400
_LONGEST_NOTE = 1000


class Detection(NamedTuple):
    finding: Finding
    why: str
    text: str = ""
    """The result without its envelopes and wrappers."""
    body: Json = None


_PLAIN_SUCCESS = Detection("success", "nothing marks it as a failure")


def ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}"


def detect(result: Result, traits: frozenset[str], vocabulary: Vocabulary) -> Detection:
    call, text = result.call, result.text
    marked = "the client flagged it" if result.flagged else ""
    is_command = "command" in traits
    opens_badly = False
    for _ in range(_MOST_LAYERS):
        if text[:1].isspace() or text[:1] == "\ufeff":
            text = text[:_HEAD].lstrip("\ufeff \t\r\n") + text[_HEAD:] if len(text) < 65_536 else text
        head = encode(text[: _PAGE_HEAD if text[:1] == "<" else _HEAD])
        hits = vocabulary.starts.hits(head)
        kind = vocabulary.start_kinds[min(hits)] if hits else ""
        if kind == "denial":
            return Detection("ignored", "a person refused or interrupted the call")
        if is_command and (outcome := _exit_code(text, vocabulary)):
            return outcome
        if kind in ("envelope", "wrapper") and (found := vocabulary.starts.search(min(hits), head)):
            text = text[len(head[: found.end()].decode(errors="replace")) :]
            marked = marked or ("a client's error wrapper is around it" if kind == "wrapper" else "")
            continue
        opens_badly = bool(kind)
        if is_command and not _did_not_run(text, vocabulary):
            return _command_output(text, marked, vocabulary)
        if is_command:
            is_command, marked = False, marked or "the command was not run to its end"

        if text[:1] not in ("{", "[", '"') or opens_badly:
            break
        if not marked and not _may_be_trouble(text, vocabulary):
            return _PLAIN_SUCCESS if text[:1] != "[" or text[1:2] in '{["\n]' else _remark(text, traits, vocabulary)
        body, end = literals.parse(text)
        if body is None or text[end : end + _HEAD].strip():
            break
        if not marked and _is_document(call, text, traits, vocabulary):
            return Detection("success", "it is the content of a file that was read")
        if inner := bodies.contents(body, call, vocabulary):
            text, marked = inner[0], marked or ("its envelope says that it is an error" if inner[1] else "")
            continue
        return _structured(text, body, call, marked, traits, vocabulary)
    return _prose(text, call, marked, opens_badly, traits, vocabulary)


def complains(said: bytes, vocabulary: Vocabulary) -> bool:
    return bool(vocabulary.complaints.hits(said)) and not vocabulary.reassurances.hits(said)


def _may_be_trouble(text: str, vocabulary: Vocabulary) -> bool:
    sample = encode(ends(text, 1200, 300))
    if vocabulary.trouble.hits(sample):
        return True
    if len(text) > _LONGEST_NOTE or not (text[0] == '"' or vocabulary.remarks.hits(sample)):
        return False
    return bool(vocabulary.complaints.hits(words(text)))


def _structured(
    text: str, body: Json, call: Call, marked: str, traits: frozenset[str], vocabulary: Vocabulary
) -> Detection:
    finding = bodies.judge(body, call, traits, vocabulary)
    if finding == "command":
        return Detection("command", "it gives a non-zero exit code", text)
    if marked:
        return Detection("failure", marked, text, body)
    if finding == "failure" and len(text) > literals.LONGEST_JSON and not text[:16].count('error"'):
        return Detection("success", "it is too long to be only an error")
    if finding == "suspect" and "quotes" in traits:
        finding = "success"
    why = {"failure": "its JSON has the shape of an error", "suspect": "its JSON is only a message, which complains"}
    return Detection(finding, why.get(finding, "its JSON holds data, and no error of the call's own"), text, body)


def _prose(
    text: str, call: Call, marked: str, opens_badly: bool, traits: frozenset[str], vocabulary: Vocabulary
) -> Detection:
    if not (marked or opens_badly):
        return _remark(text, traits, vocabulary)
    if not marked and _is_quotation(call, text, traits, vocabulary):
        return Detection("success", "it is text that the tool read or wrote, not the tool's own error")
    outcome = _exit_code(text, vocabulary)
    if outcome and outcome.finding == "command":
        return outcome
    if not text.startswith("Traceback") and vocabulary.failed_commands.hits(encode(ends(text, _HEAD, _HEAD))):
        return Detection("command", "it is the output of a compiler or a test run", text)
    return Detection("failure", marked or "it starts as errors do", text)


def _remark(text: str, traits: frozenset[str], vocabulary: Vocabulary) -> Detection:
    """A bare sentence, such as an exception's message with nothing around it."""
    if len(text) > _LONGEST_REMARK or "quotes" in traits:
        return _PLAIN_SUCCESS
    first_line, _, rest = text.rstrip().partition("\n")
    if (rest and ("reads" in traits or rest.count("\n") > 1)) or not vocabulary.complaints.hits(words(first_line)):
        return _PLAIN_SUCCESS
    return Detection("suspect", "it is only a short message, which complains", text)


def _exit_code(text: str, vocabulary: Vocabulary) -> Detection | None:
    found = vocabulary.exit_codes.first(encode(ends(text, 400, 300)))
    if found is None:
        return None
    if found.get("code", "").strip("0"):
        return Detection("command", f"the command exited with {found['code']}", text)
    return Detection("success", "the command exited with 0")


def _did_not_run(text: str, vocabulary: Vocabulary) -> bool:
    return len(text) <= _LONGEST_NOTE and bool(vocabulary.not_run.hits(encode(text)))


def _command_output(text: str, marked: str, vocabulary: Vocabulary) -> Detection:
    if marked or text.startswith("Traceback") or vocabulary.failed_commands.hits(encode(ends(text, 400, 300))):
        return Detection("command", "it is the output of a command that failed", text)
    return Detection("success", "it is the output of a command")


def _is_quotation(call: Call, text: str, traits: frozenset[str], vocabulary: Vocabulary) -> bool:
    """Whether text that starts like an error is a log, a page or an answer about one."""
    sample = text[:_PAGE_HEAD].rstrip()
    lines = [line for line in sample.split("\n") if line.strip()]
    if "quotes" in traits:
        if text.startswith("Traceback") or len(lines) == 1:
            is_whole_file = text.endswith("\n") or text.startswith(("<", "Traceback"))
            return is_whole_file and _is_document(call, text, traits, vocabulary)
        return not (len(lines) <= 4 and _mentions_argument(call, sample))
    if text.startswith(("<", "HTTP/", "Traceback")):
        return False
    if len(lines) > 1 and vocabulary.reassurances.hits(words(lines[-1][:40])) and not lines[-1][0].isspace():
        return True
    prose = [line for line in lines if line[0].isalnum() or line[0] in "#*"]
    return "reads" in traits and len(prose) > 6


def _is_document(call: Call, text: str, traits: frozenset[str], vocabulary: Vocabulary) -> bool:
    if "quotes" not in traits:
        return False
    names = (value for _, value in leaves(call.arguments, limit=8) if isinstance(value, str))
    is_named = any(vocabulary.documents.hits(encode(name[-300:])) for name in names)
    return is_named and not _mentions_argument(call, text[:_PAGE_HEAD] + text[-_HEAD:])


def _mentions_argument(call: Call, text: str) -> bool:
    values = (value for _, value in leaves(call.arguments, limit=8) if isinstance(value, str))
    return any(3 < len(value) < 500 and ("/" in value or "." in value) and value in text for value in values)
