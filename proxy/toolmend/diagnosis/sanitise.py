"""Makes outside text safe to repeat: no secrets, nothing invisible, bounded in size."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from copy import copy as shallow_copy
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TypeAlias
from urllib.parse import quote, quote_plus

import re2
from pydantic import AfterValidator, Field

from toolmend.conversation import Json
from toolmend.rules.patterns import within_memory
from toolmend.yamlfile import Strict, YamlFile

REDACTED = "[REDACTED]"

_Span: TypeAlias = tuple[int, int]

_MORE = "…"
_READ_AHEAD = 8192  # characters read past a limit, since redaction and folding shorten a text
_HELD_BACK = 1024  # bytes at the end of a partly read text, where a secret may be too incomplete to recognise
_DEEPEST = 64
_HEADROOM = 2000  # in characters of pattern: these are short, but read long texts
_MOST_ARGUMENTS = 200
_SHORT_SECRET = 6
_HIDDEN = "\0"  # stands for a secret, so that one cannot match inside the marker of another
_GLANCE = 64  # how much of a name or a value it takes to judge it
_MOST_CANDIDATES = 1000  # for one pattern in one text

# These three cannot backtrack, and RE2 would refuse the surrogates.
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD_START = re.compile("(?<=[a-z0-9])(?=[A-Z])")
_INVISIBLE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[()][0-B]"
    # Control, format, default-ignorable and private characters, spelt out so that every Python gives the same text.
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u115f\u1160"
    r"\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800\u3164\ud800-\uf8ff\ufdd0-\ufdef"
    r"\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc\ufffe\uffff\U000110bd\U000110cd\U00013430-\U0001343f"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U0010ffff]"
)


def encodable(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which UTF-8, and so RE2, cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _compile(pattern: str) -> Any:
    return within_memory(lambda memory: re2.compile(pattern.encode(), _options(memory)), len(pattern) + _HEADROOM)


def _options(memory: int) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = memory
    return options


def _operator_pattern(pattern: str) -> str:
    try:
        compiled = _compile(pattern)
    except re2.error as error:
        raise ValueError(f"is not a valid RE2 pattern: {error.args[0].decode(errors='replace')}") from None
    if compiled.search(b""):
        raise ValueError("matches the empty text; it should match only a secret")
    return pattern


class SanitiseSettings(Strict):
    detail_characters: Annotated[int, Field(ge=20, le=100_000)] = 500
    value_characters: Annotated[int, Field(ge=20, le=100_000)] = 200
    total_characters: Annotated[int, Field(ge=20, le=100_000)] = 1000
    items: Annotated[int, Field(ge=1, le=1000)] = 20
    depth: Annotated[int, Field(ge=1, le=_DEEPEST)] = 6
    patterns: tuple[Annotated[str, AfterValidator(_operator_pattern)], ...] = ()
    emails: bool = False
    phones: bool = False


class Sanitiser:
    """Holds nothing that changes, so threads can share one."""

    def __init__(self, settings: SanitiseSettings = SanitiseSettings()) -> None:  # noqa: B008 (frozen)
        self._limits = settings
        self._secrets = _secrets(settings.patterns, settings.emails, settings.phones)
        self._known: Sequence[str] = ()

    def knowing(self, arguments: Json) -> "Sanitiser":
        """One that also hides the values of this call's secret arguments, which an error may repeat unlabelled."""
        if not (values := list(self._secret_values(arguments))):
            return self
        knowing, forms = shallow_copy(self), set().union(*map(_spellings, values))
        knowing._known = sorted(forms, key=lambda form: (-len(form), form))
        return knowing

    def text(self, text: str) -> str:
        """One line, no longer than the limit of a detail."""
        return self._line(text, self._limits.detail_characters)

    def value(self, value: Json, name: str = "") -> Json:
        """A small copy of a JSON value. `name` is the argument that held it."""
        room = self._limits.total_characters

        def copy(value: Json, secret: bool, depth: int) -> Json:
            nonlocal room
            room -= 4  # quotes and separators
            if isinstance(value, dict | list | tuple):
                if value and depth == self._limits.depth:
                    return _MORE
                if isinstance(value, dict):
                    members = {
                        copy(str(key), False, depth): copy(value[key], secret or self._hides(value, key), depth + 1)
                        for key in islice(value, self._limits.items)
                        if room > 0
                    }
                    return members if len(members) == len(value) else {**members, _MORE: _MORE}
                items = [copy(item, secret, depth + 1) for item in value[: self._limits.items] if room > 0]
                return items if len(items) == len(value) else [*items, _MORE]
            if isinstance(value, str) and not secret:
                value = self._line(value, self._limits.value_characters)
            elif isinstance(value, float) and not math.isfinite(value):
                value = None
            elif isinstance(value, int) and value.bit_length() > 3 * self._limits.value_characters:
                value = _MORE
            else:
                value = self._scalar(value, secret)
            room -= len(str(value))
            return value

        return copy(value, self._secrets.is_named(name), 0)

    def redact(self, value: Json) -> Json:
        """A whole copy of a JSON value, less its secrets. What is nested too deeply to check counts as one."""

        def copy(value: Json, secret: bool, depth: int) -> Json:
            if not isinstance(value, dict | list | tuple):
                return self._scalar(value, secret)
            if depth == _DEEPEST:
                return REDACTED
            if isinstance(value, dict):
                return {
                    self._scalar(key, False): copy(member, secret or self._hides(value, key), depth + 1)
                    for key, member in value.items()
                }
            return [copy(item, secret, depth + 1) for item in value]

        return copy(value, False, 0)

    def _secret_values(self, arguments: Json) -> Iterator[str]:
        queue = [(arguments, False)]
        for value, secret in queue:
            room = _MOST_ARGUMENTS - len(queue)
            if isinstance(value, dict):
                queue += [(value[key], secret or self._hides(value, key)) for key in islice(value, room)]
            elif isinstance(value, list):
                queue += [(item, secret) for item in value[:room]]
            elif secret and isinstance(value, str | int) and not isinstance(value, bool):
                yield str(value)[:_READ_AHEAD]

    def _hides(self, members: dict[str, Json], key: str) -> bool:
        # Headers and variables often come as {"name": "DB_PASSWORD", "value": …}.
        name = members.get("name", members.get("key")) if key == "value" else key
        return isinstance(name, str) and self._secrets.is_named(name)

    def _scalar(self, value: Json, secret: bool) -> Json:
        if value is None or isinstance(value, bool) or value == "":
            return value
        if secret:
            return REDACTED
        if isinstance(value, str):
            visible = _visible(value)
            redacted = self._secrets.redact(visible)
            return encodable(value) if redacted == visible else redacted
        if isinstance(value, int) and 10**6 <= value < 10**20 and REDACTED in self._secrets.redact(str(value)):
            return REDACTED
        return value

    def _line(self, text: str, limit: int) -> str:
        partial = len(text) > limit + _READ_AHEAD
        line = _one_line(text[: limit + _READ_AHEAD])
        for secret in self._known:
            line = line.replace(secret, _HIDDEN) if len(secret) > _SHORT_SECRET else _hide_word(line, secret)
        line = self._secrets.redact(line.replace(_HIDDEN, REDACTED), partial)
        if not partial and len(line) <= limit:
            return line
        end = limit - len(_MORE)
        split_marker = line.find(REDACTED, max(0, end - len(REDACTED) + 1), end + len(REDACTED) - 1)
        return line[: end if split_marker < 0 else split_marker].rstrip() + _MORE


def _one_line(text: str) -> str:
    return " ".join(_visible(text).split())


def _spellings(secret: str) -> set[str]:
    """As sent, as in JSON, a repr or a URL, and without a scheme such as Bearer."""
    secret = encodable(secret)
    escaped = json.dumps(secret)[1:-1], repr(secret)[1:-1], quote(secret, safe=""), quote_plus(secret)
    bare = secret.removeprefix("Bearer ").removeprefix("Basic ")
    return {form for form in map(_one_line, (secret, bare, *escaped)) if len(form) > 2}


def _hide_word(line: str, secret: str) -> str:
    """A PIN of 1234 leaves order 912345 readable."""
    return re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", _HIDDEN, line) if secret in line else line


def _visible(text: str) -> str:
    return text if text.isascii() and text.isprintable() else _INVISIBLE.sub("", text)


class _Secrets:
    """Finds what secrets.yaml describes. It works on bytes, for which RE2's wrapper is several times faster."""

    def __init__(self, patterns: tuple[str, ...], emails: bool, phones: bool) -> None:
        known = YamlFile.read(Path(__file__).with_name("secrets.yaml")).data
        names = {kind: "|".join(words).replace("_", "[ _.-]?") for kind, words in known["names"].items()}
        name = rf"(?i)(?:(?P<password>{names['passwords']}|(?:\b|_)(?:{names['abbreviations']}))|{names['tokens']})"
        self._name = _compile(name + r"(?:$|[.\[])")  # a path such as cookies.session counts too
        self._kept = _compile(rf"(?i)(?:{names['kept']})(?:$|[.\[])")
        self._label = _compile(
            name + r"""(?P<link>(?: provided)?(?:\\*["'])?(?P<sign>\s?(?:=>|[:=])\s?|>)|(?: is)? )"""
        )
        self._complaint = _compile(
            rf"""(?i)[\[\\"']{{0,8}}(?:{"|".join(known["complaints"])})(?:[\s\\"',;)}}]|'t|\.?$|\. )"""
        )
        self._value = _compile(
            r"""\[?b?(?:"((?:[^"\\]|\\.)*)|'((?:[^'\\]|\\.)*)|\\+["']([^\\]*))|([^\s"'<&,;(){}\[\]\\][^\s"'<&,;)}\\]*)"""
        )
        self._card = _compile(known["card"])
        keys = rf"(?:\b|_|\\[nrt]|%[0-9A-F]{{2}})({'|'.join(known['keys'])})"
        optional = [known["emails"]] * emails + [known["phones"]] * phones
        self._patterns = [self._label, self._card, *map(_compile, [keys, *known["shapes"], *optional, *patterns])]
        # Most texts hold no secret, and one pass shows it.
        self._prefilter = within_memory(self._joined, sum(len(each.pattern) for each in self._patterns) + _HEADROOM)
        self._remembered = lru_cache(1024)(self._is_named)

    def _joined(self, memory: int) -> Any:
        joined = re2.Set.SearchSet(_options(memory))
        for pattern in self._patterns:
            joined.Add(pattern.pattern)
        joined.Compile()
        return joined

    def is_named(self, name: str) -> bool:
        return self._remembered(name[-_GLANCE:])

    def _is_named(self, name: str) -> bool:
        ending = _WORD_START.sub("_", _visible(name)).encode()
        return bool(self._name.search(ending)) and not self._kept.search(ending)

    def redact(self, text: str, partial: bool = False) -> str:
        data = text.encode()
        found = self._prefilter.Match(data) or ()
        if not found and not partial:
            return text
        stop = max(0, len(data) - _HELD_BACK) if partial else len(data)
        spans = (span for index in found for span in self._spans(self._patterns[index], data))
        pieces: list[bytes] = []
        done = 0
        for start, end in sorted((start, end) for start, end in spans if start < min(end, stop)):
            if start > done or not pieces:
                pieces += data[done:start], REDACTED.encode()
            done = max(done, end)
        return b"".join([*pieces, data[done:stop]]).decode(errors="ignore")

    def _spans(self, pattern: Any, data: bytes) -> Iterator[_Span]:
        done = 0
        for count, match in enumerate(pattern.finditer(data)):
            if count == _MOST_CANDIDATES:  # what we will not check counts as a secret
                yield match.start(), len(data)
                return
            if pattern is self._label:
                if match.end() >= done and self._labels_a_secret(match, data):
                    value = self._value.match(data, match.end())
                    done = value.end()
                    yield value.span(value.lastindex)
            elif pattern is not self._card or _passes_luhn(match[1]):
                yield match.span(1 if pattern.groups and match.start(1) >= 0 else 0)

    def _labels_a_secret(self, label: Any, data: bytes) -> bool:
        """Tells `password=hunter2` and `"token": "a1b2c3"` from `password: too short` and `token has expired`."""
        is_password, sign = label[1] is not None, label[3]
        name_end, start = label.span(2)
        ahead = data[start : start + _GLANCE]
        value = self._value.match(ahead)
        if not value or self._kept.search(data[max(0, name_end - _GLANCE) : name_end].rpartition(b".")[2]):
            return False
        text, quoted = value[value.lastindex], value[4] is None
        if sign == b"=" and not quoted:
            return True
        if self._complaint.match(ahead):
            return False
        if is_password and (sign or quoted):
            return True
        if sign:
            return sign == b"=" or (quoted and label[2][:1] in b"\\\"'" and b" " not in text) or _is_random(text, 4)
        return b"/" not in text[:8] and _is_random(text, 6 if is_password else 16)


_secrets = cache(_Secrets)


def _passes_luhn(number: bytes) -> bool:
    digits = [int(digit) for digit in reversed(number.translate(None, b" -").decode())]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_random(text: bytes, shortest: int) -> bool:
    """Whether the first word is long enough for a secret, and no word of a language."""
    word = text.partition(b" ")[0].rstrip(b".:!")
    letters = word.translate(None, b"_-.:")
    return len(word) >= shortest and (not letters.isalpha() or (len(word) >= 20 and word == letters))
