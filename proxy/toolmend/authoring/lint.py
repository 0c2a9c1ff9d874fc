"""What is legal in a rule, but probably not meant."""

from collections.abc import Iterator, Mapping, Sequence

from toolmend.base.patterns import encode, from_glob, regex
from toolmend.config.errors import Problem
from toolmend.config.yamlfile import did_you_mean
from toolmend.rules.format import Match
from toolmend.rules.phrases import Phrase
from toolmend.rules.rulebook import Entry, Rulebook

_CHOICES = ("tool", "text", "phrases", "words", "field", "status", "exception", "error_code", "violation", "cause")
_REQUIREMENTS = ("traits", "body", "arguments")


def errors(rulebook: Rulebook, entries: Sequence[Entry]) -> Iterator[Problem]:
    """Rules that can never fire."""
    codes = [*(entry.rule.code for entry in rulebook.entries), "UNMATCHED"]
    for entry in entries:
        earlier = rulebook.entries[: rulebook.entries.index(entry)]
        shadows = [_first_to_cover(match, earlier) for match in entry.rule.match]
        if all(shadows) and (shadow := shadows[0]):
            yield problem(entry, f"is shadowed by {shadow.rule.code} ({shadow.place}), which matches all that it does")
        for glob in (glob for match in entry.rule.match for glob in match.cause):
            if not any(map(regex(from_glob(glob)).search, map(encode, codes))):
                yield problem(entry, f"`cause` names no rule: {glob}{did_you_mean(glob, codes)}")


def warnings(entries: Sequence[Entry]) -> Iterator[Problem]:
    for entry in entries:
        rule = entry.rule
        if not any(example.matches for example in rule.examples):
            yield problem(entry, "has no example")
        elif all(example.matches for example in rule.examples):
            yield problem(entry, "has no near miss: add an example with `matches: false`")
        if rule.then == "rewrite" and not (rule.next_actions or rule.fallbacks):
            yield problem(entry, "gives no alternative: add `next_actions` or `fallbacks`")
        if rule.then == "rewrite" and not rule.do_not:
            yield problem(entry, "gives no prohibition: add `do_not`")
        if rule.retryable is False and rule.retry_after_seconds:
            yield problem(entry, "gives a wait, but is not retryable")


def problem(entry: Entry, message: str) -> Problem:
    return Problem(entry.source, entry.line, f"{entry.rule.code} {message}")


def _first_to_cover(match: Match, entries: Sequence[Entry]) -> Entry | None:
    return next((entry for entry in entries for other in entry.rule.match if _covers(other, match)), None)


def _covers(wide: Match, narrow: Match) -> bool:
    """True only where it is certain. The examples find the shadows that this cannot see."""
    if wide.guess > narrow.guess or wide.successes < narrow.successes or bool(wide.cause) != bool(narrow.cause):
        return False
    return (
        all(_allows(name, getattr(wide, name), getattr(narrow, name)) for name in _CHOICES)
        and all(_within(getattr(wide, name), getattr(narrow, name)) for name in _REQUIREMENTS)
        and all(getattr(wide, name) in (None, getattr(narrow, name)) for name in ("retryable", "offered"))
        and all(exception in narrow.unless for exception in wide.unless)
        and wide.min_attempt <= narrow.min_attempt
    )


def _allows(name: str, wide: Sequence[str], narrow: Sequence[str]) -> bool:
    return not wide or (bool(narrow) and all(any(_includes(name, each, item) for each in wide) for item in narrow))


def _includes(name: str, wide: str, narrow: str) -> bool:
    if name == "text":
        return wide == narrow or (_is_plain(narrow) and _is_plain(wide) and wide.lower() in narrow.lower())
    if isinstance(wide, Phrase) and isinstance(narrow, Phrase):
        return wide.pattern == narrow.pattern
    if name == "status":
        return narrow.startswith(wide.rstrip("x"))
    return wide == narrow or (name != "words" and wide.endswith("*") and narrow.startswith(wide[:-1]))


def _is_plain(pattern: str) -> bool:
    return pattern.replace(" ", "").replace("_", "").isalnum()


def _within(wide: Mapping[str, object], narrow: Mapping[str, object]) -> bool:
    return wide.items() <= narrow.items()
