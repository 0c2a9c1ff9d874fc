"""What a directive says."""

import re

import pytest

from support.diagnosing import builtin, diagnose, with_rules
from toolmend.diagnosis.advice import sentences

RULES = [entry.rule for entry in builtin().rulebook.entries]
SCHEMA = {"type": "object", "properties": {"seats": {"type": "integer"}, "day": {"type": "string"}}}


def data(*arguments, **options):
    return diagnose(*arguments, **options).directive.data


@pytest.mark.parametrize(
    ("hint", "seconds"),
    [
        ("Retry-After: 20", 20),
        ("try again in 1m30.5s", 91),
        ("please wait 2 hours and 5 minutes", 7500),
        ("retry in 250ms", 1),
        ("try again in a minute", 60),
        ("retry after 00:02:00", 120),
        ('"retry_after_ms": 4500', 5),
        ("retry after 99999999999999999999999 days", 30),
        ("Retry-After: Tue, 06 Jan 2026 10:01:30 GMT", 30),
        ("5 calls per minute", 30),
    ],
)
def test_the_stated_wait_or_else_the_default(hint, seconds):
    assert data(f"429 Too Many Requests. {hint}")["retry_after_seconds"] == seconds


@pytest.mark.parametrize(
    ("tool", "text", "codes"),
    [
        ("get_thing", "timed out", ["PROVIDER_TIMEOUT", "PROVIDER_STILL_FAILING", "PROVIDER_STILL_FAILING"]),
        ("get_thing", "HTTP 503", ["PROVIDER_UNAVAILABLE", "PROVIDER_UNAVAILABLE", "PROVIDER_STILL_FAILING"]),
        ("get_thing", "HTTP 500", ["INTERNAL_ERROR", "INTERNAL_PERSISTENT", "INTERNAL_PERSISTENT"]),
        ("send_mail", "timed out", ["PROVIDER_OUTCOME_UNKNOWN"] * 3),
        ("get_thing", "HTTP 429", ["RATE_LIMIT_THROTTLED"] * 3),
    ],
)
def test_advice_by_attempt(tool, text, codes):
    found = [diagnose(text, tool, attempt=attempt) for attempt in (1, 2, 3)]
    assert [each.code for each in found] == codes
    assert len({each.fingerprint for each in found}) == 1


def test_an_idempotency_key_in_a_header_makes_a_retry_safe():
    found = data("timed out", "http_request", {"method": "POST", "headers": {"Idempotency-Key": "k-1"}})
    assert (found["retryable"], found["received"]) == (True, {"headers.Idempotency-Key": "k-1"})


def test_what_the_tool_states_is_kept():
    stated = {"action": "shorten", "constraint": "at most 30 days", "example": {"days": 30}}
    found = data({"error": {"code": "RANGE", "message": "The range is too wide", "retryable": False, **stated}})
    assert found.items() >= stated.items()
    assert "RANGE" in found["detail"]


def test_a_tool_that_says_not_to_retry_is_believed():
    assert data({"error": "Service unavailable", "retryable": False})["retryable"] is False


def test_advice_that_would_contradict_the_tool_is_not_given():
    found = diagnose({"error": "Order not found", "retryable": True})
    assert (found.code, found.retryable, found.directive) == ("NOT_FOUND_RESOURCE", True, None)


def test_the_schema_explains_a_failure_that_no_rule_knows():
    found = data("askew", "book", {"seats": "2"}, tools={"book": SCHEMA})
    assert (found["field"], found["example"]) == ("seats", {"seats": 2})


def test_an_error_about_another_argument_outranks_the_schema():
    error = {"error": {"message": "Invalid date", "param": "day"}}
    assert data(error, "book", {"seats": "2", "day": "x"}, tools={"book": SCHEMA})["field"] == "day"


def test_an_echoed_argument_is_no_evidence_of_the_cause():
    assert (
        diagnose("No page called 'rate limit exceeded' exists", arguments={"title": "rate limit exceeded"}).code
        != "RATE_LIMIT_THROTTLED"
    )
    assert diagnose("No page: 'rate limit exceeded'", arguments={"title": "a"}).code == "RATE_LIMIT_THROTTLED"


def test_a_secret_argument_is_hidden_wherever_the_error_repeats_it():
    found = diagnose("Invalid value correct horse for kim", arguments={"password": "correct horse", "user": "kim"})
    assert "horse" not in found.directive.render() + found.detail


@pytest.mark.parametrize(
    ("arguments", "echo"),
    [
        ({"pin": 4821}, "4821"),
        ({"login": {"password": "p@ss w/ord"}}, "p%40ss%20w%2Ford"),
        ({"password": 'say "when"'}, 'say \\"when\\"'),
        ({"passphrase": "two\n lines"}, "two\n lines"),
        ({"headers": {"Authorization": "Bearer opensesame"}}, "opensesame"),
        ({"env": [{"name": "DB_PASSWORD", "value": "swordfish"}]}, "swordfish"),
        ({**dict.fromkeys("abcdefghijklmnopqrstuvwxyz", 1), "api_key": "swordfish"}, "swordfish"),
    ],
)
@pytest.mark.parametrize("tool", ["sign_in", "bash"])
def test_a_secret_argument_is_hidden_in_any_spelling(tool, arguments, echo):
    assert diagnose(f"Bad value {echo} in 948210", tool, arguments).detail == "Bad value [REDACTED] in 948210"


def test_a_secret_argument_is_hidden_in_captures_and_before_the_cut(tmp_path):
    rule = {"code": "ASKEW", "match": {"text": r"(?P<what>\w+) is askew"}, "message": "It failed."}
    diagnoser = with_rules(tmp_path, {"rules": [rule]})
    found = diagnose("a " * 247 + "swordfish is askew", arguments={"password": "swordfish"}, using=diagnoser)
    assert found.directive.data["context"] == {"what": "[REDACTED]"}
    assert "swo" not in found.directive.render()


def test_what_is_remembered_of_an_error_does_not_depend_on_the_call():
    text = "Error: nothing called 'timed out'"
    for _ in range(2):
        assert diagnose(text, arguments={}).code == "PROVIDER_TIMEOUT"
        assert diagnose(text, arguments={"name": "timed out"}).code == "UNMATCHED"


def test_an_empty_search_is_opt_in_and_not_flagged(tmp_path):
    diagnoser = with_rules(tmp_path, {"tools": [{"name": "find_*", "searches": True}]})
    for text in ("[]", "", "No results found.", '{"total": 0, "items": []}'):
        found = diagnose(text, "find_books", flagged=False, using=diagnoser)
        assert (found.code, found.flag) == ("NOT_FOUND_NO_RESULTS", False)
        assert diagnose(text, "find_books", flagged=False).kind == "success"
    assert diagnose('{"items": [1], "data": []}', "find_books", flagged=False, using=diagnoser).kind == "success"


def test_the_stance_chooses_the_next_actions():
    escalate, autonomous = (diagnose("Card declined", stance=each).directive for each in ("escalate", "autonomous"))
    assert "ask" in escalate.next_actions[0]
    assert "unpaid" in autonomous.next_actions[0]
    assert autonomous.do_not == escalate.do_not


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)
def test_built_in_prose_is_short_and_plain(rule):
    prose = " ".join([rule.headline, *rule.next_actions, *rule.do_not])
    assert re.match("(VALIDATION|AUTH|RATE_LIMIT|NOT_FOUND|CONFLICT|PAYMENT|PROVIDER|INTERNAL|TOOL)_", rule.code)
    assert len(prose) < 400
    assert not re.search(r"[<>!]|\b[A-Z]{5,}\b|(?i:do not (tell|mention)|secret)", prose)
    assert "user" not in " ".join(sentences(rule, "autonomous")[0])
