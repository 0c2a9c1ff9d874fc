"""From a failed result to the facts that rules match."""

from toolmend.conversation import Call, Json
from toolmend.diagnosis.detection import ends
from toolmend.diagnosis.unwrapping import Unwrapped
from toolmend.diagnosis.waits import stated_wait
from toolmend.rules.facts import Facts, leaves
from toolmend.rules.patterns import encode, without
from toolmend.rules.vocabulary import Vocabulary
from toolmend.rules.words import words

_LONGEST_SAID = 1200


def searchable(text: str) -> bytes:
    """What a rule's `text` is searched in."""
    return encode(ends(text, 65_536, 16_384))


def extract(original: str, text: str, body: Json, call: Call, vocabulary: Vocabulary) -> Facts:
    """`text` is `original` without its wrappers, and `body` is its JSON, if it is JSON."""
    parts = Unwrapped(vocabulary)
    if body is None:
        parts.add_text(text)
    else:
        parts.add_body(body)
    reason = parts.reason()
    sentences = "; ".join(parts.sentences)[:_LONGEST_SAID]
    said = encode(sentences)
    codes = " ".join(code.rpartition("/")[2] for code in parts.codes)
    status = (vocabulary.statuses.first(said) or {}).get("status", "")[:3]
    return Facts(
        reason=reason,
        sentences=parts.sentences,
        words=words(f"{codes} {_own_words(sentences, call)}" if codes or sentences else reason[:_LONGEST_SAID]),
        text=searchable(original) if reason in original[:8192] else searchable(original) + b"\n" + encode(reason),
        status=parts.status or (int(status) if len(status) == 3 and status.isdecimal() else None),
        error_code=next((code for code in parts.codes if code != str(parts.status)), ""),
        exception=(vocabulary.exceptions.first(encode(codes) + b" " + said[:300]) or {}).get("name", ""),
        argument=parts.argument,
        wait=stated_wait(encode(ends(text, 4000, 1000)), vocabulary),
        body=parts.body,
        stated=parts.stated,
    )


def fingerprint(text: str, vocabulary: Vocabulary) -> str:
    steady = without(vocabulary.volatile, encode(ends(text, 1000, 1000)), b"#")
    return b" ".join(steady.split()).decode(errors="replace")


def blamed_argument(facts: Facts, call: Call, vocabulary: Vocabulary) -> str:
    """The field that the error names; failing that, the only argument whose name or value it mentions."""
    reason = facts.reason[:_LONGEST_SAID]
    if named := facts.argument or (vocabulary.fields.first(encode(reason)) or {}).get("field"):
        return named
    sent = dict(leaves(call.arguments, limit=24)) if isinstance(call.arguments, dict) else {}
    said = b" %s " % words(reason)
    by_name = [path for path in sent if len(path) > 1 and b" %s " % words(_last_name(path)) in said]
    by_value = [path for path, value in sent.items() if 2 < len(str(value)) < 300 and str(value) in reason]
    both = [path for path in by_name if path in by_value]
    return next((paths[0] for paths in (both, by_name, by_value) if len(paths) == 1), "")


def _last_name(path: str) -> str:
    return next((step for step in reversed(path.split(".")) if not step.isdecimal()), path)


def _own_words(text: str, call: Call) -> str:
    """Blanks what an error only repeats, so that a file called `timeout.md` is no timeout."""
    sent = None
    for quote in "'\"`":
        pieces = text.split(quote, 40)
        if len(pieces) > 2:
            sent = sent or " ".join(f"{path} {str(value)[:2000]}" for path, value in leaves(call.arguments, limit=16))
            pieces[1:-1] = ["x" if len(piece) > 2 and piece in sent else piece for piece in pieces[1:-1]]
            text = quote.join(pieces)
    if "/" in text or "@" in text:
        text = " ".join("x" if _is_address(token) else token for token in text.split(" "))
    return text


def _is_address(token: str) -> bool:
    return "@" in token or (
        "/" in token and (token.count("/") > 1 or "." in token[:-1] or token.lstrip("'\"")[0] == "/")
    )
