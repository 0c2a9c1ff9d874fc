"""Every code that toolmend can write, for programs and for people."""

from typing import Any

from toolmend import notices
from toolmend.rules.rulebook import Rulebook

_PUBLISHED = (
    "code",
    "message",
    "reason",
    "retryable",
    "retry_after_seconds",
    "action",
    "docs_url",
    "next_actions",
    "do_not",
)


def catalogue(rulebook: Rulebook) -> dict[str, Any]:
    errors = []
    for entry in rulebook.entries:
        rule = entry.rule
        if rule.then == "ignore":
            continue
        whole = rule.model_dump(mode="json", include={*_PUBLISHED, "autonomous"}, exclude_none=True)
        record = {key: whole[key] for key in (*_PUBLISHED, "autonomous") if whole.get(key) not in (None, {})}
        if rule.fallbacks:
            record["fallbacks"] = [fallback.tool for fallback in rule.fallbacks]
        errors.append(record | {"builtin": entry.builtin, "rewrites": rule.then == "rewrite"})
    for notice in notices.CATALOGUE:
        advice = {"next_actions": list(notice.next_actions), "do_not": list(notice.do_not)}
        errors.append({"code": notice.code, "message": notice.message, **advice, "builtin": True, "rewrites": True})
    return {"errors": errors}
