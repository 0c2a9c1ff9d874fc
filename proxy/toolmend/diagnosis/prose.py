"""Whether unmarked text is the tool's own error, or only talks about one."""

from collections.abc import Iterator

from toolmend.conversation import Call
from toolmend.rules.facts import leaves
from toolmend.rules.patterns import encode
from toolmend.rules.vocabulary import Vocabulary
from toolmend.rules.words import plain_key, words

_SAMPLE = 4000
_LONGEST_REMARK = 500
_LEADING_WORDS = 12


def complains(said: bytes, traits: frozenset[str], vocabulary: Vocabulary) -> bool:
    """From a tool that looks things up, "sold out" is an answer. From any other, it is a refusal."""
    heard = vocabulary.tones.hits(said)
    if not heard or vocabulary.REASSURANCE in heard:
        return False
    return vocabulary.COMPLAINT in heard or not ("reads" in traits or "polls" in traits)


def is_complaint(text: str, traits: frozenset[str], vocabulary: Vocabulary) -> bool:
    """Whether this could be an exception's bare message: short, and complaining from the start."""
    if len(text) > _LONGEST_REMARK or "quotes" in traits or text[:1] in "<[{#|":
        return False
    line, _, rest = text.rstrip().partition("\n")
    sentence = line[: end if (end := line.find(". ", 12)) > 0 else None]
    for quote in (" '", ' "', " `"):
        if quote in sentence:
            first, *others = sentence.split(quote)
            sentence = " x".join([first, *(piece.partition(quote[1])[2] for piece in others)])
    leading = b" ".join(words(sentence).split(b" ", _LEADING_WORDS)[:_LEADING_WORDS])
    if not complains(leading, traits, vocabulary):
        return False
    return not rest or not any(_running_text(rest.split("\n"), vocabulary))


def is_quotation(call: Call, text: str, traits: frozenset[str], vocabulary: Vocabulary) -> bool:
    """Whether text that starts like an error is a log, a page, or an answer about an error."""
    rest = [line for line in text[:_SAMPLE].split("\n") if line.strip()][1:40]
    if any(text.startswith(value) for value in _strings(call)):
        return "writes" not in traits
    is_whole = text.startswith(("<", "HTTP/", "Traceback"))
    if "quotes" in traits:
        if is_whole or not rest:
            return (is_whole or text.endswith("\n")) and is_document(call, text, traits, vocabulary)
        return not (len(rest) < 4 and _names_a_file(call, text[:_SAMPLE]))
    if is_whole or not rest:
        return False
    if rest[-1][0].isalpha() and vocabulary.outcomes.hits(words(rest[-1][:200])):
        return True
    if "reads" in traits and len(rest) > 1 and all(vocabulary.starts.hits(encode(line[:300])) for line in rest[:2]):
        return True  # a list of errors
    prose = list(_running_text(rest, vocabulary))
    return "writes" not in traits and (len(prose) > 1 or sum(map(len, prose)) > 120)


def is_document(call: Call, text: str, traits: frozenset[str], vocabulary: Vocabulary) -> bool:
    """Whether this is a file's content. An error about the file would name it."""
    if "quotes" not in traits:
        return False
    is_named = any(vocabulary.documents.hits(encode(value[-300:])) for value in _strings(call))
    return is_named and not _names_a_file(call, text[:_SAMPLE] + text[-_SAMPLE:])


def runs_a_command(call: Call, vocabulary: Vocabulary) -> bool:
    return any(
        plain_key(name) in vocabulary.command_arguments and isinstance(value, str) and " " in value[:200]
        for name, value in leaves(call.arguments, limit=8)
    )


def _running_text(lines: list[str], vocabulary: Vocabulary) -> Iterator[str]:
    return (line for line in lines if line.strip() and not vocabulary.continuations.hits(encode(line[:300])))


def _names_a_file(call: Call, text: str) -> bool:
    return any(("/" in value or "." in value) and value in text for value in _strings(call))


def _strings(call: Call) -> Iterator[str]:
    return (value for _, value in leaves(call.arguments, limit=8) if isinstance(value, str) and 3 < len(value) < 2000)
