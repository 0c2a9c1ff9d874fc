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
_NEGATIONS = (b"not", b"cannot", b"no", b"never", b"already", b"be", b"failed", b"unable", b"invalid")


def complains(said: bytes, traits: frozenset[str], vocabulary: Vocabulary) -> bool:
    """From a tool that looks things up, "sold out" is an answer. From any other, it is a refusal."""
    is_lookup = "reads" in traits or "polls" in traits
    heard = vocabulary.complaints.hits(said) or (not is_lookup and vocabulary.refusals.hits(said))
    return bool(heard) and not vocabulary.reassurances.hits(said)


def is_complaint(call: Call, text: str, traits: frozenset[str], vocabulary: Vocabulary) -> bool:
    """Whether this could be an exception's bare message: short, and complaining from the start."""
    if len(text) > _LONGEST_REMARK or text[:1] in "<[{#|":
        return False
    line, _, rest = text.rstrip().partition("\n")
    sentence = line[: end if (end := line.find(". ", 12)) > 0 else None]
    for quote in (" '", ' "', " `"):
        if quote in sentence:
            first, *others = sentence.split(quote)
            sentence = " x".join([first, *(piece.partition(quote[1])[2] for piece in others)])
    leading = words(sentence).split(b" ", _LEADING_WORDS)[:_LEADING_WORDS]
    if not complains(b" ".join(leading), traits, vocabulary):
        return False
    if any(_running_text(rest.split("\n"), vocabulary)):
        return False
    if _starts_with_argument(call, text, ":") and not _names_a_file(call, line):
        return False
    if "quotes" in traits:  # then it has to be about what was asked for
        is_about_the_call = leading[0] in _tool_words(call) or _names_a_file(call, line[1:])
        return is_about_the_call and "reads" in traits and "\n" not in text
    if "polls" in traits:
        return not _reports_on_its_subject(call, leading)
    return "reads" in traits or not _confirms(call, leading)


def is_quotation(call: Call, text: str, traits: frozenset[str], vocabulary: Vocabulary) -> bool:
    """Whether text that starts like an error is a log, a page, or an answer about an error."""
    rest = [line for line in text[:_SAMPLE].split("\n") if line.strip()][1:40]
    if _starts_with_argument(call, text, ""):
        return "writes" not in traits
    if "polls" in traits and _reports_on_its_subject(call, words(text[:100]).split()):
        return True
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
    return "writes" not in traits and (len(prose) > (text.count("\n\n", 0, _SAMPLE) < 2) or sum(map(len, prose)) > 120)


def is_document(call: Call, text: str, traits: frozenset[str], vocabulary: Vocabulary, is_json: bool = False) -> bool:
    """Whether this is a file's content. An error about the file would name it."""
    if "quotes" not in traits:
        return False
    if is_json and text.endswith("}\n") and "reads" in traits:  # a tool's own JSON has no final newline
        return not _names_a_file(call, text[:_SAMPLE])
    names = [value for value in _strings(call) if vocabulary.documents.hits(encode(value[-300:]))]
    fits = any("json" in name[-6:].lower() for name in names) if is_json else bool(names)
    return fits and not _names_a_file(call, text[:_SAMPLE] + text[-_SAMPLE:])


def runs_a_command(call: Call, vocabulary: Vocabulary) -> bool:
    return any(
        plain_key(name) in vocabulary.command_arguments and isinstance(value, str) and " " in value[:200]
        for name, value in leaves(call.arguments, limit=8)
    )


def _tool_words(call: Call) -> list[bytes]:
    return words(call.tool[-100:]).split()


def _confirms(call: Call, said: list[bytes]) -> bool:
    """Whether the tool says that it did what its name says: "Token revoked" from `revoke_token`."""
    stems = tuple(word[:-1] for word in _tool_words(call) if len(word) > 2)
    for index, word in enumerate(said):
        if word in _NEGATIONS:
            return False
        if index and word.endswith(b"ed") and word.startswith(stems):
            return True
    return False


def _reports_on_its_subject(call: Call, said: list[bytes]) -> bool:
    """From `get_build_status`, "Build 7 failed" is the answer."""
    return b"failed" in said[1:3] and said[0] in _tool_words(call)[1:] and said[1] not in _tool_words(call)


def _starts_with_argument(call: Call, text: str, sign: str) -> bool:
    return any(text[: len(value) + 1].lower().startswith(value.lower() + sign) for value in _strings(call))


def _running_text(lines: list[str], vocabulary: Vocabulary) -> Iterator[str]:
    return (line for line in lines if line.strip() and not vocabulary.continuations.hits(encode(line[:300])))


def _names_a_file(call: Call, text: str) -> bool:
    return any(("/" in value or "." in value) and value in text for value in _strings(call))


def _strings(call: Call) -> Iterator[str]:
    return (value for _, value in leaves(call.arguments, limit=8) if isinstance(value, str) and 3 < len(value) < 2000)
